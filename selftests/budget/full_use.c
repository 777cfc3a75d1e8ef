// SPDX-License-Identifier: GPL-2.0-only
/* Over seconds, a group that wants its whole budget gets it within 1%. */
#include <math.h>

#include "kselftest_harness.h"
#include "support/trial.h"
#include "timed.h"

static struct program *outsider;

static void stop_outsider(void)
{
	hogs_pause(&outsider, 1);
}

FIXTURE(full_use) {
};

FIXTURE_VARIANT(full_use) {
	struct trial trial;
};

#define SECONDS(n)	.ms = 1000 * (n), .window_ms = 1000

FIXTURE_VARIANT_ADD(full_use, hogs) { { run_hog, ACT, 25, SECONDS(2) } };
FIXTURE_VARIANT_ADD(full_use, dd) { { run_dd, MB, 5, SECONDS(2) } };
FIXTURE_VARIANT_ADD(full_use, forks) { { run_forks, ACT, 25, SECONDS(4) } };
FIXTURE_VARIANT_ADD(full_use, pipeline) { { run_pipeline, ACT, 15, 1, 3, SECONDS(4) } };
/* The burst can reach 100 ms at 250 MHz, which is 0.5% of this. */
FIXTURE_VARIANT_ADD(full_use, small_budget) {
	{ run_hog, ACT, 5, .automatic_burst = true, SECONDS(20) }
};

/* Clearing 8 MiB reads and writes them, which is 3.2 s of this budget. */
FIXTURE_VARIANT_ADD(full_use, after_a_long_call) {
	{ run_long_call_then_hog, MB, 5, 1, SECONDS(5) }
};

/* A call is not held while an outsider wants its CPU, so all of it becomes debt. */
FIXTURE_VARIANT_ADD(full_use, after_a_deep_debt) {
	{ run_long_call_then_hog, MB, 5, 1, .by_task = true, .interlude = stop_outsider,
	  SECONDS(5) }
};

FIXTURE_SETUP(full_use)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	supervise_from(0);
	if (variant->trial.interlude == stop_outsider)
		outsider = program_start(run_compute, 1, NULL);
}

FIXTURE_TEARDOWN_PARENT(full_use)
{
	remove_budgets();
}

TEST_F_TIMEOUT(full_use, is_within_one_percent, 120)
{
	struct outcome outcome = trial_run(&variant->trial);

	EXPECT_GT(outcome.waits, 0);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(fabs(outcome.paid_mean), 1);
}

TEST_HARNESS_MAIN
