// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "trial.h"

#define STEPS_IN_WINDOW	10
#define PAYING_STEPS	3
#define IDLE_MS		200
#define INTERLUDE_MS	400
/* To pay for what the write of the budget has made the group's CPUs do. */
#define WRITE_CYCLES	25000000ULL
/* To pay for sixty threads that start at once. */
#define SETTLE_CYCLES	100000000ULL
/* The tracepoint's value for a wait that ended because of a lock. */
#define ENDED_BOOSTED	"end == 2"

/* Totals since the count began. */
struct sample {
	double ns, used;
};

/* What idle CPUs cause in a nanosecond is not a group's of tasks. At first they still tidy up. */
static double idle_rate(struct meter *meter, const struct resource *resource)
{
	struct reading reading;

	sleep_ms(IDLE_MS);
	meter_read(meter);
	sleep_ms(IDLE_MS);
	reading = meter_read(meter);
	return resource_used(resource, reading) / reading.ns;
}

static double percent_over(struct sample from, struct sample to, double rate)
{
	return 100 * ((to.used - from.used) / (to.ns - from.ns) / rate - 1);
}

static void count(const struct trial *trial, struct meter *meter, double foreign,
		  struct outcome *outcome)
{
	unsigned int step_ms = outcome->window_ns / MS / STEPS_IN_WINDOW;
	unsigned int steps = (trial->ms ?: 600) / step_ms;
	struct sample samples[steps + 1];

	samples[0] = (struct sample){};
	for (unsigned int last = 1, first = 0; last <= steps; last++) {
		struct sample *now = &samples[last];
		struct reading reading;

		if (trial->interlude && last - 1 == INTERLUDE_MS / step_ms)
			trial->interlude();
		sleep_ms(step_ms);
		reading = meter_read(meter);
		now->ns = now[-1].ns + reading.ns;
		now->used = now[-1].used + resource_used(trial->resource, reading) -
			    foreign * reading.ns;

		while (now->ns - samples[first + 1].ns >= outcome->window_ns)
			first++;
		if (now->ns - samples[first].ns >= outcome->window_ns)
			outcome->fullest = fmax(outcome->fullest,
						percent_over(samples[first], *now, outcome->rate));
	}
	outcome->ns = samples[steps].ns;
	outcome->mean = percent_over(samples[0], samples[steps], outcome->rate);
	outcome->paid_mean = outcome->mean;
	for (unsigned int last = steps - PAYING_STEPS; last < steps; last++)
		outcome->paid_mean = fmin(outcome->paid_mean,
					  percent_over(samples[0], samples[last], outcome->rate));
}

struct outcome trial_run(const struct trial *trial)
{
	struct outcome outcome = { .window_ns = (trial->window_ms ?: 200) * MS, .fullest = -100 };
	int nr_programs = trial->nr_programs ?: 3, nr_cpus = trial->nr_cpus ?: nr_programs;
	const struct resource *resource = trial->resource;
	struct program *programs[NR_TEST_CPUS];
	int nr_traces = resource == MB ? nr_cpus : 0;
	struct trace give_ways[NR_TEST_CPUS];
	struct meter meter;
	double foreign = 0;
	uint64_t ns;

	meter_open(&meter, resource->ids, resource->nr_ids, 1, nr_cpus);
	for (int i = 0; i < nr_traces; i++)
		trace_start(&give_ways[i], "apmu/apmu_throttle_end", ENDED_BOOSTED, 1 + i);
	add_group("g", "", NULL);
	if (trial->by_task)
		foreign = idle_rate(&meter, resource);
	else
		put("g/cpus_list", "1-%d", nr_cpus);
	if (!trial->automatic_burst)
		fix_short_burst("g");
	outcome.budget = at_least_floor("g", resource->name, trial->budget);
	outcome.rate = resource_rate(resource, outcome.budget);
	for (int i = 0; i < nr_programs; i++)
		programs[i] = program_start(trial->run, 1 + i, trial->by_task ? "g" : NULL);

	/* What they did while the budget was being written would be a debt that perf has missed. */
	if (!trial->settles)
		hogs_pause(programs, nr_programs);
	put("g/schemata", "%s:0=%g", resource->name, outcome.budget);
	sleep_ms((trial->settles ? SETTLE_CYCLES : WRITE_CYCLES) * 1000 / pe_info().clock_hz);
	outcome.waits = -get_number("g/throttle_count");
	outcome.overruns = -get_number("g/overrun_count");
	meter_read(&meter);
	hogs_resume(programs, nr_programs);
	for (int i = 0; i < nr_programs; i++)
		program_release(programs[i]);
	count(trial, &meter, foreign, &outcome);

	for (int i = 0; i < nr_traces; i++)
		outcome.gave_way |= !!trace_next(&give_ways[i], &ns);
	/* Before any output, which may wake its reader on the group's CPUs. */
	outcome.enforced = !strcmp(get("info/enforcement"), "enforced");
	outcome.overruns += get_number("g/overrun_count");
	outcome.waits += get_number("g/throttle_count");
	outcome.burst_ns = 1000 * get_number("g/burst_us");
	/* Once free, a real-time hog would starve the RCU threads of PREEMPT_RT, and this write. */
	for (int i = 0; i < nr_programs; i++)
		kill(programs[i]->pid, SIGKILL);
	put("g/schemata", "%s:0=max", resource->name);
	for (int i = 0; i < nr_programs; i++)
		waitpid(programs[i]->pid, NULL, 0);
	meter_close(&meter);
	for (int i = 0; i < nr_traces; i++)
		trace_stop(&give_ways[i]);

	printf("# %s:0=%g, burst %g ms: fullest %g ms %+.2f%%, all %.0f ms %+.2f%%, ",
	       resource->name, outcome.budget, outcome.burst_ns / MS, outcome.window_ns / MS,
	       outcome.fullest, outcome.ns / MS, outcome.mean);
	printf("%d waits, %d overruns%s\n", outcome.waits, outcome.overruns,
	       outcome.gave_way ? ", gave way to a blocked task" : "");
	fflush(stdout);
	return outcome;
}
