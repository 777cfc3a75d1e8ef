// SPDX-License-Identifier: GPL-2.0-only
/* With slack, the others run on until a job is about to have lost that much. */
#include <fcntl.h>
#include <poll.h>

#include "shield.h"

FIXTURE(slack) {
	struct periodic periodic;
	struct outcome alone, unprotected;
};

FIXTURE_SETUP(slack)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	/* On PREEMPT_RT a thread runs a timerfd's timer, and slack leaves that unprotected. */
	periodic_init(&self->periodic,
		      kernel_is_preempt_rt() ? WORKLOAD_BY_SLEEP : WORKLOAD_BY_TIMERFD);
	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	self->alone = periodic_run(&self->periodic, JOBS, NULL);
	self->unprotected = periodic_run(&self->periodic, JOBS / 5, neighbours);
	periodic_shield();
}

FIXTURE_TEARDOWN_PARENT(slack)
{
	remove_shield();
}

/*
 * A job loses less than the time that passes, so the hogs run for longer than the job is delayed.
 * They keep more than they do without slack.
 */
TEST_F(slack, is_spent_on_the_others_and_no_more)
{
	uint64_t slack_ns = self->periodic.loop.period_ns / 5;
	struct outcome without = periodic_run(&self->periodic, JOBS, neighbours), outcome;

	periodic_set("slack_us", slack_ns / 1000);
	outcome = periodic_run(&self->periodic, JOBS, neighbours);
	EXPECT_BELOW(outcome.mean_ns, self->alone.mean_ns + 1.1 * slack_ns);
	EXPECT_BELOW(self->alone.mean_ns + slack_ns / 20, outcome.mean_ns);
	EXPECT_BELOW(outcome.jobs.p99_ns, 1.2 * self->alone.jobs.p99_ns + slack_ns);
	EXPECT_BELOW(1, outcome.work / without.work);
	EXPECT_BELOW(periodic_stat("over_slack"), JOBS / 5);
	/* On revision c the hogs cost less than the slack, so they need never be hushed. */
	if (self->unprotected.mean_ns < self->alone.mean_ns + slack_ns)
		EXPECT_BELOW(0.85, outcome.work / self->unprotected.work);
}

/* An exempt group's traffic is lost time all the same. */
TEST_F(slack, a_job_that_loses_more_is_counted_and_wakes_poll)
{
	struct pollfd stats = { .events = POLLPRI };
	char text[512];

	apmu_budget("set exempt --cpus 1-2 --hush 0");
	periodic_set("slack_us", 20);
	stats.fd = open(RESCTRL "/loop/job_stats", O_RDONLY);
	ASSERT_GT(read(stats.fd, text, sizeof(text)), 0);
	periodic_run(&self->periodic, JOBS / 4, neighbours);
	EXPECT_GE(periodic_stat("over_slack"), JOBS / 4);
	EXPECT_LT(20, periodic_stat("worst_lost_us"));
	EXPECT_EQ(poll(&stats, 1, 1000), 1);
	EXPECT_TRUE(stats.revents & POLLPRI);
}

TEST_HARNESS_MAIN
