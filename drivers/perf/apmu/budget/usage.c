// SPDX-License-Identifier: GPL-2.0-only
/* What each group has used and suffered. */
#include "internal.h"
#include "stall/stall.h"

void apmu_usage_update(struct apmu_budgets *budgets)
{
	apmu_placement_settle(budgets);
	apmu_occupancy_update(budgets);
}

static void apmu_usage_add(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts)
{
	counts->read_bytes += budgets->counted[id][APMU_MEM_READS] * budgets->rates.line_bytes;
	counts->written_bytes += budgets->counted[id][APMU_MEM_WRITES] * budgets->rates.line_bytes;
	counts->occupancy_bytes += apmu_occupancy_bytes(budgets, id);
}

bool apmu_usage_of(struct apmu_budgets *budgets, int id, struct apmu_group_counts *counts)
{
	lockdep_assert_held(&budgets->lock);
	*counts = (struct apmu_group_counts){};
	apmu_usage_add(budgets, id, counts);
	for (int child = APMU_NR_CONTROL_IDS; child < APMU_NR_GROUP_IDS; child++)
		if (budgets->regime->exists & BIT_ULL(child) &&
		    budgets->regime->control_of[child] == id)
			apmu_usage_add(budgets, child, counts);

	return id != APMU_DEFAULT_GROUP || budgets->regime->meters.nr;
}

bool apmu_budgets_usage(struct apmu *apmu, int id, struct apmu_group_counts *counts)
{
	struct apmu_budgets *budgets = apmu->budgets;
	bool counted;

	scoped_guard(raw_spinlock_irq, &budgets->lock) {
		apmu_usage_update(budgets);
		counted = apmu_usage_of(budgets, id, counts);
	}
	if (id < APMU_NR_CONTROL_IDS)
		apmu_account_stalls(apmu, id, &counts->stalls, &counts->stalled_ns);

	return counted;
}
