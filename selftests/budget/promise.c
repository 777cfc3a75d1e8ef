// SPDX-License-Identifier: GPL-2.0-only
/* A budget holds in every window against ordinary programs, and they get all of it. */
#include <err.h>
#include <math.h>

#include "kselftest_harness.h"
#include "support/trial.h"
#include "timed.h"

#define MARGIN_PERCENT	2
#define USE_PERCENT	3
#define ALLOWANCE_NS	(20 * MS)
/* How far a task that has inherited a real-time priority may run into debt. */
#define BOOSTED_NS	(30 * MS)

/* The kernel folds its statistics on all CPUs at once, as it does every second. */
static void run_chore(void)
{
	if (write_text("1", "/proc/sys/vm/stat_refresh"))
		errx(1, "cannot refresh the kernel's statistics");
}

FIXTURE(promise) {
};

FIXTURE_VARIANT(promise) {
	struct trial trial;
	/* How many may straddle a window's end: one, or one on each CPU where they are many. */
	int wake_ups;
	/* Its calls are long, so a hold may give way in the middle of one. */
	bool gives_way;
};

FIXTURE_VARIANT_ADD(promise, least_hogs) { { run_hog, ACT, 5 }, 3 };
FIXTURE_VARIANT_ADD(promise, hogs) { { run_hog, ACT, 15 } };
FIXTURE_VARIANT_ADD(promise, sleepers) { { run_sleepers, ACT, 25, .settles = true }, 3 };
FIXTURE_VARIANT_ADD(promise, cyclic) { { run_cyclic, ACT, 25, .settles = true }, 3 };
FIXTURE_VARIANT_ADD(promise, sampled_hogs) { { run_sampled_hog, ACT, 25 } };
FIXTURE_VARIANT_ADD(promise, boosted_hogs) { { run_boosted_hog, ACT, 25 } };
FIXTURE_VARIANT_ADD(promise, dd) { { run_dd, MB, 5 }, .gives_way = true };
FIXTURE_VARIANT_ADD(promise, forks) { { run_forks, ACT, 25 }, 3, .gives_way = true };
FIXTURE_VARIANT_ADD(promise, signals) { { run_signals, ACT, 25 } };
FIXTURE_VARIANT_ADD(promise, orphaned_stops) { { run_orphaned_stops, ACT, 25 } };
FIXTURE_VARIANT_ADD(promise, page_faults) { { run_page_faults, ACT, 25 } };
FIXTURE_VARIANT_ADD(promise, file_io) { { run_file_io, MB, 5 }, .gives_way = true };
FIXTURE_VARIANT_ADD(promise, dd_by_task) {
	.trial = { run_dd, MB, 5, .by_task = true }, .gives_way = true
};

FIXTURE_VARIANT_ADD(promise, sleepers_by_task) {
	.trial = { run_sleepers, ACT, 25, .by_task = true, .settles = true }
};

FIXTURE_VARIANT_ADD(promise, chore) { { run_hog, ACT, 9, .interlude = run_chore }, 3 };
FIXTURE_VARIANT_ADD(promise, lone_chore) { { run_hog, ACT, 7, 1, .interlude = run_chore }, 1 };

FIXTURE_SETUP(promise)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(promise)
{
	remove_budgets();
}

TEST_F_TIMEOUT(promise, holds_in_every_window, 120)
{
	bool boosted = variant->trial.run == run_boosted_hog;
	struct outcome outcome;
	double ahead_ns;

	if (variant->trial.by_task && variant->trial.resource == ACT &&
	    !chip_fits_act_on_all_cpus())
		SKIP(return, "this chip has too few counters");

	outcome = trial_run(&variant->trial);
	EXPECT_TRUE(waited_if_needed(&outcome));
	if (!timed_or_skip(_metadata))
		return;

	ahead_ns = outcome.burst_ns + (boosted ? BOOSTED_NS : 0) +
		   (variant->wake_ups ?: 1) * stretch_ns(&variant->trial, &outcome);
	EXPECT_BELOW(outcome.fullest, MARGIN_PERCENT + 100 * ahead_ns / outcome.window_ns);
	EXPECT_BELOW(fabs(outcome.mean), USE_PERCENT + 100 * ahead_ns / outcome.ns);
	/* A hold that gives way may pass the allowance, as may a small budget's wake-ups. */
	if (!variant->gives_way && 3 * WAKING_TOKENS / outcome.rate < ALLOWANCE_NS) {
		EXPECT_EQ(outcome.enforced, !boosted);
		if (boosted) {
			EXPECT_GE(outcome.overruns, 1);
		} else {
			/* On PREEMPT_RT the thaw runs threads on each CPU, which can be one. */
			EXPECT_LE(outcome.overruns, kernel_is_preempt_rt() ? 1 : 0);
		}
	}
}

TEST_HARNESS_MAIN
