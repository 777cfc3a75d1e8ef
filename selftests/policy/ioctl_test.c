// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls, and each of their errors that the other tests do not reach. */
#include <sys/mman.h>
#include <sys/resource.h>

#include <apmu/context.h>

#include "policy_test.h"

#define NOBODY		65534
#define BAD_ADDRESS	8

#define WITH_SIZE(request, size)	(((request) & ~IOCSIZE_MASK) | (size) << IOCSIZE_SHIFT)

FIXTURE(ioctls) {
	struct apmu_image_header *image;
	int fd;
	uint32_t id;
};

FIXTURE_SETUP(ioctls)
{
	self->image = image_read("witness.apmu");
	self->fd = MUST_LOAD(self->image, EVENTS({ .config = MEM_READS(2) }));
	self->id = last_id;
}

/* Nothing that was refused has left a trace. */
FIXTURE_TEARDOWN(ioctls)
{
	EXPECT_EQ(policy_value(self->fd, self->image, "value", 0), 42);
	EXPECT_EQ(policy_value(self->fd, self->image, "calls", APMU_HOOK_UPDATE), 0);
	close(self->fd);
	EXPECT_TRUE(everything_is_free());
}

/* Their structure has grown since, and its size is part of their numbers. */
TEST(the_status_requests_of_release_1_work)
{
	int fd = MUST_LOAD(image_read("witness.apmu")), device = open("/dev/apmu0", O_RDWR);
	struct apmu_policy_status listed = {}, own = { .thread_hits = 7 };

	EXPECT_EQ(ioctl(device, 0xc158a702, &listed), 0);
	EXPECT_EQ(ioctl(fd, 0x8158a720, &own), 0);
	EXPECT_STREQ(listed.name, "witness");
	EXPECT_EQ(listed.id, own.id);
	EXPECT_EQ(own.thread_hits, 7);
}

TEST(the_numbers_of_release_1_stand)
{
	EXPECT_EQ(APMU_GET_INFO, 0x8040a700);
	EXPECT_EQ(APMU_GET_COUNTER, 0xc0d0a701);
	EXPECT_EQ(APMU_LOAD, 0xc108a703);
	EXPECT_EQ(APMU_OPEN, 0x4008a704);
	EXPECT_EQ(APMU_UNLOAD, 0x4008a705);
	EXPECT_EQ(APMU_POLICY_UPDATE, 0xc0d8a721);
	EXPECT_EQ(APMU_POLICY_SNAPSHOT, 0x4018a722);
	EXPECT_EQ(APMU_POLICY_STOP, 0xa723);

	EXPECT_EQ(offsetof(struct apmu_context, throttle), 12);
	EXPECT_EQ(offsetof(struct apmu_context, throttle_cpus), 16);
	EXPECT_EQ(offsetof(struct apmu_context, nr_counters), 24);
	EXPECT_EQ(offsetof(struct apmu_context, maxima), 28);
	EXPECT_EQ(offsetof(struct apmu_context, counter), 64);
}

TEST_F(ioctls, info_describes_the_device)
{
	struct apmu_info info = device_info();
	char state[16];

	EXPECT_EQ(info.features & 3, APMU_FEATURE_POLICIES | APMU_FEATURE_THROTTLE);
	EXPECT_EQ(info.clock_hz, 250000000);
	EXPECT_EQ(info.abi, 2);
	EXPECT_EQ(info.pe_state, APMU_PE_RUNNING);
	EXPECT_EQ(info.nr_counters, 32);
	EXPECT_EQ(info.free_counters, 30);
	EXPECT_EQ(info.ispm_size, info.features & APMU_FEATURE_SNAPSHOT ? 8192 : 4096);
	EXPECT_EQ(info.dspm_size, 128 << 10);
	EXPECT_EQ(info.nr_policies, 1);
	ASSERT_EQ(read_text(state, sizeof(state), "/sys/class/apmu/apmu0/pe_state"), 0);
	EXPECT_STREQ(state, "running");
}

TEST_F(ioctls, a_counter_shows_its_owners)
{
	struct apmu_counter_info counter = { .index = ffs(policy_status(self->fd).counters) - 1 };
	struct perf_evsel *event = uncore_open(MEM_READS(2));

	ASSERT_NE(event, NULL);
	ASSERT_EQ(ioctl(apmu_device(), APMU_GET_COUNTER, &counter), 0);
	event_close(event);
	EXPECT_EQ(counter.users, 2);
	EXPECT_STREQ(counter.owners, "policy witness, perf");
	/* The memory's port, source 2, event 1, each matched exactly. */
	EXPECT_EQ(counter.select, get_nprocs_conf() == 8 ? 0x08fc1f1f + (2 << 13) : 0x9f2f1f);

	counter.index = 32;
	EXPECT_EQ(try_ioctl(apmu_device(), APMU_GET_COUNTER, &counter), -EINVAL);
}

TEST_F(ioctls, a_detached_policy_is_listed_opened_and_unloaded)
{
	struct apmu_policy_status status = { .id = self->id };
	int fd;

	close(MUST_LOAD(self->image, .flags = APMU_LOAD_DETACH));
	ASSERT_EQ(ioctl(apmu_device(), APMU_NEXT_POLICY, &status), 0);
	EXPECT_EQ(status.id, last_id);
	EXPECT_EQ(status.state, APMU_POLICY_RUNNING);
	EXPECT_EQ(status.flags, APMU_POLICY_F_DETACHED | APMU_POLICY_F_VERIFIED);
	EXPECT_EQ(try_ioctl(apmu_device(), APMU_NEXT_POLICY, &status), -ENOENT);

	fd = open_policy(last_id);
	ASSERT_GE(fd, 0);
	EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	EXPECT_EQ(unload_policy(last_id), 0);
	EXPECT_EQ(policy_poll(fd, POLLIN, 0), POLLHUP);
	EXPECT_EQ(policy_value(fd, self->image, "calls", APMU_HOOK_STOP), 1);
	EXPECT_EQ(unload_policy(last_id), -ENOENT);
	EXPECT_EQ(open_policy(last_id), -ENOENT);
	close(fd);
}

TEST_F(ioctls, the_last_descriptor_unloads)
{
	int first = MUST_LOAD(self->image), second = open_policy(last_id);

	close(first);
	EXPECT_EQ(policy_status(second).state, APMU_POLICY_RUNNING);
	close(second);
	EXPECT_EQ(open_policy(last_id), -ENOENT);
}

TEST_F(ioctls, the_drivers_own_policy_is_only_listed)
{
	const char *schemata = "/sys/class/apmu/apmu0/resctrl/schemata";
	struct apmu_policy_status status = { .id = self->id };

	ASSERT_EQ(write_text("ACT:0=100", "%s", schemata), 0);
	EXPECT_EQ(ioctl(apmu_device(), APMU_NEXT_POLICY, &status), 0);
	EXPECT_EQ(status.flags, APMU_POLICY_F_KERNEL);
	EXPECT_EQ(open_policy(status.id), -EBUSY);
	EXPECT_EQ(unload_policy(status.id), -EBUSY);
	ASSERT_EQ(write_text("ACT:0=max", "%s", schemata), 0);
}

TEST_F(ioctls, an_unprivileged_user_cannot_load)
{
	ASSERT_EQ(seteuid(NOBODY), 0);
	EXPECT_EQ(open("/dev/apmu0", O_RDONLY), -1);
	EXPECT_EQ(errno, EACCES);

	/* Nor with a descriptor that was handed over. */
	EXPECT_REFUSAL(LOAD(self->image), EPERM, "CAP_SYS_RAWIO");
	EXPECT_REFUSAL(LOAD(self->image, .flags = APMU_LOAD_CHECK_ONLY), EPERM, "CAP_SYS_RAWIO");
	EXPECT_EQ(open_policy(self->id), -EPERM);
	EXPECT_EQ(unload_policy(self->id), -EPERM);
	EXPECT_EQ(device_info().nr_policies, 1);
	ASSERT_EQ(seteuid(0), 0);
}

TEST_F(ioctls, unknown_requests_and_bad_addresses_are_refused)
{
	static const unsigned long on_device[] = {
		APMU_GET_INFO, APMU_GET_COUNTER, APMU_NEXT_POLICY, APMU_LOAD, APMU_OPEN, APMU_UNLOAD
	};
	static const unsigned long on_policy[] = {
		APMU_POLICY_STATUS, APMU_POLICY_UPDATE, APMU_POLICY_SNAPSHOT
	};

	for (size_t i = 0; i < ARRAY_SIZE(on_device); i++) {
		EXPECT_EQ(try_ioctl(apmu_device(), on_device[i], NULL), -EFAULT);
		EXPECT_EQ(try_ioctl(self->fd, on_device[i], NULL), -ENOTTY);
	}
	for (size_t i = 0; i < ARRAY_SIZE(on_policy); i++) {
		EXPECT_EQ(try_ioctl(self->fd, on_policy[i], NULL), -EFAULT);
		EXPECT_EQ(try_ioctl(apmu_device(), on_policy[i], NULL), -ENOTTY);
	}
	EXPECT_EQ(try_ioctl(apmu_device(), _IO(APMU_IOCTL_TYPE, 0x1f), NULL), -ENOTTY);
	EXPECT_EQ(try_ioctl(apmu_device(), _IO(APMU_IOCTL_TYPE, 0x00), NULL), -ENOTTY);
}

TEST_F(ioctls, arguments_may_be_shorter_or_longer)
{
	struct { struct apmu_info info; uint64_t more; } out = { .more = 1 };
	struct { struct apmu_policy_ref ref; uint64_t more; } in = { .ref.id = self->id };
	uint64_t start[2] = { 0, 7 };

	ASSERT_EQ(ioctl(apmu_device(), WITH_SIZE(APMU_GET_INFO, sizeof(out)), &out), 0);
	EXPECT_EQ(out.more, 0);
	ASSERT_EQ(ioctl(apmu_device(), WITH_SIZE(APMU_GET_INFO, sizeof(start[0])), start), 0);
	EXPECT_EQ(start[0], out.info.features);
	EXPECT_EQ(start[1], 7);

	EXPECT_EQ(close(ioctl(apmu_device(), WITH_SIZE(APMU_OPEN, sizeof(in)), &in)), 0);
	in.more = 1;
	EXPECT_EQ(try_ioctl(apmu_device(), WITH_SIZE(APMU_OPEN, sizeof(in)), &in), -E2BIG);
	in.ref.flags = 1;
	EXPECT_EQ(try_ioctl(apmu_device(), APMU_OPEN, &in), -EINVAL);
	EXPECT_EQ(try_ioctl(apmu_device(), APMU_UNLOAD, &in), -EINVAL);
	EXPECT_EQ(close(ioctl(apmu_device(), WITH_SIZE(APMU_OPEN, sizeof(in.ref.id)), &in)), 0);
}

/* Had the driver tried to copy these, it would have given EFAULT. */
TEST_F(ioctls, what_is_oversized_is_refused_before_it_is_copied)
{
	EXPECT_REFUSAL(LOAD(NULL, .image = BAD_ADDRESS, .image_size = APMU_MAX_IMAGE_SIZE + 1),
		       EFBIG, "the limit is 65536");
	EXPECT_REFUSAL(LOAD(NULL, .image = BAD_ADDRESS, .image_size = UINT32_MAX), EFBIG, "limit");
	EXPECT_REFUSAL(LOAD(self->image, .events = BAD_ADDRESS, .nr_events = 17), E2BIG, "events");
	EXPECT_REFUSAL(LOAD(self->image, .params = BAD_ADDRESS, .nr_params = 65), E2BIG, "param");
	EXPECT_REFUSAL(UPDATE(self->fd, .params = BAD_ADDRESS, .nr_params = 65), E2BIG, "param");

	EXPECT_REFUSAL(LOAD(NULL, .image = BAD_ADDRESS, .image_size = 256), EFAULT, "image");
	EXPECT_REFUSAL(LOAD(self->image, .events = BAD_ADDRESS, .nr_events = 1), EFAULT, "events");
	EXPECT_REFUSAL(LOAD(self->image, .params = BAD_ADDRESS, .nr_params = 1), EFAULT, "param");
	EXPECT_REFUSAL(UPDATE(self->fd, .params = BAD_ADDRESS, .nr_params = 1), EFAULT, "param");
}

TEST_F(ioctls, a_load_checks_its_arguments)
{
	struct apmu_image_header *image = self->image, *plain = image_of_size(1, 0);

	EXPECT_EQ(LOAD(image, .flags = APMU_LOAD_CHECK_ONLY), 0);
	EXPECT_STREQ(last_error, "");
	EXPECT_EQ(device_info().nr_policies, 1);

	EXPECT_REFUSAL(LOAD(image, .flags = 1U << 31), EINVAL, "unknown flag");
	EXPECT_REFUSAL(LOAD(image, .reserved = 1), EINVAL, "reserved");
	EXPECT_REFUSAL(LOAD(image, .period = 999), ERANGE, "period of 1000 to");
	EXPECT_REFUSAL(LOAD(image, .period = NEVER + 1), ERANGE, "period of 1000 to");
	EXPECT_REFUSAL(LOAD(plain, .period = 1000), EINVAL, "no period hook");
	EXPECT_REFUSAL(LOAD(plain, .ring_records = 1), EINVAL, "emits no records");
	EXPECT_REFUSAL(LOAD(plain, .throttle_cpus = 2), EINVAL, "does not throttle");
	plain->flags = APMU_IMAGE_THROTTLES;
	EXPECT_REFUSAL(LOAD(plain), EINVAL, "say which");
	EXPECT_REFUSAL(LOAD(plain, .throttle_cpus = 2 | 1 << get_nprocs_conf()), EINVAL,
		       get_nprocs_conf() == 8 ? "no CPU 8" : "no CPU 4");
	EXPECT_REFUSAL(LOAD(plain, .throttle_cpus = 1ULL << 63), EINVAL, "no CPU 63");
}

TEST_F(ioctls, a_load_checks_its_events)
{
	struct apmu_image_header *image = self->image;
	int ports = get_nprocs_conf() + !!(device_info().features & APMU_FEATURE_SNAPSHOT);
	struct apmu_event_spec sums[9];
	char counters[32];

	EXPECT_REFUSAL(LOAD(image, EVENTS({ .config = MEM_READS(0) },
					  { .config = MEM_READS(get_nprocs_conf()) })),
		       EINVAL, "Event 1 is refused");
	EXPECT_REFUSAL(LOAD(image, EVENTS({ MEM_READS(0), .flags = 4 })), EINVAL, "unknown flag");
	EXPECT_REFUSAL(LOAD(image, EVENTS({ MEM_READS(0), .reserved = 1 })), EINVAL, "reserved");
	EXPECT_REFUSAL(LOAD(image_of_size(1, 0), EVENTS({ .config = MEM_READS(0) })), EINVAL,
		       "takes 0 to 0 events, not 1");
	EXPECT_REFUSAL(LOAD(image_read("bursts.apmu"),
			    EVENTS({ MEM_READS(0), .flags = APMU_EVENT_WAKE })),
		       EINVAL, "no activity hook");

	/* Each takes a counter for every core's port, and on revision c for the socket's. */
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
		sums[i] = (struct apmu_event_spec){
			.config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ + APMU_EVENT_BYTES),
		};
	snprintf(counters, sizeof(counters), "%d counters", 9 * ports);
	EXPECT_REFUSAL(LOAD(image, .events = ADDRESS(sums), .nr_events = 9), E2BIG, counters);
}

TEST_F(ioctls, parameters_are_set_all_together_or_not_at_all)
{
	static const struct {
		struct apmu_param second;
		int error;
		const char *words;
	} cases[] = {
		{ { "burst", 1001 }, ERANGE, "Parameter burst takes 0 to 1000, not 1001." },
		{ { "burst", 1ULL << 32 }, ERANGE, "takes 0 to 1000" },
		{ { "nothing", 1 }, EINVAL, "Policy witness has no parameter nothing." },
		{ { "calls", 1 }, EINVAL, "no parameter calls" },
		{ { "Value", 1 }, EINVAL, "given twice" },
		{ { "", 1 }, EINVAL, "malformed name" },
		{ { "a\033[2Jb", 1 }, EINVAL, "malformed name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_REFUSAL(LOAD(self->image, PARAMS({ "value", 5 }, cases[i].second)),
			       cases[i].error, cases[i].words);
		EXPECT_REFUSAL(UPDATE(self->fd, PARAMS({ "value", 5 }, cases[i].second)),
			       cases[i].error, cases[i].words);
	}
	EXPECT_REFUSAL(UPDATE(self->fd, PARAMS({ "value", 5 }), .period = 1), ERANGE, "period");
	EXPECT_REFUSAL(UPDATE(self->fd, .flags = 1), EINVAL, "unknown flag");
	EXPECT_REFUSAL(UPDATE(self->fd, .reserved = 1), EINVAL, "reserved");
}

TEST_F(ioctls, a_snapshot_stays_within_the_state)
{
	uint32_t size = self->image->state.size, word;
	struct apmu_snapshot refused[] = {
		{ .offset = size, .size = 4 },
		{ .offset = -4, .size = 8 },
		{ .size = -4 },
		{ .offset = 2, .size = 4 },
		{ .size = 3 },
		{ .size = 4, .flags = 1 },
		{ .size = 4, .reserved = 1 },
	};
	struct apmu_snapshot last = { .data = BAD_ADDRESS, .offset = size - 4, .size = 4 };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		refused[i].data = ADDRESS(&word);
		EXPECT_EQ(try_ioctl(self->fd, APMU_POLICY_SNAPSHOT, &refused[i]), -EINVAL);
	}
	EXPECT_EQ(try_ioctl(self->fd, APMU_POLICY_SNAPSHOT, &last), -EFAULT);
	last.data = ADDRESS(&word);
	EXPECT_EQ(try_ioctl(self->fd, APMU_POLICY_SNAPSHOT, &last), 0);
}

TEST_F(ioctls, a_load_that_cannot_reply_is_undone)
{
	struct apmu_load *load = mmap(NULL, sizeof(*load), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(load, MAP_FAILED);
	load->image = ADDRESS(self->image);
	load->image_size = self->image->size;
	load->flags = APMU_LOAD_DETACH;
	ASSERT_EQ(mprotect(load, sizeof(*load), PROT_READ), 0);
	EXPECT_EQ(try_ioctl(apmu_device(), APMU_LOAD, load), -EFAULT);
}

TEST_F(ioctls, a_process_can_run_out_of_descriptors)
{
	struct rlimit limit, none;

	ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
	none = (struct rlimit){ .rlim_max = limit.rlim_max };
	ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
	EXPECT_REFUSAL(LOAD(self->image, .flags = APMU_LOAD_DETACH), EMFILE, "no descriptor");
	EXPECT_EQ(open_policy(self->id), -EMFILE);
	ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

TEST_HARNESS_MAIN
