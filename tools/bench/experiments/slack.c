// SPDX-License-Identifier: GPL-2.0-only
/* What slack leaves to hogs and costs the loop of the deadline experiment; the recorder's cost. */
#include "bench.h"
#include "periodic.h"

#define JOBS	100

/* At 250 MHz. They grow with the period at other clocks. */
static const unsigned int slacks_us[] = { 0, 300, 600, 1000, 1500, 2000 };

static void print_outcome(const char *setup, unsigned int slack_us, struct outcome outcome,
			  long long over_slack)
{
	printf("%s,%u,%.0f,%.0f,%.0f,%.1f,%lld\n", setup, slack_us, outcome.mean_ns / NS_PER_US,
	       (double)outcome.jobs.p99_ns / NS_PER_US, (double)outcome.jobs.worst_ns / NS_PER_US,
	       outcome.work, over_slack);
}

void run_slack(void)
{
	struct worker neighbours[NR_NEIGHBOURS];
	struct periodic periodic;
	struct outcome outcome;

	puts("setup,slack_us,mean_us,p99_us,worst_us,work,over_slack");
	periodic_init(&periodic, WORKLOAD_BY_TIMERFD);
	print_outcome("alone", 0, periodic_run(&periodic, JOBS, NULL), 0);
	periodic_record(periodic.loop.period_ns / NS_PER_US);
	print_outcome("recorded", 0, periodic_run(&periodic, JOBS, NULL), 0);
	apmu_budget("clear --all");

	neighbours_spawn(neighbours, WORKLOAD_MMRW);
	print_outcome("unprotected", 0, periodic_run(&periodic, JOBS / 4, neighbours), 0);
	periodic_shield();
	for_each(slack, slacks_us) {
		unsigned int us = *slack * periodic.loop.period_ns / (5 * NS_PER_MS);

		periodic_set("slack_us", us);
		periodic_set("job_stats", 0);
		outcome = periodic_run(&periodic, JOBS, neighbours);
		print_outcome("shielded", us, outcome, periodic_stat("over_slack"));
	}
	neighbours_kill(neighbours);
}
