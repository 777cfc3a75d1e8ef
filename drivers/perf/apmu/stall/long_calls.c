// SPDX-License-Identifier: GPL-2.0-only
/*
 * Long system calls take turns under a small budget.
 *
 * A task that waits inside a call cannot sleep, so its CPU ticks. A few such CPUs can use
 * up a budget with their ticks alone, and then no call ever ends. So a task that has waited
 * in one call sleeps before its next, until no other task of its group waits in the kernel.
 *
 * There is no lock. Each record expires, and a race only lets two calls overlap.
 */
#include "internal.h"

/* With the ring that follows it, a tick costs a waiting CPU about this many times its least. */
#define APMU_TICKS_PER_WAIT	2

/* For a task to get from its release to its first wait, or from one wait to the next. */
#define APMU_TURN_KEPT_TICKS	3

/* Calls that have waited for this long without lowering the debt never will. */
#define APMU_HOPELESS_TICKS	(HZ / 5)

static bool apmu_ticks_use_up(struct apmu_account *account, unsigned int nr_cpus)
{
	struct apmu_stall *stall = account->stall;

	return stall->idle_is_quiet && apmu_account_is_limited(account) &&
	       !apmu_account_yields_briefly(account) &&
	       (u64)nr_cpus * APMU_TICKS_PER_WAIT * READ_ONCE(account->tick) >
	       stall->apmu->clock_hz / HZ;
}

static bool apmu_turn_lasts(unsigned long since)
{
	return time_in_range(jiffies, since - 1, since + APMU_TURN_KEPT_TICKS);
}

static unsigned int apmu_count_long_calls(struct apmu_account *account)
{
	unsigned int nr, calls = 0;

	for_each_online_cpu(nr) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(account->stall->cpus, nr);

		calls += READ_ONCE(cpu->long_call) == account &&
			 apmu_turn_lasts(READ_ONCE(cpu->long_call_waited));
	}

	return calls;
}

bool apmu_long_call_may_wait(struct apmu_stall_cpu *cpu, struct apmu_account *account, s32 debt)
{
	bool is_first = !apmu_count_long_calls(account);

	WRITE_ONCE(cpu->long_call_waited, jiffies);
	WRITE_ONCE(cpu->long_call, account);
	if (is_first || debt <= 0 || debt < READ_ONCE(account->lowest_debt) ||
	    !apmu_ticks_use_up(account, apmu_count_long_calls(account))) {
		WRITE_ONCE(account->lowest_debt, debt);
		WRITE_ONCE(account->lowered, jiffies);
	}

	return time_before(jiffies, READ_ONCE(account->lowered) + APMU_HOPELESS_TICKS);
}

void apmu_long_call_has_paid(struct apmu_account *account)
{
	WRITE_ONCE(account->lowest_debt, S32_MAX);
}

bool apmu_long_call_end(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	WRITE_ONCE(cpu->long_call, NULL);
	WRITE_ONCE(account->turn_given, jiffies - APMU_TURN_KEPT_TICKS - 1);

	return apmu_ticks_use_up(account, num_online_cpus());
}

void apmu_long_call_give_turn(struct apmu_account *account)
{
	WRITE_ONCE(account->turn_given, jiffies);
}

bool apmu_long_call_turn_is_taken(struct apmu_account *account)
{
	return apmu_ticks_use_up(account, num_online_cpus()) &&
	       (apmu_count_long_calls(account) || apmu_turn_lasts(READ_ONCE(account->turn_given)));
}
