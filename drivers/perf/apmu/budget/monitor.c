// SPDX-License-Identifier: GPL-2.0-only
/* The counters behind budgets, and what each group has used. */
#include <linux/device.h>
#include <linux/slab.h>

#include "counter/counter.h"
#include "monitor.h"
#include "stall/stall.h"

static const u8 traffic_events[APMU_NR_TRAFFIC] = {
	[APMU_LLC_READS] = APMU_EVENT_LLC_READ,
	[APMU_LLC_WRITES] = APMU_EVENT_LLC_WRITE,
	[APMU_MEM_READS] = APMU_EVENT_MEM_READ,
	[APMU_MEM_WRITES] = APMU_EVENT_MEM_WRITE,
};

int apmu_monitor_init(struct apmu *apmu, struct apmu_monitor *monitor)
{
	monitor->apmu = apmu;
	monitor->cpus = devm_kcalloc(apmu->dev, nr_cpu_ids, sizeof(*monitor->cpus), GFP_KERNEL);

	return monitor->cpus ? 0 : -ENOMEM;
}

static int claim_cpu(struct apmu_monitor *monitor, unsigned int cpu, struct apmu_event *event,
		     u8 *indices)
{
	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++) {
		struct apmu_claim *claim = &monitor->cpus[cpu].claims[traffic];
		struct apmu_event_config config = {
			.config = APMU_PERF_CONFIG_CPU(traffic_events[traffic], cpu),
		};
		int err;

		if (apmu_event_decode(monitor->apmu, &config, event))
			return -ENODEV;

		err = apmu_counter_get(monitor->apmu, claim, event->selectors, 0, "budgets");
		if (err)
			return err;
		indices[traffic] = claim->index;
	}

	return 0;
}

int apmu_monitor_start(struct apmu_monitor *monitor, struct apmu_bucket_hardware *hardware)
{
	struct apmu_event *event __free(kfree) = kzalloc(sizeof(*event), GFP_KERNEL);
	unsigned int cpu;

	if (!event)
		return -ENOMEM;
	if (nr_cpu_ids > APMU_REGULATOR_CPUS)
		return -ENOSPC;

	for_each_possible_cpu(cpu) {
		int err = claim_cpu(monitor, cpu, event, hardware->counters[cpu]);

		if (err) {
			apmu_monitor_stop(monitor);
			return err;
		}
	}

	monitor->counting = true;
	return 0;
}

void apmu_monitor_stop(struct apmu_monitor *monitor)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct apmu_monitor_cpu *state = &monitor->cpus[cpu];

		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			apmu_counter_put(&state->claims[traffic]);
		state->settled[APMU_USAGE_READS] = 0;
		state->settled[APMU_USAGE_WRITES] = 0;
	}
	monitor->counting = false;
}

void apmu_monitor_settle(struct apmu_monitor *monitor, const struct apmu_setup *setup)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct apmu_throttle_stats stalls = apmu_throttle_stats(monitor->apmu, cpu);
		struct apmu_monitor_cpu *state = &monitor->cpus[cpu];
		u64 *usage = monitor->usage[apmu_group_of(setup, cpu)];
		u64 now[APMU_NR_USAGES] = {
			[APMU_USAGE_STALLS] = stalls.count,
			[APMU_USAGE_STALLED_NS] = stalls.ns,
		};

		if (monitor->counting) {
			now[APMU_USAGE_READS] = apmu_counter_total(&state->claims[APMU_MEM_READS]);
			now[APMU_USAGE_WRITES] =
				apmu_counter_total(&state->claims[APMU_MEM_WRITES]);
		}
		for (int i = 0; i < APMU_NR_USAGES; i++) {
			usage[i] += now[i] - state->settled[i];
			state->settled[i] = now[i];
		}
	}
}
