// SPDX-License-Identifier: GPL-2.0-only
/* lost_time is how much longer a program takes because of others' traffic. */
#include "measure.h"

#define LOST_TIME	APMU_EVENT_LOST_TIME
#define VICTIM_CPU	3
#define ACCESSES	(LINES / 8)

enum { OF_TASK, OF_CPU, OF_ALL, NR_EVENTS };

FIXTURE(lost_time) {
	struct worker victim;
	struct perf_evsel *events[NR_EVENTS];
};

/* It misses the LLC anyway, so that the others cannot cost it any misses. */
FIXTURE_SETUP(lost_time)
{
	self->victim = spawn(WORKLOAD_CHASE, VICTIM_CPU);
	self->events[OF_TASK] = event_open(event_attr("apmu_cpu", APMU_PERF_CONFIG(LOST_TIME)),
					   self->victim.pid, -1);
	self->events[OF_CPU] = uncore_open(APMU_PERF_CONFIG_CPU(LOST_TIME, VICTIM_CPU));
	self->events[OF_ALL] = uncore_open(APMU_PERF_CONFIG_TOTAL(LOST_TIME));
	ASSERT_TRUE(self->events[OF_TASK] && self->events[OF_CPU] && self->events[OF_ALL]);
}

FIXTURE_TEARDOWN(lost_time)
{
}

/* Returns how long the victim has taken. */
static double run_victim(FIXTURE_DATA(lost_time) * self, double lost[NR_EVENTS])
{
	struct workload_span done;

	for (int i = 0; i < NR_EVENTS; i++)
		lost[i] = event_count(self->events[i]);
	worker_start(&self->victim, WORKLOAD_ACCESSES(ACCESSES));
	worker_wait(&self->victim, &done);
	for (int i = 0; i < NR_EVENTS; i++)
		lost[i] = event_count(self->events[i]) - lost[i];
	return done.ns;
}

/* fence.i stops others' misses on every revision, and with no traffic of its own to count. */
TEST_F(lost_time, is_nothing_alone_and_the_delay_beside_others)
{
	struct worker rival = spawn(WORKLOAD_FENCEI, 1);
	double lost[NR_EVENTS], alone, delay;

	if (kernel_is_slow())
		SKIP(return, "this kernel is too slow for checks of time");

	alone = run_victim(self, lost);
	EXPECT_BELOW(lost[OF_TASK], alone * 0.03);

	worker_start(&rival, WORKLOAD_ENDLESS);
	delay = run_victim(self, lost) - alone;
	EXPECT_BELOW(alone / 2, delay);
	EXPECT_NEAR(lost[OF_TASK], delay, 20);
	EXPECT_NEAR(lost[OF_CPU], delay, 20);
	EXPECT_BELOW(lost[OF_CPU] * 0.95, lost[OF_ALL]);
}

TEST(lost_time_is_refused_where_it_has_no_meaning)
{
	struct perf_event_attr sampling = event_attr("apmu_cpu", APMU_PERF_CONFIG(LOST_TIME));

	sampling.sample_period = APMU_PERF_MIN_PERIOD;
	EXPECT_EQ(event_open(sampling, 0, -1), NULL);
	EXPECT_TRUE(refusal_says("apmu_cpu", "cannot be sampled"));
	EXPECT_EQ(uncore_open(APMU_PERF_CONFIG_CPU(LOST_TIME, MOST_CPUS)), NULL);
	EXPECT_TRUE(refusal_says("apmu", "no such CPU"));
	EXPECT_EQ(uncore_open(APMU_PERF_CONFIG_MASTER(LOST_TIME, 1)), NULL);
	EXPECT_TRUE(refusal_says("apmu", "only CPUs"));
}

TEST_HARNESS_MAIN
