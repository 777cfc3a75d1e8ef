// SPDX-License-Identifier: GPL-2.0-only
/* Widening the counters from 31 bits to 64, by adding up differences before they wrap. */
#include <linux/minmax.h>

#include "internal.h"

#define APMU_POLL_MS		100
/* The timer's own cache misses slow other CPUs, so it is this slow where that is safe. */
#define APMU_SLOW_POLL_MS	1000
/* At this many events a second, a counter lasts for twice the slow interval. */
#define APMU_SLOW_POLL_RATE	BIT_ULL(30)

u64 apmu_poll_counter(struct apmu_counters *counters, unsigned int index)
{
	struct apmu_counter *counter = &counters->counter[index];
	u32 now = readl_relaxed(apmu_counter_regs(counters->apmu, index) + APMU_COUNT);

	lockdep_assert_held(&counters->lock);
	counter->total += (now - counter->last) & APMU_COUNT_VALUE;
	counter->last = now;

	return counter->total;
}

/* A port sends at most a packet a cycle, but a sum can rise by much more for each. */
static unsigned int apmu_poll_interval_ms(struct apmu_counters *counters, unsigned int index)
{
	const struct apmu_selector *selector = &counters->counter[index].selector;
	const struct apmu *apmu = counters->apmu;
	u8 ignored = ~selector->filter.port_mask & GENMASK(apmu->variant->port_bits - 1, 0);
	u64 packet_rate = (u64)apmu->clock_hz << hweight8(ignored);

	if (selector->info || packet_rate > APMU_SLOW_POLL_RATE)
		return APMU_POLL_MS;

	return APMU_SLOW_POLL_MS;
}

/* Returns the interval with which the caller must schedule the poll once it has unlocked, or 0. */
unsigned int apmu_poll_start(struct apmu_counters *counters, unsigned int index)
{
	unsigned int interval_ms;

	lockdep_assert_held(&counters->lock);
	if (!(counters->shared & BIT(index)))
		return 0;

	interval_ms = apmu_poll_interval_ms(counters, index);
	if (counters->interval_ms && counters->interval_ms <= interval_ms)
		return 0;

	counters->interval_ms = interval_ms;
	return interval_ms;
}

void apmu_poll_counters(struct apmu_chore *chore)
{
	struct apmu_counters *counters = container_of(chore, struct apmu_counters, poll);
	unsigned int index, interval_ms = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&counters->lock, flags);
	for_each_set_bit(index, &counters->shared, APMU_NR_COUNTERS) {
		apmu_poll_counter(counters, index);
		interval_ms = min_not_zero(interval_ms, apmu_poll_interval_ms(counters, index));
	}
	counters->interval_ms = interval_ms;
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	if (interval_ms)
		apmu_chore_schedule(chore, interval_ms * NSEC_PER_MSEC);
}

u64 apmu_claim_total(struct apmu_counters *counters, struct apmu_claim *claim)
{
	lockdep_assert_held(&counters->lock);
	if (claim->revoked)
		return claim->base;
	if (counters->shared & BIT(claim->index) || claim->overflow)
		return apmu_poll_counter(counters, claim->index) - claim->base;

	return apmu_counter_read(claim) & APMU_COUNT_VALUE;
}

u64 apmu_counter_total(struct apmu_claim *claim)
{
	struct apmu_counters *counters = claim->apmu->counters;
	unsigned long flags;
	u64 total;

	raw_spin_lock_irqsave(&counters->lock, flags);
	total = apmu_claim_total(counters, claim);
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	return total;
}
