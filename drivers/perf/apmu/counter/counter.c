// SPDX-License-Identifier: GPL-2.0-only
/*
 * The 32 counters.
 *
 * Writing a live counter loses events and can hang the bus (E3), so a shared
 * one is programmed once and from then on only read. Its 31 bits are widened to
 * 64 by adding up differences, on a timer that outruns a wrap.
 */
#include <linux/device.h>
#include <linux/spinlock.h>

#include "counter.h"

#define POLL_INTERVAL_MS	100
/* Enough for packets of one port, at up to 1 GHz. The timer's own misses slow other CPUs. */
#define SLOW_POLL_INTERVAL_MS	1000

/**
 * struct apmu_counter - one counter
 * @claims: its users; empty while it is free
 * @selector: what they asked it to count
 * @shared: others may join them
 * @slot: the EVU slot that it holds, if @selector has an evu_code
 * @last: a shared counter's COUNT when it was last read
 * @total: the sum of the differences between those readings
 */
struct apmu_counter {
	struct list_head claims;
	struct apmu_selector selector;
	bool shared;
	u8 slot;
	u32 last;
	u64 total;
};

/**
 * struct apmu_counters - all counters
 * @apmu: the device
 * @lock: protects all of this, the counters' SEL and INFO, and the EVUs' slots.
 *        A tracepoint's sample can read an event, so start no timer and send no
 *        IPI under it.
 * @shared: a bit for each counter that is in use and shared
 * @interval_ms: within which @poll is due, or 0
 * @poll: reads the shared counters
 * @counter: by number
 */
struct apmu_counters {
	struct apmu *apmu;
	raw_spinlock_t lock;
	unsigned long shared;
	unsigned int interval_ms;
	struct apmu_chore poll;
	struct apmu_counter counter[APMU_NR_COUNTERS];
};

static const struct apmu_selector select_nothing;

static bool may_share(const struct apmu_selector *selector, unsigned int flags)
{
	return selector->sel && !apmu_info_is_max(selector->info) &&
	       !(flags & (APMU_CLAIM_PRIVATE | APMU_CLAIM_IRQ));
}

static unsigned int selector_port(const struct apmu_selector *selector)
{
	return FIELD_GET(APMU_SEL_PORT, selector->sel);
}

static u64 update_total(struct apmu_counters *counters, unsigned int index)
{
	struct apmu_counter *counter = &counters->counter[index];
	u32 now = readl_relaxed(apmu_counter_regs(counters->apmu, index) + APMU_COUNT);

	counter->total += (now - counter->last) & APMU_COUNT_VALUE;
	counter->last = now;

	return counter->total;
}

static unsigned int poll_interval_ms(const struct apmu_counter *counter)
{
	bool one_port = FIELD_GET(APMU_SEL_PORT_MASK, counter->selector.sel) == APMU_PACKET_FIELD;

	return one_port && !counter->selector.info ? SLOW_POLL_INTERVAL_MS : POLL_INTERVAL_MS;
}

/* Returns whether the timer needs a kick. */
static bool poll_within(struct apmu_counters *counters, unsigned int interval_ms)
{
	if (counters->interval_ms && counters->interval_ms <= interval_ms)
		return false;

	counters->interval_ms = interval_ms;
	return true;
}

static void poll_counters(struct apmu_chore *chore)
{
	struct apmu_counters *counters = container_of(chore, struct apmu_counters, poll);
	unsigned int index, interval_ms = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&counters->lock, flags);
	for_each_set_bit(index, &counters->shared, APMU_NR_COUNTERS) {
		update_total(counters, index);
		interval_ms = min_not_zero(interval_ms,
					   poll_interval_ms(&counters->counter[index]));
	}
	counters->interval_ms = interval_ms;
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	if (interval_ms)
		apmu_chore_schedule(chore, interval_ms * NSEC_PER_MSEC);
}

static void put_slot(struct apmu *apmu, struct apmu_counter *counter)
{
	if (counter->selector.evu_code)
		apmu_evu_slot_put(&apmu->units[selector_port(&counter->selector)], counter->slot);
}

/* Makes @claim's counter count @selector instead of what it counts now. */
static int program(struct apmu *apmu, struct apmu_claim *claim,
		   const struct apmu_selector *selector)
{
	struct apmu_counter *counter = &apmu->counters->counter[claim->index];
	u32 irq_enable = claim->flags & APMU_CLAIM_IRQ ? APMU_INFO_IRQ_ENABLE : 0;
	u32 sel = selector->sel;
	int slot = 0;

	if (selector->evu_code) {
		slot = apmu_evu_slot_get(&apmu->units[selector_port(selector)], selector->evu_code);
		if (slot < 0)
			return slot;
		sel |= FIELD_PREP(APMU_SEL_EVENT, BIT(slot)) |
		       FIELD_PREP(APMU_SEL_EVENT_MASK, BIT(slot));
	}

	if (counter->selector.sel)
		apmu_counter_pause(claim);
	put_slot(apmu, counter);
	counter->selector = *selector;
	counter->slot = slot;

	claim->sel = sel;
	writel_relaxed(selector->info | irq_enable, claim->regs + APMU_INFO);
	apmu_counter_resume(claim);

	return 0;
}

static int find_shared(struct apmu_counters *counters, const struct apmu_selector *selector)
{
	unsigned int index;

	for_each_set_bit(index, &counters->shared, APMU_NR_COUNTERS)
		if (apmu_same_selector(&counters->counter[index].selector, selector))
			return index;

	return -ENOENT;
}

/* From the bottom, so that the counters that cannot interrupt go first. */
static int find_free(struct apmu_counters *counters, unsigned int flags)
{
	int index = flags & APMU_CLAIM_IRQ ? APMU_FIRST_IRQ_COUNTER : 0;

	for (; index < APMU_NR_COUNTERS; index++)
		if (list_empty(&counters->counter[index].claims))
			return index;

	return -ENOSPC;
}

static int claim_counter(struct apmu *apmu, struct apmu_claim *claim,
			 const struct apmu_selector *selector)
{
	struct apmu_counters *counters = apmu->counters;
	bool shared = may_share(selector, claim->flags);
	int index = shared ? find_shared(counters, selector) : -ENOENT;
	struct apmu_counter *counter;

	if (index < 0)
		index = find_free(counters, claim->flags);
	if (index < 0)
		return index;

	counter = &counters->counter[index];
	claim->index = index;
	claim->regs = apmu_counter_regs(apmu, index);
	if (shared)
		claim->base = update_total(counters, index);
	else
		apmu_doorbell_write(claim, 0);

	if (list_empty(&counter->claims)) {
		int err = program(apmu, claim, selector);

		if (err)
			return err;
		counter->shared = shared;
		__assign_bit(index, &counters->shared, shared);
	}

	list_add_tail(&claim->node, &counter->claims);
	claim->apmu = apmu;

	return 0;
}

int apmu_counter_get(struct apmu *apmu, struct apmu_claim *claim,
		     const struct apmu_selector *selector, unsigned int flags, const char *owner)
{
	struct apmu_counters *counters = apmu->counters;
	unsigned long irq_flags;
	bool kick = false;
	int err;

	*claim = (struct apmu_claim){ .flags = flags, .owner = owner };

	raw_spin_lock_irqsave(&counters->lock, irq_flags);
	err = claim_counter(apmu, claim, selector ?: &select_nothing);
	if (!err && counters->counter[claim->index].shared)
		kick = poll_within(counters, poll_interval_ms(&counters->counter[claim->index]));
	raw_spin_unlock_irqrestore(&counters->lock, irq_flags);

	if (kick)
		apmu_chore_schedule(&counters->poll, POLL_INTERVAL_MS * NSEC_PER_MSEC);

	return err;
}

static void free_counter(struct apmu *apmu, struct apmu_claim *last_claim)
{
	struct apmu_counter *counter = &apmu->counters->counter[last_claim->index];

	apmu_counter_pause(last_claim);
	if (last_claim->flags & APMU_CLAIM_IRQ)
		apmu_counter_silence(apmu, last_claim->index);
	put_slot(apmu, counter);
	counter->selector = select_nothing;
	__clear_bit(last_claim->index, &apmu->counters->shared);
}

void apmu_counter_put(struct apmu_claim *claim)
{
	struct apmu *apmu = claim->apmu;
	unsigned long flags;

	if (!apmu)
		return;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	claim->apmu = NULL;
	list_del(&claim->node);
	if (list_empty(&apmu->counters->counter[claim->index].claims))
		free_counter(apmu, claim);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);
}

u64 apmu_counter_total(struct apmu_claim *claim)
{
	struct apmu_counters *counters = claim->apmu->counters;
	unsigned long flags;
	u64 total;

	if (!counters->counter[claim->index].shared)
		return apmu_counter_read(claim) & APMU_COUNT_VALUE;

	raw_spin_lock_irqsave(&counters->lock, flags);
	total = update_total(counters, claim->index);
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	return total - claim->base;
}

int apmu_counter_select(struct apmu_claim *claim, const struct apmu_selector *selector)
{
	struct apmu *apmu = claim->apmu;
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	err = program(apmu, claim, selector ?: &select_nothing);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return err;
}

int apmu_slot_reserve(struct apmu *apmu, struct apmu_unit *evu, u8 code)
{
	unsigned long flags;
	int slot;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	slot = apmu_evu_slot_get(evu, code);
	if (slot >= 0)
		evu->slots[slot].reserved++;
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return slot;
}

void apmu_slot_unreserve(struct apmu *apmu, struct apmu_unit *evu, unsigned int slot)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	evu->slots[slot].reserved--;
	apmu_evu_slot_put(evu, slot);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);
}

unsigned int apmu_counters_free(struct apmu *apmu)
{
	unsigned int free = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	for (int i = 0; i < APMU_NR_COUNTERS; i++)
		free += list_empty(&apmu->counters->counter[i].claims);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return free;
}

static struct apmu_claim *first_claim_of(struct apmu_counter *counter, const char *owner)
{
	struct apmu_claim *claim;

	list_for_each_entry(claim, &counter->claims, node)
		if (!strcmp(claim->owner, owner))
			return claim;

	return NULL;
}

unsigned int apmu_counter_users(struct apmu *apmu, unsigned int index)
{
	struct apmu_claim *claim;
	unsigned int users = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	list_for_each_entry(claim, &apmu->counters->counter[index].claims, node)
		users++;
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return users;
}

int apmu_counter_owners(struct apmu *apmu, unsigned int index, char *buf, size_t size)
{
	struct apmu_counter *counter = &apmu->counters->counter[index];
	int length = scnprintf(buf, size, "%s", "");
	struct apmu_claim *claim;
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	list_for_each_entry(claim, &counter->claims, node)
		if (claim == first_claim_of(counter, claim->owner))
			length += scnprintf(buf + length, size - length, "%s%s",
					    length ? ", " : "", claim->owner);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	return length;
}

/* How many counters @claim's owner holds, or 0 if @claim is not the first of its claims. */
static unsigned int tally_owner(struct apmu_counters *counters, struct apmu_claim *claim)
{
	unsigned int held = 0;

	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		struct apmu_claim *found = first_claim_of(&counters->counter[i], claim->owner);

		if (found && !held++ && found != claim)
			return 0;
	}

	return held;
}

int apmu_counters_owners(struct apmu *apmu, char *buf, size_t size)
{
	struct apmu_counters *counters = apmu->counters;
	struct apmu_claim *claim;
	unsigned long flags;
	int length = 0;

	raw_spin_lock_irqsave(&counters->lock, flags);
	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		list_for_each_entry(claim, &counters->counter[i].claims, node) {
			unsigned int held = tally_owner(counters, claim);

			if (held)
				length += scnprintf(buf + length, size - length, "%s%s (%u)",
						    length ? ", " : "", claim->owner, held);
		}
	}
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	return length ?: scnprintf(buf, size, "nobody");
}

static bool outlasts_multiplexing(struct apmu_counter *counter)
{
	struct apmu_claim *claim;

	list_for_each_entry(claim, &counter->claims, node)
		if (!(claim->flags & APMU_CLAIM_MULTIPLEXED))
			return true;

	return false;
}

static void plan_counter(struct apmu_plan *plan, const struct apmu_selector *selector, bool shared)
{
	plan->counters[plan->nr].selector = *selector;
	plan->counters[plan->nr++].shared = shared;
	plan->evu_codes[selector_port(selector)] |= BIT(selector->evu_code);
}

void apmu_plan_init(struct apmu *apmu, struct apmu_plan *plan)
{
	unsigned long flags;

	memset(plan, 0, sizeof(*plan));

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		struct apmu_counter *counter = &apmu->counters->counter[i];

		if (outlasts_multiplexing(counter))
			plan_counter(plan, &counter->selector, counter->shared);
	}

	for (int port = 1; port <= APMU_MAX_PORTS; port++)
		for (int slot = 0; slot < APMU_EVU_NR_SLOTS; slot++)
			if (apmu->units[port].slots[slot].reserved)
				plan->evu_codes[port] |= BIT(apmu->units[port].slots[slot].code);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);
}

int apmu_plan_add(struct apmu_plan *plan, const struct apmu_selector *selector, unsigned int flags)
{
	u32 evu_codes = plan->evu_codes[selector_port(selector)] | BIT(selector->evu_code);
	bool shared = may_share(selector, flags);

	for (int i = 0; shared && i < plan->nr; i++)
		if (plan->counters[i].shared &&
		    apmu_same_selector(&plan->counters[i].selector, selector))
			return 0;

	if (plan->nr == APMU_NR_COUNTERS)
		return -ENOSPC;
	if (hweight32(evu_codes & APMU_EVU_CODES) > APMU_EVU_NR_SLOTS)
		return -EBUSY;

	plan_counter(plan, selector, shared);
	return 0;
}

static void counters_exit(void *data)
{
	struct apmu_counters *counters = data;

	apmu_chore_cancel(&counters->poll);
}

int apmu_counters_init(struct apmu *apmu)
{
	struct apmu_counters *counters = devm_kzalloc(apmu->dev, sizeof(*counters), GFP_KERNEL);

	if (!counters)
		return -ENOMEM;

	counters->apmu = apmu;
	raw_spin_lock_init(&counters->lock);
	apmu_chore_init(apmu, &counters->poll, poll_counters);
	for (int i = 0; i < APMU_NR_COUNTERS; i++)
		INIT_LIST_HEAD(&counters->counter[i].claims);
	apmu->counters = counters;

	return devm_add_action_or_reset(apmu->dev, counters_exit, counters);
}
