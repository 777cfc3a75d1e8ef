// SPDX-License-Identifier: GPL-2.0-only
/* What policies cost the CPUs and each other, in guest time. */
#include "policy_test.h"

#define COMPUTE_TURNS	8000000

FIXTURE(cost) {
	struct apmu_image_header *witness;
	struct worker workers[NR_TEST_CPUS];
};

FIXTURE_SETUP(cost)
{
	ASSERT_EQ(uncore_cpu(), 0);
	ASSERT_EQ(workload_pin(0), 0);
	self->witness = image_read("witness.apmu");
}

FIXTURE_TEARDOWN(cost)
{
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		worker_kill(&self->workers[cpu]);
}

static void compute(struct __test_metadata *_metadata, struct worker *workers,
		    struct workload_span *done)
{
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(worker_start(&workers[cpu], WORKLOAD_ACCESSES(COMPUTE_TURNS)), 0);
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(worker_wait(&workers[cpu], &done[cpu]), 0);
}

TEST_F(cost, other_cpus_are_neither_slowed_nor_interrupted)
{
	struct workload_span alone[NR_TEST_CPUS], beside[NR_TEST_CPUS];
	int periodic, woken;

	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(worker_spawn(&self->workers[cpu], WORKLOAD_COMPUTE, cpu), 0);
	compute(_metadata, self->workers, alone);

	periodic = MUST_LOAD(self->witness, .period = 2500, PARAMS({ "burst", 1 }),
			     EVENTS({ .config = MEM_READS(1) }, { .config = MEM_READS(2) }));
	woken = MUST_LOAD(self->witness, EVENTS({ APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ),
						  .flags = APMU_EVENT_WAKE }));
	compute(_metadata, self->workers, beside);

	EXPECT_GT(policy_status(periodic).runs, 5000);
	EXPECT_GT(policy_value(woken, self->witness, "calls", APMU_HOOK_ACTIVITY), 0);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		EXPECT_EQ(runtime_interrupts(cpu), 0);
	for (int cpu = 1; cpu < NR_TEST_CPUS && timing_is_checked(); cpu++)
		EXPECT_NEAR(beside[cpu].ns, alone[cpu].ns, 0.1);
}

static uint64_t time_load(struct __test_metadata *_metadata, struct apmu_image_header *image)
{
	uint64_t start = workload_now_ns(), ns;
	int fd = MUST_LOAD(image);

	ns = workload_now_ns() - start;
	close(fd);
	return ns;
}

TEST_F(cost, a_load_takes_under_5_ms)
{
	/* Of the shipped policies, it has the most to copy. */
	struct apmu_image_header *hist = image_read("/lib/firmware/apmu/hist.apmu");
	uint64_t parked_ns, running_ns;

	apmu_device();
	parked_ns = time_load(_metadata, hist);
	MUST_LOAD(self->witness, .period = 2500);
	running_ns = time_load(_metadata, hist);

	if (timing_is_checked()) {
		EXPECT_BELOW(parked_ns, 5 * NS_PER_MS);
		EXPECT_BELOW(running_ns, 5 * NS_PER_MS);
	}
}

/* The policy counts for longer than perf's inner pair of readings, and less than its outer. */
TEST_F(cost, loads_lose_no_count_of_a_running_policy)
{
	struct perf_evsel *event = uncore_open(MEM_READS(2));
	uint64_t outer, inner, total;
	struct workload_span done;
	int fd;

	ASSERT_NE(event, NULL);
	ASSERT_EQ(worker_spawn(&self->workers[2], WORKLOAD_MMR, 2), 0);
	usleep(10000);

	outer = event_count(event);
	fd = MUST_LOAD(self->witness, .period = 2500, EVENTS({ .config = MEM_READS(2) }));
	inner = event_count(event);
	ASSERT_EQ(worker_start(&self->workers[2], WORKLOAD_ENDLESS), 0);
	for (int round = 0; round < 10; round++)
		time_load(_metadata, self->witness);
	ASSERT_EQ(worker_stop(&self->workers[2], &done), 0);
	usleep(10000);
	inner = event_count(event) - inner;
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);
	outer = event_count(event) - outer;

	total = policy_value(fd, self->witness, "totals", 0);
	TH_LOG("perf %lu to %lu, the policy %lu", inner, outer, total);
	EXPECT_GE(inner, done.accesses * 99 / 100);
	EXPECT_GE(total, inner);
	EXPECT_LE(total, outer);
}

TEST_HARNESS_MAIN
