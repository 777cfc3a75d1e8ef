// SPDX-License-Identifier: GPL-2.0-only
/* The memory system is as fast as the chip's, and fair. Run with a tick on every CPU. */
#include <math.h>

#include "measure.h"
#include "timed.h"

FIXTURE(stressor) {};
FIXTURE_SETUP(stressor) {}
FIXTURE_TEARDOWN(stressor) {}

FIXTURE_VARIANT(stressor) {
	enum workload_kind kind;
	int cpus;
	/* Per access, as published for the SoC */
	double cycles;
};

FIXTURE_VARIANT_ADD(stressor, llc_hit_alone) { WORKLOAD_LLCR, 1, 43 };
FIXTURE_VARIANT_ADD(stressor, llc_miss_alone) { WORKLOAD_CHASE, 1, 85 };
FIXTURE_VARIANT_ADD(stressor, llc_hit_on_two) { WORKLOAD_LLCR, 2, 2 * 35 };
FIXTURE_VARIANT_ADD(stressor, llcr_on_all) { WORKLOAD_LLCR, 4, 116 };
FIXTURE_VARIANT_ADD(stressor, llcrw_on_all) { WORKLOAD_LLCRW, 4, 116 };
FIXTURE_VARIANT_ADD(stressor, mmr_on_all) { WORKLOAD_MMR, 4, 187 };
FIXTURE_VARIANT_ADD(stressor, mmrw_on_all) { WORKLOAD_MMRW, 4, 238 };

static double spread(const double *values, int count)
{
	double least = INFINITY, most = 0;

	while (count--) {
		least = fmin(least, values[count]);
		most = fmax(most, values[count]);
	}
	return most / least;
}

/*
 * Bandwidth is what the bus carries. The hogs' own progress differs by more, because the CPU
 * that keeps time has longer ticks.
 */
TEST_F(stressor, gets_an_equal_share_of_the_chips_bandwidth)
{
	double medians[NR_TEST_CPUS], reads[NR_TEST_CPUS];
	struct timing timings[NR_TEST_CPUS];

	measure(variant->kind, variant->cpus, timings);
	for (int i = 0; i < variant->cpus; i++) {
		reads[i] = timings[i].reads_per_ns;
		medians[i] = timings[i].median;
		EXPECT_NEAR(medians[i], variant->cycles, 20);
	}
	EXPECT_BELOW(spread(medians, variant->cpus), 1.05);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(spread(reads, variant->cpus), 1.05);
}

TEST_HARNESS_MAIN
