// SPDX-License-Identifier: GPL-2.0-only
/* Runs a control loop's jobs, and sums their response times up. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "releases.h"

/* The percentile is that of so many latest jobs. */
#define MOST_RESPONSES	65536

/**
 * struct tally - the jobs so far
 * @sum: all but the percentile, with times from the releaser's releases
 * @responses: a ring of the latest response times
 * @size: its length
 * @lag_ns: how much later than the releaser's the true releases are
 */
struct tally {
	struct workload_jobs sum;
	uint64_t *responses;
	size_t size;
	uint64_t lag_ns;
};

struct scheduling {
	int policy;
	struct sched_param param;
	cpu_set_t cpus;
};

static void save_scheduling(struct scheduling *saved)
{
	saved->policy = sched_getscheduler(0);
	sched_getparam(0, &saved->param);
	sched_getaffinity(0, sizeof(saved->cpus), &saved->cpus);
}

static void restore_scheduling(const struct scheduling *saved)
{
	sched_setscheduler(0, saved->policy, &saved->param);
	sched_setaffinity(0, sizeof(saved->cpus), &saved->cpus);
}

static void count_job(struct tally *tally, const struct workload_loop *loop, uint64_t wake_ns,
		      uint64_t response_ns)
{
	struct workload_jobs *sum = &tally->sum;

	/* The kernel does not say when its periods begin. The earliest start stands for that. */
	if (loop->release == WORKLOAD_BY_DEADLINE && (!sum->jobs || wake_ns < tally->lag_ns))
		tally->lag_ns = wake_ns;

	tally->responses[sum->jobs++ % tally->size] = response_ns;
	sum->missed += response_ns - tally->lag_ns > loop->deadline_ns;
	sum->total_ns += response_ns;
	sum->total_wake_ns += wake_ns;
	sum->worst_ns = MAX(sum->worst_ns, response_ns);
}

static int compare_times(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static struct workload_jobs sum_up(struct tally *tally)
{
	struct workload_jobs sum = tally->sum;
	size_t kept = MIN(sum.jobs, tally->size);

	if (!kept)
		return sum;
	qsort(tally->responses, kept, sizeof(*tally->responses), compare_times);
	sum.p99_ns = tally->responses[howmany(kept * 99, 100) - 1] - tally->lag_ns;
	sum.worst_ns -= tally->lag_ns;
	sum.total_ns -= sum.jobs * tally->lag_ns;
	sum.total_wake_ns -= sum.jobs * tally->lag_ns;
	return sum;
}

static int run_jobs(struct workload *load, struct releaser *releaser, struct tally *tally,
		    uint64_t ns, const volatile sig_atomic_t *stop)
{
	const struct workload_loop *loop = releaser->loop;
	uint64_t release, began, ended = 0, until = UINT64_MAX, warm_up = loop->warm_up;

	while (!(stop && *stop) && !(loop->jobs && tally->sum.jobs == loop->jobs)) {
		int err = releaser_wait(releaser, ended, &release);

		if (!tally->sum.jobs)
			releaser->skipped = 0;
		if (err || release >= until)
			return err;

		began = workload_now_ns();
		workload_step(load, loop->accesses);
		ended = workload_now_ns();
		if (load->error)
			return load->error;

		if (warm_up) {
			warm_up--;
			continue;
		}
		if (ns && !tally->sum.jobs)
			until = release + ns;
		count_job(tally, loop, began - release, ended - release);
	}
	return 0;
}

static int run_released(struct workload *load, const struct workload_loop *loop,
			struct tally *tally, uint64_t ns, const volatile sig_atomic_t *stop)
{
	struct sched_param param = { loop->priority };
	struct releaser releaser;
	int err;

	if (loop->priority && sched_setscheduler(0, SCHED_FIFO, &param))
		return -errno;
	prctl(PR_SET_TIMERSLACK, 1);
	err = releaser_start(&releaser, loop);
	if (err)
		return err;
	err = run_jobs(load, &releaser, tally, ns, stop);
	releaser_stop(&releaser);

	tally->sum.missed += releaser.skipped;
	tally->sum.sender_late_ns = releaser.sender.total_late_ns / (releaser.sender.messages ?: 1);
	return err;
}

struct workload_jobs workload_run_loop(struct workload *load, struct workload_loop loop,
				       uint64_t ns, const volatile sig_atomic_t *stop)
{
	/* Random gaps are over half a period. */
	uint64_t most_jobs = loop.jobs ?: ns ? 2 * ns / loop.period_ns + 1 : UINT64_MAX;
	struct tally tally = { .size = MIN(most_jobs, MOST_RESPONSES) };
	size_t bytes = tally.size * sizeof(*tally.responses);
	struct scheduling before;
	struct workload_jobs jobs;

	tally.responses = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (tally.responses == MAP_FAILED)
		return (struct workload_jobs){ .error = -errno };

	save_scheduling(&before);
	tally.sum.error = run_released(load, &loop, &tally, ns, stop);
	restore_scheduling(&before);

	jobs = sum_up(&tally);
	munmap(tally.responses, bytes);
	return jobs;
}
