// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of event measures what it says. */
#include "measure.h"

#define CPU		2
#define ON_CPU(id)	APMU_PERF_CONFIG_CPU(id, CPU)
#define SPU_PORT(core)	(get_nprocs_conf() + 1 + (core))
#define MEMORY_PORT	(2 * get_nprocs_conf() + 1)
#define NR_MEASURES	(APMU_EVENT_LATENCY_MAX + 1)

FIXTURE(traffic) {
	struct perf_evsel *events[NR_MEASURES];
};

FIXTURE_VARIANT(traffic) {
	int id;
	int line_bytes;
};

FIXTURE_VARIANT_ADD(traffic, llc_read) { APMU_EVENT_LLC_READ, 16 };
FIXTURE_VARIANT_ADD(traffic, llc_write) { APMU_EVENT_LLC_WRITE, 16 };
FIXTURE_VARIANT_ADD(traffic, mem_read) { APMU_EVENT_MEM_READ, 64 };
FIXTURE_VARIANT_ADD(traffic, mem_write) { APMU_EVENT_MEM_WRITE, 64 };

FIXTURE_SETUP(traffic)
{
	for (int i = 0; i < NR_MEASURES; i++)
		self->events[i] = uncore_open(ON_CPU(variant->id + i));
}

FIXTURE_TEARDOWN(traffic)
{
}

TEST_F(traffic, has_sizes_and_latencies)
{
	struct worker worker = spawn(WORKLOAD_MMRW, CPU);
	double rise[NR_MEASURES], requests, mean;

	measure(&worker, 1, LINES, self->events, rise, NR_MEASURES);
	requests = rise[APMU_EVENT_REQUESTS];
	mean = rise[APMU_EVENT_LATENCY] / rise[APMU_EVENT_RESPONSES];

	/* The L1D also reads the page table, a line of which maps two pages of 64 accesses. */
	EXPECT_NEAR(requests, LINES + (variant->id == APMU_EVENT_LLC_READ ? LINES / 128 : 0),
		    TOLERANCE(2));
	EXPECT_NEAR(rise[APMU_EVENT_BYTES], requests * variant->line_bytes, TOLERANCE(1));
	EXPECT_NEAR(rise[APMU_EVENT_RESPONSES], requests, TOLERANCE(0.1));
	/* The walk's own lines are aligned. */
	EXPECT_BELOW(rise[APMU_EVENT_UNALIGNED], requests * TOLERANCE(2) / 100);
	/* DRAM's own share is 14 cycles, and four such walks together take 238 an access. */
	EXPECT_BELOW(10, mean);
	EXPECT_BELOW(mean, 238);
	EXPECT_BELOW(mean, event_count(self->events[APMU_EVENT_LATENCY_MAX]) + 1);
	/* A miss can wait for another hart to flush its L1D, which has 1024 lines (S16). */
	EXPECT_BELOW(event_count(self->events[APMU_EVENT_LATENCY_MAX]), 5000 + 256 + 53 * 1024);
}

TEST(raw_filters_and_info_operations)
{
	/* Bits 7:4 of a 64-byte size are 4. */
	const struct {
		uint64_t config, config1;
		double per_access;
	} rows[] = {
		{ RAW(1, CPU, MEMORY_PORT), 0, 1 },
		{ RAW(1, CPU + 1, MEMORY_PORT), 0, 0 },
		{ RAW(1, CPU, MEMORY_PORT) | FIELD(EVENT_IGNORE, 2), 0, 2 },
		{ RAW(1, CPU, MEMORY_PORT) | FIELD(SOURCE_IGNORE, 13), 0, 1 },
		{ RAW(1, CPU, MEMORY_PORT), INFO(OP_ADD_EQ, 7, 4, 4), 4 },
		{ RAW(1, CPU, MEMORY_PORT), INFO(OP_ADD_EQ, 7, 4, 5), 0 },
		{ RAW(1, CPU, MEMORY_PORT), INFO(OP_ADD_NEQ, 7, 4, 5), 4 },
		{ ON_CPU(APMU_EVENT_MEM_READ), INFO(OP_INCR_GTE, 7, 4, 4), 1 },
		{ ON_CPU(APMU_EVENT_MEM_READ), INFO(OP_INCR_GTE, 7, 4, 5), 0 },
	};
	struct worker worker = spawn(WORKLOAD_MMR, CPU);
	struct perf_evsel *events[ARRAY_SIZE(rows)];
	double rise[ARRAY_SIZE(rows)];

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		events[i] = info_open(rows[i].config, rows[i].config1);
	measure(&worker, 1, LINES, events, rise, ARRAY_SIZE(rows));

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i].per_access)
			EXPECT_NEAR(rise[i], LINES * rows[i].per_access, TOLERANCE(1));
		else
			EXPECT_BELOW(rise[i], LINES * TOLERANCE(1) / 100);
}

/* One counter would drop the packets that arrive in the same cycle (E7). */
TEST(a_sum_over_busy_ports_loses_nothing)
{
	uint64_t two_ports = RAW(1, 0, SPU_PORT(1)) | FIELD(PORT_IGNORE, 1) |
			     FIELD(SOURCE_IGNORE, 15);
	struct worker workers[] = { spawn(WORKLOAD_LLCR, 1), spawn(WORKLOAD_LLCR, 2) };
	struct perf_evsel *events[] = {
		info_open(two_ports, 0),
		info_open(two_ports, INFO(OP_ADD, 14, 0, 0)),
	};
	double rise[2];

	measure(workers, 2, LINES, events, rise, 2);
	EXPECT_NEAR(rise[0], 2 * LINES, TOLERANCE(2));
	EXPECT_NEAR(rise[1], 16 * rise[0], TOLERANCE(0.1));
}

TEST(core_events_multiplex_beyond_four_slots)
{
	/* The loop is a store, an add and a branch. */
	const struct {
		int id;
		double per_access;
	} rows[] = {
		{ STORE, 1 }, { L1D_MISS, 1 }, { BRANCH_OR_JUMP, 1 }, { INTEGER_OP, 1 },
		{ FP_OP, 0 }, { LOAD, 0 },
	};
	struct worker worker = spawn(WORKLOAD_LLCRW, CPU);
	struct perf_evsel *events[ARRAY_SIZE(rows)];
	double rise[ARRAY_SIZE(rows)], share[ARRAY_SIZE(rows)];

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		events[i] = uncore_open(ON_CPU(rows[i].id));
	measure_shares(&worker, 1, 4 * LINES, events, rise, share, ARRAY_SIZE(rows));

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (rows[i].per_access)
			EXPECT_NEAR(rise[i], 4 * LINES * rows[i].per_access, TOLERANCE(5));
		else
			EXPECT_BELOW(rise[i], 4 * LINES * TOLERANCE(1) / 100);
		EXPECT_NEAR(share[i], 4.0 / 6, 5);
	}
}

TEST_HARNESS_MAIN
