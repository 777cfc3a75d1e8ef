// SPDX-License-Identifier: GPL-2.0-only
/* Whom a shield holds, whom it must not hold, and what it says of itself. */
#include "shield.h"

#define NOBODY		65534
#define URGENT_CPU	1
#define WAKE_UPS	200

FIXTURE(shield) {
	struct periodic periodic;
};

FIXTURE_SETUP(shield)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	periodic_init(&self->periodic, WORKLOAD_BY_TIMERFD);
}

FIXTURE_TEARDOWN_PARENT(shield)
{
	remove_shield();
}

/* The budget is all that the hogs can use, so only the shield holds them. */
TEST_F(shield, hushes_a_group_with_a_budget_of_its_own)
{
	struct outcome alone, shielded;

	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	alone = periodic_run(&self->periodic, JOBS, NULL);
	periodic_shield();
	apmu_budget("set service --cpus 0-2 MB=400");
	shielded = periodic_run(&self->periodic, JOBS, neighbours);
	EXPECT_AS_ALONE(shielded, alone);
	EXPECT_STREQ(read_status(), "enforced");
}

TEST_F(shield, keeps_cyclictests_latency)
{
	struct latency alone, shielded;

	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	alone = measure_latency(WAKE_UPS);
	periodic_shield();
	neighbours_start(neighbours);
	shielded = measure_latency(WAKE_UPS);
	/* Unprotected, both are over three times as long. */
	EXPECT_BELOW(shielded.mean_us / alone.mean_us, 1.7);
	EXPECT_BELOW(shielded.worst_us / alone.worst_us, 2.5);
}

/*
 * A task with next to no work, which takes its CPU from a busy ordinary one. With two thirds of
 * the loop's period, one of every three of its releases falls into a job of the loop.
 */
static struct outcome run_beside_loop(struct periodic *periodic, int priority, bool critical)
{
	struct periodic other = { .load.kind = WORKLOAD_COMPUTE, .loop = periodic->loop };
	struct outcome outcome;
	struct worker busy;
	pid_t loop;

	other.loop.accesses = 1;
	other.loop.period_ns = periodic->loop.period_ns * 2 / 3;
	other.loop.release = WORKLOAD_BY_SLEEP;
	other.loop.priority = priority;

	if (worker_spawn(&busy, WORKLOAD_COMPUTE, URGENT_CPU) ||
	    worker_start(&busy, WORKLOAD_ENDLESS))
		abort();
	loop = start_loop(periodic);
	workload_pin(URGENT_CPU);
	if (critical && write_text("0", RESCTRL "/loop/tasks"))
		abort();
	outcome = periodic_run(&other, JOBS, NULL);
	end_child(loop);
	worker_kill(&busy);
	return outcome;
}

/* If it were held, some releases would wait for a whole job, and the mean for a third of one. */
#define EXPECT_NOT_HELD(shielded, unshielded, periodic) do {					\
	double job_ns = BUSY_SHARE * (periodic).loop.period_ns;					\
												\
	EXPECT_BELOW((shielded).mean_ns, (unshielded).mean_ns + job_ns / 4);			\
	EXPECT_BELOW((shielded).jobs.worst_ns, (unshielded).jobs.worst_ns + job_ns * 0.6);	\
} while (0)

TEST_F(shield, does_not_hold_a_more_urgent_task)
{
	struct outcome unshielded, shielded;

	unshielded = run_beside_loop(&self->periodic, PERIODIC_PRIORITY + 10, false);
	periodic_shield();
	shielded = run_beside_loop(&self->periodic, PERIODIC_PRIORITY + 10, false);
	EXPECT_NOT_HELD(shielded, unshielded, self->periodic);
}

/* Only the task is critical, so the busy one on its CPU is hushed. */
TEST_F(shield, does_not_hold_another_critical_task)
{
	struct outcome unshielded, shielded;

	unshielded = run_beside_loop(&self->periodic, PERIODIC_PRIORITY - 10, false);
	periodic_shield();
	shielded = run_beside_loop(&self->periodic, PERIODIC_PRIORITY - 10, true);
	EXPECT_NOT_HELD(shielded, unshielded, self->periodic);
}

/* Any user can keep a shielded CPU busy. Returns once it has been so for longer than any job. */
static void occupy_shielded_cpu(void)
{
	if (!fork_on(PERIODIC_CPU)) {
		/* A change of user forgets the signal. */
		if (setuid(NOBODY) || prctl(PR_SET_PDEATHSIG, SIGKILL))
			abort();
		compute_for(0);
	}
	workload_pin(0);
	usleep(200 * MS / 1000);
}

static double seconds_for(const char *arguments)
{
	uint64_t start = workload_now_ns();

	apmu_budget(arguments);
	return (workload_now_ns() - start) / 1e9;
}

TEST_F(shield, leaves_root_a_way_back)
{
	periodic_shield();
	occupy_shielded_cpu();
	EXPECT_BELOW(seconds_for("show"), 1.5);
	EXPECT_BELOW(seconds_for("clear --all"), 1.5);
}

TEST_F(shield, leaves_root_a_way_back_beside_hogs)
{
	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	periodic_shield();
	neighbours_start(neighbours);
	occupy_shielded_cpu();
	EXPECT_BELOW(seconds_for("clear --all"), 3);
}

TEST_F(shield, says_when_jobs_leave_no_gaps)
{
	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	periodic_shield();
	neighbours_start(neighbours);
	occupy_shielded_cpu();
	EXPECT_EQ(strncmp(read_status(), "not enforced: ", strlen("not enforced: ")), 0)
		TH_LOG("it says '%s'", read_status());
}

TEST_HARNESS_MAIN
