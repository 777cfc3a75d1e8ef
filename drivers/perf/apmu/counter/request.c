// SPDX-License-Identifier: GPL-2.0-only
/*
 * Other layers' requests for counters and EVU slots. A firm request takes what it
 * needs from perf, and a work item then shares out the rest again.
 */
#include <linux/apmu.h>
#include <linux/device.h>
#include <linux/smp.h>

#include "internal.h"

static int apmu_claim_make(struct apmu_counters *counters, struct apmu_claim *claim,
			   const struct apmu_selector *selector)
{
	unsigned int poll_ms = 0;
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&counters->lock, flags);
	if (claim->flags & APMU_CLAIM_MULTIPLEXED) {
		claim->cpu = smp_processor_id();
		err = apmu_claim_try(counters, claim, selector);
		if (err)
			cpumask_set_cpu(claim->cpu, &counters->short_cpus);
	} else {
		err = apmu_claim_take(counters, claim, selector);
	}
	if (!err)
		poll_ms = apmu_poll_start(counters, claim->index);
	raw_spin_unlock_irqrestore(&counters->lock, flags);

	if (poll_ms)
		apmu_chore_schedule(&counters->poll, poll_ms * NSEC_PER_MSEC);

	return err;
}

int apmu_counter_get(struct apmu *apmu, struct apmu_claim *claim,
		     const struct apmu_selector *selector, unsigned int flags, const char *owner)
{
	struct apmu_counters *counters = apmu->counters;
	int err;

	*claim = (struct apmu_claim){ .flags = flags, .owner = owner };
	if (!selector)
		selector = &apmu_select_nothing;
	if (flags & APMU_CLAIM_MULTIPLEXED)
		return apmu_claim_make(counters, claim, selector);

	mutex_lock(&counters->take_lock);
	err = apmu_claim_make(counters, claim, selector);
	/* It may have taken a counter that the alarms had left for counting. */
	counters->revoked |= !err && counters->routed;
	apmu_revoke_finish(counters);
	mutex_unlock(&counters->take_lock);

	return err;
}

void apmu_counter_put(struct apmu_claim *claim)
{
	struct apmu *apmu = claim->apmu;

	if (!apmu)
		return;

	apmu_claim_drop(apmu->counters, claim);
	if (!(claim->flags & APMU_CLAIM_MULTIPLEXED))
		apmu_counters_offer(apmu->counters);
}

int apmu_slot_reserve(struct apmu *apmu, struct apmu_unit *evu, u8 code)
{
	struct apmu_counters *counters = apmu->counters;
	int slot;

	guard(mutex)(&counters->take_lock);
	raw_spin_lock_irq(&counters->lock);
	do {
		slot = apmu_evu_slot_get(evu, code);
	} while (slot < 0 && apmu_revoke_slot(counters, evu->port));
	if (slot >= 0)
		evu->slots[slot].reserved++;
	raw_spin_unlock_irq(&counters->lock);
	apmu_revoke_finish(counters);

	return slot;
}

void apmu_slot_unreserve(struct apmu *apmu, struct apmu_unit *evu, unsigned int slot)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&apmu->counters->lock, flags);
	evu->slots[slot].reserved--;
	apmu_evu_slot_put(evu, slot);
	raw_spin_unlock_irqrestore(&apmu->counters->lock, flags);

	apmu_counters_offer(apmu->counters);
}

static void apmu_counters_settle(struct work_struct *work)
{
	struct apmu_counters *counters = container_of(work, struct apmu_counters, settle);
	void (*reschedule)(struct apmu *apmu, unsigned int cpu);
	char why[APMU_TEXT_SIZE];
	unsigned int cpu;

	mutex_lock(&counters->take_lock);
	if (IS_ENABLED(CONFIG_APMU_SAMPLING))
		apmu_alarms_balance(counters, why);
	reschedule = counters->reschedule;
	mutex_unlock(&counters->take_lock);

	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, &counters->short_cpus) && reschedule)
			reschedule(counters->apmu, cpu);
}

void apmu_counters_set_listener(struct apmu *apmu,
				void (*reschedule)(struct apmu *apmu, unsigned int cpu))
{
	struct apmu_counters *counters = apmu->counters;

	mutex_lock(&counters->take_lock);
	counters->reschedule = reschedule;
	mutex_unlock(&counters->take_lock);
	flush_work(&counters->settle);
}

static void apmu_counters_exit(void *data)
{
	struct apmu_counters *counters = data;

	cancel_work_sync(&counters->settle);
	apmu_chore_cancel(&counters->poll);
}

int apmu_counters_init(struct apmu *apmu)
{
	struct apmu_counters *counters;

	counters = devm_kzalloc(apmu->dev, struct_size(counters, alarms, nr_cpu_ids), GFP_KERNEL);
	if (!counters)
		return -ENOMEM;

	counters->apmu = apmu;
	mutex_init(&counters->take_lock);
	INIT_WORK(&counters->settle, apmu_counters_settle);
	raw_spin_lock_init(&counters->lock);
	apmu_chore_init(apmu, &counters->poll, apmu_poll_counters);
	for (int i = 0; i < APMU_NR_COUNTERS; i++)
		INIT_LIST_HEAD(&counters->counter[i].claims);
	apmu->counters = counters;

	return devm_add_action_or_reset(apmu->dev, apmu_counters_exit, counters);
}
