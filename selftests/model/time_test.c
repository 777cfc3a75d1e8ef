// SPDX-License-Identifier: GPL-2.0-only
/* A hart's speed depends on the memory system and on nothing else. */
#include "measure.h"

#define COMPUTE_LOOP_CYCLES	2

TEST(an_instruction_takes_a_cycle)
{
	enum workload_kind kind = WORKLOAD_COMPUTE;
	double cycles;

	measure(_metadata, &kind, 1, &cycles);
	/* The tick takes the rest. */
	EXPECT_NEAR(cycles, COMPUTE_LOOP_CYCLES, tolerance(10));
}

TEST(three_compute_loops_do_not_slow_a_fourth)
{
	enum workload_kind kinds[] = { [0 ... 3] = WORKLOAD_COMPUTE };
	double alone, together[NR_TEST_CPUS];

	measure(_metadata, kinds, 1, &alone);
	measure(_metadata, kinds, NR_TEST_CPUS, together);
	EXPECT_NEAR(together[0], alone, tolerance(1));
}

FIXTURE(hogs) {};
FIXTURE_SETUP(hogs) {}
FIXTURE_TEARDOWN(hogs) {}

FIXTURE_VARIANT(hogs) {
	enum workload_kind kind;
	/* Per access and core, from the SoC's calibration targets */
	double cycles;
};

FIXTURE_VARIANT_ADD(hogs, llcr) { WORKLOAD_LLCR, 116 };
FIXTURE_VARIANT_ADD(hogs, llcrw) { WORKLOAD_LLCRW, 116 };
FIXTURE_VARIANT_ADD(hogs, mmr) { WORKLOAD_MMR, 187 };
FIXTURE_VARIANT_ADD(hogs, mmrw) { WORKLOAD_MMRW, 238 };

TEST_F(hogs, share_the_chips_bandwidth_equally)
{
	enum workload_kind kinds[] = { [0 ... 3] = variant->kind };
	double cycles[NR_TEST_CPUS], slowest = 0, fastest = 1e9;

	measure(_metadata, kinds, NR_TEST_CPUS, cycles);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		EXPECT_NEAR(cycles[cpu], variant->cycles, tolerance(20));
		slowest = cycles[cpu] > slowest ? cycles[cpu] : slowest;
		fastest = cycles[cpu] < fastest ? cycles[cpu] : fastest;
	}
	EXPECT_NEAR(slowest, fastest, tolerance(5));
}

TEST(an_llc_hit_takes_as_long_as_on_the_chip)
{
	enum workload_kind kind = WORKLOAD_LLCR;
	double cycles;

	measure(_metadata, &kind, 1, &cycles);
	EXPECT_NEAR(cycles, 43, tolerance(20));
}

TEST(an_llc_miss_takes_as_long_as_on_the_chip)
{
	enum workload_kind kind = WORKLOAD_CHASE;
	double cycles;

	measure(_metadata, &kind, 1, &cycles);
	EXPECT_NEAR(cycles, 85, tolerance(20));
}

TEST_HARNESS_MAIN
