/* SPDX-License-Identifier: GPL-2.0-only */
/* Timing of workloads that run side by side. */
#ifndef MODEL_MEASURE_H
#define MODEL_MEASURE_H

#include <kselftest_harness.h>

#include "system.h"
#include "workloads.h"

#define NS_PER_CYCLE	4
#define WINDOW_MS	40

/* Runs @kinds[n] on CPU n, for @count CPUs, and gives each one's cycles per access. */
static inline void measure(struct __test_metadata *_metadata, const enum workload_kind *kinds,
			   int count, double *cycles)
{
	struct worker workers[NR_TEST_CPUS];
	struct workload_span done;

	for (int cpu = 0; cpu < count; cpu++)
		ASSERT_EQ(0, worker_spawn(&workers[cpu], kinds[cpu], cpu));
	/* This process shares the last CPU, whose worker therefore starts last. */
	ASSERT_EQ(0, workload_pin(NR_TEST_CPUS - 1));

	/* The first lap settles the caches. */
	for (int lap = 0; lap < 2; lap++) {
		for (int cpu = 0; cpu < count; cpu++)
			ASSERT_EQ(0, worker_start(&workers[cpu], WORKLOAD_MS(WINDOW_MS)));
		for (int cpu = count - 1; cpu >= 0; cpu--) {
			ASSERT_EQ(0, worker_wait(&workers[cpu], &done));
			cycles[cpu] = (double)done.ns / NS_PER_CYCLE / done.accesses;
		}
	}
	for (int cpu = 0; cpu < count; cpu++)
		worker_kill(&workers[cpu]);
}

/* Debugging kernels spend so much time in each tick that only gross errors can show. */
static inline double tolerance(double percent)
{
	return timing_is_checked() ? percent : 50;
}

#endif
