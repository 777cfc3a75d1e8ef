/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jobs of critical groups, and the quiet that others keep for them.
 *
 * A job lasts from a critical task's release until it sleeps, or SCHED_DEADLINE throttles it.
 * A sleep for a lock ends the quiet, but for the recorder the job goes on afterwards.
 * Times are in APMU cycles. forecast.h has the theory.
 */
#ifndef APMU_JOBS_H
#define APMU_JOBS_H

#include "budget/regulator.h"
#include "forecast.h"
#include "recorder.h"
#include "task/task.h"

/* With more of them runnable at once, the others are noticed when they are next switched in. */
#define APMU_MOST_JOBS		256
/* The releases of this many tasks are foreseen: of those that ran last. */
#define APMU_MOST_FORECASTS	16

/**
 * struct apmu_job_rules - what a set-up says about jobs
 * @tags: a bit for each tag that makes a task critical
 * @own_tags: likewise for each that decides, whatever the task's CPU
 * @cpus: where the other tasks are critical
 * @hushed_cpus: where hushed tasks can run
 * @yields: some group is in yield mode
 * @yields_in_hush: one of those is not hushed
 * @logs_switches: some critical group has a deadline or slack
 * @terms: each critical group's
 */
struct apmu_job_rules {
	u64 tags;
	u64 own_tags;
	u32 cpus;
	u32 hushed_cpus;
	bool yields;
	bool yields_in_hush;
	bool logs_switches;
	struct apmu_job_terms terms[APMU_NR_CONTROL_IDS];
};

/**
 * struct apmu_critical_task - what is known of one. The tasks are only compared, never followed.
 * @task: which it is
 * @sender: the ordinary task that last released it, or NULL
 * @release: of its present or last job
 * @pid: of @task
 * @cpu: where it runs, or last ran
 * @sender_cpu: where @sender did
 * @group: its control group
 * @prio: as &task_struct.normal_prio; for a kernel thread, that of an ordinary task
 * @was_foreseen: the quiet had begun at @release
 */
struct apmu_critical_task {
	const struct task_struct *task;
	const struct task_struct *sender;
	u64 release;
	pid_t pid;
	u8 cpu;
	u8 sender_cpu;
	u8 group;
	s16 prio;
	bool was_foreseen;
};

/**
 * struct apmu_sleeping_task - a critical task between jobs
 * @known: as of its last release
 * @was_blocked: its last sleep was within a job
 * @call: the system call in which its last job ended
 * @forecast: of its next release
 */
struct apmu_sleeping_task {
	struct apmu_critical_task known;
	bool was_blocked;
	int call;
	struct apmu_forecast forecast;
};

enum apmu_hush_trouble { APMU_JOB_TOO_LONG, APMU_NO_GAPS, APMU_OVER_SLACK, APMU_NR_HUSH_TROUBLES };

/**
 * struct apmu_busy_time - what has been lost since no critical task was last runnable
 * @since: that time
 * @lost_before: by the first job until then
 * @cpus: that have had a job with slack
 * @reads: their counters when they got it
 */
struct apmu_busy_time {
	u64 since;
	u64 lost_before;
	unsigned long cpus;
	struct apmu_read_mark reads[APMU_MAX_CPUS];
};

/**
 * struct apmu_jobs - the state
 * @watch: hears of tasks
 * @apmu: the device
 * @regulator: rings the doorbells when the quiet begins
 * @tags: each task's
 * @rules: in force; the first three are read without the lock
 * @lock: guards what follows. A critical wake-up takes it, so users' reads must not.
 * @nr: how many of @runnable there are
 * @sender: the last that released a job; read without the lock
 * @group: whose job the quiet is for
 * @is_for_job: that job has begun
 * @is_hush: the quiet has CPUs
 * @is_look: it is only planned, and at @from the job's slack decides
 * @is_late: it begins too late for idle CPUs to fall silent in time
 * @staying: as &apmu_quiet.staying
 * @turn: the CPU that last had a turn in a gap
 * @reserved: as &apmu_quiet.reserved
 * @from: when the quiet begins, or 0 if none is planned
 * @until: when it ends
 * @gap_end: the earliest that the next may begin
 * @lead: as learnt
 * @loss_rate: of the last job with slack, while the others ran
 * @gaps: what the others are owed
 * @troubles: for each kind, a bit for each group that has had it since it was last asked
 * @busy: for slack
 * @runnable: the tasks that are in a job
 * @sleeping: those that lately were, or with no task
 * @recorder: measures the jobs
 */
struct apmu_jobs {
	struct apmu_runnable_watch watch;
	struct apmu *apmu;
	struct apmu_regulator *regulator;
	const struct apmu_tags *tags;
	struct apmu_job_rules rules;
	raw_spinlock_t lock;
	unsigned int nr;
	const struct task_struct *sender;
	u8 group;
	bool is_for_job;
	bool is_hush;
	bool is_look;
	bool is_late;
	u32 staying;
	u8 turn;
	u32 reserved;
	u64 from;
	u64 until;
	u64 gap_end;
	u32 lead;
	u32 loss_rate;
	struct apmu_gaps gaps;
	u32 troubles[APMU_NR_HUSH_TROUBLES];
	struct apmu_busy_time busy;
	struct apmu_critical_task runnable[APMU_MOST_JOBS];
	struct apmu_sleeping_task sleeping[APMU_MOST_FORECASTS];
	struct apmu_recorder recorder;
};

int apmu_jobs_init(struct apmu_jobs *jobs, const struct apmu_read_counters *counters,
		   struct apmu_regulator *regulator, const struct apmu_tags *tags);
/* These two sleep. Starting can fail, and does nothing the second time. */
int apmu_jobs_start(struct apmu_jobs *jobs);
void apmu_jobs_stop(struct apmu_jobs *jobs);

/* The rest work in any context. */
void apmu_jobs_set_rules(struct apmu_jobs *jobs, const struct apmu_job_rules *rules);
/* @task is running, and its group may have changed. */
void apmu_jobs_review(struct apmu_jobs *jobs, struct task_struct *task);
/* Plan the quiet afresh. With @troubles, take those that there have been. */
void apmu_jobs_refresh(struct apmu_jobs *jobs, u32 troubles[APMU_NR_HUSH_TROUBLES]);
void apmu_jobs_reset_stats(struct apmu_jobs *jobs, int id);

/* quiet_plan.c. These need the lock. */
void apmu_plan_for_new_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job);
void apmu_learn_loss_rate(struct apmu_jobs *jobs, const struct apmu_critical_task *job, u64 now);
void apmu_plan_quiet(struct apmu_jobs *jobs, u64 now);

#endif /* APMU_JOBS_H */
