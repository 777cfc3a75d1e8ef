/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a group waits for its budget: the theory, and the decisions as pure functions.
 *
 * A budget is a token bucket, kept as time. Each access costs the time in which the budget
 * earns it. A group may be one burst ahead; what it has spent beyond that is its debt.
 *
 * A task in debt waits in one of two ways. It waits on its way back to user space, where it
 * has no kernel lock. If it stays in the kernel, a hold thread preempts it. Either wait ends
 * when most of a burst has been earned, so that waits are few. No sleeper and no hold passes an
 * older hold, which would otherwise never see that much.
 *
 * Waiting causes traffic too. A spin is nearly silent, but its CPU goes on ticking. A sleep
 * stops the tick and frees the CPU, but going to sleep and waking up cost several ticks'
 * worth. So a task spins if it is alone on its CPU and the budget can afford the ticks.
 * Otherwise it sleeps, and its group gets a long burst, unless the user has set one. Only a
 * sleep can earn the end of a long burst, so while one is in force a lone task sleeps too.
 *
 * All times are in APMU cycles. This file and rules.c build on the host too.
 */
#ifndef APMU_STALL_RULES_H
#define APMU_STALL_RULES_H

#include <linux/types.h>

/**
 * struct apmu_terms - what the decisions need to know of a budget and of the machine
 * @burst: the short burst and the long one
 * @tick: the time in which the budget earns the traffic of one tick
 * @sleep: likewise for going to sleep and waking up
 * @speed: how many times faster than its budget one CPU can spend
 * @tick_period: the time between two ticks
 * @timer_resolution: how late a timer can be
 * @nr_cpus: on how many CPUs the group can run
 * @idle_is_quiet: an idle CPU stops its tick
 */
struct apmu_terms {
	u32 burst[2];
	u32 tick;
	u32 sleep;
	u32 speed;
	u32 tick_period;
	u32 timer_resolution;
	u8 nr_cpus;
	bool idle_is_quiet;
};

/**
 * struct apmu_standing - a group's account at one moment
 * @terms: of its budget
 * @debt: negative while some of the burst is left
 * @is_long: the long burst is in force
 * @is_held: the task that asks is behind a hold thread
 */
struct apmu_standing {
	struct apmu_terms terms;
	s32 debt;
	bool is_long;
	bool is_held;
};

/**
 * struct apmu_arrival - a task on its way back to user space
 * @was_rung: it has used up the burst, and would again at once unless it waits for more
 * @is_alone: no other task wants its CPU
 * @spin_has_failed: a spin of its group has lately been futile
 * @yields_briefly: its budget is likely to be lifted soon
 */
struct apmu_arrival {
	bool was_rung;
	bool is_alone;
	bool spin_has_failed;
	bool yields_briefly;
};

enum apmu_verdict { APMU_RUN, APMU_SPIN, APMU_SLEEP };

/**
 * struct apmu_queue_state - what a group's queue of sleepers remembers
 * @counted_since: when @shared_sleeps was last 0
 * @shared_sleeps: how many tasks have slept because they shared a CPU
 * @progress_at: when a sleeper was last released, or the debt last reached a new low
 * @lowest_debt: since the last release
 * @is_ending: until the next count, sleepers wait for the credit that ends the long burst
 */
struct apmu_queue_state {
	u32 counted_since;
	u32 shared_sleeps;
	u32 progress_at;
	s32 lowest_debt;
	bool is_ending;
};

/**
 * struct apmu_release - what the queue's timer is to do
 * @tasks: how many sleepers to release
 * @delay: when to look again
 */
struct apmu_release {
	unsigned int tasks;
	u32 delay;
};

/* Fill in @terms->burst, once the rest is known. @is_set says that the user chose @burst. */
void apmu_choose_bursts(struct apmu_terms *terms, u32 burst, bool is_set);
/* A debt deeper than this begins an overrun. */
u32 apmu_allowance(const struct apmu_terms *terms);
/* Whether an overrun begins at @debt, or one that @was_overrun goes on. */
bool apmu_is_overrun(const struct apmu_terms *terms, s64 debt, bool was_overrun);
/* Let a group also draw on the global limit, which all traffic has put @ahead of its rate. */
void apmu_reclaim(struct apmu_standing *standing, s32 ahead, u32 burst);

enum apmu_verdict apmu_choose_wait(const struct apmu_standing *standing,
				   const struct apmu_arrival *arrival);
/* How much longer a spin or a hold should last. With 0 it is over. */
u32 apmu_spin_time(const struct apmu_standing *standing);
/* Whether a spin that began at @first_debt goes on after @spun. */
enum apmu_verdict apmu_review_spin(const struct apmu_standing *standing, s32 first_debt, u32 spun);
/* For how long a task in the kernel runs on after its @rings-th ring, from 1 to the most. */
#define APMU_MOST_RINGS		7
#define APMU_LONGEST_DEFERRAL	512000
u32 apmu_deferral(const struct apmu_terms *terms, unsigned int rings);
/* Whether a hold would cost more than it earned. The rings of such a debt do not count. */
bool apmu_debt_is_slight(const struct apmu_standing *standing);
/* Whether to preempt a task in the kernel, while @holds other CPUs hold its group's tasks. */
bool apmu_should_hold(const struct apmu_standing *standing, unsigned int holds);
/* Whether a hold that goes on began before a wait did. That can be older than the timer's wrap. */
bool apmu_hold_is_older(u32 hold_began, u32 wait_began);

/* When the queue's timer should first fire. */
u32 apmu_sleep_time(const struct apmu_standing *standing);
u32 apmu_sleep_time_after_hold(const struct apmu_standing *standing);
/* Count a sleep as it begins. With true, it counts later, if another user task has had its CPU. */
bool apmu_count_sleep(const struct apmu_standing *standing, struct apmu_queue_state *queue,
		      bool is_alone);
void apmu_count_sleep_later(struct apmu_queue_state *queue, bool is_long);
/*
 * Whether the long burst is in force from now on. @standing is restated in the burst that sleepers
 * are to wait by, which is already the short one while they earn the long one's end.
 */
bool apmu_review_burst(struct apmu_standing *standing, struct apmu_queue_state *queue, u32 now);
struct apmu_release apmu_plan_release(const struct apmu_standing *standing,
				      struct apmu_queue_state *queue, u32 now);
/* For how long a task is left alone after a sleep. */
u32 apmu_grace_after_sleep(const struct apmu_terms *terms);

/*
 * Advance an exact account of what a group is ahead, by what its tasks and the system spent in
 * @elapsed. System traffic slows the repayment, but cannot pile up a debt that the tasks would
 * wait out long after.
 */
u64 apmu_owed_after(u64 owed, u64 own, u64 system, u64 elapsed);

/* A task runs for at least this long after any wait. */
#define APMU_LEAST_GRACE	8000
#define APMU_MOST_GRACE		128000

/* A hold ends after this long, and a sleep after this long in which the debt has not fallen. */
#define APMU_LONGEST_FUTILE_WAIT	50000000

#define APMU_LONGEST_BURST	25000000

#endif /* APMU_STALL_RULES_H */
