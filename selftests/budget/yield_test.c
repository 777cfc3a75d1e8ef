// SPDX-License-Identifier: GPL-2.0-only
/* A group in yield mode is held while a critical task is runnable, and only then. */
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define BUDGET_MB	20

FIXTURE(yield) {
	struct program *hogs[2];
	struct meter meter;
	double free_rate;
};

FIXTURE_VARIANT(yield) {
	bool by_task;
};

FIXTURE_VARIANT_ADD(yield, by_cpu) { false };
FIXTURE_VARIANT_ADD(yield, by_task) { true };

/* The test's own process is the critical task. */
FIXTURE_SETUP(yield)
{
	supervise_from(0);
	hogs_spawn(self->hogs, 2, run_dram_hog, 1);
	self->free_rate = hogs_rate(self->hogs, 2, 40);
	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 2);

	add_group("bulk", "1-2", NULL);
	fix_short_burst("bulk");
	put("bulk/budget_mode", "yield");
	put("bulk/schemata", "MB:0=%d", BUDGET_MB);
	add_group("loop", variant->by_task ? "" : "0", NULL);
	put("loop/critical", "1");
	if (variant->by_task)
		join_group("loop", getpid());
}

FIXTURE_TEARDOWN_PARENT(yield)
{
	remove_budgets();
}

static void compute_for(uint64_t ns)
{
	workload_run(&(struct workload){ .kind = WORKLOAD_COMPUTE },
		     (struct workload_span){ .ns = ns }, NULL);
}

#define EXPECT_KEEPS(rate, free_rate, share) \
	EXPECT_TRUE(is_below("the least rate", (share) * (free_rate), rate) || \
		    !timed_or_skip(_metadata))

TEST_F(yield, runs_free_while_the_critical_task_sleeps)
{
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 200), self->free_rate, 0.95);
	EXPECT_STREQ(get("info/enforcement"), "enforced");
}

TEST_F(yield, gets_its_budget_while_the_critical_task_runs)
{
	struct reading reading;

	sleep_ms(20);
	meter_read(&self->meter);
	compute_for(400 * MS);
	reading = meter_read(&self->meter);
	EXPECT_NEAR(resource_used(&mb_resource, reading),
		    resource_rate(&mb_resource, BUDGET_MB) * reading.ns,
		    timing_is_checked() ?
			    2 + 100 * 1000 * get_number("bulk/burst_us") / reading.ns :
			    50);
	EXPECT_STREQ(get("info/enforcement"), "enforced");

	/* They have been put to sleep by now. */
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 100), self->free_rate, 0.9);
}

TEST_F(yield, saves_up_no_burst)
{
	struct reading reading;

	put("bulk/burst_us", "50000");
	hogs_pause(self->hogs, 2);
	sleep_ms(60);
	meter_read(&self->meter);
	hogs_resume(self->hogs, 2);
	compute_for(10 * MS);
	reading = meter_read(&self->meter);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(resource_used(&mb_resource, reading),
			     resource_rate(&mb_resource, BUDGET_MB) * reading.ns);
}

/* Returns the hogs' accesses in a millisecond meanwhile. */
static double run_loop_beside(struct program *const *hogs, struct workload *load,
			      struct workload_loop loop, struct workload_jobs *jobs)
{
	uint64_t accesses = hogs_accesses(hogs, 2), since = workload_now_ns();

	*jobs = workload_run_loop(load, loop, 40 * loop.period_ns, NULL);
	return (double)(hogs_accesses(hogs, 2) - accesses) * MS / (workload_now_ns() - since);
}

/* The loop is busy for 40% of the time, and each of its loads waits for the interconnect. */
TEST_F(yield, spares_a_control_loop_and_runs_in_its_gaps)
{
	struct workload_loop loop = { .period_ns = 5 * MS * 250e6 / pe_info().clock_hz };
	struct workload_jobs alone, beside, unprotected;
	double rate, unregulated;
	struct workload load;

	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	/* The lab's board wakes a task only at a tick. */
	loop.period_ns = kernel_stops_idle_ticks() ? loop.period_ns : 2 * loop.period_ns;
	put("bulk/schemata", "ACT:0=%g\nL3:0=ff00", at_least_floor("bulk", "ACT", 9));
	put("loop/schemata", "L3:0=ff");
	hogs_pause(self->hogs, 2);
	ASSERT_EQ(workload_init(&load, WORKLOAD_CHASE, WORKLOAD_LLC_BYTES), 0);
	loop.accesses = 8192 * loop.period_ns * 0.36 /
			workload_run(&load, WORKLOAD_ACCESSES(8192), NULL).ns;
	/* Between the 40% of a period that a job takes alone, and the 80% beside free hogs. */
	loop.deadline_ns = 0.6 * loop.period_ns;
	/* Its wake-up is part of the 40%. */
	for (int round = 0; round < 2; round++) {
		alone = workload_run_loop(&load, loop, 40 * loop.period_ns, NULL);
		loop.accesses *= 0.4 * loop.period_ns * alone.jobs / alone.total_ns;
	}
	alone = workload_run_loop(&load, loop, 20 * loop.period_ns, NULL);

	hogs_resume(self->hogs, 2);
	rate = run_loop_beside(self->hogs, &load, loop, &beside);
	if (!timed_or_skip(_metadata))
		return;

	EXPECT_STREQ(get("info/enforcement"), "enforced");
	put("bulk/schemata", "ACT:0=max\nMB:0=max");
	unregulated = run_loop_beside(self->hogs, &load, loop, &unprotected);
	/* The gaps are 60% of the time, less the lead. */
	EXPECT_KEEPS(rate, unregulated, 0.42);
	/* Without the budget it takes twice as long. Stopping the others would take a fifth. */
	EXPECT_BELOW((double)beside.total_ns / beside.jobs, 1.15 * alone.total_ns / alone.jobs);
	/* Yielding does not hold the kernel's threads, whose chores come once in a second. */
	EXPECT_LE(beside.missed, 1);
	/* Revision c, which has snapshots, overlaps its reads. Hogs hardly slow the loop there. */
	if (!(pe_info().features & APMU_FEATURE_SNAPSHOT))
		EXPECT_BELOW(unprotected.jobs / 2, unprotected.missed);
}

/* Each is killed in a timed sleep, before the others would begin to yield for its end. */
TEST_F(yield, does_not_wait_for_sleepers_that_have_gone)
{
	for (int i = 0; i < 4; i++) {
		pid_t pid = fork();

		if (!pid) {
			sleep_ms(30);
			_exit(0);
		}
		sleep_ms(5);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 100), self->free_rate, 0.9);
}

/* A task that has been preempted is still runnable. */
TEST_F(yield, lasts_until_the_last_critical_task_has_gone)
{
	struct program *first = program_start(run_hog, 3, "loop");
	struct program *second = program_start(run_hog, 3, "loop");
	struct program *outsider = program_start(run_hog, 3, NULL);

	program_kill(first);
	sleep_ms(20);
	EXPECT_BELOW(hogs_rate(self->hogs, 2, 100), self->free_rate / 4);
	program_kill(second);
	program_kill(outsider);
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 100), self->free_rate, 0.9);
}

static void run_real_time_compute(struct program *program)
{
	supervise_from(3);
	run_compute(program);
}

/* It stays runnable, but does not get to run where it has gone. */
TEST_F(yield, ends_when_the_task_is_moved_off_the_critical_cpu)
{
	struct program *occupant = program_start(run_real_time_compute, 3, "."), *moved;
	double free_rate = hogs_rate(self->hogs, 2, 50);

	put("loop/cpus_list", "0");
	moved = program_start(run_compute, 0, ".");
	EXPECT_BELOW(hogs_rate(self->hogs, 2, 50), free_rate / 4);
	program_move(moved, 3);
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 100), free_rate, 0.9);
	program_kill(occupant);
	program_kill(moved);
}

/* Each round wakes a kernel thread on every CPU. */
static void run_kernel_chores(struct program *program)
{
	while (!write_text("1", "/proc/sys/vm/stat_refresh")) {
		program_advance(program);
		sleep_ms(20);
	}
}

/* The test's own wake-up and sleep each ring the hog once or twice. */
TEST_F(yield, does_not_begin_for_the_kernels_chores)
{
	struct program *chores = program_start(run_kernel_chores, 3, ".");

	count_throttle_interrupts();
	sleep_ms(1000);
	EXPECT_BELOW(throttle_interrupts(1), program_progress(chores) / 2);
	program_kill(chores);
}

TEST_F(yield, ends_when_no_group_is_critical)
{
	uint64_t accesses;

	compute_for(30 * MS);
	put("loop/critical", "0");
	accesses = hogs_accesses(self->hogs, 2);
	compute_for(50 * MS);
	EXPECT_KEEPS((hogs_accesses(self->hogs, 2) - accesses) / 50.0, self->free_rate, 0.9);
}

TEST_F(yield, ends_when_a_critical_cpu_goes_offline)
{
	put("loop/cpus_list", "3");
	ASSERT_EQ(cpu_set_online(3, false), 0);
	EXPECT_KEEPS(hogs_rate(self->hogs, 2, 100), self->free_rate, 0.9);
	ASSERT_EQ(cpu_set_online(3, true), 0);
}

TEST_F(yield, cannot_be_to_itself)
{
	EXPECT_EQ(try_put("bulk/critical", "1"), EINVAL);
	EXPECT_NE(strstr(get("info/last_cmd_status"), "yield to itself"), NULL);
	EXPECT_EQ(try_put("loop/budget_mode", " Yield\r\n"), EINVAL);
	EXPECT_EQ(try_put("loop/critical", "2"), EINVAL);
	EXPECT_STREQ(get("bulk/critical"), "0");
	EXPECT_STREQ(get("loop/budget_mode"), "strict");
}

TEST_HARNESS_MAIN
