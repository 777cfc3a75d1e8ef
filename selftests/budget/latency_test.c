// SPDX-License-Identifier: GPL-2.0-only
/* What throttling adds to the latency of the tick, an IPI and a device's interrupt. */
#include "events.h"
#include "kselftest_harness.h"
#include "support/budget.h"

#define LIMIT_NS		100000
#define TICK_NS			(4 * MS)
/* Longer than any timer's interrupt takes. */
#define TIMER_NS		800000
#define MAX_SAMPLES		512
#define ENTRY_HRTIMER		8
#define ENTRY_HRTIMER_NOW	16

struct samples {
	int count;
	uint64_t raised[MAX_SAMPLES];
	int64_t latency[MAX_SAMPLES];
};

static void add_sample(struct samples *samples, uint64_t raised, uint64_t handled)
{
	if (samples->count == MAX_SAMPLES)
		return;
	samples->raised[samples->count] = raised;
	samples->latency[samples->count++] = handled - raised;
}

/* A majority vote. */
static uint64_t commonest(const uint64_t *values, int count)
{
	uint64_t leader = 0;

	for (int i = 0, lead = 0; i < count; i++) {
		leader = lead ? leader : values[i];
		lead += values[i] == leader ? 1 : -1;
	}
	return leader;
}

/* Most of a hog's timers are its tick, which is due a whole number of periods after the first. */
static void time_ticks(struct samples *samples, int cpu, unsigned int ms)
{
	uint64_t timers[MAX_SAMPLES], times[MAX_SAMPLES], tick, ns;
	static uint64_t first;
	const uint8_t *entry;
	struct trace trace;
	int count = 0;

	trace_start(&trace, "timer/hrtimer_expire_entry", NULL, cpu);
	sleep_ms(ms);
	trace_stop(&trace);
	while (count < MAX_SAMPLES && (entry = trace_next(&trace, &ns))) {
		timers[count] = trace_field(entry, ENTRY_HRTIMER);
		times[count++] = trace_field(entry, ENTRY_HRTIMER_NOW);
	}

	tick = commonest(timers, count);
	for (int i = 0; i < count; i++) {
		if (timers[i] != tick)
			continue;
		ns = times[i];
		first = first ?: ns;
		add_sample(samples, first + (ns - first + TICK_NS / 2) / TICK_NS * TICK_NS, ns);
	}
}

/* An interrupt that meets a timer's waits for it, with a budget or without. */
static void drop_collisions(struct samples *samples, struct trace *timers)
{
	uint64_t timer = 0;
	int kept = 0;

	trace_stop(timers);
	for (int i = 0; i < samples->count; i++) {
		while (timer + TIMER_NS < samples->raised[i])
			if (!trace_next(timers, &timer))
				timer = INT64_MAX;
		if (timer < samples->raised[i] + samples->latency[i] + TIMER_NS / 4)
			continue;
		samples->raised[kept] = samples->raised[i];
		samples->latency[kept++] = samples->latency[i];
	}
	samples->count = kept;
}

/* Reading another CPU's clock event takes an IPI, and waits for its handler. */
static void time_ipis(struct samples *samples, int cpu, unsigned int ms)
{
	struct perf_event_attr attr = event_attr("software", PERF_COUNT_SW_CPU_CLOCK);
	struct perf_evsel *clock = event_open(attr, -1, cpu);
	struct trace timers, own_timers;

	trace_start(&own_timers, "timer/hrtimer_expire_entry", NULL, 0);
	trace_start(&timers, "timer/hrtimer_expire_entry", NULL, cpu);
	/* The first read finds its code in DRAM, and takes up to 200 us more even unthrottled. */
	event_count(clock);
	for (uint64_t sent, end = workload_now_ns() + ms * MS; workload_now_ns() < end;) {
		/* After a sleep, the sender's own cache misses would be most of the time. */
		for (sent = workload_now_ns(); workload_now_ns() < sent + 530000;)
			workload_step(&(struct workload){ .kind = WORKLOAD_COMPUTE }, 1000);
		sent = workload_now_ns();
		event_count(clock);
		add_sample(samples, sent, workload_now_ns());
	}
	drop_collisions(samples, &timers);
	drop_collisions(samples, &own_timers);
	event_close(clock);
}

static void time_device(struct samples *samples, int cpu, unsigned int ms)
{
	struct apmu_policy *metronome = start_policy("metronome.apmu", NULL);
	double ns_per_cycle = 1e9 / pe_info().clock_hz;
	uint64_t raised[MAX_SAMPLES], handled = 0;
	struct apmu_policy_status status;
	const struct apmu_record *record;
	struct trace trace, timers;
	int count = 0;

	trace_start(&timers, "timer/hrtimer_expire_entry", NULL, cpu);
	trace_start(&trace, "irq/irq_handler_entry", "name != \"throttle\"", cpu);
	apmu_policy_get_status(metronome, &status, sizeof(status));
	while (workload_now_ns() < status.time_ns + ms * MS && count < MAX_SAMPLES) {
		/* Only a record that is waited for interrupts. */
		while (apmu_policy_read(metronome, &record, 0) == 1)
			;
		if (apmu_policy_read(metronome, &record, -1) == 1)
			raised[count++] = status.time_ns +
					  (record->time - status.time) * ns_per_cycle;
	}
	trace_stop(&trace);
	apmu_policy_close(metronome);

	for (int i = 0; i + 1 < count; i++) {
		while (handled < raised[i] && trace_next(&trace, &handled))
			;
		if (handled >= raised[i] && handled < raised[i + 1])
			add_sample(samples, raised[i], handled);
	}
	drop_collisions(samples, &timers);
}

FIXTURE(latency) {
	struct hog hogs[3];
};

/* The first hog is on @cpu, which is measured. CPU 0 takes the APMU's own interrupt. */
FIXTURE_VARIANT(latency) {
	void (*time)(struct samples *samples, int cpu, unsigned int ms);
	int cpu, hogs;
	unsigned int ms;
};

FIXTURE_VARIANT_ADD(latency, tick) { time_ticks, 1, 1, 240 };
FIXTURE_VARIANT_ADD(latency, tick_among_three) { time_ticks, 1, 3, 240 };
FIXTURE_VARIANT_ADD(latency, ipi) { time_ipis, 1, 1, 200 };
FIXTURE_VARIANT_ADD(latency, ipi_among_three) { time_ipis, 1, 3, 200 };
FIXTURE_VARIANT_ADD(latency, device) { time_device, 0, 1, 200 };
FIXTURE_VARIANT_ADD(latency, device_among_three) { time_device, 0, 3, 200 };

FIXTURE_SETUP(latency)
{
	supervise_from(variant->cpu ? 0 : 3);
	hogs_spawn(self->hogs, variant->hogs, WORKLOAD_MMR, variant->cpu);
	add_group("g", "", NULL);
	put("g/cpus_list", "%d-%d", variant->cpu, variant->cpu + variant->hogs - 1);
	/* Short stalls, so that many interrupts meet the handler on its way in or out. */
	put("g/burst_us", "200");
}

FIXTURE_TEARDOWN_PARENT(latency)
{
	remove_budgets();
}

static int compare(const void *a, const void *b)
{
	return *(const int64_t *)a - *(const int64_t *)b;
}

static int64_t percentile(struct samples *samples, int percent)
{
	qsort(samples->latency, samples->count, sizeof(*samples->latency), compare);
	return samples->latency[(samples->count - 1) * percent / 100];
}

TEST_F(latency, throttling_adds_at_most_100_us)
{
	struct samples free = {}, held = {};
	int64_t usual;

	variant->time(&free, variant->cpu, 80);
	put("g/schemata", "MB:0=80");
	sleep_ms(8);
	variant->time(&held, variant->cpu, variant->ms);
	EXPECT_GT(get_number("g/throttle_count"), 0);
	if (!timing_is_checked())
		return;

	ASSERT_GE(free.count, 8);
	ASSERT_GE(held.count, 40);
	usual = percentile(&free, 50);
	TH_LOG("free: median %.1f us, worst %+.1f; held: median %+.1f, worst of %d %+.1f",
	       usual / 1e3, (percentile(&free, 100) - usual) / 1e3,
	       (percentile(&held, 50) - usual) / 1e3, held.count,
	       (percentile(&held, 100) - usual) / 1e3);
	EXPECT_LE(percentile(&held, 100) - usual, LIMIT_NS);
}

TEST_HARNESS_MAIN
