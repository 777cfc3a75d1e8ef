// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the budgets hold.
 *
 * This does not take the enforcer's word for it. It samples each group's counted
 * traffic, and compares the last 200 ms with the budget, the burst and 2%.
 */
#include <linux/device.h>
#include <linux/math64.h>

#include "internal.h"
#include "stall/stall.h"

#define APMU_TOLERANCE_PERCENT	2
/* A counter of traffic takes longer than this to wrap. */
#define APMU_WRAP_NS		NSEC_PER_SEC

/*
 * The cycles of budget that a group in yield mode had between two samples. Each time that
 * it must yield, its CPUs take an interrupt, and they tick while they spin. Nothing can stop
 * that, so it is allowed for, at twice the cost of the cheapest tick.
 */
static u64 apmu_earned_by_yielding(struct apmu_budgets *budgets, const struct apmu_limit *limit,
				   const struct apmu_sample *first, const struct apmu_sample *last)
{
	u32 time = last->critical_time - first->critical_time;
	u32 onsets = last->onsets - first->onsets;
	u32 ticks = min_t(u32, time / (budgets->apmu->clock_hz / HZ),
			  onsets * APMU_YIELD_SPIN_TICKS);

	if (limit->by_bucket)
		return time;

	return time +
	       2ULL * limit->tick * (onsets + ticks) * hweight32(budgets->regime->limits.cpus);
}

static bool apmu_is_overrun(struct apmu_budgets *budgets, const struct apmu_limit *limit,
			    const struct apmu_sample *first, const struct apmu_sample *last)
{
	u32 window = apmu_window_cycles(&budgets->rates);
	u64 events[APMU_NR_TRAFFIC], earned = max(window, last->time - first->time);
	u32 tolerance = window / 100 * APMU_TOLERANCE_PERCENT;

	if (limit->mode == APMU_MODE_YIELD)
		earned += apmu_earned_by_yielding(budgets, limit, first, last) -
			  (last->time - first->time);
	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		events[traffic] = last->charged[limit->group][traffic] -
				  first->charged[limit->group][traffic];
	if (apmu_limit_cycles(limit, events) <=
	    earned + tolerance + limit->burst + limit->reserve + limit->room)
		return false;

	/* A group that reclaims may be over its own budget, so long as it owes nothing. */
	return limit->mode != APMU_MODE_RECLAIM ||
	       budgets->enforcer->debt(budgets->enforcer, limit->group) > (s32)tolerance;
}

static struct apmu_sample *apmu_sample_nr(struct apmu_budgets *budgets, u64 nr)
{
	return &budgets->samples[do_div(nr, APMU_WINDOW_SAMPLES + 1)];
}

static struct apmu_sample *apmu_take_sample(struct apmu_budgets *budgets, unsigned long groups)
{
	struct apmu_sample *sample = apmu_sample_nr(budgets, budgets->nr_samples++);
	unsigned int group;

	sample->time = apmu_timer_now(budgets->apmu);
	sample->critical_time = apmu_critical_time(budgets, sample->time);
	sample->onsets = budgets->critical.onsets;
	for_each_set_bit(group, &groups, APMU_NR_CONTROL_IDS)
		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			sample->charged[group][traffic] = budgets->charged[group][traffic];

	return sample;
}

/* The newest sample that is a whole window older than @last, or else the oldest. */
static struct apmu_sample *apmu_window_start(struct apmu_budgets *budgets,
					     const struct apmu_sample *last)
{
	u64 oldest = max_t(s64, budgets->nr_samples - 1 - APMU_WINDOW_SAMPLES, 0);
	u32 window = apmu_window_cycles(&budgets->rates);
	u64 nr = budgets->nr_samples - 1;

	while (nr > oldest && last->time - apmu_sample_nr(budgets, nr)->time < window)
		nr--;

	return apmu_sample_nr(budgets, nr);
}

/* Returns whether the overruns have changed. */
static bool apmu_find_overruns(struct apmu_budgets *budgets)
{
	const struct apmu_limits *limits = &budgets->regime->limits;
	u8 overruns[APMU_NR_CONTROL_IDS] = {};
	struct apmu_sample *first, *last;

	last = apmu_take_sample(budgets, budgets->regime->limited);
	first = apmu_window_start(budgets, last);
	for (const struct apmu_limit *limit = limits->limit; limit < limits->limit + limits->nr;
	     limit++)
		if (limit->group != APMU_GLOBAL_GROUP &&
		    apmu_is_overrun(budgets, limit, first, last))
			overruns[limit->group] |= BIT(limit->resource);

	if (!memcmp(overruns, budgets->overruns, sizeof(overruns)))
		return false;

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		budgets->nr_overruns[id] += overruns[id] && !budgets->overruns[id];
	memcpy(budgets->overruns, overruns, sizeof(overruns));
	return true;
}

static void apmu_sample_groups(struct apmu_chore *chore)
{
	struct apmu_budgets *budgets = container_of(chore, struct apmu_budgets, sampling);
	bool changed = false;

	scoped_guard(raw_spinlock, &budgets->lock) {
		apmu_placement_settle(budgets);
		apmu_placement_expire_idle(budgets);
		apmu_forewarnings_expire(budgets);
		apmu_occupancy_update_if_stale(budgets);
		if (budgets->regime->limited)
			changed = apmu_find_overruns(budgets);
	}

	if (changed)
		apmu_state_changed(budgets->apmu);
	apmu_state_watch(budgets);
}

void apmu_state_watch(struct apmu_budgets *budgets)
{
	u64 delay = 0;

	scoped_guard(raw_spinlock_irqsave, &budgets->lock)
		if (budgets->regime->meters.nr)
			delay = budgets->regime->limited ? APMU_QUIET_CHORE_NS : APMU_WRAP_NS;

	if (delay)
		apmu_chore_schedule(&budgets->sampling, delay);
}

void apmu_state_forget(struct apmu_budgets *budgets)
{
	lockdep_assert_held(&budgets->lock);
	memset(budgets->overruns, 0, sizeof(budgets->overruns));
	budgets->nr_samples = 0;
	apmu_take_sample(budgets, ULONG_MAX);
}

int apmu_budgets_print_state(struct apmu *apmu, char *buf, size_t size)
{
	struct apmu_budgets *budgets = apmu->budgets;
	const char *failure = budgets->enforcer->failure(budgets->enforcer);
	int length = 0;

	if (!apmu_setup_has_budget(&budgets->setup))
		return scnprintf(buf, size, "idle\n");
	if (failure)
		return scnprintf(buf, size, "not enforced: %s\n", failure);

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		u8 overruns = READ_ONCE(budgets->overruns[id]);

		if (overruns)
			length += scnprintf(buf + length, size - length,
					    "%s group '%s' exceeds its %s budget",
					    length ? ";" : "not enforced:",
					    budgets->setup.groups[id].name,
					    apmu_resource_name(__ffs(overruns)));
	}

	return length + scnprintf(buf + length, size - length, length ? "\n" : "enforced\n");
}

bool apmu_budgets_hold(struct apmu *apmu, int id)
{
	struct apmu_budgets *budgets = apmu->budgets;

	return apmu_schemata_has_budget(&budgets->setup.groups[id].schemata) &&
	       !budgets->enforcer->failure(budgets->enforcer) && !READ_ONCE(budgets->overruns[id]);
}

u64 apmu_budgets_overruns(struct apmu *apmu, int id)
{
	guard(raw_spinlock_irq)(&apmu->budgets->lock);

	return apmu->budgets->nr_overruns[id];
}

static void apmu_state_notify(struct work_struct *work)
{
	struct apmu_budgets *budgets = container_of(work, struct apmu_budgets, notify);

	guard(mutex)(&budgets->changed_lock);
	if (budgets->changed)
		budgets->changed(budgets->changed_data);
}

void apmu_state_changed(struct apmu *apmu)
{
	/* Not on this CPU alone, where a real-time task may never let a worker run. */
	queue_work(system_unbound_wq, &apmu->budgets->notify);
}

void apmu_budgets_on_change(struct apmu *apmu, void (*changed)(void *data), void *data)
{
	guard(mutex)(&apmu->budgets->changed_lock);
	apmu->budgets->changed = changed;
	apmu->budgets->changed_data = data;
}

void apmu_state_init(struct apmu_budgets *budgets)
{
	mutex_init(&budgets->changed_lock);
	INIT_WORK(&budgets->notify, apmu_state_notify);
	apmu_chore_init(budgets->apmu, &budgets->sampling, apmu_sample_groups);
}

void apmu_state_exit(struct apmu_budgets *budgets)
{
	apmu_chore_cancel(&budgets->sampling);
	cancel_work_sync(&budgets->notify);
}
