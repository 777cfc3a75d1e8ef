/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which processes used the memory system during a job.
 *
 * Each CPU logs its task switches, with the readings of its counters. A job notes where each log
 * stands at its release. Only a late job pays for reading them. Interrupts must be off.
 */
#ifndef APMU_CULPRITS_H
#define APMU_CULPRITS_H

#include <linux/apmu.h>
#include <linux/cache.h>
#include <linux/sched.h>

#include "budget/read_marks.h"

/* A job sees only the last this many switches of each CPU. */
#define APMU_LOGGED_SWITCHES	64

/**
 * struct apmu_switch_log - one CPU's. Others read it without a lock.
 * @running: its task, or NULL if that is not known
 * @nr: how many switches have been logged
 * @switches: each with the task that left, and the counters at that time
 */
struct apmu_switch_log {
	const struct task_struct *running;
	u32 nr;
	struct apmu_logged_switch {
		struct apmu_read_mark reads;
		pid_t pid;
		char name[TASK_COMM_LEN];
	} switches[APMU_LOGGED_SWITCHES];
};

/**
 * struct apmu_log_marks - where the logs stood at one moment
 * @cpus: whose logs are marked
 * @of_cpu: each one's number of switches, and its counters
 */
struct apmu_log_marks {
	unsigned long cpus;
	struct {
		u32 nr;
		struct apmu_read_mark reads;
	} of_cpu[APMU_MAX_CPUS];
};

struct apmu_culprits {
	const struct apmu_read_counters *counters;
	struct apmu_switch_log __percpu *logs;
};

/* This CPU is about to run @next. Without @prev, only that is noted. */
void apmu_culprits_switch(struct apmu_culprits *culprits, const struct task_struct *prev,
			  const struct task_struct *next);
/* The calls above have ceased. */
void apmu_culprits_stop(struct apmu_culprits *culprits);
void apmu_culprits_mark(struct apmu_culprits *culprits, unsigned long cpus,
			struct apmu_log_marks *marks);
/* Fills in @job's culprits, which must be zeros, with what @cpus have done since @marks. */
void apmu_culprits_find(struct apmu_culprits *culprits, const struct apmu_log_marks *marks,
			unsigned long cpus, struct apmu_job *job);

#endif /* APMU_CULPRITS_H */
