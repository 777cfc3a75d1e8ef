// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a policy can rely on. witness-abiN.apmu were built for ABI N from
 * policies/witness.c. Never rebuild them: they stand for the files that users keep.
 */
#include "policy_test.h"
#include "timed.h"

#define ACCESSES	20000

FIXTURE(hooks) {
	struct apmu_image_header *image;
	struct worker worker;
};

FIXTURE_VARIANT(hooks) {
	const char *file;
};

FIXTURE_VARIANT_ADD(hooks, built) { "witness.apmu" };
FIXTURE_VARIANT_ADD(hooks, stored_abi1) { "witness-abi1.apmu" };
FIXTURE_VARIANT_ADD(hooks, stored_abi2) { "witness-abi2.apmu" };

FIXTURE_SETUP(hooks)
{
	ASSERT_EQ(workload_pin(0), 0);
	self->image = image_read(variant->file);
}

FIXTURE_TEARDOWN(hooks)
{
	worker_kill(&self->worker);
}

#define VALUE(name)	policy_value(fd, self->image, name, 0)
#define CALLS(hook)	policy_value(fd, self->image, "calls", APMU_HOOK_##hook)

TEST_F(hooks, start_comes_first_and_stop_last)
{
	int fd = MUST_LOAD(self->image, .period = 1000);
	uint64_t periods;

	EXPECT_EQ(CALLS(START), 1);
	EXPECT_EQ(CALLS(STOP), 0);
	usleep(500);
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);
	periods = CALLS(PERIOD);
	usleep(500);

	EXPECT_GT(periods, 0);
	EXPECT_EQ(CALLS(PERIOD), periods);
	EXPECT_EQ(CALLS(STOP), 1);
	EXPECT_EQ(VALUE("calls_before_start"), 0);
	EXPECT_EQ(policy_status(fd).state, APMU_POLICY_STOPPED);
	EXPECT_EQ(policy_status(fd).runs, periods);

	close(fd);
	EXPECT_TRUE(everything_is_free());
}

TEST_F(hooks, period_hook_keeps_time_and_records_arrive)
{
	int fd = MUST_LOAD(self->image, PARAMS({ "burst", 1 }, { "value", 7 }));
	struct witness_entry first, entry;

	ASSERT_EQ(read(fd, &first, sizeof(first)), sizeof(first));
	for (uint32_t i = 1; i <= 50; i++) {
		ASSERT_EQ(read(fd, &entry, sizeof(entry)), sizeof(entry));
		EXPECT_EQ(entry.sequence, i);
		EXPECT_EQ(entry.size, sizeof(entry.data));
		EXPECT_EQ(entry.data.index, i);
		EXPECT_EQ(entry.data.value, 7);
		EXPECT_EQ(entry.data.time, (uint32_t)entry.time);
	}
	if (timed_or_skip(_metadata))
		EXPECT_NEAR(entry.time - first.time, 50 * 25000, 0.5);
}

TEST_F(hooks, parameters_and_period_change_while_it_runs)
{
	int fd = MUST_LOAD(self->image, PARAMS({ "WIDE", 0x1122334455667788 }));

	EXPECT_EQ(VALUE("value"), 42);
	EXPECT_EQ(VALUE("wide_seen"), 0x1122334455667788);
	EXPECT_EQ(VALUE("period"), 25000);

	ASSERT_EQ(UPDATE(fd, PARAMS({ "wide", UINT64_MAX }, { "value", 9 }), .period = NEVER), 0);
	EXPECT_EQ(CALLS(UPDATE), 1);
	EXPECT_EQ(VALUE("value"), 9);
	EXPECT_EQ(VALUE("wide_seen"), UINT64_MAX);
	EXPECT_EQ(VALUE("period"), NEVER);
	EXPECT_EQ(policy_status(fd).period, NEVER);
}

TEST_F(hooks, events_count_and_wake)
{
	int fd;

	ASSERT_EQ(worker_spawn(&self->worker, WORKLOAD_MMR, 2), 0);
	fd = MUST_LOAD(self->image, .period = NEVER,
		       EVENTS({ .config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ) },
			      { .config = MEM_READS(2), .flags = APMU_EVENT_WAKE },
			      { .config = MEM_READS(2), .flags = APMU_EVENT_PRIVATE }));
	ASSERT_EQ(worker_start(&self->worker, WORKLOAD_ACCESSES(ACCESSES)), 0);
	ASSERT_EQ(worker_wait(&self->worker, NULL), 0);
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);

	EXPECT_EQ(VALUE("nr_events"), 3);
	EXPECT_GE(policy_value(fd, self->image, "totals", 0), ACCESSES);
	for (int event = 1; event <= 2; event++) {
		uint64_t total = policy_value(fd, self->image, "totals", event);

		EXPECT_GE(total, ACCESSES * 99 / 100);
		if (timed_or_skip(_metadata))
			EXPECT_NEAR(total, ACCESSES, 5);
	}
	EXPECT_GT(CALLS(ACTIVITY), 100);
	EXPECT_NE(VALUE("woken_by"), 0);
	EXPECT_EQ(CALLS(PERIOD), 0);
}

TEST_F(hooks, a_threads_time_away_starts_at_the_load)
{
	struct apmu_task task = {};
	uint64_t start, cycles;
	int fd;

	ASSERT_EQ(worker_spawn(&self->worker, WORKLOAD_COMPUTE, 2), 0);
	task.tid = self->worker.pid;
	usleep(20000);

	start = workload_now_ns();
	fd = MUST_LOAD(self->image, .period = NEVER, .task = ADDRESS(&task),
		       EVENTS({ .config = APMU_PERF_CONFIG(APMU_EVENT_TASK_AWAY) }));
	usleep(10000);
	ASSERT_EQ(worker_start(&self->worker, WORKLOAD_ACCESSES(1)), 0);
	ASSERT_EQ(worker_wait(&self->worker, NULL), 0);
	cycles = (workload_now_ns() - start) * CYCLES_PER_MS / NS_PER_MS;
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);

	EXPECT_GE(VALUE("totals"), 10 * CYCLES_PER_MS);
	EXPECT_LE(VALUE("totals"), cycles);
}

/* With no period hook, the runtime waits instead of polling. */
TEST_F(hooks, activity_alone_wakes_the_runtime)
{
	uint64_t before;
	int fd;

	self->image->hooks[APMU_HOOK_PERIOD] = 0;
	self->image->period = 0;
	fd = MUST_LOAD(self->image, WAKE_ON(LLC_READS(0)));
	before = CALLS(ACTIVITY);
	usleep(1000);
	EXPECT_GT(CALLS(ACTIVITY), before);
	EXPECT_EQ(VALUE("woken_by") & policy_status(fd).counters, policy_status(fd).counters);
}

TEST(snapshots_and_updates_are_whole)
{
	struct apmu_image_header *image = image_read("churn.apmu");
	int fd = MUST_LOAD(image);
	uint32_t words[CHURN_WORDS], previous = 0;

	/* The short ones fit in one pause, and the long ones do not. */
	for (uint32_t round = 1; round <= 40; round++) {
		uint32_t count = round % 2 ? CHURN_WORDS : 40;
		struct apmu_snapshot snapshot = {
			.data = ADDRESS(words),
			.offset = image_field(image, "words")->offset,
			.size = count * sizeof(words[0]),
		};

		ASSERT_EQ(UPDATE(fd, PARAMS({ "left", round }, { "right", round })), 0);
		ASSERT_EQ(ioctl(fd, APMU_POLICY_SNAPSHOT, &snapshot), 0);
		ASSERT_EQ(memcmp(words, words + 1, snapshot.size - sizeof(words[0])), 0);
		ASSERT_GT(words[0], previous);
		previous = words[0];
	}
	EXPECT_EQ(policy_value(fd, image, "mismatches", 0), 0);
	EXPECT_GT(policy_status(fd).late_periods, 0);
}

TEST(status_gives_the_mean_and_worst_cycles)
{
	int fd = MUST_LOAD(image_read("faulty.apmu"), PARAMS({ "busy", 5000 }));
	struct apmu_policy_status before, after;

	usleep(1000);
	ASSERT_EQ(UPDATE(fd, PARAMS({ "busy", 2000 })), 0);
	before = policy_status(fd);
	usleep(5000);
	after = policy_status(fd);

	EXPECT_STREQ(after.name, "faulty");
	EXPECT_EQ(after.pid, getpid());
	EXPECT_NEAR(after.worst_cycles, 5000, 2);
	EXPECT_NEAR((after.cycles - before.cycles) / (after.runs - before.runs), 2000, 5);
	if (timed_or_skip(_metadata)) {
		EXPECT_NEAR(after.runs - before.runs, (after.time - before.time) / 25000.0, 3);
		EXPECT_NEAR(after.time_ns - before.time_ns, (after.time - before.time) * 4, 1);
	}
}

TEST(maxima_can_be_taken_and_private_counters_written)
{
	uint64_t longest = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY_MAX);
	struct apmu_image_header *image = image_read("peak.apmu");
	struct perf_evsel *event = uncore_open(longest);
	int fd = MUST_LOAD(image, EVENTS({ .config = MEM_READS(3) }, { .config = longest }));
	struct workload load;

	ASSERT_NE(event, NULL);
	ASSERT_EQ(workload_pin(2), 0);
	ASSERT_EQ(workload_init(&load, WORKLOAD_MMR, 0), 0);
	usleep(5000);
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);

	/* A read that misses the LLC takes 85 cycles. Only a cleared maximum can fall. */
	EXPECT_GE(policy_value(fd, image, "greatest", 0), 70);
	EXPECT_LE(policy_value(fd, image, "greatest", 0), event_count(event));
	EXPECT_GT(policy_value(fd, image, "falls", 0), 0);
	EXPECT_EQ(policy_value(fd, image, "maxima", 0), 2);
	EXPECT_EQ(policy_value(fd, image, "written", 0) >> 24, 0x12);
}

TEST(the_example_reports_bursts)
{
	struct apmu_image_header *image = image_read("bursts.apmu");
	uint64_t records[64][4], sum = 0;
	struct workload load;
	ssize_t size;
	int fd;

	ASSERT_EQ(workload_pin(2), 0);
	ASSERT_EQ(workload_init(&load, WORKLOAD_MMR, 0), 0);
	fd = MUST_LOAD(image, EVENTS({ .config = MEM_READS(2) }), PARAMS({ "threshold", 0 }));
	workload_step(&load, ACCESSES);
	usleep(2000);
	ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);

	while ((size = read(fd, records, sizeof(records))) > 0)
		for (size_t i = 0; i < size / sizeof(records[0]); i++)
			sum += records[i][3];
	EXPECT_EQ(sum, policy_value(fd, image, "total", 0));
	EXPECT_GE(sum, ACCESSES * 99 / 100);
}

TEST_HARNESS_MAIN
