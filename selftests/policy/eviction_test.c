// SPDX-License-Identifier: GPL-2.0-only
/* A policy that traps or runs away is evicted, and the others carry on. */
#include "policy_test.h"
#include "timed.h"

#define INSN_C_UNIMP		0x0000
#define CAUSE_ILLEGAL		2

FIXTURE(eviction) {
	struct apmu_image_header *faulty, *witness;
	int bystander;
};

FIXTURE_SETUP(eviction)
{
	ASSERT_EQ(workload_pin(1), 0);
	self->faulty = image_read("faulty.apmu");
	self->witness = image_read("witness.apmu");
	self->bystander = MUST_LOAD(self->witness, PARAMS({ "value", 77 }));
}

/* The bystander was not started again, has its state, and still runs. */
FIXTURE_TEARDOWN(eviction)
{
	uint64_t runs = policy_status(self->bystander).runs;

	usleep(500);
	EXPECT_GT(policy_status(self->bystander).runs, runs);
	EXPECT_EQ(policy_value(self->bystander, self->witness, "calls", APMU_HOOK_START), 1);
	EXPECT_GT(policy_value(self->bystander, self->witness, "calls", APMU_HOOK_PERIOD), runs);
	EXPECT_EQ(policy_value(self->bystander, self->witness, "value", 0), 77);
	EXPECT_EQ(device_info().nr_policies, 1);
	EXPECT_EQ(device_info().free_counters, 31);
}

static const char * const hook_names[] = { "start", "stop", "period", "activity", "update" };

static void check_report(struct __test_metadata *_metadata, struct apmu_image_header *image,
			 int fd, enum fault fault, enum apmu_hook hook)
{
	struct apmu_policy_status status = policy_status(fd);

	TH_LOG("%s", status.reason);
	EXPECT_EQ(status.fault_hook, hook);
	EXPECT_NE(strstr(status.reason, hook_names[hook]), NULL);
	if (fault == FAULT_RUNAWAY) {
		EXPECT_EQ(status.state, APMU_POLICY_RUNAWAY);
		return;
	}

	EXPECT_EQ(status.state, APMU_POLICY_TRAPPED);
	EXPECT_EQ(status.fault_cause, CAUSE_ILLEGAL);
	ASSERT_GE(status.fault_pc, image->code.offset);
	ASSERT_LT(status.fault_pc, image->code.offset + image->code.size);
	EXPECT_EQ(*(uint16_t *)((char *)image + status.fault_pc), INSN_C_UNIMP);
}

TEST_F(eviction, the_owner_learns_the_hook_and_the_cause)
{
	for (enum fault fault = FAULT_TRAP; fault <= FAULT_RUNAWAY; fault++) {
		for (enum apmu_hook hook = APMU_HOOK_STOP; hook < APMU_NR_HOOKS; hook++) {
			int fd = MUST_LOAD(self->faulty, WAKE_ON(LLC_READS(1)),
					   PARAMS({ "fault", fault }, { "hook", hook }));

			if (hook == APMU_HOOK_STOP)
				EXPECT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);
			if (hook == APMU_HOOK_UPDATE)
				EXPECT_REFUSAL(UPDATE(fd), ECANCELED, "update hook");

			ASSERT_EQ(policy_poll(fd, POLLIN, PATIENCE), POLLHUP);
			check_report(_metadata, self->faulty, fd, fault, hook);
			EXPECT_NE(policy_value(fd, self->faulty, "failed_at", 0), 0);
			EXPECT_REFUSAL(UPDATE(fd), ESRCH, hook_names[hook]);
			close(fd);
		}
	}
}

TEST_F(eviction, a_fault_in_the_start_hook_fails_the_load)
{
	EXPECT_REFUSAL(LOAD(self->faulty, PARAMS({ "fault", FAULT_TRAP }, { "hook", 0 })),
		       ECANCELED, "in its start hook: it called apmu_abort()");
	EXPECT_REFUSAL(LOAD(self->faulty, PARAMS({ "fault", FAULT_RUNAWAY }, { "hook", 0 })),
		       ECANCELED, "its start hook ran for more than 250000 cycles");
}

/* The phases cover the watchdog's period. */
TEST_F(eviction, a_runaway_is_evicted_within_10_ms)
{
	uint32_t worst = 0;

	for (int phase = 0; phase < 12; phase++) {
		int fd = MUST_LOAD(self->faulty, PARAMS({ "fault", FAULT_RUNAWAY }),
				   .period = (phase + 1) * CYCLES_PER_MS / 2);
		uint32_t cycles;

		ASSERT_EQ(policy_poll(fd, POLLIN, PATIENCE), POLLHUP);
		cycles = policy_status(self->bystander).time;
		cycles -= policy_value(fd, self->faulty, "failed_at", 0);
		if (cycles > worst)
			worst = cycles;
		close(fd);
	}

	if (timed_or_skip(_metadata))
		EXPECT_BELOW(worst, 10 * CYCLES_PER_MS);
}

TEST_F(eviction, spares_hooks_just_under_the_limit)
{
	int fd = MUST_LOAD(self->faulty, PARAMS({ "busy", device_info().hook_limit * 95 / 100 }));

	EXPECT_EQ(policy_poll(fd, POLLIN, 30), 0);
	EXPECT_EQ(policy_status(fd).state, APMU_POLICY_RUNNING);
	EXPECT_GT(policy_status(fd).runs, 20);
	close(fd);
}

/* The hook ends around the moment at which the watchdog gives up on it. */
TEST_F(eviction, a_hook_that_ends_at_the_limit_gets_no_other_evicted)
{
	for (uint32_t beyond = 0; beyond < 40 * 500; beyond += 500) {
		int fd = MUST_LOAD(self->faulty, PARAMS({ "hook", APMU_HOOK_UPDATE }));

		EXPECT_REFUSAL(UPDATE(fd, PARAMS({ "busy", device_info().hook_limit + beyond })),
			       ECANCELED, "Policy faulty was evicted");
		ASSERT_EQ(policy_status(self->bystander).state, APMU_POLICY_RUNNING);
		close(fd);
	}
}

TEST_F(eviction, a_detached_policy_keeps_its_report_until_it_is_unloaded)
{
	uint32_t id;
	int fd;

	close(MUST_LOAD(self->faulty, PARAMS({ "fault", FAULT_TRAP }), .flags = APMU_LOAD_DETACH));
	id = last_id;
	usleep(1000);

	fd = open_policy(id);
	ASSERT_GE(fd, 0);
	check_report(_metadata, self->faulty, fd, FAULT_TRAP, APMU_HOOK_PERIOD);
	EXPECT_EQ(unload_policy(id), 0);
}

TEST_HARNESS_MAIN
