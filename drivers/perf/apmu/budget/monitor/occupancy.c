// SPDX-License-Identifier: GPL-2.0-only
/*
 * An estimate of each group's share of the LLC, which the hardware does not count.
 *
 * A group's fills and hits are spread evenly over its ways. Each fill evicts a line, and
 * the LLC prefers one that has not been used for long. So a line's chance of eviction is
 * taken to halve with each hit that it gets, on average, while its way is refilled once.
 */
#include <linux/bitmap.h>
#include <linux/math64.h>

#include "budget/internal.h"

#define APMU_SHARE_BITS		24
#define APMU_WHOLE_WAY		BIT(APMU_SHARE_BITS)
/* Counts of fills and hits in one way have this many bits of fraction. */
#define APMU_FRACTION_BITS	8
/* No line outlasts this many fills, and it keeps the products within 64 bits. */
#define APMU_MOST_EVENTS	BIT_ULL(30)
/* The chances change as the shares do, so a step replaces at most half of a way. */
#define APMU_LARGEST_STEP	(APMU_WHOLE_WAY / 2)
/* Bounds the time with interrupts off. Later updates make up for what one leaves undone. */
#define APMU_MOST_STEPS		8
/* A core asks for 16 bytes at a time. */
#define APMU_REQUEST_BYTES	16

static u32 apmu_way_lines(struct apmu_budgets *budgets)
{
	return budgets->caps.way_bytes / budgets->rates.line_bytes;
}

static u64 apmu_new_events(struct apmu_budgets *budgets, int id, enum apmu_traffic traffic)
{
	return min(budgets->counted[id][traffic] - budgets->occupancy.seen[id][traffic],
		   APMU_MOST_EVENTS);
}

/*
 * The hits that show a line to be used again. A program that never comes back to a line
 * either reads one part of each and has no hits, or reads all and hits the other parts.
 * So these are the hits by which the group differs from the nearer of those two.
 */
static u64 apmu_repeated_hits(struct apmu_budgets *budgets, int id)
{
	s64 fills = apmu_new_events(budgets, id, APMU_MEM_READS);
	s64 reads = apmu_new_events(budgets, id, APMU_LLC_READS);
	s64 parts = budgets->rates.line_bytes / APMU_REQUEST_BYTES;

	return reads > fills ? min(reads - fills, abs(reads - parts * fills)) : 0;
}

static u32 apmu_ways_of(struct apmu_budgets *budgets, int id)
{
	return budgets->regime->ways[budgets->regime->control_of[id]];
}

/* The part of the group's @events that falls to @way. */
static u64 apmu_events_in_way(struct apmu_budgets *budgets, int id, unsigned int way, u64 events)
{
	u32 ways = apmu_ways_of(budgets, id);

	return ways & BIT(way) ? div_u64(events << APMU_FRACTION_BITS, hweight32(ways)) : 0;
}

/* @value / 2^@exponent, with a straight line between whole exponents. */
static u32 apmu_halve(u32 value, u32 exponent)
{
	u32 whole = exponent >> APMU_FRACTION_BITS;
	u32 fraction = exponent & (BIT(APMU_FRACTION_BITS) - 1);

	if (whole > APMU_SHARE_BITS)
		return 0;

	value >>= whole;
	return value - (value * fraction >> (APMU_FRACTION_BITS + 1));
}

/* Gives each group's lines in @way their weight as victims, and returns the sum. */
static u32 apmu_weigh_victims(struct apmu_occupancy *occupancy, unsigned int way)
{
	u32 fewest_hits = U32_MAX, sum = 0;
	int id;

	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		struct apmu_way_user *user = &occupancy->users[id];
		u32 share = occupancy->shares[id][way];

		user->hits_per_line = share ? min_t(u64, U32_MAX,
						    div_u64(user->hits << APMU_FRACTION_BITS,
							    share)) : U32_MAX;
		fewest_hits = min(fewest_hits, user->hits_per_line);
	}

	/* Only the ratios matter, and this way not all weights can round to 0. */
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		struct apmu_way_user *user = &occupancy->users[id];

		user->weight = apmu_halve(occupancy->shares[id][way],
					  user->hits_per_line - fewest_hits);
		sum += user->weight;
	}

	return sum;
}

/* Evicts @step of @way, and gives that to the groups that fill it. */
static void apmu_replace_lines(struct apmu_occupancy *occupancy, unsigned int way, u32 step)
{
	u32 weights = apmu_weigh_victims(occupancy, way), left = 0;
	int id;

	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		u32 *share = &occupancy->shares[id][way];

		*share -= min_t(u64, *share,
				div_u64((u64)step * occupancy->users[id].weight, weights ?: 1));
		left += *share;
	}

	/* If a group had fewer lines than it was to lose, the others make up for that. */
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		u32 *share = &occupancy->shares[id][way];

		*share = div_u64((u64)*share * (APMU_WHOLE_WAY - step), left ?: 1) +
			 (step * occupancy->users[id].fills >> APMU_SHARE_BITS);
	}
}

static void apmu_update_way(struct apmu_budgets *budgets, unsigned int way)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;
	u64 fills = 0, replaced;
	u32 nr_steps;
	int id;

	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		struct apmu_way_user *user = &occupancy->users[id];

		user->fills = apmu_events_in_way(budgets, id, way,
						 apmu_new_events(budgets, id, APMU_MEM_READS));
		user->hits = apmu_events_in_way(budgets, id, way, apmu_repeated_hits(budgets, id));
		fills += user->fills;
	}
	if (!fills)
		return;

	/* Scale both to the time in which the whole way is refilled once. */
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		struct apmu_way_user *user = &occupancy->users[id];

		user->fills = div64_u64(user->fills << APMU_SHARE_BITS, fills);
		user->hits = min(div64_u64(user->hits << APMU_SHARE_BITS, fills),
				 U64_MAX >> APMU_FRACTION_BITS);
	}

	replaced = min_t(u64, APMU_MOST_STEPS * APMU_LARGEST_STEP,
			 div_u64(fills << (APMU_SHARE_BITS - APMU_FRACTION_BITS),
				 apmu_way_lines(budgets)));
	nr_steps = DIV_ROUND_UP((u32)replaced, APMU_LARGEST_STEP);
	for (u32 i = 0; i < nr_steps; i++)
		apmu_replace_lines(occupancy, way, (u32)replaced / nr_steps);
}

/* Whether @way has the same users and shares as @other, and so will change as that does. */
static bool apmu_ways_are_alike(struct apmu_budgets *budgets, unsigned int way, unsigned int other)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;
	int id;

	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS) {
		u32 ways = apmu_ways_of(budgets, id);

		if ((ways >> way ^ ways >> other) & 1 ||
		    occupancy->shares[id][way] != occupancy->shares[id][other])
			return false;
	}

	return true;
}

/* Interrupts are off, so a run of ways that are alike is worked out only once. */
static void apmu_update_ways(struct apmu_budgets *budgets)
{
	struct apmu_occupancy *occupancy = &budgets->occupancy;
	unsigned int nr_ways = fls(budgets->caps.schemata.all_ways), first, end;
	int id;

	for (first = 0; first < nr_ways; first = end) {
		end = first + 1;
		while (end < nr_ways && apmu_ways_are_alike(budgets, end, first))
			end++;

		apmu_update_way(budgets, first);
		for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
			memset32(&occupancy->shares[id][first], occupancy->shares[id][first],
				 end - first);
	}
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
		memset32(occupancy->shares[APMU_DEFAULT_GROUP], APMU_WHOLE_WAY, APMU_MAX_WAYS);
		bitmap_from_u64(occupancy->holders, BIT_ULL(APMU_DEFAULT_GROUP));
	}
	if (!occupancy->pending)
		return;

	for (id = 0; id < APMU_NR_GROUP_IDS; id++)
		if (apmu_new_events(budgets, id, APMU_MEM_READS))
			__set_bit(id, occupancy->holders);
	apmu_update_ways(budgets);
	for_each_set_bit(id, occupancy->holders, APMU_NR_GROUP_IDS)
		memcpy(occupancy->seen[id], budgets->counted[id], sizeof(occupancy->seen[id]));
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
	memset(occupancy->seen[id], 0, sizeof(occupancy->seen[id]));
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
