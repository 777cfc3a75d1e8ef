// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether a task of a critical group is runnable, which is when other groups yield.
 *
 * This is on a critical task's way from its wake-up to its work, so the enforcer
 * is told first, and the books are kept while the other CPUs fall silent.
 */
#include "internal.h"
#include "stall/stall.h"

/* The kernel's ordinary threads have no deadline, and RCU's wakes at nearly every tick. */
static bool apmu_is_background(const struct task_struct *task)
{
	return is_idle_task(task) ||
	       (task->flags & PF_KTHREAD && task->normal_prio >= MAX_RT_PRIO);
}

static bool apmu_is_critical(struct apmu_budgets *budgets, const struct task_struct *task)
{
	const struct apmu_critical *critical = &budgets->critical;
	u64 tag = BIT_ULL(apmu_tag_of(&budgets->tags, task));

	if (READ_ONCE(critical->own_tags) & tag)
		return READ_ONCE(critical->tags) & tag;

	/* No tracepoint would tell of the last switch of a CPU that is going offline. */
	return READ_ONCE(critical->cpus) & BIT(task_cpu(task)) && !apmu_is_background(task) &&
	       cpu_active(task_cpu(task));
}

u32 apmu_critical_time(struct apmu_budgets *budgets, u32 now)
{
	const struct apmu_critical *critical = &budgets->critical;

	lockdep_assert_held(&budgets->lock);
	return critical->cycles + (critical->nr ? now - critical->since : 0);
}

/* Call this before &apmu_critical.nr rises from 0, or falls to it. */
static void apmu_critical_turn(struct apmu_budgets *budgets, bool on)
{
	struct apmu_critical *critical = &budgets->critical;
	u32 now;

	/* A doorbell must never find that its group is still free. */
	if (on)
		apmu_stall_set_critical(budgets->apmu, true);
	budgets->enforcer->set_critical(budgets->enforcer, on);

	if (budgets->regime->yielding)
		apmu_placement_settle(budgets);
	now = apmu_timer_now(budgets->apmu);
	critical->cycles = apmu_critical_time(budgets, now);
	critical->since = now;
	critical->onsets += on;
	if (!on)
		apmu_stall_set_critical(budgets->apmu, false);
}

void apmu_critical_set(struct apmu_budgets *budgets, const struct task_struct *task, bool runnable)
{
	struct apmu_critical *critical = &budgets->critical;
	unsigned int i = 0;

	lockdep_assert_held(&budgets->lock);
	while (i < critical->nr && critical->tasks[i] != task)
		i++;

	if (runnable && i == critical->nr && i < APMU_MOST_CRITICAL_TASKS) {
		if (!i)
			apmu_critical_turn(budgets, true);
		critical->tasks[i] = task;
		WRITE_ONCE(critical->nr, i + 1);
	} else if (!runnable && i < critical->nr) {
		if (critical->nr == 1)
			apmu_critical_turn(budgets, false);
		critical->tasks[i] = critical->tasks[critical->nr - 1];
		WRITE_ONCE(critical->nr, critical->nr - 1);
	}
}

static void apmu_critical_note(struct apmu_budgets *budgets, const struct task_struct *task,
			       bool runnable)
{
	bool counts = runnable && apmu_is_critical(budgets, task);

	if (!counts && !READ_ONCE(budgets->critical.nr) && !apmu_has_forewarning(budgets, task))
		return;

	guard(raw_spinlock_irqsave)(&budgets->lock);
	apmu_critical_set(budgets, task, counts);
	apmu_forewarning_drop(budgets, task);
}

static void apmu_critical_sleeps(struct apmu_runnable_watch *watch, struct task_struct *task,
				 ktime_t until)
{
	struct apmu_budgets *budgets = container_of(watch, struct apmu_budgets, critical.watch);

	if (!apmu_is_critical(budgets, task))
		return;

	guard(raw_spinlock_irqsave)(&budgets->lock);
	if (budgets->regime->yielding)
		apmu_forewarning_plan(budgets, task, until);
}

static void apmu_critical_changed(struct apmu_runnable_watch *watch, struct task_struct *task,
				  bool runnable)
{
	apmu_critical_note(container_of(watch, struct apmu_budgets, critical.watch), task,
			   runnable);
}

void apmu_critical_review(struct apmu_budgets *budgets, struct task_struct *task)
{
	apmu_critical_note(budgets, task, true);
}

void apmu_critical_follow_regime(struct apmu_budgets *budgets)
{
	const struct apmu_regime *regime = budgets->regime;
	u64 tags = 0, own_tags = 0;
	unsigned int cpu;
	u32 cpus = 0;

	lockdep_assert_held(&budgets->lock);
	for (int id = 0; id < APMU_NR_GROUP_IDS; id++) {
		if (regime->control_of[id] != APMU_DEFAULT_GROUP)
			own_tags |= BIT_ULL(id);
		if (regime->critical & BIT(regime->control_of[id]))
			tags |= BIT_ULL(id);
	}
	for_each_possible_cpu(cpu)
		if (tags & BIT_ULL(regime->group_of[cpu]))
			cpus |= BIT(cpu);

	WRITE_ONCE(budgets->critical.own_tags, own_tags);
	WRITE_ONCE(budgets->critical.tags, tags);
	WRITE_ONCE(budgets->critical.cpus, cpus);
}

int apmu_critical_start(struct apmu_budgets *budgets, const struct apmu_regime *regime)
{
	budgets->critical.watch.changed = apmu_critical_changed;
	budgets->critical.watch.sleeps = apmu_critical_sleeps;

	return regime->critical ? apmu_runnable_watch_start(&budgets->critical.watch) : 0;
}

void apmu_critical_stop(struct apmu_budgets *budgets)
{
	apmu_runnable_watch_stop(&budgets->critical.watch);
	apmu_forewarnings_cancel(budgets);
	guard(raw_spinlock_irq)(&budgets->lock);
	if (budgets->critical.nr)
		apmu_critical_turn(budgets, false);
	WRITE_ONCE(budgets->critical.nr, 0);
}
