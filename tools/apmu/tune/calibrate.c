// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu calibrate: measure the weights and the sustainable rate of ACT.
 *
 * Each of four stressors saturates the memory system in its own way. The
 * weights are those under which all four reach the same rate of tokens.
 */
#include <math.h>
#include <string.h>

#include <linux/apmu_perf.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"
#include "common/rates.h"
#include "workloads.h"

/* For every worker to wake up and fill its share of the caches. */
#define WARM_UP_NS	(10 * NS_PER_MS)

static const char usage[] =
"Usage: apmu calibrate [OPTION]...\n"
"Run four stressors on all CPUs, work out the weights and the sustainable rate on\n"
"which ACT budgets rest, and apply them. Run it on an idle machine without budgets,\n"
"and keep the result with 'apmu budget save'.\n"
"\n"
"  -t, --time TIME  measure each stressor this long (default: 200ms)\n"
"  -n, --dry-run    only show the result\n"
"  -j, --json       print JSON\n";

static const struct option long_options[] = {
	{ "time",    required_argument, NULL, 't' },
	{ "dry-run", no_argument,       NULL, 'n' },
	OPTION_JSON, OPTION_HELP, {}
};

/* Each event, and the stressor that adds it to those before. */
static const struct {
	const char *name;
	enum workload_kind stressor;
} events[NR_WEIGHTS] = {
	[LLC_READ] = { "llc_read", WORKLOAD_LLCR },
	[LLC_WRITE] = { "llc_write", WORKLOAD_LLCRW },
	[MEM_READ] = { "mem_read", WORKLOAD_MMR },
	[MEM_WRITE] = { "mem_write", WORKLOAD_MMRW },
};

static const struct column columns[] = {
	{ "name", "STRESSOR", true },
	{ "llc_read", "llc_read", false },
	{ "llc_write", "llc_write", false },
	{ "mem_read", "mem_read", false },
	{ "mem_write", "mem_write", false },
	{}
};

/* Throttled or partitioned stressors would measure the budgets instead of the machine. */
static void check_unregulated(void)
{
	json_object *groups = json_object_object_get(read_setup(), "groups");
	const char *whole_cache = strdup(resctrl_read(NULL, "info/L3/cbm_mask"));
	struct apmu_policy_status status = {};

	if (strcmp(resctrl_read(NULL, "info/enforcement"), "idle"))
		errx(EXIT_FAILURE, "budgets are set; 'apmu budget clear --all' lifts them");
	for (size_t i = 0; *whole_cache && i < length_of(groups); i++)
		if (strcmp(text_of(json_object_array_get_idx(groups, i), "/limits/L3"),
			   whole_cache))
			errx(EXIT_FAILURE, "L3 masks are set; see 'apmu budget clear --all'");
	while (check(apmu_device_next_policy(device(), status.id, &status, sizeof(status))))
		if (status.throttle_cpus && status.state == APMU_POLICY_RUNNING)
			errx(EXIT_FAILURE, "policy %s may throttle CPUs; unload it first",
			     status.name);
}

static void sleep_or_exit(struct run *run, uint64_t ns)
{
	if (!run_sleep(run, ns))
		errx(EXIT_FAILURE, "interrupted; nothing was changed");
}

/* Gives each event's count in 1000 cycles, with @stressor on every CPU. */
static void measure(struct run *run, struct rates *rates, enum workload_kind stressor, uint64_t ns,
		    double *counts)
{
	struct perf_cpu_map *online = perf_cpu_map__new(NULL);
	int nr = perf_cpu_map__nr(online);
	struct worker workers[nr];

	for (int i = 0; i < nr; i++) {
		int cpu = perf_cpu_map__cpu(online, i).cpu;
		int err = worker_spawn(&workers[i], stressor, cpu);

		if (err)
			errx(EXIT_FAILURE, "cannot run a stressor on CPU %d: %s", cpu,
			     strerror(-err));
	}
	for (int i = 0; i < nr; i++)
		worker_start(&workers[i], WORKLOAD_ENDLESS);
	sleep_or_exit(run, WARM_UP_NS);
	rates_update(rates);
	sleep_or_exit(run, ns);
	rates_update(rates);

	for (int i = 0; i < nr; i++) {
		if (worker_stop(&workers[i], NULL))
			errx(EXIT_FAILURE, "a stressor was killed; nothing was changed");
		worker_kill(&workers[i]);
	}
	for (int i = 0; i < NR_WEIGHTS; i++)
		counts[i] = rates->per_second[i] * 1000 / device_info()->clock_hz;
	perf_cpu_map__put(online);
}

/* A stressor must make its own event, or the equations cannot tell the weights apart. */
static void check_counts(const double *counts, int event)
{
	const char *stressor = workload_name(events[event].stressor);

	if (isnan(counts[event]))
		errx(EXIT_FAILURE, "no counters were free; 'apmu info' shows who holds them");
	if (!counts[LLC_READ] || counts[event] < counts[LLC_READ] / 2)
		errx(EXIT_FAILURE, "%s made too few %s events; is the machine idle?", stressor,
		     events[event].name);
	if (event < MEM_READ && counts[MEM_READ] > counts[LLC_READ] / 2)
		errx(EXIT_FAILURE, "%s missed the LLC; is the machine idle, and all memory cached?",
		     stressor);
}

/*
 * Finds the share of the sustainable rate that each event costs, such that every
 * stressor's add up to 1. An event in @free costs nothing, and its stressor is
 * left out. The counts are close to triangular, so no pivoting is needed.
 */
static void solve(double counts[NR_WEIGHTS][NR_WEIGHTS], unsigned int free, double *costs)
{
	double rows[NR_WEIGHTS][NR_WEIGHTS + 1];

	for (int i = 0; i < NR_WEIGHTS; i++) {
		for (int j = 0; j < NR_WEIGHTS; j++)
			rows[i][j] = free >> i & 1 ? i == j : counts[i][j];
		rows[i][NR_WEIGHTS] = !(free >> i & 1);
	}
	for (int pivot = 0; pivot < NR_WEIGHTS; pivot++) {
		for (int i = 0; i < NR_WEIGHTS; i++) {
			double factor = rows[i][pivot] / rows[pivot][pivot];

			for (int j = 0; i != pivot && j <= NR_WEIGHTS; j++)
				rows[i][j] -= factor * rows[pivot][j];
		}
	}
	for (int i = 0; i < NR_WEIGHTS; i++)
		costs[i] = free >> i & 1 ? 0 : rows[i][NR_WEIGHTS] / rows[i][i];
}

/* One llc_read is one token. */
static json_object *fit(double counts[NR_WEIGHTS][NR_WEIGHTS])
{
	json_object *calibration = json_object_new_object();
	double costs[NR_WEIGHTS];
	unsigned int free = 0;

	solve(counts, free, costs);
	/* Noise can make an event that costs nothing seem to give time back. */
	for (int i = LLC_WRITE; i < NR_WEIGHTS; i++) {
		if (costs[i] < 0) {
			free |= 1U << i;
			solve(counts, free, costs);
		}
	}
	for (int i = 0; i < NR_WEIGHTS; i++)
		put_decimal(calibration, calibration_keys[i],
			    fmax(costs[i] / costs[LLC_READ], 0), 4);
	put_decimal(calibration, calibration_keys[SUSTAINABLE_RATE], 1 / costs[LLC_READ], 4);
	return calibration;
}

static void print_as_text(json_object *report, bool applied)
{
	json_object *calibration = json_object_object_get(report, "calibration");
	json_object *previous = json_object_object_get(report, "previous");

	puts("Events in 1000 cycles, with one stressor on every CPU:");
	print_table(json_object_object_get(report, "stressors"), columns);
	putchar('\n');
	for (const char * const *key = calibration_keys; *key; key++)
		printf("%-17s %8s  (was %s)\n", *key, text_of(calibration, *key),
		       text_of(previous, *key));
	puts(applied ? "Applied. 'apmu budget save' keeps it for the next boot." : "Not applied.");
}

static int calibrate_main(int argc, char **argv)
{
	json_object *report = json_object_new_object(), *rows;
	uint64_t configs[NR_WEIGHTS], ns = 200 * NS_PER_MS;
	double counts[NR_WEIGHTS][NR_WEIGHTS];
	bool apply = true, json = false;
	struct run run = {};
	struct rates rates;
	int option;

	while ((option = next_option(argc, argv, "t:njh", long_options)) != -1) {
		if (option == 't')
			ns = parse_time("--time", optarg, NS_PER_SECOND);
		else if (option == 'n')
			apply = false;
		else
			json = true;
	}
	expect_no_arguments(argc, argv);
	if (ns < NS_PER_MS)
		usage_error("--time is at least 1ms");
	check_unregulated();

	for (int i = 0; i < NR_WEIGHTS; i++)
		configs[i] = APMU_PERF_CONFIG_TOTAL(weighted_events[i]);
	rates_open(&rates, configs, NR_WEIGHTS);
	run_start(&run);
	rows = put(report, "stressors", json_object_new_array());
	for (int i = 0; i < NR_WEIGHTS; i++) {
		json_object *row = append(rows, json_object_new_object());

		measure(&run, &rates, events[i].stressor, ns, counts[i]);
		check_counts(counts[i], i);
		put_text(row, "name", workload_name(events[i].stressor));
		for (int j = 0; j < NR_WEIGHTS; j++)
			put_decimal(row, events[j].name, counts[i][j], 3);
	}

	put(report, "previous", read_calibration());
	put(report, "calibration", fit(counts));
	put(report, "applied", json_object_new_boolean(apply));
	if (apply)
		check(apply_setup(report, 0));
	if (json)
		print_json(report);
	else
		print_as_text(report, apply);
	return EXIT_SUCCESS;
}

const struct verb calibrate_verb = {
	.name = "calibrate",
	.summary = "measure the weights that ACT budgets use",
	.usage = usage,
	.main = calibrate_main,
};
