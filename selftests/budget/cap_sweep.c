// SPDX-License-Identifier: GPL-2.0-only
/* The cap holds, for each kind of hog and budget. Every window is measured in several ways. */
#include <err.h>
#include <math.h>
#include <sys/param.h>

#include "kselftest_harness.h"
#include "policies/backlog.h"
#include "support/budget.h"
#include "support/trial.h"
#include "timed.h"

#define WINDOW_MS		200
/* Longer than any debt takes to pay. */
#define SETTLE_MS		16
#define UNLIMITED_MS		24
/* As Documentation/benchmarks.rst states, for each CPU of the group. */
#define RUNNING_TOKENS		2500
#define TICK_TOKENS		1500
#define WAIT_TOKENS		700
/* Without a tick, the kernel reads the clock on each way in and out, and each read traps. */
#define TICKLESS_WAIT_TOKENS	1400
/* A long system call waits once its debt is this deep. */
#define DEEP_DEBT_NS		MS

/* A kind of hog, and the events that its budget is for. */
struct load {
	void (*run)(struct program *program);
	const struct resource *resource;
	/* With 1, 2 and 4 hogs at 10%, 50% and 90%, and not just with 2 at 50%. */
	bool sweeps;
};

struct sweep {
	const struct load *load;
	/* On CPUs 0-3. A smaller group has the last ones, away from the test itself. */
	struct program *all[NR_TEST_CPUS], **hogs;
	int count;
	struct meter meter;
	struct apmu_policy *observer;
	double cycles_per_ns, burst_ns;
	/* Lines or tokens in a nanosecond, under a budget of 1. */
	double unit;
	bool is_act;
	/* How many of the hogs' CPUs have a tick. */
	int ticking;
};

FIXTURE(cap) {
};

FIXTURE_VARIANT(cap) {
	struct load load;
};

FIXTURE_VARIANT_ADD(cap, readers) { { run_dram_hog, MB, true } };
FIXTURE_VARIANT_ADD(cap, writers) { { run_dram_writer, MB, true } };
FIXTURE_VARIANT_ADD(cap, dd) { { run_dd, MB, true } };
FIXTURE_VARIANT_ADD(cap, activity_in_the_llc) { { run_hog, ACT, true } };
FIXTURE_VARIANT_ADD(cap, activity_of_writers) { { run_dram_writer, ACT, false } };
FIXTURE_VARIANT_ADD(cap, reads) { { run_dram_writer, &mbr_resource, false } };
FIXTURE_VARIANT_ADD(cap, writes) { { run_dram_writer, &mbw_resource, false } };

FIXTURE_SETUP(cap)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(cap)
{
	remove_budgets();
}

static void prepare(struct sweep *sweep)
{
	int most = sweep->load->sweeps ? NR_TEST_CPUS : 2;

	sweep->hogs = sweep->all + NR_TEST_CPUS - most;
	hogs_spawn(sweep->hogs, most, sweep->load->run, NR_TEST_CPUS - most);
	hogs_pause(sweep->hogs, most);
	add_group("hogs", "", NULL);

	sweep->cycles_per_ns = pe_info().clock_hz / 1e9;
	sweep->burst_ns = fix_short_burst("hogs");
	sweep->is_act = sweep->load->resource == ACT;
	sweep->unit = resource_rate(sweep->load->resource, 1);
}

/* The weighted events of at most @accesses accesses, each of which causes one of a kind. */
static double traffic(const struct load *load, struct reading reading, double accesses)
{
	double sum = 0;

	for (unsigned int i = 0; i < load->resource->nr_ids; i++)
		sum += load->resource->weights[i] * fmin(reading.counts[i], accesses);
	return sum;
}

static double unlimited_rate(struct sweep *sweep)
{
	struct reading reading;

	hogs_resume(sweep->hogs, sweep->count);
	sleep_ms(8);
	meter_read(&sweep->meter);
	sleep_ms(UNLIMITED_MS);
	reading = meter_read(&sweep->meter);
	hogs_pause(sweep->hogs, sweep->count);
	return traffic(sweep->load, reading, INFINITY) / reading.ns;
}

static int observe(struct sweep *sweep, double rate)
{
	struct apmu_param params[] = {
		{ "cost0", 0 }, { "cost1", 0 }, { "cost2", 0 },
		{ "nr_ids", sweep->load->resource->nr_ids }, { "backlog", 0 }, { "worst", 0 },
	};

	for (unsigned int i = 0; i < sweep->load->resource->nr_ids; i++)
		params[i].value = lround(BACKLOG_SCALE * sweep->load->resource->weights[i] *
					 sweep->cycles_per_ns / rate);
	return apmu_policy_update(sweep->observer, params, ARRAY_SIZE(params), 0);
}

/* By how many lines or tokens the worst window since the last call exceeded rate x window. */
static double worst_excess(struct sweep *sweep, double rate)
{
	struct backlog backlog;

	if (apmu_policy_snapshot(sweep->observer, 0, &backlog, sizeof(backlog)))
		errx(1, "%s", apmu_error());
	set_param(sweep->observer, "worst", 0);
	return backlog.worst * rate / BACKLOG_SCALE / sweep->cycles_per_ns;
}

/* By the kernel's own tasks, so not on CPU 0, where this test runs. */
static long preemptions(const struct sweep *sweep)
{
	long total = 0;

	for (int cpu = MAX(NR_TEST_CPUS - sweep->count, 1); cpu < NR_TEST_CPUS; cpu++)
		total += hog_preemptions(sweep->all[cpu]);
	return total;
}

static void check_window(struct __test_metadata *_metadata, struct sweep *sweep,
			 double unlimited, int percent)
{
	double budget = round(unlimited * percent / sweep->unit) / 100, rate = budget * sweep->unit;
	double burst = rate * sweep->burst_ns;
	const char *name = sweep->load->resource->name;
	double accesses, allowed, used, own, waking, running, lines, stretch, waits, kernels;
	bool sleeps = sweep->is_act && WAKING_TOKENS > 0.02 * rate * WINDOW_MS * MS + burst;
	bool checks_share = percent >= 50;
	struct reading reading;
	long woken;

	put("hogs/schemata", "%s:0=%.2f", name, budget);
	count_throttle_interrupts();
	sleep_ms(SETTLE_MS);
	ASSERT_EQ(observe(sweep, rate), 0);
	hogs_resume(sweep->hogs, sweep->count);
	sleep_ms(SETTLE_MS);
	/* Where all count as woken, reading /proc would only add this test's traffic to theirs. */
	woken = sleeps ? 0 : preemptions(sweep);
	waking = worst_excess(sweep, rate) - burst;

	waits = checks_share ? get_number("hogs/throttle_count") : 0;
	meter_read(&sweep->meter);
	accesses = hogs_accesses(sweep->hogs, sweep->count);
	sleep_ms(WINDOW_MS);
	reading = meter_read(&sweep->meter);
	/* dd counts its calls. */
	accesses = sweep->load->run == run_dd ? 0 :
		   hogs_accesses(sweep->hogs, sweep->count) - accesses;
	waits = checks_share ? get_number("hogs/throttle_count") - waits : 0;

	running = worst_excess(sweep, rate) - burst;
	woken = sleeps ? 0 : MIN(preemptions(sweep) - woken, sweep->count);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		EXPECT_EQ(throttle_interrupts(cpu) > 0, cpu >= NR_TEST_CPUS - sweep->count);
	put("hogs/schemata", "%s:0=max", name);
	hogs_pause(sweep->hogs, sweep->count);

	allowed = rate * reading.ns;
	used = traffic(sweep->load, reading, INFINITY);
	own = traffic(sweep->load, reading, accesses);
	printf("# %d at %d%% (%s:0=%.2f): error %+.2f%%, overshoot %.0f and then %.0f",
	       sweep->count, percent, name, budget, 100 * (used / allowed - 1),
	       waking, running);
	if (woken)
		printf(" with a task woken");
	printf(accesses ? ", own share %.1f%%\n" : "\n", 100 * own / allowed);
	if (!timed_or_skip(_metadata))
		return;

	/* Where one wake-up is more than the margin, one on each CPU may straddle an end. */
	stretch = sleeps ? sweep->count * WAKING_TOKENS : accesses ? 0 : giving_way_lines();
	EXPECT_TRUE(fabs(used - allowed) <= 0.02 * allowed + burst + stretch);
	lines = WAKING_LINES + (accesses ? 0 : rate * DEEP_DEBT_NS + giving_way_lines());
	woken = sleeps ? sweep->count : woken;
	/* On all CPUs, the group has this test's own wake-up too. */
	EXPECT_TRUE(waking <= (sweep->is_act ?
			       (sweep->count + (sweep->count == NR_TEST_CPUS)) * WAKING_TOKENS :
			       sweep->count * lines));
	EXPECT_TRUE(running <= (sweep->is_act ?
				woken * WAKING_TOKENS + (sweep->count - woken) * RUNNING_TOKENS :
				sweep->count * lines));
	/* Or else the observer has not seen the bucket run empty. */
	EXPECT_TRUE(running > -0.1 * burst);
	if (!checks_share || !accesses)
		return;

	/* The hogs get what ticks, waits and their page walks leave. Few of those reach DRAM. */
	kernels = sweep->ticking * TICK_TOKENS * reading.ns / tick_ns() +
		  waits * (sweep->ticking == sweep->count ? WAIT_TOKENS : TICKLESS_WAIT_TOKENS);
	EXPECT_TRUE(own >= (sweep->is_act ? 0.95 * allowed - kernels : 0.9 * allowed));
}

static void check_hogs(struct __test_metadata *_metadata, struct sweep *sweep, int count)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = sweep->meter.specs);
	const struct resource *resource = sweep->load->resource;
	int first = NR_TEST_CPUS - count;
	double unlimited;

	sweep->count = count;
	sweep->hogs = sweep->all + first;
	sweep->ticking = strcmp(get("/sys/devices/system/cpu/nohz_full"), "1-3") ? count : !first;
	put("hogs/cpus_list", "%d-%d", first, NR_TEST_CPUS - 1);
	meter_open(&sweep->meter, resource->ids, resource->nr_ids, first, count);
	options.nr_events = sweep->meter.nr_events;
	sweep->observer = start_policy("backlog.apmu", &options);

	unlimited = unlimited_rate(sweep);
	for (int percent = 10; percent <= 90; percent += 40)
		if (percent == 50 || (sweep->load->sweeps && timing_is_checked()))
			check_window(_metadata, sweep, unlimited, percent);

	apmu_policy_close(sweep->observer);
	meter_close(&sweep->meter);
}

TEST_F(cap, holds_and_stalls_only_the_group)
{
	struct sweep sweep = { .load = &variant->load };
	double outside = get_number("throttle_count");

	prepare(&sweep);
	for (int count = 1; count <= NR_TEST_CPUS; count *= 2)
		if (count == 2 || (variant->load.sweeps && timing_is_checked()))
			check_hogs(_metadata, &sweep, count);

	EXPECT_EQ(get_number("throttle_count"), outside);
	EXPECT_STRNE(get("hogs/throttle_count"), "0");
}

TEST_HARNESS_MAIN
