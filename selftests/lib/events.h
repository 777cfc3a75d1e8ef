/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests in the guest: the driver's perf events, through libperf. */
#ifndef SELFTESTS_EVENTS_H
#define SELFTESTS_EVENTS_H

#include <stdint.h>
#include <sys/types.h>

#include <linux/apmu_perf.h>
#include <linux/perf_event.h>
#include <perf/evsel.h>

#define PMU_DIR	"/sys/bus/event_source/devices/"

/* An enabled counting event of the PMU @pmu, which reads with its times. */
struct perf_event_attr event_attr(const char *pmu, uint64_t config);

/* @pid and @cpu are perf_event_open()'s. Returns NULL and sets errno if it is refused. */
struct perf_evsel *event_open(struct perf_event_attr attr, pid_t pid, int cpu);
/* Counts on the apmu PMU from now on: @config is APMU_PERF_CONFIG_CPU() or the like. */
struct perf_evsel *uncore_open(uint64_t config);
/* The CPU in the apmu PMU's cpumask. */
int uncore_cpu(void);
/* Does nothing to NULL. */
void event_close(struct perf_evsel *event);

/* These end the test if the event cannot be read. The count is not scaled. */
struct perf_counts_values event_read(struct perf_evsel *event);
uint64_t event_count(struct perf_evsel *event);

#endif
