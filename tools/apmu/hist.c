// SPDX-License-Identifier: GPL-2.0-only
/* apmu hist: runs the policy of that name, and draws its histogram. */
#include <math.h>

#include <apmu/hist.h>
#include <linux/apmu_perf.h>

#include "device.h"
#include "options.h"

#define DEFAULT_EVENT	"llc_read_total"
#define MEASURE_MASK	0xf
#define ROWS		16
#define BAR_WIDTH	40

static const char usage[] =
"Usage: apmu hist [OPTION]... [--] [COMMAND [ARG]...]\n"
"Draw a histogram of memory latency, once COMMAND ends, the time is up or you\n"
"interrupt it.\n"
"\n"
"  -e, --event EVENT   llc_read, llc_write, mem_read or mem_write, written as for\n"
"                      perf stat: apmu/mem_read,source=2/ (default: " DEFAULT_EVENT ")\n"
"  -t, --time TIME     stop after this long: seconds, or such as 50ms\n"
"  -w, --dwell CYCLES  how long to watch before other policies get their turn\n"
"                      (default: 1000); longer misses fewer responses\n"
"  -o, --output FILE   write to FILE\n"
"  -j, --json          print JSON, with every bucket\n";

static const struct option long_options[] = {
	{ "event",  required_argument, NULL, 'e' },
	{ "time",   required_argument, NULL, 't' },
	{ "dwell",  required_argument, NULL, 'w' },
	{ "output", required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

static const struct {
	const char *name;
	unsigned int per_mille;
} percentiles[] = { { "p50", 500 }, { "p90", 900 }, { "p99", 990 }, { "p99.9", 999 } };

static uint32_t ceiling(uint32_t bucket)
{
	return apmu_hist_floor(bucket + 1) - 1;
}

/* How many samples lie from @low up to, but without, @high. Both are buckets' floors. */
static uint64_t samples_between(const struct apmu_hist *hist, uint32_t low, uint32_t high)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < APMU_HIST_BUCKETS && apmu_hist_floor(i) < high; i++)
		if (apmu_hist_floor(i) >= low)
			sum += hist->buckets[i];
	return sum;
}

static uint64_t all_samples(const struct apmu_hist *hist)
{
	return samples_between(hist, 0, UINT32_MAX);
}

/* The least latency that this share of the samples is known not to exceed. */
static uint32_t percentile(const struct apmu_hist *hist, unsigned int per_mille)
{
	uint64_t rank = (all_samples(hist) * per_mille + 999) / 1000, seen = 0;
	uint32_t i;

	for (i = 0; (seen += hist->buckets[i]) < rank; i++)
		;
	return ceiling(i) < hist->max ? ceiling(i) : hist->max;
}

static json_object *summarise(const struct apmu_hist *hist)
{
	json_object *cycles = json_object_new_object();

	put_number(cycles, "min", hist->min);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		put_number(cycles, percentiles[i].name, percentile(hist, percentiles[i].per_mille));
	put_number(cycles, "max", hist->max);
	return cycles;
}

static void print_as_json(const struct apmu_hist *hist, const char *event)
{
	json_object *object = json_object_new_object(), *buckets;
	uint64_t samples = all_samples(hist);

	put_text(object, "event", event);
	put_number(object, "clock_hz", device_info()->clock_hz);
	put_number(object, "responses", hist->responses);
	put_number(object, "samples", samples);
	put_number(object, "missed", hist->responses - samples);
	put(object, "cycles", samples ? summarise(hist) : NULL);
	buckets = put(object, "buckets", json_object_new_array());
	for (uint32_t i = 0; i < APMU_HIST_BUCKETS; i++) {
		json_object *bucket;

		if (!hist->buckets[i])
			continue;
		bucket = append(buckets, json_object_new_object());
		put_number(bucket, "from", apmu_hist_floor(i));
		put_number(bucket, "to", ceiling(i));
		put_number(bucket, "samples", hist->buckets[i]);
	}
	print_json(object);
}

/* Rows of one width cover 99% of the samples. Beyond them each row ends at a power of two. */
static unsigned int choose_edges(const struct apmu_hist *hist, uint32_t *edges)
{
	uint32_t bulk = percentile(hist, 990), width = 1;
	unsigned int nr = 0;

	while (bulk / width - hist->min / width >= ROWS || bulk / width >= APMU_HIST_EXACT)
		width *= 2;
	for (edges[0] = hist->min / width * width; edges[nr] <= hist->max; nr++)
		edges[nr + 1] = edges[nr] <= bulk ? edges[nr] + width : 2U << ilogb(edges[nr]);
	return nr;
}

static void draw(const struct apmu_hist *hist)
{
	static const char bar[] = "########################################";
	uint64_t counts[2 * ROWS + 1], tallest = 0, samples = all_samples(hist);
	uint32_t edges[ARRAY_SIZE(counts) + 1];
	unsigned int nr = choose_edges(hist, edges);

	for (unsigned int i = 0; i < nr; i++) {
		counts[i] = samples_between(hist, edges[i], edges[i + 1]);
		if (counts[i] > tallest)
			tallest = counts[i];
	}
	fprintf(out, "\n%14s %12s %7s\n", "CYCLES", "SAMPLES", "SHARE");
	for (unsigned int i = 0; i < nr; i++)
		fprintf(out, "%5u .. %5u %12ju %6.2f%% |%.*s\n", edges[i], edges[i + 1] - 1,
			(uintmax_t)counts[i], 100.0 * counts[i] / samples,
			(int)ceil((double)BAR_WIDTH * counts[i] / tallest), bar);
}

static void print_summary(json_object *cycles)
{
	double cycle_ns = (double)NS_PER_SECOND / device_info()->clock_hz;
	json_object_iter item;

	fprintf(out, "\n%6s", "");
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8s", item.key);
	fputs("\ncycles", out);
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8d", json_object_get_int(item.val));
	fputs("\n    ns", out);
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8.0f", json_object_get_int(item.val) * cycle_ns);
	putc('\n', out);
}

static void print_as_text(const struct apmu_hist *hist, const char *event)
{
	uintmax_t samples = all_samples(hist), responses = hist->responses;

	print_line("Latency of %s: %ju responses, %ju sampled, %ju missed (%.1f%%)", event,
		   responses, samples, responses - samples,
		   responses ? 100.0 * (responses - samples) / responses : 0);
	if (samples) {
		draw(hist);
		print_summary(summarise(hist));
	}
}

/* The same traffic from the same source, but another measure of it. */
static struct apmu_event_spec measured_as(const struct event_list *events, unsigned int measure)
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
	spec.config |= APMU_PERF_ID_AND_CHECK((id & ~MEASURE_MASK) + measure);
	return spec;
}

static int hist_main(int argc, char **argv)
{
	struct apmu_event_spec specs[2];
	struct apmu_param dwell = { .name = "dwell" };
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = specs, .params = &dwell,
							     .nr_events = ARRAY_SIZE(specs));
	struct event_list events = {};
	struct apmu_policy *policy;
	const char *output = "-";
	struct apmu_hist hist;
	struct run run = {};
	bool json = false;
	int option, status;

	while ((option = next_option(argc, argv, "+e:t:w:o:jh", long_options)) != -1) {
		if (option == 'e') {
			parse_events(&events, NULL, optarg);
		} else if (option == 't') {
			run.limit_ns = parse_time("--time", optarg, NS_PER_SECOND);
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

	policy = load_shipped("hist", &options);
	redirect_output(output);
	run_start(&run);
	/* It emits no record, so its descriptor stirs only when it ends. */
	while (run_wait(&run, apmu_policy_fd(policy), RUN_FOREVER) == RUN_SIGUSR1)
		;
	stop_policy(policy);
	status = run_finish(&run);
	check_not_evicted(policy);

	check(apmu_policy_snapshot(policy, 0, &hist, sizeof(hist)));
	(json ? print_as_json : print_as_text)(&hist, events.names[0].text);
	return status;
}

const struct verb hist_verb = {
	.name = "hist",
	.summary = "draw a histogram of memory latency",
	.usage = usage,
	.main = hist_main,
};
