// SPDX-License-Identifier: GPL-2.0-only
/* Memory traffic is charged to the CPU that caused it. */
#include "measure.h"

FIXTURE(walk) {
	struct perf_evsel *events[NR_TEST_CPUS + 1];
	struct worker worker;
};

FIXTURE_VARIANT(walk) {
	int cpu;
};

FIXTURE_VARIANT_ADD(walk, on_cpu0) { 0 };
FIXTURE_VARIANT_ADD(walk, on_cpu2) { 2 };

FIXTURE_SETUP(walk)
{
	self->worker = spawn(WORKLOAD_MMR, variant->cpu);
	open_sources(self->events, APMU_EVENT_MEM_READ);
}

FIXTURE_TEARDOWN(walk)
{
	worker_kill(&self->worker);
}

TEST_F(walk, counts_for_its_cpu_alone)
{
	double rise[NR_TEST_CPUS + 1];

	measure(&self->worker, 1, 2 * LINES, self->events, rise, NR_TEST_CPUS + 1);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		if (cpu == variant->cpu)
			EXPECT_NEAR(rise[cpu], 2 * LINES, TOLERANCE(1));
		else
			EXPECT_BELOW(rise[cpu], 2 * LINES * TOLERANCE(1) / 100);
	EXPECT_NEAR(rise[0] + rise[1] + rise[2] + rise[3], rise[NR_TEST_CPUS], TOLERANCE(0.2));
}

TEST_HARNESS_MAIN
