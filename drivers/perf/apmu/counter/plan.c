// SPDX-License-Identifier: GPL-2.0-only
/* Dry runs of claims, with which perf refuses a group that could never be scheduled. */
#include "internal.h"

void apmu_plan_init(struct apmu *apmu, struct apmu_plan *plan, unsigned int cpu)
{
	struct apmu_counters *counters = apmu->counters;
	unsigned long flags, held;
	unsigned int index, other;

	plan->nr_shared = 0;
	memset(plan->evu_codes, 0, sizeof(plan->evu_codes));

	raw_spin_lock_irqsave(&counters->lock, flags);
	held = counters->firm;
	for_each_possible_cpu(other)
		held |= counters->alarms[other].counters;
	plan->room = APMU_NR_COUNTERS - hweight_long(held);
	plan->alarms = hweight_long(counters->alarms[cpu].counters);

	for_each_set_bit(index, &counters->firm, APMU_NR_COUNTERS) {
		const struct apmu_selector *selector = &counters->counter[index].selector;

		plan->evu_codes[selector->filter.port] |= BIT(selector->evu_code);
		if (counters->shared & BIT(index))
			plan->shared[plan->nr_shared++] = *selector;
	}

	for (int port = 1; port <= APMU_MAX_PORTS; port++)
		for (int slot = 0; slot < APMU_EVU_NR_SLOTS; slot++)
			if (apmu->units[port].slots[slot].reserved)
				plan->evu_codes[port] |= BIT(apmu->units[port].slots[slot].code);
	raw_spin_unlock_irqrestore(&counters->lock, flags);
}

/* Takes one of @left, and an EVU slot if @selector needs one. */
static int apmu_plan_take(struct apmu_plan *plan, const struct apmu_selector *selector,
			  unsigned int *left)
{
	u32 *codes = &plan->evu_codes[selector->filter.port];

	if (!*left)
		return -ENOSPC;
	if (hweight32((*codes | BIT(selector->evu_code)) & APMU_EVU_CODES) > APMU_EVU_NR_SLOTS)
		return -EBUSY;

	*codes |= BIT(selector->evu_code);
	--*left;
	return 0;
}

int apmu_plan_add(struct apmu_plan *plan, const struct apmu_selector *selector)
{
	bool shared = apmu_may_share(selector, 0);
	int err;

	for (int i = 0; shared && i < plan->nr_shared; i++)
		if (apmu_same_selector(&plan->shared[i], selector))
			return 0;

	err = apmu_plan_take(plan, selector, &plan->room);
	if (!err && shared)
		plan->shared[plan->nr_shared++] = *selector;

	return err;
}

int apmu_plan_add_alarm(struct apmu_plan *plan, const struct apmu_selector *selector)
{
	return apmu_plan_take(plan, selector, &plan->alarms);
}
