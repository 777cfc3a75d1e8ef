// SPDX-License-Identifier: GPL-2.0-only
/* What a budget promises, against seeded loads, boards, budgets and costs. */
#include "simulator.h"

#define LONG_CALL	300000

static const struct load loads[] = {
	{ "one hog", 1, 1, .work = 100000 },
	{ "three hogs", 3, 3, .work = 100000 },
	{ "hogs that share CPUs", 6, 2, .work = 100000 },
	{ "sleepers", 8, 4, .work = 8000, .call = 500, .pause = 2 * MS },
	{ "a pipeline", 4, 3, .work = 20000, .call = 2000, .is_pipeline = true },
	{ "long calls", 1, 1, .work = 1000, .call = LONG_CALL },
	{ "long calls on three CPUs", 3, 3, .work = 1000, .call = LONG_CALL },
	{ "long calls beside hogs that share CPUs", 5, 3, .work = 100000, .call = LONG_CALL,
	  .has_one_caller = true },
	{ "a call that costs seconds", 2, 2, .work = 100000, .has_stretch = true },
	{ "hogs and an outsider", 2, 2, .work = 100000, .has_outsider = true },
	{ "long calls and an outsider", 1, 1, .work = 1000, .call = LONG_CALL,
	  .has_outsider = true },
	{ "some system traffic", 2, 2, .work = 100000, .system_percent = 20 },
	{ "calls in a flood", 3, 3, .work = 100000, .call = 100000, .system_percent = 120 },
	{ "hogs in a flood", 3, 3, .work = 100000, .system_percent = 120 },
	{ "hogs that share CPUs at first", 4, 2, .work = 100000, .has_brief_tasks = true },
	{ "mild hogs that share a CPU at first", 2, 1, .work = 8000, .pause = 3 * MS / 2,
	  .has_brief_tasks = true },
};

static const struct board {
	const char *name;
	s64 hz, tick_period, cheapest_tick, least_act;
	bool has_fine_timers;
} boards[] = {
	{ "default", 250000000, 1000000, 850, 5, true },
	{ "lab", 50000000, 500000, 500, 15, false },
	/* Its ticks are so far apart that a task could spin through a long burst. */
	{ "100 Hz", 250000000, 2500000, 850, 5, true },
};

/* As budget/regime.c does. The driver knows only the least costs. */
static void plan_terms(struct setting *set, const struct board *board, u32 burst)
{
	set->terms = (struct apmu_terms){
		.tick = board->cheapest_tick * set->token,
		.sleep = (5 * board->cheapest_tick + 67) * set->token,
		.speed = set->token * 205 / 6400 + 1,
		.tick_period = board->tick_period,
		.timer_resolution = board->has_fine_timers ? 0 : board->tick_period,
		.nr_cpus = ONE_OF(set->load->nr_cpus, MOST_CPUS),
		.idle_is_quiet = board->has_fine_timers,
	};
	apmu_choose_bursts(&set->terms, burst ?: 2 * MS, burst);
}

/*
 * The promise is rate * T, one burst, and kernel work that cannot be preempted. The way into a
 * wait and out of it is such work, and a task that has waited may spend as much again. A call
 * may take a quarter of a burst more before it is held.
 */
static void judge(const struct setting *set, const struct outcome *out)
{
	const struct load *load = set->load;
	s64 toll = 2 * (set->tick + 2 * set->ring + set->sleep) * set->token;
	s64 promised = out->longest_burst + (load->call ? out->longest_burst / 4 : 0) +
		       (load->nr_tasks + load->has_outsider) * toll;
	s64 stretch = out->stretch, turn = promised + set->terms.tick_period;
	bool ticks_are_dear = 2 * load->nr_cpus * set->tick * set->token > set->terms.tick_period;

	expect_at_most("an outsider's wait", out->outsider_wait, MS / 10);
	expect_at_most("overruns that the status missed", out->missed_overruns, 0);
	expect_at_most("overruns that the status made up", out->false_overruns, 0);
	expect_at_most("overruns that were counted again", out->repeated_overruns, 0);
	expect_at_most("the unused time", out->unused, set->duration / 100);
	/* The tasks must still get turns, though no budget is left for them. */
	if (load->system_percent > 100) {
		expect_at_most("the longest wait", out->longest_wait, 2 * SECOND);
		return;
	}

	/* A held CPU ticks. Where that takes most of the budget, no call can be held to it. */
	if (ticks_are_dear && load->call == LONG_CALL)
		stretch = 2 * load->nr_tasks * load->call * set->token;
	else
		expect_at_most("the excess at the end", out->last_ahead, promised);
	expect_at_most("the excess in the fullest window", out->most_ahead, promised + stretch);
	expect_at_most("the longest wait", out->longest_wait, 2 * stretch + SECOND);

	if (load->has_brief_tasks)
		expect_at_most("the burst at the end", out->last_burst, set->terms.burst[false]);

	/* No sleeper passes a hold, so it pays for no more than the group can be ahead. */
	if (load->has_one_caller)
		expect_at_most("the longest hold", out->longest_hold, 2 * promised);

	/* Hogs take turns. Each of the others may go first, and ticks may take half the budget. */
	if (!load->call && !load->system_percent)
		expect_at_most("the longest wait for a turn", out->longest_wait,
			       2 * (stretch + load->nr_tasks * turn));
}

static void test_load(const struct load *load, const struct board *board)
{
	s64 act = max(ONE_OF(5, 10, 15, 25, 40), board->least_act);
	u32 burst = ONE_OF(0, 0, 2 * MS, 20 * MS);
	struct setting set = {
		.load = load,
		/* ACT 100 is 34.4 tokens in 1000 cycles. */
		.token = 1000000 / (344 * act),
		.tick = board->cheapest_tick * between(100, 176) / 100,
		.ring = between(600, 800),
		.sleep = between(5000, 7000),
		.sample_period = board->hz / 1000 * 68,
		.duration = 3 * SECOND,
	};
	struct outcome out;

	if (load->has_stretch) {
		set.stretch = between(SECOND, 6 * SECOND) / set.token;
		/* The ticks of a hold may take two thirds of the budget. */
		set.duration += 3 * set.stretch * set.token;
	}
	plan_terms(&set, board, burst);
	describe("%s on the %s board, ACT %lld, burst %u, tick %lld, sleep %lld", load->name,
		 board->name, act, burst, set.tick, set.sleep);
	out = simulate(&set);
	judge(&set, &out);
}

void test_waits(void)
{
	unsigned int seed = random();

	/* A seed for each, so that a change to the rules leaves the cases as they were. */
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		srandom(seed + i);
		test_load(&loads[i], &boards[ONE_OF(0, 0, 1)]);
		if (loads[i].has_brief_tasks)
			test_load(&loads[i], &boards[2]);
	}
}
