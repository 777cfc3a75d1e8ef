// SPDX-License-Identifier: GPL-2.0-only
/* apmu trace: records each group's bandwidth and stalls, and the critical tasks' jobs. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <perf/event.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"
#include "monitor/cpu_traffic.h"
#include "monitor/keep_away.h"
#include "monitor/samples.h"
#include "monitor/timeline.h"

#define MIN_INTERVAL_NS		NS_PER_MS
#define MAX_INTERVAL_NS		(100 * NS_PER_MS)
/* To read the groups' counts takes a CPU some milliseconds, so it is done no more often. */
#define LEAST_READING_NS	(20 * NS_PER_MS)

static const char usage[] =
"Usage: apmu trace [OPTION]... [[--] COMMAND [ARG]...]\n"
"Record each group's bandwidth and stalls, and each job of a critical task, until\n"
"COMMAND ends, the time is up or you interrupt. Perfetto and Chrome open the result.\n"
"\n"
"  -o, --output FILE    write to FILE (default: apmu-trace.json)\n"
"  -i, --interval TIME  read the bandwidth this often, from 1ms to 100ms (default).\n"
"                       Under 20ms it is each CPU's, beside the groups' at 20ms\n"
"  -t, --time TIME      end after this long\n";

static const struct option long_options[] = {
	{ "output",   required_argument, NULL, 'o' },
	{ "interval", required_argument, NULL, 'i' },
	{ "time",     required_argument, NULL, 't' },
	OPTION_HELP, {}
};

enum { READ, WRITTEN, NR_DIRECTIONS };

/**
 * struct traced_group - the group that has an id, or last had it
 * @track: on the timeline, or 0 if there has been no such group
 * @is_open: the group is there, as far as we know
 * @files: its counts of bytes
 * @bytes: as last read
 * @ns: when that was, or 0 if the group was not counted
 */
struct traced_group {
	int track;
	bool is_open;
	int files[NR_DIRECTIONS];
	uint64_t bytes[NR_DIRECTIONS];
	uint64_t ns;
};

/**
 * struct trace - one recording
 * @timeline: what it has so far
 * @job_track: the track of the jobs
 * @stalls: the tracepoint at the end of a wait
 * @critical: the one for critical tasks
 * @ns_offset: of a field of theirs
 * @group_offset: likewise
 * @runnable_offset: likewise
 * @groups: by id
 * @directory: the one that holds the groups
 * @links: its number of links, which counts them, or 0 once one of them has gone
 * @lost: how many samples the rings had no room for
 * @cpu_traffic: the samples for a short interval
 */
struct trace {
	struct timeline timeline;
	int job_track;
	struct perf_evlist *stalls, *critical;
	size_t ns_offset, group_offset, runnable_offset;
	struct traced_group groups[APMU_ALERT_GROUPS];
	int directory;
	nlink_t links;
	uint64_t lost;
	struct cpu_traffic cpu_traffic;
};

static bool is_sample(struct trace *trace, const struct sample *sample)
{
	const struct perf_record_comm *comm = (const void *)sample;

	if (sample->header.type == PERF_RECORD_LOST)
		trace->lost += ((const struct perf_record_lost *)sample)->lost;
	/* It may be gone before we can ask for its name. */
	if (sample->header.type == PERF_RECORD_COMM)
		timeline_name_thread(&trace->timeline, comm->tid, comm->comm);
	return sample->header.type == PERF_RECORD_SAMPLE;
}

static void handle_stall(const struct sample *sample, void *context)
{
	struct timeline_event stall = { .kind = TIMELINE_STALL };
	struct trace *trace = context;
	uint32_t id;

	if (!is_sample(trace, sample))
		return;
	id = sample_field(sample, trace->group_offset, sizeof(id));
	if (id >= ARRAY_SIZE(trace->groups))
		return;
	/* A group may come and go between two looks. */
	if (!trace->groups[id].track)
		trace->groups[id].track = timeline_add_track(&trace->timeline, "(deleted)");

	stall.track = trace->groups[id].track;
	stall.tid = sample->tid;
	stall.duration_ns = sample_field(sample, trace->ns_offset, sizeof(uint64_t));
	stall.ns = sample->ns - stall.duration_ns;
	timeline_name_thread(&trace->timeline, sample->tid, NULL);
	timeline_add(&trace->timeline, stall);
}

/* A job begins in whatever task its release interrupts, but ends in its own. */
static void handle_critical(const struct sample *sample, void *context)
{
	struct trace *trace = context;
	struct timeline_event edge = { .kind = TIMELINE_JOB_BEGINS, .track = trace->job_track };

	if (!is_sample(trace, sample))
		return;
	edge.ns = sample->ns;
	if (!sample_field(sample, trace->runnable_offset, sizeof(uint32_t))) {
		edge.kind = TIMELINE_JOB_ENDS;
		edge.tid = sample->tid;
		timeline_name_thread(&trace->timeline, sample->tid, NULL);
	}
	timeline_add(&trace->timeline, edge);
}

static void close_group(struct trace *trace, struct traced_group *group)
{
	for (int i = 0; i < NR_DIRECTIONS; i++)
		if (group->files[i] >= 0)
			close(group->files[i]);
	group->is_open = false;
	trace->links = 0;
}

/* A counter keeps its value until the next, so a rate goes at the start of its interval. */
static void read_bandwidth(struct trace *trace, struct traced_group *group)
{
	uint64_t bytes[NR_DIRECTIONS], ns = now_ns();
	double rates[NR_DIRECTIONS];
	bool is_counted = true;

	for (int i = 0; i < NR_DIRECTIONS; i++) {
		char text[32] = "", *end;

		if (pread(group->files[i], text, sizeof(text) - 1, 0) < 0) {
			close_group(trace, group);
			return;
		}
		bytes[i] = strtoull(text, &end, 10);
		is_counted &= end != text && bytes[i] >= group->bytes[i];
		rates[i] = (double)(bytes[i] - group->bytes[i]) * NS_PER_SECOND / MIB /
			   (ns - group->ns);
		group->bytes[i] = bytes[i];
	}
	if (is_counted && group->ns)
		timeline_add(&trace->timeline, (struct timeline_event){
			group->ns, TIMELINE_BANDWIDTH, group->track, .cpu = WHOLE_GROUP,
			.read = rates[READ], .written = rates[WRITTEN],
		});
	group->ns = is_counted ? ns : 0;
}

static void open_group(struct trace *trace, struct traced_group *group, const char *name)
{
	*group = (struct traced_group){
		.track = timeline_add_track(&trace->timeline, name),
		.is_open = true,
		.files[READ] = apmu_budget_open(0, name, MONITORS "mbm_read_bytes"),
		.files[WRITTEN] = apmu_budget_open(0, name, MONITORS "mbm_write_bytes"),
	};
	read_bandwidth(trace, group);
}

/* Returns the CPUs of the critical groups. */
static uint64_t find_groups(struct trace *trace)
{
	json_object *setup = read_setup();
	uint64_t critical = critical_cpus(groups_of(setup));

	for_each_item(item, groups_of(setup)) {
		const char *name = text_of(item, "name");
		struct traced_group *group;

		if (!put_count(item, "group_id"))
			continue;
		group = &trace->groups[(int)number_of(item, "group_id")];
		if (!group->is_open)
			open_group(trace, group, name);
		for_each_cpu(cpu, is_default(item) ? UINT64_MAX : cpus_of(item))
			trace->cpu_traffic.tracks[cpu] = group->track;
	}
	json_object_put(setup);
	return critical;
}

static bool groups_have_changed(struct trace *trace)
{
	nlink_t known = trace->links;
	struct stat directory;

	if (!fstat(trace->directory, &directory))
		trace->links = directory.st_nlink;
	return trace->links != known;
}

static void collect(struct trace *trace)
{
	for (size_t id = 0; id < ARRAY_SIZE(trace->groups); id++)
		if (trace->groups[id].is_open)
			read_bandwidth(trace, &trace->groups[id]);
	if (groups_have_changed(trace))
		keep_away_from(find_groups(trace));
	cpu_traffic_drain(&trace->cpu_traffic, &trace->timeline);
	samples_drain(trace->stalls, handle_stall, trace);
	samples_drain(trace->critical, handle_critical, trace);
}

static void open_trace(struct trace *trace, uint64_t interval)
{
	trace->directory = check(apmu_budget_open(0, NULL, "."));
	trace->stalls = tracepoint_open("apmu_throttle_end", true);
	trace->critical = trace->stalls ? tracepoint_open("apmu_critical", false) : NULL;
	if (!trace->critical)
		errx(EXIT_FAILURE, "cannot use the driver's tracepoints: %m (%s)", errno == ENOENT ?
		     "is tracefs mounted on /sys/kernel/tracing?" : "run this as root");
	trace->ns_offset = tracepoint_offset("apmu_throttle_end", "ns");
	trace->group_offset = tracepoint_offset("apmu_throttle_end", "group");
	trace->runnable_offset = tracepoint_offset("apmu_critical", "runnable");

	timeline_init(&trace->timeline);
	trace->job_track = timeline_add_track(&trace->timeline, "Critical tasks");
	if (interval < LEAST_READING_NS && !cpu_traffic_start(&trace->cpu_traffic, interval))
		warnx("the bandwidth is read only every 20 ms: %s", apmu_error());
}

static void record(struct trace *trace, struct run *run, uint64_t interval)
{
	uint64_t critical;

	groups_have_changed(trace);
	critical = find_groups(trace);
	/* The command must not inherit our choice of CPUs. */
	run_start(run);
	keep_away_from(critical);
	while (run_sleep(run, MAX(interval, LEAST_READING_NS)))
		collect(trace);
	collect(trace);
}

static void report_gaps(const struct trace *trace)
{
	if (!trace->timeline.nr)
		warnx("there was no group to trace; 'apmu budget set' makes one");
	if (trace->lost)
		warnx("%ju events were lost; a shorter --interval keeps more",
		      (uintmax_t)trace->lost);
}

static int trace_main(int argc, char **argv)
{
	const char *path = "apmu-trace.json";
	uint64_t interval = MAX_INTERVAL_NS, end;
	struct trace trace = {};
	struct run run = {};
	int option, status;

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

	open_trace(&trace, interval);
	redirect_output(path);
	run.command = argv + optind;
	record(&trace, &run, interval);
	end = now_ns();
	status = run_finish(&run);
	timeline_print(&trace.timeline, run.started, end);
	report_gaps(&trace);
	return status;
}

const struct verb trace_verb = {
	.name = "trace",
	.summary = "record a timeline of the groups for Perfetto",
	.usage = usage,
	.main = trace_main,
};
