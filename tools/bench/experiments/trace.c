// SPDX-License-Identifier: GPL-2.0-only
/*
 * One CPU's tokens and stalls while its load changes.
 *
 * The stalls come from the driver's tracepoints. The tokens are worked out here,
 * from what the "capture" policy counts, so each is a check on the other.
 */
#include <math.h>
#include <string.h>

#include <apmu/capture.h>

#include "bench.h"
#include "system.h"

#define TRACING		"/sys/kernel/tracing/"
#define TRACED_CPU	1
#define BUDGET_PERCENT	25
#define BURST_US	500
#define SAMPLE_CYCLES	7500
#define MAX_SAMPLES	700
#define MAX_STALLS	256

static const struct {
	const char *weight;
	unsigned int event;
} traffic[] = {
	{ "info/ACT/weight_llc_read", APMU_EVENT_LLC_READ },
	{ "info/ACT/weight_llc_write", APMU_EVENT_LLC_WRITE },
	{ "info/ACT/weight_mem_read", APMU_EVENT_MEM_READ },
	{ "info/ACT/weight_mem_write", APMU_EVENT_MEM_WRITE },
};

/* @pause is the turns of the compute loop after every 8 accesses. */
static struct phase {
	const char *name;
	enum workload_kind kind;
	unsigned int pause;
	unsigned int ms;
	struct workload load;
	uint64_t start;
} phases[] = {
	{ "light", WORKLOAD_LLCR, .pause = 1000, .ms = 2 },
	{ "LLCr", WORKLOAD_LLCR, .ms = 3 },
	{ "compute", WORKLOAD_COMPUTE, .ms = 2 },
	{ "MMrw", WORKLOAD_MMRW, .ms = 3 },
	{ "light", WORKLOAD_LLCR, .pause = 1000, .ms = 2 },
};

static struct {
	double from, to;
} stalls[MAX_STALLS];

/* Returns the time of their end. */
static uint64_t run_phases(void)
{
	struct workload compute;
	uint64_t now;

	prepare_load(&compute, WORKLOAD_COMPUTE, 0);
	now = workload_now_ns();
	for_each(phase, phases) {
		phase->start = now;
		do {
			for (int i = 0; i < 8; i++) {
				workload_step(&phase->load, 8);
				workload_step(&compute, phase->pause);
			}
			now = workload_now_ns();
		} while (now - phase->start < phase->ms * NS_PER_MS);
	}
	return now;
}

static void set_tracing(const char *file, const char *value)
{
	must(write_text(value, TRACING "%s", file), file);
}

static void read_stalls(void)
{
	FILE *trace = fopen(TRACING "trace", "r");
	size_t nr = 0;
	char line[256];

	if (!trace)
		err(EXIT_FAILURE, TRACING "trace");
	while (nr < MAX_STALLS && fgets(line, sizeof(line), trace)) {
		double seconds, ns;

		/* After the CPU come the flags and the time. */
		if (sscanf(line, "%*[^]]] %*s %lf: apmu_throttle_end: ns=%lf", &seconds, &ns) != 2)
			continue;
		stalls[nr].to = seconds * NS_PER_SECOND;
		stalls[nr].from = stalls[nr].to - ns;
		nr++;
	}
	fclose(trace);
	if (!nr)
		errx(EXIT_FAILURE, "the trace shows no stall");
}

static bool stalled_at(double ns)
{
	for_each(stall, stalls)
		if (stall->from <= ns && ns < stall->to)
			return true;
	return false;
}

static const char *phase_at(double ns)
{
	const char *name = NULL;

	for_each(phase, phases)
		if (phase->start <= ns)
			name = phase->name;
	return name;
}

static struct apmu_policy *start_capture(void)
{
	struct apmu_event_spec events[ARRAY_SIZE(traffic)] = {};
	struct apmu_param params[] = { { "every", 1 }, { "reset", 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(traffic); i++)
		events[i].config = APMU_PERF_CONFIG_CPU(traffic[i].event, TRACED_CPU);
	return load_policy("capture", (struct apmu_load_options){
		.events = events, .nr_events = ARRAY_SIZE(events),
		.params = params, .nr_params = ARRAY_SIZE(params),
		.period = SAMPLE_CYCLES, .ring_records = MAX_SAMPLES,
	});
}

static void print_samples(struct apmu_policy *capture, struct apmu_policy_status clock,
			  uint64_t end)
{
	double ns_per_cycle = 1.0 * NS_PER_SECOND / device_info().clock_hz;
	double sustainable = resctrl_read(NULL, "info/ACT/sustainable_rate");
	double earned = sustainable / 1000 * BUDGET_PERCENT / 100;
	double depth = earned * BURST_US * NS_PER_US / ns_per_cycle, tokens = depth;
	double weights[ARRAY_SIZE(traffic)];
	const struct apmu_record *record;
	uint64_t last = 0;

	for (size_t i = 0; i < ARRAY_SIZE(traffic); i++)
		weights[i] = resctrl_read(NULL, traffic[i].weight);

	puts("ms,phase,spent_percent_of_budget,tokens,stalled");
	while (must(apmu_policy_read(capture, &record, 0), "capture")) {
		const struct apmu_capture *counts = (const void *)record->data;
		double ns = clock.time_ns + (int64_t)(record->time - clock.time) * ns_per_cycle;
		double income = earned * (record->time - last), spent = 0;

		for (size_t i = 0; i < ARRAY_SIZE(traffic); i++)
			spent += weights[i] * counts->values[i];
		tokens = fmin(tokens + income - spent, depth);
		if (last && phase_at(ns) && ns < end)
			printf("%.3f,%s,%.0f,%.0f,%d\n", (ns - phases[0].start) / NS_PER_MS,
			       phase_at(ns), 100 * spent / income, tokens, stalled_at(ns));
		last = record->time;
	}
}

void run_trace(void)
{
	struct apmu_policy_status clock;
	struct apmu_policy *capture;
	uint64_t end;

	pin(TRACED_CPU);
	for_each(phase, phases)
		prepare_load(&phase->load, phase->kind, 0);
	/* The larger loads have pushed these out of the LLC. */
	for_each(phase, phases)
		if (phase->kind == WORKLOAD_LLCR)
			workload_step(&phase->load, WORKLOAD_LLC_BYTES / WORKLOAD_LINE_BYTES);

	pin(0);
	set_tracing("trace_clock", "mono");
	set_tracing("events/apmu/apmu_throttle_end/enable", "1");
	create_group("traced", "1");
	resctrl_write("traced", "burst_us", "%u", BURST_US);
	resctrl_write("traced", "schemata", "ACT:0=%u", BUDGET_PERCENT);
	capture = start_capture();
	clock = status_of(capture);

	pin(TRACED_CPU);
	sleep_ms(2);
	end = run_phases();
	pin(0);
	must(apmu_policy_stop(capture), "capture");

	set_tracing("events/apmu/apmu_throttle_end/enable", "0");
	delete_group("traced");
	read_stalls();
	print_samples(capture, clock, end);
}
