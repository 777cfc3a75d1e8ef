// SPDX-License-Identifier: GPL-2.0-only
/* Totals are exact across a wrap and CPU hotplug. */
#include <pthread.h>
#include <sys/ioctl.h>

#include "counters.h"
#include "measure.h"

#define CPU		2
#define MEM_READ	APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, CPU)

FIXTURE(counter) {
	uint32_t (*counters)[COUNTER_WORDS];
	struct perf_evsel *event;
	struct worker worker;
	int owner;
};

/* The event is the only one, so it gets counter 0, which starts just short of a wrap. */
FIXTURE_SETUP(counter)
{
	self->owner = uncore_cpu();
	ASSERT_NE(CPU, self->owner);
	ASSERT_EQ(0, workload_pin(3));
	ASSERT_EQ(0, worker_spawn(&self->worker, WORKLOAD_MMR, CPU));
	self->counters = map_counters();
	ASSERT_NE(MAP_FAILED, self->counters);
	ASSERT_EQ(0, busy_counters());

	__atomic_store_n(&self->counters[0][0], WRAP - 1000, __ATOMIC_RELAXED);
	self->event = uncore_open(MEM_READ);
}

FIXTURE_TEARDOWN(counter)
{
	worker_kill(&self->worker);
	cpu_set_online(self->owner, true);
}

/* The hardware's own count since the set-up, which must lie between two of perf's. */
static void expect_exact(struct __test_metadata *_metadata, struct perf_evsel *event,
			 const uint32_t *count)
{
	uint64_t before, hardware, after;
	struct perf_counts_values values;

	/* The worker has emptied the LLC, so the first round's own misses fall between the two. */
	for (int round = 0; round < 2; round++) {
		before = event_count(event);
		hardware = (load_word(count) + 1000) % WRAP;
	}
	after = event_count(event);
	values = event_read(event);

	EXPECT_NEAR(before, hardware, TOLERANCE(0.05));
	EXPECT_LE(before, hardware);
	EXPECT_LE(hardware, after);
	/* Otherwise perf stat would scale the count. */
	EXPECT_NEAR(values.run, values.ena, 0);
}

TEST_F(counter, is_exact_across_a_wrap)
{
	ASSERT_EQ(0, worker_start(&self->worker, WORKLOAD_ACCESSES(LINES)));
	ASSERT_EQ(0, worker_wait(&self->worker, NULL));

	EXPECT_NEAR(event_count(self->event), LINES, TOLERANCE(2));
	expect_exact(_metadata, self->event, self->counters[0]);
}

TEST_F(counter, is_exact_when_its_cpu_goes_offline)
{
	struct workload_span done;

	ASSERT_EQ(0, worker_start(&self->worker, WORKLOAD_ENDLESS));
	ASSERT_EQ(0, cpu_set_online(self->owner, false));
	usleep(10000);
	ASSERT_EQ(0, worker_stop(&self->worker, &done));

	EXPECT_NE(self->owner, uncore_cpu());
	EXPECT_NEAR(event_count(self->event), done.accesses, TOLERANCE(10));
	expect_exact(_metadata, self->event, self->counters[0]);
	event_close(self->event);
	EXPECT_EQ(0, busy_counters());
}

TEST(a_disabled_event_stays_so_when_its_cpu_goes_offline)
{
	struct perf_evsel *event = uncore_open(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ));
	int owner = uncore_cpu();
	uint64_t count;

	ASSERT_EQ(0, perf_evsel__disable(event));
	count = event_count(event);
	ASSERT_EQ(0, cpu_set_online(owner, false));
	ASSERT_EQ(0, cpu_set_online(owner, true));
	EXPECT_EQ(count, event_count(event));
	EXPECT_EQ(0, busy_counters());

	ASSERT_EQ(0, perf_evsel__enable(event));
	EXPECT_LT(count, event_count(event));
}

TEST(a_disabled_group_counts_nothing_when_its_cpu_goes_offline)
{
	struct perf_event_attr attr = event_attr("apmu",
						 APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ));
	struct perf_event_attr attrs[] = { attr, attr };
	int owner = uncore_cpu();
	struct perf_evlist *group;
	struct perf_evsel *event;

	attrs[0].disabled = 1;
	group = group_open(attrs, ARRAY_SIZE(attrs));
	ASSERT_NE(NULL, group);
	ASSERT_EQ(0, cpu_set_online(owner, false));
	ASSERT_EQ(0, cpu_set_online(owner, true));
	perf_evlist__for_each_evsel(group, event)
		EXPECT_EQ(0, event_count(event));

	ASSERT_EQ(0, perf_evsel__enable(perf_evlist__next(group, NULL)));
	perf_evlist__for_each_evsel(group, event)
		EXPECT_LT(0, event_count(event));
}

static void *take_offline(void *cpu)
{
	return (void *)(long)cpu_set_online((long)cpu, false);
}

/*
 * perf holds its locks for a grace period while it moves the events. The enable
 * comes as soon as the cpumask has changed, so it waits for the move to end.
 */
TEST(an_enable_during_the_move_to_another_cpu_stands)
{
	struct perf_event_attr attr = event_attr("apmu",
						 APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ));
	int owner = uncore_cpu(), fd;
	uint64_t before[3], after[3];
	pthread_t thread;

	ASSERT_EQ(0, workload_pin(3));
	attr.disabled = 1;
	fd = open_fd(attr, -1, owner, -1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, take_offline, (void *)(long)owner));
	while (uncore_cpu() == owner)
		usleep(100);
	EXPECT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	pthread_join(thread, NULL);
	ASSERT_EQ(0, cpu_set_online(owner, true));

	ASSERT_EQ(sizeof(before), read(fd, before, sizeof(before)));
	ASSERT_EQ(sizeof(after), read(fd, after, sizeof(after)));
	EXPECT_LT(before[0], after[0]);
}

/* The driver polls a sum every 100 ms, so its own timer calls back into it. */
TEST(a_timer_tracepoint_can_read_an_event)
{
	struct perf_event_attr attrs[] = {
		event_attr("tracepoint",
			   read_number("/sys/kernel/tracing/events/timer/hrtimer_start/id")),
		event_attr("apmu", APMU_PERF_CONFIG_CPU(APMU_EVENT_LATENCY, CPU)),
	};
	struct perf_event_mmap_page *ring;
	struct perf_evlist *group;
	struct perf_evsel *leader;

	attrs[0].sample_period = 1;
	attrs[0].sample_type = PERF_SAMPLE_READ;
	attrs[0].read_format = PERF_FORMAT_GROUP;
	group = group_open(attrs, ARRAY_SIZE(attrs));
	ASSERT_NE(NULL, group);
	leader = perf_evlist__next(group, NULL);
	ASSERT_EQ(0, perf_evsel__mmap(leader, 16));
	ring = perf_evsel__mmap_base(leader, 0, 0);

	usleep(150000);
	EXPECT_LT(0, ring->data_head);
	/* A full ring would have spared the driver the read. */
	EXPECT_LT(ring->data_head, ring->data_size / 2);
}

TEST_HARNESS_MAIN
