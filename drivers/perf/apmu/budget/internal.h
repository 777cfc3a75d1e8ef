/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef APMU_BUDGET_INTERNAL_H
#define APMU_BUDGET_INTERNAL_H

#include <linux/workqueue.h>

#include "budget.h"
#include "counter/counter.h"
#include "enforcer.h"
#include "task/task.h"

/* This many samples, one in each APMU_QUIET_CHORE_NS, span a window even if one is late. */
#define APMU_WINDOW_SAMPLES	4

/**
 * struct apmu_regime - what a set-up comes to, with the tasks that there are
 * @limits: the budgets that have somebody to hold
 * @meters: the counters
 * @exists: a bit for each group
 * @limited: a bit for each control group that has a limit
 * @yielding: likewise for those of them in yield mode
 * @critical: likewise for the critical groups
 * @serials: each control group's, or 0
 * @control_of: each group's control group
 * @group_of: each CPU's group
 * @ways: each control group's way mask
 */
struct apmu_regime {
	struct apmu_limits limits;
	struct apmu_meters meters;
	u64 exists;
	u32 limited;
	u32 yielding;
	u32 critical;
	u64 serials[APMU_NR_CONTROL_IDS];
	u8 control_of[APMU_NR_GROUP_IDS];
	u8 group_of[APMU_MAX_CPUS];
	u32 ways[APMU_NR_CONTROL_IDS];
};

/**
 * struct apmu_place - the group that one CPU is running
 * @tag: of its task
 * @idle: it has no task that can be held
 * @limited: @control has a limit
 * @stale: it has been idle since the last sample
 * @group: whose monitors count its traffic
 * @control: whose limits apply
 * @ways: as last written
 */
struct apmu_place {
	u8 tag;
	bool idle;
	bool limited;
	bool stale;
	u8 group;
	u8 control;
	u32 ways;
};

/**
 * struct apmu_sample - all control groups' traffic at one time
 * @time: the APMU's timer
 * @critical_time: as &apmu_critical.cycles, up to @time
 * @onsets: as &apmu_critical.onsets
 * @charged: the low half of &apmu_budgets.charged
 */
struct apmu_sample {
	u32 time;
	u32 critical_time;
	u32 onsets;
	u32 charged[APMU_NR_CONTROL_IDS][APMU_NR_TRAFFIC];
};

/* With more of them runnable at once, the others are noticed when they are next switched in. */
#define APMU_MOST_CRITICAL_TASKS	256

/* With more critical tasks in timed sleeps, the others yield only once those have woken. */
#define APMU_NR_FOREWARNINGS		16

/**
 * struct apmu_forewarning - a critical task in a timed sleep
 * @timer: fires shortly before the task's own, on the same CPU
 * @budgets: whose lock guards what follows
 * @task: only compared, never followed
 * @given: @timer has fired, and @task counts as runnable
 */
struct apmu_forewarning {
	struct hrtimer timer;
	struct apmu_budgets *budgets;
	const struct task_struct *task;
	bool given;
};

/**
 * struct apmu_critical - the critical tasks that are runnable
 * @watch: hears of them
 * @tags: a bit for each tag that makes a task critical; read without the lock
 * @own_tags: likewise for each that decides, whatever the task's CPU
 * @cpus: where the other tasks are critical; likewise
 * @nr: how many of @tasks there are
 * @since: the APMU's timer when @nr last rose from 0
 * @cycles: for how long before that @nr was not 0
 * @onsets: how often it has risen from 0
 * @forewarned: a bit for each of @forewarnings that is in use
 * @tasks: only compared, never followed
 * @forewarnings: of tasks that will join @tasks
 */
struct apmu_critical {
	struct apmu_runnable_watch watch;
	u64 tags;
	u64 own_tags;
	u32 cpus;
	unsigned int nr;
	u32 since;
	u32 cycles;
	u32 onsets;
	unsigned long forewarned;
	const struct task_struct *tasks[APMU_MOST_CRITICAL_TASKS];
	struct apmu_forewarning forewarnings[APMU_NR_FOREWARNINGS];
};

/**
 * struct apmu_way_user - what a group does in one way of the LLC, while that is refilled once
 * @fills: in the unit of &apmu_occupancy.shares
 * @hits: likewise
 * @hits_per_line: of its own, in 256ths
 * @weight: how likely the next victim is one of its lines, against the other groups' weights
 */
struct apmu_way_user {
	u64 fills;
	u64 hits;
	u32 hits_per_line;
	u32 weight;
};

/**
 * struct apmu_occupancy - whose lines the LLC is thought to hold
 * @pending: all groups' fills since the last estimate
 * @holders: a bit for each group that may have a share
 * @seen: each group's counts at the last estimate
 * @shares: of each way, in units of 2^-24
 * @users: of the way that is being worked out
 */
struct apmu_occupancy {
	u64 pending;
	DECLARE_BITMAP(holders, APMU_NR_GROUP_IDS);
	u64 seen[APMU_NR_GROUP_IDS][APMU_NR_TRAFFIC];
	u32 shares[APMU_NR_GROUP_IDS][APMU_MAX_WAYS];
	struct apmu_way_user users[APMU_NR_GROUP_IDS];
};

enum { APMU_LATENCY_CYCLES, APMU_LATENCY_READS, APMU_NR_LATENCY_METERS };

/**
 * struct apmu_latencies - how long groups wait for their LLC reads, while somebody asks
 * @users: how many do, under &apmu_budgets.latency_lock
 * @meters: each CPU's
 * @totals: each control group's
 */
struct apmu_latencies {
	unsigned int users;
	struct apmu_meter meters[APMU_MAX_CPUS][APMU_NR_LATENCY_METERS];
	u64 totals[APMU_NR_CONTROL_IDS][APMU_NR_LATENCY_METERS];
};

/**
 * struct apmu_budgets - this layer's state
 * @switches: follows tasks, while there is a limit or a tag
 * @apmu: the device
 * @places: by CPU; written under @lock
 * @tags: each task's group
 * @enforcer: holds groups to their limits
 * @lock: guards what follows, up to @samples
 * @regime: in force
 * @latencies: or NULL
 * @critical: the runnable tasks of critical groups
 * @occupancy: of the LLC
 * @counted: the events of each group, without its children's
 * @charged: the events that were held against each control group's limits
 * @overruns: for each control group, a bit for each budget that it exceeds
 * @nr_overruns: how often each has begun to exceed one
 * @nr_samples: how many were taken since the limits changed
 * @samples: the last few, in a ring
 * @sampling: takes them, and reads the counters before they wrap
 * @setup: in force
 * @caps: what it may hold
 * @tagged: a bit for each group that has been given a task
 * @rates: of this machine
 * @notify: calls @changed
 * @changed: hears of a new state; set and called under @changed_lock
 * @changed_data: for @changed
 * @changed_lock: see @changed
 * @nr_thresholds: how many are being watched
 * @latency_lock: serialises those who set @latencies
 */
struct apmu_budgets {
	struct apmu_switch_watch switches;
	struct apmu *apmu;
	struct apmu_place __percpu *places;
	struct apmu_tags tags;
	struct apmu_enforcer *enforcer;

	raw_spinlock_t lock;
	struct apmu_regime *regime;
	struct apmu_latencies *latencies;
	struct apmu_critical critical;
	struct apmu_occupancy occupancy;
	u64 counted[APMU_NR_GROUP_IDS][APMU_NR_TRAFFIC];
	u64 charged[APMU_NR_CONTROL_IDS][APMU_NR_TRAFFIC];
	u8 overruns[APMU_NR_CONTROL_IDS];
	u64 nr_overruns[APMU_NR_CONTROL_IDS];
	u64 nr_samples;
	struct apmu_sample samples[APMU_WINDOW_SAMPLES + 1];

	struct apmu_chore sampling;
	struct apmu_setup setup;
	struct apmu_budget_caps caps;
	u64 tagged;
	struct apmu_rates rates;
	struct work_struct notify;
	void (*changed)(void *data);
	void *changed_data;
	struct mutex changed_lock;	/* see above */
	atomic_t nr_thresholds;
	struct mutex latency_lock;	/* likewise */
};

/* setup.c */
void apmu_setup_init(struct apmu_setup *setup, const struct apmu_budget_caps *caps);
bool apmu_setup_has_budget(const struct apmu_setup *setup);

/* regime.c: all but the meters, for which it fills in @needs. Arithmetic alone. */
int apmu_regime_plan(struct apmu_regime *regime, const struct apmu_setup *setup, u64 tagged,
		     const struct apmu_rates *rates, struct apmu_meter_needs *needs, char *why);

/* meters.c */
extern const u8 apmu_traffic_events[APMU_NR_TRAFFIC];
int apmu_meters_get(struct apmu *apmu, struct apmu_meters *meters,
		    const struct apmu_meter_needs *needs, char *why);
void apmu_meters_put(struct apmu_meters *meters);

/* Returns what @meter has counted since the last call. */
u32 apmu_meter_advance(struct apmu_meter *meter);

/* critical.c. Starting can fail, and does nothing if no group needs it. */
int apmu_critical_start(struct apmu_budgets *budgets, const struct apmu_regime *regime);
void apmu_critical_stop(struct apmu_budgets *budgets);
/* These three need the lock. The first takes up the regime in force. */
void apmu_critical_follow_regime(struct apmu_budgets *budgets);
u32 apmu_critical_time(struct apmu_budgets *budgets, u32 now);
void apmu_critical_set(struct apmu_budgets *budgets, const struct task_struct *task, bool runnable);
/* @task is running, and its group may have changed. */
void apmu_critical_review(struct apmu_budgets *budgets, struct task_struct *task);

/* forewarning.c. Cancelling waits for the timers; the three after it need the lock. */
void apmu_forewarnings_init(struct apmu_budgets *budgets);
bool apmu_has_forewarning(struct apmu_budgets *budgets, const struct task_struct *task);
void apmu_forewarnings_cancel(struct apmu_budgets *budgets);
void apmu_forewarning_plan(struct apmu_budgets *budgets, const struct task_struct *task,
			   ktime_t wakes);
void apmu_forewarning_drop(struct apmu_budgets *budgets, const struct task_struct *task);
void apmu_forewarnings_expire(struct apmu_budgets *budgets);

/* occupancy.c: all need the lock, and counts that are settled. */
void apmu_occupancy_update(struct apmu_budgets *budgets);
void apmu_occupancy_update_if_stale(struct apmu_budgets *budgets);
/* The lines of the group @id go to @heir. Its count of fills must start again from 0. */
void apmu_occupancy_bequeath(struct apmu_budgets *budgets, int id, int heir);
u64 apmu_occupancy_bytes(struct apmu_budgets *budgets, int id);

/* latency.c. The first two sleep, and nest. */
int apmu_latencies_get(struct apmu_budgets *budgets, char *why);
void apmu_latencies_put(struct apmu_budgets *budgets);
void apmu_latencies_settle(struct apmu_latencies *latencies, unsigned int cpu, u8 control);

/* usage.c */
/* All but the stalls. It needs the lock, and apmu_usage_update() under the same hold. */
bool apmu_usage_of(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts);
void apmu_usage_update(struct apmu_budgets *budgets);

/* floor.c */
int apmu_floor_init(struct apmu_budgets *budgets);
int apmu_floor_check(struct apmu_budgets *budgets, const struct apmu_setup *setup, char *why);

/* placement.c */
int apmu_placement_init(struct apmu_budgets *budgets);
/* Move every CPU under @regime. Returns the one before, which nothing uses any more. */
struct apmu_regime *apmu_placement_change(struct apmu_budgets *budgets, struct apmu_regime *regime);
/* Bring &apmu_budgets.counted and &apmu_budgets.charged up to date. */
void apmu_placement_settle(struct apmu_budgets *budgets);
/* The cycles in which @limit earns @events, which has a count for each kind. */
u64 apmu_limit_cycles(const struct apmu_limit *limit, const u64 *events);
/* All traffic of @limit's group, in the cycles that earn it. Interrupts must be off. */
u32 apmu_placement_spent(struct apmu_budgets *budgets, const struct apmu_limit *limit);
/* An idle CPU stays with the group that it ran last, but only until this is called twice. */
void apmu_placement_expire_idle(struct apmu_budgets *budgets);

/* state.c */
void apmu_state_init(struct apmu_budgets *budgets);
void apmu_state_exit(struct apmu_budgets *budgets);
/* Call it under the lock when the limits change, and apmu_state_watch() after that. */
void apmu_state_forget(struct apmu_budgets *budgets);
void apmu_state_watch(struct apmu_budgets *budgets);
void apmu_state_changed(struct apmu *apmu);

#endif /* APMU_BUDGET_INTERNAL_H */
