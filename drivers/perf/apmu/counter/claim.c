// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adding a claim to a counter, and taking it off.
 *
 * Writing a live counter loses events and can hang the bus (E3), so a shared
 * one is programmed once and from then on only read.
 */
#include "internal.h"

const struct apmu_selector apmu_select_nothing;

static void apmu_counter_put_slot(struct apmu *apmu, struct apmu_counter *counter)
{
	if (counter->selector.evu_code)
		apmu_evu_slot_put(&apmu->units[counter->selector.filter.port], counter->slot);
}

/* Sets @claim's counter up for @selector instead of what it counts now, and leaves it paused. */
static int apmu_counter_program(struct apmu_counters *counters, struct apmu_claim *claim,
				const struct apmu_selector *selector)
{
	struct apmu_counter *counter = &counters->counter[claim->index];
	u32 irq_enable = claim->flags & APMU_CLAIM_IRQ ? APMU_INFO_IRQ_ENABLE : 0;
	struct apmu_filter filter = selector->filter;
	struct apmu *apmu = counters->apmu;
	int slot = 0;

	lockdep_assert_held(&counters->lock);
	if (selector->evu_code) {
		slot = apmu_evu_slot_get(&apmu->units[filter.port], selector->evu_code);
		if (slot < 0)
			return slot;
		filter.event = BIT(slot);
		filter.event_mask = BIT(slot);
	}

	if (apmu_selector_counts(&counter->selector))
		apmu_counter_pause(claim);
	apmu_counter_put_slot(apmu, counter);
	counter->selector = *selector;
	counter->slot = slot;

	claim->sel = apmu_filter_encode(apmu, &filter);
	writel_relaxed(selector->info | irq_enable, claim->regs + APMU_INFO);

	return 0;
}

/* Adds @claim to counter @index, which it sets up and leaves paused unless @selector is NULL. */
int apmu_claim_join(struct apmu_counters *counters, struct apmu_claim *claim, unsigned int index,
		    const struct apmu_selector *selector)
{
	struct apmu_counter *counter = &counters->counter[index];

	lockdep_assert_held(&counters->lock);
	claim->index = index;
	claim->regs = apmu_counter_regs(counters->apmu, index);
	if (selector) {
		int err = apmu_counter_program(counters, claim, selector);

		if (err)
			return err;
	}

	list_add_tail(&claim->node, &counter->claims);
	claim->apmu = counters->apmu;
	counters->used |= BIT(index);
	if (!(claim->flags & APMU_CLAIM_MULTIPLEXED)) {
		counter->nr_firm++;
		counters->firm |= BIT(index);
	}

	return 0;
}

void apmu_claim_leave(struct apmu_counters *counters, struct apmu_claim *claim)
{
	struct apmu_counter *counter = &counters->counter[claim->index];

	lockdep_assert_held(&counters->lock);
	list_del(&claim->node);
	if (!(claim->flags & APMU_CLAIM_MULTIPLEXED) && !--counter->nr_firm)
		counters->firm &= ~BIT(claim->index);
	if (!list_empty(&counter->claims) && counters->shared & BIT(claim->index))
		return;

	apmu_counter_pause(claim);
	apmu_counter_put_slot(counters->apmu, counter);
	counter->selector = apmu_select_nothing;
	/* An alarm stays with its keeper. */
	if (!list_empty(&counter->claims))
		return;

	if (claim->flags & APMU_CLAIM_IRQ)
		apmu_counter_silence(counters->apmu, claim->index);
	counters->used &= ~BIT(claim->index);
	counters->shared &= ~BIT(claim->index);
}

void apmu_claim_drop(struct apmu_counters *counters, struct apmu_claim *claim)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&counters->lock, flags);
	if (!claim->revoked)
		apmu_claim_leave(counters, claim);
	claim->apmu = NULL;
	raw_spin_unlock_irqrestore(&counters->lock, flags);
}

/* The counters that a claim with @flags may use, whether they are free or not. */
unsigned long apmu_counters_suited(struct apmu_counters *counters, unsigned int flags)
{
	unsigned long silent = APMU_ALL_COUNTERS & ~APMU_IRQ_COUNTERS & ~counters->firm;

	lockdep_assert_held(&counters->lock);
	if (flags & APMU_CLAIM_IRQ)
		return APMU_IRQ_COUNTERS;

	/* perf's hold on the silent counters must not push firm claims onto the last doorbells. */
	if (!(flags & APMU_CLAIM_MULTIPLEXED) && silent &&
	    hweight_long(APMU_IRQ_COUNTERS & ~counters->firm) <= nr_cpu_ids + 1)
		return silent;

	return APMU_ALL_COUNTERS;
}

static int apmu_find_shared(struct apmu_counters *counters, const struct apmu_selector *selector)
{
	unsigned int index;

	for_each_set_bit(index, &counters->shared, APMU_NR_COUNTERS)
		if (apmu_same_selector(&counters->counter[index].selector, selector))
			return index;

	return -ENOENT;
}

/* Claims a counter that is free or counts @selector already. */
int apmu_claim_try(struct apmu_counters *counters, struct apmu_claim *claim,
		   const struct apmu_selector *selector)
{
	bool shared = apmu_may_share(selector, claim->flags);
	int index = shared ? apmu_find_shared(counters, selector) : -ENOENT;
	unsigned long free;
	int err;

	if (index >= 0) {
		claim->base = apmu_poll_counter(counters, index);
		return apmu_claim_join(counters, claim, index, NULL);
	}

	free = apmu_counters_suited(counters, claim->flags) & ~counters->used;
	if (!free)
		return -ENOSPC;

	/* The lowest goes first, since those are the ones that cannot interrupt. */
	index = __ffs(free);
	if (shared)
		claim->base = apmu_poll_counter(counters, index);
	else
		writel(0, apmu_counter_regs(counters->apmu, index) + APMU_COUNT);

	err = apmu_claim_join(counters, claim, index, selector);
	if (err)
		return err;

	__assign_bit(index, &counters->shared, shared);
	apmu_counter_resume(claim);
	return 0;
}

int apmu_counter_select(struct apmu_claim *claim, const struct apmu_selector *selector)
{
	struct apmu_counters *counters = claim->apmu->counters;
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&counters->lock, flags);
	err = apmu_counter_program(counters, claim, selector ?: &apmu_select_nothing);
	if (!err)
		apmu_counter_resume(claim);
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	return err;
}
