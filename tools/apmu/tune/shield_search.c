// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu tune --deadline: the shield that leaves others the most while no job is late.
 *
 * Users wait for each trial, so the search goes by what is known. Ways come first: the fewest
 * that the jobs need while others are silent. A job then grows by about its slack, so the time
 * that is left to the deadline is a good first guess at that. Last, fresh runs beside each rival
 * must confirm the choice, and a late job in those takes slack away or adds ways.
 */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "budget/actions.h"
#include "budget/settings.h"
#include "tune/searches.h"

/* The search aims this far below the deadline, since fresh runs will have their own worst job. */
#define MARGIN			0.05
/* More ways or another slack must change a response by this much of it to be worth a trial. */
#define WORTHWHILE		0.03
#define SLACK_TRIALS		3
/* After so many in vain, the next confirmation is without slack. */
#define SLACK_CUTS		2
#define SLACK_UNIT_US		10
/* The driver's default for job_limit_us, and its limit for that and for slack_us. */
#define USUAL_JOB_LIMIT_US	30000
#define LONGEST_US		100000

/* In eighths of the ways that the default group has. */
static const unsigned int shares_of_ways[] = { 1, 2, 4, 6 };

static const struct column columns[] = {
	{ "beside", "BESIDE", true },
	{ "jobs", "JOBS", false },
	{ "late", "LATE", false },
	{ "mean_us", "MEAN us", false },
	{ "worst_us", "WORST us", false },
	{ "left_percent", "LEFT TO OTHERS %", false },
	{}
};

/* A set-up to try. Without a shield, the group is only critical, so that its jobs are counted. */
struct candidate {
	bool is_shield;
	unsigned int ways, slack_us;
};

static const struct candidate unprotected;

/* What a candidate gave beside one rival. @row is its entry in the list of trials. */
struct result {
	struct candidate candidate;
	int rival;
	struct job_counts jobs;
	bool has_fallen_behind, is_on_time;
	json_object *row;
};

/**
 * struct search - one run of the verb
 * @trials: the means
 * @deadline_us: the target
 * @spare_ways: the mask of those that a shield can take its own from
 * @stage: what the trials are for at present
 * @applied: the set-up of the last trial
 * @usual: the jobs alone, or else under the strongest shield
 * @rows: all trials
 * @rivals: see search_shield()
 */
struct search {
	struct trials *trials;
	double deadline_us;
	uint32_t spare_ways;
	const char *stage;
	struct candidate applied;
	struct job_counts usual;
	json_object *rows, *rivals;
};

/* An action of "apmu budget", and its arguments from its name on. */
struct action {
	void (*run)(int argc, char **argv);
	int argc;
	char *argv[12];
};

static __printf(2, 3) void add_word(struct action *action, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&action->argv[action->argc++], format, arguments) < 0)
		err(EXIT_FAILURE, NULL);
	va_end(arguments);
}

static struct action begin_action(void (*run)(int argc, char **argv), const char *group)
{
	struct action action = { .run = run };

	add_word(&action, "%s", program_invocation_short_name);
	/* The space keeps a name from being taken for an option, and is cut off again. */
	add_word(&action, " %s", group);
	return action;
}

static void run_action(const void *argument)
{
	struct action action = *(const struct action *)argument;

	optind = 0;
	action.run(action.argc, action.argv);
}

/* An action keeps its lock until it exits. The keeper waits for this child, as it does for us. */
static void finish_action(struct action *action)
{
	in_child(run_action, action);
	while (action->argc)
		free(action->argv[--action->argc]);
}

static uint32_t lowest_ways(uint32_t mask, unsigned int nr)
{
	uint32_t rest = mask;

	while (nr--)
		rest &= rest - 1;
	return mask & ~rest;
}

static bool is_same(struct candidate a, struct candidate b)
{
	return a.is_shield == b.is_shield && a.ways == b.ways && a.slack_us == b.slack_us;
}

/* Each set-up gets a new group, so that it owes nothing to the last. */
static void apply(struct search *search, struct candidate candidate)
{
	const struct trials *trials = search->trials;
	struct action action;

	if (length_of(search->rows)) {
		if (is_same(candidate, search->applied))
			return;
		action = begin_action(do_clear, trials->group);
		finish_action(&action);
	}

	action = begin_action(candidate.is_shield ? do_shield : do_set, trials->group);
	add_word(&action, "--cpus=%s", list_of(trials->cpus));
	add_word(&action, "--deadline=%.0fus", search->deadline_us);
	add_word(&action, "--slack=%uus", candidate.slack_us);
	if (candidate.ways)
		add_word(&action, "L3=%x", lowest_ways(search->spare_ways, candidate.ways));
	/* A job that may still be on time must not lose its hush. */
	if (search->deadline_us > USUAL_JOB_LIMIT_US)
		add_word(&action, "--job-limit=%.0fus", fmin(search->deadline_us, LONGEST_US));
	finish_action(&action);
	search->applied = candidate;
}

static double mean_us(const struct job_counts *jobs)
{
	return jobs->total_us / jobs->nr;
}

static void show_progress(const struct result *result)
{
	const struct candidate *candidate = &result->candidate;
	char setup[48] = "no shield";

	if (candidate->is_shield)
		snprintf(setup, sizeof(setup), "%2u ways, slack %.2f ms", candidate->ways,
			 candidate->slack_us / US_PER_MS);
	fprintf(stderr, "  %-23s beside %-9s  worst %6.2f ms, %.0f of %.0f jobs late%s\n", setup,
		text_of(result->row, "beside"), result->jobs.worst_us / US_PER_MS,
		result->jobs.late, result->jobs.nr,
		result->has_fallen_behind ? "; fell behind" : "");
}

static json_object *result_to_json(const struct result *result)
{
	json_object *row = json_object_new_object();

	put(row, "shield", json_object_new_boolean(result->candidate.is_shield));
	put_number(row, "ways", result->candidate.ways);
	put_number(row, "slack_us", result->candidate.slack_us);
	put_number(row, "jobs", result->jobs.nr);
	put_number(row, "late", result->jobs.late);
	put_decimal(row, "mean_us", mean_us(&result->jobs), 0);
	put_decimal(row, "worst_us", result->jobs.nr ? result->jobs.worst_us : NAN, 0);
	put_decimal(row, "worst_lost_us", result->jobs.worst_lost_us, 0);
	put(row, "fell_behind", json_object_new_boolean(result->has_fallen_behind));
	put(row, "on_time", json_object_new_boolean(result->is_on_time));
	return row;
}

static void begin_stage(struct search *search, const char *stage, const char *heading)
{
	search->stage = stage;
	fprintf(stderr, "%s:\n", heading);
}

static struct result measure(struct search *search, struct candidate candidate, int rival)
{
	bool is_alone = rival == NO_STRESSOR && search->trials->stressors;
	struct result result = { .candidate = candidate, .rival = rival };
	struct outcome outcome;

	apply(search, candidate);
	outcome = trials_run(search->trials, rival);
	result.has_fallen_behind = jobs_are_missing(&outcome.jobs, &search->usual);
	result.jobs = outcome.jobs;
	result.is_on_time = !outcome.jobs.late && !result.has_fallen_behind;
	result.row = append(search->rows, result_to_json(&result));
	put_text(result.row, "stage", search->stage);
	put_text(result.row, "beside", is_alone ? "nothing" : rival_name(rival));
	put_decimal(result.row, "others_per_second", outcome.others, 0);

	if (!candidate.is_shield && !is_alone)
		put(object_at(search->rivals, rival_name(rival)), "unprotected",
		    json_object_get(result.row));
	if (outcome.jobs.nr || search->usual.nr)
		show_progress(&result);
	return result;
}

/* The next number of ways to try after @ways, or that if it is the most. */
static unsigned int more_ways(const struct search *search, unsigned int ways)
{
	for (size_t i = 0; i < ARRAY_SIZE(shares_of_ways); i++) {
		unsigned int nr = __builtin_popcount(search->spare_ways) * shares_of_ways[i] / 8;

		if (nr > ways)
			return nr;
	}
	return ways;
}

static struct candidate strongest(const struct search *search)
{
	struct candidate candidate = { .is_shield = true };

	while (more_ways(search, candidate.ways) > candidate.ways)
		candidate.ways = more_ways(search, candidate.ways);
	return candidate;
}

static bool is_strongest(const struct search *search, struct candidate candidate)
{
	return is_same(candidate, strongest(search));
}

/* What is running cannot be stopped, so then "alone" is beside it under the strongest shield. */
static struct result measure_alone(struct search *search)
{
	bool can_be_alone = search->trials->stressors;
	struct result alone;

	begin_stage(search, "alone", can_be_alone ? "Alone" : "Under the strongest shield");
	alone = measure(search, can_be_alone ? unprotected : strongest(search), NO_STRESSOR);
	if (!alone.jobs.nr)
		errx(EXIT_FAILURE,
		     "%s had no job on CPUs %s. A job runs from a wake-up to the next sleep; for a program that never sleeps, give --slowdown",
		     search->trials->command[0], list_of(search->trials->cpus));
	search->usual = alone.jobs;
	return alone;
}

/* The time from the worst job to what the search aims at. It is negative if that was missed. */
static double room_us(const struct search *search, const struct result *result)
{
	/* Jobs that fell behind have not all ended, so their worst is not known. */
	if (result->has_fallen_behind)
		return -search->deadline_us;
	return (1 - MARGIN) * search->deadline_us - result->jobs.worst_us;
}

static bool is_better(const struct result *result, const struct result *than)
{
	if (result->is_on_time != than->is_on_time)
		return result->is_on_time;
	return !than->jobs.nr || mean_us(&result->jobs) < (1 - WORTHWHILE) * mean_us(&than->jobs);
}

static bool is_as_alone(const struct search *search, const struct result *result)
{
	return result->is_on_time &&
	       (1 - WORTHWHILE) * mean_us(&result->jobs) < mean_us(&search->usual);
}

static struct result choose_ways(struct search *search, int rival)
{
	struct candidate candidate = { .is_shield = true, .ways = more_ways(search, 0) };
	struct result best, next;

	begin_stage(search, "ways", "Choosing the ways");
	best = measure(search, candidate, rival);
	while (!is_strongest(search, candidate) && !is_as_alone(search, &best)) {
		candidate.ways = more_ways(search, candidate.ways);
		next = measure(search, candidate, rival);
		if (is_better(&next, &best))
			best = next;
	}
	return best;
}

static unsigned int round_slack(double us)
{
	return floor(us / SLACK_UNIT_US) * SLACK_UNIT_US;
}

/* Returns the largest slack that was seen to leave room. @good is a trial without slack. */
static struct candidate choose_slack(struct search *search, struct result good)
{
	/* With more, a job could be late within its slack. */
	double most = fmin(search->deadline_us - search->usual.worst_us, LONGEST_US);
	double too_much = INFINITY;

	/* Where lost time is not counted, the driver refuses slack. */
	if (isnan(good.jobs.worst_lost_us) || room_us(search, &good) < 0)
		return good.candidate;

	for (int i = 0; i < SLACK_TRIALS; i++) {
		struct candidate candidate = good.candidate;
		double slack = fmin(candidate.slack_us + room_us(search, &good), most);
		struct result next;

		slack = fmin(slack, (candidate.slack_us + too_much) / 2);
		if (slack < candidate.slack_us + WORTHWHILE * search->deadline_us)
			break;
		if (!i)
			begin_stage(search, "slack", "Choosing the slack");
		candidate.slack_us = round_slack(slack);
		next = measure(search, candidate, good.rival);
		if (room_us(search, &next) >= 0)
			good = next;
		else
			too_much = slack;
	}
	return good.candidate;
}

static bool is_worse(const struct result *result, const struct result *than)
{
	if (result->has_fallen_behind != than->has_fallen_behind)
		return result->has_fallen_behind;
	return result->jobs.worst_us > than->jobs.worst_us ||
	       (result->jobs.late && !than->jobs.late);
}

static struct result measure_protected(struct search *search, struct candidate candidate, int rival)
{
	struct result result = measure(search, candidate, rival);

	put(object_at(search->rivals, rival_name(rival)), "protected", json_object_get(result.row));
	return result;
}

/* Tries @first before the others, and stops at a late job if there is a stronger set-up to try. */
static struct result confirm_once(struct search *search, struct candidate candidate, int first)
{
	struct result worst, next;

	begin_stage(search, "confirm", "Confirming it in fresh runs");
	worst = measure_protected(search, candidate, first);
	for_each_stressor(rival, search->trials->stressors) {
		if (rival == first || (!worst.is_on_time && !is_strongest(search, candidate)))
			continue;
		next = measure_protected(search, candidate, rival);
		if (is_worse(&next, &worst))
			worst = next;
	}
	return worst;
}

/* Each run's pages lie elsewhere in the LLC, so ways that sufficed once may not do so again. */
static bool lacks_ways(const struct search *search, const struct result *late)
{
	if (late->candidate.ways == strongest(search).ways)
		return false;
	return !late->candidate.slack_us ||
	       (rival_evicts(late->rival) && room_us(search, late) + late->jobs.worst_lost_us < 0);
}

/* The search has favoured lucky runs, so only fresh ones count. */
static struct result confirm(struct search *search, struct candidate candidate, int first)
{
	for (int cuts = 0;;) {
		struct result worst = confirm_once(search, candidate, first);
		double slack = candidate.slack_us;
		double less = fmax(slack + room_us(search, &worst), slack / 2);

		if (worst.is_on_time || is_strongest(search, candidate))
			return worst;
		if (lacks_ways(search, &worst))
			candidate.ways = more_ways(search, candidate.ways);
		else
			candidate.slack_us = cuts++ < SLACK_CUTS ? round_slack(less) : 0;
		first = worst.rival;
	}
}

static struct result find_setup(struct search *search, bool compare_all)
{
	int evictor = trials_evictor(search->trials);
	struct result result;

	begin_stage(search, "unprotected", "Without a shield");
	result = measure(search, unprotected, evictor);
	for_each_stressor(rival, compare_all ? search->trials->stressors : 0)
		if (rival != evictor)
			measure(search, unprotected, rival);

	if (room_us(search, &result) >= 0) {
		result = confirm_once(search, unprotected, evictor);
		if (result.is_on_time)
			return result;
	}
	/* There is nothing to choose if even the undisturbed jobs are mostly late. */
	if (mean_us(&search->usual) > search->deadline_us)
		return confirm(search, strongest(search), evictor);
	return confirm(search, choose_slack(search, choose_ways(search, evictor)), result.rival);
}

/* Only now is it known what each rival does without a shield. */
static void add_work_left(struct search *search)
{
	for_each_item(row, search->rows) {
		json_object *rival = json_object_object_get(search->rivals, text_of(row, "beside"));
		json_object *free_run = json_object_object_get(rival, "unprotected");

		put_decimal(row, "left_percent", 100 * number_of(row, "others_per_second") /
			    number_of(free_run, "others_per_second"), 0);
	}
}

json_object *search_shield(struct trials *trials, uint64_t deadline_us, bool compare_all)
{
	json_object *report = json_object_new_object(), *setup = read_setup();
	struct search search = {
		.trials = trials,
		.deadline_us = deadline_us,
		.spare_ways = ways_of(find_group(groups_of(setup), DEFAULT_GROUP)),
		.rows = json_object_new_array(),
		.rivals = json_object_new_object(),
	};
	struct result alone = measure_alone(&search), result = find_setup(&search, compare_all);

	add_work_left(&search);

	put_number(report, "deadline_us", deadline_us);
	put(report, "reached", json_object_new_boolean(result.is_on_time));
	put_list(report, "cpus", trials->cpus);
	put(report, "alone", json_object_get(alone.row));
	put(report, "result", json_object_get(result.row));
	put(report, "rivals", search.rivals);
	put(report, "trials", search.rows);
	return report;
}

json_object *confirmations_of(json_object *report)
{
	json_object *rows = json_object_new_array();
	json_object_iter rival;

	json_object_object_foreachC(object_at(report, "rivals"), rival)
		append(rows, json_object_get(object_at(rival.val, "protected")));
	return rows;
}

const char *describe_setup(json_object *trial)
{
	static char text[80];
	char ways[32] = "with ", slack[32] = "no slack";

	if (!number_of(trial, "shield"))
		return "no shield";
	if (number_of(trial, "ways"))
		snprintf(ways, sizeof(ways), "of %s ways and ", text_of(trial, "ways"));
	if (number_of(trial, "slack_us"))
		snprintf(slack, sizeof(slack), "a slack of %g ms",
			 number_of(trial, "slack_us") / US_PER_MS);
	snprintf(text, sizeof(text), "a shield %s%s", ways, slack);
	return text;
}

void print_shield_search(json_object *report)
{
	json_object *result = object_at(report, "result");

	putchar('\n');
	print_table(confirmations_of(report), columns);
	putchar('\n');
	if (!number_of(report, "reached"))
		print_line("%g ms is out of reach. This is the best that is reachable.",
			   number_of(report, "deadline_us") / US_PER_MS);
	print_line("With %s on CPUs %s,", describe_setup(result), text_of(report, "cpus"));
	if (!number_of(result, "fell_behind"))
		print_line("the worst response is %.2f ms, beside %s; undisturbed it is %.2f ms.",
			   number_of(result, "worst_us") / US_PER_MS, text_of(result, "beside"),
			   number_of(object_at(report, "alone"), "worst_us") / US_PER_MS);
	else
		print_line("the jobs fall behind beside %s.", text_of(result, "beside"));
}
