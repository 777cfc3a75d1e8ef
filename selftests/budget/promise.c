// SPDX-License-Identifier: GPL-2.0-only
/* A budget holds against ordinary programs, one on each of CPUs 1-3, as perf counts them. */
#include <math.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "support/programs.h"

#define WINDOW_MS	200
#define STEP_MS		20
#define STEPS		(2 * WINDOW_MS / STEP_MS)
/* To pay for sixty threads that start at once. */
#define SETTLE_CYCLES	50000000ULL
#define LEAST_ACT	5

FIXTURE(promise) {
	struct program *programs[3];
	struct meter meter;
};

FIXTURE_VARIANT(promise) {
	void (*run)(struct program *program);
	const struct resource *resource;
	double budget;
	/* The group has the programs' tasks, and no CPUs. */
	bool by_task;
	/* The kernel folds its statistics on all CPUs at once, as it does every second. */
	bool with_chore;
	/* There is only the program on CPU 1. */
	bool alone;
};

#define ACT	(&act_resource)
#define MB	(&mb_resource)

FIXTURE_VARIANT_ADD(promise, least_hogs) { run_hog, ACT, LEAST_ACT };
FIXTURE_VARIANT_ADD(promise, hogs) { run_hog, ACT, 15 };
FIXTURE_VARIANT_ADD(promise, sleepers) { run_sleepers, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, cyclic) { run_cyclic, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, sampled_hogs) { run_sampled_hog, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, boosted_hogs) { run_boosted_hog, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, dd) { run_dd, MB, 5 };
FIXTURE_VARIANT_ADD(promise, forks) { run_forks, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, signals) { run_signals, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, orphaned_stops) { run_orphaned_stops, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, page_faults) { run_page_faults, ACT, 25 };
FIXTURE_VARIANT_ADD(promise, file_io) { run_file_io, MB, 5 };
FIXTURE_VARIANT_ADD(promise, dd_by_task) { run_dd, MB, 5, true };
FIXTURE_VARIANT_ADD(promise, sleepers_by_task) { run_sleepers, ACT, 25, true };
FIXTURE_VARIANT_ADD(promise, chore) { run_hog, ACT, 9, .with_chore = true };
FIXTURE_VARIANT_ADD(promise, lone_chore) { run_hog, ACT, 7, .with_chore = true, .alone = true };

FIXTURE_SETUP(promise)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(promise)
{
	remove_budgets();
}

/* What the CPUs cause in a nanosecond, over the next window. */
static double next_rate(struct meter *meter, const struct resource *resource)
{
	struct reading reading;

	meter_read(meter);
	sleep_ms(WINDOW_MS);
	reading = meter_read(meter);
	return resource_used(resource, reading) / reading.ns;
}

static double later_rate(struct meter *meter, const struct resource *resource)
{
	sleep_ms(2 * WINDOW_MS);
	return (next_rate(meter, resource) + next_rate(meter, resource)) / 2;
}

TEST_F_TIMEOUT(promise, holds_in_every_window, 120)
{
	const struct resource *resource = variant->resource;
	double budget, rate, burst_ns, foreign = 0, worst = -INFINITY;
	double ns[STEPS + 1] = {}, used[STEPS + 1] = {};
	int cpus = variant->alone ? 1 : 3;
	uint64_t progress = 0;
	bool enforced;
	int watch;

	if (variant->by_task && resource == ACT && !chip_fits_act_on_all_cpus())
		SKIP(return, "this chip has too few counters");

	meter_open(&self->meter, resource->ids, resource->nr_ids, 1, cpus);
	/* What idle CPUs cause is not a group's of tasks. At first they still tidy up. */
	if (variant->by_task) {
		foreign = next_rate(&self->meter, resource);
		foreign = fmin(foreign, next_rate(&self->meter, resource));
	}
	add_group("g", variant->by_task ? "" : variant->alone ? "1" : "1-3", NULL);
	budget = at_least_floor("g", resource->name, variant->budget);
	rate = resource_rate(resource, budget);
	for (int i = 0; i < cpus; i++) {
		self->programs[i] =
			program_start(variant->run, 1 + i, variant->by_task ? "g" : NULL);
		kill(self->programs[i]->pid, SIGSTOP);
	}
	put("g/schemata", "%s:0=%g", resource->name, budget);
	burst_ns = 1000 * get_number("g/burst_us");
	for (int i = 0; i < cpus; i++)
		kill(self->programs[i]->pid, SIGCONT);
	sleep_ms(SETTLE_CYCLES * 1000 / pe_info().clock_hz + WINDOW_MS);

	watch = watch_enforcement();
	for (int i = 0; i < cpus; i++)
		progress -= program_progress(self->programs[i]);
	meter_read(&self->meter);
	for (int step = 1; step <= STEPS; step++) {
		struct reading reading;

		if (variant->with_chore && step == STEPS * 3 / 4)
			ASSERT_EQ(write_text("1", "/proc/sys/vm/stat_refresh"), 0);
		sleep_ms(STEP_MS);
		reading = meter_read(&self->meter);
		ns[step] = ns[step - 1] + reading.ns;
		used[step] =
			used[step - 1] + resource_used(resource, reading) - foreign * reading.ns;
	}
	/* Before any output, which may wake its reader on the group's CPUs. */
	enforced = !strcmp(get("info/enforcement"), "enforced") && !enforcement_changed(watch, 0);
	for (int i = 0; i < cpus; i++)
		progress += program_progress(self->programs[i]);

	for (int last = 1, first = 0; last <= STEPS; last++) {
		while (ns[last] - ns[first + 1] >= WINDOW_MS * MS)
			first++;
		if (ns[last] - ns[first] >= WINDOW_MS * MS)
			worst = fmax(worst,
				     (used[last] - used[first]) / rate / (ns[last] - ns[first]));
	}
	TH_LOG("%s:0=%g: used %.2f; the worst window %+.2f%%; work done %lu", resource->name,
	       budget, budget * used[STEPS] / rate / ns[STEPS], 100 * (worst - 1), progress);

	EXPECT_STRNE(get("g/throttle_count"), "0");
	if (timing_is_checked()) {
		double mean = used[STEPS] / ns[STEPS];
		double least = pe_info().clock_hz > 50000000 ? 0.7 : 0.4;

		/* The least budget keeps room for a start, or a chore of the kernel's, for long. */
		for (int tries = 0; tries < 3 && budget <= LEAST_ACT && resource == ACT &&
		     mean <= least * rate; tries++)
			mean = later_rate(&self->meter, resource);
		EXPECT_TRUE(worst <= 1.02 + burst_ns / (WINDOW_MS * MS));
		/*
		 * The budget is not met by starving the programs. But a window keeps room for a
		 * lump like their start or a fork, which at 50 MHz takes half of it.
		 */
		EXPECT_BELOW(least, mean / rate);
		EXPECT_TRUE(enforced);
	}
	for (int i = 0; i < cpus; i++)
		program_kill(self->programs[i]);
}

TEST_HARNESS_MAIN
