// SPDX-License-Identifier: GPL-2.0-only
/* What waiting costs a group and its neighbours, with the automatic burst. */
#include <err.h>
#include <math.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define NUMBERS		"/tmp/numbers"
#define PIPELINE	"sort " NUMBERS " | gzip >/dev/null"
/* One run's share depends on which of its few forks happen to be held. */
#define RUNS		4
/* Each starts with a full bucket. */
#define PAUSE_MS	500

FIXTURE(pipeline) {
	struct meter meter;
};

FIXTURE_VARIANT(pipeline) {
	double act;
};

FIXTURE_VARIANT_ADD(pipeline, act_10) { 10 };
FIXTURE_VARIANT_ADD(pipeline, act_5) { 5 };

/* What CPUs 1-3 cause while they run it. */
static struct reading run_once(struct meter *meter)
{
	int status;
	pid_t pid;

	meter_read(meter);
	pid = fork();
	if (!pid) {
		spread_over_cpus();
		execlp("sh", "sh", "-c", PIPELINE, NULL);
		_exit(127);
	}
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "'%s' has failed", PIPELINE);
	return meter_read(meter);
}

FIXTURE_SETUP(pipeline)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	supervise_from(0);
	ASSERT_EQ(system("seq 3000 >" NUMBERS), 0);
	meter_open(&self->meter, ACT->ids, ACT->nr_ids, 1, 3);
	add_group("g", "1-3", NULL);
	/* The first run also reads its programs from the disk. */
	run_once(&self->meter);
}

FIXTURE_TEARDOWN_PARENT(pipeline)
{
	remove_budgets();
	unlink(NUMBERS);
}

TEST_F_TIMEOUT(pipeline, own_work_is_most_of_the_budget, 300)
{
	double budget = at_least_floor("g", "ACT", variant->act), spent = 0, share;
	double own = resource_used(ACT, run_once(&self->meter));

	put("g/schemata", "ACT:0=%g", budget);
	for (int run = 0; run < RUNS; run++) {
		struct reading held;

		sleep_ms(PAUSE_MS);
		held = run_once(&self->meter);
		/* Neither a budget left unused nor a debt left unpaid counts in its favour. */
		spent += fmax(resource_used(ACT, held), resource_rate(ACT, budget) * held.ns);
	}
	share = RUNS * own / spent;

	TH_LOG("ACT:0=%g, burst %g ms: own share %.1f%%", budget, get_number("g/burst_us") / 1000,
	       100 * share);
	EXPECT_GT(get_number("g/throttle_count"), 0);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(0.5, share);
}

FIXTURE(neighbour) {
};

FIXTURE_SETUP(neighbour)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(neighbour)
{
	remove_budgets();
}

TEST_F_TIMEOUT(neighbour, compute_loop_takes_at_most_a_quarter_longer, 120)
{
	struct program *loop = program_start(run_compute, 1, NULL);
	double alone = program_rate(loop, 100), budget, longer;

	add_group("g", "", NULL);
	program_start(run_dram_hog, 1, "g");
	/* The hog needs the same share of the CPU at any clock. */
	budget = at_least_floor("g", "MB", 13 * pe_info().clock_hz / 250e6);
	put("g/schemata", "MB:0=%g", budget);
	longer = 100 * (alone / program_rate(loop, 1000) - 1);

	TH_LOG("MB:0=%g, burst %g ms: the loop takes %.1f%% longer", budget,
	       get_number("g/burst_us") / 1000, longer);
	EXPECT_GT(get_number("g/throttle_count"), 0);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(longer, 25);
}

TEST_HARNESS_MAIN
