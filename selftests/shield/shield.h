/* SPDX-License-Identifier: GPL-2.0-only */
/* What the shield's tests share. */
#ifndef SELFTESTS_SHIELD_H
#define SELFTESTS_SHIELD_H

#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "periodic.h"
#include "system.h"
#include "timed.h"

#define MS	1000000ULL
/* With so few, the 99th percentile is the worst. */
#define JOBS	40

#define EXPECT_AS_ALONE(shielded, alone) do {						\
	EXPECT_BELOW((shielded).mean_ns / (alone).mean_ns, 1.10);			\
	EXPECT_BELOW((double)(shielded).jobs.p99_ns / (alone).jobs.p99_ns, 1.25);	\
	EXPECT_EQ((shielded).jobs.missed, 0);						\
} while (0)

/* Not in a fixture, whose memory the children would share. */
static struct worker neighbours[NR_NEIGHBOURS];

static inline void remove_shield(void)
{
	apmu_budget("clear --all");
}

/* Forks. The child runs on @cpu, and dies with its parent. */
static inline pid_t fork_on(int cpu)
{
	pid_t pid = fork();

	if (pid < 0 || (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) || workload_pin(cpu))))
		abort();
	return pid;
}

/* Starts the loop in a child, where it runs until it is killed. Returns once it is foreseen. */
static inline pid_t start_loop(struct periodic *periodic)
{
	pid_t pid = fork_on(PERIODIC_CPU);

	if (!pid) {
		periodic_run(periodic, INT_MAX, NULL);
		_exit(0);
	}
	workload_pin(0);
	usleep(10 * periodic->loop.period_ns / 1000);
	return pid;
}

static inline void end_child(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static inline void compute_for(uint64_t ns)
{
	workload_run(&(struct workload){ .kind = WORKLOAD_COMPUTE },
		     (struct workload_span){ .ns = ns }, NULL);
}

#endif
