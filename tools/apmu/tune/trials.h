/* SPDX-License-Identifier: GPL-2.0-only */
/* For "apmu tune": timing a command and its jobs, beside stressors or whatever else runs. */
#ifndef APMU_TRIALS_H
#define APMU_TRIALS_H

#include "common/options.h"
#include "common/output.h"
#include "common/rates.h"
#include "common/run_loop.h"
#include "workloads.h"

/* A rival is a kind of workload, on every other CPU, or this. */
#define NO_STRESSOR	(-1)
#define STRESSOR(kind)	(1U << (kind))

#define for_each_stressor(kind, mask) \
	for (int kind = next_cpu(mask, 0); kind < MAX_CPUS; kind = next_cpu(mask, kind + 1))

/**
 * struct job_counts - the jobs of a trial's runs, taken together
 * @nr: how many ended
 * @late: those past the deadline
 * @total_us: the sum of their responses
 * @worst_us: the longest
 * @worst_lost_us: the most that one lost to others; NaN where that is not counted
 */
struct job_counts {
	double nr, late, total_us, worst_us, worst_lost_us;
};

/**
 * struct outcome - the mean of a trial's runs
 * @elapsed_ns: from the command's start to its end
 * @busy_ns: its CPU time
 * @others: the other CPUs' LLC reads in a second; with @by_work, the stressors' accesses
 * @jobs: see above
 */
struct outcome {
	double elapsed_ns, busy_ns, others;
	struct job_counts jobs;
};

/**
 * struct trials - what all trials share; the verb sets the members up to @stressors
 * @command: what is timed
 * @group: the name of its group
 * @cpus: where it runs
 * @runs: how often in a trial
 * @by_work: others are measured by what their stressors get done, which takes no counters
 * @stressors: the kinds that are its rivals, or 0 for what is running
 * @errors: by kind, why it was taken out of @stressors, or 0
 * @has_joined: this process is on @cpus too
 * @other_cpus: where the rivals run
 * @workers: by kind and CPU
 * @reads: the LLC reads of each CPU, unless @by_work
 * @run: for signals
 */
struct trials {
	char **command;
	const char *group;
	uint64_t cpus;
	unsigned int runs;
	bool by_work;
	uint32_t stressors;
	int errors[WORKLOAD_NR_KINDS];
	bool has_joined;
	uint64_t other_cpus;
	struct worker workers[WORKLOAD_NR_KINDS][MAX_CPUS];
	struct rates reads[MAX_CPUS];
	struct run run;
};

const char *rival_name(int rival);
/* Whether it may take the LLC from the command. */
bool rival_evicts(int rival);
/* The rival that takes most of the LLC from the command. */
int trials_evictor(const struct trials *trials);

/*
 * From here on the set-up is put back as it was when this process ends, in whatever way.
 * This process leaves the command's CPUs, where each of its own wake-ups would be a job.
 */
void trials_begin(struct trials *trials);
/* For a command without jobs. Elsewhere this process would learn late that a run has ended. */
void trials_join_command(struct trials *trials);
/* Under the set-up in force. It exits if the command fails, or we are interrupted. */
struct outcome trials_run(struct trials *trials, int rival);
/*
 * A loop that has fallen behind for good never sleeps again, so no late job shows that.
 * It has fewer jobs than in @usual, which is a trial of as many runs.
 */
bool jobs_are_missing(const struct job_counts *jobs, const struct job_counts *usual);

/* Runs @step in a child process, and exits if that fails. */
void in_child(void (*step)(const void *argument), const void *argument);

#endif
