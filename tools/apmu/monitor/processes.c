// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <search.h>
#include <string.h>

#include <linux/apmu_perf.h>
#include <perf/event.h>

#include "common/rates.h"
#include "monitor/processes.h"

/* A task that never switches is seen by a timer, this often in an interval. */
#define LOOKS_PER_INTERVAL	4
#define MIN_LOOK_NS		(2 * NS_PER_MS)

/* Events that follow tasks do not take turns across CPUs, so all must fit beside budgets. */
#define MOST_COUNTERS		16

/* The order of a group, and so of the values in its samples. */
enum { SWITCHES, CLOCK, FIRST_COUNT, NR_EVENTS = FIRST_COUNT + NR_WEIGHTS };

struct process {
	uint32_t pid;
	char name[16];
	uint64_t held_ns;
	double counts[MAX_CPUS][NR_WEIGHTS];
};

struct report {
	const struct processes *processes;
	json_object *rows, *calibration;
	uint64_t ns;
	double tokens;
};

void processes_open(struct processes *processes, uint64_t interval_ns)
{
	struct perf_event_attr attrs[NR_EVENTS] = {
		[SWITCHES] = { .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1,
			       .comm = true },
		[CLOCK] = { .config = PERF_COUNT_SW_CPU_CLOCK,
			    .sample_period = fmax(interval_ns / LOOKS_PER_INTERVAL, MIN_LOOK_NS) },
	};
	int nr_events;

	if (__builtin_popcountll(online_cpus()) * NR_WEIGHTS > MOST_COUNTERS)
		processes->first_event = MEM_READ;
	nr_events = NR_EVENTS - processes->first_event;
	for (int i = 0; i < nr_events; i++) {
		attrs[i].type = PERF_TYPE_SOFTWARE;
		attrs[i].sample_type = PERF_SAMPLE_READ;
		attrs[i].read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (i < FIRST_COUNT)
			continue;
		attrs[i].type = strtoul(pmu_attribute("apmu_cpu", "type"), NULL, 10);
		attrs[i].config =
			APMU_PERF_CONFIG(weighted_events[processes->first_event + i - FIRST_COUNT]);
	}
	processes->switches = samples_open(attrs, nr_events);
	if (!processes->switches)
		err(EXIT_FAILURE, "cannot follow processes, which --no-processes leaves out");

	processes->stalls = tracepoint_open("apmu_throttle_end");
	if (processes->stalls)
		processes->stall_ns_offset = tracepoint_offset("apmu_throttle_end", "ns");
}

static int compare_pids(const void *a, const void *b)
{
	return (int64_t)((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static struct process *find_process(struct processes *processes, uint32_t pid)
{
	struct process **found = tfind(&pid, &processes->tree, compare_pids), *process;

	if (found)
		return *found;
	process = calloc(1, sizeof(*process));
	if (process)
		process->pid = pid;
	if (!process || !tsearch(process, &processes->tree, compare_pids))
		err(EXIT_FAILURE, NULL);
	return process;
}

static void count_switch(struct processes *processes, const struct sample *sample)
{
	/* After the number of values comes the time for which the group had its counters. */
	uint64_t running_ns = sample->rest[1], counts[NR_WEIGHTS] = {};
	struct cpu_samples *cpu = &processes->cpus[sample->cpu];

	memcpy(counts + processes->first_event, &sample->rest[2 + FIRST_COUNT],
	       (NR_WEIGHTS - processes->first_event) * sizeof(*counts));
	if (cpu->ns) {
		struct process *process = find_process(processes, sample->pid);

		for (int i = 0; i < NR_WEIGHTS; i++)
			process->counts[sample->cpu][i] += counts[i] - cpu->counts[i];
		cpu->covered_ns += running_ns - cpu->ns;
	}
	cpu->ns = running_ns;
	memcpy(cpu->counts, counts, sizeof(cpu->counts));
}

static void handle_switch(const struct sample *sample, void *context)
{
	const struct perf_record_comm *comm = (const void *)sample;
	struct processes *processes = context;

	if (sample->header.type == PERF_RECORD_SAMPLE && sample->cpu < MAX_CPUS) {
		count_switch(processes, sample);
	} else if (sample->header.type == PERF_RECORD_COMM && comm->pid == comm->tid) {
		/* It may be gone before we can ask for its name. */
		snprintf(find_process(processes, comm->pid)->name, sizeof(comm->comm), "%s",
			 comm->comm);
	} else if (sample->header.type == PERF_RECORD_LOST) {
		/* Nobody is to blame for the gap. */
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			processes->cpus[cpu].ns = 0;
	}
}

static void handle_stall(const struct sample *sample, void *context)
{
	struct processes *processes = context;
	uint64_t ns;

	if (sample->header.type != PERF_RECORD_SAMPLE || sample->cpu >= MAX_CPUS)
		return;
	ns = sample_field(sample, processes->stall_ns_offset, sizeof(ns));
	find_process(processes, sample->pid)->held_ns += ns;
	processes->cpus[sample->cpu].held_ns += ns;
}

void processes_drain(struct processes *processes)
{
	samples_drain(processes->switches, handle_switch, processes);
	if (processes->stalls)
		samples_drain(processes->stalls, handle_stall, processes);
}

double processes_held_percent(const struct processes *processes, uint64_t cpus, uint64_t ns)
{
	double held = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (cpus >> cpu & 1)
			held += processes->cpus[cpu].held_ns;
	return processes->stalls ? 100 * held / ns / __builtin_popcountll(cpus) : NAN;
}

/* A CPU's samples do not span the interval exactly, so each CPU has its own length of time. */
static double rate_of(const struct processes *processes, const struct process *process, int event)
{
	double rate = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (processes->cpus[cpu].covered_ns)
			rate += process->counts[cpu][event] * NS_PER_SECOND /
				processes->cpus[cpu].covered_ns;
	return rate;
}

static void put_name(json_object *row, const struct process *process)
{
	char path[32], name[NAME_MAX];
	size_t size = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/comm", process->pid);
	file = fopen(path, "re");
	if (file) {
		size = fread(name, 1, sizeof(name), file);
		fclose(file);
	}
	if (size)
		put(row, "name", json_object_new_string_len(name, size - 1));
	else
		put_text(row, "name", process->pid ? process->name : "(idle)");
}

static void add_row(const void *node, VISIT visit, void *context)
{
	const struct process *process = *(struct process * const *)node;
	struct report *report = context;
	double rates[NR_WEIGHTS], tokens;
	json_object *row;

	if (visit != postorder && visit != leaf)
		return;
	for (int i = 0; i < NR_WEIGHTS; i++)
		rates[i] = rate_of(report->processes, process, i);
	tokens = weigh_traffic(report->calibration, rates);
	report->tokens += tokens;
	for (int i = 0; i < report->processes->first_event; i++)
		rates[i] = NAN;

	row = append(report->rows, json_object_new_object());
	put_number(row, "pid", process->pid);
	put_name(row, process);
	put_decimal(row, "share_percent", tokens, 0);
	put_decimal(row, "llc_read_mib_s", rates[LLC_READ] * LLC_LINE_BYTES / MIB, 2);
	put_decimal(row, "llc_write_mib_s", rates[LLC_WRITE] * LLC_LINE_BYTES / MIB, 2);
	put_decimal(row, "mem_read_mib_s", rates[MEM_READ] * DRAM_LINE_BYTES / MIB, 2);
	put_decimal(row, "mem_write_mib_s", rates[MEM_WRITE] * DRAM_LINE_BYTES / MIB, 2);
	put_decimal(row, "throttled_percent",
		    report->processes->stalls ? 100.0 * process->held_ns / report->ns : NAN, 1);
}

json_object *processes_report(struct processes *processes, json_object *calibration, uint64_t ns)
{
	struct report report = { processes, json_object_new_array(), calibration, ns, 0 };

	/* Each row has its tokens in the place of its share, until their sum is known. */
	twalk_r(processes->tree, add_row, &report);
	sort_descending(report.rows, "share_percent");
	for (size_t i = 0; i < length_of(report.rows); i++) {
		json_object *row = json_object_array_get_idx(report.rows, i);

		put_decimal(row, "share_percent",
			    100 * number_of(row, "share_percent") / report.tokens, 1);
	}

	tdestroy(processes->tree, free);
	processes->tree = NULL;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		processes->cpus[cpu].covered_ns = 0;
		processes->cpus[cpu].held_ns = 0;
	}
	return report.rows;
}
