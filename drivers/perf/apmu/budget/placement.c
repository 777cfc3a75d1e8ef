// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which group each CPU is running, and so whose traffic it causes.
 *
 * When that changes, the CPU's counts so far go to the old group, and the regulator, the way
 * mask and the stall layer learn of the new one.
 *
 * What a CPU does between tasks is mostly on behalf of the one that it ran last: its timers, its
 * wake-ups and the freeing of its memory. So while a CPU is idle or runs a kernel thread, it
 * stays with a limited group for a while. That traffic, and a waiting CPU's, is system traffic.
 */
#include <linux/device.h>
#include <linux/percpu.h>

#include "internal.h"
#include "stall/stall.h"

static_assert(APMU_NR_ACCOUNTS == APMU_NR_CONTROL_IDS);
static_assert(APMU_NR_TAGS == APMU_NR_GROUP_IDS);

/* Book @cpu's traffic so far. What follows is the group @next's. */
static void apmu_settle_cpu(struct apmu_budgets *budgets, unsigned int cpu, u8 next)
{
	struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);
	struct apmu_meters *meters = &budgets->regime->meters;
	struct apmu_debts *debts = &budgets->debts[place->control];
	unsigned long which = meters->of_cpu[cpu];

	lockdep_assert_held(&budgets->lock);
	raw_write_seqcount_begin(&budgets->counted_seq);
	for (struct apmu_meter *meter = meters->meter; which; which >>= 1, meter++) {
		bool is_system = (place->no_task || place->spinning) && meter->cpus == BIT(cpu);
		u32 events;

		if (!(which & 1))
			continue;

		events = apmu_meter_advance(meter);
		budgets->counted[place->group][meter->traffic] += events;
		if (meter->traffic == APMU_MEM_READS)
			budgets->occupancy.pending += events;
		if (!place->limited)
			continue;

		debts->unbooked[is_system][meter->traffic] += events;
		debts->system[meter->traffic] += is_system ? events : 0;
	}
	if (next != place->group && apmu_reads_are_counted(&budgets->reads.counters))
		apmu_reads_settle(&budgets->reads, cpu, place->control);
	place->group = next;
	raw_write_seqcount_end(&budgets->counted_seq);
}

void apmu_placement_settle(struct apmu_budgets *budgets)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);

		apmu_settle_cpu(budgets, cpu, place->group);
		raw_write_seqcount_begin(&budgets->counted_seq);
		apmu_reads_settle(&budgets->reads, cpu, place->control);
		raw_write_seqcount_end(&budgets->counted_seq);
	}
}

static void apmu_place_cpu(struct apmu_budgets *budgets, unsigned int cpu, u8 tag, bool no_task)
{
	struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);
	const struct apmu_regime *regime = budgets->regime;
	u8 group = tag ?: regime->group_of[cpu];
	u8 control = regime->control_of[tag] ?: regime->control_of[regime->group_of[cpu]];

	lockdep_assert_held(&budgets->lock);
	if (group != place->group ||
	    (place->limited && (no_task != place->no_task || place->spinning)))
		apmu_settle_cpu(budgets, cpu, group);

	WRITE_ONCE(place->tag, tag);
	WRITE_ONCE(place->followed, !!((regime->limited | regime->hushed) & BIT(control)));
	place->limited = regime->limited & BIT(control);
	place->no_task = no_task;
	place->spinning = false;
	place->control = control;
	if (place->ways != regime->ways[control]) {
		place->ways = regime->ways[control];
		apmu_llc_set_ways(budgets->apmu->llc, &budgets->apmu->cores[cpu], place->ways);
	}
	apmu_stall_set_account(budgets->apmu, cpu, control);
	if (regime->limited || regime->hushed)
		apmu_regulator_place(budgets->regulator, cpu, control, no_task);
}

static noinline void apmu_follow_switch(struct apmu_budgets *budgets, struct task_struct *next,
					u8 tag, bool is_repeat)
{
	struct apmu_place *place = this_cpu_ptr(budgets->places);
	bool no_task = next->flags & PF_KTHREAD;

	if (is_repeat)
		apmu_jobs_review(&budgets->jobs, next);
	if (tag != READ_ONCE(place->tag) || no_task != place->no_task || place->spinning ||
	    is_repeat) {
		guard(raw_spinlock)(&budgets->lock);
		/* Where idle CPUs tick, that would be most of what the group was charged. */
		if (no_task && !tag && place->limited && !is_repeat &&
		    (budgets->rates.idle_is_quiet || !is_idle_task(next)))
			tag = place->tag;
		place->stale &= no_task;
		apmu_place_cpu(budgets, smp_processor_id(), tag, no_task);
	}
	apmu_stall_switch(budgets->apmu, next);
}

static void apmu_placement_switching(struct apmu_switch_watch *watch, struct task_struct *prev,
				     struct task_struct *next)
{
	struct apmu_budgets *budgets = container_of(watch, struct apmu_budgets, switches);
	struct apmu_place *place = this_cpu_ptr(budgets->places);
	u8 tag = apmu_tag_of(&budgets->tags, next);

	if (unlikely(tag || READ_ONCE(place->tag) || READ_ONCE(place->followed) || prev == next))
		apmu_follow_switch(budgets, next, tag, prev == next);
	if (unlikely(apmu_is_blocked(prev)) && prev != next)
		apmu_stall_blocked(budgets->apmu, prev);
}

static void apmu_placement_spinning(struct apmu *apmu, bool spinning)
{
	struct apmu_budgets *budgets = apmu->budgets;
	struct apmu_place *place;

	guard(raw_spinlock)(&budgets->lock);
	place = this_cpu_ptr(budgets->places);
	apmu_settle_cpu(budgets, smp_processor_id(), place->group);
	place->spinning = spinning;
}

void apmu_placement_expire_idle(struct apmu_budgets *budgets)
{
	unsigned int cpu;

	lockdep_assert_held(&budgets->lock);
	for_each_possible_cpu(cpu) {
		struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);

		/* The timer that wakes the sleepers may be on this CPU. */
		if (!place->tag || !place->no_task ||
		    apmu_account_has_sleepers(budgets->apmu, place->control))
			continue;
		if (place->stale)
			apmu_place_cpu(budgets, cpu, 0, true);
		place->stale = true;
	}
}

static void apmu_publish_members(struct apmu_budgets *budgets, const struct apmu_regime *regime)
{
	struct apmu_members *members = apmu_stall_members(budgets->apmu);
	unsigned int cpu;

	for (int tag = 0; tag < APMU_NR_TAGS; tag++)
		WRITE_ONCE(members->account_of_tag[tag], regime->control_of[tag]);
	for_each_possible_cpu(cpu)
		WRITE_ONCE(members->account_of_cpu[cpu], regime->control_of[regime->group_of[cpu]]);
	WRITE_ONCE(members->hushed, regime->hushed);
	WRITE_ONCE(members->has_spared_tags, regime->has_spared_tags);
}

void apmu_placement_change(struct apmu_budgets *budgets, struct apmu_regime *regime)
{
	unsigned int cpu;

	lockdep_assert_held(&budgets->lock);
	budgets->regime = regime;
	apmu_publish_members(budgets, regime);
	for (unsigned int i = 0; i < regime->meters.nr; i++)
		regime->meters.meter[i].last = apmu_counter_read(&regime->meters.meter[i].claim);
	for_each_possible_cpu(cpu) {
		struct apmu_place *place = per_cpu_ptr(budgets->places, cpu);

		apmu_place_cpu(budgets, cpu, place->no_task ? 0 : place->tag, place->no_task);
	}
}

int apmu_placement_init(struct apmu_budgets *budgets)
{
	struct apmu_members *members = apmu_stall_members(budgets->apmu);

	budgets->places = devm_alloc_percpu(budgets->apmu->dev, struct apmu_place);
	if (!budgets->places)
		return -ENOMEM;

	budgets->switches.switching = apmu_placement_switching;
	raw_spin_lock_init(&budgets->lock);
	seqcount_init(&budgets->counted_seq);
	members->spinning = apmu_placement_spinning;
	WRITE_ONCE(members->tags, &budgets->tags);
	return 0;
}
