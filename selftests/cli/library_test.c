// SPDX-License-Identifier: GPL-2.0-only
/* libapmu's own logic: the syntax of events, policy files, options and reading. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <string.h>

#include <libapmu.h>
#include <linux/apmu_perf.h>

#include <kselftest_harness.h>

#include "workloads.h"

#define ARRAY_LENGTH(array)	(sizeof(array) / sizeof(*(array)))
#define MEM_READ_2		APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 2)

TEST(every_spelling_of_an_event_has_one_encoding)
{
	static const char * const spellings[] = {
		"apmu/mem_read,source=2/", "apmu/source=2,mem_read/", "mem_read/source=2/",
		"APMU/Mem_Read,SOURCE=2/", " apmu/ mem_read , source = 2 /\r\n",
		"apmu/mem_read,source=0x2/", "apmu/mem_read,source=02/", "{mem_read/source=2/}",
		"apmu/mem_read,source=2,name=misses/", "apmu/config=0x1002df20/",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		struct apmu_event_spec spec;

		ASSERT_EQ(1, apmu_events_parse(NULL, spellings[i], &spec, NULL, 1))
			TH_LOG("%s: %s", spellings[i], apmu_error());
		EXPECT_EQ(MEM_READ_2, spec.config);
		EXPECT_EQ(0, spec.config1 | spec.config2 | spec.flags | spec.reserved);
	}
}

TEST(a_list_gives_each_event_and_its_label)
{
	const char *text =
		"LLC_write_total, apmu/mem_read, source=2/,apmu/event=3,info_end=15,name=Raw/";
	struct apmu_event_spec specs[3];
	struct apmu_event_name names[3];

	ASSERT_EQ(3, apmu_events_parse(NULL, text, specs, names, 3))
		TH_LOG("%s", apmu_error());
	EXPECT_EQ(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_WRITE), specs[0].config);
	EXPECT_EQ(MEM_READ_2, specs[1].config);
	EXPECT_EQ(3, specs[2].config);
	EXPECT_EQ(15 << 5, specs[2].config1);
	EXPECT_STREQ("llc_write_total", names[0].text);
	EXPECT_STREQ("apmu/mem_read,source=2/", names[1].text);
	EXPECT_STREQ("Raw", names[2].text);
}

TEST(another_pmu_has_its_own_names)
{
	struct apmu_event_spec spec;

	ASSERT_EQ(1, apmu_events_parse("apmu_cpu", "mem_read", &spec, NULL, 1));
	EXPECT_EQ(APMU_PERF_CONFIG(APMU_EVENT_MEM_READ), spec.config);
}

TEST(a_bad_event_is_refused_with_its_cause)
{
	static const char * const cases[][2] = {
		{ "", "missing" },
		{ "mem_read_total,", "missing" },
		{ "mem_reed", "no event 'mem_reed'" },
		{ "mem_read", "needs a source" },
		{ "apmu/mem_read_total,colour=1/", "no term 'colour'" },
		{ "apmu/mem_read,source=256/", "from 0 to 255" },
		{ "apmu/mem_read,source=-1/", "from 0 to 255" },
		{ "apmu/mem_read,source=1 2/", "not '1 2'" },
		{ "apmu/mem_read,source=/", "not ''" },
		{ "apmu/config=0x10000000000000000/", "takes a number" },
		{ "apmu/mem_read,source=1,source=2/", "twice" },
		{ "apmu/mem_read_total,llc_read_total/", "cannot be one event" },
		{ "apmu/mem_read,source=2", "closing '/'" },
		{ "mem_read_total:u", "modifier" },
		{ "apmu/mem_read_total/k", "modifier" },
		{ "mem_read_total,source=2", "between slashes" },
		{ "apmu_cpu/mem_read/", "not of apmu_cpu" },
		{ "apmu/mem_read_bytes_total.unit/", "not the name" },
		{ "apmu//", "not the name" },
		{ "apmu/mem_read_total,name=a\"b/", "a name has" },
		{ "mem_read_total,llc_read_total,llc_write_total", "too many" },
	};
	struct apmu_event_spec specs[2];

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		EXPECT_GT(0, apmu_events_parse(NULL, cases[i][0], specs, NULL, 2))
			TH_LOG("accepted %s", cases[i][0]);
		EXPECT_NE(NULL, strstr(apmu_error(), cases[i][1]))
			TH_LOG("%s: %s", cases[i][0], apmu_error());
	}
}

TEST(an_overlong_list_of_events_is_refused)
{
	struct apmu_event_spec spec;
	char text[4098] = "mem_read_total";

	memset(text + strlen(text), ' ', 4096 - strlen(text));
	EXPECT_EQ(1, apmu_events_parse(NULL, text, &spec, NULL, 1));
	text[4096] = ' ';
	EXPECT_EQ(-E2BIG, apmu_events_parse(NULL, text, &spec, NULL, 1));
}

FIXTURE(bursts) {
	struct apmu_device *device;
	struct apmu_image *image;
	struct apmu_policy *policy;
};

FIXTURE_SETUP(bursts)
{
	self->device = apmu_device_open(0);
	self->image = apmu_image_open("bursts.apmu");
	self->policy = NULL;
	ASSERT_TRUE(self->device && self->image)
		TH_LOG("%s", apmu_error());
}

FIXTURE_TEARDOWN(bursts)
{
	apmu_policy_close(self->policy);
	apmu_image_close(self->image);
	apmu_device_close(self->device);
}

TEST_F(bursts, a_damaged_image_is_refused)
{
	const struct apmu_image_header *good = apmu_image_get_header(self->image);
	static struct apmu_image_header copy[APMU_MAX_IMAGE_SIZE / sizeof(*good) + 1];

	memcpy(copy, good, good->size);
	EXPECT_EQ(NULL, apmu_image_from_memory(copy, 0));
	EXPECT_EQ(NULL, apmu_image_from_memory(copy, good->size - 1));
	EXPECT_EQ(ENOEXEC, errno);
	EXPECT_EQ(NULL, apmu_image_from_memory(copy, APMU_MAX_IMAGE_SIZE + 1));
	EXPECT_EQ(E2BIG, errno);
	copy->fields.offset = UINT32_MAX - 7;
	EXPECT_EQ(NULL, apmu_image_from_memory(copy, good->size));
	EXPECT_NE(NULL, strstr(apmu_error(), "misplaced"));
}

TEST_F(bursts, a_field_is_read_only_from_within_the_data)
{
	const struct apmu_image_field *total;
	const uint64_t state[] = { 0, 0x123456789 };
	uint64_t value;

	EXPECT_EQ(NULL, apmu_image_find_field(self->image, APMU_FIELD_PARAM, "total"));
	total = apmu_image_find_field(self->image, APMU_FIELD_STATE, "Total");
	ASSERT_NE(NULL, total);
	ASSERT_EQ(0, apmu_field_read(total, 0, state, sizeof(state), &value));
	EXPECT_EQ(0x123456789, value);
	EXPECT_EQ(-ERANGE, apmu_field_read(total, 0, state, sizeof(state) - 1, &value));
	EXPECT_EQ(-ERANGE, apmu_field_read(total, 1, state, SIZE_MAX, &value));
}

TEST_F(bursts, options_may_be_older_or_newer_than_the_library)
{
	struct {
		struct apmu_load_options known;
		uint64_t later;
	} options = { .known = APMU_LOAD_OPTIONS(.period = 1) };

	/* The period is too short, and the kernel's sentence says so. */
	EXPECT_GT(0, apmu_policy_check(self->device, self->image, &options.known));
	EXPECT_NE(NULL, strstr(apmu_error(), "period"));
	options.known.size = offsetof(struct apmu_load_options, period);
	EXPECT_EQ(0, apmu_policy_check(self->device, self->image, &options.known));

	options.known.period = 0;
	options.known.size = sizeof(options);
	EXPECT_EQ(0, apmu_policy_check(self->device, self->image, &options.known));
	options.later = 1;
	EXPECT_EQ(-E2BIG, apmu_policy_check(self->device, self->image, &options.known));
}

TEST_F(bursts, a_read_waits_no_longer_than_it_was_told)
{
	struct apmu_param never = { "threshold", 1000000 };
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.params = &never, .nr_params = 1);
	const struct apmu_record *record;
	uint64_t began;

	self->policy = apmu_policy_load(self->device, self->image, &options);
	ASSERT_NE(NULL, self->policy);
	EXPECT_EQ(-EAGAIN, apmu_policy_read(self->policy, &record, 0));
	began = workload_now_ns();
	EXPECT_EQ(-EAGAIN, apmu_policy_read(self->policy, &record, 3));
	EXPECT_LE(3000000, workload_now_ns() - began);

	ASSERT_EQ(0, apmu_policy_stop(self->policy));
	EXPECT_EQ(0, apmu_policy_read(self->policy, &record, -1));
}

TEST(a_lock_on_the_directory_delays_no_budget)
{
	ASSERT_EQ(0, flock(open("/sys/class/apmu/apmu0/resctrl", O_RDONLY | O_CLOEXEC), LOCK_EX));
	EXPECT_EQ(0, system("apmu budget set bulk --cpus 3 MB=90"));
	EXPECT_EQ(0, system("apmu budget save >/dev/null && apmu budget clear bulk"));
}

TEST_HARNESS_MAIN
