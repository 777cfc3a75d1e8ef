// SPDX-License-Identifier: GPL-2.0-only
/* Hogs, and whoever watches them. */
#include <err.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "budget.h"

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

void hogs_spawn(struct program **hogs, int count, void (*run)(struct program *), int first)
{
	for (int i = 0; i < count; i++)
		hogs[i] = program_start(run, first + i, NULL);
}

void hogs_pause(struct program *const *hogs, int count)
{
	for (int i = 0; i < count; i++)
		kill(hogs[i]->pid, SIGSTOP);
	for (int i = 0; i < count; i++)
		waitpid(hogs[i]->pid, NULL, WUNTRACED);
}

void hogs_resume(struct program *const *hogs, int count)
{
	for (int i = 0; i < count; i++)
		kill(hogs[i]->pid, SIGCONT);
}

uint64_t hogs_accesses(struct program *const *hogs, int count)
{
	uint64_t total = 0;

	for (int i = 0; i < count; i++)
		total += program_progress(hogs[i]);
	return total;
}

long hog_preemptions(const struct program *hog)
{
	static const char name[] = "nonvoluntary_ctxt_switches:";
	char status[4096];

	if (read_text(status, sizeof(status), "/proc/%d/status", hog->pid))
		errx(1, "a hog has ended");
	return atol(strstr(status, name) + strlen(name));
}

double hogs_rate(struct program *const *hogs, int count, unsigned int ms)
{
	uint64_t start = workload_now_ns(), before = hogs_accesses(hogs, count);

	sleep_ms(ms);
	return (double)(hogs_accesses(hogs, count) - before) * MS / (workload_now_ns() - start);
}

bool is_throttled(const struct program *hog)
{
	return program_rate(hog, 10) < 500;
}

bool runs_freely(const struct program *hog)
{
	return program_rate(hog, timing_is_checked() ? 2 : 40) > (timing_is_checked() ? 800 : 500);
}
