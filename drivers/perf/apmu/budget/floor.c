// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least budget that holds.
 *
 * A held task sleeps, and where an idle CPU stops its tick, that silences the CPU.
 * Elsewhere the tick goes on. Its traffic is measured once, at probe.
 */
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

#define APMU_TICKS_MEASURED	4
/* A tick costs up to 2.4 times its least while other CPUs keep RCU busy. */
#define APMU_FLOOR_PERCENT	250
/* Such as vmstat_update(), which runs on every CPU within a few ticks, from cold caches. */
#define APMU_CHORE_LINES	512
#define APMU_CHORE_REQUESTS	9000

static void apmu_wait_for_tick(void)
{
	unsigned long start = jiffies;

	while (!time_after(jiffies, start))
		barrier();
}

/* The least of a few, as other interrupts and tasks only add to it. */
static void apmu_measure_tick(struct apmu_budgets *budgets, struct apmu_meters *meters)
{
	memset32(budgets->rates.tick_traffic, U32_MAX, APMU_NR_TRAFFIC);
	for (int tick = 0; tick <= APMU_TICKS_MEASURED; tick++) {
		apmu_wait_for_tick();
		for (struct apmu_meter *meter = meters->meter; meter < meters->meter + meters->nr;
		     meter++) {
			u32 *least = &budgets->rates.tick_traffic[meter->traffic];
			u32 events = apmu_meter_advance(meter);

			if (tick)
				*least = min(*least, events);
		}
	}
}

static long apmu_measure_here(void *data)
{
	struct apmu_meters *meters __free(kfree) = kzalloc(sizeof(*meters), GFP_KERNEL);
	unsigned int cpu = raw_smp_processor_id();
	struct apmu_meter_needs needs = {};
	struct apmu_budgets *budgets = data;
	char why[APMU_TEXT_SIZE];
	int err;

	if (!meters)
		return -ENOMEM;

	needs.traffic[cpu] = GENMASK(APMU_NR_TRAFFIC - 1, 0);
	err = apmu_meters_get(budgets->apmu, meters, &needs, why);
	if (err)
		return err;

	apmu_measure_tick(budgets, meters);
	apmu_meters_put(meters);
	return 0;
}

int apmu_floor_init(struct apmu_budgets *budgets)
{
	budgets->rates.chore_lines = APMU_CHORE_LINES;
	budgets->rates.chore_requests = APMU_CHORE_REQUESTS;
	budgets->rates.steady_ticks = apmu_idle_is_quiet(budgets->apmu) ? 0 : num_present_cpus();

	return work_on_cpu(READ_ONCE(budgets->apmu->cpu), apmu_measure_here, budgets);
}

static unsigned int apmu_ticking_cpus(const struct apmu_group *group)
{
	return cpumask_weight(&group->cpus) ?: group->by_bucket ? num_possible_cpus() : 1;
}

u32 apmu_budgets_floor(struct apmu *apmu, const struct apmu_setup *setup,
		       enum apmu_resource resource, const struct apmu_group *group)
{
	const struct apmu_range *range = &apmu->budgets->caps.schemata.budgets[resource];
	u64 ticks = apmu_ticking_cpus(group) * HZ * APMU_FLOOR_PERCENT / 100, each = 0, floor;
	const u32 *tick = apmu->budgets->rates.tick_traffic;

	/* On PREEMPT_RT, each wake-up also runs kernel threads and restarts the tick. */
	if (apmu_idle_is_quiet(apmu) && !IS_ENABLED(CONFIG_PREEMPT_RT) && !group->by_bucket)
		return range->min;

	if (resource == APMU_RESOURCE_ACT) {
		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			each += (u64)tick[traffic] * setup->weights[traffic];
		floor = APMU_BUDGET_ONE *
			DIV64_U64_ROUND_UP(each * ticks * 1000 * 100,
					   (u64)setup->sustainable_rate * apmu->clock_hz);
	} else {
		each += resource == APMU_RESOURCE_MBW ? 0 : tick[APMU_MEM_READS];
		each += resource == APMU_RESOURCE_MBR ? 0 : tick[APMU_MEM_WRITES];
		floor = DIV_ROUND_UP_ULL(each * ticks * apmu->llc->line_bytes * APMU_BUDGET_ONE,
					 SZ_1M);
	}

	return clamp_t(u64, floor, range->min, range->max);
}

int apmu_floor_check(struct apmu_budgets *budgets, const struct apmu_setup *setup, char *why)
{
	for (const struct apmu_group *group = setup->groups;
	     group < setup->groups + APMU_NR_CONTROL_IDS; group++) {
		unsigned int nr_cpus = apmu_ticking_cpus(group);

		for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++) {
			u32 floor = apmu_budgets_floor(budgets->apmu, setup, resource, group);
			u32 budget = group->schemata.values[resource];
			const char *name = apmu_resource_name(resource);

			if (budget != APMU_NO_BUDGET && budget < floor)
				return apmu_refuse(why, -ERANGE,
						   "%s:0=%s cannot hold against the kernel's own traffic on %u CPU%s in '%.32s': the least is %s:0=%s.",
						   name, apmu_decimal(budget, APMU_BUDGET_ONE).text,
						   nr_cpus, nr_cpus == 1 ? "" : "s", group->name,
						   name, apmu_decimal(floor, APMU_BUDGET_ONE).text);
		}
	}

	return 0;
}
