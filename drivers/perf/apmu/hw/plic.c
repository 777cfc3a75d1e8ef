// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing the PLIC with other devices.
 *
 * On this SoC, writing one of a hart's enable words clears its others (S1). So a
 * hart can serve the APMU's word or another, never both. An interrupt in another
 * word is called a rival here. Linux's PLIC driver does not know the erratum, and
 * writes a word whenever an interrupt is enabled, disabled, freed or moved.
 */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdesc.h>
#include <linux/irqdomain.h>
#include <linux/rcupdate.h>

#include "plic.h"

#define APMU_PLIC_WORD(source)	((source) / 32)

bool apmu_plic_adopt(struct apmu_plic *plic, unsigned int irq)
{
	struct irq_data *data = irq_get_irq_data(irq);

	/* A write to smp_affinity would clear a word even while nobody has requested @irq. */
	irq_set_status_flags(irq, IRQ_NO_BALANCING);
	/*
	 * Linux would take it for an edge, and replay one that came while it was disabled. That
	 * happens on any CPU, and its end writes that CPU's word.
	 */
	irq_set_status_flags(irq, IRQ_LEVEL);
	if (!plic->domain) {
		plic->domain = data->domain;
		plic->word = APMU_PLIC_WORD(data->hwirq);
	}

	return data->domain == plic->domain && APMU_PLIC_WORD(data->hwirq) == plic->word;
}

void apmu_plic_find_rivals(struct apmu_plic *plic)
{
	unsigned int sources = min_t(irq_hw_number_t, plic->domain->hwirq_max, APMU_PLIC_SOURCES);

	for (unsigned int source = 0; source < sources; source++)
		if (APMU_PLIC_WORD(source) != plic->word &&
		    test_bit(source, plic->rivals) != !!irq_find_mapping(plic->domain, source))
			change_bit(source, plic->rivals);
}

static struct irq_desc *apmu_plic_rival_on(const struct apmu_plic *plic, unsigned int source,
					   unsigned int cpu)
{
	struct irq_desc *desc = irq_resolve_mapping(plic->domain, source);

	if (desc && cpumask_test_cpu(cpu, irq_data_get_effective_affinity_mask(&desc->irq_data)))
		return desc;

	return NULL;
}

/* A rival counts as soon as it is mapped, since requesting it will write its word. */
bool apmu_plic_is_taken(const struct apmu_plic *plic, unsigned int cpu)
{
	unsigned int source;
	bool taken = false;

	rcu_read_lock();
	for_each_set_bit(source, plic->rivals, APMU_PLIC_SOURCES)
		taken = taken || apmu_plic_rival_on(plic, source, cpu);
	rcu_read_unlock();

	return taken;
}

void apmu_plic_restore_rivals(const struct apmu_plic *plic, unsigned int cpu)
{
	unsigned int source;

	rcu_read_lock();
	for_each_set_bit(source, plic->rivals, APMU_PLIC_SOURCES) {
		struct irq_desc *desc = apmu_plic_rival_on(plic, source, cpu);
		struct irq_data *data;

		if (!desc)
			continue;

		data = &desc->irq_data;
		raw_spin_lock_irq(&desc->lock);
		if (!irqd_irq_disabled(data) && data->chip->irq_enable) {
			data->chip->irq_enable(data);
			if (irqd_irq_masked(data))
				data->chip->irq_mask(data);
		}
		raw_spin_unlock_irq(&desc->lock);
	}
	rcu_read_unlock();
}

/*
 * The PLIC driver writes the word of each CPU in the effective affinity, even to
 * move a disabled interrupt. Mapping one puts the first online CPU there, which
 * is where the console interrupts.
 */
void apmu_plic_forget_cpu(unsigned int irq)
{
	struct irq_data *data = irq_get_irq_data(irq);
	struct irq_desc *desc = irq_data_to_desc(data);

	raw_spin_lock_irq(&desc->lock);
	irq_data_update_effective_affinity(data, cpu_none_mask);
	raw_spin_unlock_irq(&desc->lock);
}

void apmu_plic_set_masked(unsigned int irq, bool masked)
{
	struct irq_data *data = irq_get_irq_data(irq);

	if (masked)
		data->chip->irq_mask(data);
	else
		data->chip->irq_unmask(data);
}
