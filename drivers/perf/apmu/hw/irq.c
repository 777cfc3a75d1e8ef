// SPDX-License-Identifier: GPL-2.0-only
/* The counters' interrupts, each kept on its CPU across hotplug. */
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/platform_device.h>

#include "irq.h"

/**
 * struct apmu_line - one counter's interrupt
 * @irq: its Linux number
 * @requested: it has a handler
 * @data: for that handler
 * @wanted: the CPU that its owner asked for, or APMU_IRQ_HOUSEKEEPING
 * @routed: the CPU that it is enabled on, or nr_cpu_ids
 */
struct apmu_line {
	int irq;
	bool requested;
	void *data;
	int wanted;
	unsigned int routed;
};

/**
 * struct apmu_irqs - all interrupts
 * @lock: protects all of this
 * @online: the CPUs that may take interrupts; one leaves it before cpu_online_mask
 * @line: by counter
 */
struct apmu_irqs {
	struct mutex lock;	/* taken inside CPU hotplug */
	struct cpumask online;
	struct apmu_line line[APMU_NR_COUNTERS];
};

static int route(struct apmu *apmu, struct apmu_line *line)
{
	unsigned int cpu = line->wanted == APMU_IRQ_HOUSEKEEPING ? READ_ONCE(apmu->cpu) :
								   line->wanted;
	int err;

	if (!cpumask_test_cpu(cpu, &apmu->irqs->online))
		cpu = nr_cpu_ids;
	if (cpu == line->routed)
		return 0;

	if (line->routed < nr_cpu_ids)
		disable_irq(line->irq);
	line->routed = nr_cpu_ids;
	if (cpu == nr_cpu_ids)
		return 0;

	err = irq_set_affinity(line->irq, cpumask_of(cpu));
	if (err) {
		dev_err(apmu->dev, "cannot send IRQ %d to CPU %u: %d\n", line->irq, cpu, err);
		return err;
	}
	line->routed = cpu;
	enable_irq(line->irq);

	return 0;
}

void apmu_irqs_set_online(struct apmu *apmu, unsigned int cpu, bool online)
{
	struct apmu_irqs *irqs = apmu->irqs;

	guard(mutex)(&irqs->lock);
	__assign_bit(cpu, cpumask_bits(&irqs->online), online);
	for (int i = APMU_FIRST_IRQ_COUNTER; i < APMU_NR_COUNTERS; i++)
		if (irqs->line[i].requested)
			route(apmu, &irqs->line[i]);
}

int apmu_irq_request(struct apmu_claim *claim, int cpu, irq_handler_t handler, void *data)
{
	struct apmu_irqs *irqs = claim->apmu->irqs;
	struct apmu_line *line = &irqs->line[claim->index];
	int err;

	guard(mutex)(&irqs->lock);
	err = request_irq(line->irq, handler, IRQF_NO_THREAD | IRQF_NOBALANCING | IRQF_NO_AUTOEN,
			  claim->owner, data);
	if (err)
		return err;

	line->data = data;
	line->wanted = cpu;
	line->routed = nr_cpu_ids;
	err = route(claim->apmu, line);
	if (err)
		free_irq(line->irq, data);
	line->requested = !err;

	return err;
}

void apmu_irq_free(struct apmu_claim *claim)
{
	struct apmu_irqs *irqs = claim->apmu->irqs;
	struct apmu_line *line = &irqs->line[claim->index];

	guard(mutex)(&irqs->lock);
	free_irq(line->irq, line->data);
	line->requested = false;
}

int apmu_irqs_init(struct apmu *apmu)
{
	struct apmu_irqs *irqs = devm_kzalloc(apmu->dev, sizeof(*irqs), GFP_KERNEL);

	if (!irqs)
		return -ENOMEM;

	/* Merely mapping an interrupt can write its PLIC enable word, so skip the first (S1). */
	for (int i = APMU_FIRST_IRQ_COUNTER; i < APMU_NR_COUNTERS; i++) {
		int irq = platform_get_irq_optional(to_platform_device(apmu->dev), i);

		if (irq < 0)
			return dev_err_probe(apmu->dev, irq,
					     "interrupts has no usable entry for counter %d\n", i);
		for (int other = APMU_FIRST_IRQ_COUNTER; other < i; other++)
			if (irqs->line[other].irq == irq)
				return dev_err_probe(apmu->dev, -EINVAL,
						     "interrupts gives counters %d and %d one line\n",
						     other, i);
		irqs->line[i].irq = irq;
	}

	mutex_init(&irqs->lock);
	apmu->irqs = irqs;

	return 0;
}
