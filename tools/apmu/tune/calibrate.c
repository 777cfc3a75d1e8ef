// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu calibrate: measure the weights and the sustainable rate of ACT, and the costs of a read.
 *
 * Each of four stressors saturates the memory system in its own way. The
 * weights are those under which all four reach the same rate of tokens. The
 * costs are those that best explain how long each one's reads take alone.
 */
#include <math.h>
#include <string.h>

#include <apmu/capture.h>
#include <linux/apmu_perf.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/options.h"
#include "common/rates.h"
#include "monitor/keep_away.h"
#include "workloads.h"

/* For every worker to wake up and fill its share of the caches. */
#define WARM_UP_NS	(10 * NS_PER_MS)
/* A slice of a run alone has some hundreds of reads, and most slices have no tick. */
#define SLICE_CYCLES	50000
#define MOST_SLICES	200

enum { READS, MISSES, LATENCY, ALL_READS, NR_SLICE_EVENTS };

struct slices {
	unsigned int nr;
	int64_t counts[MOST_SLICES][NR_SLICE_EVENTS];
};

static const char usage[] =
"Usage: apmu calibrate [OPTION]...\n"
"Run four stressors on all CPUs, work out the weights and the sustainable rate on\n"
"which ACT budgets rest, and apply them. Likewise for what a read takes on one CPU\n"
"alone, on which lost time rests. Run it on an idle machine without budgets, and\n"
"keep the result with 'apmu budget save'.\n"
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

static const struct column alone_columns[] = {
	{ "name", "STRESSOR", true },
	{ "miss_ratio", "MISS RATIO", false },
	{ "latency_cycles", "LATENCY cycles", false },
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

/* Fills in @workers for each of @cpus. */
static void start_stressors(struct run *run, struct worker *workers, enum workload_kind stressor,
			    uint64_t cpus)
{
	for_each_cpu(cpu, cpus) {
		int err = worker_spawn(&workers[cpu], stressor, cpu);

		if (err)
			errx(EXIT_FAILURE, "cannot run a stressor on CPU %d: %s", cpu,
			     strerror(-err));
	}
	for_each_cpu(cpu, cpus)
		worker_start(&workers[cpu], WORKLOAD_ENDLESS);
	sleep_or_exit(run, WARM_UP_NS);
}

static void stop_stressors(struct worker *workers, uint64_t cpus)
{
	for_each_cpu(cpu, cpus) {
		if (worker_stop(&workers[cpu], NULL))
			errx(EXIT_FAILURE, "a stressor was killed; nothing was changed");
		worker_kill(&workers[cpu]);
	}
}

/* Gives each event's count in 1000 cycles, with @stressor on every CPU. */
static void measure(struct run *run, struct rates *rates, enum workload_kind stressor, uint64_t ns,
		    double *counts)
{
	struct worker workers[MAX_CPUS];
	uint64_t cpus = online_cpus();

	start_stressors(run, workers, stressor, cpus);
	rates_update(rates);
	sleep_or_exit(run, ns);
	rates_update(rates);
	stop_stressors(workers, cpus);
	for (int i = 0; i < NR_WEIGHTS; i++)
		counts[i] = rates->per_second[i] * 1000 / device_info()->clock_hz;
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

/* The line that is closest to the stressors: latency = hit + miss x the miss ratio. */
static void fit_read_costs(json_object *calibration, json_object *rows)
{
	double n = length_of(rows), x = 0, y = 0, xx = 0, xy = 0, hit, miss;

	for_each_item(row, rows) {
		double ratio = number_of(row, "miss_ratio");
		double latency = number_of(row, "latency_cycles");

		x += ratio;
		y += latency;
		xx += ratio * ratio;
		xy += ratio * latency;
	}
	miss = (n * xy - x * y) / (n * xx - x * x);
	hit = (y - miss * x) / n;
	if (!(hit > 0 && miss > 0))
		errx(EXIT_FAILURE, "the latencies of reads make no sense; is the machine idle?");
	put_decimal(calibration, calibration_keys[HIT_CYCLES], hit, 2);
	put_decimal(calibration, calibration_keys[MISS_CYCLES], miss, 2);
}

static struct apmu_policy *sample_reads(int cpu)
{
	const struct apmu_event_spec specs[NR_SLICE_EVENTS] = {
		[READS].config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu),
		[MISSES].config = APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, cpu),
		[LATENCY].config =
			APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY, cpu),
		[ALL_READS].config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ),
	};
	const struct apmu_param params[] = {
		{ "every", 1 },
		{ "reset", 1 },
		{ "snapshot", !!(device_info()->features & APMU_FEATURE_SNAPSHOT) },
	};
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.params = params, .events = specs);

	options.nr_params = ARRAY_SIZE(params);
	options.nr_events = NR_SLICE_EVENTS;
	options.ring_records = MOST_SLICES;
	options.period = SLICE_CYCLES;
	return load_shipped("capture", &options);
}

static bool add_slice(const struct apmu_record *record, void *context)
{
	const struct apmu_capture *sample = (const void *)record->data;
	struct slices *slices = context;

	if (sample->cause == APMU_CAPTURE_PERIOD)
		memcpy(slices->counts[slices->nr++], sample->values, sizeof(*slices->counts));
	return slices->nr < MOST_SLICES;
}

static int compare_disturbance(const void *a, const void *b)
{
	const int64_t *first = a, *second = b;

	return (first[ALL_READS] - first[READS]) - (second[ALL_READS] - second[READS]);
}

/* Even idle CPUs tick, so the PE cuts the time into slices, and the quietest quarter counts. */
static json_object *measure_alone(struct run *run, enum workload_kind stressor, uint64_t ns)
{
	int cpu = MAX_CPUS - 1 - __builtin_clzll(online_cpus());
	json_object *row = json_object_new_object();
	double sums[NR_SLICE_EVENTS] = {};
	struct worker workers[MAX_CPUS];
	struct apmu_policy *policy;
	struct slices slices = {};

	keep_away_from(1ULL << cpu);
	start_stressors(run, workers, stressor, 1ULL << cpu);
	policy = sample_reads(cpu);
	sleep_or_exit(run, fmin(ns, 1e9 * MOST_SLICES * SLICE_CYCLES / device_info()->clock_hz));
	stop_policy(policy);
	stop_stressors(workers, 1ULL << cpu);
	drain_records(policy, add_slice, &slices);
	apmu_policy_close(policy);

	qsort(slices.counts, slices.nr, sizeof(*slices.counts), compare_disturbance);
	for (unsigned int i = 0; 4 * i < slices.nr; i++)
		for (int event = 0; event < NR_SLICE_EVENTS; event++)
			sums[event] += slices.counts[i][event];
	put_text(row, "name", workload_name(stressor));
	put_decimal(row, "miss_ratio", sums[MISSES] / sums[READS], 3);
	put_decimal(row, "latency_cycles", sums[LATENCY] / sums[READS], 2);
	return row;
}

static void print_as_text(json_object *report, bool applied)
{
	json_object *calibration = json_object_object_get(report, "calibration");
	json_object *previous = json_object_object_get(report, "previous");

	puts("Events in 1000 cycles, with one stressor on every CPU:");
	print_table(json_object_object_get(report, "stressors"), columns);
	puts("\nReads of the LLC, with one stressor alone:");
	print_table(json_object_object_get(report, "alone"), alone_columns);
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

	rates_close(&rates);
	rows = put(report, "alone", json_object_new_array());
	for (int i = 0; i < NR_WEIGHTS; i++)
		append(rows, measure_alone(&run, events[i].stressor, ns));

	put(report, "previous", read_calibration());
	fit_read_costs(put(report, "calibration", fit(counts)), rows);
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
	.summary = "measure what ACT budgets and lost time rest on",
	.usage = usage,
	.main = calibrate_main,
};
