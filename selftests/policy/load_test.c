// SPDX-License-Identifier: GPL-2.0-only
/* What a load costs the loader, and the policies that are running. */
#include "policy_test.h"
#include "timed.h"

FIXTURE(load) {
	struct apmu_image_header *witness;
	struct worker worker;
};

FIXTURE_SETUP(load)
{
	ASSERT_EQ(workload_pin(0), 0);
	self->witness = image_read("witness.apmu");
}

FIXTURE_TEARDOWN(load)
{
	worker_kill(&self->worker);
}

static uint64_t time_load(struct __test_metadata *_metadata, struct apmu_image_header *image)
{
	uint64_t start = workload_now_ns(), ns;
	int fd = MUST_LOAD(image);

	ns = workload_now_ns() - start;
	close(fd);
	return ns;
}

TEST_F(load, takes_under_5_ms)
{
	/* Of the shipped policies, it has the most to copy. */
	struct apmu_image_header *hist = image_read("/lib/firmware/apmu/hist.apmu");
	uint64_t parked_ns, running_ns;

	apmu_device();
	parked_ns = time_load(_metadata, hist);
	MUST_LOAD(self->witness, .period = 2500);
	running_ns = time_load(_metadata, hist);

	if (timed_or_skip(_metadata)) {
		EXPECT_BELOW(parked_ns, 5 * NS_PER_MS);
		EXPECT_BELOW(running_ns, 5 * NS_PER_MS);
	}
}

/* The policy counts for longer than perf's inner pair of readings, and less than its outer. */
TEST_F(load, loses_no_count_of_a_running_policy)
{
	struct perf_evsel *event = uncore_open(LLC_READS(2));
	uint64_t outer, inner, total;
	struct workload_span done;
	int fd;

	ASSERT_NE(event, NULL);
	ASSERT_EQ(worker_spawn(&self->worker, WORKLOAD_MMR, 2), 0);
	usleep(10000);

	outer = event_count(event);
	fd = MUST_LOAD(self->witness, .period = 2500, EVENTS({ .config = LLC_READS(2) }));
	inner = event_count(event);
	ASSERT_EQ(worker_start(&self->worker, WORKLOAD_ENDLESS), 0);
	for (int round = 0; round < 10; round++)
		time_load(_metadata, self->witness);
	ASSERT_EQ(worker_stop(&self->worker, &done), 0);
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
