/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads with known memory traffic, for the demo, the tests and the benchmarks. */
#ifndef APMU_WORKLOADS_H
#define APMU_WORKLOADS_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define WORKLOAD_LINE_BYTES	64
/* Eight times what a 64-byte stride can use of the L1D; four fit the LLC. */
#define WORKLOAD_LLC_BYTES	(128 << 10)
/* Twice the LLC, so that a line is gone before the walk comes round to it. */
#define WORKLOAD_MEM_BYTES	(2 << 20)

/**
 * enum workload_kind - what one access does, and the bus events it causes
 * @WORKLOAD_LLCR: a load that hits the LLC: one llc_read
 * @WORKLOAD_LLCRW: a store that hits the LLC: one llc_read and llc_write
 * @WORKLOAD_MMR: a load from a line in no cache: one llc_read and mem_read
 * @WORKLOAD_MMRW: a store to a line in no cache: one of all four events
 * @WORKLOAD_CHASE: as @WORKLOAD_MMR, but each load gives the next address
 * @WORKLOAD_COMPUTE: one turn of a two-instruction loop: no event
 * @WORKLOAD_NR_KINDS: the number of kinds
 */
enum workload_kind {
	WORKLOAD_LLCR,
	WORKLOAD_LLCRW,
	WORKLOAD_MMR,
	WORKLOAD_MMRW,
	WORKLOAD_CHASE,
	WORKLOAD_COMPUTE,
	WORKLOAD_NR_KINDS
};

struct workload {
	enum workload_kind kind;
	char *start, *end, *next;
};

/* As a limit, a member that is 0 does not apply. */
struct workload_span {
	uint64_t accesses;
	uint64_t ns;
};

#define WORKLOAD_ACCESSES(n)	((struct workload_span){ .accesses = (n) })
#define WORKLOAD_MS(ms)		((struct workload_span){ .ns = (ms) * 1000000ULL })
#define WORKLOAD_ENDLESS	((struct workload_span){})

/* Functions that return int give 0 or a negative errno, unless they say otherwise. */

const char *workload_name(enum workload_kind kind);
/* Returns the kind with this name, in any letter case, or -EINVAL. */
int workload_find(const char *name);
int workload_pin(int cpu);
uint64_t workload_now_ns(void);

/*
 * Takes every page fault and brings the caches to their steady state, so the
 * first access is like all later ones. @bytes is the footprint, 0 for the
 * kind's own. A later fork() makes the pages of a writing load fault again.
 */
int workload_init(struct workload *load, enum workload_kind kind, size_t bytes);
void workload_free(struct workload *load);
/* Makes exactly @accesses accesses, from where the last ones ended, and nothing else. */
void workload_step(struct workload *load, uint64_t accesses);
/* Runs until @limit is reached or *@stop, which may be NULL, is set. */
struct workload_span workload_run(struct workload *load, struct workload_span limit,
				  const volatile sig_atomic_t *stop);

/* A control loop: a job of @accesses comes every @period_ns, and is due @deadline_ns later. */
struct workload_loop {
	uint64_t accesses, period_ns, deadline_ns;
};

/* Response times run from a job's release to its end. */
struct workload_jobs {
	uint64_t jobs, missed, total_ns, worst_ns;
};

/* Runs for @ns, or with 0 until *@stop is set. A release that comes during a job is missed. */
struct workload_jobs workload_run_loop(struct workload *load, struct workload_loop loop,
				       uint64_t ns, const volatile sig_atomic_t *stop);

/* A workload in a pinned child process, which sleeps between runs. */
struct worker {
	pid_t pid;
	int orders[2], reports[2];
	volatile sig_atomic_t *stop;
};

/* Returns once the child is set up. It dies with its parent. */
int worker_spawn(struct worker *worker, enum workload_kind kind, int cpu);
int worker_start(struct worker *worker, struct workload_span limit);
/* Waits for the run to reach its limit. @done may be NULL. */
int worker_wait(struct worker *worker, struct workload_span *done);
/* Ends the run early. @done may be NULL. */
int worker_stop(struct worker *worker, struct workload_span *done);
/* Does nothing to a zeroed worker. */
void worker_kill(struct worker *worker);

#endif
