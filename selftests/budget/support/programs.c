// SPDX-License-Identifier: GPL-2.0-only
/* Ordinary programs whose traffic a budget could miss. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"
#include "events.h"

#define PAGE_BYTES	4096
#define BLOCK_BYTES	(2 << 20)
#define HOG_BATCH	64
/* The debug kernel would do nothing but deliver signals at 4 kHz. */
#define SIGNAL_US	(kernel_is_slow() ? 5000 : 250)

struct program *program_start(void (*run)(struct program *), int cpu, const char *group)
{
	struct program *program = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid;

	if (program == MAP_FAILED)
		err(1, "mmap");
	*program = (struct program){ .run = run, .cpu = cpu };
	sem_init(&program->released, 1, 0);

	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (group)
			join_group(group, getpid());
		if (workload_pin(cpu))
			err(1, "cannot run on CPU %d", cpu);
		run(program);
		err(1, "a program has ended");
	}

	program->pid = pid;
	while (!program_progress(program)) {
		if (waitpid(pid, NULL, WNOHANG))
			errx(1, "a program has ended");
		sleep_ms(4);
	}
	return program;
}

void program_kill(struct program *program)
{
	kill(program->pid, SIGKILL);
	waitpid(program->pid, NULL, 0);
}

static void advance_by(struct program *program, uint64_t pieces)
{
	__atomic_store_n(&program->progress, program_progress(program) + pieces, __ATOMIC_RELAXED);
}

void program_advance(struct program *program)
{
	advance_by(program, 1);
}

void program_await_release(struct program *program)
{
	program_advance(program);
	sem_wait(&program->released);
}

void program_release(struct program *program)
{
	sem_post(&program->released);
}

uint64_t program_progress(const struct program *program)
{
	return __atomic_load_n(&program->progress, __ATOMIC_RELAXED);
}

double program_rate(const struct program *program, unsigned int ms)
{
	uint64_t start = workload_now_ns(), before = program_progress(program);

	sleep_ms(ms);
	return (double)(program_progress(program) - before) * MS / (workload_now_ns() - start);
}

void program_move(const struct program *program, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(program->pid, sizeof(cpus), &cpus))
		err(1, "cannot move a program to CPU %d", cpu);
}

void spread_over_cpus(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPUs 1-3");
}

static void hog(struct program *program, enum workload_kind kind)
{
	struct workload load;

	if (workload_init(&load, kind, 0))
		errx(1, "cannot set up %s", workload_name(kind));
	for (;;) {
		workload_step(&load, HOG_BATCH);
		advance_by(program, HOG_BATCH);
	}
}

void run_hog(struct program *program)
{
	hog(program, WORKLOAD_LLCR);
}

void run_dram_hog(struct program *program)
{
	hog(program, WORKLOAD_MMR);
}

void run_dram_writer(struct program *program)
{
	hog(program, WORKLOAD_MMRW);
}

void run_chase(struct program *program)
{
	hog(program, WORKLOAD_CHASE);
}

void run_compute(struct program *program)
{
	hog(program, WORKLOAD_COMPUTE);
}

static void start_thread(void *(*function)(void *), void *data, int priority)
{
	struct sched_param param = { .sched_priority = priority };
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, data) ||
	    (priority && pthread_setschedparam(thread, SCHED_FIFO, &param)))
		errx(1, "cannot start a thread");
}

static pthread_barrier_t all_started;

static void *sleep_in_a_loop(void *program)
{
	pthread_barrier_wait(&all_started);
	for (;;) {
		usleep(1000);
		program_advance(program);
	}
	return NULL;
}

static void *wake_every_ms(void *program)
{
	pthread_barrier_wait(&all_started);
	for (;;) {
		sleep_until((workload_now_ns() / MS + 1) * MS);
		program_advance(program);
	}
	return NULL;
}

static void run_threads(struct program *program, void *(*function)(void *), int count, int priority)
{
	pthread_barrier_init(&all_started, NULL, count);
	while (count--)
		start_thread(function, program, priority);
	pause();
}

void run_sleepers(struct program *program)
{
	run_threads(program, sleep_in_a_loop, 20, 0);
}

void run_cyclic(struct program *program)
{
	run_threads(program, wake_every_ms, 24, 1);
}

void run_sampled_hog(struct program *program)
{
	struct perf_event_attr attr = event_attr("software", PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = MS / 4;
	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "cpu-clock");
	run_hog(program);
}

static void *want_lock(void *lock)
{
	pthread_mutex_lock(lock);
	return NULL;
}

void run_boosted_hog(struct program *program)
{
	pthread_mutexattr_t attributes;
	pthread_mutex_t lock;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attributes);
	pthread_mutex_lock(&lock);
	start_thread(want_lock, &lock, 1);
	run_hog(program);
}

char *map_block(size_t bytes, int flags)
{
	char *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags,
			   -1, 0);

	if (block == MAP_FAILED)
		err(1, "mmap");
	return block;
}

void run_dd(struct program *program)
{
	char *block = map_block(BLOCK_BYTES, MAP_POPULATE);
	int zero = open("/dev/zero", O_RDONLY);

	do
		program_advance(program);
	while (read(zero, block, BLOCK_BYTES) > 0);
}

void run_forks(struct program *program)
{
	for (pid_t pid; (pid = fork()) > 0; waitpid(pid, NULL, 0))
		program_advance(program);
	_exit(0);
}

static void ignore_signal(__attribute__((unused)) int signal)
{
}

void run_signals(struct program *program)
{
	struct itimerval timer = { { 0, SIGNAL_US }, { 0, SIGNAL_US } };
	struct workload load;

	workload_init(&load, WORKLOAD_LLCR, 0);
	signal(SIGALRM, ignore_signal);
	signal(SIGUSR1, ignore_signal);
	setitimer(ITIMER_REAL, &timer, NULL);
	while (!raise(SIGUSR1)) {
		workload_step(&load, 256);
		program_advance(program);
	}
}

/* In a session of its own, the kernel discards the signal instead of stopping it. */
void run_orphaned_stops(struct program *program)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTSTP };
	struct itimerspec often = { { 0, 1000 * SIGNAL_US }, { 0, 1000 * SIGNAL_US } };
	timer_t timer;

	if (setsid() < 0 || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &often, NULL))
		return;
	run_hog(program);
}

void run_page_faults(struct program *program)
{
	for (;;) {
		char *block = map_block(32 * PAGE_BYTES, 0);

		for (int page = 0; page < 32; page++) {
			block[page * PAGE_BYTES] = 1;
			program_advance(program);
		}
		munmap(block, 32 * PAGE_BYTES);
	}
}

void run_file_io(struct program *program)
{
	char *block = map_block(BLOCK_BYTES, MAP_POPULATE);
	int fd = fileno(tmpfile());

	while (pwrite(fd, block, BLOCK_BYTES, 0) > 0) {
		program_advance(program);
		if (pread(fd, block, BLOCK_BYTES, 0) <= 0)
			break;
	}
}
