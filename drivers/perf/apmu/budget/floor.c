// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least budget that holds.
 *
 * A held task sleeps, and where an idle CPU stops its tick, that silences the CPU. Elsewhere
 * the tick goes on. Its traffic is a constant, so that a budget that is taken on one boot is
 * taken on the next.
 */
#include <linux/math64.h>

#include "internal.h"
#include "refuse.h"

/* A tick costs up to 2.4 times its least while other CPUs keep RCU busy. */
#define APMU_FLOOR_PERCENT	250

static unsigned int apmu_ticking_cpus(const struct apmu_group *group)
{
	return cpumask_weight(&group->cpus) ?: group->by_bucket ? num_possible_cpus() : 1;
}

u32 apmu_budgets_floor(struct apmu *apmu, const struct apmu_setup *setup,
		       enum apmu_resource resource, const struct apmu_group *group)
{
	const struct apmu_range *range = &apmu->budgets->caps.schemata.budgets[resource];
	u64 ticks = apmu_ticking_cpus(group) * HZ * APMU_FLOOR_PERCENT / 100;
	const struct apmu_rates *rates = &apmu->budgets->rates;
	u64 tokens = ticks * rates->tick_reads * setup->weights[APMU_LLC_READS];

	/* Ticks hit in the LLC. On PREEMPT_RT, each wake-up runs threads and restarts the tick. */
	if (resource != APMU_RESOURCE_ACT ||
	    (rates->idle_is_quiet && !IS_ENABLED(CONFIG_PREEMPT_RT) && !group->by_bucket))
		return range->min;

	return clamp_t(u64, APMU_BUDGET_ONE *
		       DIV64_U64_ROUND_UP(tokens * 1000 * 100,
					  (u64)setup->sustainable_rate * apmu->clock_hz),
		       range->min, range->max);
}

int apmu_floor_check(struct apmu_budgets *budgets, const struct apmu_setup *setup, char *why)
{
	for (const struct apmu_group *group = setup->groups;
	     group < setup->groups + APMU_NR_CONTROL_IDS; group++) {
		unsigned int nr_cpus = apmu_ticking_cpus(group);

		for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++) {
			u32 floor = apmu_budgets_floor(budgets->apmu, setup, resource, group);
			u32 budget = group->schemata.values[resource];
			const char *name = apmu_resource_name(resource);

			if (budget != APMU_NO_BUDGET && budget < floor)
				return apmu_refuse(why, -ERANGE,
						   "%s:0=%s cannot hold against the kernel's own traffic on %u CPU%s in '%.32s': the least is %s:0=%s.",
						   name, apmu_decimal(budget, APMU_BUDGET_ONE).text,
						   nr_cpus, nr_cpus == 1 ? "" : "s", group->name,
						   name, apmu_decimal(floor, APMU_BUDGET_ONE).text);
		}
	}

	return 0;
}
