// SPDX-License-Identifier: GPL-2.0-only
/* The decisions of a hush. forecast.h has the theory. */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "forecast.h"

/* A release is on the beat if it is within this part of a period. */
#define APMU_BEAT_TOLERANCE	8
/* A miss costs two hits' worth. With this much, the rhythm outlasts one. */
#define APMU_MOST_TRUST		4
/* A release is seen this long after the interrupt that causes it. */
#define APMU_INTERRUPT_TIME	25000

/* Silence may come this late. It costs a job's wake-up little, and saves the others as much. */
#define APMU_OVERLAP		25000
/* Code that cannot be preempted for longer would cost the others more than it costs a job. */
#define APMU_MOST_LEAD		400000

/* From a look to silence come an interrupt, a new plan and the lead, each about as long. */
#define APMU_LEADS_PER_LOOK	3
/* The others may get busier meanwhile. */
#define APMU_LEAST_LOSS_RATE	(APMU_ALL_LOST / 4)

/* For each four parts of hush, the others are owed one. Each gap pays a quarter of that. */
#define APMU_HUSH_PER_GAP	4
#define APMU_GAPS_TO_REPAY	4

/* One CPU keeps the memory system busy for this long to go on, tick and fall silent again. */
#define APMU_TURN_TIME		100000
/* If more is owed the jobs are long, and a CPU's timer would stay masked for several of them. */
#define APMU_MOST_OWED_IN_TURNS	1000000

static void apmu_follow_beat(struct apmu_forecast *forecast, u64 release)
{
	s64 error = release - forecast->beat, tolerance = forecast->period / APMU_BEAT_TOLERANCE;

	if (forecast->period && error >= -tolerance && error <= tolerance) {
		/* Delays only ever make a release late, so an early one is nearer the truth. */
		forecast->period += error / (2 << forecast->trust);
		forecast->beat += forecast->period + (error < 0 ? error : error / 2);
		forecast->trust = min(forecast->trust + 1, APMU_MOST_TRUST);
	} else if (forecast->trust > APMU_MOST_TRUST / 2) {
		u64 passed = error > 0 ? (error + tolerance) / forecast->period + 1 : 0;

		forecast->beat += passed * forecast->period;
		forecast->trust -= 2;
	} else if (forecast->last) {
		/* The first interval is believed. Any later one must repeat first. */
		forecast->trust = !forecast->period;
		forecast->period = release - forecast->last;
		forecast->beat = release + forecast->period;
	}
	forecast->last = release;
}

void apmu_forecast_update(struct apmu_forecast *forecast, u64 release, u64 timer)
{
	bool is_timers;

	apmu_follow_beat(forecast, release);
	/* A timer that expires after the beat may be only a timeout. */
	is_timers = timer <= forecast->beat && forecast->beat - timer < forecast->period / 2;
	forecast->due[0] = timer;
	forecast->due[1] = forecast->trust && !is_timers ? forecast->beat - APMU_INTERRUPT_TIME : 0;
}

bool apmu_has_rhythm(const struct apmu_forecast *forecast)
{
	return forecast->trust >= APMU_MOST_TRUST / 2;
}

u64 apmu_forecast_next(struct apmu_forecast *forecast, u64 now)
{
	u64 *due = forecast->due;

	for (int i = 0; i < 2; i++)
		if (due[i] + APMU_PATIENCE <= now)
			due[i] = 0;

	return min_not_zero(due[0], due[1]);
}

/* It settles where about one hush in four is not quite silent. More would cost the others. */
u32 apmu_learn_lead(u32 lead, u32 silence_time)
{
	s32 error = clamp_t(s32, silence_time - APMU_OVERLAP, 0, APMU_MOST_LEAD) - lead;

	return lead + error / (error > 0 ? 4 : 32);
}

u32 apmu_loss_rate(u64 lost, u64 time)
{
	return lost < time ? APMU_ALL_LOST * lost / time : APMU_ALL_LOST;
}

/* A look must be likely to gain more than the job would lose by its delay. */
struct apmu_reprieve apmu_plan_reprieve(s32 slack_left, u32 loss_rate, u32 lead)
{
	s32 cost = (u64)APMU_LEADS_PER_LOOK * lead * max_t(u32, loss_rate, APMU_LEAST_LOSS_RATE) /
		   APMU_ALL_LOST;
	s32 time = slack_left - cost;

	if ((s64)time * (APMU_ALL_LOST - loss_rate) / APMU_ALL_LOST > cost)
		return (struct apmu_reprieve){ time, true };

	return (struct apmu_reprieve){ slack_left - lead, false };
}

static void apmu_gaps_pay(struct apmu_gaps *gaps, u64 time)
{
	gaps->owed -= min(gaps->owed, time);
}

void apmu_gaps_advance(struct apmu_gaps *gaps, u64 from, u64 until, u64 now, u64 limit)
{
	from = clamp(from, gaps->at, now);
	until = clamp(until, from, now);

	apmu_gaps_pay(gaps, from - gaps->at);
	gaps->owed += (until - from) / APMU_HUSH_PER_GAP;
	apmu_gaps_pay(gaps, now - until);
	gaps->at = now;
	gaps->resting = gaps->owed > (gaps->resting ? 0 : limit);
}

u64 apmu_gaps_end(const struct apmu_gaps *gaps)
{
	return gaps->at + gaps->owed / APMU_GAPS_TO_REPAY;
}

unsigned int apmu_gaps_room(const struct apmu_gaps *gaps, u64 due)
{
	if (gaps->owed > APMU_MOST_OWED_IN_TURNS)
		return U32_MAX;

	return clamp_t(s64, (s64)(due - gaps->at) / APMU_TURN_TIME, 1, U32_MAX);
}
