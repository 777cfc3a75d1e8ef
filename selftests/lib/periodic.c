// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <libapmu.h>

#include "periodic.h"
#include "system.h"

#define CGROUPS		"/sys/fs/cgroup"
#define PARTITION	CGROUPS "/loop"

#define PERIOD_CYCLES	1250000
#define WARM_UP_JOBS	8
/* With a period of 5 ms and ticks of 4 ms, every four jobs meet the same ticks. */
#define FITTING_JOBS	8
#define FITTING_ACCESSES	4096

static void check(int error, const char *what)
{
	if (error)
		errx(EXIT_FAILURE, "%s: %s", what, strerror(-error));
}

static uint64_t period_ns(void)
{
	struct apmu_device *device = apmu_device_open(0);
	struct timespec resolution;
	struct apmu_info info;

	if (!device || apmu_device_info(device, &info, sizeof(info)))
		errx(EXIT_FAILURE, "%s", apmu_error());
	apmu_device_close(device);
	clock_getres(CLOCK_MONOTONIC, &resolution);
	return roundup(PERIOD_CYCLES * 1000000000ULL / info.clock_hz, resolution.tv_nsec);
}

/* SCHED_DEADLINE refuses an affinity mask. Its tasks are pinned with an exclusive cpuset. */
static void enter_partition(void)
{
	check(write_text("+cpuset", CGROUPS "/cgroup.subtree_control"), "cpuset");
	check(workload_errno(mkdir(PARTITION, 0755)), PARTITION);
	check(write_text("3", PARTITION "/cpuset.cpus"), "cpuset.cpus");
	check(write_text("0", PARTITION "/cgroup.procs"), "cgroup.procs");
	check(write_text("root", PARTITION "/cpuset.cpus.partition"), "cpuset.cpus.partition");
}

static void leave_partition(void)
{
	check(write_text("member", PARTITION "/cpuset.cpus.partition"), "cpuset.cpus.partition");
	check(write_text("0", CGROUPS "/cgroup.procs"), "cgroup.procs");
	check(workload_errno(rmdir(PARTITION)), PARTITION);
	check(workload_pin(PERIODIC_CPU), "the loop's CPU");
}

static struct outcome run(struct periodic *periodic, unsigned int warm_up, unsigned int jobs)
{
	struct workload_loop loop = periodic->loop;
	struct outcome outcome = {};

	loop.warm_up = warm_up;
	loop.jobs = jobs;
	outcome.jobs = workload_run_loop(&periodic->load, loop, 0, NULL);
	check(outcome.jobs.error, workload_release_name(loop.release));
	outcome.mean_ns = (double)outcome.jobs.total_ns / outcome.jobs.jobs;
	return outcome;
}

void periodic_init(struct periodic *periodic, enum workload_release release)
{
	struct workload_jobs jobs;
	uint64_t period = period_ns(), ns;

	check(workload_pin(PERIODIC_CPU), "the loop's CPU");
	check(workload_init(&periodic->load, WORKLOAD_CHASE, WORKLOAD_LLC_BYTES), "chase");
	ns = workload_run(&periodic->load, WORKLOAD_ACCESSES(FITTING_ACCESSES), NULL).ns;
	periodic->loop = (struct workload_loop){
		.accesses = BUSY_SHARE * period * FITTING_ACCESSES / ns,
		.period_ns = period,
		.deadline_ns = period,
		/* SCHED_DEADLINE's times leave the wake-up out, so it is fitted as a sleep. */
		.release = release == WORKLOAD_BY_DEADLINE ? WORKLOAD_BY_SLEEP : release,
		.priority = PERIODIC_PRIORITY,
		.sender_priority = PERIODIC_PRIORITY,
	};

	/* Leaves room for the wake-up and the ticks. */
	jobs = run(periodic, 1, FITTING_JOBS).jobs;
	periodic->loop.accesses *= (BUSY_SHARE * period * jobs.jobs - jobs.total_wake_ns) /
				   (jobs.total_ns - jobs.total_wake_ns);
	periodic->loop.release = release;
}

struct outcome periodic_run(struct periodic *periodic, unsigned int jobs, struct worker *neighbours)
{
	/* The lab's kernel has no cpusets, and leaves such a task where it is. */
	bool is_partitioned = periodic->loop.release == WORKLOAD_BY_DEADLINE &&
			      !access(CGROUPS "/cgroup.procs", F_OK);
	struct outcome outcome;

	if (is_partitioned)
		enter_partition();
	if (neighbours)
		neighbours_start(neighbours);
	outcome = run(periodic, WARM_UP_JOBS, jobs);
	if (neighbours)
		outcome.work = neighbours_stop(neighbours);
	if (is_partitioned)
		leave_partition();
	return outcome;
}

void neighbours_spawn(struct worker *neighbours, enum workload_kind kind)
{
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		check(worker_spawn(&neighbours[cpu], kind, cpu), workload_name(kind));
}

void neighbours_start(struct worker *neighbours)
{
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		check(worker_start(&neighbours[cpu], WORKLOAD_ENDLESS), "a neighbour");
}

double neighbours_stop(struct worker *neighbours)
{
	struct workload_span done;
	double rate = 0;

	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		*neighbours[cpu].stop = 1;
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++) {
		check(worker_wait(&neighbours[cpu], &done), "a neighbour");
		rate += done.accesses * 1e9 / done.ns;
	}
	return rate;
}

void neighbours_kill(struct worker *neighbours)
{
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		worker_kill(&neighbours[cpu]);
}

void apmu_budget(const char *arguments)
{
	cpu_set_t before, others;
	char command[256];

	CPU_ZERO(&others);
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		CPU_SET(cpu, &others);
	snprintf(command, sizeof(command), "exec apmu budget %s >/dev/null", arguments);

	sched_getaffinity(0, sizeof(before), &before);
	sched_setaffinity(0, sizeof(others), &others);
	if (system(command))
		errx(EXIT_FAILURE, "apmu budget %s has failed", arguments);
	sched_setaffinity(0, sizeof(before), &before);
}

void periodic_shield(void)
{
	apmu_budget("shield loop --cpus 3");
}

void periodic_record(unsigned int deadline_us)
{
	apmu_budget("set loop --cpus 3");
	periodic_set("critical", 1);
	periodic_set("deadline_us", deadline_us);
}

void periodic_set(const char *file, unsigned int value)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", value);
	check(write_text(text, RESCTRL "/loop/%s", file), file);
}

long long periodic_stat(const char *name)
{
	char text[512], *rest = text;

	check(read_text(text, sizeof(text), RESCTRL "/loop/job_stats"), "job_stats");
	while (rest) {
		char *value = strsep(&rest, "\n");

		if (!strcmp(strsep(&value, " "), name))
			return atoll(value);
	}
	errx(EXIT_FAILURE, "job_stats has no %s", name);
}

const char *read_status(void)
{
	static char text[APMU_TEXT_SIZE];

	check(read_text(text, sizeof(text), RESCTRL "/info/enforcement"), "info/enforcement");
	return text;
}

struct latency measure_latency(unsigned int wake_ups)
{
	struct latency latency = {};
	char line[256];
	FILE *output;
	int found = 0;

	snprintf(line, sizeof(line), "exec cyclictest -q -m -a%d -t1 -p%d -l%u 2>&1",
		 PERIODIC_CPU, PERIODIC_PRIORITY, wake_ups);
	output = popen(line, "r");
	if (!output)
		err(EXIT_FAILURE, "cyclictest");
	while (fgets(line, sizeof(line), output))
		found += sscanf(strstr(line, "Avg:") ?: "", "Avg: %lf Max: %lf", &latency.mean_us,
				&latency.worst_us) == 2;
	if (pclose(output) || found != 1)
		errx(EXIT_FAILURE, "cyclictest has failed");
	return latency;
}
