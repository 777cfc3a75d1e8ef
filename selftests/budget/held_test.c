// SPDX-License-Identifier: GPL-2.0-only
/* A task in the middle of a long wait can still be killed, stopped, frozen, traced and let go. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

/* A wait lasts for three quarters of this. */
#define BURST_US	100000
#define PROMPT_MS	25
#define CGROUPS		"/tmp/cgroups"

FIXTURE(held) {
	struct program *hog;
	uint64_t since;
};

FIXTURE_VARIANT(held) {
	bool by_task;
};

FIXTURE_VARIANT_ADD(held, by_cpu) { false };
FIXTURE_VARIANT_ADD(held, by_task) { true };

/* Returns early in a wait. */
static void await_hold(const struct program *hog)
{
	while (!program_rate(hog, 1))
		;
	while (program_rate(hog, 4))
		;
}

FIXTURE_SETUP(held)
{
	supervise_from(0);
	self->hog = program_start(run_dram_hog, 1, NULL);
	add_group("g", variant->by_task ? "" : "1", NULL);
	put("g/burst_us", "%d", BURST_US);
	put("g/schemata", "MB:0=4");
	if (variant->by_task)
		join_group("g", self->hog->pid);
	await_hold(self->hog);
	self->since = workload_now_ns();
}

FIXTURE_TEARDOWN_PARENT(held)
{
	remove_budgets();
}

static bool is_prompt(struct __test_metadata *_metadata, uint64_t since)
{
	return is_below("ms", (double)(workload_now_ns() - since) / MS, PROMPT_MS) ||
	       !timed_or_skip(_metadata);
}

/* The signal ends the wait at once. Freeing the task's memory then keeps to the budget. */
TEST_F(held, dies_of_a_signal)
{
	struct trace deliveries;
	uint64_t delivered;
	int status;

	trace_start(&deliveries, "signal/signal_deliver", NULL, 1);
	await_hold(self->hog);
	self->since = workload_now_ns();
	kill(self->hog->pid, SIGTERM);
	ASSERT_GT(waitpid(self->hog->pid, &status, 0), 0);
	EXPECT_BELOW((double)(workload_now_ns() - self->since) / MS, 1000);
	EXPECT_EQ(WTERMSIG(status), SIGTERM);

	trace_stop(&deliveries);
	ASSERT_NE(trace_next(&deliveries, &delivered), NULL);
	EXPECT_TRUE(is_below("ms", (double)(delivered - self->since) / MS, PROMPT_MS) ||
		    !timed_or_skip(_metadata));
}

TEST_F(held, stops_and_is_still_held_when_it_continues)
{
	int status;

	kill(self->hog->pid, SIGSTOP);
	ASSERT_GT(waitpid(self->hog->pid, &status, WUNTRACED), 0);
	EXPECT_TRUE(is_prompt(_metadata, self->since));
	EXPECT_TRUE(WIFSTOPPED(status));

	kill(self->hog->pid, SIGCONT);
	await_hold(self->hog);
}

TEST_F(held, is_traced)
{
	pid_t pid = self->hog->pid;
	int status;

	ASSERT_EQ(ptrace(PTRACE_SEIZE, pid, 0, 0), 0);
	ASSERT_EQ(ptrace(PTRACE_INTERRUPT, pid, 0, 0), 0);
	ASSERT_GT(waitpid(pid, &status, 0), 0);
	EXPECT_TRUE(is_prompt(_metadata, self->since));
	EXPECT_EQ(status >> 16, PTRACE_EVENT_STOP);
	EXPECT_EQ(ptrace(PTRACE_PEEKDATA, pid, &self->hog->pid, 0) & UINT32_MAX, pid);

	EXPECT_EQ(ptrace(PTRACE_DETACH, pid, 0, 0), 0);
	await_hold(self->hog);
}

TEST_F(held, is_frozen)
{
	mkdir(CGROUPS, 0755);
	ASSERT_EQ(mount("none", CGROUPS, "cgroup2", 0, NULL), 0);
	ASSERT_EQ(mkdir(CGROUPS "/ice", 0755), 0);
	put(CGROUPS "/ice/cgroup.procs", "%d", self->hog->pid);
	await_hold(self->hog);

	self->since = workload_now_ns();
	put(CGROUPS "/ice/cgroup.freeze", "1");
	while (!strstr(get(CGROUPS "/ice/cgroup.events"), "frozen 1"))
		sleep_ms(1);
	EXPECT_TRUE(is_prompt(_metadata, self->since));

	put(CGROUPS "/ice/cgroup.freeze", "0");
	await_hold(self->hog);
	program_kill(self->hog);
	EXPECT_EQ(rmdir(CGROUPS "/ice"), 0);
	EXPECT_EQ(umount(CGROUPS), 0);
}

TEST_F(held, runs_once_it_leaves_the_group)
{
	put("new_group", "free");
	await_hold(self->hog);
	join_group("free", self->hog->pid);
	sleep_ms(10);
	for (int i = 0; i < 10; i++)
		EXPECT_GT(program_rate(self->hog, 10), 0);
}

/* At 50 MHz, Linux 6.1 takes half a minute to load the module again. */
TEST_F_TIMEOUT(held, runs_once_the_module_is_unloaded, 120)
{
	ASSERT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	for (int i = 0; i < 10; i++)
		EXPECT_GT(program_rate(self->hog, 10), 0);
	ASSERT_EQ(system("modprobe apmu"), 0);
}

FIXTURE(turns) {};

FIXTURE_VARIANT(turns) {
	const char *schemata;
};

FIXTURE_VARIANT_ADD(turns, one_budget) { "ACT:0=15" };
FIXTURE_VARIANT_ADD(turns, two_budgets) { "ACT:0=15\nMB:0=60" };

FIXTURE_SETUP(turns)
{
	program_start(run_dram_hog, 1, NULL);
	add_group("g", "1", variant->schemata);
	fix_short_burst("g");
}

FIXTURE_TEARDOWN_PARENT(turns)
{
	remove_budgets();
}

/*
 * Each wake-up waits for the hog's turn and its own, and each of those for a few bursts. That
 * makes three timers, which without high resolution each wait for a tick.
 */
TEST_F(turns, a_sleeper_gets_its_own_beside_a_hog)
{
	uint64_t since = workload_now_ns();
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	ASSERT_EQ(workload_pin(1), 0);
	for (int i = 0; i < 10; i++)
		sleep_ms(10);
	EXPECT_TRUE(is_below("ms", (double)(workload_now_ns() - since) / MS,
			     10 * (10 + 50 + 3 * (resolution.tv_nsec / MS))) ||
		    !timed_or_skip(_metadata));
}

FIXTURE(sharing) {
	struct program *hogs[4];
};

FIXTURE_VARIANT(sharing) {
	int burst_us;
};

FIXTURE_VARIANT_ADD(sharing, burst_2_ms) { 2000 };
FIXTURE_VARIANT_ADD(sharing, burst_10_ms) { 10000 };

FIXTURE_SETUP(sharing)
{
	supervise_from(0);
	hogs_spawn(self->hogs, 2, run_hog, 1);
	hogs_spawn(self->hogs + 2, 2, run_hog, 1);
	add_group("g", "1-2", NULL);
	put("g/burst_us", "%d", variant->burst_us);
	put("g/schemata", "ACT:0=40");
}

FIXTURE_TEARDOWN_PARENT(sharing)
{
	remove_budgets();
}

/* To the scheduler, a hog that spins has had its turn, and one that sleeps has not. */
TEST_F(sharing, no_hog_starves)
{
	uint64_t done[4], all = 0;

	for (int i = 0; i < 4; i++)
		done[i] = program_progress(self->hogs[i]);
	sleep_ms(1000);
	for (int i = 0; i < 4; i++) {
		done[i] = program_progress(self->hogs[i]) - done[i];
		all += done[i];
	}
	for (int i = 0; i < 4; i++)
		EXPECT_TRUE(is_below("a third of an even share", all / 12.0, done[i]) ||
			    !timed_or_skip(_metadata));
}

TEST_HARNESS_MAIN
