/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef APMU_BUDGET_INTERNAL_H
#define APMU_BUDGET_INTERNAL_H

#include <linux/workqueue.h>

#include "budget.h"
#include "counter/counter.h"
#include "jobs/jobs.h"
#include "regulator.h"
#include "task/task.h"

/**
 * struct apmu_regime - what a set-up comes to, with the tasks that there are
 * @limits: the budgets that have somebody to hold
 * @meters: the counters
 * @exists: a bit for each group
 * @limited: a bit for each control group that has a limit
 * @hushed: likewise for those that are hushed, if there is a critical one
 * @critical: likewise for the critical groups
 * @has_spared_tags: a group of tasks is neither critical nor hushed
 * @job_rules: who is critical, and who keeps quiet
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
	u32 hushed;
	u32 critical;
	bool has_spared_tags;
	struct apmu_job_rules job_rules;
	u64 serials[APMU_NR_CONTROL_IDS];
	u8 control_of[APMU_NR_GROUP_IDS];
	u8 group_of[APMU_MAX_CPUS];
	u32 ways[APMU_NR_CONTROL_IDS];
};

/**
 * struct apmu_place - the group that one CPU is running
 * @tag: of its task
 * @followed: @control has a limit, or is hushed
 * @limited: it has a limit
 * @no_task: the CPU is idle or runs a kernel thread; not kept up unless @followed
 * @spinning: its task spins for its budget
 * @stale: it has had no task since the last sample
 * @group: whose monitors count its traffic
 * @control: whose limits apply
 * @ways: as last written
 */
struct apmu_place {
	u8 tag;
	bool followed;
	bool limited;
	bool no_task;
	bool spinning;
	bool stale;
	u8 group;
	u8 control;
	u32 ways;
};

/**
 * struct apmu_debts - what one control group owes its budgets
 * @unbooked: the events that are not yet in @owed: its tasks', and the system's
 * @system: all of the system's so far
 * @owed: by how many cycles it is ahead of each strict budget
 * @by_system: a bit for each budget that the system has lately used more than its tasks
 * @overruns: a bit for each budget that it exceeds
 * @blames_system: @by_system had that bit when the overrun began
 * @nr_overruns: how often it has begun to exceed one
 */
struct apmu_debts {
	u64 unbooked[2][APMU_NR_TRAFFIC];
	u64 system[APMU_NR_TRAFFIC];
	u64 owed[APMU_NR_BANDWIDTHS];
	unsigned long by_system;
	u8 overruns;
	bool blames_system;
	u64 nr_overruns;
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

/**
 * struct apmu_reads - how long groups wait for their LLC reads
 * @counters: which are held
 * @users: of those, under &apmu_budgets.reads_lock
 * @is_held_for_groups: the groups are one user
 * @claims: each CPU's
 * @marks: each CPU's when it was last settled
 * @groups: each control group's counts, the cycles that it has lost, and the most of those shown
 */
struct apmu_reads {
	struct apmu_read_counters counters;
	unsigned int users;
	bool is_held_for_groups;
	struct apmu_claim claims[APMU_MAX_CPUS][APMU_NR_READ_TERMS];
	struct apmu_read_mark marks[APMU_MAX_CPUS];
	struct apmu_group_reads {
		u64 counts[APMU_NR_READ_TERMS];
		u64 lost;
		u64 shown;
	} groups[APMU_NR_CONTROL_IDS];
};

/**
 * struct apmu_budgets - this layer's state
 * @switches: follows tasks, while there is a limit or a tag
 * @apmu: the device
 * @places: by CPU; written under @lock
 * @tags: each task's group
 * @regulator: holds groups to their limits
 * @lock: guards what follows, up to @is_changing
 * @regime: in force
 * @reads: their marks and totals
 * @occupancy: of the LLC
 * @counted_seq: lets @counted, @reads, and the meters and groups of @places be read without it
 * @counted: the events of each group, without its children's
 * @debts: each control group's
 * @booked_at: when they were last advanced, by the APMU's timer
 * @is_changing: the regulator does not have @regime yet
 * @jobs: of the critical groups
 * @troubles: with hushing them, between the last two samples
 * @sampling: judges the debts, and reads the counters before they wrap
 * @setup: in force
 * @caps: what it may hold
 * @tagged: a bit for each group that has been given a task
 * @rates: of this machine
 * @notify: calls @changed
 * @state_changed: is news for that
 * @changed: hears the news; set and called under @changed_lock
 * @changed_data: for @changed
 * @changed_lock: see @changed
 * @nr_thresholds: how many are being watched
 * @reads_lock: serialises those who claim and put the counters of @reads
 */
struct apmu_budgets {
	struct apmu_switch_watch switches;
	struct apmu *apmu;
	struct apmu_place __percpu *places;
	struct apmu_tags tags;
	struct apmu_regulator *regulator;

	raw_spinlock_t lock;
	struct apmu_regime *regime;
	struct apmu_reads reads;
	struct apmu_occupancy occupancy;
	seqcount_t counted_seq;
	u64 counted[APMU_NR_GROUP_IDS][APMU_NR_TRAFFIC];
	struct apmu_debts debts[APMU_NR_CONTROL_IDS];
	u64 booked_at;
	bool is_changing;

	struct apmu_jobs jobs;
	u32 troubles[APMU_NR_HUSH_TROUBLES];
	struct apmu_chore sampling;
	struct apmu_setup setup;
	struct apmu_budget_caps caps;
	u64 tagged;
	struct apmu_rates rates;
	struct work_struct notify;
	atomic_t state_changed;
	void (*changed)(void *data, struct apmu_budget_news news);
	void *changed_data;
	struct mutex changed_lock;	/* see above */
	atomic_t nr_thresholds;
	struct mutex reads_lock;	/* likewise */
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

/* occupancy.c: all need the lock, and counts that are settled. */
void apmu_occupancy_update(struct apmu_budgets *budgets);
void apmu_occupancy_update_if_stale(struct apmu_budgets *budgets);
/* The lines of the group @id go to @heir. Its count of fills must start again from 0. */
void apmu_occupancy_bequeath(struct apmu_budgets *budgets, int id, int heir);
u64 apmu_occupancy_bytes(struct apmu_budgets *budgets, int id);

/* reads.c. All but the last sleep. The first two nest; without a @purpose there is no sentence. */
int apmu_reads_get(struct apmu_budgets *budgets, const char *purpose, char *why);
void apmu_reads_put(struct apmu_budgets *budgets);
/* Hold the counters for the groups, or cease to, as suits the regime in force. */
void apmu_reads_follow_regime(struct apmu_budgets *budgets);
/* Cease to hold them for the groups. Returns whether they were held. */
bool apmu_reads_give_up(struct apmu_budgets *budgets);
void apmu_reads_settle(struct apmu_reads *reads, unsigned int cpu, u8 control);

/* usage.c */
/* All but the stalls. It needs the lock, and apmu_usage_update() under the same hold. */
bool apmu_usage_of(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts);
void apmu_usage_update(struct apmu_budgets *budgets);

/* floor.c */
int apmu_floor_check(struct apmu_budgets *budgets, const struct apmu_setup *setup, char *why);

/* placement.c */
int apmu_placement_init(struct apmu_budgets *budgets);
/* These need the lock. Move every CPU under @regime. */
void apmu_placement_change(struct apmu_budgets *budgets, struct apmu_regime *regime);
/* Bring &apmu_budgets.counted and &apmu_debts.unbooked up to date. */
void apmu_placement_settle(struct apmu_budgets *budgets);
/* A CPU with no task stays with the group that it ran last, but only until this is called twice. */
void apmu_placement_expire_idle(struct apmu_budgets *budgets);

/* state.c */
void apmu_state_init(struct apmu_budgets *budgets);
void apmu_state_exit(struct apmu_budgets *budgets);
/* These two need the lock. The first books the settled traffic under the limits in force. */
void apmu_state_advance(struct apmu_budgets *budgets);
void apmu_state_carry_over(struct apmu_budgets *budgets, const struct apmu_limits *from,
			   const struct apmu_limits *to);
void apmu_state_forget(struct apmu_budgets *budgets);
void apmu_state_watch(struct apmu_budgets *budgets);
void apmu_state_changed(struct apmu *apmu);
void apmu_state_send_news(struct apmu *apmu);

#endif /* APMU_BUDGET_INTERNAL_H */
