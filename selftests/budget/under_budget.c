// SPDX-License-Identifier: GPL-2.0-only
/* A group under its budget. */
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

TEST(group_takes_no_interrupt)
{
	struct program *hog;

	supervise_from(0);
	hogs_spawn(&hog, 1, run_hog, 1);
	add_group("g", "1", "ACT:0=75\nMB:0=40");
	sleep_ms(100);
	count_throttle_interrupts();
	EXPECT_GT(hogs_rate(&hog, 1, 1000), 0);
	EXPECT_EQ(throttle_interrupts(1), 0);
	remove_budgets();
}

/* This needs nohz_full=1-3, since a tick's cost varies by over 0.1%. */
TEST(group_is_not_slowed)
{
	double free = 0, budgeted = 0;
	uint64_t interrupts = 0;
	struct program *hog;

	supervise_from(0);
	/* It keeps the interconnect busy, so it pays for every miss of the driver's. */
	hogs_spawn(&hog, 1, run_hog, 1);

	/* A second holds all of the driver's timers, and the kernel's statistics. */
	for (int round = 0; round < 3; round++) {
		double without, with;

		sleep_ms(100);
		without = hogs_rate(&hog, 1, 1000);
		add_group("g", "1", NULL);
		put("g/schemata", "ACT:0=75\nMB:0=40");
		count_throttle_interrupts();
		sleep_ms(100);
		with = hogs_rate(&hog, 1, 1000);
		interrupts += throttle_interrupts(1);
		put("delete_group", "g");

		TH_LOG("accesses in a ms: %.1f without a budget, %.1f with", without, with);
		free += without;
		budgeted += with;
	}

	TH_LOG("slower by %.3f%%", 100 * (free / budgeted - 1));
	if (timed_or_skip(_metadata)) {
		EXPECT_EQ(interrupts, 0);
		EXPECT_BELOW(free, 1.002 * budgeted);
	}
}

TEST_HARNESS_MAIN
