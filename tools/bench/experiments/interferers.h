/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs that run beside a victim, on all CPUs but its own. */
#ifndef BENCH_INTERFERERS_H
#define BENCH_INTERFERERS_H

#define VICTIM_CPU	3

enum interferer_set {
	/* The stressors that "apmu calibrate" fits the weights on */
	SET_FITTED,
	SET_HELD_OUT,
	/* They delay others with next to no traffic for a budget to count (S16) */
	SET_UNSEEN,
	/* For the periodic victim alone: they take its kernel locks */
	SET_LOCKS,
};

/**
 * struct interferer - a load for three CPUs
 * @name: for the results
 * @set: which results it belongs to
 * @argv: the command of each CPU, or one for all
 */
struct interferer {
	const char *name;
	enum interferer_set set;
	const char *argv[VICTIM_CPU][8];
};

const struct interferer *interferer_find(const char *name);
/* Returns once it has set itself up. It runs until this program exits. */
void interferer_start(const struct interferer *interferer);
/* Ends the program if the interferer has not lasted. */
void interferer_check(void);
/* "apmu-bench hog NAME" */
void run_own_interferer(const char *name);

#endif
