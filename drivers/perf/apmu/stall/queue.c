// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that sleep: each account's, which a timer releases in turn, and those that are hushed. */
#include <linux/rcupdate.h>

#include "internal.h"

/* An interrupt wakes this many hushed tasks. Each of those wakes one more. */
#define APMU_FIRST_TO_WAKE	16

struct apmu_sleeper {
	struct list_head node;
	struct task_struct *task;
	bool is_boosted;
	u32 since;
	long timeout;
};

/* Returns false if the queue is empty. */
static bool apmu_release_first(struct apmu_queue *queue)
{
	struct apmu_sleeper *sleeper =
		list_first_entry_or_null(&queue->sleepers, struct apmu_sleeper, node);

	lockdep_assert_held(&queue->lock);
	if (!sleeper)
		return false;

	list_del_init(&sleeper->node);
	wake_up_process(sleeper->task);
	return true;
}

/* One at a time, so that in a task interrupts are not off for long. */
static void apmu_release_all(struct apmu_queue *queue)
{
	bool more = !list_empty_careful(&queue->sleepers);

	while (more) {
		guard(raw_spinlock_irqsave)(&queue->lock);
		more = apmu_release_first(queue);
	}
}

/* The timer runs on a sleeper's CPU, so that it disturbs nobody else. */
static void apmu_start_timer(struct apmu_account *account, u32 cycles)
{
	hrtimer_start(&account->timer, apmu_cycles_to_ns(account->stall->apmu, cycles),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

/* The sleeper that is next, unless a hold is. The timer then rests, as it causes traffic too. */
static struct apmu_sleeper *apmu_next_sleeper(struct apmu_account *account)
{
	struct apmu_sleeper *first =
		list_first_entry_or_null(&account->queue.sleepers, struct apmu_sleeper, node);

	lockdep_assert_held(&account->queue.lock);
	if (first && !first->is_boosted && apmu_has_older_hold(account, first->since))
		return NULL;

	return first;
}

void apmu_resume_queue(struct apmu_account *account)
{
	struct apmu_standing standing = {};

	guard(raw_spinlock_irq)(&account->queue.lock);
	if (hrtimer_is_queued(&account->timer) || !apmu_next_sleeper(account))
		return;

	apmu_start_timer(account, apmu_account_read(account, &standing) ?
				  apmu_sleep_time_after_hold(&standing) : 0);
}

static enum hrtimer_restart apmu_release_in_turn(struct hrtimer *timer)
{
	struct apmu_account *account = container_of(timer, struct apmu_account, timer);
	struct apmu_standing standing;
	struct apmu_release release;
	struct apmu_sleeper *first;
	u32 now;

	if (!apmu_account_read(account, &standing)) {
		apmu_release_all(&account->queue);
		return HRTIMER_NORESTART;
	}

	guard(raw_spinlock)(&account->queue.lock);
	first = apmu_next_sleeper(account);
	if (!first)
		return HRTIMER_NORESTART;

	now = apmu_timer_now(account->stall->apmu);
	if (first->is_boosted)
		standing.debt -= apmu_boost_credit(account->stall);
	else
		apmu_account_set_long(account,
				      apmu_review_burst(&standing, &account->queue_state, now));
	release = apmu_plan_release(&standing, &account->queue_state, now);
	while (release.tasks-- && apmu_next_sleeper(account))
		apmu_release_first(&account->queue);
	if (apmu_next_sleeper(account))
		apmu_start_timer(account, release.delay);

	return HRTIMER_NORESTART;
}

static void apmu_enqueue(struct apmu_queue *queue, struct apmu_sleeper *sleeper)
{
	struct apmu_sleeper *other;

	lockdep_assert_held(&queue->lock);
	if (sleeper->is_boosted) {
		list_for_each_entry(other, &queue->sleepers, node) {
			if (!other->is_boosted) {
				list_add_tail(&sleeper->node, &other->node);
				return;
			}
		}
	}
	list_add_tail(&sleeper->node, &queue->sleepers);
}

/* Returns whether the task was released, and did not leave by itself. */
static bool apmu_sleep(struct apmu_wait *wait, struct apmu_queue *queue,
		       struct apmu_sleeper *sleeper, bool ends_with_quiet)
{
	bool released;

	/* Fully ordered: pairs with apmu_stall_set_quiet(). */
	if (ends_with_quiet)
		atomic_inc_return(&wait->stall->quiet_sleepers);
	for (;;) {
		set_current_state(APMU_TASK_HELD);
		if (list_empty_careful(&sleeper->node) || wait->must_end(wait))
			break;
		schedule_timeout(sleeper->timeout);
		apmu_claim_cpu(wait);
		apmu_wait_begin(wait);
	}
	__set_current_state(TASK_RUNNING);
	if (ends_with_quiet)
		atomic_dec(&wait->stall->quiet_sleepers);

	guard(raw_spinlock_irq)(&queue->lock);
	released = list_empty(&sleeper->node);
	list_del(&sleeper->node);

	return released;
}

bool apmu_sleep_for_budget(struct apmu_wait *wait, const struct apmu_standing *standing,
			   bool is_alone)
{
	/* The APMU's timer wraps within seconds, and a sleep can be longer. */
	struct apmu_sleeper sleeper = {
		.task = current, .is_boosted = wait->is_boosted, .timeout = HZ,
	};
	struct apmu_account *account = wait->account;
	struct apmu_stall_cpu *cpu = wait->claimed;
	unsigned int other_turns = READ_ONCE(cpu->other_turns);
	bool counts_later, released;

	apmu_wait_begin(wait);
	sleeper.since = wait->began_at;
	scoped_guard(raw_spinlock_irq, &account->queue.lock) {
		if (list_empty(&account->queue.sleepers))
			account->queue_state.lowest_debt = S32_MAX;
		apmu_enqueue(&account->queue, &sleeper);
		counts_later = apmu_count_sleep(standing, &account->queue_state, is_alone);
		if (apmu_next_sleeper(account) == &sleeper)
			apmu_start_timer(account, apmu_sleep_time(standing));
		else if (list_is_first(&sleeper.node, &account->queue.sleepers))
			hrtimer_try_to_cancel(&account->timer);
	}

	released = apmu_sleep(wait, &account->queue, &sleeper, READ_ONCE(account->yields));
	if (counts_later && READ_ONCE(cpu->other_turns) != other_turns) {
		guard(raw_spinlock_irq)(&account->queue.lock);
		apmu_count_sleep_later(&account->queue_state, account->is_long);
	}

	return released;
}

void apmu_sleep_for_hush(struct apmu_wait *wait, const struct apmu_quiet *quiet)
{
	struct apmu_queue *queue = &wait->stall->hushed;
	struct apmu_sleeper sleeper = { .task = current };
	u32 left;

	/* Nobody may notice that a hush has run out. A short job is over before this timeout. */
	apmu_wait_begin(wait);
	left = max_t(s32, quiet->until - wait->began_at, 0);
	sleeper.timeout = nsecs_to_jiffies(apmu_cycles_to_ns(wait->stall->apmu, left)) + 2;
	scoped_guard(raw_spinlock_irq, &queue->lock)
		apmu_enqueue(queue, &sleeper);
	if (apmu_sleep(wait, queue, &sleeper, true) && wait->must_end(wait)) {
		guard(raw_spinlock_irq)(&queue->lock);
		apmu_release_first(queue);
	}
}

bool apmu_account_has_sleepers(struct apmu *apmu, unsigned int id)
{
	return !list_empty_careful(&apmu->stall->accounts[id].queue.sleepers);
}

void apmu_stall_rouse(struct task_struct *task)
{
	if (READ_ONCE(task->__state) == APMU_TASK_HELD)
		wake_up_process(task);
}

static void apmu_end_quiet(struct irq_work *work)
{
	struct apmu_stall *stall = container_of(work, struct apmu_stall, end_quiet);
	struct apmu_standing standing;

	scoped_guard(raw_spinlock, &stall->hushed.lock)
		for (int i = 0; i < APMU_FIRST_TO_WAKE && apmu_release_first(&stall->hushed); i++)
			;
	for (struct apmu_account *account = stall->accounts;
	     account < stall->accounts + APMU_NR_ACCOUNTS; account++)
		if (READ_ONCE(account->yields) && !apmu_account_read(account, &standing))
			apmu_release_all(&account->queue);
}

static void apmu_wake_boosted_in(struct apmu_queue *queue)
{
	struct apmu_sleeper *sleeper;

	guard(raw_spinlock_irqsave)(&queue->lock);
	list_for_each_entry(sleeper, &queue->sleepers, node)
		if (!sleeper->is_boosted && apmu_is_boosted(sleeper->task))
			wake_up_process(sleeper->task);
}

static void apmu_wake_boosted(struct irq_work *work)
{
	struct apmu_stall *stall = container_of(work, struct apmu_stall, wake_boosted);

	apmu_wake_boosted_in(&stall->hushed);
	for (int id = 0; id < APMU_NR_ACCOUNTS; id++)
		apmu_wake_boosted_in(&stall->accounts[id].queue);
}

void apmu_account_set_limit(struct apmu *apmu, unsigned int id,
			    const struct apmu_account_limit *limit)
{
	struct apmu_account *account = &apmu->stall->accounts[id];

	scoped_guard(raw_spinlock_irq, &account->queue.lock) {
		if (!limit) {
			apmu_account_set_long(account, false);
			account->queue_state = (struct apmu_queue_state){};
		}
		WRITE_ONCE(account->repaid_at, apmu_timer_now(apmu));
		WRITE_ONCE(account->yields, limit && limit->yields);
		rcu_assign_pointer(account->limit, limit);
		/* The timer was set for the old limit. */
		if (limit && !list_empty(&account->queue.sleepers))
			apmu_start_timer(account, 0);
	}

	if (!limit)
		apmu_release_all(&account->queue);
}

static void apmu_queue_init(struct apmu_queue *queue)
{
	raw_spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->sleepers);
}

void apmu_queues_init(struct apmu_stall *stall)
{
	stall->end_quiet = IRQ_WORK_INIT_HARD(apmu_end_quiet);
	stall->wake_boosted = IRQ_WORK_INIT_HARD(apmu_wake_boosted);
	apmu_queue_init(&stall->hushed);
	for (int id = 0; id < APMU_NR_ACCOUNTS; id++) {
		apmu_queue_init(&stall->accounts[id].queue);
		hrtimer_setup(&stall->accounts[id].timer, apmu_release_in_turn, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}

void apmu_queues_exit(struct apmu_stall *stall)
{
	irq_work_sync(&stall->end_quiet);
	irq_work_sync(&stall->wake_boosted);
	for (int id = 0; id < APMU_NR_ACCOUNTS; id++)
		hrtimer_cancel(&stall->accounts[id].timer);
}
