/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When to hush: the theory, and the decisions as pure functions.
 *
 * Others take some tenths of a millisecond to fall silent. So a hush begins one lead before
 * the release of a job, wherever that can be foreseen. It is foreseen from a timer that the
 * task or its sender has started, and from the rhythm of its past releases. The lead is learnt
 * from how long silence has taken.
 *
 * A hush ends with the job. It also ends if the release does not come, or the job is too long.
 * Between hushes the others are owed a fifth of the time. Where a gap is too short for all CPUs
 * to go on and fall silent again, they take turns.
 *
 * With slack, the hush is put off. A job cannot lose time faster than time passes, so that is safe
 * for as long as the slack that is left, less the lead. Where the others have lately cost much
 * less than that, one of their CPUs is rung instead. It looks at what was really lost, and plans
 * the next look or the hush.
 *
 * All times are in APMU cycles. This file and forecast.c build on the host too.
 */
#ifndef APMU_FORECAST_H
#define APMU_FORECAST_H

#include <linux/types.h>

/* A foreseen release is waited for this long. */
#define APMU_PATIENCE		250000

#define APMU_FIRST_LEAD		75000

/**
 * struct apmu_forecast - the next release of one task
 * @last: its last release, or 0
 * @beat: the next by its rhythm
 * @period: of the rhythm, or 0
 * @trust: rises when the rhythm is right, and falls when it is wrong
 * @due: by its timer and by its rhythm; 0 where that foresees nothing
 */
struct apmu_forecast {
	u64 last;
	u64 beat;
	u64 period;
	int trust;
	u64 due[2];
};

/* The task has ended a job that was released at @release. @timer is when its own expires, or 0. */
void apmu_forecast_update(struct apmu_forecast *forecast, u64 release, u64 timer);
/* Whether its last few releases have kept to a period. */
bool apmu_has_rhythm(const struct apmu_forecast *forecast);
/* The next release that may still come, or 0. */
u64 apmu_forecast_next(struct apmu_forecast *forecast, u64 now);

/* The next lead, after the slowest CPU has taken @silence_time to fall silent. */
u32 apmu_learn_lead(u32 lead, u32 silence_time);
/* A rate of loss is the part of a job's time that it loses, in this unit. */
#define APMU_ALL_LOST		256

u32 apmu_loss_rate(u64 lost, u64 time);

/**
 * struct apmu_reprieve - for how long the others may run on
 * @time: negative if they should have begun to fall silent that long ago
 * @is_look: it ends in a look, and not in the hush
 */
struct apmu_reprieve {
	s32 time;
	bool is_look;
};

struct apmu_reprieve apmu_plan_reprieve(s32 slack_left, u32 loss_rate, u32 lead);

/**
 * struct apmu_gaps - the time that the others are owed
 * @owed: at @at
 * @at: see above
 * @resting: too much is owed, so there is no hush until all is paid
 */
struct apmu_gaps {
	u64 owed;
	u64 at;
	bool resting;
};

/* Advance to @now, with a hush from @from until @until. More than @limit cannot be owed. */
void apmu_gaps_advance(struct apmu_gaps *gaps, u64 from, u64 until, u64 now, u64 limit);
/* If a job has just ended: the earliest that the next hush may begin, and how many CPUs go on. */
u64 apmu_gaps_end(const struct apmu_gaps *gaps);
unsigned int apmu_gaps_room(const struct apmu_gaps *gaps, u64 due);

#endif /* APMU_FORECAST_H */
