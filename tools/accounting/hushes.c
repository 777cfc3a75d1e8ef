// SPDX-License-Identifier: GPL-2.0-only
/* What the forecast makes of one critical task, in a model of budget/jobs/quiet_plan.c. */
#include "accounting.h"
#include "budget/jobs/forecast.h"

#define PERIOD		(5 * MS)
#define JOB_LIMIT	(30 * MS)
#define NR_JOBS		2000
/* A rhythm may take this many jobs to learn. */
#define LEARNING	8

static const struct pattern {
	const char *name;
	s64 job;
	int skip_percent, change_every;
	bool is_random;
	enum { NO_TIMER, OWN_TIMER, TIMEOUT } timer;
	int most_unforeseen, most_false;
} patterns[] = {
	{ "periodic", 2 * MS, .most_unforeseen = LEARNING },
	{ "periodic, by a timer", 2 * MS, .timer = OWN_TIMER, .most_unforeseen = 1 },
	{ "periodic, with a timeout", MS, .timer = TIMEOUT, .most_unforeseen = LEARNING },
	/* A skip costs a false hush, and a few releases while the rhythm is in doubt. */
	{ "skipped periods", MS, .skip_percent = 5,
	  .most_unforeseen = 3 * NR_JOBS / 20, .most_false = 3 * NR_JOBS / 40 },
	{ "a changing period", MS, .change_every = NR_JOBS / 10,
	  .most_unforeseen = NR_JOBS / 10, .most_false = NR_JOBS / 20 },
	{ "random", MS / 2, .is_random = true,
	  .most_unforeseen = NR_JOBS, .most_false = NR_JOBS / 5 },
	{ "random, by a timer", MS / 2, .is_random = true, .timer = OWN_TIMER,
	  .most_unforeseen = 1, .most_false = NR_JOBS / 5 },
	{ "hardly any gaps", PERIOD - MS / 4, .most_unforeseen = NR_JOBS },
};

static struct plan {
	struct apmu_forecast forecast;
	struct apmu_gaps gaps;
	u64 from, until, gap_end;
	bool is_hush;
	s64 owed, most_owed;	/* four times what the others lack of their fifth, exactly */
} plan;

static void advance(u64 now)
{
	s64 at = plan.gaps.at, from = clamp_t(s64, plan.from, at, now);
	s64 until = plan.is_hush ? clamp_t(s64, plan.until, from, now) : from;

	plan.owed = max(plan.owed - 4 * (from - at), 0) + until - from;
	plan.most_owed = max(plan.most_owed, plan.owed);
	plan.owed = max(plan.owed - 4 * ((s64)now - until), 0);
	apmu_gaps_advance(&plan.gaps, plan.from, plan.is_hush ? plan.until : 0, now, JOB_LIMIT);
}

static void plan_for_release(u64 now)
{
	bool has_begun = plan.from && plan.from <= now;
	u64 due = apmu_forecast_next(&plan.forecast, now);
	u64 from = max(due - APMU_FIRST_LEAD, min(plan.gap_end, due));

	advance(now);
	if (!due || from > now || !has_begun)
		plan.from = due ? max(from, now) : 0;
	plan.until = due + APMU_PATIENCE;
	plan.is_hush = due && !plan.gaps.resting;
}

/* Returns whether it was hushed. */
static bool run_job(u64 release, u64 end, u64 timer)
{
	bool is_hushed;

	advance(release);
	plan.from = min_not_zero(plan.from, release);
	plan.until = release + JOB_LIMIT;
	is_hushed = !plan.gaps.resting;
	plan.is_hush = is_hushed;

	apmu_forecast_update(&plan.forecast, release, timer);
	advance(end);
	plan.gap_end = apmu_gaps_end(&plan.gaps);
	plan.from = 0;
	plan.is_hush = false;
	plan_for_release(end);
	return is_hushed;
}

static void test_pattern(const struct pattern *pattern)
{
	s64 period = PERIOD, jitter = between(0, MS / 5), timeout = between(PERIOD, 3 * PERIOD);
	int unforeseen = 0, false_hushes = 0, unhushed = 0;
	u64 cause = between(SECOND, 2 * SECOND);

	plan = (struct plan){};
	describe("%s, jitter %lld, timeout %lld", pattern->name, jitter,
		 pattern->timer == TIMEOUT ? timeout : 0);
	for (int job = 1; job <= NR_JOBS; job++) {
		u64 release = cause + MS / 20 + between(0, jitter), end = release + pattern->job;

		for (; plan.from && plan.until <= release; plan_for_release(plan.until))
			false_hushes += plan.is_hush;
		unforeseen += !plan.from || plan.from > release;

		if (pattern->change_every && job % pattern->change_every == 0)
			period = between(3 * MS, 20 * MS);
		do
			cause += pattern->is_random ? between(2 * MS, 40 * MS) : period;
		while (between(0, 99) < pattern->skip_percent);
		unhushed += !run_job(release, end, pattern->timer == OWN_TIMER ? cause :
						   pattern->timer == TIMEOUT ? end + timeout : 0);
	}

	expect_at_most("releases not foreseen", unforeseen, pattern->most_unforeseen);
	expect_at_most("false hushes", false_hushes, pattern->most_false);
	expect_at_most("what others lack of a fifth of a window", plan.most_owed / 5, JOB_LIMIT);
	/* Where the jobs leave no fifth, most of the other four are still to be hushed. */
	expect_at_most("jobs not hushed", unhushed,
		       5 * pattern->job > 4 * PERIOD ? NR_JOBS / 4 : 0);
}

/* From wherever it starts, the lead comes to cover about three silences in four. */
static void test_lead(void)
{
	s64 least = between(MS / 20, MS / 2), most = least + between(MS / 10, MS);
	u32 lead = ONE_OF(0, APMU_FIRST_LEAD, 2 * MS);
	int late = 0;

	describe("silence in %lld to %lld, first lead %u", least, most, lead);
	for (int i = 0; i < NR_JOBS / 2; i++)
		lead = apmu_learn_lead(lead, between(least, most));
	for (int i = 0; i < NR_JOBS; i++) {
		u32 silence = between(least, most);

		/* A tenth of a millisecond costs a wake-up little. */
		late += silence > lead + MS / 10;
		lead = apmu_learn_lead(lead, silence);
	}
	expect_at_most("hushes that were late", late, NR_JOBS / 3);
	expect_at_most("the lead", lead, most);
	expect_at_most("the lead after one silence of a second", apmu_learn_lead(lead, SECOND),
		       lead + MS);
}

/* Others cost a job a steady part of its time. It follows the looks until the hush, or its end. */
static void test_slack(void)
{
	s64 lead = between(MS / 10, MS / 2), slack = between(0, 4 * MS), job = between(MS, 10 * MS);
	u32 rate = between(0, APMU_ALL_LOST), believed = ONE_OF(rate, APMU_ALL_LOST);
	struct apmu_reprieve reprieve = apmu_plan_reprieve(slack, believed, lead);
	s64 now = 0, silent;
	int looks = 0;

	describe("slack %lld, lead %lld, loss rate %u taken for %u", slack, lead, rate, believed);
	for (; reprieve.is_look && now < job; looks++) {
		/* The look is acted on two leads after its ring. */
		now += reprieve.time + 2 * lead;
		reprieve = apmu_plan_reprieve(slack - now * rate / APMU_ALL_LOST, rate, lead);
	}
	silent = now + (looks ? max(reprieve.time, 0) : reprieve.time) + lead;
	expect_at_most("the time lost", min(silent, job) * rate / APMU_ALL_LOST, slack + looks);
	expect_at_most("the looks", looks, job / (2 * lead) + 1);
	/* Light neighbours, and room for two looks' delay at the end. */
	if (rate == believed && rate < APMU_ALL_LOST / 4 &&
	    job * rate / APMU_ALL_LOST + 2 * lead < slack)
		expect_at_most("the part of a job that is hushed needlessly", job - silent, 0);
}

void test_hushes(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		test_pattern(&patterns[i]);
	test_lead();
	test_slack();
}
