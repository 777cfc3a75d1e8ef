/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs programs under a budget in the group "g", and compares it with what perf counts. */
#ifndef BUDGET_TRIAL_H
#define BUDGET_TRIAL_H

#include "budget.h"

/* The count starts with the programs, from a full bucket. A member that is 0 has its default. */
struct trial {
	void (*run)(struct program *program);
	const struct resource *resource;
	/* Raised to the floor. */
	double budget;
	/* 3, on the CPUs from 1 on. */
	int nr_programs;
	/* One for each program. */
	int nr_cpus;
	/* The group has the programs' tasks, and no CPUs. */
	bool by_task;
	/* Otherwise it is fixed at 500,000 cycles. */
	bool automatic_burst;
	/* The count starts later: the first waits of many threads are more than one stretch. */
	bool settles;
	/* 600 and 200. */
	unsigned int ms, window_ms;
	/* Called 400 ms into the count. */
	void (*interlude)(void);
};

struct outcome {
	double budget;
	/* Lines or tokens in a nanosecond. */
	double rate;
	double ns, window_ns, burst_ns;
	/* Percent over the budget: in the whole count, and in its fullest window. */
	double mean, fullest;
	/* The least mean up to one of the last few samples, as the count may end in a debt. */
	double paid_mean;
	/* During the count, and at its end. */
	int waits, overruns;
	bool enforced;
	/* Under a DRAM budget, a hold ended for an outsider that was blocked. */
	bool gave_way;
};

/* Logs the outcome in one line. The programs have ended on return, and the group remains. */
struct outcome trial_run(const struct trial *trial);

/* On the debug kernel, the kernel's own accesses are free, and interrupts alone can pay a debt. */
static inline bool waited_if_needed(const struct outcome *outcome)
{
	return outcome->waits > 0 || (kernel_is_slow() && outcome->mean < 5);
}

/*
 * Holds give way while any outsider is blocked, as the kernel's workers are for up to 4 ms when
 * they wait for one another. A CPU reads a line in 100 cycles meanwhile.
 */
static inline double giving_way_lines(void)
{
	return 0.004 * pe_info().clock_hz / 100;
}

/* The time in which the budget earns one stretch that cannot be held. */
static inline double stretch_ns(const struct trial *trial, const struct outcome *outcome)
{
	double lines = outcome->gave_way ? giving_way_lines() : WAKING_LINES;

	return (trial->resource == MB ? lines : WAKING_TOKENS) / outcome->rate;
}

#endif
