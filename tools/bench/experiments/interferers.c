// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "interferers.h"
#include "victims.h"

#define STRESSOR(name, set)	{ name, set, { { "apmu-load", name } } }
#define OWN(name, set)	{ name, set, { { "/proc/self/exe", "hog", name } } }
#define STRESS_NG(...)	{ "stress-ng", "--quiet", __VA_ARGS__, NULL }

#define LONGEST_BURST_US	1500
#define WRITE_BYTES		(4 << 10)

static const struct interferer interferers[] = {
	STRESSOR("LLCr", SET_FITTED),
	STRESSOR("LLCrw", SET_FITTED),
	STRESSOR("MMr", SET_FITTED),
	STRESSOR("MMrw", SET_FITTED),
	{ "stress-ng", SET_HELD_OUT, {
		STRESS_NG("--stream=1", "--stream-l3-size=1M"),
		STRESS_NG("--vm=1", "--vm-bytes=4M", "--vm-keep", "--vm-method=write64"),
		STRESS_NG("--matrix=1", "--matrix-size=384", "--matrix-method=trans"),
	} },
	{ "tinymembench", SET_HELD_OUT, { { "tinymembench" } } },
	{ "mbw", SET_HELD_OUT, { { "mbw", "-q", "-n", "100000", "-t0", "4" } } },
	{ "dd", SET_HELD_OUT, { { "dd", "if=/dev/zero", "of=/dev/null", "bs=2M" } } },
	OWN("bursty", SET_HELD_OUT),
	STRESSOR("fencei", SET_UNSEEN),
	OWN("spinlock", SET_LOCKS),
	OWN("rwsem", SET_LOCKS),
};

static pid_t running[VICTIM_CPU];

const struct interferer *interferer_find(const char *name)
{
	for_each(interferer, interferers)
		if (!strcmp(name, interferer->name))
			return interferer;
	errx(EXIT_FAILURE, "no interferer is called '%s'", name);
}

static void end_all(void)
{
	for_each(pid, running)
		if (*pid)
			kill(-*pid, SIGKILL);
}

/* Programs say nothing when they are set up, but they stop taking memory. */
static void wait_for_steady_state(void)
{
	struct sysinfo before, after;

	sysinfo(&after);
	do {
		before = after;
		sleep_ms(200);
		sysinfo(&after);
	} while (after.freeram < before.freeram);
}

void interferer_start(const struct interferer *interferer)
{
	atexit(end_all);
	for (int cpu = 0; cpu < VICTIM_CPU; cpu++) {
		pin(cpu);
		running[cpu] = start_program(interferer->argv[interferer->argv[1][0] ? cpu : 0]);
	}
	pin(VICTIM_CPU);
	wait_for_steady_state();
}

void interferer_check(void)
{
	int status;

	for (int cpu = 0; cpu < VICTIM_CPU; cpu++)
		if (waitpid(running[cpu], &status, WNOHANG))
			errx(EXIT_FAILURE, "the interferer on CPU %d has ended with status %#x",
			     cpu, status);
}

/* Saves its budget up, then spends it at full speed, on a different stressor each time. */
static void run_in_bursts(void)
{
	struct workload loads[WORKLOAD_CHASE + 1];
	unsigned int seed = sched_getcpu();

	for_each(load, loads)
		prepare_load(load, load - loads, 0);
	for (;;) {
		struct workload_span burst = {
			.ns = (1 + rand_r(&seed) % LONGEST_BURST_US) * NS_PER_US
		};

		workload_run(&loads[rand_r(&seed) % ARRAY_SIZE(loads)], burst, NULL);
		usleep(rand_r(&seed) % LONGEST_BURST_US);
	}
}

static void take_locks(bool sleeping)
{
	static char data[WRITE_BYTES];
	int file = open(CONTENDED_FILE, O_WRONLY);
	struct workload load;
	bool failed;

	prepare_load(&load, WORKLOAD_MMRW, 0);
	do {
		workload_step(&load, 64);
		if (sleeping)
			failed = pwrite(file, data, sizeof(data), 0) < 0;
		else
			failed = flock(file, LOCK_SH) || flock(file, LOCK_UN);
	} while (!failed);
	err(EXIT_FAILURE, CONTENDED_FILE);
}

void run_own_interferer(const char *name)
{
	if (interferer_find(name)->set == SET_LOCKS)
		take_locks(!strcmp(name, "rwsem"));
	else
		run_in_bursts();
}
