// SPDX-License-Identifier: GPL-2.0-only
/*
 * The shipped policies hist and capture, against perf and against loads of known
 * size. It needs nohz_full=1-3: the cost of a tick varies by more than 0.1%.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <apmu/capture.h>
#include <apmu/hist.h>
#include <libapmu.h>

#include <kselftest_harness.h>

#include "events.h"
#include "system.h"
#include "timed.h"
#include "workloads.h"

#define CPU		2
#define ACCESSES	20000
#define MEM_READ	APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, CPU)
#define LLC_EVENT(what)	APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + APMU_EVENT_##what, CPU)

/* Lists end with an empty entry. */
#define EVENTS(...)	((const struct apmu_event_spec[]){ __VA_ARGS__, {} })
#define PARAMS(...)	((const struct apmu_param[]){ __VA_ARGS__, {} })
#define NO_PARAMS	((const struct apmu_param[]){ {} })
#define HIST_EVENTS	EVENTS({ .config = LLC_EVENT(LATENCY_MAX) }, \
			       { .config = LLC_EVENT(RESPONSES) })

/* Each test is a process, whose end closes what it opened. */
static struct apmu_policy *load(struct __test_metadata *_metadata, const char *name,
				const struct apmu_event_spec *events,
				const struct apmu_param *params, uint32_t period)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = events, .params = params,
							     .period = period);
	struct apmu_device *device = apmu_device_open(0);
	struct apmu_image *image = apmu_image_open(name);
	struct apmu_policy *policy;

	while (events[options.nr_events].config)
		options.nr_events++;
	while (params[options.nr_params].name[0])
		options.nr_params++;
	policy = device && image ? apmu_policy_load(device, image, &options) : NULL;
	ASSERT_NE(NULL, policy)
		TH_LOG("%s", apmu_error());
	return policy;
}

static void set(struct __test_metadata *_metadata, struct apmu_policy *policy, const char *name)
{
	struct apmu_param param = { .value = 1 };

	snprintf(param.name, sizeof(param.name), "%s", name);
	ASSERT_EQ(0, apmu_policy_update(policy, &param, 1, 0));
}

static const struct apmu_record *next(struct __test_metadata *_metadata, struct apmu_policy *policy)
{
	const struct apmu_record *record;

	ASSERT_EQ(1, apmu_policy_read(policy, &record, 1000));
	return record;
}

static const struct apmu_capture *capture_of(const struct apmu_record *record)
{
	return (const void *)record->data;
}

static const struct apmu_capture *capture_at_stop(struct __test_metadata *_metadata,
						  struct apmu_policy *policy)
{
	const struct apmu_capture *capture;

	ASSERT_EQ(0, apmu_policy_stop(policy));
	do
		capture = capture_of(next(_metadata, policy));
	while (!(capture->cause & APMU_CAPTURE_STOP));
	return capture;
}

/* Returns the number of samples, and their mean. */
static uint64_t finish_hist(struct __test_metadata *_metadata, struct apmu_policy *policy,
			    struct apmu_hist *hist, double *mean)
{
	uint64_t samples = 0;
	double sum = 0;

	ASSERT_EQ(0, apmu_policy_stop(policy));
	ASSERT_EQ(0, apmu_policy_snapshot(policy, 0, hist, sizeof(*hist)));
	for (uint32_t i = 0; i < APMU_HIST_BUCKETS; i++) {
		samples += hist->buckets[i];
		sum += hist->buckets[i] * (apmu_hist_floor(i) + apmu_hist_floor(i + 1) - 1) / 2.0;
	}
	*mean = sum / samples;
	TH_LOG("%lu of %lu responses sampled, from %u to %u cycles, mean %.1f", samples,
	       hist->responses, hist->min, hist->max, *mean);
	return samples;
}

static void spawn(struct __test_metadata *_metadata, struct worker *worker,
		  enum workload_kind kind, int cpu)
{
	ASSERT_EQ(0, workload_pin(0));
	ASSERT_EQ(0, worker_spawn(worker, kind, cpu));
}

static void run(struct __test_metadata *_metadata, struct worker *worker, uint64_t accesses)
{
	ASSERT_EQ(0, worker_start(worker, WORKLOAD_ACCESSES(accesses)));
	ASSERT_EQ(0, worker_wait(worker, NULL));
}

TEST(buckets_cover_every_latency_once)
{
	EXPECT_EQ(0, apmu_hist_floor(0));
	EXPECT_EQ(65536, apmu_hist_floor(APMU_HIST_BUCKETS));
	for (uint32_t i = 0; i < APMU_HIST_BUCKETS; i++) {
		uint32_t width = apmu_hist_floor(i + 1) - apmu_hist_floor(i);

		EXPECT_TRUE(width == 1 || (width && width * 64 <= apmu_hist_floor(i)));
	}
}

/* perf is read before and after each end of the policies' lives, which gives exact bounds. */
TEST(hist_capture_and_perf_count_the_same_together)
{
	const struct apmu_event_spec *events =
		EVENTS({ .config = MEM_READ }, { .config = LLC_EVENT(RESPONSES) },
		       { .config = LLC_EVENT(LATENCY) },
		       { .config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ) });
	struct apmu_policy *capturing, *histogram;
	const struct apmu_capture *capture;
	struct perf_evsel *perf[4];
	uint64_t least[4], most[4], samples;
	struct worker worker;
	struct apmu_hist hist;
	double mean;

	spawn(_metadata, &worker, WORKLOAD_CHASE, CPU);
	for (int i = 0; i < 4; i++) {
		perf[i] = uncore_open(events[i].config);
		ASSERT_NE(NULL, perf[i]);
	}
	histogram = load(_metadata, "hist", HIST_EVENTS, NO_PARAMS, 0);
	capturing = load(_metadata, "capture", events, NO_PARAMS, 25000);
	for (int i = 0; i < 4; i++)
		least[i] = -event_count(perf[i]);
	run(_metadata, &worker, ACCESSES);
	for (int i = 0; i < 4; i++)
		least[i] += event_count(perf[i]);
	capture = capture_at_stop(_metadata, capturing);
	samples = finish_hist(_metadata, histogram, &hist, &mean);

	for (int i = 0; i < 4; i++) {
		most[i] = event_count(perf[i]);
		TH_LOG("perf %lu <= %lu <= perf %lu", least[i], capture->values[i], most[i]);
		EXPECT_LE(least[i], capture->values[i]);
		EXPECT_GE(most[i], capture->values[i]);
	}
	EXPECT_LE(least[1], hist.responses);
	EXPECT_GE(most[1], hist.responses);
	EXPECT_GE(hist.responses, samples);
	if (timed_or_skip(_metadata)) {
		EXPECT_NEAR(capture->values[0], ACCESSES, 5);
		EXPECT_LT(hist.responses / 2, samples);
	}
}

/* Contention makes latencies that need the wider buckets. */
TEST(hist_has_the_mean_and_maximum_that_perf_has_beside_hogs)
{
	struct perf_evsel *max, *sum, *responses;
	struct worker workers[NR_TEST_CPUS];
	struct apmu_policy *policy;
	uint64_t cycles, count;
	struct apmu_hist hist;
	double mean;

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		spawn(_metadata, &workers[cpu], cpu == CPU ? WORKLOAD_LLCR : WORKLOAD_LLCRW, cpu);
	max = uncore_open(LLC_EVENT(LATENCY_MAX));
	sum = uncore_open(LLC_EVENT(LATENCY));
	responses = uncore_open(LLC_EVENT(RESPONSES));
	ASSERT_TRUE(max && sum && responses);
	policy = load(_metadata, "hist", HIST_EVENTS, PARAMS({ "dwell", 20000 }), 0);
	cycles = -event_count(sum);
	count = -event_count(responses);
	for (int cpu = NR_TEST_CPUS - 1; cpu >= 0; cpu--)
		ASSERT_EQ(0, worker_start(&workers[cpu], WORKLOAD_ACCESSES(ACCESSES)));
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(0, worker_wait(&workers[cpu], NULL));
	cycles += event_count(sum);
	count += event_count(responses);
	finish_hist(_metadata, policy, &hist, &mean);

	EXPECT_LE(APMU_HIST_EXACT, hist.max);
	EXPECT_GE(event_count(max), hist.max);
	if (timed_or_skip(_metadata)) {
		EXPECT_EQ(event_count(max), hist.max);
		EXPECT_NEAR(mean, (double)cycles / count, 3);
	}
}

TEST(hist_counts_the_responses_that_it_misses)
{
	struct apmu_policy *policy;
	struct worker worker;
	struct apmu_hist hist;
	double mean;

	spawn(_metadata, &worker, WORKLOAD_LLCR, CPU);
	/* A trip through the runtime takes longer than two hits in the LLC. */
	policy = load(_metadata, "hist", HIST_EVENTS, PARAMS({ "dwell", 0 }), 0);
	run(_metadata, &worker, ACCESSES);
	EXPECT_GT(ACCESSES * 3 / 4, finish_hist(_metadata, policy, &hist, &mean));
	EXPECT_LE(ACCESSES, hist.responses);
}

TEST(capture_reads_8_counters_within_60_cycles)
{
	struct apmu_event_spec events[9] = {};
	struct apmu_policy_status status;
	const struct apmu_capture *capture;
	struct apmu_policy *policy;
	uint32_t worst = 0;

	for (int i = 0; i < 8; i++)
		events[i].config = APMU_PERF_CONFIG_CPU(i < 4 ? APMU_EVENT_LLC_READ :
							APMU_EVENT_MEM_READ, i % 4);
	policy = load(_metadata, "capture", events, PARAMS({ "every", 1 }, { "limit", 100 }), 2500);
	ASSERT_EQ(0, apmu_policy_get_status(policy, &status, sizeof(status)));
	ASSERT_EQ(8, __builtin_popcount(status.counters));
	for (int i = 0; i < 100; i++) {
		capture = capture_of(next(_metadata, policy));
		/* No read takes less than 2 cycles. */
		EXPECT_LE(7 * 2, capture->skew);
		if (capture->skew > worst)
			worst = capture->skew;
	}
	TH_LOG("at most %u cycles from the first read to the last", worst);
	EXPECT_GE(60, worst);
}

TEST(capture_keeps_up_with_16_events_every_2500_cycles)
{
	struct apmu_event_spec events[APMU_MAX_EVENTS + 1] = {};
	struct apmu_policy_status status;
	struct apmu_policy *policy;
	uint64_t first = 0, last = 0;

	for (int i = 0; i < APMU_MAX_EVENTS; i++)
		events[i].config = APMU_PERF_CONFIG_CPU(i / 4 * APMU_EVENT_LLC_WRITE, i % 4);
	policy = load(_metadata, "capture", events, PARAMS({ "every", 1 }, { "limit", 201 }), 2500);
	usleep(5000);
	for (uint64_t i = 0; i <= 200; i++) {
		const struct apmu_record *record = next(_metadata, policy);

		ASSERT_EQ(i, record->sequence);
		ASSERT_EQ(sizeof(struct apmu_capture), record->size);
		last = record->time;
		/* The first periods may fall into the end of the load. */
		if (i == 100)
			first = last;
	}
	ASSERT_EQ(0, apmu_policy_get_status(policy, &status, sizeof(status)));
	TH_LOG("the slowest capture took %u cycles", status.worst_cycles);
	EXPECT_GT(2500, status.worst_cycles);
	EXPECT_NEAR(last - first, 100 * 2500, 0.1);
	EXPECT_EQ(201, status.records);
}

/* The whole info field of a read from DRAM is bit 16 and its size, so its sum wraps soon. */
TEST(capture_counts_past_32_bits)
{
	const char *text = "apmu/event=1,port=9,source_ignore=15,info,info_end=16/,mem_read_total";
	const struct apmu_capture *capture;
	struct apmu_event_spec events[3] = {};
	struct apmu_policy *policy;
	struct worker worker;

	spawn(_metadata, &worker, WORKLOAD_MMR, CPU);
	ASSERT_EQ(2, apmu_events_parse(NULL, text, events, NULL, 2));
	policy = load(_metadata, "capture", events, NO_PARAMS, 250000);
	run(_metadata, &worker, 70000);
	capture = capture_at_stop(_metadata, policy);
	EXPECT_LT(1ULL << 32, capture->values[0]);
	EXPECT_NEAR(capture->values[0], capture->values[1] * (0x10000 + 64), 0.01);
}

TEST(capture_loses_no_count_by_resetting)
{
	const struct apmu_record *record;
	struct apmu_policy *policy;
	struct perf_evsel *perf;
	struct worker worker;
	uint64_t least, sum = 0;

	spawn(_metadata, &worker, WORKLOAD_LLCR, CPU);
	perf = uncore_open(LLC_EVENT(REQUESTS));
	ASSERT_NE(NULL, perf);
	policy = load(_metadata, "capture", EVENTS({ .config = LLC_EVENT(REQUESTS) }),
		      PARAMS({ "every", 4 }, { "reset", 1 }), 25000);
	least = -event_count(perf);
	run(_metadata, &worker, ACCESSES);
	least += event_count(perf);
	ASSERT_EQ(0, apmu_policy_stop(policy));
	for (uint64_t i = 0; apmu_policy_read(policy, &record, 0) == 1; i++) {
		ASSERT_EQ(i, record->sequence);
		EXPECT_GT(ACCESSES / 2, capture_of(record)->values[0]);
		sum += capture_of(record)->values[0];
	}
	EXPECT_LE(least, sum);
	EXPECT_GE(event_count(perf), sum);
}

/* A CPU misses once in 40 cycles at most, so 25 more are a reaction within 1000. */
#define TRIGGER_SLACK	25
#define TRIGGER_EVENTS	EVENTS({ .config = MEM_READ }, \
			       { .config = LLC_EVENT(REQUESTS), .flags = APMU_EVENT_WAKE })

TEST(capture_triggers_at_each_multiple_of_the_threshold)
{
	struct apmu_policy *policy;
	struct worker worker;

	spawn(_metadata, &worker, WORKLOAD_LLCR, CPU);
	policy = load(_metadata, "capture", TRIGGER_EVENTS,
		      PARAMS({ "trigger", 1 }, { "threshold", 2000 }), 0);
	run(_metadata, &worker, ACCESSES);
	for (uint64_t level = 2000; level <= ACCESSES; level += 2000) {
		const struct apmu_capture *capture = capture_of(next(_metadata, policy));

		EXPECT_EQ(APMU_CAPTURE_TRIGGER, capture->cause);
		EXPECT_LE(level, capture->values[1]);
		EXPECT_GT(level + TRIGGER_SLACK, capture->values[1]);
	}
}

TEST(capture_stays_frozen_until_it_is_rearmed)
{
	const struct apmu_record *record;
	struct apmu_policy *policy;
	struct worker worker;

	spawn(_metadata, &worker, WORKLOAD_LLCR, CPU);
	policy = load(_metadata, "capture", TRIGGER_EVENTS,
		      PARAMS({ "trigger", 1 }, { "threshold", 5000 }, { "freeze", 1 }), 0);
	for (uint64_t round = 0; round < 2; round++) {
		run(_metadata, &worker, ACCESSES);
		set(_metadata, policy, "request");
		record = next(_metadata, policy);
		EXPECT_EQ(round, record->sequence);
		EXPECT_LE(5000, capture_of(record)->values[1]);
		EXPECT_GT(5000 + TRIGGER_SLACK, capture_of(record)->values[1]);
		EXPECT_EQ(-EAGAIN, apmu_policy_read(policy, &record, 0));
		set(_metadata, policy, "rearm");
	}
}

TEST(capture_keeps_a_maximum_instead_of_adding_it)
{
	struct perf_evsel *max = uncore_open(LLC_EVENT(LATENCY_MAX));
	struct apmu_policy *policy;
	struct worker worker;
	uint64_t value;

	ASSERT_NE(NULL, max);
	spawn(_metadata, &worker, WORKLOAD_LLCR, CPU);
	policy = load(_metadata, "capture", EVENTS({ .config = LLC_EVENT(LATENCY_MAX) }),
		      NO_PARAMS, 2500);
	run(_metadata, &worker, ACCESSES);
	value = capture_at_stop(_metadata, policy)->values[0];
	/* The round trip to the LLC alone takes 24 cycles. */
	EXPECT_LE(24, value);
	EXPECT_GE(event_count(max), value);
}

/* Spans several turns of the driver's housekeeping. */
#define LOOP_MS	300

/* CPU 0 makes traffic while the others compute. A policy in @reading is read meanwhile. */
static void time_loops(struct __test_metadata *_metadata, struct worker *workers,
		       struct apmu_policy *reading, unsigned int ms, double *ns_per_turn)
{
	const struct apmu_record *record;
	struct workload_span done;

	for (int cpu = NR_TEST_CPUS - 1; cpu >= 0; cpu--)
		ASSERT_EQ(0, worker_start(&workers[cpu], cpu ? WORKLOAD_MS(ms) : WORKLOAD_ENDLESS));
	if (reading)
		ASSERT_EQ(1, apmu_policy_read(reading, &record, -1));
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++) {
		ASSERT_EQ(0, worker_wait(&workers[cpu], &done));
		ns_per_turn[cpu] = (double)done.ns / done.accesses;
	}
	ASSERT_EQ(0, worker_stop(&workers[0], NULL));
}

/* At most once a second, waking a CPU also has it stir the kernel's entropy pool. */
static void time_loops_twice(struct __test_metadata *_metadata, struct worker *workers,
			     struct apmu_policy *reading, double *least)
{
	double again[NR_TEST_CPUS];

	time_loops(_metadata, workers, reading, LOOP_MS, least);
	time_loops(_metadata, workers, reading, LOOP_MS, again);
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		if (again[cpu] < least[cpu])
			least[cpu] = again[cpu];
}

TEST(policies_neither_slow_nor_interrupt_the_other_cpus)
{
	const uint64_t responses = APMU_EVENT_LLC_READ + APMU_EVENT_RESPONSES;
	const uint64_t max = APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY_MAX;
	double alone[NR_TEST_CPUS], watched[NR_TEST_CPUS];
	struct apmu_policy *histogram, *capturing;
	struct worker workers[NR_TEST_CPUS];
	struct apmu_hist hist;
	double mean;

	ASSERT_EQ(0, uncore_cpu());
	/* This hands their timers to CPU 0. */
	ASSERT_EQ(0, workload_pin(0));
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(0, cpu_set_online(cpu, false) ?: cpu_set_online(cpu, true));
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		spawn(_metadata, &workers[cpu], cpu ? WORKLOAD_COMPUTE : WORKLOAD_LLCR, cpu);
	/* The first run lets the kernel finish tidying up after earlier tests. */
	time_loops(_metadata, workers, NULL, 40, alone);
	time_loops_twice(_metadata, workers, NULL, alone);

	histogram = load(_metadata, "hist", EVENTS({ .config = APMU_PERF_CONFIG_TOTAL(max) },
						   { .config = APMU_PERF_CONFIG_TOTAL(responses) }),
			 NO_PARAMS, 0);
	capturing = load(_metadata, "capture", EVENTS({ .config = MEM_READ }),
			 PARAMS({ "every", 20000 }), 2500);
	time_loops_twice(_metadata, workers, capturing, watched);
	/* The APMU's sources are 156 to 187. */
	EXPECT_NE(0, system("grep -qE 'PLIC +1(5[6-9]|[67][0-9]|8[0-7]) ' /proc/interrupts"));

	EXPECT_LT(10000, finish_hist(_metadata, histogram, &hist, &mean));
	/* In both directions, or noise could hide a slowdown. */
	for (int cpu = 1; cpu < NR_TEST_CPUS && timed_or_skip(_metadata); cpu++)
		EXPECT_NEAR(watched[cpu], alone[cpu], 0.1);
}

TEST_HARNESS_MAIN
