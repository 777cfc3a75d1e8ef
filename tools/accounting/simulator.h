/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include "accounting.h"
#include "stall/rules.h"

#define MOST_CPUS	4
#define MOST_TASKS	8

/* The regulator's period, and how often it looks for overruns. */
#define STEP		2000
#define SWEEP		(1 << 20)

/* A CPU spends a token in this many cycles at best. */
#define TOKEN_TIME	45

/*
 * Each task repeats some work in user mode, a preemptible call and a pause, all of seeded sizes
 * up to these. The tasks are spread over the CPUs, and stay there.
 */
struct load {
	const char *name;
	int nr_tasks, nr_cpus;
	s64 work, call, pause;
	bool is_pipeline;	/* a task needs a piece from the one before, and room in the next */
	bool has_one_caller;	/* only the first task makes calls */
	bool has_stretch;	/* the first task makes one call that cannot be preempted */
	bool has_outsider;	/* a task of no group wakes on the first CPU */
	bool has_brief_tasks;	/* those that share a CPU with an earlier one end half way */
	int system_percent;	/* of the budget, which no wait can stop */
};

struct setting {
	const struct load *load;
	struct apmu_terms terms;
	s64 token;		/* the time in which the budget earns one */
	s64 tick, ring, sleep;	/* what these really cost; a sleep includes its wake-up */
	s64 stretch;
	s64 sample_period, duration;
};

/* By the exact count. To be ahead by x is to have spent rate * T + x in some window T. */
struct outcome {
	s64 most_ahead, last_ahead, longest_burst, last_burst;
	s64 stretch;		/* what it cost, with its interrupts */
	s64 unused;		/* the time for which the bucket was full */
	s64 longest_wait;	/* of a task that had work to do */
	s64 longest_hold;
	s64 outsider_wait;	/* the longest behind a spin or a hold */
	int missed_overruns, false_overruns;	/* samples of the status */
	int repeated_overruns;	/* counted again, though the debt had hardly sunk */
};

struct outcome simulate(const struct setting *setting);

#endif
