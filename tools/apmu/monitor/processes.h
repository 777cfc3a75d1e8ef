/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each process's traffic and time held back. Every CPU's counters are read at each task
 * switch, and now and then in between, and the difference goes to whoever was running.
 *
 * That adds to every wake-up, so a CPU to which a periodic real-time thread is pinned is
 * spared: it is not sampled for as long as that thread is there.
 */
#ifndef APMU_PROCESSES_H
#define APMU_PROCESSES_H

#include "budget/settings.h"
#include "common/options.h"
#include "monitor/samples.h"

/* The rings must be emptied this often. */
#define PROCESSES_DRAIN_NS	(100 * NS_PER_MS)
/* And this soon after the start, to find the CPUs to spare. */
#define PROCESSES_FIRST_DRAIN_NS	(20 * NS_PER_MS)
/* A power of two. */
#define THREADS_COUNTED		64

/* What is counted: the weighted events, and then this. */
enum { READ_LATENCY = NR_WEIGHTS, NR_COUNTS };

struct cpu_samples {
	uint64_t ns, switches, counts[NR_COUNTS];
	/* For how long its samples of this interval have counted, and its tasks were held. */
	uint64_t covered_ns, held_ns;
	/* When the last wait on it ended. */
	uint64_t held_until;
	/* The thread for which it is spared, or 0. */
	pid_t spared_for;
	/* It has been spared for some of this interval. */
	bool was_spared;
};

struct thread_switches {
	uint32_t tid, nr;
};

struct processes {
	struct perf_evlist *switches, *stalls;
	size_t stall_ns_offset;
	/* Only the events from the first on, and before the end, are counted. */
	int first_event, end_event;
	struct cpu_samples cpus[MAX_CPUS];
	/* A tsearch() tree of those that have run in this interval. */
	void *tree;
	/* Another, of the threads that have waited in it. */
	void *waiters;
	uint64_t interval_start;
	bool spares_none;
	/* In this interval, by the low bits of the thread's id. */
	struct thread_switches threads[THREADS_COUNTED];
};

void processes_open(struct processes *processes, uint64_t interval_ns);
void processes_drain(struct processes *processes);
/* The percentage of @ns for which tasks were held back on @cpus, or NaN if that is not known. */
double processes_held_percent(const struct processes *processes, uint64_t cpus, uint64_t ns);
uint64_t processes_spared_cpus(const struct processes *processes);
/*
 * Returns a row for each, the worst first, and begins the next interval at @now. A CPU that
 * was spared has one row, from its events a second in @cpu_rates.
 */
json_object *processes_report(struct processes *processes, json_object *calibration,
			      double cpu_rates[][NR_COUNTS], uint64_t now);

#endif
