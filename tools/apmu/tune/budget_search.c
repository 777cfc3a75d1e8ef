// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu tune --slowdown: the set-up that leaves others the most while a command keeps its speed.
 *
 * The command's CPUs become a critical group, and all else yields to it. The search takes
 * one setting at a time: the ways, the worst rival, the burst, and then the budget.
 */
#include <math.h>

#include "budget/settings.h"
#include "common/device.h"
#include "tune/searches.h"

/* Ways and burst are compared at this budget, at which their effects are easy to see. */
#define PROBE_ACTIVITY		25
#define SHORT_BURST_DIVISOR	4
/* More ways or a shorter burst cost the others something, so they must gain this many points. */
#define WORTHWHILE		1
#define BISECTIONS		5
#define CONFIRMATIONS		4
/* Any program may sleep a few times. One that does so this often in a run has jobs. */
#define LEAST_JOBS		8

static const struct column columns[] = {
	{ "act_percent", "ACT %", false },
	{ "ways", "WAYS", false },
	{ "burst_us", "BURST us", false },
	{ "slowdown_percent", "SLOWDOWN %", false },
	{ "left_percent", "LEFT TO OTHERS %", false },
	{}
};

/**
 * struct candidate - a set-up to try
 * @ways: of the LLC that the command has to itself, or 0
 * @activity: the others' ACT budget, or 0 for none
 * @burst_us: their burst
 */
struct candidate {
	unsigned int ways;
	double activity;
	unsigned int burst_us;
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
 * @by_jobs: it applies to the mean response of the command's jobs
 * @least: the least budget
 * @alone: the command's times without rivals
 * @free_work: by rival, what the others do without limits
 * @trade_off: a row for each budget that was tried with the chosen ways and burst
 */
struct search {
	struct trials *trials;
	double target;
	bool by_jobs;
	double least;
	struct outcome alone;
	double free_work[1 + WORKLOAD_NR_KINDS];
	json_object *trade_off;
};

static void apply(const struct trials *trials, struct candidate candidate)
{
	json_object *change = json_object_new_object();
	json_object *groups = put(change, "groups", json_object_new_array());
	json_object *own = append(groups, json_object_new_object());
	json_object *others = append(groups, json_object_new_object());
	json_object *limits = put(others, "limits", json_object_new_object());

	put_text(own, "name", trials->group);
	put_list(own, "cpus", trials->cpus);
	put_number(own, "critical", 1);
	put_text(others, "name", DEFAULT_GROUP);
	put_text(others, "mode", "yield");
	put_number(others, "critical", 0);
	put_number(others, "burst_us", candidate.burst_us);
	if (candidate.activity)
		put_decimal(limits, "ACT", candidate.activity, 2);
	else
		put_text(limits, "ACT", "max");
	split_ways(put(own, "limits", json_object_new_object()), limits, candidate.ways);
	check(apply_setup(change, 0));
	json_object_put(change);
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

static double slowdown_of(const struct search *search, const struct outcome *outcome)
{
	const struct outcome *alone = &search->alone;
	double whole = fmax(outcome->elapsed_ns / alone->elapsed_ns,
			    outcome->busy_ns / alone->busy_ns);
	double jobs = outcome->jobs.total_us / outcome->jobs.nr /
		      (alone->jobs.total_us / alone->jobs.nr);

	if (jobs_are_missing(&outcome->jobs, &alone->jobs))
		jobs = fmax(jobs, whole);
	return 100 * ((search->by_jobs ? jobs : whole) - 1);
}

static struct result measure(struct search *search, struct candidate candidate, int rival)
{
	double *free_work = &search->free_work[1 + rival];
	struct result result = { candidate, rival, 0, 0 };
	struct outcome outcome;
	json_object *row;

	apply(search->trials, candidate);
	outcome = trials_run(search->trials, rival);
	/* Each rival is met without limits first. */
	*free_work = *free_work ?: outcome.others;
	result.left = 100 * outcome.others / *free_work;
	result.slowdown = slowdown_of(search, &outcome);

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

	if (!search->trials->stressors)
		return measure(search, candidate, NO_STRESSOR);

	for_each_stressor(rival, search->trials->stressors) {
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

	apply(search->trials, unlimited);
	search->least = least_budget(DEFAULT_GROUP, "ACT");
	if (!search->trials->stressors) {
		quietest.activity = search->least;
		quietest.ways = __builtin_popcount(all_ways()) * 3 / 4;
		apply(search->trials, quietest);
	}

	/* The first runs bring the program into memory. */
	search->by_jobs = trials_run(search->trials, NO_STRESSOR).jobs.nr >=
			  LEAST_JOBS * search->trials->runs;
	if (!search->by_jobs)
		trials_join_command(search->trials);
	search->alone = trials_run(search->trials, NO_STRESSOR);
	fprintf(stderr, "%s it takes %.1f ms, and %.1f ms of CPU time.\n",
		search->trials->stressors ? "Alone," :
						"With the others held to the least budget,",
		search->alone.elapsed_ns / NS_PER_MS, search->alone.busy_ns / NS_PER_MS);
	if (search->by_jobs)
		fprintf(stderr, "The target is for its jobs, whose mean response is %.2f ms.\n",
			search->alone.jobs.total_us / search->alone.jobs.nr / US_PER_MS);
}

static struct result choose_ways_and_burst(struct search *search, struct candidate unlimited)
{
	unsigned int nr_ways = __builtin_popcount(all_ways());
	struct candidate candidate = unlimited;
	/* The stressor that is worst for the budget may well evict nothing. */
	int evictor = trials_evictor(search->trials);
	struct result best = { .slowdown = INFINITY }, next;

	candidate.activity = fmax(PROBE_ACTIVITY, search->least);
	for (unsigned int quarters = 0; quarters < (nr_ways ? 4 : 1); quarters++) {
		candidate.ways = nr_ways * quarters / 4;
		next = measure(search, candidate, evictor);
		if (next.slowdown < best.slowdown - WORTHWHILE)
			best = next;
	}

	if (search->trials->stressors)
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
	search->trials->runs *= 2;
	search->alone.jobs.nr *= 2;
	search->alone.jobs.total_us *= 2;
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

void print_budget_search(json_object *report)
{
	json_object *result = json_object_object_get(report, "result");

	putchar('\n');
	print_table(json_object_object_get(report, "trade_off"), columns);
	putchar('\n');
	if (!json_object_get_boolean(json_object_object_get(report, "reached")))
		print_line("%g%% is out of reach. This is the best that is reachable.",
			   number_of(report, "target_percent"));
	print_line("With %s ways for CPUs %s, and ACT %s with a burst of %s us for the others,",
		   text_of(result, "ways"), text_of(report, "cpus"),
		   number_of(result, "act_percent") ? text_of(result, "act_percent") : "max",
		   text_of(result, "burst_us"));
	print_line("%s %s%% slower beside %s, and they keep %s%% of their traffic meanwhile.",
		   number_of(report, "alone_response_us") ? "its jobs are" : "it is",
		   text_of(result, "slowdown_percent"), text_of(result, "beside"),
		   text_of(result, "left_percent"));
}

json_object *search_budget(struct trials *trials, double target)
{
	struct search search = { trials, target, .trade_off = json_object_new_array() };
	struct result result = find_setup(&search);
	json_object *report = json_object_new_object();

	sort_descending(search.trade_off, "slowdown_percent");
	put_decimal(report, "target_percent", target, 2);
	put(report, "reached", json_object_new_boolean(result.slowdown <= target));
	put_list(report, "cpus", trials->cpus);
	put_number(report, "alone_ns", search.alone.elapsed_ns);
	if (search.by_jobs)
		put_number(report, "alone_response_us",
			   search.alone.jobs.total_us / search.alone.jobs.nr);
	put(report, "result", result_to_json(&result));
	put(report, "trade_off", search.trade_off);
	return report;
}
