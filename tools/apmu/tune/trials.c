// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "common/device.h"
#include "tune/trials.h"

/* Before each run the others are free for this long, as between a control loop's turns. */
#define PAUSE_NS	(5 * NS_PER_MS)

/* The process that puts the set-up back once @alive is closed. */
static struct {
	pid_t pid, owner;
	int alive;
} keeper;

static __noreturn void keep_setup(json_object *before, const char *group, int alive)
{
	json_object *change = json_object_new_object();
	char byte;

	/* Out of reach of the terminal's signals, and deaf to those that end the search. */
	setsid();
	while (read(alive, &byte, 1) < 0)
		;
	append(put(change, "groups", json_object_new_array()),
	       find_group(groups_of(before), DEFAULT_GROUP));
	/* The group is not there if the first set-up was refused. */
	apmu_budget_delete(0, group);
	check(apply_setup(change, 0));
	_exit(EXIT_SUCCESS);
}

static void wait_for_keeper(void)
{
	if (getpid() != keeper.owner)
		return;
	close(keeper.alive);
	waitpid(keeper.pid, NULL, 0);
}

/* Another process does this, so that not even SIGKILL can prevent it. */
static void start_keeper(json_object *before, const char *group)
{
	int ends[2];

	keeper.owner = getpid();
	keeper.pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (keeper.pid < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (!keeper.pid) {
		close(ends[1]);
		keep_setup(before, group, ends[0]);
	}
	close(ends[0]);
	keeper.alive = ends[1];
	atexit(wait_for_keeper);
}

static void check_setup(const struct trials *trials, json_object *setup)
{
	uint64_t ungrouped = 0;

	if (find_group(groups_of(setup), trials->group))
		errx(EXIT_FAILURE, "group '%s' exists already; clear it, or give another --group",
		     trials->group);
	scan_cpus(resctrl_read(NULL, "cpus_list"), &ungrouped);
	if (trials->cpus & ~ungrouped)
		errx(EXIT_FAILURE, "CPU %d is in a group already; give other --cpus",
		     __builtin_ctzll(trials->cpus & ~ungrouped));
}

static void prepare_cpu(struct trials *trials, int cpu)
{
	const uint64_t reads = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu);

	for (int kind = 0; trials->with_stressors && kind < NR_STRESSORS; kind++) {
		int error = worker_spawn(&trials->stressors[kind][cpu], kind, cpu);

		if (error)
			errx(EXIT_FAILURE, "cannot run a stressor on CPU %d: %s", cpu,
			     strerror(-error));
	}
	rates_open(&trials->reads[cpu], &reads, 1);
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
	for_each_cpu(cpu, trials->other_cpus)
		prepare_cpu(trials, cpu);
	if (sched_setaffinity(0, sizeof(trials->cpus), (cpu_set_t *)&trials->cpus))
		err(EXIT_FAILURE, "cannot use the CPUs that --cpus names");
	run_start(&trials->run);
	start_keeper(before, trials->group);
}

void trials_apply(const struct trials *trials, struct candidate candidate)
{
	json_object *change = json_object_new_object();
	json_object *groups = put(change, "groups", json_object_new_array());
	json_object *own = append(groups, json_object_new_object());
	json_object *others = append(groups, json_object_new_object());
	json_object *limits = put(others, "limits", json_object_new_object());

	put_text(own, "name", trials->group);
	put_list(own, "cpus", trials->cpus);
	put_number(own, "critical", 1);
	put_text(others, "name", DEFAULT_GROUP);
	put_text(others, "mode", "yield");
	put_number(others, "critical", 0);
	put_number(others, "burst_us", candidate.burst_us);
	if (candidate.activity)
		put_decimal(limits, "ACT", candidate.activity, 2);
	else
		put_text(limits, "ACT", "max");
	split_ways(put(own, "limits", json_object_new_object()), limits, candidate.ways);
	check(apply_setup(change, 0));
	json_object_put(change);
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

	for_each_cpu(cpu, trials->other_cpus) {
		rates_update(&trials->reads[cpu]);
		sum += trials->reads[cpu].per_second[0];
	}
	return sum;
}

/* It runs many times, so it gets no input, and its output would bury the progress. */
static void run_command(struct trials *trials)
{
	posix_spawn_file_actions_t files;
	struct run *run = &trials->run;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	run->child = run_spawn(run, trials->command, &files);
	posix_spawn_file_actions_destroy(&files);

	while (run_wait(run, -1, RUN_FOREVER) != RUN_OVER)
		;
	if (run->child || run->signal == SIGINT)
		give_up(trials);
	if (run->status)
		errx(EXIT_FAILURE, "%s failed with status %d; the set-up is as it was",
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

struct outcome trials_run(struct trials *trials, int stressor)
{
	uint64_t stressed = stressor == NO_STRESSOR ? 0 : trials->other_cpus;
	struct outcome mean = {};

	for_each_cpu(cpu, stressed)
		worker_start(&trials->stressors[stressor][cpu], WORKLOAD_ENDLESS);
	for (unsigned int i = 0; i < trials->runs; i++)
		add_run(trials, &mean);
	for_each_cpu(cpu, stressed)
		if (worker_stop(&trials->stressors[stressor][cpu], NULL))
			errx(EXIT_FAILURE, "a stressor was killed; the set-up is as it was");
	return mean;
}
