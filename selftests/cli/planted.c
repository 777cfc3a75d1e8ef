// SPDX-License-Identifier: GPL-2.0-only
/*
 * planted CAUSE FILE: a control loop on CPU 3, of which every third job is made late on purpose.
 * FILE gets the releases of those jobs, and the pid of the process that is to blame, as JSON.
 *
 * The loop stays in the group in which it was started, and the other processes leave it.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <libapmu.h>

#include "workloads.h"

#define US		1000LL
#define PERIOD		(7000 * US)
/* A job takes about 2.1 ms, and each cause adds over 1 ms. */
#define ACCESSES	8000
#define LOOP_CPU	3
#define LOOP_PRIORITY	10
/* The driver has learnt the loop's rhythm, and what is usual, after so many jobs. */
#define WARM_UP		12
#define EVERY		3
#define PLANTED		20

static struct {
	pthread_barrier_t ready, started;
	pthread_mutex_t lock;
	uint64_t start;
} *shared;

static struct workload load;

static uint64_t release_of(int job)
{
	return shared->start + job * PERIOD;
}

static uint64_t planted_release(int nr)
{
	return release_of(WARM_UP + nr * EVERY);
}

static void sleep_until(uint64_t ns)
{
	struct timespec time = { ns / 1000000000, ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void work_until(uint64_t ns)
{
	while (workload_now_ns() < ns)
		workload_step(&load, 200);
}

static void burst(uint64_t release)
{
	sleep_until(release - 500 * US);
	work_until(release + 3500 * US);
}

static void preempt(uint64_t release)
{
	sleep_until(release + 700 * US);
	work_until(release + 2200 * US);
}

/* It takes the lock before a shield's hush begins. */
static void hold_lock(uint64_t release)
{
	sleep_until(release - 2500 * US);
	pthread_mutex_lock(&shared->lock);
	work_until(release + 2300 * US);
	pthread_mutex_unlock(&shared->lock);
}

/* The kernel has the waiter for a PI mutex spin while the holder runs, which looks like work. */
static void hold_lock_asleep(uint64_t release)
{
	sleep_until(release - 2500 * US);
	pthread_mutex_lock(&shared->lock);
	sleep_until(release + 2000 * US);
	pthread_mutex_unlock(&shared->lock);
}

/* It is at work in each planted job, and makes a little traffic. */
static void stand_by(uint64_t release)
{
	sleep_until(release + 300 * US);
	workload_step(&load, 100);
}

static const struct cause {
	const char *name;
	void (*act)(uint64_t release);
	enum workload_kind kind;
	int cpu, priority, protocol;
} causes[] = {
	{ "burst", burst, WORKLOAD_MMRW, .cpu = 2 },
	{ "preemption", preempt, WORKLOAD_COMPUTE, LOOP_CPU, .priority = LOOP_PRIORITY + 1 },
	{ "mutex", hold_lock, WORKLOAD_COMPUTE, 2, .protocol = PTHREAD_PRIO_NONE },
	{ "pi-mutex", hold_lock_asleep, WORKLOAD_COMPUTE, 2, .protocol = PTHREAD_PRIO_INHERIT },
	{ .name = "work" },
	{}
}, bystander = { "bystander", stand_by, WORKLOAD_LLCR, .cpu = 1 };

static void settle(enum workload_kind kind, int cpu, int priority)
{
	struct sched_param param = { priority };

	if (workload_pin(cpu) || workload_init(&load, kind, 0) ||
	    sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param))
		errx(EXIT_FAILURE, "cannot set up on CPU %d", cpu);
	pthread_barrier_wait(&shared->ready);
}

static pid_t start_neighbour(const struct cause *cause)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, cause->name);
	if (apmu_budget_move(0, NULL, 0))
		errx(EXIT_FAILURE, "%s", apmu_error());
	settle(cause->kind, cause->cpu, cause->priority);
	pthread_barrier_wait(&shared->started);
	for (int i = 0; i < PLANTED; i++)
		cause->act(planted_release(i));
	sleep_until(planted_release(PLANTED));
	_exit(EXIT_SUCCESS);
}

static void share(const struct cause *cause)
{
	pthread_barrierattr_t barrier;
	pthread_mutexattr_t mutex;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	pthread_barrierattr_init(&barrier);
	pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->ready, &barrier, 2 + !!cause->act);
	pthread_barrier_init(&shared->started, &barrier, 2 + !!cause->act);
	pthread_mutexattr_init(&mutex);
	pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setprotocol(&mutex, cause->protocol);
	pthread_mutex_init(&shared->lock, &mutex);
}

static void run_loop(const struct cause *cause)
{
	for (int job = 0; job < WARM_UP + PLANTED * EVERY; job++) {
		bool is_planted = job >= WARM_UP && !((job - WARM_UP) % EVERY);

		sleep_until(release_of(job));
		pthread_mutex_lock(&shared->lock);
		workload_step(&load, is_planted && !cause->act ? 2 * ACCESSES : ACCESSES);
		pthread_mutex_unlock(&shared->lock);
	}
}

int main(int argc, char **argv)
{
	const struct cause *cause = causes;
	pid_t culprit = 0;
	FILE *file;

	while (argc == 3 && cause->name && strcmp(cause->name, argv[1]))
		cause++;
	if (argc != 3 || !cause->name)
		errx(EXIT_FAILURE, "give a cause and a file");

	share(cause);
	start_neighbour(&bystander);
	if (cause->act)
		culprit = start_neighbour(cause);
	settle(WORKLOAD_LLCR, LOOP_CPU, LOOP_PRIORITY);
	shared->start = workload_now_ns() + PERIOD;
	pthread_barrier_wait(&shared->started);
	run_loop(cause);
	while (wait(NULL) > 0)
		;

	file = fopen(argv[2], "w");
	if (!file)
		err(EXIT_FAILURE, "%s", argv[2]);
	fprintf(file, "{ \"pid\": %d, \"releases\": [", culprit);
	for (int i = 0; i < PLANTED; i++)
		fprintf(file, "%s%ju", i ? ", " : "", (uintmax_t)planted_release(i));
	fputs("] }\n", file);
	return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
