// SPDX-License-Identifier: GPL-2.0-only
/* A hart that stays out of the memory system runs at full speed, whatever the others do. */
#include "measure.h"
#include "timed.h"

#define COMPUTE_LOOP_CYCLES	2

TEST(an_instruction_takes_a_cycle)
{
	struct timing alone;

	measure(WORKLOAD_COMPUTE, 1, &alone);
	EXPECT_NEAR(alone.median, COMPUTE_LOOP_CYCLES, 1);
}

TEST(three_compute_loops_do_not_slow_a_fourth)
{
	struct timing alone, together[NR_TEST_CPUS];

	measure(WORKLOAD_COMPUTE, 1, &alone);
	measure(WORKLOAD_COMPUTE, NR_TEST_CPUS, together);
	for (int i = 0; i < NR_TEST_CPUS; i++)
		EXPECT_NEAR(together[i].median, alone.median, 1);
	if (timed_or_skip(_metadata))
		EXPECT_NEAR(together[0].mean, alone.mean, 1);
}

TEST_HARNESS_MAIN
