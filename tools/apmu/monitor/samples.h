/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples of perf events from every CPU, through libperf's rings. */
#ifndef APMU_SAMPLES_H
#define APMU_SAMPLES_H

#include <linux/perf_event.h>
#include <perf/evlist.h>

#include "verb.h"

/**
 * struct sample - the start of every sample; the times are on CLOCK_MONOTONIC
 * @header: perf's
 * @pid: the process that was running
 * @tid: and its thread
 * @ns: when
 * @cpu: where
 * @reserved: perf's
 * @rest: what else &perf_event_attr.sample_type asked for
 */
struct sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t ns;
	uint32_t cpu, reserved;
	uint64_t rest[];
};

/* Gets every record. Only a PERF_RECORD_SAMPLE has more of the structure than its header. */
typedef void sample_handler(const struct sample *sample, void *context);

/* Opens the events as one group on each CPU. Returns NULL, with errno, if they are refused. */
struct perf_evlist *samples_open(struct perf_event_attr *attrs, unsigned int nr);
void samples_enable(struct perf_evlist *samples, int cpu, bool enable);
void samples_drain(struct perf_evlist *samples, sample_handler *handle, void *context);

/*
 * One of the driver's tracepoints, and @with_names a PERF_RECORD_COMM for each thread that is
 * renamed. Returns NULL, with errno, as where tracefs is not mounted.
 */
struct perf_evlist *tracepoint_open(const char *name, bool with_names);
/* Where @field lies in the entries of that tracepoint. */
size_t tracepoint_offset(const char *name, const char *field);
/* A tracepoint's field of @size bytes. */
uint64_t sample_field(const struct sample *sample, size_t offset, size_t size);

#endif
