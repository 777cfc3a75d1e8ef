// SPDX-License-Identifier: GPL-2.0-only
/* The decisions of a wait. rules.h has the theory. */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "rules.h"

/* A long burst pays for this many sleeps, and makes their CPU time a small part too. */
#define APMU_SLEEPS_PER_BURST		16
#define APMU_SHORTEST_LONG_BURST	4000000
/* A task is released only for credit of this many, or it would soon sleep again. */
#define APMU_SLEEPS_PER_TURN		4
/* A kernel thread can meet a wait by chance, but not this often within a long burst. */
#define APMU_SHARED_SLEEPS		4

/* A group of one CPU gets as little done by spinning as one of this many. */
#define APMU_FEWEST_SPINNERS		3
/* A spin is planned for at most this many ticks, and given up after twice as many. */
#define APMU_SPIN_TICKS			2

/* About what the way out of a spin takes, and the way out of a sleep or a hold. */
#define APMU_SPIN_EXIT			25000
#define APMU_SLEEP_EXIT			125000

/* A spin has failed if the debt grows by this much more than ticks explain. */
#define APMU_SPIN_NOISE			250000

/* How many times more a hold costs if the budget cannot afford its ticks. */
#define APMU_DEAR_HOLD			4

/* The range of the allowance. At 250 MHz these are 2% and 10% of 200 ms. */
#define APMU_LEAST_ALLOWANCE		1000000
#define APMU_MOST_ALLOWANCE		5000000

/* Whether the ticks of @nr_cpus waiting CPUs leave a third of the budget. */
static bool apmu_affords_ticks(const struct apmu_terms *terms, unsigned int nr_cpus)
{
	return !terms->idle_is_quiet || 3ULL * nr_cpus * terms->tick <= 2ULL * terms->tick_period;
}

static bool apmu_affords_spins(const struct apmu_terms *terms)
{
	return apmu_affords_ticks(terms, max_t(unsigned int, terms->nr_cpus, APMU_FEWEST_SPINNERS));
}

void apmu_choose_bursts(struct apmu_terms *terms, u32 burst, bool is_set)
{
	u32 longer = clamp_t(u64, (u64)APMU_SLEEPS_PER_BURST * terms->sleep,
			     APMU_SHORTEST_LONG_BURST, APMU_LONGEST_BURST);

	terms->burst[true] = is_set ? burst : longer;
	terms->burst[false] = apmu_affords_spins(terms) ? burst : terms->burst[true];
}

/* When the burst runs out, each CPU can be in a system call, and must then get into its wait. */
u32 apmu_allowance(const struct apmu_terms *terms)
{
	u64 each = terms->sleep + (u64)terms->speed * apmu_deferral(terms, 1);

	return min_t(u64, APMU_LEAST_ALLOWANCE + terms->nr_cpus * each,
		     max_t(u32, APMU_MOST_ALLOWANCE, terms->burst[false] / 2));
}

/*
 * It lasts until half of the allowance is free, or a debt that sinks unevenly would count several
 * times. To ask for all of it would be too much: a group with many sleepers is seldom out of debt.
 */
bool apmu_is_overrun(const struct apmu_terms *terms, s64 debt, bool was_overrun)
{
	return debt > apmu_allowance(terms) / (was_overrun ? 2 : 1);
}

/*
 * Either bucket's credit will do. The global one would overflow during a wait for a longer
 * burst, so its own is the measure. Once it is a burst in debt, it may never fill.
 */
void apmu_reclaim(struct apmu_standing *standing, s32 ahead, u32 burst)
{
	u32 *bursts = standing->terms.burst;
	s32 debt = ahead - burst;

	if (debt < (s32)burst) {
		bursts[false] = min(bursts[false], burst);
		bursts[true] = min(bursts[true], burst);
	}
	standing->debt = min(standing->debt, debt);
}

/* Nearly all of the burst, but not so nearly that it overflows before the task runs again. */
static s32 apmu_spin_refill(const struct apmu_standing *standing)
{
	u32 burst = standing->terms.burst[standing->is_long];

	if (standing->is_held)
		return burst - clamp_t(u32, 2 * APMU_SLEEP_EXIT, burst / 8, burst / 2);

	return burst - clamp_t(u32, APMU_SPIN_EXIT, burst / 8, burst / 4);
}

/* A woken task may also have to wait for its CPU, and its timer for a tick. */
static s32 apmu_sleep_refill(const struct apmu_standing *standing)
{
	s32 delay = APMU_SLEEP_EXIT + standing->terms.timer_resolution;
	s32 burst = standing->terms.burst[standing->is_long];

	return max(burst - burst / 4 - delay, 0);
}

u32 apmu_spin_time(const struct apmu_standing *standing)
{
	s32 refill = apmu_spin_refill(standing);

	return standing->debt <= -refill / 2 ? 0 : standing->debt + refill;
}

static bool apmu_spin_is_cheap(const struct apmu_standing *standing)
{
	return apmu_affords_spins(&standing->terms) &&
	       apmu_spin_time(standing) <= APMU_SPIN_TICKS * standing->terms.tick_period;
}

enum apmu_verdict apmu_choose_wait(const struct apmu_standing *standing,
				   const struct apmu_arrival *arrival)
{
	if (arrival->was_rung ? !apmu_spin_time(standing) : standing->debt <= 0)
		return APMU_RUN;
	if (!arrival->is_alone)
		return APMU_SLEEP;
	if (arrival->yields_briefly)
		return APMU_SPIN;
	/* No spin lasts long enough to end a long burst. */
	if (standing->terms.burst[standing->is_long] > standing->terms.burst[false])
		return APMU_SLEEP;

	return !arrival->spin_has_failed && apmu_spin_is_cheap(standing) ? APMU_SPIN : APMU_SLEEP;
}

/* Interrupts that only a running task takes, such as its profiler's, can make a spin futile. */
enum apmu_verdict apmu_review_spin(const struct apmu_standing *standing, s32 first_debt, u32 spun)
{
	const struct apmu_terms *terms = &standing->terms;

	if (!apmu_spin_time(standing))
		return APMU_RUN;
	if (standing->debt - first_debt > (s64)2 * terms->nr_cpus * terms->tick + APMU_SPIN_NOISE)
		return APMU_SLEEP;
	if (spun < 2 * APMU_SPIN_TICKS * terms->tick_period)
		return APMU_SPIN;

	return standing->debt <= 0 ? APMU_RUN : APMU_SLEEP;
}

/*
 * Until it has spent half of what a hold costs, and twice as long each time after that. A held
 * CPU ticks. Where that is dear, a task must not be held merely for being slow to wake up.
 */
u32 apmu_deferral(const struct apmu_terms *terms, unsigned int rings)
{
	u32 first = clamp_t(u32, terms->sleep / 2 / terms->speed, APMU_LEAST_GRACE,
			    APMU_MOST_GRACE / 2);

	first *= apmu_affords_spins(terms) ? 1 : APMU_DEAR_HOLD;
	return min_t(u32, first << (rings - 1), APMU_LONGEST_DEFERRAL);
}

/* A hold costs about as much as a sleep. */
bool apmu_debt_is_slight(const struct apmu_standing *standing)
{
	return standing->debt <= 0 || apmu_spin_time(standing) <= standing->terms.sleep;
}

/* Where a spin is dear too, a call had better end. */
bool apmu_should_hold(const struct apmu_standing *standing, unsigned int holds)
{
	const struct apmu_terms *terms = &standing->terms;
	s32 least = apmu_spin_is_cheap(standing) ? 0 : terms->burst[standing->is_long] / 4;

	return !apmu_debt_is_slight(standing) && standing->debt > least &&
	       apmu_affords_ticks(terms, holds + 1);
}

bool apmu_hold_is_older(u32 hold_began, u32 wait_began)
{
	return wait_began != hold_began && wait_began - hold_began < APMU_LONGEST_FUTILE_WAIT;
}

/* For how long @tasks that have been let go have the credit to themselves. */
static u32 apmu_turn_time(const struct apmu_terms *terms, unsigned int tasks)
{
	return max_t(u32, tasks * terms->sleep, 2 * APMU_SLEEP_EXIT);
}

u32 apmu_sleep_time(const struct apmu_standing *standing)
{
	return max(standing->debt + apmu_sleep_refill(standing), 0);
}

u32 apmu_sleep_time_after_hold(const struct apmu_standing *standing)
{
	return max(apmu_sleep_time(standing), apmu_turn_time(&standing->terms, 1));
}

/* A sleep itself wakes kernel threads, so they must not keep a long burst going. */
bool apmu_count_sleep(const struct apmu_standing *standing, struct apmu_queue_state *queue,
		      bool is_alone)
{
	queue->shared_sleeps += !is_alone && !standing->is_long;
	return !is_alone && standing->is_long;
}

/* It must not count towards the next long burst, if this one has ended meanwhile. */
void apmu_count_sleep_later(struct apmu_queue_state *queue, bool is_long)
{
	queue->shared_sleeps += is_long;
}

bool apmu_review_burst(struct apmu_standing *standing, struct apmu_queue_state *queue, u32 now)
{
	const u32 *bursts = standing->terms.burst;
	bool was_long = standing->is_long;
	bool wants = queue->shared_sleeps >= (was_long ? 1 : APMU_SHARED_SLEEPS);
	/* A long burst may end only by credit that is there, or its end would be an overrun. */
	bool needs = was_long && standing->debt > (s32)(bursts[false] - bursts[true]);
	bool keeps = was_long;

	if (now - queue->counted_since >= bursts[true]) {
		queue->counted_since = now;
		queue->shared_sleeps = 0;
		/* Sleepers wait for that credit, but not twice running: others may spend it. */
		queue->is_ending = needs && !wants && !queue->is_ending;
		keeps = needs;
	}

	standing->is_long = wants || (keeps && !queue->is_ending);
	standing->debt -= bursts[standing->is_long] - bursts[was_long];
	return standing->is_long || needs;
}

/* System traffic alone can use up a budget. The tasks must then still get a turn. */
static bool apmu_wait_is_futile(const struct apmu_standing *standing,
				struct apmu_queue_state *queue, u32 now)
{
	s64 rise = (s64)standing->debt - queue->lowest_debt;

	/* So steep a rise is a task's doing, and another turn would only add to it. */
	if (rise < 0 || rise > now - queue->progress_at) {
		queue->lowest_debt = standing->debt;
		queue->progress_at = now;
	}

	return now - queue->progress_at >= APMU_LONGEST_FUTILE_WAIT;
}

/*
 * Waking a task costs traffic that nothing can stop. So only as many are released as the
 * credit pays for. The first may overdraw where the timer's own interrupt can cost a whole burst.
 */
struct apmu_release apmu_plan_release(const struct apmu_standing *standing,
				      struct apmu_queue_state *queue, u32 now)
{
	const struct apmu_terms *terms = &standing->terms;
	s32 sleep = max_t(s32, terms->sleep, 1);
	s32 overdraft = max(sleep / 2 - apmu_spin_refill(standing), 0);
	struct apmu_release release = {};

	if (standing->debt > overdraft && !apmu_wait_is_futile(standing, queue, now)) {
		release.delay = min_t(u32, apmu_sleep_time(standing), APMU_LONGEST_FUTILE_WAIT);
		return release;
	}

	queue->lowest_debt = S32_MAX;
	release.tasks = clamp_t(s32, -standing->debt / sleep / APMU_SLEEPS_PER_TURN, 1,
				terms->nr_cpus);
	release.delay = apmu_turn_time(terms, release.tasks);
	return release;
}

/* The task may spend about as much as its sleep has cost. */
u32 apmu_grace_after_sleep(const struct apmu_terms *terms)
{
	return clamp_t(u32, terms->sleep / terms->speed, APMU_LEAST_GRACE, APMU_MOST_GRACE);
}

u64 apmu_owed_after(u64 owed, u64 own, u64 system, u64 elapsed)
{
	u64 repaid = elapsed - min(system, elapsed);

	return owed + own - min(owed + own, repaid);
}
