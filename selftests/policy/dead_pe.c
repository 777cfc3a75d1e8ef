// SPDX-License-Identifier: GPL-2.0-only
/* A stray store hangs the PE until the machine is reset (E10), so these run last, in order. */
#include "policy_test.h"
#include "timed.h"

#define CULPRIT	"The PE hung in the period hook of policy faulty"

TEST(every_owner_learns_that_the_pe_died)
{
	struct apmu_image_header *witness = image_read("witness.apmu");
	struct apmu_image_header *image = image_read("faulty.apmu");
	int bystander = MUST_LOAD(witness, PARAMS({ "burst", 1 }));
	int faulty = MUST_LOAD(image, PARAMS({ "fault", FAULT_HANG }),
			       .period = 20 * CYCLES_PER_MS);
	uint64_t hung = workload_now_ns() + 20 * NS_PER_MS;
	struct witness_entry entry;
	char state[16];

	/* A load between the hang and its discovery, into a slot that last held a trap. */
	EXPECT_REFUSAL(LOAD(image, PARAMS({ "fault", FAULT_TRAP }, { "hook", APMU_HOOK_START })),
		       ECANCELED, "trapped");
	while (workload_now_ns() < hung)
		;
	EXPECT_REFUSAL(LOAD(witness), ENODEV, CULPRIT);

	ASSERT_EQ(policy_poll(faulty, 0, PATIENCE), POLLHUP);
	ASSERT_EQ(policy_poll(bystander, 0, PATIENCE), POLLHUP);
	EXPECT_EQ(policy_status(faulty).state, APMU_POLICY_PE_DEAD);
	EXPECT_EQ(policy_status(bystander).state, APMU_POLICY_PE_DEAD);
	EXPECT_REFUSAL(UPDATE(bystander), ESRCH, CULPRIT);
	EXPECT_EQ(read(bystander, &entry, sizeof(entry)), sizeof(entry));

	EXPECT_EQ(device_info().pe_state, APMU_PE_DEAD);
	EXPECT_EQ(device_info().free_counters, 32);
	ASSERT_EQ(read_text(state, sizeof(state), "/sys/class/apmu/apmu0/pe_state"), 0);
	EXPECT_STREQ(state, "dead");
}

TEST(loads_fail_at_once)
{
	struct apmu_image_header *image = image_read("witness.apmu");
	uint64_t start;

	EXPECT_EQ(LOAD(image, .flags = APMU_LOAD_CHECK_ONLY), 0);
	start = workload_now_ns();
	EXPECT_REFUSAL(LOAD(image), ENODEV, CULPRIT);
	if (timed_or_skip(_metadata))
		EXPECT_LT(workload_now_ns() - start, 2 * NS_PER_MS);
}

TEST(perf_still_counts)
{
	struct perf_evsel *event = uncore_open(MEM_READS(2));
	struct workload load;
	uint64_t count;

	ASSERT_NE(event, NULL);
	ASSERT_EQ(workload_pin(2), 0);
	ASSERT_EQ(workload_init(&load, WORKLOAD_MMR, 0), 0);
	count = event_count(event);
	workload_step(&load, 50000);
	count = event_count(event) - count;

	EXPECT_GE(count, 49500);
	if (timed_or_skip(_metadata))
		EXPECT_NEAR(count, 50000, 3);
}

TEST(a_reloaded_driver_finds_it_dead)
{
	ASSERT_EQ(system("rmmod apmu && modprobe apmu"), 0);
	EXPECT_EQ(device_info().pe_state, APMU_PE_DEAD);
	EXPECT_REFUSAL(LOAD(image_read("witness.apmu")), ENODEV, "does not answer");
	EXPECT_EQ(device_info().free_counters, 32);
}

TEST_HARNESS_MAIN
