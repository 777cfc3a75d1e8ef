// SPDX-License-Identifier: GPL-2.0-only
/* Long system calls on several CPUs, under a budget that those CPUs' ticks could use up. */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "support/programs.h"

#define NR_PROGRAMS	3
/* Clearing 2 MiB fills that much of the L1D, 16 bytes at a time, and reads and writes DRAM. */
#define TOKENS_PER_CALL	((2 << 20) / 16 + (2 << 20) / 64 * (0.6121 + 0.4397))
/* ACT 100 is 34.4 tokens in 1000 cycles. */
#define TOKENS_PER_CYCLE(act)	((act) / 100.0 * 34.4 / 1000)
#define MEASURED_MS	4000

FIXTURE(long_calls) {
	struct program *programs[NR_PROGRAMS];
	struct meter meter;
	double budget;
};

/* Their first calls begin together. Under the least budget those must be let run to their end. */
FIXTURE_SETUP(long_calls)
{
	supervise_from(0);
	meter_open(&self->meter, act_resource.ids, act_resource.nr_ids, 1, NR_PROGRAMS);
	add_group("g", "1-3", NULL);
	self->budget = at_least_floor("g", "ACT", 10);
	for (int i = 0; i < NR_PROGRAMS; i++)
		self->programs[i] = program_start(run_dd, 1 + i, NULL);
	put("g/schemata", "ACT:0=%g", at_least_floor("g", "ACT", 5));
	sleep_ms(1000);
	put("g/schemata", "ACT:0=%g", self->budget);
	sleep_ms(1000);
}

FIXTURE_TEARDOWN_PARENT(long_calls)
{
	remove_budgets();
}

TEST_F_TIMEOUT(long_calls, keep_to_the_budget_and_all_get_on, 60)
{
	double tokens = TOKENS_PER_CYCLE(self->budget) * pe_info().clock_hz * MEASURED_MS / 1000;
	double rate = resource_rate(&act_resource, self->budget), worst = 0;
	uint64_t before[NR_PROGRAMS], calls = 0, fewest = UINT64_MAX;
	int watch = watch_enforcement();
	bool enforced;

	for (int i = 0; i < NR_PROGRAMS; i++)
		before[i] = program_progress(self->programs[i]);
	meter_read(&self->meter);
	for (int window = 0; window < MEASURED_MS / 200; window++) {
		struct reading reading;

		sleep_ms(200);
		reading = meter_read(&self->meter);
		worst = MAX(worst, resource_used(&act_resource, reading) / rate / reading.ns);
	}
	enforced = !strcmp(get("info/enforcement"), "enforced") && !enforcement_changed(watch, 0);
	for (int i = 0; i < NR_PROGRAMS; i++) {
		uint64_t own = program_progress(self->programs[i]) - before[i];

		calls += own;
		fewest = MIN(fewest, own);
	}

	EXPECT_STRNE(get("g/throttle_count"), "0");
	if (timing_is_checked()) {
		/* 2% and a burst of 2 ms. */
		EXPECT_BELOW(worst, 1.03);
		EXPECT_TRUE(enforced);
		/* One waiting CPU's ticks take up to 250 x 2200 tokens of a second's 860,000. */
		EXPECT_BELOW(tokens / 5, calls * TOKENS_PER_CALL);
		EXPECT_GT(fewest, 0);
	}
	for (int i = 0; i < NR_PROGRAMS; i++)
		program_kill(self->programs[i]);
}

TEST_HARNESS_MAIN
