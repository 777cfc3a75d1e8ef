// SPDX-License-Identifier: GPL-2.0-only
/* Hogs, and whoever watches them. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "budget.h"

#define HOG_BATCH	64
#define DD_START_MS	120

void sleep_until(uint64_t ns)
{
	struct timespec time = { ns / 1000000000, ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

void sleep_ms(unsigned int ms)
{
	sleep_until(workload_now_ns() + ms * MS);
}

void supervise_from(int cpu)
{
	struct sched_param param = { .sched_priority = 1 };

	if (workload_pin(cpu) || sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &param))
		err(1, "cannot take CPU %d", cpu);
}

static void hog_main(uint64_t *accesses, enum workload_kind kind, int cpu)
{
	struct workload load;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (workload_pin(cpu))
		err(1, "cannot run on CPU %d", cpu);
	if (kind == WORKLOAD_DD) {
		*accesses = 1;
		execlp("dd", "dd", "if=/dev/zero", "of=/dev/null", "bs=2M", NULL);
		err(1, "dd");
	}
	if (workload_init(&load, kind, 0))
		errx(1, "cannot set up %s", workload_name(kind));

	for (uint64_t done = HOG_BATCH;; done += HOG_BATCH) {
		workload_step(&load, HOG_BATCH);
		__atomic_store_n(accesses, done, __ATOMIC_RELAXED);
	}
}

void hogs_spawn(struct hog *hogs, int count, enum workload_kind kind, int first)
{
	for (int i = 0; i < count; i++) {
		uint64_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		/* In a set of the L1D that the walk leaves alone. */
		struct hog hog = { .accesses = page + 2, .pid = fork() };

		if (page == MAP_FAILED || hog.pid < 0)
			err(1, "cannot start a hog");
		if (!hog.pid)
			hog_main(hog.accesses, kind, first + i);
		hogs[i] = hog;
	}
	for (int i = 0; i < count; i++) {
		while (!hogs_accesses(&hogs[i], 1)) {
			if (waitpid(hogs[i].pid, NULL, WNOHANG))
				errx(1, "a hog has ended");
			sleep_ms(4);
		}
	}
	/* Its first lap is one of page faults. */
	if (kind == WORKLOAD_DD)
		sleep_ms(DD_START_MS * count);
}

void hogs_pause(const struct hog *hogs, int count)
{
	for (int i = 0; i < count; i++)
		kill(hogs[i].pid, SIGSTOP);
	for (int i = 0; i < count; i++)
		waitpid(hogs[i].pid, NULL, WUNTRACED);
}

void hogs_resume(const struct hog *hogs, int count)
{
	for (int i = 0; i < count; i++)
		kill(hogs[i].pid, SIGCONT);
}

uint64_t hogs_accesses(const struct hog *hogs, int count)
{
	uint64_t total = 0;

	for (int i = 0; i < count; i++)
		total += __atomic_load_n(hogs[i].accesses, __ATOMIC_RELAXED);
	return total;
}

long hog_preemptions(const struct hog *hog)
{
	static const char name[] = "nonvoluntary_ctxt_switches:";
	char status[4096];

	if (read_text(status, sizeof(status), "/proc/%d/status", hog->pid))
		errx(1, "a hog has ended");
	return atol(strstr(status, name) + strlen(name));
}

double hogs_rate(const struct hog *hogs, int count, unsigned int ms)
{
	uint64_t start = workload_now_ns(), before = hogs_accesses(hogs, count);

	sleep_ms(ms);
	return (double)(hogs_accesses(hogs, count) - before) * MS / (workload_now_ns() - start);
}

bool is_throttled(const struct hog *hog)
{
	return hogs_rate(hog, 1, 10) < 500;
}

bool runs_freely(const struct hog *hog)
{
	return hogs_rate(hog, 1, timing_is_checked() ? 2 : 40) > (timing_is_checked() ? 800 : 500);
}
