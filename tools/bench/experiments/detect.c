// SPDX-License-Identifier: GPL-2.0-only
/* The detect policy's false alarms on a program, and its delay when an attack joins that. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "interferers.h"
#include "victims.h"

#define WATCHED_CPU	1
#define LEARN_MS	400
#define WATCH_MS	600
#define ATTACK_MS	20
#define CALM_MS		40
#define PERIODS_PER_MS	10
#define PAGE_BYTES	4096

#define WATCHED(event)	{ .config = APMU_PERF_CONFIG_CPU(APMU_EVENT_##event, WATCHED_CPU) }

static struct workload buffer;

/* One line of every page: twice as many as their few LLC sets hold. */
static void prime_and_probe(void)
{
	for (uint64_t end = workload_now_ns() + ATTACK_MS * NS_PER_MS; workload_now_ns() < end;)
		for (volatile char *line = buffer.start; line < buffer.end; line += PAGE_BYTES)
			(void)*line;
}

static void deny_service(void)
{
	workload_run(&buffer, WORKLOAD_MS(ATTACK_MS), NULL);
}

static unsigned int take_alarms(struct apmu_policy *policy)
{
	const struct apmu_record *record;
	unsigned int alarms = 0;

	while (apmu_policy_read(policy, &record, 0) != -EAGAIN)
		alarms++;
	return alarms;
}

/* Prints the milliseconds to the first alarm, or nothing if there is none. */
static void attack_with(void (*attack)(void), struct apmu_policy *policy)
{
	struct apmu_policy_status status = status_of(policy);
	double cycle_ns = 1.0 * NS_PER_SECOND / device_info().clock_hz, began, at;
	const struct apmu_record *record;

	pin(WATCHED_CPU);
	sleep_ms(CALM_MS);
	began = workload_now_ns();
	attack();
	pin(VICTIM_CPU);

	putchar(',');
	while (apmu_policy_read(policy, &record, 0) != -EAGAIN) {
		at = status.time_ns + (int64_t)(record->time - status.time) * cycle_ns;
		if (at > began && at < began + ATTACK_MS * NS_PER_MS) {
			printf("%.1f", (at - began) / NS_PER_MS);
			break;
		}
	}
}

static void watch(const char *name)
{
	struct apmu_event_spec events[] = { WATCHED(LLC_READ), WATCHED(MEM_READ),
					    WATCHED(MEM_WRITE) };
	struct apmu_param learn = { "learn", LEARN_MS * PERIODS_PER_MS };
	struct apmu_policy *policy = load_policy("detect", (struct apmu_load_options){
		.params = &learn, .nr_params = 1, .events = events, .nr_events = ARRAY_SIZE(events),
	});

	sleep_ms(LEARN_MS + WATCH_MS);
	printf("%s,%u", name, take_alarms(policy));

	/* Its stores fault again after a fork. */
	workload_step(&buffer, WORKLOAD_MEM_BYTES / WORKLOAD_LINE_BYTES);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(EXIT_FAILURE, "sched_setscheduler");
	attack_with(prime_and_probe, policy);
	attack_with(deny_service, policy);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	putchar('\n');
	apmu_policy_close(policy);
}

static void watch_victims(void)
{
	victims_prepare();
	for_each(victim, victims) {
		pid_t pid;

		/* No attack could take the CPU from it. */
		if (victim->periodic)
			continue;
		pid = fork_on(WATCHED_CPU);
		while (!pid)
			victim->run(victim);
		sleep_ms(CALM_MS);
		watch(victim->name);
		end_child(pid);
	}
}

void run_detect(const char *name)
{
	pin(VICTIM_CPU);
	prepare_load(&buffer, WORKLOAD_MMRW, 0);
	puts("program,false_alarms,probe_ms,denial_ms");
	if (strcmp(name, "victims")) {
		interferer_start(interferer_find(name));
		watch(name);
	} else {
		watch_victims();
	}
}
