// SPDX-License-Identifier: GPL-2.0-only
/* A group's account: its debt, the burst in force, and how long it has waited. */
#include <linux/rcupdate.h>

#include "internal.h"
#include "trace.h"

/* A deeper debt looks like this one until some of it is paid. */
#define APMU_DEEPEST_DEBT	BIT(30)

bool apmu_account_read(struct apmu_account *account, struct apmu_standing *standing)
{
	const struct apmu_account_limit *limit;
	u32 burst;

	guard(irqsave)();
	limit = rcu_dereference_sched(account->limit);
	if (!limit || (limit->yields && !apmu_must_yield(account->stall)))
		return false;

	standing->terms = limit->terms;
	standing->is_long = READ_ONCE(account->is_long);
	burst = limit->terms.burst[standing->is_long];
	if (!limit->read_debt(limit, standing))
		return false;

	standing->debt = max_t(s32, standing->debt, READ_ONCE(account->repaid_at) - burst -
			       apmu_timer_now(account->stall->apmu));
	return true;
}

void apmu_account_set_long(struct apmu_account *account, bool is_long)
{
	const struct apmu_account_limit *limit = rcu_dereference_sched(account->limit);

	lockdep_assert_held(&account->queue.lock);
	if (!limit || is_long == account->is_long)
		return;

	WRITE_ONCE(account->is_long, is_long);
	limit->set_long(limit, is_long);
}

void apmu_account_set_owed(struct apmu *apmu, unsigned int id, u64 cycles)
{
	struct apmu_account *account = &apmu->stall->accounts[id];
	struct apmu_standing standing;
	u32 now = apmu_timer_now(apmu);

	WRITE_ONCE(account->repaid_at, now + min_t(u64, cycles, APMU_DEEPEST_DEBT));
	if (!READ_ONCE(account->is_long))
		return;

	/* With nobody asleep, the queue's timer does not see to the burst. */
	guard(raw_spinlock_irqsave)(&account->queue.lock);
	if (list_empty(&account->queue.sleepers))
		apmu_account_set_long(account, apmu_account_read(account, &standing) &&
				      apmu_review_burst(&standing, &account->queue_state, now));
}

u32 apmu_account_burst(struct apmu *apmu, unsigned int id)
{
	struct apmu_account *account = &apmu->stall->accounts[id];
	const struct apmu_account_limit *limit;

	guard(irqsave)();
	limit = rcu_dereference_sched(account->limit);

	return limit ? limit->terms.burst[READ_ONCE(account->is_long)] : 0;
}

bool apmu_has_older_hold(const struct apmu_account *account, u32 since)
{
	unsigned int nr;

	for_each_online_cpu(nr) {
		const struct apmu_stall_cpu *cpu = per_cpu_ptr(account->stall->cpus, nr);

		/* Pairs with apmu_hold_for_budget(). */
		if (smp_load_acquire(&cpu->repays) == account &&
		    apmu_hold_is_older(READ_ONCE(cpu->repays_since), since))
			return true;
	}

	return false;
}

void apmu_wait_begin(struct apmu_wait *wait)
{
	u32 now = apmu_timer_now(wait->stall->apmu);

	if (wait->begun)
		wait->ns += apmu_cycles_to_ns(wait->stall->apmu, now - wait->began_at);
	else
		trace_apmu_throttle_begin(wait->ip);
	wait->begun = true;
	wait->began_at = now;
}

void apmu_wait_end(struct apmu_wait *wait)
{
	struct apmu_account *account = wait->account;

	if (!wait->begun)
		return;

	apmu_wait_begin(wait);
	trace_apmu_throttle_end(wait->ns, wait->end, account->id);
	guard(raw_spinlock_irqsave)(&account->queue.lock);
	account->stalls++;
	account->stalled_ns += wait->ns;
}

void apmu_account_stalls(struct apmu *apmu, unsigned int id, u64 *count, u64 *ns)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	guard(raw_spinlock_irqsave)(&account->queue.lock);
	*count = account->stalls;
	*ns = account->stalled_ns;
}

void apmu_account_forget_stalls(struct apmu *apmu, unsigned int id)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	guard(raw_spinlock_irq)(&account->queue.lock);
	account->stalls = 0;
	account->stalled_ns = 0;
}

void apmu_account_init(struct apmu_stall *stall, struct apmu_account *account)
{
	account->stall = stall;
	account->id = account - stall->accounts;
	account->spin_failed = jiffies;
	account->held_at = jiffies;
}
