// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a sandboxed policy does, it alone is evicted. So it takes fewer rights. */
#include <linux/capability.h>
#include <sys/syscall.h>

#include <apmu/sandbox.h>

#include "policy_test.h"
#include "timed.h"

#define NOBODY		65534
#define WITNESS_PERIOD	2500
#define MISTAKEN	.throttle_cpus = 1 << 2, EVENTS({ .config = MEM_READS(1) })

FIXTURE(sandbox) {
	struct apmu_image_header *mistaken, *witness;
};

FIXTURE_SETUP(sandbox)
{
	self->mistaken = image_read("mistaken.apmu");
	self->witness = image_read("witness.apmu");
}

FIXTURE_TEARDOWN(sandbox)
{
	EXPECT_NE(device_info().pe_state, APMU_PE_DEAD);
}

/* The longest time between two of the witness's period hooks, since the last call. */
static uint32_t longest_gap(int witness)
{
	struct witness_entry entry, last = {};
	uint32_t longest = 0;

	for (; read(witness, &entry, sizeof(entry)) > 0; last = entry)
		if (last.time && entry.sequence == last.sequence + 1 &&
		    entry.time - last.time > longest)
			longest = entry.time - last.time;
	return longest;
}

TEST_F(sandbox, a_mistake_is_named_with_its_line_and_delays_others_by_one_limit)
{
	static const char * const reasons[NR_MISTAKES] = {
		[MISTAKE_NULL] = "an address outside its own memory",
		[MISTAKE_WILD_LOAD] = "an address outside its own memory",
		[MISTAKE_OVERRUN] = "an address outside its own memory",
		[MISTAKE_INDEX] = "an index outside an array",
		[MISTAKE_SMASHED_STACK] = "its period hook",
		[MISTAKE_ENDLESS_LOOP] = "its period hook ran for more than 10000 cycles",
		[MISTAKE_COUNTER] = "a counter that is not one of its private ones",
		[MISTAKE_THROTTLE] = "a CPU that it was not given",
		[MISTAKE_EVENT] = "an event that it was not given",
		[MISTAKE_RECORD] = "more than its record_size",
	};

	for (enum mistake mistake = MISTAKE_NULL; mistake < NR_MISTAKES; mistake++) {
		int fd = MUST_LOAD(self->mistaken, MISTAKEN);
		int witness = MUST_LOAD(self->witness, .period = WITNESS_PERIOD,
					.ring_records = 2000,
					PARAMS({ "burst", 1 }, { "value", 77 }));
		struct apmu_policy_status status;
		char place[32];

		/* The period hook may come before the update has returned. */
		UPDATE(fd, PARAMS({ "mistake", mistake }));
		usleep(400);
		EXPECT_EQ(policy_value(witness, self->witness, "value", 0), 77);
		EXPECT_EQ(policy_status(witness).state, APMU_POLICY_RUNNING);
		ASSERT_EQ(ioctl(witness, APMU_POLICY_STOP), 0);
		if (timed_or_skip(_metadata))
			EXPECT_BELOW(longest_gap(witness), WITNESS_PERIOD + APMU_SANDBOX_UNTIMED +
				     APMU_DEFAULT_LIMIT(APMU_HOOK_PERIOD));

		status = policy_status(fd);
		TH_LOG("%s", status.reason);
		EXPECT_NE(strstr(status.reason, reasons[mistake]), NULL);
		snprintf(place, sizeof(place), "(mistaken.c:%u)", status.fault_line);
		EXPECT_NE(strstr(status.reason, place), NULL);
		/* That one overwrites its note too. */
		if (mistake != MISTAKE_SMASHED_STACK)
			EXPECT_EQ(status.fault_line, policy_value(fd, self->mistaken, "line", 0));
		close(fd);
		close(witness);
	}
}

TEST_F(sandbox, time_limits_may_not_add_up_to_more_than_the_bound)
{
	const uint32_t half = 250000 / 2 - APMU_SANDBOX_UNTIMED;

	self->mistaken->limits[APMU_HOOK_PERIOD] = APMU_MAX_LIMIT + 1;
	EXPECT_REFUSAL(LOAD(self->mistaken, MISTAKEN), ENOEXEC, "the limit is 200000");

	self->mistaken->limits[APMU_HOOK_PERIOD] = half;
	MUST_LOAD(self->mistaken, MISTAKEN);
	self->mistaken->limits[APMU_HOOK_PERIOD] = half + 1;
	EXPECT_REFUSAL(LOAD(self->mistaken, MISTAKEN), ENOSPC,
		       "delay the regulator by 250001 cycles");
	self->mistaken->limits[APMU_HOOK_PERIOD] = half;
	MUST_LOAD(self->mistaken, MISTAKEN);
}

static void become_nobody_with(struct __test_metadata *_metadata, uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	ASSERT_EQ(seteuid(NOBODY), 0);
	ASSERT_EQ(syscall(SYS_capget, &header, data), 0);
	data[0].effective = capabilities;
	data[1].effective = capabilities >> 32;
	ASSERT_EQ(syscall(SYS_capset, &header, data), 0);
	close_apmu_device();
}

TEST_F(sandbox, rights_follow_what_a_policy_can_do)
{
	struct apmu_image_header *released = image_read("witness-abi1.apmu");
	const uint64_t perfmon = 1ULL << CAP_PERFMON;
	uint32_t roots;

	MUST_LOAD(self->witness);
	roots = last_id;

	become_nobody_with(_metadata, perfmon);
	close(MUST_LOAD(self->witness));
	EXPECT_REFUSAL(LOAD(self->mistaken, MISTAKEN), EPERM, "CAP_SYS_ADMIN");
	EXPECT_REFUSAL(LOAD(released), EPERM, "CAP_SYS_RAWIO");
	EXPECT_EQ(unload_policy(roots), -EPERM);

	become_nobody_with(_metadata, perfmon | 1 << CAP_SYS_ADMIN);
	close(MUST_LOAD(self->mistaken, MISTAKEN));
	EXPECT_REFUSAL(LOAD(released), EPERM, "CAP_SYS_RAWIO");

	become_nobody_with(_metadata, 1 << CAP_SYS_RAWIO);
	close(MUST_LOAD(released));
}

TEST(the_shipped_policies_that_users_load_are_verified)
{
	EXPECT_TRUE(image_read("/lib/firmware/apmu/hist.apmu")->sandbox);
	EXPECT_TRUE(image_read("/lib/firmware/apmu/capture.apmu")->sandbox);
	EXPECT_TRUE(image_read("/lib/firmware/apmu/protect.apmu")->sandbox);
}

TEST_HARNESS_MAIN
