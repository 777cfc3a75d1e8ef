// SPDX-License-Identifier: GPL-2.0-only
/*
 * The counters' interrupts, each of which is meant for one CPU.
 *
 * A CPU that other devices interrupt cannot take ours (see plic.c). Its lines
 * are sent to another CPU, their host, which passes each on by IPI. Devices can
 * be moved onto a host at any time, so a chore watches for that and has the
 * lines moved away. While no CPU can be a host, that chore polls them.
 */
#include <linux/interrupt.h>
#include <linux/mutex.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "hw.h"
#include "plic.h"
#include "refuse.h"

#define APMU_IRQ_WATCH_NS	(16 * NSEC_PER_MSEC)
/* After this long without an interrupt, the watch slows down to APMU_QUIET_CHORE_NS. */
#define APMU_IRQ_QUIET_AFTER	(HZ / 4)
#define APMU_IRQ_POLL_NS	NSEC_PER_MSEC

/**
 * struct apmu_line - one counter's interrupt
 * @irq: its Linux number
 * @count: the counter's COUNT register
 * @handler: its owner's
 * @data: for @handler
 * @cpu: where @handler must run
 * @host: the CPU that the PLIC sends it to, or nr_cpu_ids while it is disabled
 * @ipi: runs @handler on @cpu
 * @ipi_busy: bit 0 is set while @ipi is on its way, and while the line has no owner
 * @arrived: the PLIC has delivered it since the chore last looked
 */
struct apmu_line {
	int irq;
	void __iomem *count;
	void (*handler)(void *data);
	void *data;
	unsigned int cpu;
	unsigned int host;
	call_single_data_t ipi;
	unsigned long ipi_busy;
	bool arrived;
};

/**
 * struct apmu_irqs - all interrupts
 * @watch: looks for lines that cannot interrupt
 * @last_busy: when @watch last saw that a line had risen, in jiffies
 * @repair: routes the lines anew
 * @lock: guards changes to what follows; @watch reads it without
 * @plic: who else interrupts which CPU; its domain is NULL if we have no interrupts
 * @online: the CPUs that may take interrupts; one leaves it before cpu_online_mask
 * @requested: the lines that have an owner
 * @line: by counter
 */
struct apmu_irqs {
	struct apmu_chore watch;
	unsigned long last_busy;
	struct work_struct repair;
	struct mutex lock;	/* guards what follows */
	struct apmu_plic plic;
	struct cpumask online;
	unsigned long requested;
	struct apmu_line line[APMU_NR_COUNTERS];
};

#define for_each_line(index, irqs)	\
	for_each_set_bit(index, &(irqs)->requested, APMU_NR_COUNTERS)

static bool apmu_line_is_high(const struct apmu_line *line)
{
	return readl_relaxed(line->count) & APMU_COUNT_OVERFLOW;
}

static void apmu_line_forwarded(void *data)
{
	struct apmu_line *line = data;
	unsigned int irq = line->irq;

	line->handler(line->data);
	clear_bit_unlock(0, &line->ipi_busy);
	/* A host that masks the line and then finds the bit set relies on this unmasking. */
	mb();
	apmu_plic_set_masked(irq, false);
}

static void apmu_line_forward(struct apmu_line *line)
{
	if (test_and_set_bit(0, &line->ipi_busy))
		return;
	if (smp_call_function_single_async(line->cpu, &line->ipi))
		clear_bit_unlock(0, &line->ipi_busy);
}

static irqreturn_t apmu_line_interrupt(int irq, void *data)
{
	struct apmu_line *line = data;

	WRITE_ONCE(line->arrived, true);
	if (line->cpu == smp_processor_id()) {
		line->handler(line->data);
	} else if (apmu_line_is_high(line)) {
		/* Only the handler can lower the line, so it would interrupt us until then. */
		apmu_plic_set_masked(irq, true);
		/* Pairs with apmu_line_forwarded(). */
		mb();
		apmu_line_forward(line);
	}

	return IRQ_HANDLED;
}

static bool apmu_can_host(struct apmu_irqs *irqs, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &irqs->online) && !apmu_plic_is_taken(&irqs->plic, cpu);
}

/* Spare critical work: prefer a CPU that has a line already, and then one that is not isolated. */
static unsigned int apmu_host_merit(struct apmu_irqs *irqs, unsigned int cpu)
{
	unsigned int index, merit = apmu_cpu_is_isolated(cpu) ? 1 : 2;

	for_each_line(index, irqs)
		if (irqs->line[index].cpu == cpu)
			return merit + 2;

	return merit;
}

static unsigned int apmu_pick_host(struct apmu_irqs *irqs, unsigned int wanted)
{
	unsigned int cpu, best = nr_cpu_ids, best_merit = 0;

	if (apmu_can_host(irqs, wanted))
		return wanted;

	for_each_cpu(cpu, &irqs->online) {
		unsigned int merit = apmu_can_host(irqs, cpu) ? apmu_host_merit(irqs, cpu) : 0;

		if (merit > best_merit) {
			best = cpu;
			best_merit = merit;
		}
	}

	return best;
}

static void apmu_line_disable(struct apmu_irqs *irqs, struct apmu_line *line)
{
	unsigned int host = line->host;

	lockdep_assert_held(&irqs->lock);
	if (host < nr_cpu_ids) {
		if (apmu_plic_is_taken(&irqs->plic, host))
			apmu_plic_forget_cpu(line->irq);
		disable_irq(line->irq);
		WRITE_ONCE(line->host, nr_cpu_ids);
		/* A device may have arrived just before this write, or before a handler's end. */
		apmu_plic_restore_rivals(&irqs->plic, host);
	}
	apmu_plic_forget_cpu(line->irq);
}

static void apmu_line_route(struct apmu_irqs *irqs, struct apmu_line *line, bool anew)
{
	unsigned int host = nr_cpu_ids;

	if (cpumask_test_cpu(line->cpu, &irqs->online))
		host = apmu_pick_host(irqs, line->cpu);
	if (host == line->host && !anew)
		return;

	apmu_line_disable(irqs, line);
	if (host == nr_cpu_ids || irq_set_affinity(line->irq, cpumask_of(host)))
		return;

	enable_irq(line->irq);
	WRITE_ONCE(line->host, host);
	apmu_plic_restore_rivals(&irqs->plic, host);
}

/* With @anew, lines that stay are enabled again too: a passing device may have cleared them. */
static void apmu_irqs_route(struct apmu_irqs *irqs, bool anew)
{
	unsigned int index;

	if (!irqs->requested)
		return;

	apmu_plic_find_rivals(&irqs->plic);
	for_each_line(index, irqs)
		apmu_line_route(irqs, &irqs->line[index], anew);
}

static void apmu_irqs_repair(struct work_struct *work)
{
	struct apmu_irqs *irqs = container_of(work, struct apmu_irqs, repair);

	guard(mutex)(&irqs->lock);
	apmu_irqs_route(irqs, true);
}

static void apmu_irqs_watch(struct apmu_chore *chore)
{
	struct apmu_irqs *irqs = container_of(chore, struct apmu_irqs, watch);
	bool polling = false, misrouted = false;
	unsigned int index;

	for_each_line(index, irqs) {
		struct apmu_line *line = &irqs->line[index];
		unsigned int host = READ_ONCE(line->host);
		bool cut_off;

		if (!cpumask_test_cpu(line->cpu, &irqs->online))
			continue;

		cut_off = host == nr_cpu_ids || apmu_plic_is_taken(&irqs->plic, host);
		if ((cut_off || !READ_ONCE(line->arrived)) && apmu_line_is_high(line)) {
			apmu_line_forward(line);
			cut_off = true;
		}
		if (cut_off || READ_ONCE(line->arrived))
			irqs->last_busy = jiffies;
		WRITE_ONCE(line->arrived, false);

		polling |= cut_off;
		if (cut_off && (host < nr_cpu_ids || apmu_pick_host(irqs, line->cpu) < nr_cpu_ids))
			misrouted = true;
	}

	if (misrouted)
		queue_work(system_dfl_wq, &irqs->repair);
	if (!READ_ONCE(irqs->requested))
		return;

	if (polling)
		apmu_chore_schedule(chore, APMU_IRQ_POLL_NS);
	else if (jiffies - irqs->last_busy < APMU_IRQ_QUIET_AFTER)
		apmu_chore_schedule(chore, APMU_IRQ_WATCH_NS);
	else
		apmu_chore_schedule(chore, APMU_QUIET_CHORE_NS);
}

void apmu_irqs_set_online(struct apmu *apmu, unsigned int cpu, bool online)
{
	struct apmu_irqs *irqs = apmu->irqs;

	guard(mutex)(&irqs->lock);
	assign_bit(cpu, cpumask_bits(&irqs->online), online);
	apmu_irqs_route(irqs, false);
}

int apmu_irq_request(struct apmu *apmu, unsigned int counter, unsigned int cpu, const char *name,
		     void (*handler)(void *data), void *data, char *why)
{
	struct apmu_irqs *irqs = apmu->irqs;
	struct apmu_line *line = &irqs->line[counter];
	int err;

	if (!irqs->plic.domain)
		return apmu_refuse(why, -ENXIO,
				   "This needs an interrupt, and the devicetree gives the APMU none.");

	guard(mutex)(&irqs->lock);
	apmu_plic_find_rivals(&irqs->plic);
	if (apmu_pick_host(irqs, cpu) == nr_cpu_ids)
		return apmu_refuse(why, -EBUSY,
				   "Other devices interrupt every CPU, and the APMU's interrupt would silence them (erratum S1). Free a CPU in /proc/irq/*/smp_affinity.");

	line->handler = handler;
	line->data = data;
	line->cpu = cpu;
	line->host = nr_cpu_ids;
	apmu_plic_forget_cpu(line->irq);
	err = request_irq(line->irq, apmu_line_interrupt,
			  IRQF_NO_THREAD | IRQF_NOBALANCING | IRQF_NO_AUTOEN, name, line);
	if (err)
		return apmu_refuse(why, err, "Interrupt %d is not available: error %d.", line->irq,
				   err);

	clear_bit_unlock(0, &line->ipi_busy);
	set_bit(counter, &irqs->requested);
	apmu_irqs_route(irqs, false);
	apmu_chore_schedule(&irqs->watch, APMU_IRQ_WATCH_NS);

	return 0;
}

void apmu_irq_free(struct apmu *apmu, unsigned int counter)
{
	struct apmu_irqs *irqs = apmu->irqs;
	struct apmu_line *line = &irqs->line[counter];

	guard(mutex)(&irqs->lock);
	clear_bit(counter, &irqs->requested);
	apmu_plic_find_rivals(&irqs->plic);
	apmu_line_disable(irqs, line);
	while (test_and_set_bit(0, &line->ipi_busy))
		cpu_relax();
	free_irq(line->irq, line);
}

static int apmu_line_init(struct apmu *apmu, unsigned int counter)
{
	int irq = platform_get_irq_optional(to_platform_device(apmu->dev), counter);
	struct apmu_irqs *irqs = apmu->irqs;
	struct apmu_line *line = &irqs->line[counter];

	if (irq < 0)
		return dev_err_probe(apmu->dev, irq,
				     "interrupts has no usable entry for counter %u\n", counter);
	for (unsigned int other = APMU_FIRST_IRQ_COUNTER; other < counter; other++)
		if (irqs->line[other].irq == irq)
			return dev_err_probe(apmu->dev, -EINVAL,
					     "interrupts gives counters %u and %u one line\n",
					     other, counter);
	if (!apmu_plic_adopt(&irqs->plic, irq))
		return dev_err_probe(apmu->dev, -EINVAL,
				     "interrupts puts counters %u and %u in different enable words\n",
				     APMU_FIRST_IRQ_COUNTER, counter);

	line->irq = irq;
	line->count = apmu_counter_regs(apmu, counter) + APMU_COUNT;
	line->ipi_busy = 1;
	INIT_CSD(&line->ipi, apmu_line_forwarded, line);
	return 0;
}

static void apmu_irqs_exit(void *data)
{
	struct apmu_irqs *irqs = data;

	apmu_chore_cancel(&irqs->watch);
	cancel_work_sync(&irqs->repair);
}

int apmu_irqs_init(struct apmu *apmu)
{
	struct apmu_irqs *irqs = devm_kzalloc(apmu->dev, sizeof(*irqs), GFP_KERNEL);
	struct device_node *node = apmu->dev->of_node;

	if (!irqs)
		return -ENOMEM;

	mutex_init(&irqs->lock);
	apmu_chore_init(apmu, &irqs->watch, apmu_irqs_watch);
	INIT_WORK(&irqs->repair, apmu_irqs_repair);
	apmu->irqs = irqs;

	if (!of_get_property(node, "interrupts", NULL) &&
	    !of_get_property(node, "interrupts-extended", NULL))
		return 0;

	for (unsigned int i = APMU_FIRST_IRQ_COUNTER; i < APMU_NR_COUNTERS; i++) {
		int err = apmu_line_init(apmu, i);

		if (err)
			return err;
	}

	return devm_add_action_or_reset(apmu->dev, apmu_irqs_exit, irqs);
}
