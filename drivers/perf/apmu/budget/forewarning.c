// SPDX-License-Identifier: GPL-2.0-only
/*
 * Yielding just before a critical task's timer wakes it.
 *
 * Otherwise the wake-up would run beside the other groups at their full speed,
 * and their interrupts would fall into the job. So for a short while before a
 * timed sleep ends, the task counts as runnable.
 */
#include "compat.h"
#include "internal.h"

/* For our own timer's interrupt and then the doorbells', all in the thick of the traffic. */
#define APMU_FOREWARNING_CYCLES		100000
/* Traffic slows those interrupts far less where reads overlap. */
#define APMU_SHORT_FOREWARNING_CYCLES	60000
/* A task that has not woken by then will not: it has been frozen, say. */
#define APMU_FOREWARNING_STALE_NS	(10 * NSEC_PER_MSEC)

static enum hrtimer_restart apmu_forewarn(struct hrtimer *timer)
{
	struct apmu_forewarning *warning = container_of(timer, struct apmu_forewarning, timer);

	guard(raw_spinlock)(&warning->budgets->lock);
	/* The task may have woken meanwhile, and another have taken its place. */
	if (warning->task && !hrtimer_is_queued(timer)) {
		warning->given = true;
		apmu_critical_set(warning->budgets, warning->task, true);
	}

	return HRTIMER_NORESTART;
}

void apmu_forewarning_plan(struct apmu_budgets *budgets, const struct task_struct *task,
			   ktime_t wakes)
{
	u32 cycles = budgets->apmu->variant->overlaps_reads ? APMU_SHORT_FOREWARNING_CYCLES :
							      APMU_FOREWARNING_CYCLES;
	ktime_t due = wakes - apmu_cycles_to_ns(budgets->apmu, cycles);
	struct apmu_critical *critical = &budgets->critical;
	unsigned int index = ffz(critical->forewarned);

	lockdep_assert_held(&budgets->lock);
	/* A timer that runs on ticks would warn a whole tick early. */
	if (index >= APMU_NR_FOREWARNINGS || hrtimer_resolution > 1 || due < ktime_get())
		return;

	WRITE_ONCE(critical->forewarned, critical->forewarned | BIT(index));
	WRITE_ONCE(critical->forewarnings[index].task, task);
	critical->forewarnings[index].given = false;
	hrtimer_start(&critical->forewarnings[index].timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* A task's wake-up is ordered after the switch that planned for it, so this needs no lock. */
bool apmu_has_forewarning(struct apmu_budgets *budgets, const struct task_struct *task)
{
	unsigned long in_use = READ_ONCE(budgets->critical.forewarned);

	for (unsigned int index = 0; in_use; in_use >>= 1, index++)
		if (READ_ONCE(budgets->critical.forewarnings[index].task) == task)
			return true;

	return false;
}

static void apmu_forewarning_free(struct apmu_critical *critical, unsigned int index)
{
	WRITE_ONCE(critical->forewarned, critical->forewarned & ~BIT(index));
	WRITE_ONCE(critical->forewarnings[index].task, NULL);
	if (!critical->forewarnings[index].given)
		hrtimer_try_to_cancel(&critical->forewarnings[index].timer);
}

void apmu_forewarning_drop(struct apmu_budgets *budgets, const struct task_struct *task)
{
	struct apmu_critical *critical = &budgets->critical;
	unsigned int index;

	lockdep_assert_held(&budgets->lock);
	for_each_set_bit(index, &critical->forewarned, APMU_NR_FOREWARNINGS)
		if (critical->forewarnings[index].task == task)
			apmu_forewarning_free(critical, index);
}

void apmu_forewarnings_expire(struct apmu_budgets *budgets)
{
	struct apmu_critical *critical = &budgets->critical;
	unsigned int index;

	lockdep_assert_held(&budgets->lock);
	for_each_set_bit(index, &critical->forewarned, APMU_NR_FOREWARNINGS) {
		struct apmu_forewarning *warning = &critical->forewarnings[index];

		if (warning->given &&
		    -hrtimer_expires_remaining(&warning->timer) > APMU_FOREWARNING_STALE_NS) {
			apmu_critical_set(budgets, warning->task, false);
			apmu_forewarning_free(critical, index);
		}
	}
}

void apmu_forewarnings_cancel(struct apmu_budgets *budgets)
{
	struct apmu_critical *critical = &budgets->critical;

	for (int index = 0; index < APMU_NR_FOREWARNINGS; index++)
		hrtimer_cancel(&critical->forewarnings[index].timer);

	guard(raw_spinlock_irq)(&budgets->lock);
	while (critical->forewarned)
		apmu_forewarning_free(critical, __ffs(critical->forewarned));
}

void apmu_forewarnings_init(struct apmu_budgets *budgets)
{
	for (int index = 0; index < APMU_NR_FOREWARNINGS; index++) {
		struct apmu_forewarning *warning = &budgets->critical.forewarnings[index];

		warning->budgets = budgets;
		hrtimer_setup(&warning->timer, apmu_forewarn, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
}
