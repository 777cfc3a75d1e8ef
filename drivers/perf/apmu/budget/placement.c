// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which group each CPU is running, and so whose traffic it causes.
 *
 * When that changes, the CPU's counts so far go to the old group, and the
 * enforcer, the way mask and the stall layer learn of the new one.
 */
#include <linux/device.h>
#include <linux/percpu.h>

#include "internal.h"
#include "stall/stall.h"

static_assert(APMU_NR_ACCOUNTS == APMU_NR_CONTROL_IDS);

static void apmu_settle_cpu(struct apmu_budgets *budgets, unsigned int cpu)
{
	struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);
	struct apmu_meters *meters = &budgets->regime->meters;
	bool runs_free = budgets->regime->yielding & BIT(place->control) && !budgets->critical.nr;
	unsigned int i;

	lockdep_assert_held(&budgets->lock);
	for_each_set_bit(i, &meters->of_cpu[cpu], APMU_NR_COUNTERS) {
		struct apmu_meter *meter = &meters->meter[i];
		u32 events = apmu_meter_advance(meter);

		budgets->counted[place->group][meter->traffic] += events;
		if (!runs_free)
			budgets->charged[place->control][meter->traffic] += events;
		if (meter->traffic == APMU_MEM_READS)
			budgets->occupancy.pending += events;
	}
	if (budgets->latencies)
		apmu_latencies_settle(budgets->latencies, cpu, place->control);
}

void apmu_placement_settle(struct apmu_budgets *budgets)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		apmu_settle_cpu(budgets, cpu);
}

u64 apmu_limit_cycles(const struct apmu_limit *limit, const u64 *events)
{
	u64 cost = 0;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		cost += limit->costs[traffic] * events[traffic];

	return cost / APMU_COST_SCALE;
}

u32 apmu_placement_spent(struct apmu_budgets *budgets, const struct apmu_limit *limit)
{
	guard(raw_spinlock)(&budgets->lock);
	apmu_placement_settle(budgets);

	return apmu_limit_cycles(limit, budgets->charged[limit->group]);
}

static void apmu_place_cpu(struct apmu_budgets *budgets, unsigned int cpu, u8 tag)
{
	struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);
	const struct apmu_regime *regime = budgets->regime;
	u8 control = regime->control_of[tag];

	lockdep_assert_held(&budgets->lock);
	if (control == APMU_DEFAULT_GROUP)
		control = regime->control_of[regime->group_of[cpu]];

	WRITE_ONCE(place->tag, tag);
	WRITE_ONCE(place->limited, !!(regime->limited & BIT(control)));
	place->group = tag ?: regime->group_of[cpu];
	place->control = control;
	if (place->ways != regime->ways[control]) {
		place->ways = regime->ways[control];
		apmu_llc_set_ways(budgets->apmu->llc, &budgets->apmu->cores[cpu], place->ways);
	}
	apmu_stall_set_account(budgets->apmu, cpu, control);
	if (regime->limited)
		budgets->enforcer->place(budgets->enforcer, cpu, control, READ_ONCE(place->idle));
}

static void apmu_placement_switching(struct apmu_switch_watch *watch, struct task_struct *prev,
				     struct task_struct *next)
{
	struct apmu_budgets *budgets = container_of(watch, struct apmu_budgets, switches);
	struct apmu_place *place = this_cpu_ptr(budgets->places);
	u8 tag = is_idle_task(next) ? 0 : apmu_tag_of(&budgets->tags, next);
	bool idle = !tag && apmu_is_never_held(next), was_idle = place->idle;
	unsigned int cpu = smp_processor_id();

	if (prev == next)
		apmu_critical_review(budgets, next);
	if (!tag && !READ_ONCE(place->tag) && !READ_ONCE(place->limited) && prev != next) {
		WRITE_ONCE(place->idle, idle);
		return;
	}

	if (tag != READ_ONCE(place->tag) || idle || was_idle || prev == next) {
		guard(raw_spinlock)(&budgets->lock);
		/* What wakes an idle CPU is mostly the timers of the tasks that it ran last. */
		if (idle && place->limited && apmu_idle_is_quiet(budgets->apmu) && prev != next)
			tag = place->tag;
		if (tag != place->tag)
			apmu_settle_cpu(budgets, cpu);
		place->idle = idle;
		place->stale &= idle && was_idle;
		apmu_place_cpu(budgets, cpu, tag);
	}
	apmu_stall_switch(budgets->apmu, next);
}

void apmu_placement_expire_idle(struct apmu_budgets *budgets)
{
	unsigned int cpu;

	lockdep_assert_held(&budgets->lock);
	for_each_possible_cpu(cpu) {
		struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);

		if (!place->tag || !place->idle)
			continue;
		if (place->stale)
			apmu_place_cpu(budgets, cpu, 0);
		place->stale = true;
	}
}

struct apmu_regime *apmu_placement_change(struct apmu_budgets *budgets, struct apmu_regime *regime)
{
	struct apmu_regime *old = budgets->regime;
	unsigned int cpu;

	guard(raw_spinlock_irq)(&budgets->lock);
	if (old)
		apmu_usage_update(budgets);
	if (!old || memcmp(&old->limits, &regime->limits, sizeof(old->limits)))
		apmu_state_forget(budgets);

	budgets->regime = regime;
	apmu_critical_follow_regime(budgets);
	for (unsigned int i = 0; i < regime->meters.nr; i++)
		regime->meters.meter[i].last = apmu_counter_read(&regime->meters.meter[i].claim);
	for_each_possible_cpu(cpu) {
		struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);

		apmu_place_cpu(budgets, cpu, place->idle ? 0 : place->tag);
	}

	return old;
}

int apmu_placement_init(struct apmu_budgets *budgets)
{
	budgets->places = devm_alloc_percpu(budgets->apmu->dev, struct apmu_place);
	budgets->switches.switching = apmu_placement_switching;
	raw_spin_lock_init(&budgets->lock);

	return budgets->places ? 0 : -ENOMEM;
}
