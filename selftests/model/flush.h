/* SPDX-License-Identifier: GPL-2.0-only */
/* What a loop of fence.i on one CPU does to the misses of another (S16). */
#ifndef MODEL_FLUSH_H
#define MODEL_FLUSH_H

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "events.h"
#include "workloads.h"

#define FLUSHING_CPU	1
#define MISSING_CPU	2
#define L1_LINE		16
#define COUNT_IN_RANGE	9
#define MAX_OPERAND	15

#define INFO_FIELD(name, value)	((uint64_t)(value) << __builtin_ctzll(APMU_PERF_INFO##name))

static void dirty(int lines)
{
	static char data[256 * L1_LINE];

	for (int line = 0; line < lines; line++)
		*(volatile char *)&data[line * L1_LINE] = 0;
}

static void dirty_and_fence(int lines)
{
	dirty(lines);
	asm volatile("fence.i");
}

static void *miss_until(void *done)
{
	struct workload load;

	if (workload_pin(MISSING_CPU) || workload_init(&load, WORKLOAD_LLCR, 0))
		abort();
	while (!*(volatile bool *)done)
		workload_step(&load, 512);
	return NULL;
}

/* Counts reads of @least to @most cycles. The hardware compares only their top four bits. */
static struct perf_evsel *open_reads_that_take(unsigned int least, unsigned int most)
{
	uint64_t config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + APMU_EVENT_RESPONSES,
					       MISSING_CPU);
	struct perf_event_attr attr = event_attr("apmu", config);
	int shift = 0;

	while (most >> shift > MAX_OPERAND)
		shift++;
	attr.config1 = APMU_PERF_INFO | INFO_FIELD(_OP, COUNT_IN_RANGE) |
		       INFO_FIELD(_START, shift) | INFO_FIELD(_END, 15) |
		       INFO_FIELD(_LOWER, least >> shift) | INFO_FIELD(_UPPER, most >> shift);
	return event_open(attr, -1, uncore_cpu());
}

/* The share of flushes of @lines dirty lines that give the other CPU a read of about @cycles. */
static double flushes_that_stop_a_read(int lines, unsigned int cycles)
{
	/* The read begins up to one hit into the flush, and then has its own way to go. */
	struct perf_evsel *reads = open_reads_that_take(cycles - 45, cycles + 100);
	const int flushes = 2000;
	bool done = false;
	pthread_t thread;
	uint64_t count;

	if (!reads || workload_pin(FLUSHING_CPU) ||
	    pthread_create(&thread, NULL, miss_until, &done))
		abort();
	usleep(100000);
	count = event_count(reads);
	for (int i = 0; i < flushes; i++)
		dirty_and_fence(lines);
	count = event_count(reads) - count;
	done = true;
	pthread_join(thread, NULL);
	event_close(reads);

	return (double)count / flushes;
}

#endif
