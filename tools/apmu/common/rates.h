/* SPDX-License-Identifier: GPL-2.0-only */
/* Events of the apmu PMU, counted together through libperf and read as rates. */
#ifndef APMU_RATES_H
#define APMU_RATES_H

#include <stdbool.h>
#include <stdint.h>

#include <perf/cpumap.h>

#define MAX_RATES	4
/* One event for each counter. */
#define MAX_GROUP_SIZE	32

/* What read() gives for the first descriptor of open_event_group(). */
struct group_reading {
	uint64_t nr, enabled_ns, running_ns;
	uint64_t values[MAX_GROUP_SIZE];
};

/**
 * struct rates - a perf group
 * @nr: how many events it has
 * @fds: those events
 * @last: what rates_update() last read
 * @per_second: between its last two calls; NaN if others had the counters all that time
 */
struct rates {
	unsigned int nr;
	int fds[MAX_RATES];
	struct group_reading last;
	double per_second[MAX_RATES];
};

#define PMU_DIRECTORY	"/sys/bus/event_source/devices/"

/* The text of a file in a PMU's sysfs directory, until the next call. */
const char *pmu_attribute(const char *pmu, const char *name);

/* As a mask. */
uint64_t online_cpus(void);

/* Starts @nr events of the apmu PMU. @operations may be NULL. Returns false with errno. */
bool open_event_group(int *fds, const uint64_t *configs, const uint64_t *operations,
		      unsigned int nr);

/* They count until we exit, or close them. */
void rates_open(struct rates *rates, const uint64_t *configs, unsigned int nr);
void rates_update(struct rates *rates);
void rates_close(struct rates *rates);

#endif
