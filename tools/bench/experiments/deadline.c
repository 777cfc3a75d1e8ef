// SPDX-License-Identifier: GPL-2.0-only
/*
 * A control loop on CPU 3 that is busy 40% of the time: alone, beside neighbours on CPUs 0-2, and
 * shielded from them. A row is RELEASE:NEIGHBOUR, in the words of apmu-load. The release
 * "cyclictest" is that program in place of the loop.
 */
#include <string.h>

#include "bench.h"
#include "periodic.h"

#define JOBS			400
/* Busy CPUs are what the model is slow at, and this figure only shows that there is a problem. */
#define UNPROTECTED_JOBS	100

static void print_latency(const char *neighbour, const char *setup, struct latency latency)
{
	printf("cyclictest,%s,%s,%.0f,,%.0f,,,,,\n", neighbour, setup, latency.mean_us,
	       latency.worst_us);
}

static void measure_cyclictest(enum workload_kind kind)
{
	const char *name = workload_name(kind);
	struct worker neighbours[NR_NEIGHBOURS];

	pin(PERIODIC_CPU);
	neighbours_spawn(neighbours, kind);
	print_latency(name, "alone", measure_latency(JOBS));
	neighbours_start(neighbours);
	print_latency(name, "unprotected", measure_latency(JOBS));
	periodic_shield();
	print_latency(name, "shielded", measure_latency(JOBS));
	apmu_budget("clear --all");
	neighbours_kill(neighbours);
}

static void print_outcome(const char *release, const char *neighbour, const char *setup,
			  struct outcome outcome, const char *status)
{
	printf("%s,%s,%s,%.0f,%.0f,%.0f,%.0f,%.0f,%ju,%.1f,%.*s\n", release, neighbour, setup,
	       outcome.mean_ns / NS_PER_US, (double)outcome.jobs.p99_ns / NS_PER_US,
	       (double)outcome.jobs.worst_ns / NS_PER_US,
	       (double)outcome.jobs.total_wake_ns / outcome.jobs.jobs / NS_PER_US,
	       (double)outcome.jobs.sender_late_ns / NS_PER_US, (uintmax_t)outcome.jobs.missed,
	       outcome.work, (int)strcspn(status, ":,"), status);
}

static void measure_loop(enum workload_release release, enum workload_kind kind)
{
	static struct {
		struct periodic periodic;
		struct outcome alone;
	} loops[WORKLOAD_NR_RELEASES];
	const char *by = workload_release_name(release), *beside = workload_name(kind);
	struct periodic *periodic = &loops[release].periodic;
	struct worker neighbours[NR_NEIGHBOURS];
	struct outcome outcome;

	if (!periodic->loop.period_ns) {
		periodic_init(periodic, release);
		loops[release].alone = periodic_run(periodic, JOBS, NULL);
	}
	print_outcome(by, beside, "alone", loops[release].alone, "");

	neighbours_spawn(neighbours, kind);
	outcome = periodic_run(periodic, UNPROTECTED_JOBS, neighbours);
	print_outcome(by, beside, "unprotected", outcome, "");
	periodic_shield();
	outcome = periodic_run(periodic, JOBS, neighbours);
	print_outcome(by, beside, "shielded", outcome, read_status());
	apmu_budget("clear --all");
	neighbours_kill(neighbours);
}

static void measure_row(char *row)
{
	const char *by = strsep(&row, ":");
	int release = workload_find_release(by), kind = workload_find(row ?: "");

	if (kind < 0)
		errx(EXIT_FAILURE, "no neighbour is called '%s'; a row is RELEASE:NEIGHBOUR",
		     row ?: "");
	if (!strcasecmp(by, "cyclictest"))
		measure_cyclictest(kind);
	else if (release >= 0)
		measure_loop(release, kind);
	else
		errx(EXIT_FAILURE, "no release is called '%s'; see 'apmu-load --help'", by);
}

void run_deadline(const char *rows)
{
	char *copy = strdup(rows), *rest = copy;

	printf("release,neighbour,setup,");
	puts("mean_us,p99_us,worst_us,wake_us,sender_late_us,missed,work,status");
	while (rest)
		measure_row(strsep(&rest, ","));
	free(copy);
}
