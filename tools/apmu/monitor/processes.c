// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include <linux/apmu_perf.h>
#include <perf/event.h>

#include "common/device.h"
#include "common/rates.h"
#include "monitor/processes.h"
#include "monitor/thread_name.h"

/* A task that never switches is seen by a timer, this often in an interval. */
#define LOOKS_PER_INTERVAL	4
#define MIN_LOOK_NS		(2 * NS_PER_MS)

/* Events that follow tasks do not take turns across CPUs, so all must fit beside budgets. */
#define MOST_COUNTERS		16

/* A thread that leaves its CPU this often in an interval may be a control loop. */
#define PERIODIC_SWITCHES	3

/* The order of a group, and so of the values in its samples. */
enum { SWITCHES, CLOCK, FIRST_COUNT, NR_EVENTS = FIRST_COUNT + NR_COUNTS };

struct process {
	uint32_t pid;
	char name[16];
	uint64_t held_ns;
	unsigned int nr_waiters;
	double counts[MAX_CPUS][NR_COUNTS];
};

struct report {
	const struct processes *processes;
	json_object *rows, *calibration;
	uint64_t ns;
	double tokens;
};

/* Lost time must not take the counters without which no process could be shown. */
static void choose_events(struct processes *processes)
{
	unsigned int cpus = __builtin_popcountll(online_cpus());
	bool is_shared = isdigit((unsigned char)*resctrl_read(NULL, "lost_time_us"));

	processes->end_event = NR_WEIGHTS;
	if (cpus * NR_WEIGHTS > MOST_COUNTERS)
		processes->first_event = MEM_READ;
	else if (is_shared || cpus * NR_COUNTS <= device_info()->free_counters)
		processes->end_event = NR_COUNTS;
}

static unsigned int event_id(int event)
{
	return event == READ_LATENCY ? APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY :
				       weighted_events[event];
}

void processes_open(struct processes *processes, uint64_t interval_ns)
{
	struct perf_event_attr attrs[NR_EVENTS] = {
		[SWITCHES] = { .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1,
			       .comm = true },
		[CLOCK] = { .config = PERF_COUNT_SW_CPU_CLOCK,
			    .sample_period = fmax(interval_ns / LOOKS_PER_INTERVAL, MIN_LOOK_NS) },
	};
	int nr_events;

	choose_events(processes);
	nr_events = FIRST_COUNT + processes->end_event - processes->first_event;
	for (int i = 0; i < nr_events; i++) {
		attrs[i].type = PERF_TYPE_SOFTWARE;
		attrs[i].sample_type = PERF_SAMPLE_READ;
		attrs[i].read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (i < FIRST_COUNT)
			continue;
		attrs[i].type = strtoul(pmu_attribute("apmu_cpu", "type"), NULL, 10);
		attrs[i].config =
			APMU_PERF_CONFIG(event_id(processes->first_event + i - FIRST_COUNT));
	}
	processes->switches = samples_open(attrs, nr_events);
	if (!processes->switches)
		err(EXIT_FAILURE, "cannot follow processes, which --no-processes leaves out");

	processes->stalls = tracepoint_open("apmu_throttle_end", false);
	if (processes->stalls)
		processes->stall_ns_offset = tracepoint_offset("apmu_throttle_end", "ns");
}

/* A process begins with its id. */
static int compare_pids(const void *a, const void *b)
{
	return (int64_t)*(const uint32_t *)a - *(const uint32_t *)b;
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

/* A kernel thread has no program. */
static bool is_pinned_real_time(pid_t tid, int cpu)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
	char path[32], first;
	cpu_set_t cpus;

	if (policy != SCHED_FIFO && policy != SCHED_RR && policy != SCHED_DEADLINE)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	return !sched_getaffinity(tid, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1 &&
	       CPU_ISSET(cpu, &cpus) && (readlink(path, &first, 1) > 0 || errno != ENOENT);
}

static void spare_if_periodic(struct processes *processes, const struct sample *sample)
{
	struct thread_switches *thread = &processes->threads[sample->tid % THREADS_COUNTED];
	struct cpu_samples *cpu = &processes->cpus[sample->cpu];

	if (!sample->tid || processes->spares_none || cpu->spared_for)
		return;
	if (thread->tid != sample->tid)
		*thread = (struct thread_switches){ sample->tid, 0 };
	/* Ask again each time the count doubles: a program may become real-time after its start. */
	if (++thread->nr % PERIODIC_SWITCHES || !powerof2(thread->nr / PERIODIC_SWITCHES) ||
	    !is_pinned_real_time(sample->tid, sample->cpu))
		return;

	samples_enable(processes->switches, sample->cpu, false);
	cpu->spared_for = sample->tid;
	cpu->was_spared = true;
}

static void count_switch(struct processes *processes, const struct sample *sample)
{
	/* After the number of values comes the time for which the group had its counters. */
	uint64_t running_ns = sample->rest[1], counts[NR_COUNTS] = {};
	struct cpu_samples *cpu = &processes->cpus[sample->cpu];

	memcpy(counts + processes->first_event, &sample->rest[2 + FIRST_COUNT],
	       (processes->end_event - processes->first_event) * sizeof(*counts));
	if (cpu->ns) {
		struct process *process = find_process(processes, sample->pid);

		for (int i = 0; i < NR_COUNTS; i++)
			process->counts[sample->cpu][i] += counts[i] - cpu->counts[i];
		cpu->covered_ns += running_ns - cpu->ns;
	}
	if (sample->rest[2 + SWITCHES] != cpu->switches)
		spare_if_periodic(processes, sample);
	cpu->switches = sample->rest[2 + SWITCHES];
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

static bool is_new_waiter(struct processes *processes, uint32_t tid)
{
	uint32_t *waiter;

	if (tfind(&tid, &processes->waiters, compare_pids))
		return false;
	waiter = malloc(sizeof(*waiter));
	if (waiter)
		*waiter = tid;
	if (!waiter || !tsearch(waiter, &processes->waiters, compare_pids))
		err(EXIT_FAILURE, NULL);
	return true;
}

/* How much of the wait that @sample ends, which took @ns, lies after @since. */
static uint64_t part_after(const struct sample *sample, uint64_t ns, uint64_t since)
{
	return sample->ns > since ? MIN(ns, sample->ns - since) : 0;
}

/* A wait may have begun before this interval, and tasks that sleep on one CPU wait together. */
static void handle_stall(const struct sample *sample, void *context)
{
	struct processes *processes = context;
	struct process *process;
	struct cpu_samples *cpu;
	uint64_t ns;

	if (sample->header.type != PERF_RECORD_SAMPLE || sample->cpu >= MAX_CPUS)
		return;
	ns = part_after(sample, sample_field(sample, processes->stall_ns_offset, sizeof(ns)),
			processes->interval_start);
	process = find_process(processes, sample->pid);
	process->held_ns += ns;
	process->nr_waiters += is_new_waiter(processes, sample->tid);

	cpu = &processes->cpus[sample->cpu];
	cpu->held_ns = MAX(cpu->held_ns + part_after(sample, ns, cpu->held_until), ns);
	cpu->held_until = sample->ns;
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

uint64_t processes_spared_cpus(const struct processes *processes)
{
	uint64_t cpus = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (processes->cpus[cpu].was_spared)
			cpus |= 1ULL << cpu;
	return cpus;
}

/* A CPU's samples do not span the interval exactly, so each CPU has its own length of time. */
static double rate_of(const struct processes *processes, const struct process *process, int event)
{
	double rate = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (processes->cpus[cpu].covered_ns && !processes->cpus[cpu].was_spared)
			rate += process->counts[cpu][event] * NS_PER_SECOND /
				processes->cpus[cpu].covered_ns;
	return rate;
}

/* The row has its tokens in the place of its share, until their sum is known. */
static void add_row(struct report *report, json_object *row, double *rates, double held_percent)
{
	double tokens = weigh_traffic(report->calibration, rates);

	report->tokens += tokens;
	for (int i = 0; i < NR_COUNTS; i++)
		if (i < report->processes->first_event || i >= report->processes->end_event)
			rates[i] = NAN;
	put_decimal(append(report->rows, row), "share_percent", tokens, 0);
	put_decimal(row, "llc_read_mib_s", rates[LLC_READ] * LLC_LINE_BYTES / MIB, 2);
	put_decimal(row, "llc_write_mib_s", rates[LLC_WRITE] * LLC_LINE_BYTES / MIB, 2);
	put_decimal(row, "mem_read_mib_s", rates[MEM_READ] * DRAM_LINE_BYTES / MIB, 2);
	put_decimal(row, "mem_write_mib_s", rates[MEM_WRITE] * DRAM_LINE_BYTES / MIB, 2);
	put_decimal(row, "lost_percent", lost_percent(report->calibration, rates[READ_LATENCY],
						      rates[LLC_READ], rates[MEM_READ]), 1);
	put_decimal(row, "throttled_percent", held_percent, 1);
}

static void add_process(const void *node, VISIT visit, void *context)
{
	const struct process *process = *(struct process * const *)node;
	struct report *report = context;
	double rates[NR_COUNTS];
	json_object *row;

	if (visit != postorder && visit != leaf)
		return;
	for (int i = 0; i < NR_COUNTS; i++)
		rates[i] = rate_of(report->processes, process, i);

	row = json_object_new_object();
	put_number(row, "pid", process->pid);
	put_text(row, "name", process->pid ? thread_name(process->pid) ?: process->name : "(idle)");
	add_row(report, row, rates, !report->processes->stalls ? NAN :
		100.0 * process->held_ns / report->ns / MAX(process->nr_waiters, 1));
}

static void add_spared_cpu(struct report *report, int cpu, const double *cpu_rates)
{
	json_object *row = json_object_new_object();
	double rates[NR_COUNTS] = { [READ_LATENCY] = cpu_rates[READ_LATENCY] };
	char name[48];

	for (int i = report->processes->first_event; i < NR_WEIGHTS; i++)
		rates[i] = isnan(cpu_rates[i]) ? 0 : cpu_rates[i];
	snprintf(name, sizeof(name), "(real-time CPU %d)", cpu);
	put(row, "pid", NULL);
	put_text(row, "name", name);
	add_row(report, row, rates, NAN);
}

static void begin_interval(struct processes *processes, uint64_t now)
{
	tdestroy(processes->tree, free);
	tdestroy(processes->waiters, free);
	processes->tree = NULL;
	processes->waiters = NULL;
	processes->interval_start = now;
	memset(processes->threads, 0, sizeof(processes->threads));

	for (int i = 0; i < MAX_CPUS; i++) {
		struct cpu_samples *cpu = &processes->cpus[i];

		if (cpu->spared_for && !is_pinned_real_time(cpu->spared_for, i)) {
			*cpu = (struct cpu_samples){};
			samples_enable(processes->switches, i, true);
		}
		cpu->covered_ns = 0;
		cpu->held_ns = 0;
	}
}

json_object *processes_report(struct processes *processes, json_object *calibration,
			      double cpu_rates[][NR_COUNTS], uint64_t now)
{
	struct report report = {
		processes, json_object_new_array(), calibration, now - processes->interval_start, 0
	};

	twalk_r(processes->tree, add_process, &report);
	for_each_cpu(cpu, processes_spared_cpus(processes))
		add_spared_cpu(&report, cpu, cpu_rates[cpu]);
	sort_descending(report.rows, "share_percent");
	for_each_item(row, report.rows)
		put_decimal(row, "share_percent",
			    100 * number_of(row, "share_percent") / report.tokens, 1);

	begin_interval(processes, now);
	return report.rows;
}
