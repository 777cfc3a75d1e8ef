/* SPDX-License-Identifier: GPL-2.0-only */
/* For "apmu tune": timing a command under a set-up, beside stressors or whatever else runs. */
#ifndef APMU_TRIALS_H
#define APMU_TRIALS_H

#include "budget/settings.h"
#include "common/options.h"
#include "common/rates.h"
#include "common/run_loop.h"
#include "workloads.h"

/* A rival is one of the first kinds of workload, on every other CPU, or this. */
#define NR_STRESSORS	(WORKLOAD_MMRW + 1)
#define NO_STRESSOR	(-1)

/**
 * struct candidate - a set-up to try
 * @ways: of the LLC that the command has to itself, or 0
 * @activity: the others' ACT budget, or 0 for none
 * @burst_us: their burst
 */
struct candidate {
	unsigned int ways;
	double activity;
	unsigned int burst_us;
};

/**
 * struct outcome - the mean of a trial's runs
 * @elapsed_ns: from the command's start to its end
 * @busy_ns: its CPU time
 * @others: the other CPUs' LLC reads in a second, meanwhile
 */
struct outcome {
	double elapsed_ns, busy_ns, others;
};

/**
 * struct trials - what all trials share; the verb sets the members up to @with_stressors
 * @command: what is timed
 * @group: the name of its group
 * @cpus: where it runs
 * @runs: how often in a trial
 * @with_stressors: rivals are started on the other CPUs
 * @other_cpus: those
 * @stressors: by kind and CPU
 * @reads: the LLC reads of each CPU
 * @run: for signals
 */
struct trials {
	char **command;
	const char *group;
	uint64_t cpus;
	unsigned int runs;
	bool with_stressors;
	uint64_t other_cpus;
	struct worker stressors[NR_STRESSORS][MAX_CPUS];
	struct rates reads[MAX_CPUS];
	struct run run;
};

/* From here on the set-up is put back as it was when this process ends, in whatever way. */
void trials_begin(struct trials *trials);
void trials_apply(const struct trials *trials, struct candidate candidate);
/* Under the set-up in force. It exits if the command fails, or we are interrupted. */
struct outcome trials_run(struct trials *trials, int stressor);

#endif
