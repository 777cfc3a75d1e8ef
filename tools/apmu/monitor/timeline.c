// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "monitor/thread_name.h"
#include "monitor/timeline.h"

/* A viewer takes process 0 for the kernel's idle task. */
#define FIRST_TRACK	1

void timeline_init(struct timeline *timeline)
{
	*timeline = (struct timeline){
		.tracks = json_object_new_array(),
		.thread_names = json_object_new_object(),
	};
}

int timeline_add_track(struct timeline *timeline, const char *name)
{
	append(timeline->tracks, json_object_new_string(name));
	return FIRST_TRACK + length_of(timeline->tracks) - 1;
}

void timeline_add(struct timeline *timeline, struct timeline_event event)
{
	if (timeline->nr == timeline->room) {
		timeline->room = 2 * timeline->room ?: 8192;
		timeline->events = reallocarray(timeline->events, timeline->room, sizeof(event));
		if (!timeline->events)
			err(EXIT_FAILURE, "cannot keep the trace");
	}
	timeline->events[timeline->nr++] = event;
}

static const char *key_of(uint32_t tid)
{
	static char key[16];

	snprintf(key, sizeof(key), "%u", tid);
	return key;
}

void timeline_name_thread(struct timeline *timeline, uint32_t tid, const char *name)
{
	const char *key = key_of(tid);

	if (name || !json_object_object_get(timeline->thread_names, key))
		put_text(timeline->thread_names, key, name ?: thread_name(tid) ?: key);
}

static void print_name(const char *what, int track, uint32_t tid, const char *name)
{
	json_object *args = json_object_new_object();

	put_text(args, "name", name);
	fprintf(out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%u,\"ts\":0,\"args\":", what,
		track, tid);
	print_json(args);
	putc('}', out);
	json_object_put(args);
}

static void begin_event(const char *phase, const char *name, int track, uint64_t ns)
{
	fprintf(out, ",\n{\"ph\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"ts\":%llu.%03llu", phase, name,
		track, ns / NS_PER_US, ns % NS_PER_US);
}

static void print_bandwidth(const struct timeline_event *event)
{
	char name[32] = "DRAM, MiB/s";

	if (event->cpu != WHOLE_GROUP)
		snprintf(name, sizeof(name), "CPU %d: DRAM, MiB/s", event->cpu);
	begin_event("C", name, event->track, event->ns);
	fprintf(out, ",\"args\":{\"read\":%.2f,\"written\":%.2f}}", event->read, event->written);
}

/* @named has the rows that have their thread's name already. */
static void print_span(const struct timeline *timeline, json_object *named, const char *name,
		       const struct timeline_event *span)
{
	json_object *thread = json_object_object_get(timeline->thread_names, key_of(span->tid));
	char row[32];

	begin_event("X", name, span->track, span->ns);
	fprintf(out, ",\"tid\":%u,\"dur\":%llu.%03llu}", span->tid, span->duration_ns / NS_PER_US,
		span->duration_ns % NS_PER_US);

	snprintf(row, sizeof(row), "%d %u", span->track, span->tid);
	if (!thread || json_object_object_get_ex(named, row, NULL))
		return;
	put(named, row, NULL);
	fputs(",\n", out);
	print_name("thread_name", span->track, span->tid, json_object_get_string(thread));
}

static int compare_times(const void *a, const void *b)
{
	const struct timeline_event *first = a, *second = b;

	return (first->ns > second->ns) - (first->ns < second->ns);
}

static void print_events(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	struct timeline_event job = { .ns = start, .kind = TIMELINE_JOB_ENDS };
	json_object *named = json_object_new_object();

	for (size_t i = 0; i < timeline->nr; i++) {
		const struct timeline_event *event = &timeline->events[i];

		if (event->kind == TIMELINE_BANDWIDTH) {
			print_bandwidth(event);
		} else if (event->kind == TIMELINE_STALL) {
			print_span(timeline, named, "stall", event);
		} else {
			struct timeline_event whole = *event;

			whole.ns = job.ns;
			whole.duration_ns = event->ns - job.ns;
			if (event->kind == TIMELINE_JOB_ENDS && event->ns > job.ns)
				print_span(timeline, named, "job", &whole);
			job = *event;
		}
	}
	job.duration_ns = end - job.ns;
	if (job.kind == TIMELINE_JOB_BEGINS)
		print_span(timeline, named, "job", &job);
	json_object_put(named);
}

void timeline_print(struct timeline *timeline, uint64_t start, uint64_t end)
{
	qsort(timeline->events, timeline->nr, sizeof(*timeline->events), compare_times);
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	for (size_t i = 0; i < length_of(timeline->tracks); i++) {
		fputs(i ? ",\n" : "", out);
		print_name("process_name", FIRST_TRACK + i, 0,
			   json_object_get_string(item_at(timeline->tracks, i)));
	}
	print_events(timeline, start, end);
	fputs("\n]}\n", out);
}
