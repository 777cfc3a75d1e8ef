// SPDX-License-Identifier: GPL-2.0-only
/* Making the hardware follow a set-up, wholly or not at all. */
#include "budget.h"
#include "policy/policy.h"
#include "refuse.h"
#include "stall/stall.h"

/* Everything that a later budget needs, so that perf cannot make it fail. */
static int reserve(struct apmu_budgets *budgets, char *why)
{
	struct apmu *apmu = budgets->apmu;
	char owners[APMU_TEXT_SIZE];
	int err;

	/* Only some counters can interrupt, so those that must go first. */
	err = apmu_doorbells_get(apmu, cpumask_bits(cpu_possible_mask)[0], true, why);
	if (err)
		goto refuse;
	err = apmu_policies_reserve(apmu, why);
	if (err)
		goto put_doorbells;
	err = apmu_monitor_start(&budgets->monitor, &budgets->hardware);
	if (!err)
		return 0;

	apmu_policies_unreserve(apmu);
put_doorbells:
	apmu_doorbells_put(apmu, cpumask_bits(cpu_possible_mask)[0], true);
refuse:
	if (err != -ENOSPC)
		return apmu_refuse(why, err, "The counters for budgets cannot be set up: error %d.",
				   err);

	apmu_counters_owners(apmu, owners, sizeof(owners));
	return apmu_refuse(why, err,
			   "Too few free counters: budgets need %u for each CPU and 2 more, and %u are free. In use: %s.",
			   APMU_NR_TRAFFIC + 1, apmu_counters_free(apmu), owners);
}

static void unreserve(struct apmu_budgets *budgets)
{
	apmu_monitor_stop(&budgets->monitor);
	apmu_policies_unreserve(budgets->apmu);
	apmu_doorbells_put(budgets->apmu, cpumask_bits(cpu_possible_mask)[0], true);
}

static bool needs_counters(const struct apmu_setup *setup)
{
	return apmu_setup_has_groups(setup) || apmu_setup_has_budget(setup);
}

static void set_ways(struct apmu_budgets *budgets)
{
	const struct apmu_setup *setup = &budgets->setup;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct apmu_group *group = &setup->groups[apmu_group_of(setup, cpu)];

		apmu_llc_set_ways(&budgets->llc, &budgets->apmu->cores[cpu],
				  group->schemata.values[APMU_RESOURCE_L3]);
	}
}

static int regulate(struct apmu_budgets *budgets, const struct apmu_setup *setup, bool revive,
		    char *why)
{
	struct apmu_regulator *regulator = &budgets->regulator;
	int err = apmu_buckets_build(setup, &budgets->hardware, &budgets->table, why);

	if (err)
		return err;

	if (!apmu_setup_has_budget(setup))
		apmu_regulator_stop(regulator);
	else if (revive || !apmu_regulator_is_dead(regulator))
		err = apmu_regulator_enforce(regulator, &budgets->table, setup->period, why);

	return err;
}

static void adopt(struct apmu_budgets *budgets, const struct apmu_setup *setup)
{
	struct apmu_monitor *monitor = &budgets->monitor;

	apmu_monitor_settle(monitor, &budgets->setup);
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (!setup->groups[slot].name[0])
			memset(monitor->usage[slot], 0, sizeof(monitor->usage[slot]));

	budgets->setup = *setup;
	set_ways(budgets);
}

int apmu_budgets_apply(struct apmu_budgets *budgets, const struct apmu_setup *setup, bool revive,
		       char *why)
{
	int err;

	if (needs_counters(setup) && !budgets->monitor.counting) {
		err = reserve(budgets, why);
		if (err)
			return err;
	}

	err = regulate(budgets, setup, revive, why);
	if (!err)
		adopt(budgets, setup);

	if (!needs_counters(&budgets->setup) && budgets->monitor.counting)
		unreserve(budgets);

	return err;
}

static void reset(struct apmu_budgets *budgets)
{
	apmu_setup_init(&budgets->setup, apmu_default_burst_us(&budgets->hardware),
			budgets->llc.all_ways);
	set_ways(budgets);
}

int apmu_budgets_init(struct apmu *apmu, struct apmu_budgets *budgets)
{
	int err = apmu_monitor_init(apmu, &budgets->monitor);

	if (err)
		return err;

	budgets->apmu = apmu;
	budgets->llc = *apmu->llc;
	budgets->regulator.apmu = apmu;
	budgets->hardware.clock_hz = apmu->clock_hz;
	budgets->hardware.line_bytes = budgets->llc.line_bytes;
	budgets->limits.all_ways = budgets->llc.all_ways;
	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		budgets->limits.budgets[resource] = apmu_budget_range(&budgets->hardware, resource);
	reset(budgets);

	return 0;
}

void apmu_budgets_exit(struct apmu_budgets *budgets)
{
	apmu_regulator_stop(&budgets->regulator);
	if (budgets->monitor.counting)
		unreserve(budgets);
	reset(budgets);
}
