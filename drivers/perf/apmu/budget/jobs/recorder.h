/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder: where each job's time goes.
 *
 * From its release on, a job is waking up, running, preempted or blocked. At each change the
 * recorder reads the time and its CPU's counters. What the CPU lost to others is taken out of the
 * first two, so the five parts add up to the response. Times are in APMU cycles.
 *
 * The way from a wake-up to the task's work misses the L1 at every line, and is part of the
 * response. So there the recorder only takes readings, and writes them up at its next call.
 *
 * All of this runs under &apmu_jobs.lock.
 */
#ifndef APMU_RECORDER_H
#define APMU_RECORDER_H

#include "budget/budget.h"
#include "culprits.h"
#include "late_jobs.h"

/* The jobs of this many tasks can be under way. Any more are only counted, as unrecorded. */
#define APMU_MOST_RECORDED	32

enum apmu_job_phase {
	APMU_JOB_WAKING,
	APMU_JOB_RUNNING,
	APMU_JOB_PREEMPTED,
	APMU_JOB_BLOCKED,
	APMU_NR_JOB_PHASES,
	APMU_JOB_ENDED = APMU_NR_JOB_PHASES
};

/**
 * struct apmu_job_terms - what a critical group's set-up says of its jobs
 * @lead: of the hush, or 0 to learn it
 * @limit: the longest hushed job
 * @slack: what a job may lose to others, or 0
 * @deadline: its longest response, or 0
 */
struct apmu_job_terms {
	u32 lead;
	u32 limit;
	u32 slack;
	u64 deadline;
};

/**
 * struct apmu_job_tally - one job so far
 * @release: when it began
 * @spent: in each phase, without @lost
 * @lost: to others in the memory system
 * @llc_reads: its L1 misses
 * @mem_reads: those that missed the LLC too
 * @longest: wait while it was preempted, and while it was blocked
 * @is_start: it is the start of a program, and no job
 * @was_foreseen: the quiet had begun at its wake-up
 */
struct apmu_job_tally {
	u64 release;
	u64 spent[APMU_NR_JOB_PHASES];
	u64 lost;
	u64 llc_reads;
	u64 mem_reads;
	u64 longest[2];
	bool is_start;
	bool was_foreseen;
};

/**
 * struct apmu_job_notes - what the recorder knows of one task
 * @phase: of its job
 * @cpu: where that is
 * @group: whose it is
 * @since: when @phase began
 * @waking: for how long the task was waking before that, if @reads are from the wake-up
 * @reads: @cpu's counters
 * @timer: when the timer that is to release its next job expires, or 0
 * @exec_id: the task's at the release
 * @sleeps: the task's count of them when it blocked
 * @job: the present or last one
 * @usual: running means of its jobs that were in time
 * @blamed: who ended each of &apmu_job_tally.longest
 * @logs: the other CPUs' at the release
 */
struct apmu_job_notes {
	enum apmu_job_phase phase;
	u8 cpu;
	u8 group;
	u64 since;
	u64 waking;
	struct apmu_read_mark reads;
	u64 timer;
	u64 exec_id;
	unsigned long sleeps;
	struct apmu_job_tally job;
	struct apmu_usual_job {
		u64 waking;
		u64 running;
		u64 llc_reads;
		u64 mem_reads;
	} usual;
	struct apmu_job_task blamed[2];
	struct apmu_log_marks logs;
};

/**
 * struct apmu_wake_up - how a critical task has become runnable
 * @at: when
 * @group: the task's
 * @is_seen: it was woken, and not found running or newly forked
 * @was_foreseen: the quiet had begun
 */
struct apmu_wake_up {
	u64 at;
	u8 group;
	bool is_seen;
	bool was_foreseen;
};

/**
 * struct apmu_fresh_readings - what is not written up yet
 * @pid: whose wake-up they are of, or 0
 * @cpu: as in the notes, as are @reads, @exec_id, @sleeps and @logs
 * @has_cpu: the task has got that CPU
 * @switched_in: then, by the low half of the timer
 * @wake_up: itself
 * @reads: at the wake-up
 * @exec_id: likewise
 * @sleeps: likewise
 * @logs: likewise
 */
struct apmu_fresh_readings {
	pid_t pid;
	u8 cpu;
	bool has_cpu;
	u32 switched_in;
	struct apmu_wake_up wake_up;
	struct apmu_read_mark reads;
	u64 exec_id;
	unsigned long sleeps;
	struct apmu_log_marks logs;
};

/**
 * struct apmu_recorder - the state
 * @counters: of lost time
 * @terms: each group's
 * @culprits: the logs
 * @fresh: of the last wake-up
 * @pids: whose each of @notes are, or 0
 * @notes: of the tasks that have had a job last
 * @stats: each group's; read without the lock
 * @record: where a late job's is put together
 * @late: the records
 */
struct apmu_recorder {
	const struct apmu_read_counters *counters;
	const struct apmu_job_terms *terms;
	struct apmu_culprits culprits;
	struct apmu_fresh_readings fresh;
	pid_t pids[APMU_MOST_RECORDED];
	struct apmu_job_notes notes[APMU_MOST_RECORDED];
	struct apmu_job_stats stats[APMU_NR_CONTROL_IDS];
	struct apmu_job record;
	struct apmu_late_jobs late;
};

/* A job begins, or a blocked one goes on. @waker is NULL for an interrupt. */
void apmu_record_wake_up(struct apmu_recorder *recorder, const struct task_struct *task,
			 struct apmu_wake_up wake_up, const struct task_struct *waker);
/* @task gets this CPU from @prev. */
void apmu_record_switch_in(struct apmu_recorder *recorder, const struct task_struct *task,
			   const struct task_struct *prev);
/* The notes of a task that is runnable, or NULL if there was no room. */
struct apmu_job_notes *apmu_notes_of(struct apmu_recorder *recorder, pid_t pid);
/* @task loses this CPU, and its job goes into @phase. */
void apmu_record_switch_out(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
			    const struct task_struct *task, enum apmu_job_phase phase);
/* The block that has just begun is the job's end. Returns whether it lost more than its slack. */
bool apmu_record_end(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
		     const struct task_struct *task);
void apmu_recorder_forget(struct apmu_recorder *recorder, struct apmu_job_notes *notes);

#endif /* APMU_RECORDER_H */
