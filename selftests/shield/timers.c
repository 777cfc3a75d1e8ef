// SPDX-License-Identifier: GPL-2.0-only
/* A hushed CPU's timer is masked. Whatever happens in the middle of a job, it is unmasked again. */
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "shield.h"

#define CGROUP		"/sys/fs/cgroup/frozen"
#define HUSHED_CPU	1
#define TICKS		4
#define PATIENCE_NS	(500 * MS)

FIXTURE(mid_job) {
	struct periodic periodic;
	pid_t loop;
};

/* A neighbour in user mode and one in the kernel are hushed in different ways. */
FIXTURE_VARIANT(mid_job) {
	enum workload_kind neighbour;
};

FIXTURE_VARIANT_ADD(mid_job, user) { WORKLOAD_COMPUTE };
FIXTURE_VARIANT_ADD(mid_job, kernel) { WORKLOAD_COPY };

static void count_timer_interrupts(long counts[NR_NEIGHBOURS])
{
	static char text[8192];
	char *line;

	read_text(text, sizeof(text), "/proc/interrupts");
	line = strstr(text, "riscv-timer");
	if (!line)
		abort();
	while (*line != ':')
		line--;
	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		counts[cpu] = strtol(line + 1, &line, 10);
}

/* A busy CPU ticks, unless it is hushed. Any task on the shielded CPU can be a long job. */
static bool all_cpus_tick(void)
{
	uint64_t deadline = workload_now_ns() + PATIENCE_NS;
	long before[NR_NEIGHBOURS], after[NR_NEIGHBOURS];
	pid_t busy[NR_NEIGHBOURS];
	int ticking;

	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++) {
		busy[cpu] = fork_on(cpu);
		if (!busy[cpu])
			compute_for(0);
	}
	count_timer_interrupts(before);
	do {
		usleep(TICKS * tick_ns() / 1000);
		count_timer_interrupts(after);
		ticking = 0;
		for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
			ticking += after[cpu] - before[cpu] >= TICKS;
	} while (ticking < NR_NEIGHBOURS && workload_now_ns() < deadline);

	for (int cpu = 0; cpu < NR_NEIGHBOURS; cpu++)
		end_child(busy[cpu]);
	return ticking == NR_NEIGHBOURS;
}

/* Releases are multiples of the period. Being more urgent than the loop, the test is not hushed. */
static void wait_for_a_job(const struct periodic *periodic)
{
	uint64_t period_ns = periodic->loop.period_ns;
	uint64_t release = (workload_now_ns() / period_ns + 2) * period_ns;

	usleep((release - period_ns / 2 - workload_now_ns()) / 1000);
	while (workload_now_ns() < release + period_ns * BUSY_SHARE / 4)
		;
}

FIXTURE_SETUP(mid_job)
{
	struct sched_param urgent = { PERIODIC_PRIORITY + 10 };

	periodic_init(&self->periodic, WORKLOAD_BY_TIMERFD);
	neighbours_spawn(neighbours, variant->neighbour);
	periodic_shield();
	neighbours_start(neighbours);
	self->loop = start_loop(&self->periodic);
	ASSERT_EQ(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent), 0);
}

FIXTURE_TEARDOWN_PARENT(mid_job)
{
	remove_shield();
}

TEST_F(mid_job, the_loop_is_stopped_and_then_killed)
{
	wait_for_a_job(&self->periodic);
	ASSERT_EQ(kill(self->loop, SIGSTOP), 0);
	EXPECT_TRUE(all_cpus_tick());

	ASSERT_EQ(kill(self->loop, SIGCONT), 0);
	usleep(10 * self->periodic.loop.period_ns / 1000);
	wait_for_a_job(&self->periodic);
	end_child(self->loop);
	EXPECT_TRUE(all_cpus_tick());
}

TEST_F(mid_job, a_neighbour_is_killed)
{
	wait_for_a_job(&self->periodic);
	worker_kill(&neighbours[HUSHED_CPU]);
	EXPECT_TRUE(all_cpus_tick());
}

static int freeze(pid_t pid, const struct periodic *periodic)
{
	char number[16];
	int err;

	snprintf(number, sizeof(number), "%d", pid);
	mkdir(CGROUP, 0755);
	err = write_text("0", CGROUP "/cgroup.freeze") ?:
	      write_text(number, CGROUP "/cgroup.procs");
	wait_for_a_job(periodic);
	return err ?: write_text("1", CGROUP "/cgroup.freeze");
}

TEST_F(mid_job, tasks_are_frozen)
{
	ASSERT_EQ(freeze(neighbours[HUSHED_CPU].pid, &self->periodic), 0);
	EXPECT_TRUE(all_cpus_tick());
	ASSERT_EQ(freeze(self->loop, &self->periodic), 0);
	EXPECT_TRUE(all_cpus_tick());
}

TEST_F(mid_job, cpus_go_offline)
{
	static const int cpus[] = { HUSHED_CPU, PERIODIC_CPU };

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		wait_for_a_job(&self->periodic);
		ASSERT_EQ(cpu_set_online(cpus[i], false), 0);
		ASSERT_EQ(cpu_set_online(cpus[i], true), 0);
		EXPECT_TRUE(all_cpus_tick());
	}
}

TEST_F_TIMEOUT(mid_job, the_driver_is_unloaded, 120)
{
	wait_for_a_job(&self->periodic);
	ASSERT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	EXPECT_TRUE(all_cpus_tick());
	end_child(self->loop);
	neighbours_kill(neighbours);
	ASSERT_EQ(system("modprobe apmu"), 0);
}

/* The kernel's clock of ticks is never further behind than a hush and two ticks. */
TEST_F(mid_job, the_coarse_clock_keeps_up)
{
	uint64_t worst_ns = 0;

	for (int job = 0; job < 8; job++) {
		struct timespec coarse;
		uint64_t lag_ns;

		wait_for_a_job(&self->periodic);
		clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
		lag_ns = workload_now_ns() - (coarse.tv_sec * 1000 * MS + coarse.tv_nsec);
		worst_ns = lag_ns > worst_ns ? lag_ns : worst_ns;
	}
	EXPECT_BELOW(worst_ns, self->periodic.loop.period_ns + 2 * tick_ns());
}

TEST_F(mid_job, the_job_never_ends)
{
	if (!fork_on(PERIODIC_CPU))
		compute_for(0);
	/* The greatest limit on a job. */
	usleep(100 * MS / 1000);
	EXPECT_TRUE(all_cpus_tick());
}

TEST_HARNESS_MAIN
