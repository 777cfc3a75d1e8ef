/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Groups of tasks and CPUs, their budgets and way masks, and what they have used.
 *
 * All that users set is one plain value, a set-up. To change anything, copy the
 * one in force, edit the copy and apply it: it takes effect whole or not at all.
 * Only which tasks are in a group is kept apart, since forks change that too.
 *
 * A task's own group wins, then its cgroup's, and then its CPU's.
 * A monitoring group counts some of its parent's tasks and CPUs apart.
 *
 * The caller serialises all calls, and they may sleep. A function that takes @why
 * puts a sentence of up to APMU_TEXT_SIZE bytes there when it refuses.
 */
#ifndef APMU_BUDGET_H
#define APMU_BUDGET_H

#include <linux/apmu.h>
#include <linux/cpumask.h>
#include <linux/limits.h>

#include "apmu.h"
#include "limits.h"
#include "task/task.h"

/* Ids: the default group, then the other control groups, then the monitoring groups. */
#define APMU_DEFAULT_GROUP	0
#define APMU_MAX_GROUPS		16
#define APMU_NR_CONTROL_IDS	(APMU_MAX_GROUPS + 1)
#define APMU_NR_GROUP_IDS	64
#define APMU_NO_PARENT		(-1)

#define APMU_GROUP_NAME_SIZE	(NAME_MAX + 1)

/* The events that budgets put weights on. */
enum apmu_traffic {
	APMU_LLC_READS,
	APMU_LLC_WRITES,
	APMU_MEM_READS,
	APMU_MEM_WRITES,
	APMU_NR_TRAFFIC
};

/* When a group's budgets apply. */
enum apmu_budget_mode {
	APMU_MODE_STRICT,	/* always */
	APMU_MODE_RECLAIM,	/* while the global limit is exceeded */
	APMU_MODE_YIELD,	/* while a critical task is runnable */
	APMU_NR_MODES
};

/* The greatest &apmu_group.lead_us, and the range of &apmu_group.job_limit_us. */
#define APMU_MAX_LEAD_US		20000
#define APMU_MIN_JOB_LIMIT_US		100
#define APMU_MAX_JOB_LIMIT_US		100000
/* The greatest &apmu_group.slack_us and &apmu_group.deadline_us. */
#define APMU_MAX_SLACK_US		100000
#define APMU_MAX_DEADLINE_US		10000000

/* Weights and the sustainable rate are kept in ten-thousandths. */
#define APMU_TOKEN		10000

/**
 * struct apmu_group - tasks and CPUs that share their limits
 * @serial: 0 if there is no such group. An id is used again, a serial never.
 * @parent: a monitoring group's control group, else %APMU_NO_PARENT
 * @name: any text; the default group's is "default"
 * @cpus: every possible CPU is in one control group, and in at most one of its children
 * @schemata: a control group's limits
 * @burst_us: how much unused budget it may save up
 * @burst_is_set: the user chose @burst_us, so the driver must not lengthen it
 * @lead_us: how long before a foreseen job of its own the hush begins; 0 to learn that
 * @job_limit_us: a job of its own that lasts longer ends the hush
 * @slack_us: how much a job of its own may lose to others before they are hushed
 * @deadline_us: a job of its own with a longer response is late; 0 for none
 * @mode: when its budgets apply
 * @hush: its CPUs fall silent for the jobs of critical groups
 * @by_bucket: the cores' token buckets hold it to them, and not interrupts
 * @critical: other groups yield to its tasks
 * @exclusive: no other group may share its ways; whoever edits a set-up sees to that
 * @from_filesystem: a client of the resctrl filesystem made it, and will remove it
 */
struct apmu_group {
	u64 serial;
	int parent;
	char name[APMU_GROUP_NAME_SIZE];
	struct cpumask cpus;
	struct apmu_schemata schemata;
	u32 burst_us;
	bool burst_is_set;
	u32 lead_us;
	u32 job_limit_us;
	u32 slack_us;
	u32 deadline_us;
	enum apmu_budget_mode mode;
	bool hush;
	bool by_bucket;
	bool critical;
	bool exclusive;
	bool from_filesystem;
};

/**
 * struct apmu_setup - all groups and settings. It is too large for the stack.
 * @groups: by id
 * @fresh: what a new group starts as
 * @cgroups: those whose tasks are in a control group, with that group's id as the tag
 * @last_serial: of the newest group
 * @global_limit: for groups in reclaim mode
 * @weights: the tokens that each kind of event costs under ACT
 * @sustainable_rate: the tokens in 1000 cycles that are 100% of ACT
 * @period: the cycles between the regulator's passes
 * @read_costs: from which lost time is worked out
 */
struct apmu_setup {
	struct apmu_group groups[APMU_NR_GROUP_IDS];
	struct apmu_group fresh;
	struct apmu_cgroup_tags cgroups;
	u64 last_serial;
	struct apmu_schemata global_limit;
	u32 weights[APMU_NR_TRAFFIC];
	u32 sustainable_rate;
	u32 period;
	struct apmu_read_costs read_costs;
};

/* The control group of the group @id, which is @id itself unless it is a monitoring group. */
static inline int apmu_control_of(const struct apmu_setup *setup, int id)
{
	return id < APMU_NR_CONTROL_IDS ? id : setup->groups[id].parent;
}

/* With %APMU_NO_PARENT these two are about control groups. They return the id, or an error. */
int apmu_group_find(const struct apmu_setup *setup, int parent, const char *name);
/* The caller has checked that @name fits, and is one that users may choose. */
int apmu_group_create(struct apmu_setup *setup, int parent, const char *name, char *why);
/* Its children go too. CPUs, and tasks once this is applied, fall to the group above. */
void apmu_group_delete(struct apmu_setup *setup, int id);
/* @cpus leave the groups that they were in, and those left out fall to the group above. */
int apmu_group_set_cpus(struct apmu_setup *setup, int id, const struct cpumask *cpus, char *why);

/**
 * struct apmu_budget_caps - what a set-up may hold on this machine
 * @schemata: the ranges of budgets, and the ways. See also apmu_budgets_floor().
 * @burst_us: the range of &apmu_group.burst_us
 * @default_burst_us: a new group's
 * @period: the range of &apmu_setup.period
 * @weight: of each of &apmu_setup.weights
 * @sustainable_rate: of &apmu_setup.sustainable_rate
 * @way_bytes: the size of one way of the LLC
 * @by_bucket: &apmu_group.by_bucket may be set
 */
struct apmu_budget_caps {
	struct apmu_schemata_limits schemata;
	struct apmu_range burst_us;
	u32 default_burst_us;
	struct apmu_range period;
	struct apmu_range weight;
	struct apmu_range sustainable_rate;
	u32 way_bytes;
	bool by_bucket;
};

int apmu_budgets_init(struct apmu *apmu);
const struct apmu_budget_caps *apmu_budgets_caps(struct apmu *apmu);
/* The set-up in force. */
const struct apmu_setup *apmu_budgets_setup(struct apmu *apmu);

/**
 * apmu_budgets_floor() - the least budget that holds on this machine
 * @apmu: the device
 * @setup: gives the weights
 * @resource: a bandwidth
 * @group: whose it is. With &apmu_setup.fresh, this is min_bandwidth.
 *
 * Where idle CPUs keep their tick, nothing can stop that traffic. A token bucket
 * can, but must leave the CPU time for other things.
 *
 * Return: a budget. apmu_budgets_apply() refuses less with -ERANGE.
 */
u32 apmu_budgets_floor(struct apmu *apmu, const struct apmu_setup *setup,
		       enum apmu_resource resource, const struct apmu_group *group);

/**
 * apmu_budgets_apply() - put a set-up in force
 * @apmu: the device; nothing changes on failure
 * @setup: an edited copy of the one in force, with every value within the caps
 * @revive: the user has just asked for a budget, so a dead regulator must start
 *          again. Other changes go through without it.
 * @why: for a refusal
 *
 * Return: 0 or a negative error number.
 */
int apmu_budgets_apply(struct apmu *apmu, const struct apmu_setup *setup, bool revive, char *why);

/* Move one thread to the group @id. A group's first can fail, for want of counters. */
int apmu_budgets_move_task(struct apmu *apmu, struct task_struct *task, int id, char *why);
/* The id that @task was moved to or has inherited. This one does not sleep. */
int apmu_budgets_task_group(struct apmu *apmu, struct task_struct *task);

/*
 * A group's totals since it was made, its children's included. Returns false for the
 * default group while nothing claims counters: only the stalls are known then.
 */
bool apmu_budgets_usage(struct apmu *apmu, int id, struct apmu_group_counts *counts);

/* The bytes of those totals alone. It takes no lock that a task switch needs. */
bool apmu_budgets_traffic(struct apmu *apmu, int id, struct apmu_group_counts *counts);
/* How many waits a control group's tasks have ended, and their total length. */
void apmu_budgets_stalls(struct apmu *apmu, int id, u64 *count, u64 *ns);
/* What a control group's budgets were charged while none of its tasks ran. */
void apmu_budgets_system_traffic(struct apmu *apmu, int id, u64 events[APMU_NR_TRAFFIC]);
/* The cycles that a control group has lost to others. Returns whether they are being counted. */
bool apmu_budgets_lost_time(struct apmu *apmu, int id, u64 *cycles);
/* Its burst in force, which can be longer than &apmu_group.burst_us. */
u32 apmu_budgets_burst_us(struct apmu *apmu, int id);

#define APMU_NR_JOB_BINS	26

/* The upper bound of a bin of jobs: 10, 20, 30, 50, 70, 100 and so on. The last has none. */
static inline u32 apmu_job_bin_us(unsigned int bin)
{
	static const u8 steps[] = { 10, 20, 30, 50, 70 };
	u32 us = steps[bin % ARRAY_SIZE(steps)];

	for (; bin >= ARRAY_SIZE(steps); bin -= ARRAY_SIZE(steps))
		us *= 10;

	return us;
}

/**
 * struct apmu_job_times - one time of each job
 * @total: in cycles
 * @worst: likewise
 * @bins: how many jobs fell into each
 */
struct apmu_job_times {
	u64 total;
	u64 worst;
	u64 bins[APMU_NR_JOB_BINS];
};

/**
 * struct apmu_job_stats - a critical group's jobs that have ended
 * @jobs: how many there were
 * @foreseen: for how many of them the others were quiet before the release
 * @too_long: how many outlasted &apmu_group.job_limit_us
 * @late: how many missed &apmu_group.deadline_us
 * @over_slack: how many lost more than &apmu_group.slack_us
 * @unrecorded: the wake-ups for which the recorder had no room
 * @response: from the release to the end
 * @lost: to others in the memory system
 * @lead: in force, in cycles
 * @counts_lost: lost time is being counted
 */
struct apmu_job_stats {
	u64 jobs;
	u64 foreseen;
	u64 too_long;
	u64 late;
	u64 over_slack;
	u64 unrecorded;
	struct apmu_job_times response;
	struct apmu_job_times lost;
	u32 lead;
	bool counts_lost;
};

void apmu_budgets_job_stats(struct apmu *apmu, int id, struct apmu_job_stats *stats);
void apmu_budgets_reset_job_stats(struct apmu *apmu, int id);

struct apmu_alerts;
struct file;
struct poll_table_struct;

/* The alerts of one threshold. These four need no serialising. Returns an ERR_PTR() or them. */
struct apmu_alerts *apmu_alerts_open(struct apmu *apmu, const struct apmu_threshold *threshold,
				     char *why);
void apmu_alerts_close(struct apmu_alerts *alerts);
/* Takes the oldest. Returns 1, 0 once the group has gone, -EAGAIN or -ERESTARTSYS. */
int apmu_alerts_read(struct apmu_alerts *alerts, struct apmu_alert *alert, bool wait);
__poll_t apmu_alerts_poll(struct apmu_alerts *alerts, struct file *file,
			  struct poll_table_struct *table);

/* The records of late jobs. These need no serialising. The position of the oldest or the next: */
u64 apmu_late_jobs_position(struct apmu *apmu, bool oldest);
/* Takes the oldest from *@position on, and advances that. Returns 0, -EAGAIN or -ERESTARTSYS. */
int apmu_late_jobs_read(struct apmu *apmu, u64 *position, struct apmu_job *job, bool wait);
__poll_t apmu_late_jobs_poll(struct apmu *apmu, u64 position, struct file *file,
			     struct poll_table_struct *table);

/* Print "idle", "enforced" or "not enforced: <cause>", and a newline. Returns as scnprintf(). */
int apmu_budgets_print_state(struct apmu *apmu, char *buf, size_t size);
/* Whether the control group @id has a budget, and it holds. */
bool apmu_budgets_hold(struct apmu *apmu, int id);
/* How often it has begun to exceed one. */
u64 apmu_budgets_overruns(struct apmu *apmu, int id);

/**
 * struct apmu_budget_news - what has happened since the last call
 * @state_changed: the text of apmu_budgets_print_state() has changed
 * @late_groups: a bit for each that has had a job that was late or lost too much
 */
struct apmu_budget_news {
	bool state_changed;
	unsigned long late_groups;
};

/*
 * Have @changed called whenever there is news. It runs in a work item, and
 * must not take the caller's lock. With NULL, no call is running on return.
 */
void apmu_budgets_on_change(struct apmu *apmu,
			    void (*changed)(void *data, struct apmu_budget_news news), void *data);

#endif /* APMU_BUDGET_H */
