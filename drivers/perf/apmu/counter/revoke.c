// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking counters and EVU slots away from perf.
 *
 * Any user can make perf hold its locks, so a budget must not wait for them. A
 * claim is revoked on the spot, with its total frozen, and a work item then has
 * perf schedule its events onto what is left.
 */
#include <linux/minmax.h>

#include "compat.h"
#include "internal.h"

static enum apmu_rank apmu_claim_rank(const struct apmu_claim *claim)
{
	if (!(claim->flags & APMU_CLAIM_MULTIPLEXED))
		return APMU_RANK_FIRM;
	if (claim->flags & APMU_CLAIM_PINNED)
		return APMU_RANK_PINNED;

	return claim->flags & APMU_CLAIM_IRQ ? APMU_RANK_ALARM : APMU_RANK_FLEXIBLE;
}

/* The highest rank of any claim on the counters in @mask. */
static enum apmu_rank apmu_counters_rank(struct apmu_counters *counters, unsigned long mask)
{
	enum apmu_rank rank = APMU_RANK_FLEXIBLE;
	struct apmu_claim *claim;
	unsigned int index;

	if (mask & counters->firm)
		return APMU_RANK_FIRM;

	for_each_set_bit(index, &mask, APMU_NR_COUNTERS)
		list_for_each_entry(claim, &counters->counter[index].claims, node)
			rank = max(rank, apmu_claim_rank(claim));

	return rank;
}

void apmu_revoke_counter(struct apmu_counters *counters, unsigned int index)
{
	struct apmu_counter *counter = &counters->counter[index];
	struct apmu_claim *claim, *next;

	lockdep_assert_held(&counters->take_lock);
	list_for_each_entry_safe_reverse(claim, next, &counter->claims, node) {
		claim->base = apmu_claim_total(counters, claim);
		WRITE_ONCE(claim->revoked, true);
		apmu_claim_leave(counters, claim);

		if (claim == &counter->keeper) {
			counters->alarms[claim->cpu].counters &= ~BIT(index);
			if (!counters->alarms[claim->cpu].wanted)
				continue;
		}
		cpumask_set_cpu(claim->cpu, &counters->short_cpus);
		counters->revoked = true;
	}
}

/* Frees the counter of the lowest rank that @claim could use, if that is below its own. */
static bool apmu_revoke_for(struct apmu_counters *counters, const struct apmu_claim *claim)
{
	unsigned long suited = apmu_counters_suited(counters, claim->flags);
	enum apmu_rank lowest = apmu_claim_rank(claim);
	unsigned int index, victim = APMU_NR_COUNTERS;

	for_each_set_bit(index, &suited, APMU_NR_COUNTERS) {
		enum apmu_rank rank = apmu_counters_rank(counters, BIT(index));

		if (rank < lowest) {
			lowest = rank;
			victim = index;
		}
	}
	if (victim == APMU_NR_COUNTERS)
		return false;

	apmu_revoke_counter(counters, victim);
	return true;
}

static unsigned long apmu_slot_users(struct apmu_counters *counters, unsigned int port,
				     unsigned int slot)
{
	unsigned long users = 0;
	unsigned int index;

	for_each_set_bit(index, &counters->used, APMU_NR_COUNTERS) {
		const struct apmu_counter *counter = &counters->counter[index];

		if (counter->selector.evu_code && counter->selector.filter.port == port &&
		    counter->slot == slot)
			users |= BIT(index);
	}

	return users;
}

/* Frees a slot of the EVU on @port, if there is one that only perf uses. */
bool apmu_revoke_slot(struct apmu_counters *counters, unsigned int port)
{
	enum apmu_rank lowest = APMU_RANK_FIRM;
	unsigned long victims = 0;
	unsigned int index;

	for (int slot = 0; slot < APMU_EVU_NR_SLOTS; slot++) {
		unsigned long users = apmu_slot_users(counters, port, slot);
		enum apmu_rank rank = apmu_counters_rank(counters, users);

		if (!counters->apmu->units[port].slots[slot].reserved && rank < lowest) {
			lowest = rank;
			victims = users;
		}
	}

	for_each_set_bit(index, &victims, APMU_NR_COUNTERS)
		apmu_revoke_counter(counters, index);

	return victims;
}

/* As apmu_claim_try(), but makes room. Call apmu_revoke_finish() afterwards. */
int apmu_claim_take(struct apmu_counters *counters, struct apmu_claim *claim,
		    const struct apmu_selector *selector)
{
	for (;;) {
		int err = apmu_claim_try(counters, claim, selector);

		if (err == -ENOSPC && apmu_revoke_for(counters, claim))
			continue;
		if (err == -EBUSY && apmu_revoke_slot(counters, selector->filter.port))
			continue;

		return err;
	}
}

/* The part of revoking that cannot be done under the spinlock. */
void apmu_revoke_finish(struct apmu_counters *counters)
{
	unsigned int index;

	lockdep_assert_held(&counters->take_lock);
	for_each_set_bit(index, &counters->routed, APMU_NR_COUNTERS) {
		if (IS_ENABLED(CONFIG_APMU_SAMPLING) && counters->counter[index].keeper.revoked) {
			apmu_irq_free(counters->apmu, index);
			counters->routed &= ~BIT(index);
		}
	}

	if (counters->revoked)
		queue_work(system_dfl_wq, &counters->settle);
	counters->revoked = false;
}

/* Lets perf have what has been given back, if it is short of anything. */
void apmu_counters_offer(struct apmu_counters *counters)
{
	if (READ_ONCE(counters->alarms_short) || !cpumask_empty(&counters->short_cpus))
		queue_work(system_dfl_wq, &counters->settle);
}
