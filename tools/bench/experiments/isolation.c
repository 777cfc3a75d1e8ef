// SPDX-License-Identifier: GPL-2.0-only
/* How much one interferer on CPUs 0-2 slows each victim on CPU 3, under each set-up. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench.h"
#include "interferers.h"
#include "victims.h"

#define SETTLE_MS		10
#define SHORT_BURST_US		200
/* What "protect" lets the victim's mean read latency grow to. */
#define PROTECT_MARGIN		1.1
/* The least budget that the driver takes for the interferers' group. */
#define LEAST			UINT_MAX

#define VICTIM_READS(measure)	APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + (measure), VICTIM_CPU)

enum layout {
	/* No groups */
	SHARED,
	/* Each CPU has four LLC ways and a budget */
	QUARTERS,
	/* The victim has half of the ways; the others share the rest, and one budget */
	HALVES,
	NR_LAYOUTS
};

/**
 * struct setup - one way to regulate
 * @name: for the results
 * @layout: its groups
 * @percent: the ACT budget of each group that has one, LEAST, or 0
 * @burst_us: of the interferers' group, or 0 for the default
 * @protect: that policy is loaded
 * @periodic: the periodic victim runs too
 */
static const struct setup {
	const char *name;
	enum layout layout;
	unsigned int percent;
	unsigned int burst_us;
	bool protect;
	bool periodic;
} setups[] = {
	{ "none", SHARED, .periodic = true },
	{ "paper", QUARTERS, 25, .periodic = true },
	{ "limit-50", HALVES, .percent = 50 },
	{ "limit-25", HALVES, 25, .periodic = true },
	{ "limit-25-short", HALVES, 25, SHORT_BURST_US, .periodic = true },
	{ "limit-15", HALVES, .percent = 15 },
	{ "least", HALVES, .percent = LEAST },
	{ "protect", HALVES, .protect = true, .periodic = true },
};

static const char * const set_names[] = {
	[SET_FITTED] = "fitted",
	[SET_HELD_OUT] = "held-out",
	[SET_UNSEEN] = "unseen",
	[SET_LOCKS] = "locks",
};

static const char * const quarters[NR_BENCH_CPUS] = { "0", "1", "2", "3" };

/**
 * struct result - one run of a victim
 * @ns: its time
 * @latency: its mean read latency, in cycles
 * @others_reads: LLC reads of the other CPUs in a microsecond
 */
struct result {
	uint64_t ns;
	double latency;
	double others_reads;
};

static struct perf_evsel *reads[NR_BENCH_CPUS], *latency;
static struct workload scrubber;

/* A CPU hits in any way, so lines from before a change of masks would flatter it. */
static void scrub_llc(void)
{
	for (int cpu = 0; cpu <= VICTIM_CPU; cpu++) {
		pin(cpu);
		workload_step(&scrubber, WORKLOAD_MEM_BYTES / WORKLOAD_LINE_BYTES / 2);
	}
}

static void enter_layout(enum layout layout)
{
	if (layout == QUARTERS) {
		for (int cpu = 0; cpu < NR_BENCH_CPUS; cpu++) {
			create_group(quarters[cpu], quarters[cpu]);
			resctrl_write(quarters[cpu], "schemata", "L3:0=%x", 0xf << 4 * cpu);
		}
	} else if (layout == HALVES) {
		split_llc();
	}
	scrub_llc();
}

static void leave_layout(enum layout layout)
{
	resctrl_write(NULL, "schemata", "L3:0=ffff");
	if (layout == HALVES)
		delete_group("bulk");
	for (int cpu = 0; layout == QUARTERS && cpu < NR_BENCH_CPUS; cpu++)
		delete_group(quarters[cpu]);
}

static unsigned int least_percent(void)
{
	char *text = apmu_budget_read(0, "bulk", "min_schemata");
	const char *line = text ? strstr(text, "ACT:") : NULL;
	unsigned int percent;

	if (!line || sscanf(line, "ACT:0=%u", &percent) != 1)
		errx(EXIT_FAILURE, "cannot read the least budget: %s", apmu_error());
	free(text);
	return percent;
}

static void set_budgets(const struct setup *setup)
{
	if (setup->layout == QUARTERS) {
		for_each(group, quarters)
			resctrl_write(*group, "schemata", "ACT:0=%u", setup->percent);
	} else if (setup->percent) {
		resctrl_write("bulk", "burst_us", "%.0f",
			      setup->burst_us ?: resctrl_read(NULL, "burst_us"));
		resctrl_write("bulk", "schemata", "ACT:0=%u",
			      setup->percent == LEAST ? least_percent() : setup->percent);
	} else if (setup->protect) {
		resctrl_write("bulk", "schemata", "ACT:0=max");
	}
}

static uint64_t others_reads(void)
{
	return event_count(reads[0]) + event_count(reads[1]) + event_count(reads[2]);
}

static struct result measure(const struct victim *victim)
{
	uint64_t start, own, cycles, others;
	struct result result;

	/* The victim starts with a full bucket, and the others have spent theirs. */
	sleep_ms(SETTLE_MS);
	own = event_count(reads[VICTIM_CPU]);
	cycles = event_count(latency);
	others = others_reads();
	start = workload_now_ns();
	result.ns = victim->run(victim);
	result.others_reads = 1.0 * (others_reads() - others) * NS_PER_US /
			      (workload_now_ns() - start);
	result.latency = 1.0 * (event_count(latency) - cycles) /
			 (event_count(reads[VICTIM_CPU]) - own);
	return result;
}

static struct result measure_protected(const struct victim *victim, double latency_alone)
{
	struct apmu_event_spec events[] = {
		{ .config = VICTIM_READS(APMU_EVENT_RESPONSES) },
		{ .config = VICTIM_READS(APMU_EVENT_LATENCY) },
	};
	struct apmu_param target = { "target", ceil(latency_alone * PROTECT_MARGIN) };
	struct apmu_policy *policy = load_policy("protect", (struct apmu_load_options){
		.params = &target, .nr_params = 1, .throttle_cpus = (1 << VICTIM_CPU) - 1,
		.events = events, .nr_events = ARRAY_SIZE(events),
	});
	struct result result = measure(victim);

	apmu_policy_close(policy);
	return result;
}

static bool takes_part(const struct victim *victim, const struct interferer *interferer)
{
	return victim->periodic || interferer->set != SET_LOCKS;
}

/* In the first set-up of each layout. */
static void measure_alone(const struct interferer *interferer, struct result alone[][NR_VICTIMS])
{
	const struct setup *setup = setups;

	for (enum layout layout = 0; layout < NR_LAYOUTS; layout++) {
		while (setup->layout != layout)
			setup++;
		enter_layout(layout);
		set_budgets(setup);
		for_each(victim, victims)
			if (takes_part(victim, interferer))
				alone[layout][victim - victims] = measure(victim);
		leave_layout(layout);
	}
}

static void measure_beside(const struct interferer *interferer, const struct setup *setup,
			   const struct result *alone)
{
	/* A slow board's tick alone can use more than the smaller budgets. */
	if (setup->layout == HALVES && setup->percent && setup->percent < least_percent())
		return;

	set_budgets(setup);
	for (int i = 0; i < NR_VICTIMS; i++) {
		const struct victim *victim = &victims[i];
		struct result result;

		if (!takes_part(victim, interferer) || (victim->periodic && !setup->periodic))
			continue;

		result = setup->protect ? measure_protected(victim, alone[i].latency) :
					  measure(victim);
		interferer_check();
		printf("%s,%s,%s,%.1f,%.1f,%.2f,%.3f\n", set_names[interferer->set], setup->name,
		       victim->name, 1.0 * alone[i].ns / NS_PER_US,
		       1.0 * result.ns / NS_PER_US, 100.0 * result.ns / alone[i].ns - 100,
		       result.others_reads);
	}
}

void run_isolation(const char *interferer_name)
{
	const struct interferer *interferer = interferer_find(interferer_name);
	struct result alone[NR_LAYOUTS][NR_VICTIMS];

	run_program((const char *[]){ "apmu", "calibrate", "--time", "20ms", NULL });
	pin(VICTIM_CPU);
	victims_prepare();
	prepare_load(&scrubber, WORKLOAD_MMR, 0);
	latency = count_uncore(VICTIM_READS(APMU_EVENT_LATENCY));
	for (int cpu = 0; cpu < NR_BENCH_CPUS; cpu++)
		reads[cpu] = count_uncore(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu));

	measure_alone(interferer, alone);
	interferer_start(interferer);
	puts("set,setup,victim,alone_us,us,slowdown_percent,interferer_reads_per_us");
	for (enum layout layout = 0; layout < NR_LAYOUTS; layout++) {
		enter_layout(layout);
		for_each(setup, setups)
			if (setup->layout == layout)
				measure_beside(interferer, setup, alone[layout]);
		leave_layout(layout);
	}
}
