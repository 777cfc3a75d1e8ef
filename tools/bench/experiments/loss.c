// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs one load while every SPU is being counted, and prints how long it took.
 * The hardware hides its drops (S11), so it is the model that reports them.
 */
#include <string.h>

#include "bench.h"

#define LOAD_MS	40

static struct perf_evsel *events[2];
static uint64_t start;

/* The model looks only at the ports that a counter selects. */
static void begin(void)
{
	events[0] = count_uncore(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ));
	events[1] = count_uncore(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ));
	start = workload_now_ns();
}

static void end(void)
{
	uint64_t ns = workload_now_ns() - start;

	for_each(event, events)
		event_close(*event);
	printf("%.0f\n", 1.0 * ns / NS_PER_US);
}

static void run_stressor(enum workload_kind kind, int cpus)
{
	struct worker workers[NR_BENCH_CPUS];

	for (int i = 0; i < cpus; i++)
		must(worker_spawn(&workers[i], kind, NR_BENCH_CPUS - 1 - i), workload_name(kind));
	begin();
	for (int i = 0; i < cpus; i++)
		must(worker_start(&workers[i], WORKLOAD_MS(LOAD_MS)), "cannot start a stressor");
	for (int i = 0; i < cpus; i++)
		must(worker_wait(&workers[i], NULL), "a stressor failed");
	end();
}

/* The kernel, the dynamic linker, instruction fetches and lines from other CPUs' caches. */
static void start_a_program(void)
{
	begin();
	run_program((const char *[]){ "apmu", "--help", NULL });
	end();
}

void run_loss(const char *load)
{
	pin(0);
	/* Alone, a CPU fills its own port fastest. Together they fill the memory's. */
	if (!strcmp(load, "LLCrw"))
		run_stressor(WORKLOAD_LLCRW, 1);
	else if (!strcmp(load, "MMrw"))
		run_stressor(WORKLOAD_MMRW, NR_BENCH_CPUS);
	else if (!strcmp(load, "exec"))
		start_a_program();
	else
		errx(EXIT_FAILURE, "no load is called '%s'; choose LLCrw, MMrw or exec", load);
}
