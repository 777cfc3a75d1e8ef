// SPDX-License-Identifier: GPL-2.0-only
/* perf's generic events count what their names say, where the cores' own PMU lacks them. */
#include "measure.h"

#define CACHE(cache, op, result) \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

enum { L1I_MISS = APMU_EVENT_CORE + 1, ITLB_MISS = APMU_EVENT_CORE + 3 };

static const struct generic {
	uint32_t type, config;
	int id;
} generics[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, APMU_EVENT_LLC_READ },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, APMU_EVENT_MEM_READ },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, BRANCH_OR_JUMP },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, READ, ACCESS), LOAD },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, READ, MISS), L1D_MISS },
	{ PERF_TYPE_HW_CACHE, CACHE(L1D, WRITE, ACCESS), STORE },
	{ PERF_TYPE_HW_CACHE, CACHE(L1I, READ, MISS), L1I_MISS },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, READ, ACCESS), APMU_EVENT_LLC_READ },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, READ, MISS), APMU_EVENT_MEM_READ },
	{ PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, ACCESS), APMU_EVENT_LLC_WRITE },
	{ PERF_TYPE_HW_CACHE, CACHE(DTLB, READ, ACCESS), LOAD },
	{ PERF_TYPE_HW_CACHE, CACHE(DTLB, READ, MISS), DTLB_MISS },
	{ PERF_TYPE_HW_CACHE, CACHE(DTLB, WRITE, ACCESS), STORE },
	{ PERF_TYPE_HW_CACHE, CACHE(ITLB, READ, MISS), ITLB_MISS },
	{ PERF_TYPE_HW_CACHE, CACHE(BPU, READ, ACCESS), BRANCH_OR_JUMP },
};

static struct perf_event_attr generic_attr(uint32_t type, uint32_t config)
{
	struct perf_event_attr attr = event_attr("apmu_cpu", config);

	attr.type = type;
	return attr;
}

/* Both are opened on a task that sleeps, so they see the same work. */
TEST(each_counts_as_its_named_event_does)
{
	struct worker hog = spawn(WORKLOAD_MMRW, 1), spawner = spawn(WORKLOAD_SPAWN, 1);

	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		const struct generic *row = &generics[i];
		struct perf_event_attr named = event_attr("apmu_cpu", APMU_PERF_CONFIG(row->id));
		/* A hog's code fits the L1I and the TLB. */
		bool needs_code = row->id == L1I_MISS || row->id == ITLB_MISS;
		struct worker worker = needs_code ? spawner : hog;
		struct perf_evsel *events[] = {
			event_open(generic_attr(row->type, row->config), worker.pid, -1),
			event_open(named, worker.pid, -1),
		};
		double rise[2];

		ASSERT_TRUE(events[0] && events[1])
			TH_LOG("row %zu", i);
		measure(&worker, 1, needs_code ? 8 : LINES / 4, events, rise, 2);
		EXPECT_BELOW(0, rise[1]);
		/* They start one after the other, and only one sees the work between. */
		EXPECT_BELOW(fabs(rise[0] - rise[1]), 20 + rise[1] * TOLERANCE(2) / 100);
		event_close(events[0]);
		event_close(events[1]);
	}
}

TEST(cache_misses_are_the_lines_that_children_read_from_dram)
{
	struct perf_event_attr attr = generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
	struct workload load = prepare(WORKLOAD_MMR, 1);
	struct perf_evsel *event;

	attr.inherit = 1;
	event = event_open(attr, 0, -1);
	ASSERT_NE(NULL, event);
	if (!fork()) {
		workload_step(&load, LINES);
		_exit(0);
	}
	wait(NULL);
	EXPECT_NEAR(event_count(event), LINES, TOLERANCE(4));
}

/* The model has no branch predictor, and no event counts the LLC's store misses. */
TEST(what_cannot_be_counted_is_left_to_others)
{
	EXPECT_EQ(NULL,
		  event_open(generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES), 0, -1));
	EXPECT_EQ(ENOENT, errno);
	EXPECT_EQ(NULL,
		  event_open(generic_attr(PERF_TYPE_HW_CACHE, CACHE(LL, WRITE, MISS)), 0, -1));
	EXPECT_EQ(ENOENT, errno);
}

TEST_HARNESS_MAIN
