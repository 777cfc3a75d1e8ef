// SPDX-License-Identifier: GPL-2.0-only
/* Each group's latency of LLC reads. It takes two counters a CPU, so it is counted on request. */
#include <linux/slab.h>

#include "budget/internal.h"
#include "refuse.h"

static const u8 apmu_latency_events[APMU_NR_LATENCY_METERS] = {
	[APMU_LATENCY_CYCLES] = APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY,
	[APMU_LATENCY_READS] = APMU_EVENT_LLC_READ,
};

void apmu_latencies_settle(struct apmu_latencies *latencies, unsigned int cpu, u8 control)
{
	for (int i = 0; i < APMU_NR_LATENCY_METERS; i++)
		latencies->totals[control][i] += apmu_meter_advance(&latencies->meters[cpu][i]);
}

static void apmu_latencies_free(struct apmu_latencies *latencies)
{
	for (unsigned int cpu = 0; cpu < APMU_MAX_CPUS; cpu++)
		for (int i = 0; i < APMU_NR_LATENCY_METERS; i++)
			apmu_counter_put(&latencies->meters[cpu][i].claim);
	kfree(latencies);
}

static int apmu_latency_claim(struct apmu *apmu, struct apmu_meter *meter, u8 event,
			      unsigned int cpu)
{
	const struct apmu_event_config config = { APMU_PERF_CONFIG(event) };
	struct apmu_selector selector;
	int err;

	if (apmu_event_decode_on(apmu, &config, cpu, &selector))
		return -EINVAL;

	err = apmu_counter_get(apmu, &meter->claim, &selector, 0, "watch");
	if (!err)
		apmu_meter_advance(meter);

	return err;
}

static int apmu_latencies_start(struct apmu_budgets *budgets)
{
	struct apmu_latencies *latencies = kzalloc(sizeof(*latencies), GFP_KERNEL);
	unsigned int cpu;
	int err = 0;

	if (!latencies)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		for (int i = 0; i < APMU_NR_LATENCY_METERS && !err; i++)
			err = apmu_latency_claim(budgets->apmu, &latencies->meters[cpu][i],
						 apmu_latency_events[i], cpu);
	if (err) {
		apmu_latencies_free(latencies);
		return err;
	}

	guard(raw_spinlock_irq)(&budgets->lock);
	budgets->latencies = latencies;
	return 0;
}

int apmu_latencies_get(struct apmu_budgets *budgets, char *why)
{
	char owners[APMU_TEXT_SIZE];
	int err;

	guard(mutex)(&budgets->latency_lock);
	err = budgets->latencies ? 0 : apmu_latencies_start(budgets);
	if (!err) {
		budgets->latencies->users++;
		return 0;
	}

	apmu_counters_owners(budgets->apmu, owners, sizeof(owners));
	return apmu_refuse(why, err, "Latency takes two counters for each CPU. In use: %s.",
			   owners);
}

void apmu_latencies_put(struct apmu_budgets *budgets)
{
	struct apmu_latencies *latencies;

	guard(mutex)(&budgets->latency_lock);
	latencies = budgets->latencies;
	if (--latencies->users)
		return;

	scoped_guard(raw_spinlock_irq, &budgets->lock)
		budgets->latencies = NULL;
	apmu_latencies_free(latencies);
}
