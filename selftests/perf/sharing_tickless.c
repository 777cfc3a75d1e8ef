// SPDX-License-Identifier: GPL-2.0-only
/* Events share counters, take turns on them, and form groups. */
#include "counters.h"
#include "measure.h"

#define CPU		2
#define MEM_READ	APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, CPU)

TEST(equal_events_share_a_counter_until_the_last_closes)
{
	struct perf_evsel *events[2 * NR_COUNTERS];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = uncore_open(MEM_READ);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct perf_counts_values values = event_read(events[i]);

		EXPECT_EQ(values.ena, values.run);
		EXPECT_EQ(1, busy_counters());
		event_close(events[i]);
	}
	EXPECT_EQ(0, busy_counters());
}

TEST(forty_events_multiplex)
{
	struct worker worker = spawn(WORKLOAD_MMRW, CPU);
	double lowest = INFINITY, highest = 0;
	struct perf_evsel *events[40], *maximum;
	struct perf_counts_values values;
	struct workload_span done;

	ASSERT_EQ(0, worker_start(&worker, WORKLOAD_ENDLESS));
	for (int i = 0; i < 40; i++)
		events[i] = event_open(nth_attr("apmu", i, CPU), -1, uncore_cpu());
	maximum = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LATENCY_MAX, CPU));
	usleep(640000);

	/* perf scales by the time running, so the rate is what has to be right. */
	for (int i = 0; i < 40; i++) {
		values = event_read(events[i]);
		ASSERT_LT(0, values.run);
		EXPECT_LT(values.run, values.ena);
		lowest = fmin(lowest, 1e9 * values.val / values.run);
		highest = fmax(highest, 1e9 * values.val / values.run);
	}
	ASSERT_EQ(0, worker_stop(&worker, &done));
	EXPECT_NEAR(lowest, 1e9 * done.accesses / done.ns, TOLERANCE(5));
	EXPECT_NEAR(highest, 1e9 * done.accesses / done.ns, TOLERANCE(5));

	/* A maximum cannot be scaled, so it keeps its counter. */
	values = event_read(maximum);
	EXPECT_EQ(values.ena, values.run);
}

TEST(a_group_that_just_fits_counts_and_a_larger_one_is_refused)
{
	struct workload load = prepare(WORKLOAD_MMRW, CPU);
	struct perf_event_attr attrs[NR_COUNTERS + 1];
	double lowest = INFINITY, highest = 0;
	struct perf_evlist *group;
	struct perf_evsel *event;

	for (int i = 0; i <= NR_COUNTERS; i++)
		attrs[i] = nth_attr("apmu", i, CPU);
	EXPECT_EQ(NULL, group_open(attrs, NR_COUNTERS + 1));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_TRUE(refusal_says("apmu", "the 32 counters; counters are held by perf"));

	attrs[0].disabled = 1;
	group = group_open(attrs, NR_COUNTERS);
	ASSERT_NE(NULL, group);
	perf_evsel__enable(perf_evlist__next(group, NULL));
	workload_step(&load, LINES);
	EXPECT_EQ(NR_COUNTERS, busy_counters());
	perf_evsel__disable(perf_evlist__next(group, NULL));

	perf_evlist__for_each_evsel(group, event) {
		struct perf_counts_values values = event_read(event);

		EXPECT_EQ(values.ena, values.run);
		lowest = fmin(lowest, values.val);
		highest = fmax(highest, values.val);
	}
	EXPECT_NEAR(lowest, LINES, TOLERANCE(5));
	EXPECT_NEAR(highest, LINES, TOLERANCE(5));
}

TEST(a_group_has_four_slots_on_each_core)
{
	static const int ids[] = { LOAD, STORE, L1D_MISS, DTLB_MISS, INTEGER_OP };
	struct perf_event_attr attrs[ARRAY_SIZE(ids)];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		attrs[i] = event_attr("apmu", APMU_PERF_CONFIG_CPU(ids[i], 1));
	EXPECT_EQ(NULL, group_open(attrs, 5));
	EXPECT_TRUE(refusal_says("apmu", "4 event slots"));

	attrs[4].config = APMU_PERF_CONFIG_CPU(INTEGER_OP, 2);
	EXPECT_NE(NULL, group_open(attrs, 5));
}

TEST_HARNESS_MAIN
