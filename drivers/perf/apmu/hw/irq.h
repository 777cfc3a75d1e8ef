/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters' interrupts, each kept on its CPU across hotplug. */
#ifndef APMU_IRQ_H
#define APMU_IRQ_H

#include <linux/interrupt.h>

#include "counter/counter.h"

/* Writing a PLIC enable word clears the others (S1), and counters 0-3 are in another. */
#define APMU_FIRST_IRQ_COUNTER	4

#define APMU_IRQ_HOUSEKEEPING	(-1)

int apmu_irqs_init(struct apmu *apmu);
void apmu_irqs_set_online(struct apmu *apmu, unsigned int cpu, bool online);

/**
 * apmu_irq_request() - take the interrupt of a counter
 * @claim: made with APMU_CLAIM_IRQ; its owner names the interrupt
 * @cpu: the only CPU that may run @handler: while it is offline, the interrupt
 *       is disabled. APMU_IRQ_HOUSEKEEPING follows &apmu.cpu instead.
 * @handler: runs in hard interrupt context, on PREEMPT_RT too. The line is high
 *           while APMU_COUNT_OVERFLOW is set, so clear that before returning.
 *           The PLIC can deliver a request whose line has already dropped.
 * @data: for @handler
 *
 * Context: sleeps. It does not take the CPU hotplug lock, and works with or
 * without it held.
 * Return: 0 or a negative error number.
 */
int apmu_irq_request(struct apmu_claim *claim, int cpu, irq_handler_t handler, void *data);

/* Waits for a running handler. Call it before apmu_counter_put(). */
void apmu_irq_free(struct apmu_claim *claim);

#endif /* APMU_IRQ_H */
