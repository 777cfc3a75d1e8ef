// SPDX-License-Identifier: GPL-2.0-only
/*
 * An estimate of each group's share of the LLC, which the hardware does not count.
 *
 * A group's fills are spread evenly over its ways, and each is taken to evict any
 * line of its way with the same chance. So after F fills into a way of S lines,
 * (1 - 1/S)^F of every share is left, and the rest is the fillers', in proportion.
 */
#include <linux/bitmap.h>
#include <linux/math64.h>

#include "internal.h"

#define APMU_SHARE_BITS		24
/* A way's fills are kept in this fraction of a line. */
#define APMU_FILL_SCALE		256
/* No line outlasts this many fills, and it keeps the products within 64 bits. */
#define APMU_MOST_FILLS		BIT_ULL(30)

static u32 apmu_way_lines(struct apmu_budgets *budgets)
{
	return budgets->caps.way_bytes / budgets->rates.line_bytes;
}

/* The part of a way that outlasts @fills, in units of 2^-31. */
static u32 apmu_survivors(struct apmu_budgets *budgets, u64 fills)
{
	u64 left = BIT(31), factor = left - (u32)left / (apmu_way_lines(budgets) * APMU_FILL_SCALE);

	for (; fills && left; fills >>= 1, factor = factor * factor >> 31)
		if (fills & 1)
			left = left * factor >> 31;

	return left;
}

static u64 apmu_new_fills(struct apmu_budgets *budgets, int id, unsigned int way)
{
	u64 fills = budgets->counted[id][APMU_MEM_READS] - budgets->occupancy.fills[id];
	u32 ways = budgets->regime->ways[budgets->regime->control_of[id]];

	if (!(ways & BIT(way)))
		return 0;

	return div_u64(min(fills, APMU_MOST_FILLS) * APMU_FILL_SCALE, hweight32(ways));
}

static void apmu_update_way(struct apmu_budgets *budgets, unsigned int way)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;
	u64 all_fills = 0, left, taken;
	int id;

	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
		all_fills += apmu_new_fills(budgets, id, way);
	if (!all_fills)
		return;

	left = apmu_survivors(budgets, all_fills);
	taken = (BIT(31) - left) >> (31 - APMU_SHARE_BITS);
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
		occupancy->shares[id][way] =
			(occupancy->shares[id][way] * left >> 31) +
			div64_u64(taken * apmu_new_fills(budgets, id, way), all_fills);
}

void apmu_occupancy_update(struct apmu_budgets *budgets)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;
	int id;

	lockdep_assert_held(&budgets->lock);
	/* While nothing is counted, every task is in the default group. */
	if (!budgets->regime->meters.nr) {
		for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
			memset(occupancy->shares[id], 0, sizeof(occupancy->shares[id]));
		memset32(occupancy->shares[APMU_DEFAULT_GROUP], BIT(APMU_SHARE_BITS),
			 APMU_MAX_WAYS);
		bitmap_from_u64(occupancy->holders, BIT_ULL(APMU_DEFAULT_GROUP));
	}
	if (!occupancy->pending)
		return;

	for (id = 0; id < APMU_NR_GROUP_IDS; id++)
		if (budgets->counted[id][APMU_MEM_READS] != occupancy->fills[id])
			__set_bit(id, occupancy->holders);
	for (unsigned int way = 0; way < fls(budgets->caps.schemata.all_ways); way++)
		apmu_update_way(budgets, way);
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
		occupancy->fills[id] = budgets->counted[id][APMU_MEM_READS];
	occupancy->pending = 0;
}

/* The order of fewer fills than the cache has lines hardly matters. */
void apmu_occupancy_update_if_stale(struct apmu_budgets *budgets)
{
	if (budgets->occupancy.pending > (u64)APMU_MAX_WAYS * apmu_way_lines(budgets))
		apmu_occupancy_update(budgets);
}

void apmu_occupancy_bequeath(struct apmu_budgets *budgets, int id, int heir)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;

	apmu_occupancy_update(budgets);
	for (unsigned int way = 0; way < APMU_MAX_WAYS; way++) {
		occupancy->shares[heir][way] += occupancy->shares[id][way];
		occupancy->shares[id][way] = 0;
	}
	occupancy->fills[id] = 0;
	__clear_bit(id, occupancy->holders);
	__set_bit(heir, occupancy->holders);
}

u64 apmu_occupancy_bytes(struct apmu_budgets *budgets, int id)
{
	u64 ways = 0;

	for (unsigned int way = 0; way < fls(budgets->caps.schemata.all_ways); way++)
		ways += budgets->occupancy.shares[id][way];

	return (ways * apmu_way_lines(budgets) >> APMU_SHARE_BITS) * budgets->rates.line_bytes;
}
