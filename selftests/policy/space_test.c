// SPDX-License-Identifier: GPL-2.0-only
/* Policies share the scratchpads, the slots and the counters. */
#include <glob.h>

#include "policy_test.h"

#define ISPM_OF_REVISION_A	4096

TEST(code_fits_to_the_last_word)
{
	uint32_t words = device_info().ispm_free / 4;
	int fd;

	EXPECT_REFUSAL(LOAD(image_of_size(words + 1, 0)), EFBIG, "ISPM has room for");
	EXPECT_REFUSAL(LOAD(image_of_size(words + 1, 0), .flags = APMU_LOAD_CHECK_ONLY), EFBIG,
		       "ISPM");

	fd = MUST_LOAD(image_of_size(words, 0));
	EXPECT_EQ(device_info().ispm_free, 0);
	EXPECT_REFUSAL(LOAD(image_of_size(1, 0)), ENOSPC, "other policies leave 0 of the ISPM");
	close(fd);
	EXPECT_EQ(device_info().ispm_free, words * 4);
}

TEST(the_regulator_and_any_two_shipped_policies_fit_4_kib)
{
	struct apmu_info info = device_info();
	uint32_t room = info.ispm_free - (info.ispm_size - ISPM_OF_REVISION_A), largest[2] = {};
	glob_t files;

	ASSERT_EQ(glob("/lib/firmware/apmu/*.apmu", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct apmu_image_header *image = image_read(files.gl_pathv[i]);
		uint32_t *smaller = &largest[largest[1] < largest[0]];

		TH_LOG("%s has %u bytes of code", image->name, image->code.size);
		/* That one is for revision c, which has 8 KiB. */
		if (strstr(files.gl_pathv[i], "regulator-c"))
			continue;
		if (!strcmp(image->name, "regulator"))
			room -= image->code.size;
		else if (image->code.size > *smaller)
			*smaller = image->code.size;
	}
	EXPECT_LE(largest[0] + largest[1], room);
}

TEST(running_code_is_moved_to_close_a_gap)
{
	struct apmu_image_header *witness = image_read("witness.apmu");
	int gap = MUST_LOAD(image_of_size(25, 0));
	int fd = MUST_LOAD(witness, .period = 2500, PARAMS({ "burst", 1 }));
	int faulty = MUST_LOAD(image_read("faulty.apmu"), PARAMS({ "hook", APMU_HOOK_UPDATE }));
	uint64_t records;

	close(gap);
	MUST_LOAD(image_of_size(device_info().ispm_free / 4, 0));

	records = policy_status(fd).records;
	usleep(500);
	EXPECT_GT(policy_status(fd).records, records);
	EXPECT_EQ(policy_value(fd, witness, "calls", APMU_HOOK_START), 1);
	EXPECT_REFUSAL(UPDATE(faulty, PARAMS({ "fault", FAULT_TRAP })), ECANCELED, "apmu_abort()");
}

TEST(state_and_records_share_the_dspm)
{
	struct apmu_image_header *witness = image_read("witness.apmu");
	/* A record of 16 bytes takes 32. */
	uint32_t most = device_info().dspm_free / 32 * 2 / 3;
	int fd;

	EXPECT_REFUSAL(LOAD(witness, .ring_records = 2 * most), EFBIG, "DSPM has room for");
	EXPECT_REFUSAL(LOAD(witness, .ring_records = UINT32_MAX), EFBIG, "DSPM has room for");

	fd = MUST_LOAD(witness, .ring_records = most);
	EXPECT_EQ(policy_status(fd).ring_records, most);
	EXPECT_REFUSAL(LOAD(witness, .ring_records = most), ENOSPC, "no such gap in the DSPM");
	close(fd);
	close(MUST_LOAD(witness, .ring_records = most));
	EXPECT_TRUE(everything_is_free());
}

TEST(a_large_state_arrives_intact)
{
	enum { WORDS = 4096 };
	struct apmu_image_header *image = image_of_size(1, WORDS * 4);
	uint32_t *state = image_part(image, image->state), seen[WORDS];
	struct apmu_snapshot snapshot = { .data = ADDRESS(seen), .size = sizeof(seen) };

	for (uint32_t i = 0; i < WORDS; i++)
		state[i] = i * 0x9e3779b9;
	ASSERT_EQ(ioctl(MUST_LOAD(image), APMU_POLICY_SNAPSHOT, &snapshot), 0);
	EXPECT_EQ(memcmp(seen, state, sizeof(seen)), 0);
}

TEST(eight_policies_run_at_once)
{
	struct apmu_image_header *image = image_read("bursts.apmu");
	int fds[8];

	ASSERT_EQ(device_info().max_policies, ARRAY_SIZE(fds));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = MUST_LOAD(image, .period = 5000);
	EXPECT_REFUSAL(LOAD(image), ENOSPC, "8 policies");

	/* The runtime takes one counter, and all the policies share another. */
	EXPECT_EQ(device_info().free_counters, 30);
	usleep(100);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		EXPECT_GT(policy_status(fds[i]).runs, 0);
}

#define SCHEMATA	"/sys/class/apmu/apmu0/resctrl/schemata"

TEST(the_regulator_fits_beside_eight_policies)
{
	struct apmu_image_header *image = image_read("bursts.apmu");
	int last;

	for (int i = 0; i < 8; i++)
		last = MUST_LOAD(image);
	EXPECT_EQ(write_text("MB:0=500", SCHEMATA), 0);
	EXPECT_EQ(device_info().nr_policies, 9);
	EXPECT_EQ(device_info().max_policies, 9);

	close(last);
	EXPECT_LE(0, LOAD(image));
	EXPECT_REFUSAL(LOAD(image), ENOSPC, "8 policies");
	EXPECT_EQ(write_text("MB:0=max", SCHEMATA), 0);
	EXPECT_REFUSAL(LOAD(image), ENOSPC, "8 policies");
}

TEST(the_regulator_fits_when_users_have_filled_the_dspm)
{
	struct apmu_image_header *witness = image_read("witness.apmu");
	/* A record of 16 bytes takes 32. */
	uint32_t records = device_info().dspm_free / 32;

	while (LOAD(witness, .ring_records = records) == -EFBIG)
		records -= 4;
	EXPECT_EQ(device_info().dspm_free, 0);
	EXPECT_EQ(write_text("MB:0=500", SCHEMATA), 0);
	EXPECT_EQ(write_text("MB:0=max", SCHEMATA), 0);
}

TEST(a_lack_of_counters_names_their_owners)
{
	struct apmu_image_header *image = image_read("witness.apmu");
	struct perf_evsel *event = uncore_open(MEM_READS(0));
	struct apmu_event_spec events[APMU_MAX_EVENTS];

	ASSERT_NE(event, NULL);
	for (int i = 0; i < APMU_MAX_EVENTS; i++)
		events[i] = (struct apmu_event_spec){ MEM_READS(1), .flags = APMU_EVENT_PRIVATE };

	MUST_LOAD(image, .events = ADDRESS(events), .nr_events = 16);
	EXPECT_EQ(device_info().free_counters, 32 - 1 - 1 - 16);
	EXPECT_REFUSAL(LOAD(image, .events = ADDRESS(events), .nr_events = 16), ENOSPC,
		       "policy witness (16)");
	TH_LOG("%s", last_error);
	/* The perf event was no obstacle, and a work item gives its counter back. */
	EXPECT_TRUE(strstr(last_error, "15 are") ||
		    (strstr(last_error, "14 are") && strstr(last_error, "perf (1)")));
	for (int ms = 0; ms < 200 && device_info().free_counters != 14; ms++)
		usleep(1000);
	EXPECT_EQ(device_info().free_counters, 14);

	/* That takes the counter of the perf event too, which is not pinned. */
	MUST_LOAD(image, .events = ADDRESS(events), .nr_events = 15);
	EXPECT_EQ(device_info().free_counters, 0);
}

TEST(a_core_has_four_event_slots)
{
	struct apmu_image_header *image = image_read("witness.apmu");
	struct apmu_event_spec events[5];
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = (struct apmu_event_spec){
			.config = APMU_PERF_CONFIG_CPU(APMU_EVENT_CORE + 1 + i, 3),
		};
	EXPECT_REFUSAL(LOAD(image, .events = ADDRESS(events), .nr_events = 5,
			    .flags = APMU_LOAD_CHECK_ONLY), E2BIG, "the 4 slots");

	fd = LOAD(image, .events = ADDRESS(events), .nr_events = 4);
	ASSERT_GE(fd, 0);
	EXPECT_REFUSAL(LOAD(image, .events = ADDRESS(&events[4]), .nr_events = 1), EBUSY,
		       "no slot free");
	close(fd);
	EXPECT_TRUE(everything_is_free());
}

TEST_HARNESS_MAIN
