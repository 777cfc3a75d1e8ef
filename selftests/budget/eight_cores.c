// SPDX-License-Identifier: GPL-2.0-only
/* On eight cores, each CPU's traffic is its own, and budgets hold within the 32 counters. */
#include "events.h"
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define NR_CORES		8
#define ACCESSES	100000
#define WINDOW_MS	200

TEST(counts_go_to_the_right_cpu)
{
	static const int ids[] = { APMU_EVENT_LLC_READ, APMU_EVENT_MEM_READ, APMU_EVENT_CORE + 2 };
	struct perf_evsel *events[ARRAY_SIZE(ids)][NR_CORES];
	uint64_t counts[ARRAY_SIZE(ids)][NR_CORES];
	struct workload load;

	ASSERT_EQ(workload_init(&load, WORKLOAD_MMR, 0), 0);
	for (size_t id = 0; id < ARRAY_SIZE(ids); id++)
		for (int cpu = 0; cpu < NR_CORES; cpu++)
			events[id][cpu] = uncore_open(APMU_PERF_CONFIG_CPU(ids[id], cpu));

	for (int busy = 0; busy < NR_CORES; busy++) {
		ASSERT_EQ(workload_pin(busy), 0);
		for (size_t id = 0; id < ARRAY_SIZE(ids); id++)
			for (int cpu = 0; cpu < NR_CORES; cpu++)
				counts[id][cpu] = event_count(events[id][cpu]);
		workload_step(&load, ACCESSES);

		/* Ticks and reading the events miss the L1 caches, but seldom the LLC. */
		for (size_t id = 0; id < ARRAY_SIZE(ids); id++) {
			for (int cpu = 0; cpu < NR_CORES; cpu++) {
				int64_t extra = event_count(events[id][cpu]) - counts[id][cpu] -
						(cpu == busy ? ACCESSES : 0);

				/* A few of the walk's lines are still in the LLC. */
				EXPECT_GE(extra,
					  ids[id] == APMU_EVENT_MEM_READ ? -ACCESSES / 20 : 0);
				EXPECT_LT(extra,
					  ACCESSES / (ids[id] == APMU_EVENT_MEM_READ ? 20 : 2));
			}
		}
	}
}

TEST(raw_events_reach_the_wide_ports)
{
	EXPECT_EQ(system("sh eight_cores.sh capture"), 0);
}

FIXTURE(seven) {
	struct program *hogs[NR_CORES - 1];
};

FIXTURE_VARIANT(seven) {
	int nr_groups;
	int first[4];
};

FIXTURE_VARIANT_ADD(seven, in_one_group) { 1, { 1, 8 } };
FIXTURE_VARIANT_ADD(seven, in_three_groups) { 3, { 1, 3, 5, 8 } };

FIXTURE_SETUP(seven)
{
	supervise_from(0);
	hogs_spawn(self->hogs, NR_CORES - 1, run_dram_hog, 1);
}

FIXTURE_TEARDOWN_PARENT(seven)
{
	remove_budgets();
}

TEST_F_TIMEOUT(seven, hogs_are_held_and_top_works, 120)
{
	for (int i = 0; i < variant->nr_groups; i++)
		put("info/setup", "%d/cpus_list %d-%d\n%d/schemata MB:0=%d\napply", i,
		    variant->first[i], variant->first[i + 1] - 1, i, 100 + 20 * i);
	for (int i = 0; i < variant->nr_groups; i++) {
		struct reading reading;
		struct meter meter;

		meter_open(&meter, mb_resource.ids, mb_resource.nr_ids, variant->first[i],
			   variant->first[i + 1] - variant->first[i]);
		/* Until the hogs have paid for what they did during the write. */
		sleep_ms(WINDOW_MS / 2);
		meter_read(&meter);
		sleep_ms(WINDOW_MS);
		reading = meter_read(&meter);
		meter_close(&meter);
		if (timed_or_skip(_metadata))
			EXPECT_NEAR(resource_used(&mb_resource, reading) / reading.ns,
				    resource_rate(&mb_resource, 100 + 20 * i), 2);
	}

	EXPECT_EQ(system("sh eight_cores.sh top"), 0);
	EXPECT_STREQ(get("info/enforcement"), "enforced");
}

TEST_HARNESS_MAIN
