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
	open_sources(self->events, NR_TEST_CPUS, APMU_EVENT_MEM_READ);
}

FIXTURE_TEARDOWN(walk)
{
	worker_kill(&self->worker);
}

TEST_F(walk, counts_for_its_cpu_alone)
{
	double rise[NR_TEST_CPUS + 1];

	measure(&self->worker, 1, 2 * LINES, self->events, rise, NR_TEST_CPUS + 1);
	/* The walk evicts the tick's code, whose misses add up to 1%. */
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		if (cpu == variant->cpu)
			EXPECT_NEAR(rise[cpu], 2 * LINES, TOLERANCE(2));
		else
			EXPECT_BELOW(rise[cpu], 2 * LINES * TOLERANCE(1) / 100);
}

/* The sum over the CPUs, and the total just before and after reading them. */
struct reading {
	uint64_t early, sum, late;
};

static struct reading read_sources(struct perf_evsel **events)
{
	int nr_cpus = get_nprocs_conf();
	struct reading reading = { .early = event_count(events[nr_cpus]) };

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		reading.sum += event_count(events[cpu]);
	reading.late = event_count(events[nr_cpus]);
	return reading;
}

TEST(the_sources_add_up_to_the_total)
{
	static const int ids[] = { APMU_EVENT_LLC_READ, APMU_EVENT_MEM_READ, LOAD };
	struct perf_evsel *events[ARRAY_SIZE(ids)][MOST_CPUS + 1];
	struct reading before[ARRAY_SIZE(ids)];
	struct worker workers[NR_TEST_CPUS];

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		workers[cpu] = spawn(WORKLOAD_MMR, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		open_sources(events[i], get_nprocs_conf(), ids[i]);
		before[i] = read_sources(events[i]);
	}
	measure(workers, NR_TEST_CPUS, LINES / 2, events[0], &(double){ 0 }, 1);

	/* Reading makes traffic too, so the sum can only lie between two totals. */
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		struct reading after = read_sources(events[i]);

		EXPECT_LE(after.early - before[i].late, after.sum - before[i].sum);
		EXPECT_LE(after.sum - before[i].sum, after.late - before[i].early);
		EXPECT_NEAR(after.sum - before[i].sum, after.late - before[i].early, TOLERANCE(2));
	}
}

TEST_HARNESS_MAIN
