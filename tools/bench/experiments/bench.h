/* SPDX-License-Identifier: GPL-2.0-only */
/* What the experiments share. Every function here ends the program if it fails. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <libapmu.h>

#include "events.h"
#include "workloads.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define for_each(item, array)	\
	for (typeof(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

#define NR_BENCH_CPUS	4
#define NS_PER_US	1000
#define NS_PER_MS	1000000
#define NS_PER_SECOND	1000000000

/* The experiments. Each prints CSV. */
void run_isolation(const char *interferer_name);
void run_deadline(const char *rows);
void run_slack(void);
void run_lost_time(const char *interferer_name);
void run_watching(void);
void run_occupancy(void);
void run_overhead(void);
void run_trace(void);
void run_perf_cost(void);
void run_task_cost(void);
void run_pe_cost(void);
void run_sandbox_cost(void);
void run_detect(const char *name);
void run_loss(const char *load);

/* Returns @result unless it is a negative errno. */
int must(int result, const char *what);
void pin(int cpu);
void sleep_until(uint64_t ns);
void sleep_ms(unsigned int ms);
void prepare_load(struct workload *load, enum workload_kind kind, size_t bytes);

/* Starts a program with its output discarded, in a process group of its own. */
pid_t start_program(const char * const *argv);
void run_program(const char * const *argv);
/* Forks, and returns 0 in the child, which runs on @cpu and dies with its parent. */
pid_t fork_on(int cpu);
void end_child(pid_t pid);
/* Moves to @cpu, and starts a child there to which every sched_yield() switches. */
pid_t start_yielding(int cpu);
/* The mean time of such a switch. */
double yield_ns(void);
/* Zeroed memory that a child shares, and that a fork does not move. */
void *shared_memory(size_t bytes);
/* A file that was installed beside this program. The next call overwrites the path. */
const char *own_file(const char *name);

/* As apmu_budget_write() and apmu_budget_read(), but a failure ends the program. */
void resctrl_write(const char *group, const char *file, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
double resctrl_read(const char *group, const char *file);
void create_group(const char *name, const char *cpus);
void delete_group(const char *name);
/* Gives CPUs 0-2, as the group "bulk", half of the ways, and CPU 3 the others. */
void split_llc(void);

struct perf_evsel *count_uncore(uint64_t config);
struct apmu_device *device(void);
struct apmu_info device_info(void);
struct apmu_policy *load_policy(const char *name, struct apmu_load_options options);
struct apmu_policy_status status_of(struct apmu_policy *policy);

#endif
