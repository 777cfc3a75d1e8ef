/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The control loop by which the shield is judged, and its neighbours. The loop has CPU 3, and
 * follows pointers through the LLC, so that each of its loads waits for the interconnect.
 * Every function here ends the program if it fails.
 */
#ifndef SELFTESTS_PERIODIC_H
#define SELFTESTS_PERIODIC_H

#include "workloads.h"

#define RESCTRL			"/sys/class/apmu/apmu0/resctrl"

#define PERIODIC_CPU		3
#define PERIODIC_PRIORITY	80
/* How much of the period a job takes alone. */
#define BUSY_SHARE		0.4
/* One on each of the CPUs below the loop's. */
#define NR_NEIGHBOURS		PERIODIC_CPU

struct periodic {
	struct workload load;
	struct workload_loop loop;
};

/* How a loop fared, and how many accesses a second its neighbours made meanwhile. */
struct outcome {
	struct workload_jobs jobs;
	double mean_ns, work;
};

struct latency {
	double mean_us, worst_us;
};

/*
 * Moves to the loop's CPU. The period is 5 ms at 250 MHz, and as many cycles at any other clock,
 * rounded up to what timers can do. A job's response takes 40% of it, if the machine is idle now.
 */
void periodic_init(struct periodic *periodic, enum workload_release release);
/* Counts @jobs jobs, after a few from which the shield can learn. @neighbours may be NULL. */
struct outcome periodic_run(struct periodic *periodic, unsigned int jobs,
			    struct worker *neighbours);

/* They sleep until they are started. */
void neighbours_spawn(struct worker *neighbours, enum workload_kind kind);
void neighbours_start(struct worker *neighbours);
/* Returns their accesses a second. */
double neighbours_stop(struct worker *neighbours);
void neighbours_kill(struct worker *neighbours);

/* Runs "apmu budget @arguments" without its output, on the neighbours' CPUs. */
void apmu_budget(const char *arguments);
/* Shields the loop's CPU as the group "loop". */
void periodic_shield(void);
/* Makes that group critical with a deadline, and hushes nobody. */
void periodic_record(unsigned int deadline_us);
/* Writes one of its files, and reads a line of its job_stats. */
void periodic_set(const char *file, unsigned int value);
long long periodic_stat(const char *name);
/* The text of info/enforcement, until the next call. */
const char *read_status(void);
/* So many wake-ups of cyclictest on the loop's CPU, at its default of one a ms. */
struct latency measure_latency(unsigned int wake_ups);

#endif
