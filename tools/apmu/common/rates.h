/* SPDX-License-Identifier: GPL-2.0-only */
/* Events of the apmu PMU, counted together through libperf and read as rates. */
#ifndef APMU_RATES_H
#define APMU_RATES_H

#include <perf/cpumap.h>
#include <perf/evsel.h>

#define MAX_RATES	4

/**
 * struct rates - a perf group
 * @nr: how many events it has
 * @events: those events
 * @last: what rates_update() last read
 * @per_second: between its last two calls; NaN if others had the counters all that time
 */
struct rates {
	unsigned int nr;
	struct perf_evsel *events[MAX_RATES];
	struct perf_counts_values last[MAX_RATES];
	double per_second[MAX_RATES];
};

#define PMU_DIRECTORY	"/sys/bus/event_source/devices/"

/* The text of a file in a PMU's sysfs directory, until the next call. */
const char *pmu_attribute(const char *pmu, const char *name);

/* As a mask. */
uint64_t online_cpus(void);

/* They count until we exit. */
void rates_open(struct rates *rates, const uint64_t *configs, unsigned int nr);
void rates_update(struct rates *rates);

#endif
