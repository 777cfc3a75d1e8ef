// SPDX-License-Identifier: GPL-2.0-only
/* Run on a machine whose APMU takes one packet from a port in every 50 cycles. */
#include <kselftest_harness.h>

#include "events.h"
#include "system.h"
#include "workloads.h"

#define CPU		2
#define READ_RESPONSES	(APMU_EVENT_LLC_READ + APMU_EVENT_RESPONSES)
#define NS_PER_PACKET	200

TEST(a_full_fifo_drops_what_the_apmu_has_no_time_for)
{
	struct perf_evsel *requests, *responses;
	struct workload_span done;
	struct workload load;
	uint64_t packets;

	ASSERT_EQ(0, workload_pin(CPU));
	ASSERT_EQ(0, workload_init(&load, WORKLOAD_LLCR, 0));
	requests = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, CPU));
	responses = uncore_open(APMU_PERF_CONFIG_CPU(READ_RESPONSES, CPU));
	ASSERT_TRUE(requests && responses);

	done = workload_run(&load, WORKLOAD_ACCESSES(200000), NULL);
	packets = event_count(requests) + event_count(responses);
	/* The load offers two packets in every 43 cycles, and the FIFO is never empty for long. */
	EXPECT_BELOW(packets, done.accesses * 1.5);
	EXPECT_NEAR(packets, done.ns / NS_PER_PACKET, 25);
}

TEST_HARNESS_MAIN
