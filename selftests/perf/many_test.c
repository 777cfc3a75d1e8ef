// SPDX-License-Identifier: GPL-2.0-only
/* Hundreds of events: all get turns, and there is a limit. */
#include "measure.h"

#define CPU	2

static int fds[APMU_PERF_MAX_EVENTS];

/* Opens events @from to @to, and returns how long that took. */
static double open_events(const char *pmu, int from, int to, bool disabled)
{
	bool of_task = strcmp(pmu, "apmu");
	int cpu = of_task ? -1 : uncore_cpu();
	struct perf_event_attr attr = event_attr(pmu, 0);
	uint64_t start = workload_now_ns();

	attr.disabled = disabled;
	for (int i = from; i < to; i++) {
		nth_config(&attr, i, of_task ? 0 : CPU);
		fds[i] = open_fd(attr, of_task ? 0 : -1, cpu, -1);
		if (fds[i] < 0)
			err(EXIT_FAILURE, "cannot open event %d", i);
	}
	return workload_now_ns() - start;
}

FIXTURE(many) {
};

FIXTURE_VARIANT(many) {
	const char *pmu;
};

FIXTURE_VARIANT_ADD(many, system) { "apmu" };
FIXTURE_VARIANT_ADD(many, task) { "apmu_cpu" };

FIXTURE_SETUP(many)
{
	ASSERT_EQ(0, workload_pin(1));
}

FIXTURE_TEARDOWN(many)
{
}

TEST_F(many, open_in_proportion_up_to_the_limit)
{
	bool of_task = strcmp(variant->pmu, "apmu");
	struct perf_event_attr attr = nth_attr(variant->pmu, 0, of_task ? 0 : CPU);
	const int limit = APMU_PERF_MAX_EVENTS;
	double early, late;

	ASSERT_EQ(limit, read_number(PMU_DIR "%s/max_events", variant->pmu));
	open_events(variant->pmu, 0, 1, true);
	early = open_events(variant->pmu, 1, 65, true);
	open_events(variant->pmu, 65, limit - 64, true);
	late = open_events(variant->pmu, limit - 64, limit, true);
	EXPECT_NEAR(late, early, TOLERANCE(25));

	EXPECT_EQ(-1, open_fd(attr, of_task ? 0 : -1, of_task ? -1 : uncore_cpu(), -1));
	EXPECT_EQ(EMFILE, errno);
	EXPECT_TRUE(refusal_says(variant->pmu, "at most 256 events"));
	close(fds[0]);
	EXPECT_LE(0, open_fd(attr, of_task ? 0 : -1, of_task ? -1 : uncore_cpu(), -1));
}

TEST(the_most_events_all_get_a_turn)
{
	uint64_t values[3];
	int idle = 0;

	ASSERT_EQ(0, workload_pin(1));
	printf("# opened in %.0f ms\n", open_events("apmu", 0, APMU_PERF_MAX_EVENTS, false) / 1e6);
	/* perf moves on by one event in each interval, but a slow kernel misses some. */
	usleep((kernel_is_slow() ? 2 : 1) * APMU_PERF_MAX_EVENTS * 1000 *
	       read_number(PMU_DIR "apmu/perf_event_mux_interval_ms"));
	for (int i = 0; i < APMU_PERF_MAX_EVENTS; i++) {
		ASSERT_EQ(sizeof(values), read(fds[i], values, sizeof(values)));
		idle += !values[2];
	}
	EXPECT_EQ(0, idle);
}

TEST(maxima_leave_counters_for_other_events)
{
	struct perf_counts_values values;
	int nr = 0;

	while (nr < 40 && uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LATENCY_MAX, CPU)))
		nr++;
	/* One is left for each CPU, and on revision c for each of the two masters. */
	EXPECT_EQ(32 - get_nprocs_conf() - (access(PMU_DIR "apmu/format/master", F_OK) ? 0 : 2),
		  nr);
	EXPECT_TRUE(refusal_says("apmu", "maxima keep their counters"));

	values = event_read(uncore_open(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ)));
	EXPECT_LT(0, values.run);
	EXPECT_EQ(values.ena, values.run);
}

TEST_HARNESS_MAIN
