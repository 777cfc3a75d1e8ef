// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include "monitor/samples.h"

#define TRACEPOINTS	"/sys/kernel/tracing/events/apmu/"
/* Room for 100 ms of a CPU that does nothing but switch tasks. */
#define RING_PAGES	64

struct perf_evlist *samples_open(struct perf_event_attr *attrs, unsigned int nr)
{
	struct perf_evlist *group = perf_evlist__new();

	/* Without this, libperf does not know the size of a page. */
	libperf_init(NULL);
	for (struct perf_event_attr *attr = attrs; attr < attrs + nr; attr++) {
		struct perf_evsel *event;

		/* An older libperf copies no more than this. */
		attr->size = PERF_ATTR_SIZE_VER7;
		attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
		attr->disabled = attr == attrs;
		attr->use_clockid = true;
		attr->clockid = CLOCK_MONOTONIC;
		event = perf_evsel__new(attr);
		if (!group || !event)
			errx(EXIT_FAILURE, "%s", strerror(ENOMEM));
		perf_evlist__add(group, event);
	}
	perf_evlist__set_leader(group);
	perf_evlist__set_maps(group, perf_cpu_map__new(NULL), perf_thread_map__new_dummy());

	errno = -perf_evlist__open(group);
	if (errno || perf_evlist__mmap(group, RING_PAGES))
		return NULL;
	perf_evsel__enable(perf_evlist__next(group, NULL));
	return group;
}

void samples_enable(struct perf_evlist *samples, int cpu, bool enable)
{
	struct perf_evsel *leader = perf_evlist__next(samples, NULL);
	struct perf_cpu each;
	int i;

	perf_cpu_map__for_each_cpu(each, i, perf_evsel__cpus(leader))
		if (each.cpu == cpu)
			(enable ? perf_evsel__enable_cpu : perf_evsel__disable_cpu)(leader, i);
}

void samples_drain(struct perf_evlist *samples, sample_handler *handle, void *context)
{
	struct perf_mmap *ring;

	perf_evlist__for_each_mmap(samples, ring, false) {
		union perf_event *record;

		if (perf_mmap__read_init(ring) < 0)
			continue;
		while ((record = perf_mmap__read_event(ring))) {
			handle((const struct sample *)record, context);
			perf_mmap__consume(ring);
		}
		perf_mmap__read_done(ring);
	}
}

static FILE *open_description(const char *name, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), TRACEPOINTS "%s/%s", name, file);
	return fopen(path, "re");
}

struct perf_evlist *tracepoint_open(const char *name, bool with_names)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
		.comm = with_names,
	};
	FILE *file = open_description(name, "id");
	bool known;

	if (!file)
		return NULL;
	known = fscanf(file, "%llu", &attr.config) == 1;
	fclose(file);
	return known ? samples_open(&attr, 1) : NULL;
}

size_t tracepoint_offset(const char *name, const char *field)
{
	FILE *file = open_description(name, "format");
	char line[256], wanted[64];

	snprintf(wanted, sizeof(wanted), " %s;\toffset:", field);
	while (file && fgets(line, sizeof(line), file)) {
		const char *found = strstr(line, wanted);

		if (found) {
			fclose(file);
			return strtoul(found + strlen(wanted), NULL, 10);
		}
	}
	errx(EXIT_FAILURE, "tracepoint %s has no '%s': the driver is of another release", name,
	     field);
}

uint64_t sample_field(const struct sample *sample, size_t offset, size_t size)
{
	uint64_t value = 0;

	/* The entry follows its size. */
	memcpy(&value, (const char *)sample->rest + sizeof(uint32_t) + offset, size);
	return value;
}
