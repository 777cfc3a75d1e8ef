// SPDX-License-Identifier: GPL-2.0-only
/* apmu trace: a timeline of groups, in the Trace Event format. Each group is a "process" there. */
#include <errno.h>
#include <string.h>

#include <perf/event.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"
#include "monitor/samples.h"

#define MIN_INTERVAL_NS	NS_PER_MS
#define MAX_INTERVAL_NS	(100 * NS_PER_MS)
/* A viewer takes process 0 for the kernel's idle task. */
#define CRITICAL_TRACK	1
#define FIRST_GROUP	2

static const char usage[] =
"Usage: apmu trace [OPTION]... [[--] COMMAND [ARG]...]\n"
"Record each group's bandwidth and stalls, and when critical tasks were runnable, until\n"
"COMMAND ends, the time is up or you interrupt. Perfetto and Chrome open the result.\n"
"\n"
"  -o, --output FILE    write to FILE (default: apmu-trace.json)\n"
"  -i, --interval TIME  read the bandwidth this often, up to 100ms (default: 20ms)\n"
"  -t, --time TIME      end after this long\n";

static const struct option long_options[] = {
	{ "output",   required_argument, NULL, 'o' },
	{ "interval", required_argument, NULL, 'i' },
	{ "time",     required_argument, NULL, 't' },
	OPTION_HELP, {}
};

struct group_bytes {
	uint64_t ns;
	double read, written;
};

/**
 * struct trace - one recording
 * @stalls: the tracepoint at the end of a wait
 * @critical: the one for critical tasks
 * @ns_offset: of a field of theirs
 * @group_offset: likewise
 * @runnable_offset: likewise
 * @names: of the groups, by id
 * @bytes: as last read, by id
 * @edges: each "ns" at which a critical task became "runnable", or ceased to be, in no order
 * @lost: how many samples the rings had no room for
 */
struct trace {
	struct perf_evlist *stalls, *critical;
	size_t ns_offset, group_offset, runnable_offset;
	json_object *names;
	struct group_bytes bytes[APMU_ALERT_GROUPS];
	json_object *edges;
	uint64_t lost;
};

static json_object *new_event(const char *phase, const char *name, int track, uint64_t ns)
{
	json_object *event = json_object_new_object();

	put_text(event, "ph", phase);
	put_text(event, "name", name);
	put_number(event, "pid", track);
	put_decimal(event, "ts", (double)ns / NS_PER_US, 3);
	return event;
}

static void print_event(json_object *event)
{
	static bool is_first = true;

	putc(is_first ? ' ' : ',', out);
	is_first = false;
	print_json(event);
	json_object_put(event);
}

static void print_span(const char *name, int track, uint32_t tid, uint64_t start, uint64_t end)
{
	json_object *event = new_event("X", name, track, start);

	put_number(event, "tid", tid);
	put_decimal(event, "dur", (double)(end - start) / NS_PER_US, 3);
	print_event(event);
}

static void name_track(int track, const char *name)
{
	json_object *event = new_event("M", "process_name", track, 0);

	put_text(put(event, "args", json_object_new_object()), "name", name);
	print_event(event);
}

static bool is_sample(struct trace *trace, const struct sample *sample)
{
	if (sample->header.type == PERF_RECORD_LOST)
		trace->lost += ((const struct perf_record_lost *)sample)->lost;
	return sample->header.type == PERF_RECORD_SAMPLE;
}

static void handle_stall(const struct sample *sample, void *context)
{
	struct trace *trace = context;

	if (is_sample(trace, sample))
		print_span("stall",
			   FIRST_GROUP +
				   sample_field(sample, trace->group_offset, sizeof(uint32_t)),
			   sample->tid,
			   sample->ns - sample_field(sample, trace->ns_offset, sizeof(uint64_t)),
			   sample->ns);
}

static void handle_critical(const struct sample *sample, void *context)
{
	struct trace *trace = context;
	json_object *edge;

	if (!is_sample(trace, sample))
		return;
	edge = append(trace->edges, json_object_new_object());
	put_number(edge, "ns", sample->ns);
	put_number(edge, "runnable",
		   sample_field(sample, trace->runnable_offset, sizeof(uint32_t)));
}

/* The two ends of a span can be on different CPUs, so they are paired only at the end. */
static void print_critical_spans(struct trace *trace, uint64_t start, uint64_t end)
{
	bool runnable = false;

	sort_descending(trace->edges, "ns");
	for (size_t left = length_of(trace->edges); left; left--) {
		json_object *edge = json_object_array_get_idx(trace->edges, left - 1);
		uint64_t ns = json_object_get_uint64(json_object_object_get(edge, "ns"));

		runnable = number_of(edge, "runnable");
		if (!runnable && ns > start)
			print_span("critical", CRITICAL_TRACK, CRITICAL_TRACK, start, ns);
		start = ns;
	}
	if (runnable)
		print_span("critical", CRITICAL_TRACK, CRITICAL_TRACK, start, end);
}

/* A counter keeps its value until the next, so a rate goes at the start of its interval. */
static void sample_bandwidth(struct trace *trace, int id, const char *name)
{
	struct group_bytes *last = &trace->bytes[id], now = {
		.read = strtod(resctrl_read(name, MONITORS "mbm_read_bytes"), NULL),
		.ns = now_ns(),
		.written = strtod(resctrl_read(name, MONITORS "mbm_write_bytes"), NULL),
	};
	double scale = (double)NS_PER_SECOND / MIB / (now.ns - last->ns);

	if (last->read && now.read >= last->read) {
		json_object *event = new_event("C", "DRAM, MiB/s", FIRST_GROUP + id, last->ns);
		json_object *rates = put(event, "args", json_object_new_object());

		put_decimal(rates, "read", (now.read - last->read) * scale, 2);
		put_decimal(rates, "written", (now.written - last->written) * scale, 2);
		print_event(event);
	}
	*last = now;
}

static void collect(struct trace *trace)
{
	for (size_t id = 0; id < length_of(trace->names); id++) {
		json_object *name = json_object_array_get_idx(trace->names, id);

		if (name)
			sample_bandwidth(trace, id, json_object_get_string(name));
	}
	samples_drain(trace->stalls, handle_stall, trace);
	samples_drain(trace->critical, handle_critical, trace);
}

static void open_trace(struct trace *trace)
{
	trace->names = read_group_ids();
	trace->edges = json_object_new_array();
	if (length_of(trace->names) < 2 && !strcmp(resctrl_read(NULL, "info/enforcement"), "idle"))
		errx(EXIT_FAILURE, "there is no group to trace; 'apmu budget set' makes one");

	trace->stalls = tracepoint_open("apmu_throttle_end");
	trace->critical = trace->stalls ? tracepoint_open("apmu_critical") : NULL;
	if (!trace->critical)
		errx(EXIT_FAILURE, "cannot use the driver's tracepoints: %m (%s)", errno == ENOENT ?
		     "is tracefs mounted on /sys/kernel/tracing?" : "run this as root");
	trace->ns_offset = tracepoint_offset("apmu_throttle_end", "ns");
	trace->group_offset = tracepoint_offset("apmu_throttle_end", "group");
	trace->runnable_offset = tracepoint_offset("apmu_critical", "runnable");
}

static void record(struct trace *trace, struct run *run, uint64_t interval)
{
	uint64_t start = now_ns();

	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	name_track(CRITICAL_TRACK, "Critical tasks");
	for (size_t id = 0; id < length_of(trace->names); id++) {
		json_object *name = json_object_array_get_idx(trace->names, id);

		if (name)
			name_track(FIRST_GROUP + id, json_object_get_string(name));
	}

	do {
		collect(trace);
	} while (run_sleep(run, interval));
	collect(trace);
	print_critical_spans(trace, start, now_ns());
	fputs("]}\n", out);
}

static int trace_main(int argc, char **argv)
{
	const char *path = "apmu-trace.json";
	uint64_t interval = 20 * NS_PER_MS;
	struct trace trace = {};
	struct run run = {};
	int option;

	while ((option = next_option(argc, argv, "+o:i:t:h", long_options)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 'i')
			interval = parse_time("--interval", optarg, NS_PER_SECOND);
		else
			run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
	}
	if (interval < MIN_INTERVAL_NS || interval > MAX_INTERVAL_NS)
		usage_error("--interval is from 1ms to 100ms");

	open_trace(&trace);
	redirect_output(path);
	run.command = argv + optind;
	run_start(&run);
	record(&trace, &run, interval);
	if (trace.lost)
		warnx("%ju events were lost; a shorter --interval keeps more",
		      (uintmax_t)trace.lost);
	return run_finish(&run);
}

const struct verb trace_verb = {
	.name = "trace",
	.summary = "record a timeline of the groups for Perfetto",
	.usage = usage,
	.main = trace_main,
};
