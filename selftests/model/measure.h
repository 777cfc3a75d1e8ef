/* SPDX-License-Identifier: GPL-2.0-only */
/* Timing of workloads that run side by side. */
#ifndef MODEL_MEASURE_H
#define MODEL_MEASURE_H

#include <pthread.h>

#include <kselftest_harness.h>

#include "events.h"
#include "system.h"
#include "workloads.h"

#define NS_PER_CYCLE	4
#define SETTLE_NS	20000000
#define WINDOW_NS	150000000
#define MAX_BATCHES	4096

/**
 * struct timing - one workload's cycles per access
 * @kind: what to run
 * @cpu: where
 * @start: lets the workloads begin together
 * @mean: over the window, the kernel's ticks included
 * @median: of batches short enough that most see no tick
 * @reads_per_ns: the CPU's bandwidth over the window
 */
struct timing {
	enum workload_kind kind;
	int cpu;
	pthread_barrier_t *start;
	double mean, median, reads_per_ns;
};

static int compare_times(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void *time_workload(void *argument)
{
	struct timing *timing = argument;
	uint64_t batch = timing->kind == WORKLOAD_COMPUTE ? 32768 : 512, began, now, reads;
	struct perf_evsel *event;
	int times[MAX_BATCHES] = {}, count = 0;
	struct workload load;

	event = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, timing->cpu));
	if (!event || workload_pin(timing->cpu) || workload_init(&load, timing->kind, 0))
		abort();
	pthread_barrier_wait(timing->start);

	workload_run(&load, (struct workload_span){ .ns = SETTLE_NS }, NULL);
	reads = event_count(event);
	began = workload_now_ns();
	for (now = began; now - began < WINDOW_NS; now += times[count++]) {
		workload_step(&load, batch);
		times[count] = workload_now_ns() - now;
	}
	timing->reads_per_ns = (double)(event_count(event) - reads) / (now - began);
	/* The others' windows may close later. */
	workload_run(&load, (struct workload_span){ .ns = SETTLE_NS }, NULL);

	qsort(times, count, sizeof(times[0]), compare_times);
	timing->mean = (double)(now - began) / NS_PER_CYCLE / batch / count;
	timing->median = (double)times[count / 2] / NS_PER_CYCLE / batch;
	return NULL;
}

/* Runs @kind on @count CPUs. CPU 0, which always has a tick, is the last to be used. */
static void measure(enum workload_kind kind, int count, struct timing *timings)
{
	pthread_t threads[NR_TEST_CPUS];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, count);
	for (int i = 0; i < count; i++) {
		timings[i] = (struct timing){ .kind = kind, .start = &start };
		timings[i].cpu = (i + 1) % NR_TEST_CPUS;
		if (pthread_create(&threads[i], NULL, time_workload, &timings[i]))
			abort();
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

#endif
