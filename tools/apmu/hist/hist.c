// SPDX-License-Identifier: GPL-2.0-only
/* apmu hist: counts responses into bands, while the policy of that name samples them. */
#include <string.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "chip/masters.h"
#include "common/device.h"
#include "common/options.h"
#include "hist/histogram.h"

#define DEFAULT_EVENT	"llc_read_total"
#define MEASURE_MASK	0xf
/* The PE's runtime takes this many when it starts. */
#define PE_COUNTERS	1
/* The default edges leave these free, so that a perf stat that comes later is not multiplexed. */
#define SPARE_COUNTERS	6

static const char usage[] =
"Usage: apmu hist [OPTION]... [--] [COMMAND [ARG]...]\n"
"Draw a histogram of memory latency, once COMMAND ends, the time is up or you\n"
"interrupt it.\n"
"\n"
"  -e, --event EVENT   llc_read, llc_write, mem_read or mem_write, written as for\n"
"                      perf stat: apmu/mem_read,source=2/ (default: " DEFAULT_EVENT ")\n"
"  -t, --time TIME     stop after this long: seconds, or such as 50ms\n"
"  -E, --edges LIST    the latencies at which to count exactly, such as 64,96,128,\n"
"                      or none (default: as many as there are counters for)\n"
"  -w, --dwell CYCLES  how long to sample before other policies get their turn\n"
"                      (default: 1000); longer takes more samples\n"
"  -o, --output FILE   write to FILE\n"
"  -j, --json          print JSON, with every bucket\n";

static const struct option long_options[] = {
	{ "event",  required_argument, NULL, 'e' },
	{ "time",   required_argument, NULL, 't' },
	{ "edges",  required_argument, NULL, 'E' },
	{ "dwell",  required_argument, NULL, 'w' },
	{ "output", required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

/* In the order in which they are kept when counters are short. */
static const struct edge_list llc_edges = {
	14, { 128, 64, 256, 96, 48, 192, 512, 80, 160, 32, 1024, 112, 384, 40 }
};

static const struct edge_list memory_edges = {
	12, { 32, 64, 24, 128, 48, 16, 256, 96, 20, 28, 512, 40 }
};

static void add_edge(struct edge_list *edges, const char *text)
{
	uint32_t cycles = parse_number("an edge", text, 1, round_down_to_edge(LATENCY_LIMIT - 1));
	uint32_t below = round_down_to_edge(cycles), above = cycles;

	while (round_down_to_edge(above) != above)
		above++;
	if (below != above)
		usage_error("a counter compares only 4 bits, so %u is no edge; %u and %u are",
			    cycles, below, above);
	if (edges->nr == MAX_EDGES)
		usage_error("there can be at most %d edges", MAX_EDGES);
	edges->cycles[edges->nr++] = cycles;
}

static void parse_edges(struct edge_list *edges, char *text)
{
	if (!strcasecmp(trim(text), "none"))
		return;
	do
		add_edge(edges, strsep(&text, ","));
	while (text && *trim(text));
}

/* The same traffic from the same source, but another measure of it. */
static struct apmu_event_spec measured_as(const struct event_list *events, unsigned int what)
{
	struct apmu_event_spec spec = events->specs[0];
	unsigned int id = spec.config & APMU_PERF_EVENT;

	if (events->nr != 1)
		usage_error("a histogram is of one event; run another 'apmu hist' for a second");
	if (!(spec.config & APMU_PERF_NAMED) || id >= APMU_EVENT_CORE || spec.config1 ||
	    (spec.config & (APMU_PERF_EVENT | APMU_PERF_CHECK)) != APMU_PERF_ID_AND_CHECK(id))
		usage_error("'%s' has no latency; use llc_read, llc_write, mem_read or mem_write",
			    events->names[0].text);
	spec.config &= ~(APMU_PERF_EVENT | APMU_PERF_CHECK);
	spec.config |= APMU_PERF_ID_AND_CHECK((id & ~MEASURE_MASK) + what);
	return spec;
}

static bool is_at_llc(uint64_t config)
{
	return (config & APMU_PERF_EVENT) < APMU_EVENT_MEM_READ;
}

static int counters_of(uint64_t config)
{
	if (!(config & APMU_PERF_ALL) || !is_at_llc(config))
		return 1;
	return sysconf(_SC_NPROCESSORS_CONF) + count_masters_with_spus();
}

/* How many bands fit beside the policy's two events and @spare counters. */
static unsigned int room_for_bands(uint64_t config, int spare)
{
	const struct apmu_info *info = device_info();
	int each = counters_of(config), room = info->free_counters - 2 * each;

	if (4 * each + PE_COUNTERS > (int)info->nr_counters)
		return 0;
	if (info->pe_state == APMU_PE_PARKED)
		room -= PE_COUNTERS;
	/* One edge is worth the spare counters, and a try: others may count the same events. */
	return room - spare >= 2 * each ? (room - spare) / each : 2 * (room >= each);
}

/* @chosen is NULL for the default edges. */
static void open_bands(struct bands *bands, uint64_t config, const struct edge_list *chosen)
{
	bands_open(bands, config, chosen ?: is_at_llc(config) ? &llc_edges : &memory_edges,
		   room_for_bands(config, chosen ? 0 : SPARE_COUNTERS));
}

static int measure(struct histogram *histogram, struct apmu_policy *policy, struct run *run)
{
	struct apmu_hist sampled;
	int status;

	bands_start(&histogram->bands);
	run_start(run);
	/* The policy emits no record, so its descriptor is readable only once it has ended. */
	while (run_wait(run, apmu_policy_fd(policy), RUN_FOREVER) == RUN_SIGUSR1)
		;
	bands_stop(&histogram->bands);
	stop_policy(policy);
	status = run_finish(run);
	check_not_evicted(policy);

	check(apmu_policy_snapshot(policy, 0, &sampled, sizeof(sampled)));
	histogram_combine(histogram, &sampled);
	return status;
}

static int hist_main(int argc, char **argv)
{
	struct apmu_event_spec specs[2];
	struct apmu_param dwell = { .name = "dwell" };
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = specs, .params = &dwell,
							     .nr_events = ARRAY_SIZE(specs));
	struct edge_list edges = {}, *chosen = NULL;
	struct histogram histogram = {};
	struct event_list events = {};
	const char *output = "-";
	struct run run = {};
	bool json = false;
	int option, status;

	while ((option = next_option(argc, argv, "+e:t:E:w:o:jh", long_options)) != -1) {
		if (option == 'e') {
			parse_events(&events, NULL, optarg);
		} else if (option == 't') {
			run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
		} else if (option == 'E') {
			chosen = &edges;
			parse_edges(chosen, optarg);
		} else if (option == 'w') {
			dwell.value = parse_number("--dwell", optarg, 0, UINT32_MAX);
			options.nr_params = 1;
		} else if (option == 'o') {
			output = optarg;
		} else {
			json = true;
		}
	}
	run.command = argv + optind;
	if (!events.nr)
		parse_events(&events, NULL, DEFAULT_EVENT);
	specs[0] = measured_as(&events, APMU_EVENT_LATENCY_MAX);
	specs[1] = measured_as(&events, APMU_EVENT_RESPONSES);
	histogram.event = events.names[0].text;

	/* The policy is loaded last, so that it samples little outside the bands' window. */
	redirect_output(output);
	open_bands(&histogram.bands, specs[1].config, chosen);
	status = measure(&histogram, load_shipped("hist", &options), &run);
	report_histogram(&histogram, json);
	return status;
}

const struct verb hist_verb = {
	.name = "hist",
	.summary = "draw a histogram of memory latency",
	.usage = usage,
	.main = hist_main,
};
