/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs whose slowdown is measured. They run on the caller's CPU. */
#ifndef BENCH_VICTIMS_H
#define BENCH_VICTIMS_H

#include <stdbool.h>
#include <stdint.h>

/* The periodic victim takes this file's locks in every job. */
#define CONTENDED_FILE	"/tmp/apmu-bench.log"

#define NR_VICTIMS	8

/**
 * struct victim - a program to time
 * @name: for the results
 * @run: runs it, and returns the nanoseconds that it took
 * @argv: its command, if it is not built in
 * @periodic: what @run returns is the worst response time of many jobs
 */
struct victim {
	const char *name;
	uint64_t (*run)(const struct victim *victim);
	const char *argv[6];
	bool periodic;
};

extern const struct victim victims[NR_VICTIMS];

/* Makes their inputs, and takes the page faults of a first run. */
void victims_prepare(void);

#endif
