// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each account's queue of sleeping tasks.
 *
 * Waking a task costs traffic that nothing can stop. So one timer releases the
 * sleepers in turn, and only as many at once as the budget has shown room for.
 */
#include <linux/rcupdate.h>

#include "compat.h"
#include "internal.h"
#include "trace.h"

#define APMU_MOST_RELEASED	32
#define APMU_WAKING_STEP_NS	(3 * NSEC_PER_MSEC)
/* A long call that ends sets the timer for the next. This is for one that blocks, or dies. */
#define APMU_TURN_POLL_NS	(100 * NSEC_PER_MSEC)

struct apmu_sleeper {
	struct list_head node;
	struct task_struct *task;
	s32 credit;
	bool needs_turn;
};

s32 apmu_account_debt(struct apmu_account *account)
{
	const struct apmu_account_limit *limit;

	guard(irqsave)();
	limit = rcu_dereference_sched(account->limit);

	return limit && !apmu_account_runs_free(account) ? limit->debt(limit) : S32_MIN / 2;
}

static void apmu_release(struct apmu_account *account, struct apmu_sleeper *sleeper)
{
	lockdep_assert_held(&account->lock);
	if (sleeper->needs_turn)
		apmu_long_call_give_turn(account);
	list_del_init(&sleeper->node);
	wake_up_process(sleeper->task);
}

/* The first that is not waiting for another's long call to end, or NULL. */
static struct apmu_sleeper *apmu_next_sleeper(struct apmu_account *account)
{
	struct apmu_sleeper *sleeper;
	bool is_taken = false;

	list_for_each_entry(sleeper, &account->sleepers, node) {
		if (!sleeper->needs_turn)
			return sleeper;

		is_taken = is_taken || apmu_long_call_turn_is_taken(account);
		if (!is_taken)
			return sleeper;
	}

	return NULL;
}

/* The deeper of the account's two debts, less the first sleeper's credit. */
static s64 apmu_overdue_ns(struct apmu_account *account, ktime_t now, s32 debt)
{
	struct apmu_sleeper *first = list_first_entry(&account->sleepers, typeof(*first), node);
	struct apmu *apmu = account->stall->apmu;
	s64 debt_ns = apmu_cycles_to_ns(apmu, abs(debt));

	return max(debt < 0 ? -debt_ns : debt_ns, apmu_spacing_update(account, now, debt)) -
	       (s64)apmu_cycles_to_ns(apmu, first->credit);
}

/*
 * When to release the next task. It takes a while to get a CPU, in which a full bucket
 * would lose budget. For the same reason a timer that runs on ticks is set early.
 */
static ktime_t apmu_release_time(struct apmu_account *account, ktime_t now, s64 overdue_ns)
{
	s64 refill_ns = apmu_cycles_to_ns(account->stall->apmu, READ_ONCE(account->refill));

	return now + max(overdue_ns, 0LL) + max(refill_ns / 2 - hrtimer_resolution, 1LL);
}

static void apmu_release_batch(struct apmu_account *account, ktime_t now, s64 overdue_ns)
{
	s64 refill_ns = apmu_cycles_to_ns(account->stall->apmu, READ_ONCE(account->refill));

	account->spacing.busy = now;
	account->spacing.round_ns = 0;
	for (int i = 0; i < account->batch; i++) {
		struct apmu_sleeper *sleeper = apmu_next_sleeper(account);

		if (!sleeper)
			break;
		apmu_release(account, sleeper);
	}

	/* More than a refill is unspent, so the last batch was too small. */
	if (overdue_ns < -refill_ns * 9 / 8)
		account->batch = min(2 * account->batch, APMU_MOST_RELEASED);
}

static enum hrtimer_restart apmu_release_sleepers(struct hrtimer *timer)
{
	struct apmu_account *account = container_of(timer, struct apmu_account, timer);
	s32 debt = apmu_account_debt(account);
	ktime_t now = ktime_get();
	s64 overdue_ns;

	guard(raw_spinlock)(&account->lock);
	if (list_empty(&account->sleepers))
		return HRTIMER_NORESTART;
	if (!apmu_next_sleeper(account)) {
		hrtimer_start(timer, now + APMU_TURN_POLL_NS, HRTIMER_MODE_ABS_PINNED_HARD);
		return HRTIMER_NORESTART;
	}

	overdue_ns = apmu_overdue_ns(account, now, debt);
	if (overdue_ns > 0)
		account->batch = max(account->batch / 2, 1U);
	if (overdue_ns <= account->waking_ns)
		apmu_release_batch(account, now, overdue_ns);
	/*
	 * Under a small budget this interrupt alone costs more than a burst, every time.
	 * A debt that is there only once or twice is a running task's, and must be paid.
	 */
	account->waking_ns = clamp_t(s64, overdue_ns * 3 / 2, 0,
				     2 * account->waking_ns + APMU_WAKING_STEP_NS);

	if (!list_empty(&account->sleepers))
		hrtimer_start(timer, apmu_release_time(account, now, overdue_ns),
			      HRTIMER_MODE_ABS_PINNED_HARD);

	return HRTIMER_NORESTART;
}

/* Returns the node that @sleeper goes before. */
static struct list_head *apmu_place_in_queue(struct apmu_account *account,
					     const struct apmu_sleeper *sleeper)
{
	struct apmu_sleeper *other;

	if (sleeper->credit)
		list_for_each_entry(other, &account->sleepers, node)
			if (!other->credit)
				return &other->node;

	return &account->sleepers;
}

static void apmu_enqueue(struct apmu_account *account, struct apmu_sleeper *sleeper, s32 debt,
			 ktime_t now)
{
	struct hrtimer *timer = &account->timer;
	ktime_t release;
	s64 overdue_ns;

	guard(raw_spinlock_irqsave)(&account->lock);
	if (!apmu_account_is_limited(account))
		return;

	list_add_tail(&sleeper->node, apmu_place_in_queue(account, sleeper));
	account->spacing.busy = now;
	overdue_ns = apmu_overdue_ns(account, now, debt);
	apmu_spacing_end_round(account);
	release = apmu_release_time(account, now, overdue_ns);
	/* The timer runs on a sleeper's CPU, so that it disturbs nobody else. */
	if (!hrtimer_is_queued(timer) || hrtimer_get_expires(timer) < now + overdue_ns ||
	    hrtimer_get_expires(timer) > release)
		hrtimer_start(timer, release, HRTIMER_MODE_ABS_PINNED_HARD);
}

static bool apmu_has_gained_credit(const struct apmu_sleeper *sleeper)
{
	return !sleeper->credit && apmu_is_boosted(sleeper->task);
}

static bool apmu_must_leave_queue(struct apmu_wait *wait, const struct apmu_sleeper *sleeper)
{
	return apmu_signal_ends_wait(wait) || apmu_has_gained_credit(sleeper) ||
	       this_cpu_read(wait->stall->cpus->account) != wait->account;
}

bool apmu_sleep_in_queue(struct apmu_wait *wait, s32 debt, s32 credit)
{
	struct apmu_sleeper sleeper = {
		LIST_HEAD_INIT(sleeper.node), current, credit, wait->needs_turn
	};
	struct apmu_account *account = wait->account;
	bool released, yields = READ_ONCE(account->yields);
	ktime_t start = ktime_get();

	apmu_wait_begin(wait);
	atomic_inc(&account->waiters);
	/* Fully ordered: pairs with apmu_stall_set_critical(). */
	if (yields)
		atomic_inc_return(&wait->stall->yielding_sleepers);
	apmu_enqueue(account, &sleeper, debt, start);
	while (!list_empty_careful(&sleeper.node) && !apmu_must_leave_queue(wait, &sleeper)) {
		set_current_state(APMU_TASK_HELD);
		if (!list_empty_careful(&sleeper.node) && !apmu_has_gained_credit(&sleeper) &&
		    this_cpu_read(wait->stall->cpus->account) == account)
			schedule();
		__set_current_state(TASK_RUNNING);
	}

	scoped_guard(raw_spinlock_irqsave, &account->lock) {
		released = list_empty(&sleeper.node);
		list_del(&sleeper.node);
	}
	atomic_dec(&account->waiters);
	if (yields)
		atomic_dec(&wait->stall->yielding_sleepers);
	wait->ns += ktime_get() - start;

	return released;
}

void apmu_stall_rouse(struct task_struct *task)
{
	if (READ_ONCE(task->__state) == APMU_TASK_HELD)
		wake_up_process(task);
}

/* One at a time, so that interrupts are not off for long. */
static void apmu_release_if_unlimited(struct apmu_account *account)
{
	bool more = true;

	while (more) {
		guard(raw_spinlock_irqsave)(&account->lock);
		more = !apmu_account_is_limited(account) && !list_empty(&account->sleepers);
		if (more) {
			account->batch = 1;
			account->spacing = (struct apmu_spacing){};
			apmu_release(account, list_first_entry(&account->sleepers,
							       struct apmu_sleeper, node));
		}
	}
}

void apmu_wake_yielding(struct irq_work *work)
{
	struct apmu_stall *stall = container_of(work, struct apmu_stall, wake_yielding);

	for (int id = 0; id < APMU_NR_ACCOUNTS; id++)
		if (READ_ONCE(stall->accounts[id].yields))
			apmu_release_if_unlimited(&stall->accounts[id]);
}

void apmu_stall_set_critical(struct apmu *apmu, bool critical)
{
	struct apmu_stall *stall = apmu->stall;

	WRITE_ONCE(stall->critical_since, jiffies);
	WRITE_ONCE(stall->critical, critical);
	trace_apmu_critical(critical);
	if (critical)
		return;

	/* A task on its way to sleep either is counted by now, or will see that it is free. */
	smp_mb();
	if (atomic_read(&stall->yielding_sleepers))
		irq_work_queue(&stall->wake_yielding);
}

void apmu_account_set_limit(struct apmu *apmu, unsigned int id,
			    const struct apmu_account_limit *limit)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	if (limit) {
		WRITE_ONCE(account->refill, limit->refill);
		WRITE_ONCE(account->tick, limit->tick);
		WRITE_ONCE(account->burst, limit->burst);
		WRITE_ONCE(account->speed, limit->speed);
	}
	WRITE_ONCE(account->yields, limit && limit->yields);
	rcu_assign_pointer(account->limit, limit);
	WRITE_ONCE(account->sleep_turns, 0);

	/* What was spent under the old limit is in other units. */
	scoped_guard(raw_spinlock_irq, &account->lock) {
		account->spacing = (struct apmu_spacing){};
		account->waking_ns = 0;
	}

	apmu_release_if_unlimited(account);
}

void apmu_account_stalls(struct apmu *apmu, unsigned int id, u64 *count, u64 *ns)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	guard(raw_spinlock_irqsave)(&account->lock);
	*count = account->stalls;
	*ns = account->stalled_ns;
}

void apmu_account_forget_stalls(struct apmu *apmu, unsigned int id)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	guard(raw_spinlock_irq)(&account->lock);
	account->stalls = 0;
	account->stalled_ns = 0;
}

void apmu_account_init(struct apmu_stall *stall, struct apmu_account *account)
{
	account->stall = stall;
	account->batch = 1;
	account->speed = 1;
	raw_spin_lock_init(&account->lock);
	INIT_LIST_HEAD(&account->sleepers);
	hrtimer_setup(&account->timer, apmu_release_sleepers, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
}

static void apmu_wake_boosted(struct irq_work *work)
{
	struct apmu_stall *stall = container_of(work, struct apmu_stall, wake_boosted);

	for (int id = 0; id < APMU_NR_ACCOUNTS; id++) {
		struct apmu_account *account = &stall->accounts[id];
		struct apmu_sleeper *sleeper;

		guard(raw_spinlock)(&account->lock);
		list_for_each_entry(sleeper, &account->sleepers, node)
			if (apmu_has_gained_credit(sleeper))
				wake_up_process(sleeper->task);
	}
}

/* Runs under the scheduler's locks, before @task has its new priority. */
static void apmu_on_boost(void *data, struct task_struct *task, struct task_struct *donor)
{
	struct apmu_stall *stall = data;
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, task_cpu(task));
	bool runs_limited = READ_ONCE(task->on_cpu) &&
			    apmu_account_is_limited(READ_ONCE(cpu->account));

	/* A task that is running may be about to sleep, having seen its old priority. */
	if (donor && (READ_ONCE(task->__state) == APMU_TASK_HELD || runs_limited))
		irq_work_queue(&stall->wake_boosted);
}

int apmu_boosts_watch(struct apmu_stall *stall)
{
	if (stall->boost.tracepoint)
		return 0;

	stall->wake_boosted = IRQ_WORK_INIT_HARD(apmu_wake_boosted);
	return apmu_probe_attach(&stall->boost, "sched_pi_setprio", apmu_on_boost, stall);
}

void apmu_boosts_unwatch(struct apmu_stall *stall)
{
	if (!stall->boost.tracepoint)
		return;

	apmu_probe_detach(&stall->boost);
	apmu_probes_synchronize();
	irq_work_sync(&stall->wake_boosted);
}
