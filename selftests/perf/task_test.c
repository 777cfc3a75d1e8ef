// SPDX-License-Identifier: GPL-2.0-only
/* apmu_cpu follows tasks, and samples them. */
#include <perf/event.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "loader.h"
#include "measure.h"

static struct perf_event_attr task_attr(int id)
{
	return event_attr("apmu_cpu", APMU_PERF_CONFIG(id));
}

TEST(two_tasks_that_share_a_cpu_get_their_own_misses)
{
	struct worker workers[] = { spawn(WORKLOAD_MMR, 1), spawn(WORKLOAD_MMR, 1) };
	struct perf_evsel *events[2];

	for (int i = 0; i < 2; i++)
		events[i] = event_open(task_attr(APMU_EVENT_MEM_READ), workers[i].pid, -1);

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, worker_start(&workers[i], WORKLOAD_ACCESSES((1 + i) * LINES / 2)));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, worker_wait(&workers[i], NULL));
		EXPECT_NEAR(event_count(events[i]), (1 + i) * LINES / 2, TOLERANCE(2));
	}
}

TEST(a_task_keeps_its_count_over_all_cpus)
{
	struct workload load = prepare(WORKLOAD_MMR, 0);
	struct perf_evsel *misses = event_open(task_attr(APMU_EVENT_MEM_READ), 0, -1);

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		ASSERT_EQ(0, workload_pin(cpu));
		workload_step(&load, LINES / NR_TEST_CPUS);
	}
	EXPECT_NEAR(event_count(misses), LINES, TOLERANCE(2));
}

TEST(children_count_only_if_they_inherit)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_MEM_READ);
	struct workload load = prepare(WORKLOAD_MMR, 1);
	struct perf_evsel *alone, *family;

	alone = event_open(attr, 0, -1);
	attr.inherit = 1;
	family = event_open(attr, 0, -1);
	if (!fork()) {
		workload_pin(2);
		workload_step(&load, LINES);
		_exit(0);
	}
	wait(NULL);

	EXPECT_NEAR(event_count(family) - event_count(alone), LINES, TOLERANCE(2));
	EXPECT_BELOW(event_count(alone), LINES * TOLERANCE(2) / 100);
}

TEST(a_thread_has_its_own_maximum)
{
	struct workload load = prepare(WORKLOAD_MMR, 1);
	struct perf_evsel *event = event_open(task_attr(APMU_EVENT_LATENCY_MAX), 0, -1);

	for (int i = 0; i < 100; i++) {
		workload_step(&load, 100);
		usleep(10);
	}
	/* One miss takes about 85 cycles, so a sum over the 100 turns would be far more. */
	EXPECT_BELOW(60, event_count(event));
	EXPECT_BELOW(event_count(event), 2000);
}

struct samples {
	uint64_t nr, weight, events, ns;
};

/* Samples this process while it makes @accesses of @kind, a quarter on each CPU. */
static struct samples sample(struct __test_metadata *_metadata, struct perf_event_attr attr,
			     enum workload_kind kind, uint64_t accesses)
{
	/* The handler's own hits upset the pseudo-LRU, which then keeps some of a shorter walk. */
	size_t bytes = kind == WORKLOAD_MMR ? 2 * WORKLOAD_MEM_BYTES : 0;
	const struct perf_record_sample *record, *end;
	struct perf_event_mmap_page *ring;
	struct samples samples = {};
	struct perf_evsel *event;
	struct workload load;

	ASSERT_EQ(0, workload_pin(0) ?: workload_init(&load, kind, bytes));
	attr.sample_type = PERF_SAMPLE_PERIOD;
	attr.disabled = 1;
	event = event_open(attr, 0, -1);
	ASSERT_NE(NULL, event);
	ASSERT_EQ(0, perf_evsel__mmap(event, 32));

	/* Its interrupt has to find its way back to this CPU. */
	ASSERT_EQ(0, cpu_set_online(2, false));
	ASSERT_EQ(0, cpu_set_online(2, true));

	perf_evsel__enable(event);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		workload_pin(cpu);
		workload_step(&load, accesses / NR_TEST_CPUS);
	}
	perf_evsel__disable(event);
	samples.events = event_count(event);
	samples.ns = event_read(event).run;

	ring = perf_evsel__mmap_base(event, 0, 0);
	ASSERT_LT(ring->data_head, ring->data_size);
	record = (void *)ring + ring->data_offset;
	end = (void *)record + ring->data_head;
	for (; record < end; record = (void *)record + record->header.size) {
		EXPECT_EQ(PERF_RECORD_SAMPLE, record->header.type);
		samples.nr++;
		samples.weight += record->array[0];
	}

	return samples;
}

TEST(there_is_one_sample_a_period)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_MEM_READ);
	struct samples samples;

	attr.sample_period = APMU_PERF_MIN_PERIOD;
	samples = sample(_metadata, attr, WORKLOAD_MMR, LINES);
	EXPECT_NEAR(samples.events, LINES, TOLERANCE(2));
	EXPECT_NEAR(samples.nr, samples.events / APMU_PERF_MIN_PERIOD, 2);
	EXPECT_EQ(samples.nr * APMU_PERF_MIN_PERIOD, samples.weight);
}

TEST(the_period_adapts_to_a_frequency)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_LLC_READ + APMU_EVENT_BYTES);
	struct samples samples;

	attr.freq = 1;
	attr.sample_freq = 2000;
	samples = sample(_metadata, attr, WORKLOAD_LLCR, 4 * LINES);
	/* perf starts from a period of 1, and moves an eighth of the way at each tick. */
	EXPECT_NEAR(samples.nr * 1e9 / samples.ns, 2000, 50);
	EXPECT_NEAR(samples.weight, samples.events, 2);
}

/* The way back from an interrupt waits more than 1000 cycles, so it would overflow again. */
TEST(the_shortest_period_of_the_fastest_event_lets_the_task_run)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY);
	struct samples samples;

	attr.sample_period = APMU_PERF_MIN_PERIOD;
	samples = sample(_metadata, attr, WORKLOAD_LLCR, LINES / 2);
	/* 20000 cycles between samples are 12500 a second. */
	EXPECT_BELOW(samples.nr * 1e9 / samples.ns, 12500);
	EXPECT_NEAR(samples.weight, samples.events, 2);
}

/* Each sampler counts the others' handlers, and copying a stack makes those slow. */
TEST(samplers_cannot_keep_each_other_busy)
{
	static const int ids[] = { 0x01, 0x04, 0x11, 0x14, 0x21, 0x24, LOAD };
	struct workload load = prepare(WORKLOAD_LLCR, 1);
	uint64_t alone = workload_run(&load, WORKLOAD_ACCESSES(LINES), NULL).ns;

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		struct perf_event_attr attr = task_attr(ids[i]);
		struct perf_evsel *event;

		attr.sample_period = APMU_PERF_MIN_PERIOD;
		attr.sample_type = PERF_SAMPLE_STACK_USER;
		attr.sample_stack_user = 8192;
		event = event_open(attr, 0, 1);
		ASSERT_NE(NULL, event);
		ASSERT_EQ(0, perf_evsel__mmap(event, 16));
	}

	/* A copy is 1024 misses of 45 cycles, against 20000 cycles for the task. */
	EXPECT_BELOW(workload_run(&load, WORKLOAD_ACCESSES(LINES), NULL).ns,
		     (timing_is_checked() ? 5 : 50) * alone);
}

TEST(a_period_cannot_be_lowered_below_the_minimum)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_MEM_READ);
	uint64_t period = read_number(PMU_DIR "apmu_cpu/caps/min_period");
	int fd;

	attr.sample_period = 1ULL << 40;
	fd = open_fd(attr, 0, -1, -1);
	ASSERT_LE(0, fd);
	EXPECT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
	period--;
	EXPECT_EQ(-1, ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
}

/* Such is what "perf record -p" opens. */
TEST(threads_share_their_sampling_counters)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_MEM_READ);

	attr.sample_period = 1000000;
	for (int i = 0; i < 10; i++) {
		pid_t child = fork();

		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
		}
		ASSERT_LE(0, open_fd(attr, child, -1, -1));
	}
	EXPECT_EQ(32 - 2 * get_nprocs_conf(), device_info().free_counters);
}

TEST(a_group_of_more_samplers_than_a_cpu_can_have_is_refused)
{
	struct perf_event_attr attr = task_attr(APMU_EVENT_MEM_READ);
	int leader;

	/* Each CPU gets its share of the 28 counters that can interrupt. */
	attr.sample_period = 1000000;
	leader = open_fd(attr, 0, -1, -1);
	for (int i = 1; i < 28 / get_nprocs_conf(); i++)
		ASSERT_LE(0, open_fd(attr, 0, -1, leader));
	EXPECT_EQ(-1, open_fd(attr, 0, -1, leader));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_TRUE(refusal_says("apmu_cpu", "perf sampling (28)"));
}

TEST_HARNESS_MAIN
