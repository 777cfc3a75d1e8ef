/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef APMU_BUDGET_INTERNAL_H
#define APMU_BUDGET_INTERNAL_H

#include <linux/workqueue.h>

#include "budget.h"
#include "counter/counter.h"
#include "enforcer.h"
#include "task/task.h"

/* A budget is checked over this many samples, which span 200 ms. */
#define APMU_WINDOW_SAMPLES	5
#define APMU_SAMPLE_NS		(40 * NSEC_PER_MSEC)

/**
 * struct apmu_regime - what a set-up comes to, with the tasks that there are
 * @limits: the budgets that have somebody to hold
 * @meters: the counters
 * @limited: a bit for each control group that has a limit
 * @control_of: each group's control group
 * @group_of: each CPU's group
 * @ways: each control group's way mask
 */
struct apmu_regime {
	struct apmu_limits limits;
	struct apmu_meters meters;
	u32 limited;
	u8 control_of[APMU_NR_GROUP_IDS];
	u8 group_of[APMU_MAX_CPUS];
	u32 ways[APMU_NR_CONTROL_IDS];
};

/**
 * struct apmu_place - the group that one CPU is running
 * @tag: of its task
 * @idle: it has no task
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
 * @charged: the low half of &apmu_budgets.charged
 */
struct apmu_sample {
	u32 time;
	u32 charged[APMU_NR_CONTROL_IDS][APMU_NR_TRAFFIC];
};

/**
 * struct apmu_budgets - this layer's state
 * @switches: follows tasks, while there is a limit or a tag
 * @apmu: the device
 * @places: by CPU; written under @lock
 * @tags: each task's group
 * @idle_is_quiet: an idle CPU stops its tick
 * @enforcer: holds groups to their limits
 * @lock: guards what follows, up to @samples
 * @regime: in force
 * @counted: the events of each group, without its children's
 * @charged: the events that were held against each control group's limits
 * @overruns: for each control group, a bit for each budget that it exceeds
 * @nr_samples: how many were taken since the limits changed
 * @samples: the last few, in a ring
 * @sampling: takes them, and reads the counters before they wrap
 * @setup: in force
 * @caps: what it may hold
 * @tagged: a bit for each group that has been given a task
 * @rates: of this machine
 * @stalls_before: each account's figures when its present group was made
 * @notify: calls @changed
 * @changed: hears of a new state; set and called under @changed_lock
 * @changed_data: for @changed
 * @changed_lock: see @changed
 */
struct apmu_budgets {
	struct apmu_switch_watch switches;
	struct apmu *apmu;
	struct apmu_place __percpu *places;
	struct apmu_tags tags;
	bool idle_is_quiet;
	struct apmu_enforcer *enforcer;

	raw_spinlock_t lock;
	struct apmu_regime *regime;
	u64 counted[APMU_NR_GROUP_IDS][APMU_NR_TRAFFIC];
	u64 charged[APMU_NR_CONTROL_IDS][APMU_NR_TRAFFIC];
	u8 overruns[APMU_NR_CONTROL_IDS];
	u64 nr_samples;
	struct apmu_sample samples[APMU_WINDOW_SAMPLES + 1];

	struct apmu_chore sampling;
	struct apmu_setup setup;
	struct apmu_budget_caps caps;
	u64 tagged;
	struct apmu_rates rates;
	struct {
		u64 count;
		u64 ns;
	} stalls_before[APMU_NR_CONTROL_IDS];
	struct work_struct notify;
	void (*changed)(void *data);
	void *changed_data;
	struct mutex changed_lock;	/* see above */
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

/* floor.c */
int apmu_floor_init(struct apmu_budgets *budgets);
int apmu_floor_check(struct apmu_budgets *budgets, const struct apmu_setup *setup, char *why);

/* placement.c */
int apmu_placement_init(struct apmu_budgets *budgets);
/* Move every CPU under @regime. Returns the one before, which nothing uses any more. */
struct apmu_regime *apmu_placement_change(struct apmu_budgets *budgets, struct apmu_regime *regime);
/* Bring &apmu_budgets.counted and &apmu_budgets.charged up to date. */
void apmu_placement_settle(struct apmu_budgets *budgets);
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
