// SPDX-License-Identifier: GPL-2.0-only
/* Neighbours that disturb others through the kernel, as ordinary programs do. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "kernel_loads.h"
#include "workloads.h"

#define ADDITIONS	256
#define FENCES		256
#define TIMER_NS	100000
#define TIMER_SIGNAL	(SIGRTMIN + 1)

int workload_spawn_program(struct workload *load __attribute__((unused)))
{
	static const char * const argv[] = { "true", NULL };
	pid_t pid;

	return -posix_spawnp(&pid, argv[0], NULL, NULL, (char **)argv, environ) ?:
	       workload_errno(TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0)));
}

static void *do_nothing(void *argument)
{
	return argument;
}

int workload_start_thread(struct workload *load __attribute__((unused)))
{
	pthread_t thread;

	return -pthread_create(&thread, NULL, do_nothing, NULL) ?: -pthread_join(thread, NULL);
}

int workload_write_file(struct workload *load)
{
	char path[PATH_MAX];
	int fd, err;

	snprintf(path, sizeof(path), "%s/apmu-load.XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	fd = mkstemp(path);
	if (fd < 0)
		return -errno;
	err = workload_errno(write(fd, load->start, load->end - load->start));
	close(fd);
	unlink(path);
	return err;
}

int workload_await_timer(struct workload *load __attribute__((unused)))
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMER_SIGNAL };
	struct itimerspec once = { .it_value.tv_nsec = TIMER_NS };
	sigset_t signals = workload_block_signal(TIMER_SIGNAL);
	timer_t timer;
	int err;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer))
		return -errno;
	err = workload_errno(timer_settime(timer, 0, &once, NULL)) ?:
	      workload_errno(TEMP_FAILURE_RETRY(sigwaitinfo(&signals, NULL)));
	timer_delete(timer);
	return err;
}

int workload_copy_zeros(struct workload *load)
{
	int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = workload_errno(read(fd, load->start, load->end - load->start));
	close(fd);
	return err;
}

int workload_visit_cpus(void)
{
	cpu_set_t before;

	if (sched_getaffinity(0, sizeof(before), &before))
		return -errno;
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		workload_pin(cpu);
	return workload_errno(sched_setaffinity(0, sizeof(before), &before));
}

int workload_protect_page(struct workload *load)
{
	size_t bytes = load->end - load->start;

	(*load->start)++;
	return workload_errno(mprotect(load->start, bytes, PROT_READ)) ?:
	       workload_errno(mprotect(load->start, bytes, PROT_READ | PROT_WRITE));
}

/* No system call, but what every lock is made of. */
int workload_add_atomically(struct workload *load __attribute__((unused)))
{
	static atomic_ulong sum;

	for (int i = 0; i < ADDITIONS; i++)
		atomic_fetch_add(&sum, 1);
	return 0;
}

/* No system call, but the instruction by which the kernel's every exec() stops all harts (S16). */
int workload_flush_l1(struct workload *load __attribute__((unused)))
{
#ifdef __riscv
	long fences = FENCES;

	/* Each empties the L1I, so the loop keeps to one line: it must cause next to no traffic. */
	asm volatile(".balign 16\n"
		     "1:	fence.i\n"
		     "	addi %0, %0, -1\n"
		     "	bnez %0, 1b" : "+r" (fences) : : "memory");
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}
