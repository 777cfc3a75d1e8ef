// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling for the policies' records. An interrupt would cost some CPU the
 * interrupts of every other device (S1), and not every devicetree gives one.
 *
 * Polling happens only while a reader sleeps, and slows down while nothing comes.
 */
#include "internal.h"

/* In cycles, so that polling takes the same share of a CPU at every clock. */
#define SHORTEST_INTERVAL	100000U

static void apmu_pe_wake_readers(struct irq_work *work)
{
	wake_up_interruptible_all(&container_of(work, struct apmu_pe, wake_readers)->readers);
}

static void apmu_pe_poll_mailbox(struct apmu_chore *chore)
{
	struct apmu_pe *pe = container_of(chore, struct apmu_pe, mailbox);
	struct apmu_pe_waiter *waiter, *next;
	u32 soonest = U32_MAX;

	raw_spin_lock(&pe->lock);
	list_for_each_entry_safe(waiter, next, &pe->waiters, node) {
		/* A reader joins the queue before it starts to wait, which takes the lock. */
		if (!waitqueue_active(&pe->readers)) {
			list_del_init(&waiter->node);
		} else if (apmu_pe_get(pe, waiter->offset) != waiter->seen) {
			list_del_init(&waiter->node);
			irq_work_queue(&pe->wake_readers);
		} else {
			waiter->interval = min(2 * waiter->interval, waiter->patience);
			soonest = min(soonest, max(waiter->interval, SHORTEST_INTERVAL));
		}
	}

	if (pe->state == APMU_PE_RUNNING) {
		apmu_pe_note_evictions(pe);
		if (soonest != U32_MAX)
			apmu_chore_schedule(chore, apmu_cycles_to_ns(pe->apmu, soonest));
	}
	raw_spin_unlock(&pe->lock);
}

void apmu_pe_wait_start(struct apmu_pe *pe, struct apmu_pe_waiter *waiter, u32 offset,
			u32 patience)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pe->lock, flags);
	if (pe->state == APMU_PE_RUNNING && list_empty(&waiter->node)) {
		waiter->offset = offset;
		waiter->patience = patience;
		waiter->seen = apmu_pe_get(pe, offset);
		waiter->interval = SHORTEST_INTERVAL;
		list_add(&waiter->node, &pe->waiters);
		apmu_chore_schedule(&pe->mailbox, apmu_cycles_to_ns(pe->apmu, waiter->interval));
	}
	raw_spin_unlock_irqrestore(&pe->lock, flags);
}

void apmu_pe_wait_cancel(struct apmu_pe *pe, struct apmu_pe_waiter *waiter)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pe->lock, flags);
	list_del_init(&waiter->node);
	raw_spin_unlock_irqrestore(&pe->lock, flags);
}

void apmu_pe_mailbox_init(struct apmu_pe *pe)
{
	INIT_LIST_HEAD(&pe->waiters);
	init_waitqueue_head(&pe->readers);
	init_irq_work(&pe->wake_readers, apmu_pe_wake_readers);
	apmu_chore_init(pe->apmu, &pe->mailbox, apmu_pe_poll_mailbox);
}
