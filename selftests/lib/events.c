// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "events.h"
#include "system.h"

/* libperf cannot map a ring before this. */
static __attribute__((constructor)) void init_libperf(void)
{
	libperf_init(NULL);
}

struct perf_event_attr event_attr(const char *pmu, uint64_t config)
{
	long long type = read_number(PMU_DIR "%s/type", pmu);

	if (type < 0)
		errx(EXIT_FAILURE, "there is no PMU called %s", pmu);

	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

struct perf_evsel *event_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &pid);
	struct perf_evsel *event = perf_evsel__new(&attr);
	struct perf_cpu_map *cpus;
	char list[16];
	int err;

	snprintf(list, sizeof(list), "%d", cpu);
	cpus = cpu < 0 ? perf_cpu_map__new_any_cpu() : perf_cpu_map__new(list);
	err = perf_evsel__open(event, cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	if (!err)
		return event;

	event_close(event);
	errno = -err;
	return NULL;
}

int uncore_cpu(void)
{
	return read_number(PMU_DIR "apmu/cpumask");
}

struct perf_evsel *uncore_open(uint64_t config)
{
	return event_open(event_attr("apmu", config), -1, uncore_cpu());
}

void event_close(struct perf_evsel *event)
{
	if (!event)
		return;
	perf_evsel__close(event);
	perf_evsel__delete(event);
}

struct perf_counts_values event_read(struct perf_evsel *event)
{
	struct perf_counts_values values;

	if (!event || perf_evsel__read(event, 0, 0, &values))
		errx(EXIT_FAILURE, "cannot read an event");
	return values;
}

uint64_t event_count(struct perf_evsel *event)
{
	return event_read(event).val;
}
