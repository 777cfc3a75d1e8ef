/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads with known memory traffic, for the demo, the tests and the benchmarks. */
#ifndef APMU_WORKLOADS_H
#define APMU_WORKLOADS_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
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
 * @WORKLOAD_SPAWN: starts the program "true", and waits for it
 * @WORKLOAD_THREADS: starts a thread, and joins it
 * @WORKLOAD_FILES: creates, writes and deletes a small file in $TMPDIR or /tmp
 * @WORKLOAD_TIMERS: creates a POSIX timer, and waits 0.1 ms for its signal
 * @WORKLOAD_COPY: reads 2 MiB from /dev/zero
 * @WORKLOAD_FENCEI: 256 of fence.i, each of which stops every hart's misses (S16)
 * @WORKLOAD_ATOMICS: 256 atomic additions, each of which uses the bus
 * @WORKLOAD_SHOOTDOWN: write-protects a page and opens it again, in a process that has run on every
 *	CPU. Where the TLBs have address spaces, Linux then interrupts all of those
 * @WORKLOAD_NR_KINDS: the number of kinds
 */
enum workload_kind {
	WORKLOAD_LLCR,
	WORKLOAD_LLCRW,
	WORKLOAD_MMR,
	WORKLOAD_MMRW,
	WORKLOAD_CHASE,
	WORKLOAD_COMPUTE,
	WORKLOAD_SPAWN,
	WORKLOAD_THREADS,
	WORKLOAD_FILES,
	WORKLOAD_TIMERS,
	WORKLOAD_COPY,
	WORKLOAD_FENCEI,
	WORKLOAD_ATOMICS,
	WORKLOAD_SHOOTDOWN,
	WORKLOAD_NR_KINDS
};

struct workload {
	enum workload_kind kind;
	char *start, *end, *next;
	/* Of the first system call that failed. It ends all runs. */
	int error;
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
/* Whether an access is a round of other work, whose traffic is not known. */
bool workload_has_rounds(enum workload_kind kind);
int workload_pin(int cpu);
uint64_t workload_now_ns(void);
/* Blocks it in this thread, and returns the set to wait for it with. */
sigset_t workload_block_signal(int signal);

/* For what a system call has returned. */
static inline int workload_errno(long result)
{
	return result < 0 ? -errno : 0;
}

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

/**
 * enum workload_release - what wakes a control loop for each job
 * @WORKLOAD_BY_SLEEP: the end of its clock_nanosleep()
 * @WORKLOAD_BY_TIMERFD: a periodic timerfd
 * @WORKLOAD_BY_SIGNAL: a periodic POSIX timer's signal
 * @WORKLOAD_BY_DEADLINE: SCHED_DEADLINE, after a sched_yield(). The kernel hides when its periods
 *	begin, so times leave out the run's quickest wake-up
 * @WORKLOAD_BY_MESSAGE: a periodic thread on another CPU. The release is its write to a pipe
 * @WORKLOAD_BY_CHAIN: such a thread with the loop's own CPUs and priority. The release is the end
 *	of that thread's sleep
 * @WORKLOAD_BY_RANDOM: as @WORKLOAD_BY_MESSAGE, after random gaps of 0.6 to 1.4 periods
 * @WORKLOAD_BY_DEVICE: an interrupt of the accelerator, which only the model of the lab's board has
 * @WORKLOAD_NR_RELEASES: the number of ways
 */
enum workload_release {
	WORKLOAD_BY_SLEEP,
	WORKLOAD_BY_TIMERFD,
	WORKLOAD_BY_SIGNAL,
	WORKLOAD_BY_DEADLINE,
	WORKLOAD_BY_MESSAGE,
	WORKLOAD_BY_CHAIN,
	WORKLOAD_BY_RANDOM,
	WORKLOAD_BY_DEVICE,
	WORKLOAD_NR_RELEASES
};

const char *workload_release_name(enum workload_release release);
/* Returns the way with this name, in any letter case, or -EINVAL. */
int workload_find_release(const char *name);

/**
 * struct workload_loop - a control loop
 * @accesses: the work of a job
 * @period_ns: the time between releases
 * @deadline_ns: the longest response that is not a miss
 * @release: what wakes it
 * @priority: under SCHED_FIFO, or 0 to keep the caller's policy
 * @sender_cpu: where a message comes from
 * @sender_priority: its sender's under SCHED_FIFO, or 0 for an ordinary task
 * @warm_up: so many jobs come first, and are not counted
 * @jobs: it ends after so many, unless that is 0
 */
struct workload_loop {
	uint64_t accesses, period_ns, deadline_ns;
	enum workload_release release;
	int priority, sender_cpu, sender_priority;
	uint64_t warm_up, jobs;
};

/**
 * struct workload_jobs - how a loop fared. A response runs from a job's release to its end
 * @jobs: how many were counted
 * @missed: the late jobs, and the releases that were skipped because a job still ran
 * @total_ns: the sum of the responses
 * @p99_ns: their 99th percentile
 * @worst_ns: the longest
 * @total_wake_ns: the part of @total_ns before the jobs began
 * @sender_late_ns: the mean time from when a message was due until it was sent
 * @error: what ended the loop early, or 0
 */
struct workload_jobs {
	uint64_t jobs, missed, total_ns, p99_ns, worst_ns, total_wake_ns, sender_late_ns;
	int error;
};

/* Runs until it has done its jobs, @ns have passed unless that is 0, or *@stop is set. */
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
