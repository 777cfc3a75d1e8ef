// SPDX-License-Identifier: GPL-2.0-only
/* A control loop on CPU 3 that is busy 40% of the time, and what protecting it costs CPUs 0-2. */
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "bench.h"
#include "interferers.h"

#define WORDS(...)	((const char *[]){ __VA_ARGS__, NULL })

#define BUSY_PERCENT	40
#define JOBS		100
/* 5 ms at 250 MHz. */
#define PERIOD_CYCLES	1250000

static const struct setup {
	const char *name;
	const char *commands[2][8];
} setups[] = {
	{ "none", {} },
	{ "limit-15", { { "default", "L3=ff00", "ACT=15" }, { "loop", "--cpus", "3", "L3=ff" } } },
	{ "shield", {} },
	{ "shield-bucket", { { "default", "--enforcer", "bucket", "ACT=max" } } },
};

static struct victim {
	const char *name;
	size_t bytes;
	struct workload load;
	struct workload_loop loop;
	struct workload_jobs alone;
} victims[] = {
	{ .name = "chase-llc", .bytes = WORKLOAD_LLC_BYTES },
	{ .name = "chase-dram", .bytes = WORKLOAD_MEM_BYTES },
};

static struct {
	sig_atomic_t done;
	uint64_t ns;
} *finite;

/* Returns false if this machine cannot have the set-up. */
static bool enter(const struct setup *setup)
{
	bool shields = !strncmp(setup->name, "shield", strlen("shield"));

	run_program((const char *[]){ "apmu", "budget", "clear", "--all", NULL });
	if (!strcmp(setup->name, "limit-15") && resctrl_read(NULL, "info/ACT/min_bandwidth") > 5)
		return false;
	if (!strcmp(setup->name, "shield-bucket") &&
	    !(device_info().features & APMU_FEATURE_SNAPSHOT))
		return false;

	for_each(words, setup->commands)
		if ((*words)[0])
			run_program(WORDS("apmu", "budget", "set", (*words)[0], (*words)[1],
					  (*words)[2], (*words)[3]));
	if (shields)
		run_program(WORDS("apmu", "budget", "shield", "loop", "--cpus", "3"));
	return true;
}

/*
 * Without high-resolution timers a job starts only at a tick, so releases must come just
 * before one. A tick shows as the longest gap between two reads of the clock.
 */
static void wait_until_just_before_a_tick(void)
{
	uint64_t start = workload_now_ns(), last = start, longest = 0, tick_at = 0;
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC, &tick);
	while (tick.tv_nsec > 1 && last < start + 2 * tick.tv_nsec) {
		uint64_t now = workload_now_ns();

		if (now - last > longest) {
			longest = now - last;
			tick_at = last;
		}
		last = now;
	}
	while (longest && workload_now_ns() < tick_at + 3 * tick.tv_nsec - tick.tv_nsec / 50)
		;
}

static struct workload_jobs run_loop(struct victim *victim, unsigned int jobs,
				     const sig_atomic_t *stop)
{
	struct workload_jobs result;

	must(-sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }), "SCHED_FIFO");
	wait_until_just_before_a_tick();
	result =
		workload_run_loop(&victim->load, victim->loop, jobs * victim->loop.period_ns, stop);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	return result;
}

/* The period is a whole number of the steps that timers take. */
static void prepare_victim(struct victim *victim)
{
	uint64_t period_ns = (uint64_t)PERIOD_CYCLES * NS_PER_SECOND / device_info().clock_hz;
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC, &tick);
	period_ns = (period_ns + tick.tv_nsec - 1) / tick.tv_nsec * tick.tv_nsec;
	prepare_load(&victim->load, WORKLOAD_CHASE, victim->bytes);
	victim->loop = (struct workload_loop){
		.accesses = 65536 * period_ns * BUSY_PERCENT / 100 /
			    workload_run(&victim->load, WORKLOAD_ACCESSES(65536), NULL).ns,
		.period_ns = period_ns,
		.deadline_ns = period_ns,
	};
	/* Its wake-up is part of the busy time. */
	for (int round = 0; round < 2; round++) {
		victim->alone = run_loop(victim, JOBS / 10, NULL);
		victim->loop.accesses *= BUSY_PERCENT / 100.0 * period_ns * victim->alone.jobs /
					 victim->alone.total_ns;
	}
	victim->alone = run_loop(victim, JOBS, NULL);
}

/* The time that the interferer takes for a fixed amount of its work, beside the loop. */
static double time_work(const struct interferer *interferer, struct victim *victim)
{
	pid_t pid;

	finite->done = false;
	pid = fork_on(0);
	if (!pid) {
		finite->ns = interferer_time_work(interferer);
		finite->done = true;
		_Exit(EXIT_SUCCESS);
	}
	run_loop(victim, 0, &finite->done);
	waitpid(pid, NULL, 0);
	return finite->ns;
}

void run_deadline(const char *interferer_name)
{
	const struct interferer *interferer = interferer_find(interferer_name);
	double work_ns[ARRAY_SIZE(setups)] = {};

	pin(VICTIM_CPU);
	finite = shared_memory(sizeof(*finite));
	for_each(victim, victims)
		prepare_victim(victim);
	/* The first run brings the program into memory. */
	if (interferer->work[0][0])
		time_work(interferer, victims);
	for_each(setup, setups)
		if (interferer->work[0][0] && enter(setup))
			work_ns[setup - setups] = time_work(interferer, victims);

	enter(setups);
	interferer_start(interferer);
	puts("setup,victim,alone_worst_us,worst_us,alone_mean_us,mean_us,work_percent");
	for_each(setup, setups) {
		if (!enter(setup))
			continue;
		for_each(victim, victims) {
			struct workload_jobs jobs;

			run_loop(victim, JOBS / 10, NULL);
			jobs = run_loop(victim, JOBS, NULL);
			interferer_check();
			printf("%s,%s,%.0f,%.0f,%.0f,%.0f,", setup->name, victim->name,
			       victim->alone.worst_ns / 1e3, jobs.worst_ns / 1e3,
			       victim->alone.total_ns / 1e3 / victim->alone.jobs,
			       jobs.total_ns / 1e3 / jobs.jobs);
			printf(*work_ns ? "%.0f\n" : "\n",
			       100 * *work_ns / work_ns[setup - setups]);
		}
	}
}
