// SPDX-License-Identifier: GPL-2.0-only
/*
 * Long system calls take turns under a small budget.
 *
 * A task that waits inside a call cannot sleep, so its CPU ticks. A few such CPUs can use
 * up a budget with their ticks alone, and then no call ever ends. So a task that has waited
 * in one call sleeps before its next, until no other task of its group waits in the kernel.
 */
#include "internal.h"

/* With the ring that follows it, a tick costs a waiting CPU up to this many times its least. */
#define APMU_TICKS_PER_WAIT	2

/* For a task to get from its release to its first wait, or back to it after a preemption. */
#define APMU_TURN_KEPT_TICKS	3

/* A call that ends releases the next. This is for one that blocks, or whose task dies. */
#define APMU_TURN_POLL_NS	(100 * NSEC_PER_MSEC)

/* Calls that have waited for this long, and not once paid the debt, never will. */
#define APMU_HOPELESS_TICKS	(HZ / 5)

static bool apmu_ticks_use_up(struct apmu_account *account, unsigned int nr_cpus)
{
	struct apmu_stall *stall = account->stall;

	return stall->idle_is_quiet && !apmu_account_yields_briefly(account) &&
	       (u64)nr_cpus * APMU_TICKS_PER_WAIT * READ_ONCE(account->tick) >
	       stall->apmu->clock_hz / HZ;
}

static unsigned int apmu_count_long_calls(struct apmu_account *account)
{
	unsigned int nr, calls = 0;

	for_each_online_cpu(nr) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(account->stall->cpus, nr);

		calls += READ_ONCE(cpu->stalled_in_kernel) && READ_ONCE(cpu->account) == account;
	}

	return calls;
}

bool apmu_long_calls_take_turns(struct apmu_account *account)
{
	return apmu_ticks_use_up(account, num_online_cpus());
}

void apmu_long_call_keep_turn(struct apmu_account *account)
{
	WRITE_ONCE(account->turn_kept, jiffies);
}

void apmu_long_call_end_turn(struct apmu_account *account)
{
	WRITE_ONCE(account->turn_kept, jiffies - APMU_TURN_KEPT_TICKS);
}

s64 apmu_long_call_delay_ns(struct apmu_account *account)
{
	if (apmu_count_long_calls(account))
		return APMU_TURN_POLL_NS;
	if (jiffies - READ_ONCE(account->turn_kept) < APMU_TURN_KEPT_TICKS)
		return APMU_TURN_KEPT_TICKS * TICK_NSEC;

	return 0;
}

void apmu_long_calls_get_on(struct apmu_account *account)
{
	WRITE_ONCE(account->got_on, jiffies);
}

bool apmu_long_call_may_wait(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	unsigned int calls = apmu_count_long_calls(account);

	if (!calls || !apmu_ticks_use_up(account, calls + !cpu->stalled_in_kernel))
		apmu_long_calls_get_on(account);
	WRITE_ONCE(cpu->stalled_in_kernel, true);
	apmu_long_call_keep_turn(account);

	return jiffies - READ_ONCE(account->got_on) <= APMU_HOPELESS_TICKS;
}
