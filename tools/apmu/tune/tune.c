// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu tune: the set-up that leaves others the most while a command keeps its speed.
 *
 * The command's CPUs become a critical group, and all else yields to it. The search takes
 * one setting at a time: the ways, the worst rival, the burst, and then the budget.
 */
#include <math.h>
#include <string.h>

#include "budget/saved_file.h"
#include "common/atomic_file.h"
#include "common/device.h"
#include "tune/trials.h"

#define EXIT_OUT_OF_REACH	3

/* Ways and burst are compared at this budget, at which their effects are easy to see. */
#define PROBE_ACTIVITY		25
#define SHORT_BURST_DIVISOR	4
/* More ways or a shorter burst cost the others something, so they must gain this many points. */
#define WORTHWHILE		1
#define BISECTIONS		5
#define CONFIRMATIONS		4

static const char usage[] =
"Usage: apmu tune --slowdown PERCENT [OPTION]... [--] COMMAND [ARG]...\n"
"Find the LLC ways, budget and burst that leave other programs the most while COMMAND\n"
"takes at most PERCENT longer than alone. It is run some dozens of times, without input\n"
"or output. The machine is left as it was, and the result is written to a file for\n"
"'apmu budget restore'. The status is 3 if the target is out of reach.\n"
"\n"
"  -s, --slowdown PERCENT  the target, for both elapsed time and CPU time\n"
"  -b, --beside WHAT       'stressors' on every other CPU (default), or what is 'running'\n"
"  -C, --cpus CPUS         where COMMAND runs (default: the last CPU)\n"
"  -g, --group NAME        the group that those CPUs get (default: tuned)\n"
"  -r, --runs N            take the mean of N runs in each trial (default: 2)\n"
"  -o, --output FILE       write the set-up to FILE (default: apmu-tuned.json)\n"
"  -j, --json              print the result as JSON\n";

static const struct option long_options[] = {
	{ "slowdown", required_argument, NULL, 's' },
	{ "beside",   required_argument, NULL, 'b' },
	{ "cpus",     required_argument, NULL, 'C' },
	{ "group",    required_argument, NULL, 'g' },
	{ "runs",     required_argument, NULL, 'r' },
	{ "output",   required_argument, NULL, 'o' },
	OPTION_JSON, OPTION_HELP, {}
};

static const struct column columns[] = {
	{ "act_percent", "ACT %", false },
	{ "ways", "WAYS", false },
	{ "burst_us", "BURST us", false },
	{ "slowdown_percent", "SLOWDOWN %", false },
	{ "left_percent", "LEFT TO OTHERS %", false },
	{}
};

/* What a candidate gave beside one rival, in percent. */
struct result {
	struct candidate candidate;
	int rival;
	double slowdown, left;
};

/**
 * struct search - one run of the verb
 * @trials: the means
 * @target: the slowdown that is allowed, in percent
 * @output: the file for the set-up
 * @json: print the result so
 * @least: the least budget
 * @alone: the command's times without rivals
 * @free_reads: by rival, what the others do without limits
 * @trade_off: a row for each budget that was tried with the chosen ways and burst
 */
struct search {
	struct trials trials;
	double target;
	const char *output;
	bool json;
	double least;
	struct outcome alone;
	double free_reads[1 + NR_STRESSORS];
	json_object *trade_off;
};

static const char *rival_name(int rival)
{
	return rival == NO_STRESSOR ? "what runs" : workload_name(rival);
}

static json_object *result_to_json(const struct result *result)
{
	json_object *row = json_object_new_object();

	put_decimal(row, "act_percent", result->candidate.activity ?: NAN, 2);
	put_number(row, "ways", result->candidate.ways);
	put_number(row, "burst_us", result->candidate.burst_us);
	put_text(row, "beside", rival_name(result->rival));
	put_decimal(row, "slowdown_percent", result->slowdown, 1);
	put_decimal(row, "left_percent", result->left, 0);
	return row;
}

static struct result measure(struct search *search, struct candidate candidate, int rival)
{
	double *free_reads = &search->free_reads[1 + rival];
	struct result result = { candidate, rival, 0, 0 };
	struct outcome outcome;
	json_object *row;

	trials_apply(&search->trials, candidate);
	outcome = trials_run(&search->trials, rival);
	/* Each rival is met without limits first. */
	*free_reads = *free_reads ?: outcome.others;
	result.left = 100 * outcome.others / *free_reads;
	result.slowdown = 100 * (fmax(outcome.elapsed_ns / search->alone.elapsed_ns,
				      outcome.busy_ns / search->alone.busy_ns) - 1);

	row = result_to_json(&result);
	fprintf(stderr, "  ACT %6s, %2u ways, burst %5u us, beside %-9s %6.1f%% slower\n",
		candidate.activity ? text_of(row, "act_percent") : "max", candidate.ways,
		candidate.burst_us, rival_name(rival), result.slowdown);
	json_object_put(row);
	return result;
}

static struct result measure_worst(struct search *search, struct candidate candidate)
{
	struct result worst = { .slowdown = -INFINITY };

	if (!search->trials.with_stressors)
		return measure(search, candidate, NO_STRESSOR);

	for (int rival = 0; rival < NR_STRESSORS; rival++) {
		struct result result = measure(search, candidate, rival);

		if (result.slowdown > worst.slowdown)
			worst = result;
	}
	return worst;
}

/* What is running cannot be stopped, so then "alone" is beside it under the strongest set-up. */
static void measure_alone(struct search *search, struct candidate unlimited)
{
	struct candidate quietest = unlimited;

	trials_apply(&search->trials, unlimited);
	search->least = least_budget(DEFAULT_GROUP, "ACT");
	if (!search->trials.with_stressors) {
		quietest.activity = search->least;
		quietest.ways = __builtin_popcount(all_ways()) * 3 / 4;
		trials_apply(&search->trials, quietest);
	}

	/* The first runs bring the program into memory. */
	trials_run(&search->trials, NO_STRESSOR);
	search->alone = trials_run(&search->trials, NO_STRESSOR);
	fprintf(stderr, "%s it takes %.1f ms, and %.1f ms of CPU time.\n",
		search->trials.with_stressors ? "Alone," :
						"With the others held to the least budget,",
		search->alone.elapsed_ns / NS_PER_MS, search->alone.busy_ns / NS_PER_MS);
}

static struct result choose_ways_and_burst(struct search *search, struct candidate unlimited)
{
	unsigned int nr_ways = __builtin_popcount(all_ways());
	struct candidate candidate = unlimited;
	/* The stressor that is worst for the budget may well evict nothing. */
	int evictor = search->trials.with_stressors ? WORKLOAD_MMRW : NO_STRESSOR;
	struct result best = { .slowdown = INFINITY }, next;

	candidate.activity = fmax(PROBE_ACTIVITY, search->least);
	for (unsigned int quarters = 0; quarters < (nr_ways ? 4 : 1); quarters++) {
		candidate.ways = nr_ways * quarters / 4;
		next = measure(search, candidate, evictor);
		if (next.slowdown < best.slowdown - WORTHWHILE)
			best = next;
	}

	if (search->trials.with_stressors)
		best = measure_worst(search, best.candidate);
	candidate = best.candidate;
	candidate.burst_us /= SHORT_BURST_DIVISOR;
	next = measure(search, candidate, best.rival);
	return next.slowdown < best.slowdown - WORTHWHILE ? next : best;
}

static struct result measure_budget(struct search *search, struct result like, double activity)
{
	struct result result;

	like.candidate.activity = fmax(floor(activity * 10) / 10, search->least);
	result = measure(search, like.candidate, like.rival);
	append(search->trade_off, result_to_json(&result));
	return result;
}

/* Returns the largest budget that was seen to meet the target, or else the least. */
static struct candidate choose_budget(struct search *search, struct result probe)
{
	struct result good = probe;
	double bad = 100;

	append(search->trade_off, result_to_json(&probe));
	if (probe.slowdown > search->target) {
		bad = probe.candidate.activity;
		good = measure_budget(search, probe, search->least);
	}

	for (int i = 0; i < BISECTIONS && good.slowdown <= search->target &&
	     bad > 1.05 * good.candidate.activity; i++) {
		struct result next =
			measure_budget(search, good, sqrt(good.candidate.activity * bad));

		if (next.slowdown <= search->target)
			good = next;
		else
			bad = next.candidate.activity;
	}
	return good.candidate;
}

/* The search has favoured lucky runs, so only fresh ones count. */
static struct result confirm(struct search *search, struct candidate candidate)
{
	search->trials.runs *= 2;
	for (int left = CONFIRMATIONS - 1;; left--) {
		struct result result;

		fputs("Confirming it in fresh runs:\n", stderr);
		result = measure_worst(search, candidate);
		if (result.slowdown <= search->target || candidate.activity == search->least)
			return result;

		candidate.activity =
			floor(9 * candidate.activity * search->target / result.slowdown) / 10;
		if (left == 1 || candidate.activity < search->least)
			candidate.activity = search->least;
	}
}

static struct result find_setup(struct search *search)
{
	struct candidate unlimited = {
		.burst_us = strtoul(resctrl_read(NULL, "info/default_burst_us"), NULL, 10),
	};
	struct result result;

	measure_alone(search, unlimited);
	fputs("Without limits:\n", stderr);
	result = measure_worst(search, unlimited);
	append(search->trade_off, result_to_json(&result));
	if (result.slowdown <= search->target)
		result = measure_worst(search, unlimited);
	if (result.slowdown <= search->target)
		return result;

	fputs("Choosing the ways and the burst:\n", stderr);
	result = choose_ways_and_burst(search, unlimited);
	fputs("Choosing the budget:\n", stderr);
	return confirm(search, choose_budget(search, result));
}

static void print_result(const struct search *search, json_object *report)
{
	json_object *result = json_object_object_get(report, "result");

	putchar('\n');
	print_table(search->trade_off, columns);
	putchar('\n');
	if (!json_object_get_boolean(json_object_object_get(report, "reached")))
		print_line("%g%% is out of reach. This is the best that is reachable.",
			   search->target);
	print_line("With %s ways for CPUs %s, and ACT %s with a burst of %s us for the others,",
		   text_of(result, "ways"), text_of(report, "cpus"),
		   number_of(result, "act_percent") ? text_of(result, "act_percent") : "max",
		   text_of(result, "burst_us"));
	print_line("it is %s%% slower beside %s, and they keep %s%% of their traffic meanwhile.",
		   text_of(result, "slowdown_percent"), text_of(result, "beside"),
		   text_of(result, "left_percent"));
	print_line("Nothing was changed. 'apmu budget restore %s' applies this.", search->output);
}

static void report_result(const struct search *search, const struct result *result)
{
	json_object *report = json_object_new_object();

	sort_descending(search->trade_off, "slowdown_percent");
	put_decimal(report, "target_percent", search->target, 2);
	put(report, "reached", json_object_new_boolean(result->slowdown <= search->target));
	put_list(report, "cpus", search->trials.cpus);
	put_number(report, "alone_ns", search->alone.elapsed_ns);
	put(report, "result", result_to_json(result));
	put(report, "trade_off", search->trade_off);
	if (search->json)
		print_json(report);
	else
		print_result(search, report);
}

static double parse_slowdown(char *text)
{
	const char *unit;
	double percent = parse_amount("--slowdown", text, &unit);

	if (!percent || (*unit && strcmp(unit, "%")))
		usage_error("--slowdown is a percentage above 0, such as 5");
	return percent;
}

static bool parse_beside(char *text)
{
	if (strcasecmp(trim(text), "stressors") && strcasecmp(trim(text), "running"))
		usage_error("--beside takes 'stressors' or 'running', not '%s'", text);
	return !strcasecmp(trim(text), "stressors");
}

static void parse_search(struct search *search, int argc, char **argv)
{
	struct trials *trials = &search->trials;
	int option;

	while ((option = next_option(argc, argv, "+s:b:C:g:r:o:jh", long_options)) != -1) {
		if (option == 's')
			search->target = parse_slowdown(optarg);
		else if (option == 'b')
			trials->with_stressors = parse_beside(optarg);
		else if (option == 'C')
			trials->cpus = parse_cpus("--cpus", optarg);
		else if (option == 'g')
			trials->group = trim(optarg);
		else if (option == 'r')
			trials->runs = parse_number("--runs", optarg, 1, 1000);
		else if (option == 'o')
			search->output = optarg;
		else
			search->json = true;
	}
	trials->command = argv + optind;
	if (!search->target)
		usage_error("give a target, such as --slowdown 5");
	if (!trials->command[0])
		usage_error("name a command to time");
	if (!strcmp(search->output, "-"))
		usage_error("--output must be a file, as the result is printed too");
	if (!trials->cpus)
		trials->cpus = 1ULL << (63 - __builtin_clzll(online_cpus()));
}

static int tune_main(int argc, char **argv)
{
	static struct search search = {
		.trials = { .group = "tuned", .runs = 2, .with_stressors = true },
		.output = "apmu-tuned.json",
	};
	struct result result;
	FILE *file;

	parse_search(&search, argc, argv);
	search.trade_off = json_object_new_array();
	trials_begin(&search.trials);
	/* Now, so that a file that cannot be written does not waste a search. */
	file = begin_replacement(search.output);

	result = find_setup(&search);
	save_setup(read_setup_to_save(), file);
	finish_replacement();
	report_result(&search, &result);
	return result.slowdown <= search.target ? EXIT_SUCCESS : EXIT_OUT_OF_REACH;
}

const struct verb tune_verb = {
	.name = "tune",
	.summary = "find the set-up that keeps a command within a slowdown",
	.usage = usage,
	.main = tune_main,
};
