/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sharing the interrupt controller, the PLIC, with other devices.
 *
 * Each CPU has a word of enable bits for each 32 interrupts, and writing one word clears
 * its others (S1). A rival is a device's interrupt in another word than the APMU's. No CPU
 * can take both a rival and the APMU's interrupts.
 *
 * Only irq.c uses this, and it serialises changes.
 */
#ifndef APMU_PLIC_H
#define APMU_PLIC_H

#include <linux/bitmap.h>
#include <linux/cpumask.h>

#define APMU_PLIC_SOURCES	1024

/**
 * struct apmu_plic - the interrupt controller
 * @domain: its interrupts
 * @word: the enable word that holds the APMU's
 * @rivals: the mapped sources in other words, as apmu_plic_find_rivals() last saw them
 */
struct apmu_plic {
	struct irq_domain *domain;
	unsigned long word;
	DECLARE_BITMAP(rivals, APMU_PLIC_SOURCES);
};

/* Take @irq as one of the APMU's. Returns false if it is not in the same word as the others. */
bool apmu_plic_adopt(struct apmu_plic *plic, unsigned int irq);

void apmu_plic_find_rivals(struct apmu_plic *plic);
/* Whether a rival interrupts @cpu. This may be called from any context. */
bool apmu_plic_is_taken(const struct apmu_plic *plic, unsigned int cpu);
/* Enable the rivals on @cpu again, in case a write to the APMU's word has cleared them. */
void apmu_plic_restore_rivals(const struct apmu_plic *plic, unsigned int cpu);

/* Keep Linux from writing the enable word of the CPU that @irq was last sent to. */
void apmu_plic_forget_cpu(unsigned int irq);
/* Mask @irq by its priority, which leaves the enable words alone. */
void apmu_plic_set_masked(unsigned int irq, bool masked);

#endif /* APMU_PLIC_H */
