// SPDX-License-Identifier: GPL-2.0-only
/* Measuring with perf: the APMU's events, and tracepoints. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "budget.h"
#include "events.h"

#define PAGE_BYTES	4096
#define RING_BYTES	(32 * PAGE_BYTES)

static int open_event(struct perf_event_attr *attr, int cpu, int leader)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		err(1, "cannot open event %u:%#llx", attr->type, attr->config);
	return fd;
}

void meter_open(struct meter *meter, const int *ids, unsigned int nr_ids, int first, int count)
{
	struct perf_event_attr attr = event_attr("apmu", 0);

	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
	*meter = (struct meter){ .nr_ids = nr_ids, .nr_events = nr_ids * count };
	for (unsigned int i = 0; i < meter->nr_events; i++) {
		attr.config = APMU_PERF_CONFIG_CPU(ids[i % nr_ids], first + i / nr_ids);
		meter->specs[i].config = attr.config;
		meter->fds[i] = open_event(&attr, 0, i ? meter->fds[0] : -1);
	}
	meter_read(meter);
}

struct reading meter_read(struct meter *meter)
{
	uint64_t now[2 + APMU_MAX_EVENTS];
	struct reading reading = {};

	if (read(meter->fds[0], now, sizeof(now)) < 0)
		err(1, "cannot read the events");

	reading.ns = now[1] - meter->last[1];
	for (unsigned int i = 0; i < meter->nr_events; i++)
		reading.counts[i % meter->nr_ids] += now[2 + i] - meter->last[2 + i];
	memcpy(meter->last, now, sizeof(now));
	return reading;
}

void meter_close(struct meter *meter)
{
	while (meter->nr_events)
		close(meter->fds[--meter->nr_events]);
}

const struct resource act_resource = {
	"ACT", 3, { APMU_EVENT_LLC_READ, APMU_EVENT_MEM_READ, APMU_EVENT_MEM_WRITE },
	{ 1, 0.6121, 0.4397 },
};

const struct resource mb_resource = {
	"MB", 2, { APMU_EVENT_MEM_READ, APMU_EVENT_MEM_WRITE }, { 1, 1 },
};

const struct resource mbr_resource = { "MBR", 1, { APMU_EVENT_MEM_READ }, { 1 } };
const struct resource mbw_resource = { "MBW", 1, { APMU_EVENT_MEM_WRITE }, { 1 } };

double resource_rate(const struct resource *resource, double budget)
{
	return budget / 1e9 *
	       (resource == &act_resource ? 0.0344 * pe_info().clock_hz / 100 : MIB / 64);
}

double resource_used(const struct resource *resource, struct reading reading)
{
	double sum = 0;

	for (unsigned int i = 0; i < resource->nr_ids; i++)
		sum += resource->weights[i] * reading.counts[i];
	return sum;
}

void trace_start(struct trace *trace, const char *name, const char *filter, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.disabled = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES,
	};
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	attr.config = get_number(path);
	trace->fd = open_event(&attr, cpu, -1);
	trace->offset = 0;
	trace->ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			   trace->fd, 0);
	if (trace->ring == MAP_FAILED ||
	    (filter && ioctl(trace->fd, PERF_EVENT_IOC_SET_FILTER, filter)) ||
	    ioctl(trace->fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "cannot trace %s", name);
}

void trace_stop(struct trace *trace)
{
	ioctl(trace->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* The tail never moves, so the ring fills once and does not wrap. */
const uint8_t *trace_next(struct trace *trace, uint64_t *ns)
{
	const struct perf_event_mmap_page *page = trace->ring;

	while (trace->offset < page->data_head) {
		const struct {
			struct perf_event_header header;
			uint64_t time;
			uint32_t size;
			uint8_t entry[];
		} *sample = trace->ring + PAGE_BYTES + trace->offset;

		trace->offset += sample->header.size;
		if (sample->header.type == PERF_RECORD_SAMPLE) {
			*ns = sample->time;
			return sample->entry;
		}
	}
	return NULL;
}

uint64_t trace_field(const uint8_t *entry, size_t offset)
{
	uint64_t value;

	memcpy(&value, entry + offset, sizeof(value));
	return value;
}
