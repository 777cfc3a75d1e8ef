// SPDX-License-Identifier: GPL-2.0-only
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "kernel_loads.h"
#include "workloads.h"

#define L1D_LINE_BYTES	16
#define L1D_FLUSH_BYTES	(64 << 10)
#define PAGE_BYTES	(4 << 10)
#define SMALL_FILE_BYTES	(4 << 10)

static const struct {
	const char *name;
	size_t bytes;
	/* Accesses between looks at the clock, whose own misses stay under 0.5%. */
	unsigned int batch;
	int (*round)(struct workload *load);
	int (*prepare)(void);
} kinds[WORKLOAD_NR_KINDS] = {
	[WORKLOAD_LLCR]    = { "LLCr",    WORKLOAD_LLC_BYTES, 2048 },
	[WORKLOAD_LLCRW]   = { "LLCrw",   WORKLOAD_LLC_BYTES, 2048 },
	[WORKLOAD_MMR]     = { "MMr",     WORKLOAD_MEM_BYTES, 1024 },
	[WORKLOAD_MMRW]    = { "MMrw",    WORKLOAD_MEM_BYTES, 1024 },
	[WORKLOAD_CHASE]   = { "chase",   WORKLOAD_MEM_BYTES, 1024 },
	[WORKLOAD_COMPUTE] = { "compute", 0,                  32768 },
	[WORKLOAD_SPAWN]   = { "spawn",   0,                  1,    workload_spawn_program },
	[WORKLOAD_THREADS] = { "threads", 0,                  1,    workload_start_thread },
	[WORKLOAD_FILES]   = { "files",   SMALL_FILE_BYTES,   1,    workload_write_file },
	[WORKLOAD_TIMERS]  = { "timers",  0,                  1,    workload_await_timer },
	[WORKLOAD_COPY]    = { "copy",    WORKLOAD_MEM_BYTES, 1,    workload_copy_zeros },
	[WORKLOAD_FENCEI]  = { "fencei",  0,                  1,    workload_flush_l1 },
	[WORKLOAD_ATOMICS] = { "atomics", 0,                  8,    workload_add_atomically },
	[WORKLOAD_SHOOTDOWN] = { "shootdown", PAGE_BYTES,     1,    workload_protect_page,
				 workload_visit_cpus },
};

const char *workload_name(enum workload_kind kind)
{
	return kinds[kind].name;
}

int workload_find(const char *name)
{
	for (int kind = 0; kind < WORKLOAD_NR_KINDS; kind++)
		if (!strcasecmp(name, kinds[kind].name))
			return kind;
	return -EINVAL;
}

bool workload_has_rounds(enum workload_kind kind)
{
	return kinds[kind].round;
}

int workload_pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return workload_errno(sched_setaffinity(0, sizeof(set), &set));
}

uint64_t workload_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

sigset_t workload_block_signal(int signal)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, signal);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

static void read_lines(char *line, const char *end, size_t stride)
{
	for (; line < end; line += stride)
		(void)*(volatile uint64_t *)line;
}

static void write_lines(char *line, const char *end)
{
	for (; line < end; line += WORKLOAD_LINE_BYTES)
		*(volatile uint64_t *)line = 0;
}

static void walk(struct workload *load, uint64_t accesses, bool write)
{
	while (accesses) {
		uint64_t lines = (load->end - load->next) / WORKLOAD_LINE_BYTES;
		char *end;

		if (lines > accesses)
			lines = accesses;
		end = load->next + lines * WORKLOAD_LINE_BYTES;
		if (write)
			write_lines(load->next, end);
		else
			read_lines(load->next, end, WORKLOAD_LINE_BYTES);
		load->next = end == load->end ? load->start : end;
		accesses -= lines;
	}
}

static void chase(struct workload *load, uint64_t accesses)
{
	char *line = load->next;

	while (accesses--)
		line = *(char **)line;
	load->next = line;
}

static void compute(uint64_t turns)
{
	for (; turns; turns--)
		asm volatile("" : "+r" (turns));
}

static void run_rounds(struct workload *load, uint64_t rounds)
{
	while (rounds-- && !load->error)
		load->error = kinds[load->kind].round(load);
}

void workload_step(struct workload *load, uint64_t accesses)
{
	if (load->kind == WORKLOAD_COMPUTE)
		compute(accesses);
	else if (load->kind == WORKLOAD_CHASE)
		chase(load, accesses);
	else if (workload_has_rounds(load->kind))
		run_rounds(load, accesses);
	else
		walk(load, accesses, load->kind == WORKLOAD_LLCRW || load->kind == WORKLOAD_MMRW);
}

static size_t gcd(size_t a, size_t b)
{
	return b ? gcd(b, a % b) : a;
}

/* A long hop that is coprime to the length visits every line once a lap. */
static void link_lines(char *start, size_t lines)
{
	size_t hop = lines * 5 / 8 + 1;

	while (gcd(lines, hop) != 1)
		hop++;
	for (size_t i = 0; i < lines; i++)
		*(char **)(start + i * WORKLOAD_LINE_BYTES) =
			start + (i + hop) % lines * WORKLOAD_LINE_BYTES;
}

static int map_lines(struct workload *load, size_t lines)
{
	size_t bytes = lines * WORKLOAD_LINE_BYTES;
	char *start;

	if (!lines)
		return -EINVAL;

	start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (start == MAP_FAILED)
		return -errno;
	load->start = start;
	load->next = start;
	load->end = start + bytes;
	return 0;
}

static void warm_lines(struct workload *load)
{
	size_t bytes = load->end - load->start, lines = bytes / WORKLOAD_LINE_BYTES;

	if (load->kind == WORKLOAD_CHASE)
		link_lines(load->start, lines);
	/* Clearing the pages left dirty lines in L1D sets that the walk never uses. */
	read_lines(load->start, load->start + (bytes < L1D_FLUSH_BYTES ? bytes : L1D_FLUSH_BYTES),
		   L1D_LINE_BYTES);
	workload_run(load, WORKLOAD_ACCESSES(lines), NULL);
}

int workload_init(struct workload *load, enum workload_kind kind, size_t bytes)
{
	*load = (struct workload){ .kind = kind };
	if (kinds[kind].bytes)
		load->error = map_lines(load, (bytes ?: kinds[kind].bytes) / WORKLOAD_LINE_BYTES);
	if (kinds[kind].prepare && !load->error)
		load->error = kinds[kind].prepare();
	if (workload_has_rounds(kind))
		run_rounds(load, 1);
	else if (load->start)
		warm_lines(load);
	if (load->error)
		workload_free(load);
	return load->error;
}

void workload_free(struct workload *load)
{
	if (load->start)
		munmap(load->start, load->end - load->start);
	load->start = NULL;
}

struct workload_span workload_run(struct workload *load, struct workload_span limit,
				  const volatile sig_atomic_t *stop)
{
	uint64_t total = limit.accesses ?: UINT64_MAX;
	uint64_t batch = limit.ns || stop ? kinds[load->kind].batch : total;
	uint64_t began = workload_now_ns();
	uint64_t done = 0;

	while (done < total && !load->error && !(stop && *stop)) {
		if (batch > total - done)
			batch = total - done;
		workload_step(load, batch);
		done += batch;
		if (limit.ns && workload_now_ns() - began >= limit.ns)
			break;
	}
	return (struct workload_span){ .accesses = done, .ns = workload_now_ns() - began };
}

static int send_message(const int pipe[2], const void *message, size_t size)
{
	return workload_errno(write(pipe[1], message, size));
}

static int receive_message(const int pipe[2], void *message, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(pipe[0], message, size));

	if (got < 0)
		return -errno;
	return got ? 0 : -EPIPE;
}

static void close_pipe(const int pipe[2])
{
	close(pipe[0]);
	close(pipe[1]);
}

/* With one on each CPU, those that are to stay in the LLC take half of it at most. */
static size_t worker_bytes(enum workload_kind kind)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	if (kinds[kind].bytes != WORKLOAD_LLC_BYTES || nr_cpus <= 4)
		return kinds[kind].bytes;
	return 4 * WORKLOAD_LLC_BYTES / nr_cpus;
}

static void worker_main(const struct worker *worker, enum workload_kind kind, int cpu)
{
	struct workload_span span;
	struct workload load;
	int err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(worker->orders[1]);
	close(worker->reports[0]);
	/* Takes the page faults of the stop flag and the clock now. */
	*worker->stop = 0;
	workload_now_ns();
	err = workload_pin(cpu) ?: workload_init(&load, kind, worker_bytes(kind));
	if (send_message(worker->reports, &err, sizeof(err)) || err)
		return;

	while (!receive_message(worker->orders, &span, sizeof(span))) {
		span = workload_run(&load, span, worker->stop);
		if (load.error)
			return;
		send_message(worker->reports, &span, sizeof(span));
	}
}

int worker_spawn(struct worker *worker, enum workload_kind kind, int cpu)
{
	int err, child_err;
	void *stop;

	*worker = (struct worker){ .orders = { -1, -1 }, .reports = { -1, -1 } };
	stop = mmap(NULL, sizeof(*worker->stop), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (stop == MAP_FAILED)
		return -errno;
	worker->stop = stop;

	worker->pid = pipe2(worker->orders, O_CLOEXEC) ?: pipe2(worker->reports, O_CLOEXEC) ?:
		      fork();
	if (!worker->pid) {
		worker_main(worker, kind, cpu);
		_exit(0);
	}
	err = workload_errno(worker->pid);
	/* The child's death ends the reports. Both ends of the orders stay, to spare a SIGPIPE. */
	close(worker->reports[1]);
	worker->reports[1] = -1;

	err = err ?: receive_message(worker->reports, &child_err, sizeof(child_err)) ?: child_err;
	if (err)
		worker_kill(worker);
	return err;
}

int worker_start(struct worker *worker, struct workload_span limit)
{
	*worker->stop = 0;
	return send_message(worker->orders, &limit, sizeof(limit));
}

int worker_wait(struct worker *worker, struct workload_span *done)
{
	struct workload_span unused;

	return receive_message(worker->reports, done ?: &unused, sizeof(*done));
}

int worker_stop(struct worker *worker, struct workload_span *done)
{
	*worker->stop = 1;
	return worker_wait(worker, done);
}

void worker_kill(struct worker *worker)
{
	if (!worker->stop)
		return;
	if (worker->pid > 0) {
		kill(worker->pid, SIGKILL);
		waitpid(worker->pid, NULL, 0);
	}
	close_pipe(worker->orders);
	close_pipe(worker->reports);
	munmap((void *)worker->stop, sizeof(*worker->stop));
	*worker = (struct worker){};
}
