// SPDX-License-Identifier: GPL-2.0-only
/* Claiming the counters that groups need, and no others. */
#include <linux/apmu_perf.h>
#include <linux/slab.h>

#include "internal.h"
#include "refuse.h"

/*
 * Up to this many, each CPU has counters of its own, which perf and "apmu top"
 * can share. Beyond it, one counter serves as many CPUs of a group as it can.
 */
#define APMU_MOST_SEPARATE_METERS	12

const u8 apmu_traffic_events[APMU_NR_TRAFFIC] = {
	[APMU_LLC_READS] = APMU_EVENT_LLC_READ,
	[APMU_LLC_WRITES] = APMU_EVENT_LLC_WRITE,
	[APMU_MEM_READS] = APMU_EVENT_MEM_READ,
	[APMU_MEM_WRITES] = APMU_EVENT_MEM_WRITE,
};

/* With no @cpus, the event is another master's. */
static int apmu_meters_add(struct apmu *apmu, struct apmu_meters *meters, unsigned long cpus,
			   enum apmu_traffic traffic, const struct apmu_event *event)
{
	for (unsigned int i = 0; i < event->nr; i++) {
		struct apmu_meter *meter = &meters->meter[meters->nr];
		unsigned int cpu;
		int err;

		if (meters->nr == APMU_NR_COUNTERS)
			return -ENOSPC;

		err = apmu_counter_get(apmu, &meter->claim, &event->selectors[i], 0, "budgets");
		if (err)
			return err;

		meter->traffic = traffic;
		meter->cpus = cpus;
		for_each_set_bit(cpu, &cpus, APMU_MAX_CPUS)
			meters->of_cpu[cpu] |= BIT(meters->nr);
		if (!cpus)
			meters->of_masters |= BIT(meters->nr);
		meters->nr++;
	}

	return 0;
}

static int apmu_meter_cpus(struct apmu *apmu, struct apmu_meters *meters, unsigned long cpus,
			   enum apmu_traffic traffic, struct apmu_event *event)
{
	struct cpumask mask = { { cpus } };

	return apmu_event_cover(apmu, apmu_traffic_events[traffic], &mask, event) ?:
	       apmu_meters_add(apmu, meters, cpus, traffic, event);
}

static int apmu_meter_masters(struct apmu *apmu, struct apmu_meters *meters,
			      enum apmu_traffic traffic, struct apmu_event *event)
{
	int err = 0;

	for (unsigned int master = 1; master <= apmu->nr_masters && !err; master++) {
		const struct apmu_event_config config = {
			APMU_PERF_CONFIG_MASTER(apmu_traffic_events[traffic], master)
		};

		/* Not every master's requests to the LLC can be seen. */
		if (!apmu_event_decode(apmu, &config, event))
			err = apmu_meters_add(apmu, meters, 0, traffic, event);
	}

	return err;
}

int apmu_meters_get(struct apmu *apmu, struct apmu_meters *meters,
		    const struct apmu_meter_needs *needs, char *why)
{
	struct apmu_event *event __free(kfree) = kzalloc(sizeof(*event), GFP_KERNEL);
	unsigned int cpu, separate = 0;
	char owners[APMU_TEXT_SIZE];
	int err = 0;

	if (!event)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		separate += hweight8(needs->traffic[cpu]);

	for_each_possible_cpu(cpu) {
		u32 cpus = separate > APMU_MOST_SEPARATE_METERS ? needs->peers[cpu] : BIT(cpu);

		for (int traffic = 0; traffic < APMU_NR_TRAFFIC && !err; traffic++)
			if (cpu == __ffs(cpus) && needs->traffic[cpu] & BIT(traffic))
				err = apmu_meter_cpus(apmu, meters, cpus, traffic, event);
	}
	for (int traffic = 0; traffic < APMU_NR_TRAFFIC && !err; traffic++)
		if (needs->masters & BIT(traffic))
			err = apmu_meter_masters(apmu, meters, traffic, event);
	if (!err)
		return 0;

	apmu_meters_put(meters);
	if (err != -ENOSPC)
		return apmu_refuse(why, err, "The counters for groups cannot be set up: error %d.",
				   err);

	apmu_counters_owners(apmu, owners, sizeof(owners));
	return apmu_refuse(why, err, "Too few free counters: the groups need up to %u. In use: %s.",
			   separate, owners);
}

void apmu_meters_put(struct apmu_meters *meters)
{
	while (meters->nr)
		apmu_counter_put(&meters->meter[--meters->nr].claim);
}

u32 apmu_meter_advance(struct apmu_meter *meter)
{
	u32 before = meter->last;

	meter->last = apmu_counter_read(&meter->claim);
	return (meter->last - before) & APMU_COUNT_VALUE;
}
