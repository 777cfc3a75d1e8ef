/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each process's traffic and time held back. Every CPU's counters are read at each task
 * switch, and now and then in between, and the difference goes to whoever was running.
 */
#ifndef APMU_PROCESSES_H
#define APMU_PROCESSES_H

#include "budget/settings.h"
#include "common/options.h"
#include "monitor/samples.h"

/* The rings must be emptied this often. */
#define PROCESSES_DRAIN_NS	(100 * NS_PER_MS)

struct cpu_samples {
	uint64_t ns, counts[NR_WEIGHTS];
	/* For how long its samples of this interval have counted, and its tasks were held. */
	uint64_t covered_ns, held_ns;
};

struct processes {
	struct perf_evlist *switches, *stalls;
	size_t stall_ns_offset;
	/* The weighted events before this one are not counted. */
	int first_event;
	struct cpu_samples cpus[MAX_CPUS];
	/* A tsearch() tree of those that have run in this interval. */
	void *tree;
};

void processes_open(struct processes *processes, uint64_t interval_ns);
void processes_drain(struct processes *processes);
/* The percentage of @ns for which tasks were held back on @cpus, or NaN if that is not known. */
double processes_held_percent(const struct processes *processes, uint64_t cpus, uint64_t ns);
/* Returns a row for each, the worst first, and begins the next interval. */
json_object *processes_report(struct processes *processes, json_object *calibration, uint64_t ns);

#endif
