// SPDX-License-Identifier: GPL-2.0-only
/* apmu top: which CPUs, groups and processes use the memory system, and which are held back. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "budget/settings.h"
#include "chip/masters.h"
#include "common/device.h"
#include "common/options.h"
#include "common/rates.h"
#include "common/run_loop.h"
#include "monitor/keep_away.h"
#include "monitor/processes.h"

#define MIN_INTERVAL_NS		NS_PER_MS
#define PROCESSES_SHOWN		10
#define CLEAR_SCREEN		"\033[H\033[J"

static const char usage[] =
"Usage: apmu top [OPTION]...\n"
"Show each CPU's bandwidth and mean read latency at the LLC and at DRAM, each group's\n"
"budgets, use and throttling, and the processes with the largest shares. LOST is the\n"
"time that each waited for the others' traffic.\n"
"\n"
"  -i, --interval TIME  refresh this often: seconds, or such as 100ms (default: 1)\n"
"  -n, --count N        end after N refreshes\n"
"  -P, --no-processes   leave processes out, which spares every task switch a sample\n"
"  -a, --all-cpus       follow processes also on a CPU that has a real-time loop\n"
"  -j, --json           print a JSON object a line\n";

static const struct option long_options[] = {
	{ "interval",     required_argument, NULL, 'i' },
	{ "count",        required_argument, NULL, 'n' },
	{ "no-processes", no_argument,       NULL, 'P' },
	{ "all-cpus",     no_argument,       NULL, 'a' },
	OPTION_JSON, OPTION_HELP, {}
};

enum { LLC, DRAM, NR_LEVELS };
enum { READS, WRITES, LATENCY, NR_MEASURES };

/* Bandwidth is requests times the line size, which needs no counters for bytes. */
static const struct {
	unsigned int reads, writes, line_bytes;
	const char *keys[NR_MEASURES];
} levels[NR_LEVELS] = {
	[LLC] = { APMU_EVENT_LLC_READ, APMU_EVENT_LLC_WRITE, LLC_LINE_BYTES,
		  { "llc_read_mib_s", "llc_write_mib_s", "llc_read_latency_cycles" } },
	[DRAM] = { APMU_EVENT_MEM_READ, APMU_EVENT_MEM_WRITE, DRAM_LINE_BYTES,
		   { "mem_read_mib_s", "mem_write_mib_s", "mem_read_latency_cycles" } },
};

static const struct column cpu_columns[] = {
	{ "cpu", "CPU", false },
	{ "llc_read_mib_s", "LLC READ", false },
	{ "llc_write_mib_s", "LLC WRITE", false },
	{ "llc_read_latency_cycles", "LATENCY", false },
	{ "mem_read_mib_s", "DRAM READ", false },
	{ "mem_write_mib_s", "DRAM WRITE", false },
	{ "mem_read_latency_cycles", "LATENCY", false },
	{ "share_percent", "SHARE %", false },
	{ "lost_percent", "LOST %", false },
	{ "throttled_percent", "THROTTLED %", false },
	{}
};

static const struct column master_columns[] = {
	{ "master", "MASTER", false },
	{ "mem_read_mib_s", "DRAM READ", false },
	{ "mem_write_mib_s", "DRAM WRITE", false },
	{ "name", "NAME", true },
	{}
};

static const struct column process_columns[] = {
	{ "pid", "PID", false },
	{ "share_percent", "SHARE %", false },
	{ "llc_read_mib_s", "LLC READ", false },
	{ "llc_write_mib_s", "LLC WRITE", false },
	{ "mem_read_mib_s", "DRAM READ", false },
	{ "mem_write_mib_s", "DRAM WRITE", false },
	{ "lost_percent", "LOST %", false },
	{ "throttled_percent", "THROTTLED %", false },
	{ "name", "PROCESS", true },
	{}
};

static const struct column group_columns[] = {
	{ "name", "GROUP", true },
	{ "cpus", "CPUS", true },
	{ "tasks", "TASKS", false },
	{ "act_percent", "ACT %", false },
	{ "mem_mib_s", "DRAM", false },
	{ "mem_share_percent", "OF DRAM %", false },
	{ "stalls_per_s", "STALLS/s", false },
	{ "lost_percent", "LOST %", false },
	{ "throttled_percent", "THROTTLED %", false },
	{ "mode", "MODE", true },
	{ "budgets", "BUDGETS", true },
	{}
};

/**
 * struct top - what lasts from one refresh to the next
 * @cpus: a mask of those that were online at the start
 * @rates: their events
 * @processes: whose they are, unless that is not asked for
 * @masters: the others that use DRAM
 * @groups: as last read
 * @time: when that was
 * @drain_ns: how long until the processes' samples are next fetched
 */
struct top {
	uint64_t cpus;
	struct rates rates[MAX_CPUS][NR_LEVELS];
	struct processes processes;
	struct masters masters;
	json_object *groups;
	uint64_t time, drain_ns;
};

static void open_events(struct top *top)
{
	top->cpus = online_cpus();
	masters_open(&top->masters);
	for_each_cpu(cpu, top->cpus) {
		for (int level = 0; level < NR_LEVELS; level++) {
			unsigned int reads = levels[level].reads;
			unsigned int latency = reads + APMU_EVENT_LATENCY;
			const uint64_t configs[NR_MEASURES] = {
				[READS] = APMU_PERF_CONFIG_CPU(reads, cpu),
				[WRITES] = APMU_PERF_CONFIG_CPU(levels[level].writes, cpu),
				[LATENCY] = APMU_PERF_CONFIG_CPU(latency, cpu),
			};

			rates_open(&top->rates[cpu][level], configs, NR_MEASURES);
		}
	}
}

/* Events a second, on @cpus together. */
static double rate(const struct top *top, uint64_t cpus, int level, int measure)
{
	double sum = 0;

	for_each_cpu(cpu, cpus & top->cpus)
		sum += top->rates[cpu][level].per_second[measure];
	return sum;
}

static double mib_per_second(const struct top *top, uint64_t cpus, int level, int measure)
{
	return rate(top, cpus, level, measure) * levels[level].line_bytes / MIB;
}

static json_object *put_traffic(json_object *row, const struct top *top, uint64_t cpus)
{
	for (int level = 0; level < NR_LEVELS; level++) {
		const char * const *keys = levels[level].keys;

		put_decimal(row, keys[READS], mib_per_second(top, cpus, level, READS), 2);
		put_decimal(row, keys[WRITES], mib_per_second(top, cpus, level, WRITES), 2);
		put_decimal(row, keys[LATENCY],
			    rate(top, cpus, level, LATENCY) / rate(top, cpus, level, READS), 1);
	}
	return row;
}

static void weighted_rates(const struct top *top, uint64_t cpus, double *rates)
{
	rates[LLC_READ] = rate(top, cpus, LLC, READS);
	rates[LLC_WRITE] = rate(top, cpus, LLC, WRITES);
	rates[MEM_READ] = rate(top, cpus, DRAM, READS);
	rates[MEM_WRITE] = rate(top, cpus, DRAM, WRITES);
}

static double tokens_per_second(const struct top *top, uint64_t cpus, json_object *calibration)
{
	double rates[NR_WEIGHTS];

	weighted_rates(top, cpus, rates);
	return weigh_traffic(calibration, rates);
}

/* What an ACT budget would have to be to allow this much. */
static double activity_percent(const struct top *top, uint64_t cpus, json_object *calibration)
{
	double sustainable = number_of(calibration, calibration_keys[SUSTAINABLE_RATE]);

	return 100 * tokens_per_second(top, cpus, calibration) /
	       (sustainable * device_info()->clock_hz / 1000);
}

/* In percent of one CPU's time. */
static double lost_by(const struct top *top, uint64_t cpus, json_object *calibration)
{
	double sum = 0;

	for_each_cpu(cpu, cpus & top->cpus) {
		const struct rates *rates = top->rates[cpu];

		sum += lost_percent(calibration, rates[LLC].per_second[LATENCY],
				    rates[LLC].per_second[READS], rates[DRAM].per_second[READS]);
	}
	return sum;
}

/* A group that is new since @before, even under an old name, counts from 0. */
static double growth(json_object *group, json_object *before, const char *key)
{
	double now = number_of(group, key), then = number_of(before, key);

	if (!json_object_object_get(group, key))
		return NAN;
	return now >= then ? now - then : now;
}

static bool any_group_has_tasks(json_object *groups)
{
	for (size_t i = 0; i < length_of(groups); i++)
		if (number_of(json_object_array_get_idx(groups, i), "tasks"))
			return true;
	return false;
}

/* A CPU's events are its group's only while no task has a group of its own. */
static void add_group_rates(const struct top *top, json_object *group, json_object *setup)
{
	json_object *before = find_group(top->groups, text_of(group, "name"));
	/* Reading the groups takes long enough to matter, so each has its own time. */
	double seconds = (number_of(group, "time_ns") -
			  (number_of(before, "time_ns") ?: top->time)) / NS_PER_SECOND;
	double stalled = growth(group, before, "throttle_time_us") / 1e6, activity = NAN, members;
	double dram = growth(group, before, "mbm_total_bytes") / MIB / seconds;
	double lost = 100 * growth(group, before, "lost_time_us") / 1e6 / seconds;
	json_object *calibration = json_object_object_get(setup, "calibration");
	uint64_t cpus = 0;

	/* The driver's count stands still while it has no counters for it. */
	if (before && !json_object_object_get(before, "lost_time_us"))
		lost = NAN;
	scan_cpus(text_of(group, "cpus"), &cpus);
	members = __builtin_popcountll(cpus & top->cpus) + number_of(group, "tasks");
	if (!any_group_has_tasks(json_object_object_get(setup, "groups"))) {
		activity = activity_percent(top, cpus, calibration);
		if (isnan(lost))
			lost = lost_by(top, cpus, calibration);
		if (isnan(dram))
			dram = mib_per_second(top, cpus, DRAM, READS) +
			       mib_per_second(top, cpus, DRAM, WRITES);
	}
	put_decimal(group, "act_percent", activity, 1);
	put_decimal(group, "mem_mib_s", dram, 2);
	put_decimal(group, "lost_percent", lost / members, 1);
	put_decimal(group, "stalls_per_s", growth(group, before, "throttle_count") / seconds, 0);
	/* The driver adds a whole wait when it ends, and tasks on one CPU may wait together. */
	if (stalled > seconds * members)
		stalled = seconds * members;
	put_decimal(group, "throttled_percent", 100 * stalled / (seconds * members), 1);
}

static json_object *cpu_row(const struct top *top, uint64_t cpus, json_object *calibration,
			    uint64_t ns)
{
	json_object *row = put_traffic(json_object_new_object(), top, cpus);

	put_decimal(row, "share_percent", 100 * tokens_per_second(top, cpus, calibration) /
					  tokens_per_second(top, top->cpus, calibration), 1);
	put_decimal(row, "lost_percent",
		    lost_by(top, cpus, calibration) / __builtin_popcountll(cpus), 1);
	put_decimal(row, "throttled_percent", processes_held_percent(&top->processes, cpus, ns), 1);
	return row;
}

static json_object *report_processes(struct top *top, json_object *calibration, uint64_t now)
{
	double rates[MAX_CPUS][NR_COUNTS];

	for_each_cpu(cpu, processes_spared_cpus(&top->processes)) {
		weighted_rates(top, 1ULL << cpu, rates[cpu]);
		rates[cpu][READ_LATENCY] = rate(top, 1ULL << cpu, LLC, LATENCY);
	}
	return processes_report(&top->processes, calibration, rates, now);
}

static void add_group_shares(json_object *groups)
{
	double total = 0;

	for (size_t i = 0; i < length_of(groups); i++)
		total += number_of(json_object_array_get_idx(groups, i), "mem_mib_s");
	for (size_t i = 0; i < length_of(groups); i++) {
		json_object *group = json_object_array_get_idx(groups, i);

		put_decimal(group, "mem_share_percent", 100 * number_of(group, "mem_mib_s") / total,
			    1);
	}
}

/* Returns what happened since the last call. */
static json_object *refresh(struct top *top)
{
	json_object *report = json_object_new_object(), *rows, *groups, *setup, *calibration;
	uint64_t now, ns;

	for_each_cpu(cpu, top->cpus)
		for (int level = 0; level < NR_LEVELS; level++)
			rates_update(&top->rates[cpu][level]);
	put(report, "masters", json_object_get(masters_update(&top->masters)));
	/* Before the time is taken, so that no wait that ends after it is counted. */
	if (top->processes.switches)
		processes_drain(&top->processes);
	now = now_ns();
	ns = now - top->time;
	setup = read_setup_with_usage();
	groups = json_object_get(groups_of(setup));
	calibration = json_object_object_get(setup, "calibration");

	put_number(report, "time_ns", now);
	put_number(report, "interval_ns", ns);
	rows = put(report, "cpus", json_object_new_array());
	for_each_cpu(cpu, top->cpus)
		put_number(append(rows, cpu_row(top, 1ULL << cpu, calibration, ns)), "cpu", cpu);
	put(report, "total", cpu_row(top, top->cpus, calibration, ns));

	for (size_t i = 0; i < length_of(groups); i++)
		add_group_rates(top, json_object_array_get_idx(groups, i), setup);
	add_group_shares(put(report, "groups", json_object_get(groups)));
	if (top->processes.switches)
		put(report, "processes", report_processes(top, calibration, now));
	put_text(report, "enforcement", text_of(setup, "enforcement"));
	json_object_put(setup);

	json_object_put(top->groups);
	top->groups = groups;
	top->time = now;
	return report;
}

/* Returns false if the run is over before @until. */
static bool wait_for_refresh(struct top *top, struct run *run, uint64_t until)
{
	for (;;) {
		keep_away_from(critical_cpus(top->groups) | processes_spared_cpus(&top->processes));
		if (!top->processes.switches || now_ns() + top->drain_ns >= until)
			break;
		if (!run_sleep(run, top->drain_ns))
			return false;
		processes_drain(&top->processes);
		top->drain_ns = PROCESSES_DRAIN_NS;
	}
	return run_wait(run, -1, until) != RUN_OVER;
}

/* Such as "ACT=25 L3=f", without the limits that are lifted. */
static void describe_budgets(json_object *group)
{
	json_object *limits = json_object_object_get(group, "limits");
	char text[APMU_TEXT_SIZE] = "";
	json_object_iter limit;

	json_object_object_foreachC(limits, limit) {
		const char *value = json_object_get_string(limit.val);
		size_t used = strlen(text);

		if (strcmp(limit.key, "L3") ? strcmp(value, "max") : ways_of(group) != all_ways())
			snprintf(text + used, sizeof(text) - used, "%s%s=%s", used ? " " : "",
				 limit.key, value);
	}
	put_text(group, "budgets", text);
}

static void print_as_text(json_object *report)
{
	json_object *groups = json_object_object_get(report, "groups");
	json_object *rows = json_object_object_get(report, "cpus");
	json_object *processes = json_object_object_get(report, "processes");
	json_object *masters = json_object_object_get(report, "masters");
	bool on_screen = isatty(STDOUT_FILENO);

	put_text(append(rows, json_object_get(json_object_object_get(report, "total"))),
		 "cpu", "all");
	for (size_t i = 0; i < length_of(groups); i++)
		describe_budgets(json_object_array_get_idx(groups, i));

	printf("%sBandwidth in MiB/s and mean read latency in cycles, over %.0f ms\n",
	       on_screen ? CLEAR_SCREEN : "", number_of(report, "interval_ns") / NS_PER_MS);
	print_table(rows, cpu_columns);
	if (length_of(masters)) {
		putchar('\n');
		print_table(masters, master_columns);
	}
	putchar('\n');
	print_line("Regulator: %s", text_of(report, "enforcement"));
	sort_descending(groups, "mem_mib_s");
	print_table(groups, group_columns);
	if (length_of(processes) > PROCESSES_SHOWN)
		json_object_array_del_idx(processes, PROCESSES_SHOWN,
					  length_of(processes) - PROCESSES_SHOWN);
	if (processes) {
		putchar('\n');
		print_table(processes, process_columns);
	}
	if (!on_screen)
		putchar('\n');
}

static int top_main(int argc, char **argv)
{
	uint64_t interval = NS_PER_SECOND, count = UINT64_MAX;
	static struct top top = { .drain_ns = PROCESSES_FIRST_DRAIN_NS };
	struct run run = {};
	bool json = false, processes = true;
	int option;

	while ((option = next_option(argc, argv, "i:n:Pajh", long_options)) != -1) {
		if (option == 'i')
			interval = parse_time("--interval", optarg, NS_PER_SECOND);
		else if (option == 'n')
			count = parse_number("--count", optarg, 1, UINT32_MAX);
		else if (option == 'P')
			processes = false;
		else if (option == 'a')
			top.processes.spares_none = true;
		else
			json = true;
	}
	expect_no_arguments(argc, argv);
	if (interval < MIN_INTERVAL_NS)
		usage_error("--interval is at least 1ms; 'apmu capture' can sample faster");

	/* These come first, since the others can take turns with the counters that are left. */
	if (processes)
		processes_open(&top.processes, interval);
	open_events(&top);
	resctrl_keep_open();
	run_start(&run);
	json_object_put(refresh(&top));
	while (count-- && wait_for_refresh(&top, &run, top.time + interval)) {
		json_object *report = refresh(&top);

		(json ? print_json : print_as_text)(report);
		json_object_put(report);
		flush_output();
	}
	return EXIT_SUCCESS;
}

const struct verb top_verb = {
	.name = "top",
	.summary = "show live bandwidth, latency, budgets and throttling",
	.usage = usage,
	.main = top_main,
};
