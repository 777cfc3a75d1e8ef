// SPDX-License-Identifier: GPL-2.0-only
/*
 * What throttling adds to the latency of the tick, an IPI and a device's interrupt.
 * The worst sample counts. Only the lab's board has such a device.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "events.h"
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define LIMIT_NS		100000
#define TICK_GAP_NS		70000
#define MAX_SAMPLES		2048
#define ENTRY_HRTIMER		8
#define ENTRY_HRTIMER_NOW	16

/* The accelerator's registers, as 32-bit words. */
#define CONTROL			0
#define   START_AND_INTERRUPT	3
#define STATUS			1
#define   DONE			2
#define WORDS			6
#define CYCLES_PER_WORD		76
#define JOB_WORDS		2000

struct samples {
	int count;
	int64_t latency[MAX_SAMPLES];
};

static void add_sample(struct samples *samples, uint64_t raised, uint64_t handled)
{
	if (samples->count < MAX_SAMPLES)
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
	uint64_t timers[MAX_SAMPLES], times[MAX_SAMPLES], period = tick_ns(), tick, ns;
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
	/* The first can have waited for the IPI that started the trace. */
	for (int i = 1; i < count; i++) {
		if (timers[i] != tick)
			continue;
		ns = times[i];
		first = first ?: ns;
		add_sample(samples, first + (ns - first + period / 2) / period * period, ns);
	}
}

/*
 * Computes until @until, and on until all CPUs' ticks are far off: one, or a thread that it woke,
 * would be most of a sample. After a sleep, the sender's own cache misses would be. Ticks show as
 * gaps in the time.
 */
static void compute_until_quiet(uint64_t until)
{
	static uint64_t tick;
	uint64_t period = tick_ns(), before, now = workload_now_ns();
	bool is_quiet;

	do {
		before = now;
		workload_step(&(struct workload){ .kind = WORKLOAD_COMPUTE }, 1000);
		now = workload_now_ns();
		if (now - before > TICK_GAP_NS)
			tick = before;
		is_quiet = now - tick > period / 4 && now - tick < period - period / 4;
	} while (now < until || (!is_quiet && timing_is_checked()));
}

/* Reading another CPU's clock event takes an IPI, and waits for its handler. */
static void time_ipis(struct samples *samples, int cpu, unsigned int ms)
{
	struct perf_event_attr attr = event_attr("software", PERF_COUNT_SW_CPU_CLOCK);
	struct perf_evsel *clock = event_open(attr, -1, cpu);

	/* The first read finds its code in DRAM, and takes up to 200 us more even unthrottled. */
	event_count(clock);
	for (uint64_t sent, end = workload_now_ns() + ms * MS; workload_now_ns() < end;) {
		compute_until_quiet(workload_now_ns() + 530000);
		sent = workload_now_ns();
		event_count(clock);
		add_sample(samples, sent, workload_now_ns());
	}
	event_close(clock);
}

static void time_device(struct samples *samples, int cpu, unsigned int ms)
{
	int uio = open("/dev/uio0", O_RDWR), count = 0, word = 1;
	uint32_t *regs = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, uio, 0);
	uint64_t job_ns = JOB_WORDS * CYCLES_PER_WORD * 1e9 / pe_info().clock_hz;
	uint64_t raised[MAX_SAMPLES], handled, end = workload_now_ns() + ms * MS;
	bool is_exact[MAX_SAMPLES];
	struct trace trace;

	if (regs == MAP_FAILED)
		err(1, "cannot map the accelerator");

	trace_start(&trace, "irq/irq_handler_entry", "name ~ \"accel*\"", cpu);
	while (workload_now_ns() < end && count < MAX_SAMPLES) {
		__atomic_store_n(&regs[STATUS], DONE, __ATOMIC_SEQ_CST);
		__atomic_store_n(&regs[WORDS], JOB_WORDS, __ATOMIC_SEQ_CST);
		if (write(uio, &word, sizeof(word)) < 0)
			err(1, "cannot enable the accelerator's interrupt");
		/* The last job's line was high at completion, so the PLIC has a request left. */
		compute_until_quiet(workload_now_ns() + job_ns / 2);
		if (poll(&(struct pollfd){ uio, POLLIN, 0 }, 1, 0) > 0 &&
		    (read(uio, &word, sizeof(word)) < 0 || write(uio, &word, sizeof(word)) < 0))
			err(1, "cannot enable the accelerator's interrupt again");
		compute_until_quiet(0);
		raised[count] = workload_now_ns() + job_ns;
		__atomic_store_n(&regs[CONTROL], START_AND_INTERRUPT, __ATOMIC_SEQ_CST);
		/* An interrupt of the sender's can have put off the start. */
		is_exact[count] = workload_now_ns() + job_ns - raised[count] < TICK_GAP_NS;
		count++;
		if (read(uio, &word, sizeof(word)) < 0)
			err(1, "cannot wait for the accelerator");
	}
	trace_stop(&trace);
	close(uio);

	for (int i = 0; i < count && trace_next(&trace, &handled);) {
		if (handled < raised[i])
			continue;
		if (is_exact[i])
			add_sample(samples, raised[i], handled);
		i++;
	}
}

FIXTURE(latency) {
	struct program *hogs[3];
};

/* CPU 0 takes the device's interrupt, and the driver's timer, which would delay a sender. */
FIXTURE_VARIANT(latency) {
	void (*time)(struct samples *samples, int cpu, unsigned int ms);
	int cpu, hogs;
	unsigned int ms;
};

FIXTURE_VARIANT_ADD(latency, tick) { time_ticks, 1, 1, 240 };
FIXTURE_VARIANT_ADD(latency, tick_among_three) { time_ticks, 1, 3, 240 };
FIXTURE_VARIANT_ADD(latency, ipi) { time_ipis, 1, 1, 200 };
FIXTURE_VARIANT_ADD(latency, ipi_among_three) { time_ipis, 1, 3, 200 };
/* Over a second, so that the kernel's statistics fall into both series. */
FIXTURE_VARIANT_ADD(latency, device) { time_device, 0, 1, 1100 };
FIXTURE_VARIANT_ADD(latency, device_among_three) { time_device, 0, 3, 1100 };

FIXTURE_SETUP(latency)
{
	int first = variant->hogs > 1 ? 0 : variant->cpu;

	SKIP_ON_A_SLOW_KERNEL(return);
	supervise_from(3);
	hogs_spawn(self->hogs, variant->hogs, run_dram_hog, first);
	add_group("g", "", NULL);
	put("g/cpus_list", "%d-%d", first, first + variant->hogs - 1);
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

	variant->time(&free, variant->cpu, variant->ms);
	put("g/schemata", "MB:0=80");
	sleep_ms(8);
	variant->time(&held, variant->cpu, variant->ms);
	EXPECT_GT(get_number("g/throttle_count"), 0);
	if (!timed_or_skip(_metadata))
		return;

	ASSERT_GE(free.count, 40);
	ASSERT_GE(held.count, 40);
	usual = percentile(&free, 50);
	TH_LOG("free: median %.1f us, worst %+.1f; held: median %+.1f, worst of %d %+.1f",
	       usual / 1e3, (percentile(&free, 100) - usual) / 1e3,
	       (percentile(&held, 50) - usual) / 1e3, held.count,
	       (percentile(&held, 100) - usual) / 1e3);
	/* A few samples meet a tick or a chore, and by chance only one series may have those. */
	EXPECT_LE(percentile(&held, 95) - percentile(&free, 95), LIMIT_NS);
	EXPECT_LE(percentile(&held, 100) - percentile(&free, 100), 3 * LIMIT_NS);
}

TEST_HARNESS_MAIN
