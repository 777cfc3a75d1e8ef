/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the perf tests share.
 *
 * A tick causes about 1000 L1 misses, though few reach DRAM. So the programs
 * that check such counts are called *_tickless, and run with nohz_full=1-3.
 */
#ifndef PERF_MEASURE_H
#define PERF_MEASURE_H

#include <err.h>
#include <kselftest_harness.h>
#include <math.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>
#include <sys/syscall.h>

#include "events.h"
#include "system.h"
#include "workloads.h"

/* Long enough that the system calls around a walk stay well under 1% of it. */
#define LINES			400000
/* For a worker's CPU to go idle. */
#define SETTLE_US		2000

#define FIELD(name, value)	((uint64_t)(value) << __builtin_ctzll(APMU_PERF_##name))
#define RAW(event, source, port)						\
	(FIELD(EVENT, event) | FIELD(SOURCE, source) | FIELD(PORT, (port) % 16) |	\
	 FIELD(PORT_HIGH, (port) / 16))
#define INFO(op, end, start, lower)						\
	(APMU_PERF_INFO | FIELD(INFO_OP, op) | FIELD(INFO_END, end) |		\
	 FIELD(INFO_START, start) | FIELD(INFO_LOWER, lower))

/* From the hardware reference. */
enum { OP_ADD = 0, OP_KEEP_MIN = 2, OP_INCR_GTE = 8, OP_ADD_EQ = 11, OP_ADD_NEQ = 12 };
enum {
	L1D_MISS = APMU_EVENT_CORE + 2,
	DTLB_MISS = APMU_EVENT_CORE + 4,
	LOAD, STORE,
	BRANCH_OR_JUMP = APMU_EVENT_CORE + 9,
	MISPREDICT,
	INTEGER_OP = APMU_EVENT_CORE + 20,
	FP_OP,
};

/* For figures that a debugging kernel's own traffic would swamp. */
#define TOLERANCE(percent)	(timing_is_checked() ? (percent) : 50)

static inline struct perf_event_attr info_attr(uint64_t config, uint64_t config1)
{
	struct perf_event_attr attr = event_attr("apmu", config);

	attr.config1 = config1;
	return attr;
}

static inline struct perf_evsel *info_open(uint64_t config, uint64_t config1)
{
	return event_open(info_attr(config, config1), -1, uncore_cpu());
}

/* For the tests that need the descriptor itself. Returns -1 and sets errno if it is refused. */
static inline int open_fd(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, leader, 0);
}

/* Events that take a counter each. The first 40 count one for each access of MMrw on @cpu. */
static inline void nth_config(struct perf_event_attr *attr, int n, int cpu)
{
	attr->config = APMU_PERF_CONFIG_CPU(n % 4 * APMU_EVENT_LLC_WRITE, cpu);
	attr->config1 = INFO(OP_INCR_GTE, 14 - n / 64, 0, n / 4 % 16);
}

static inline struct perf_event_attr nth_attr(const char *pmu, int n, int cpu)
{
	struct perf_event_attr attr = event_attr(pmu, 0);

	nth_config(&attr, n, cpu);
	return attr;
}

/* Moves this process to @cpu and sets a workload up there. */
static inline struct workload prepare(enum workload_kind kind, int cpu)
{
	struct workload load;

	if (workload_pin(cpu) || workload_init(&load, kind, 0))
		abort();
	return load;
}

/* Starts a workload on @cpu, asleep, and moves this process to CPU 0. */
static inline struct worker spawn(enum workload_kind kind, int cpu)
{
	struct worker worker;

	if (workload_pin(0) || worker_spawn(&worker, kind, cpu))
		abort();
	return worker;
}

/*
 * How much each of @nr events rises while @nr_workers make @accesses each, scaled as by perf,
 * and for which @share of that time it had a counter.
 */
static inline void measure_shares(struct worker *workers, int nr_workers, uint64_t accesses,
				  struct perf_evsel **events, double *rise, double *share, int nr)
{
	struct perf_counts_values before[nr], after;

	usleep(SETTLE_US);
	for (int i = 0; i < nr; i++)
		before[i] = event_read(events[i]);
	for (int i = 0; i < nr_workers; i++)
		worker_start(&workers[i], WORKLOAD_ACCESSES(accesses));
	for (int i = 0; i < nr_workers; i++)
		worker_wait(&workers[i], NULL);
	usleep(SETTLE_US);

	for (int i = 0; i < nr; i++) {
		after = event_read(events[i]);
		share[i] = (double)(after.run - before[i].run) / (after.ena - before[i].ena);
		rise[i] = (after.val - before[i].val) / share[i];
	}
}

static inline void measure(struct worker *workers, int nr_workers, uint64_t accesses,
			   struct perf_evsel **events, double *rise, int nr)
{
	double share[nr];

	measure_shares(workers, nr_workers, accesses, events, rise, share, nr);
}

/* Opens event @id for each of the first @nr_cpus CPUs, and then its total. */
static inline void open_sources(struct perf_evsel **events, int nr_cpus, int id)
{
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		events[cpu] = uncore_open(APMU_PERF_CONFIG_CPU(id, cpu));
	events[nr_cpus] = uncore_open(APMU_PERF_CONFIG_TOTAL(id));
}

/* Opens @nr events as one group on the apmu PMU's CPU. Returns NULL and sets errno if refused. */
static inline struct perf_evlist *group_open(struct perf_event_attr *attrs, int nr)
{
	struct perf_evlist *group = perf_evlist__new();
	char cpu[16];

	for (int i = 0; i < nr; i++)
		perf_evlist__add(group, perf_evsel__new(&attrs[i]));
	perf_evlist__set_leader(group);
	snprintf(cpu, sizeof(cpu), "%d", uncore_cpu());
	perf_evlist__set_maps(group, perf_cpu_map__new(cpu), perf_thread_map__new_dummy());
	errno = -perf_evlist__open(group);

	return errno ? NULL : group;
}

static inline bool refusal_says(const char *pmu, const char *words)
{
	char reason[256];

	read_text(reason, sizeof(reason), PMU_DIR "%s/last_refusal", pmu);
	if (!strstr(reason, words))
		printf("# last_refusal: %s\n", reason);
	return strstr(reason, words);
}

#endif
