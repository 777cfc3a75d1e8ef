// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "budget/settings.h"
#include "common/device.h"
#include "common/keeper.h"
#include "jobs/job_stats.h"
#include "tune/trials.h"

/* Before each run the others are free for this long, as between a control loop's turns. */
#define PAUSE_NS	(5 * NS_PER_MS)
/* The number of jobs may vary this much from run to run. */
#define JOBS_SPREAD	0.25

/*
 * The default group gets the group's CPUs back only once its budget is enough for their ticks.
 * Clearing the group lifts its shield. It is not there if the first set-up was refused.
 */
static const char undo_script[] =
"group=$1; shift;"
"\"$APMU_KEEPER\" budget set " DEFAULT_GROUP " \"$@\" 2>/dev/null;"
"\"$APMU_KEEPER\" budget clear -- \"$group\" 2>/dev/null;"
"exec \"$APMU_KEEPER\" budget set " DEFAULT_GROUP " \"$@\"";

const char *rival_name(int rival)
{
	return rival == NO_STRESSOR ? "what runs" : workload_name(rival);
}

/* Those that take the most of the LLC come first. */
static const int evictors[] = { WORKLOAD_MMRW, WORKLOAD_MMR, WORKLOAD_CHASE, WORKLOAD_COPY };

bool rival_evicts(int rival)
{
	for (size_t i = 0; i < ARRAY_SIZE(evictors); i++)
		if (rival == evictors[i])
			return true;
	return rival == NO_STRESSOR;
}

int trials_evictor(const struct trials *trials)
{
	for (size_t i = 0; i < ARRAY_SIZE(evictors); i++)
		if (trials->stressors & STRESSOR(evictors[i]))
			return evictors[i];
	return trials->stressors ? __builtin_ctz(trials->stressors) : NO_STRESSOR;
}

void in_child(void (*step)(const void *argument), const void *argument)
{
	pid_t child = fork();
	int status;

	if (!child) {
		step(argument);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (status)
		errx(EXIT_FAILURE, "the set-up is as it was");
}

/* The keeper puts back all that a search changes, however this process ends. */
static void start_keeper(json_object *before, const char *group)
{
	json_object *top = find_group(groups_of(before), DEFAULT_GROUP);
	char activity[32], ways[32];

	snprintf(activity, sizeof(activity), "ACT=%s", setting_of(top, "ACT"));
	snprintf(ways, sizeof(ways), "L3=%x", ways_of(top));
	keeper_start(undo_script, (const char *[]){
		group, "--mode", text_of(top, "mode"), "--critical", text_of(top, "critical"),
		"--burst", text_of(top, "burst_us"), activity, ways_of(top) ? ways : NULL, NULL
	});
	atexit(keeper_finish);
}

static void check_setup(const struct trials *trials, struct json_object *setup)
{
	uint64_t ungrouped = 0;

	/* "apmu budget" would take a name in another letter case for that group. */
	if (lookup_group(setup, strdupa(trials->group)))
		errx(EXIT_FAILURE, "group '%s' exists already; clear it, or give another --group",
		     trials->group);
	scan_cpus(resctrl_read(NULL, "cpus_list"), &ungrouped);
	if (trials->cpus & ~ungrouped)
		errx(EXIT_FAILURE, "CPU %d is in a group already; give other --cpus",
		     __builtin_ctzll(trials->cpus & ~ungrouped));
}

static void spawn_stressor(struct trials *trials, int kind)
{
	int error = 0;

	for_each_cpu(cpu, trials->other_cpus)
		error = error ?: -worker_spawn(&trials->workers[kind][cpu], kind, cpu);
	if (!error)
		return;

	warnx("cannot run the stressor %s: %s", workload_name(kind), strerror(error));
	trials->errors[kind] = error;
	trials->stressors &= ~STRESSOR(kind);
	if (!trials->stressors)
		exit(EXIT_FAILURE);
}

static void count_reads(struct trials *trials, int cpu)
{
	const uint64_t reads = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu);

	rates_open(&trials->reads[cpu], &reads, 1);
}

static void move_to(uint64_t cpus)
{
	if (sched_setaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus))
		err(EXIT_FAILURE, "cannot run on CPUs %s", list_of(cpus));
}

void trials_begin(struct trials *trials)
{
	json_object *before = read_setup();

	check_setup(trials, before);
	trials->other_cpus = online_cpus() & ~trials->cpus;
	if (!trials->other_cpus || trials->cpus & ~online_cpus())
		errx(EXIT_FAILURE,
		     "--cpus must name some of the CPUs that are online, but not all");

	/* Before the keeper, whose pipe a stressor would hold open. */
	for_each_stressor(kind, trials->stressors)
		spawn_stressor(trials, kind);
	for_each_cpu(cpu, trials->by_work ? 0 : trials->other_cpus)
		count_reads(trials, cpu);
	move_to(trials->other_cpus);
	run_start(&trials->run);
	start_keeper(before, trials->group);
}

void trials_join_command(struct trials *trials)
{
	trials->has_joined = true;
	move_to(trials->cpus);
}

static __noreturn void give_up(struct trials *trials)
{
	run_finish(&trials->run);
	errx(EXIT_FAILURE, "interrupted; the set-up is as it was");
}

static double children_busy_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static double others_reads(struct trials *trials)
{
	double sum = 0;

	for_each_cpu(cpu, trials->by_work ? 0 : trials->other_cpus) {
		rates_update(&trials->reads[cpu]);
		sum += trials->reads[cpu].per_second[0];
	}
	return sum;
}

/* It changes CPUs before its exec(), so that the driver does not take its start for a job. */
static pid_t spawn_from_afar(const struct trials *trials, int nothing)
{
	pid_t parent = getpid(), child = fork();

	if (child > 0)
		return child;
	if (!child && !prctl(PR_SET_PDEATHSIG, SIGTERM) && getppid() == parent &&
	    dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0) {
		move_to(trials->cpus);
		sigprocmask(SIG_SETMASK, &trials->run.mask, NULL);
		execvp(trials->command[0], trials->command);
	}
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s",
	    trials->command[0]);
}

/* It runs many times, so it gets no input, and its output would bury the progress. */
static void run_command(struct trials *trials)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct run *run = &trials->run;

	if (nothing < 0)
		err(EXIT_FAILURE, "/dev/null");
	run->child = trials->has_joined ? run_spawn(run, trials->command, nothing, nothing) :
					  spawn_from_afar(trials, nothing);
	close(nothing);

	while (run_wait(run, -1, RUN_FOREVER) != RUN_OVER)
		;
	if (run->child || run->signal == SIGINT)
		give_up(trials);
	if (run->status)
		errx(run->status == EXIT_NOT_FOUND || run->status == EXIT_CANNOT_RUN ?
		     run->status : EXIT_FAILURE,
		     "%s failed with status %d; the set-up is as it was",
		     trials->command[0], run->status);
}

static void add_run(struct trials *trials, struct outcome *mean)
{
	double busy_ns, start;

	if (!run_sleep(&trials->run, PAUSE_NS))
		give_up(trials);
	others_reads(trials);
	busy_ns = children_busy_ns();
	start = now_ns();
	run_command(trials);
	mean->elapsed_ns += (now_ns() - start) / trials->runs;
	mean->others += others_reads(trials) / trials->runs;
	mean->busy_ns += (children_busy_ns() - busy_ns) / trials->runs;
}

static struct job_counts count_jobs(const char *group)
{
	json_object *stats = read_job_stats(group);
	struct job_counts jobs = {
		.nr = number_of(stats, "jobs"),
		.late = number_of(stats, "late"),
		.total_us = number_of(stats, "total_response_us"),
		.worst_us = number_of(stats, "worst_response_us"),
		.worst_lost_us = json_object_object_get(stats, "worst_lost_us") ?
				 number_of(stats, "worst_lost_us") : NAN,
	};

	if (!stats)
		errx(EXIT_FAILURE, "somebody has deleted the group '%s'", group);
	json_object_put(stats);
	return jobs;
}

/* Returns its accesses in a second. */
static double stop_stressor(struct worker *worker)
{
	struct workload_span done;

	if (worker_stop(worker, &done))
		errx(EXIT_FAILURE, "a stressor has ended; the set-up is as it was");
	return (double)done.accesses * NS_PER_SECOND / done.ns;
}

struct outcome trials_run(struct trials *trials, int rival)
{
	uint64_t stressed = rival == NO_STRESSOR ? 0 : trials->other_cpus;
	struct outcome mean = {};
	double work = 0;

	reset_job_stats(trials->group);
	for_each_cpu(cpu, stressed)
		worker_start(&trials->workers[rival][cpu], WORKLOAD_ENDLESS);
	for (unsigned int i = 0; i < trials->runs; i++)
		add_run(trials, &mean);
	for_each_cpu(cpu, stressed)
		work += stop_stressor(&trials->workers[rival][cpu]);
	if (trials->by_work)
		mean.others = work;
	mean.jobs = count_jobs(trials->group);
	return mean;
}

bool jobs_are_missing(const struct job_counts *jobs, const struct job_counts *usual)
{
	return !jobs->nr || jobs->nr < (1 - JOBS_SPREAD) * usual->nr;
}
