// SPDX-License-Identifier: GPL-2.0-only
/* What traffic costs under a limit, and what a debt becomes under another. Arithmetic alone. */
#include <linux/math64.h>
#include <linux/sizes.h>

#include "regulator.h"

u64 apmu_line_rate(const struct apmu_rates *rates)
{
	return (u64)rates->line_bytes * rates->clock_hz * APMU_BUDGET_ONE / SZ_1M;
}

u64 apmu_limit_cycles(const struct apmu_limit *limit, const u64 *events)
{
	u64 cost = 0;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		cost += limit->costs[traffic] * events[traffic];

	return cost / APMU_COST_SCALE;
}

const struct apmu_limit *apmu_find_limit(const struct apmu_limits *limits,
					 const struct apmu_limit *like)
{
	for (const struct apmu_limit *limit = limits->limit; limit < limits->limit + limits->nr;
	     limit++)
		if (limit->group == like->group && limit->serial == like->serial &&
		    limit->resource == like->resource)
			return limit;

	return NULL;
}

/* The bucket stays as full as it was. A debt is the same traffic, or less. */
u64 apmu_carry_over(u64 ahead, const struct apmu_limit *old, const struct apmu_limit *new,
		    bool is_long)
{
	u32 old_burst = old->terms.burst[is_long], new_burst = new->terms.burst[is_long];

	if (ahead <= old_burst)
		return div_u64(ahead * new_burst, old_burst);

	return new_burst + mul_u64_u32_div(ahead - old_burst,
					   min(old->terms.sleep, new->terms.sleep),
					   old->terms.sleep);
}
