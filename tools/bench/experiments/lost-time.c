// SPDX-License-Identifier: GPL-2.0-only
/* The event lost_time against how much longer each victim really takes, with the ways split. */
#include "bench.h"
#include "interferers.h"
#include "victims.h"

enum { AS_LOADED, CALIBRATED, NR_EVENTS };

struct run {
	uint64_t ns, lost_ns[NR_EVENTS];
};

/* An event keeps the costs that were in force when it was opened. */
static struct perf_evsel *events[NR_EVENTS];

static struct perf_evsel *count_lost_time(void)
{
	struct perf_evsel *event;

	event = event_open(event_attr("apmu_cpu", APMU_PERF_CONFIG(APMU_EVENT_LOST_TIME)), -1,
			   VICTIM_CPU);
	if (!event)
		err(EXIT_FAILURE, "lost_time");
	return event;
}

/* The first run brings the victim's ways to their steady state. */
static struct run measure(const struct victim *victim)
{
	struct run run;

	victim->run(victim);
	for (int i = 0; i < NR_EVENTS; i++)
		run.lost_ns[i] = event_count(events[i]);
	run.ns = victim->run(victim);
	for (int i = 0; i < NR_EVENTS; i++)
		run.lost_ns[i] = event_count(events[i]) - run.lost_ns[i];
	return run;
}

void run_lost_time(const char *interferer_name)
{
	const struct interferer *interferer = interferer_find(interferer_name);
	struct run alone[NR_VICTIMS];

	pin(VICTIM_CPU);
	events[AS_LOADED] = count_lost_time();
	run_program((const char *[]){ "apmu", "calibrate", NULL });
	events[CALIBRATED] = count_lost_time();
	split_llc();
	victims_prepare();
	for_each(victim, victims)
		if (!victim->periodic)
			alone[victim - victims] = measure(victim);

	interferer_start(interferer);
	puts("victim,alone_ns,alone_lost_ns,alone_calibrated_ns,ns,lost_ns,calibrated_ns");
	for_each(victim, victims) {
		struct run runs[2] = { alone[victim - victims] };

		if (victim->periodic)
			continue;
		runs[1] = measure(victim);
		printf("%s", victim->name);
		for_each(run, runs)
			printf(",%ju,%ju,%ju", (uintmax_t)run->ns,
			       (uintmax_t)run->lost_ns[AS_LOADED],
			       (uintmax_t)run->lost_ns[CALIBRATED]);
		putchar('\n');
	}
	interferer_check();
}
