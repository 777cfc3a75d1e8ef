// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "common/device.h"
#include "common/keeper.h"
#include "tune/trials.h"

/* Before each run the others are free for this long, as between a control loop's turns. */
#define PAUSE_NS	(5 * NS_PER_MS)

/* The group is not there if the first set-up was refused. */
static const char undo_script[] =
"\"$APMU_KEEPER\" budget clear -- \"$1\" 2>/dev/null; shift;"
"exec \"$APMU_KEEPER\" budget set " DEFAULT_GROUP " \"$@\"";

/* The keeper puts back all that trials_apply() changes, however this process ends. */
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
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct run *run = &trials->run;

	if (nothing < 0)
		err(EXIT_FAILURE, "/dev/null");
	run->child = run_spawn(run, trials->command, nothing, nothing);
	close(nothing);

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
