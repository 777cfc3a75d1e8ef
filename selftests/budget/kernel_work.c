// SPDX-License-Identifier: GPL-2.0-only
/* A budget holds against programs whose traffic arises in the kernel, under its locks. */
#include "kselftest_harness.h"
#include "support/trial.h"
#include "timed.h"

/* Percent beyond the burst, which at 250 MHz adds 1 to a window of 200 ms. */
#define COPYING	4
/* The kernel frees pages in batches, and cannot be preempted within one. */
#define FREEING	14
/* Percent unused. Without kernel preemption, the poller keeps its CPU from the submitter. */
#define POLLING	50

FIXTURE(kernel_work) {
};

FIXTURE_VARIANT(kernel_work) {
	struct trial trial;
	double margin;
	/* It may be done before the count is. */
	bool ends;
	/* Its polling thread spends time that causes no traffic. */
	bool polls;
};

FIXTURE_VARIANT_ADD(kernel_work, pipeline) { { run_pipeline, ACT, 15, 1, 3, .ms = 1000 }, COPYING };
FIXTURE_VARIANT_ADD(kernel_work, exit) { { run_large_exit, ACT, 15, 1 }, FREEING, true };
FIXTURE_VARIANT_ADD(kernel_work, munmap) { { run_large_munmap, ACT, 15, 1 }, FREEING, true };
FIXTURE_VARIANT_ADD(kernel_work, unlink) { { run_large_unlink, ACT, 15, 1 }, FREEING, true };
FIXTURE_VARIANT_ADD(kernel_work, populate) { { run_populate, ACT, 15 }, FREEING };
FIXTURE_VARIANT_ADD(kernel_work, sendfile) { { run_sendfile, MB, 5 }, COPYING };
FIXTURE_VARIANT_ADD(kernel_work, tcp) { { run_tcp, ACT, 25 }, COPYING };
FIXTURE_VARIANT_ADD(kernel_work, io_uring) { { run_io_uring, MB, 5 }, COPYING };
FIXTURE_VARIANT_ADD(kernel_work, io_uring_worker) { { run_io_uring_worker, MB, 5 }, COPYING };
FIXTURE_VARIANT_ADD(kernel_work, io_uring_sqpoll) {
	.trial = { run_io_uring_sqpoll, MB, 5 }, .margin = COPYING, .polls = true
};

/* Its stages meet on a pipe's mutex only now and then. */
FIXTURE_VARIANT_ADD(kernel_work, long_pipeline) {
	.trial = { run_pipeline, ACT, 15, 1, 3, .ms = 6000 }, .margin = COPYING
};

/* On the lab's board the burst adds 1 to a window of a second. */
FIXTURE_VARIANT_ADD(kernel_work, tmpfs_files) {
	.trial = { run_tmpfs_files, ACT, 40, .ms = 1500, .window_ms = 1000 }, .margin = 2
};

FIXTURE_SETUP(kernel_work)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(kernel_work)
{
	remove_budgets();
}

TEST_F_TIMEOUT(kernel_work, is_held_in_every_window, 300)
{
	struct outcome outcome = trial_run(&variant->trial);
	double ahead_ns = outcome.burst_ns + stretch_ns(&variant->trial, &outcome);
	double burst = 100 * ahead_ns / outcome.window_ns;
	double unused = variant->polls ? POLLING : 5 + burst;

	EXPECT_TRUE(waited_if_needed(&outcome));
	if (!timed_or_skip(_metadata))
		return;

	EXPECT_BELOW(outcome.fullest, variant->margin + burst);
	/* The budget is not met by starving the programs. */
	EXPECT_BELOW(-unused, variant->ends ? outcome.fullest : outcome.mean);
}

TEST_HARNESS_MAIN
