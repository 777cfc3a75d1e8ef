// SPDX-License-Identifier: GPL-2.0-only
/* From a set-up in its users' units to limits in cycles, and to the counters that they need. */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

#define APMU_DRAM_TRAFFIC	(BIT(APMU_MEM_READS) | BIT(APMU_MEM_WRITES))

struct apmu_planner {
	struct apmu_regime *regime;
	const struct apmu_setup *setup;
	const struct apmu_rates *rates;
	struct apmu_meter_needs *needs;
	char *why;
};

u64 apmu_line_rate(const struct apmu_rates *rates)
{
	return (u64)rates->line_bytes * rates->clock_hz * APMU_BUDGET_ONE / SZ_1M;
}

u32 apmu_window_cycles(const struct apmu_rates *rates)
{
	return mul_u64_u32_div(APMU_WINDOW_NS, rates->clock_hz, NSEC_PER_SEC);
}

/* The time in which @budget earns one event, as the nearest even number. */
static u64 apmu_event_cost(const struct apmu_planner *planner, enum apmu_resource resource,
			   u32 budget, enum apmu_traffic traffic)
{
	u64 cycles = 0, divisor = budget;

	if (resource == APMU_RESOURCE_ACT) {
		cycles = 1000ULL * 100 * APMU_BUDGET_ONE * planner->setup->weights[traffic];
		divisor *= planner->setup->sustainable_rate;
	} else if ((traffic == APMU_MEM_READS && resource != APMU_RESOURCE_MBW) ||
		   (traffic == APMU_MEM_WRITES && resource != APMU_RESOURCE_MBR)) {
		cycles = apmu_line_rate(planner->rates);
	}

	return 2 * DIV64_U64_ROUND_CLOSEST(cycles * (APMU_COST_SCALE / 2), divisor);
}

static void apmu_need(struct apmu_planner *planner, unsigned long cpus, u8 traffic)
{
	unsigned int cpu;

	for_each_set_bit(cpu, &cpus, APMU_MAX_CPUS)
		planner->needs->traffic[cpu] |= traffic;
}

/* The budget that earns the traffic of the kernel's chores in one window. */
static u32 apmu_chores_as_budget(const struct apmu_planner *planner, enum apmu_resource resource)
{
	const struct apmu_setup *setup = planner->setup;
	const struct apmu_rates *rates = planner->rates;
	u32 window = apmu_window_cycles(rates);

	if (resource != APMU_RESOURCE_ACT)
		return div_u64(rates->chore_lines * apmu_line_rate(rates), window);

	return div64_u64(1000ULL * 100 * APMU_BUDGET_ONE * rates->chore_requests *
			 setup->weights[APMU_LLC_READS], (u64)setup->sustainable_rate * window);
}

/*
 * The kernel's threads cannot be held back, and a window can end before their traffic is paid
 * for. Where that is more than a window allows over its budget, the rate leaves room for it.
 */
static u32 apmu_less_chores(const struct apmu_planner *planner, enum apmu_resource resource,
			    u32 budget)
{
	u32 chores = apmu_chores_as_budget(planner, resource), allowed = budget / 64;

	return chores > allowed ? max(budget + allowed - min(chores, budget), budget / 2) : budget;
}

/* With no @cpus the budget is only checked. */
static int apmu_plan_limit(struct apmu_planner *planner, struct apmu_limit limit, u32 budget,
			   u32 cpus, bool pays_for_chores)
{
	u32 rate = pays_for_chores ? apmu_less_chores(planner, limit.resource, budget) : budget;
	struct apmu_limits *limits = &planner->regime->limits;
	u64 total = 0;

	limit.room = mul_u64_u32_div(apmu_window_cycles(planner->rates), budget - rate, rate);
	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++) {
		u64 cost = apmu_event_cost(planner, limit.resource, rate, traffic);

		if (cost)
			apmu_need(planner, cpus, BIT(traffic));
		if (cost && limit.group == APMU_GLOBAL_GROUP)
			planner->needs->masters |= BIT(traffic);
		limit.costs[traffic] = cost;
		limit.tick += cost * planner->rates->tick_traffic[traffic] / APMU_COST_SCALE;
		total += cost;
	}
	if (!total || total > APMU_MAX_ACCESS_CYCLES * APMU_COST_SCALE)
		return apmu_refuse(planner->why, -EINVAL,
				   "With these weights and this sustainable rate, ACT:0=%s is too %s to enforce.",
				   apmu_decimal(budget, APMU_BUDGET_ONE).text,
				   total ? "small" : "large");
	if (!cpus)
		return 0;
	if (limits->nr == APMU_MAX_LIMITS)
		return apmu_refuse(planner->why, -ENOSPC, "At most %d budgets can be in force.",
				   APMU_MAX_LIMITS);

	/* At worst, every request of every CPU causes one event of each kind. */
	if (limit.by_bucket)
		limits->token_interval = max_t(u32, limits->token_interval,
					       hweight32(cpus) * total / APMU_COST_SCALE);
	limits->limit[limits->nr++] = limit;
	return 0;
}

/* Ticks that come just as the tasks have spent a whole burst would take the group past it. */
static void apmu_reserve_for_ticks(struct apmu_planner *planner, unsigned int first)
{
	struct apmu_limits *limits = &planner->regime->limits;
	u64 ticks = 0;

	for (unsigned int i = first; i < limits->nr; i++)
		ticks = max(ticks, (u64)planner->rates->steady_ticks * limits->limit[i].tick);

	for (unsigned int i = first; i < limits->nr; i++) {
		limits->limit[i].reserve = min_t(u64, ticks, limits->limit[i].burst / 2);
		limits->limit[i].burst -= limits->limit[i].reserve;
	}
}

static int apmu_plan_limits(struct apmu_planner *planner, int id, const struct apmu_group *group,
			    const struct apmu_schemata *schemata, u32 cpus)
{
	struct apmu_limit limit = {
		.serial = group->serial,
		.group = id,
		.mode = group->mode,
		.by_bucket = group->by_bucket,
		.burst = div_u64((u64)group->burst_us * planner->rates->clock_hz, USEC_PER_SEC),
	};
	unsigned int first = planner->regime->limits.nr;

	for (; limit.resource < APMU_NR_BANDWIDTHS; limit.resource++) {
		u32 budget = schemata->values[limit.resource];
		int err;

		if (budget == APMU_NO_BUDGET)
			continue;

		err = apmu_plan_limit(planner, limit, budget, cpus,
				      !cpumask_empty(&group->cpus) && !group->by_bucket);
		if (err)
			return err;
	}
	apmu_reserve_for_ticks(planner, first);

	return 0;
}

/* Where the tasks of a control group can run. */
static u32 apmu_reach(const struct apmu_setup *setup, u64 tagged, int control)
{
	for (int id = APMU_DEFAULT_GROUP + 1; id < APMU_NR_GROUP_IDS; id++)
		if (tagged & BIT_ULL(id) && control != APMU_DEFAULT_GROUP &&
		    apmu_control_of(setup, id) == control)
			return cpumask_bits(cpu_possible_mask)[0];

	return cpumask_bits(&setup->groups[control].cpus)[0];
}

static void apmu_plan_groups(struct apmu_planner *planner, u64 tagged)
{
	u32 all = cpumask_bits(cpu_possible_mask)[0];
	struct apmu_regime *regime = planner->regime;
	const struct apmu_setup *setup = planner->setup;
	/* Where the LLC has way masks, the estimate of occupancy needs the hits too. */
	u8 hits = setup->fresh.schemata.values[APMU_RESOURCE_L3] ? BIT(APMU_LLC_READS) : 0;
	unsigned int cpu, peer;

	/* Monitoring groups come last, so they take CPUs from their parents. */
	for (int id = 0; id < APMU_NR_GROUP_IDS; id++) {
		const struct apmu_group *group = &setup->groups[id];

		if (!group->serial)
			continue;

		regime->exists |= BIT_ULL(id);
		regime->control_of[id] = apmu_control_of(setup, id);
		if (id < APMU_NR_CONTROL_IDS) {
			regime->serials[id] = group->serial;
			regime->ways[id] = group->schemata.values[APMU_RESOURCE_L3];
			regime->critical |= group->critical ? BIT(id) : 0;
		}
		for_each_cpu(cpu, &group->cpus)
			regime->group_of[cpu] = id;
		if (id != APMU_DEFAULT_GROUP && (tagged || !cpumask_empty(&group->cpus)))
			apmu_need(planner, all, APMU_DRAM_TRAFFIC | hits);
	}

	for_each_possible_cpu(cpu)
		for_each_possible_cpu(peer)
			if (peer == cpu ||
			    (!tagged && regime->group_of[peer] == regime->group_of[cpu]))
				planner->needs->peers[cpu] |= BIT(peer);
}

int apmu_regime_plan(struct apmu_regime *regime, const struct apmu_setup *setup, u64 tagged,
		     const struct apmu_rates *rates, struct apmu_meter_needs *needs, char *why)
{
	struct apmu_planner planner = { regime, setup, rates, needs, why };
	u32 all = cpumask_bits(cpu_possible_mask)[0];
	bool reclaims = false;
	int err = 0;

	if (!memchr_inv(setup->weights, 0, sizeof(setup->weights)))
		return apmu_refuse(why, -EINVAL, "The four weights cannot all be 0.");

	memset(regime, 0, sizeof(*regime));
	memset(needs, 0, sizeof(*needs));
	apmu_plan_groups(&planner, tagged);

	regime->limits.period = setup->period;
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		const struct apmu_group *group = &setup->groups[id];
		u32 cpus = apmu_reach(setup, tagged, id);

		if (group->critical && group->mode == APMU_MODE_YIELD)
			return apmu_refuse(why, -EINVAL,
					   "Group '%.64s' cannot be critical and yield: it would yield to itself.",
					   group->name);
		if (!cpus || !apmu_schemata_has_budget(&group->schemata))
			continue;

		regime->limited |= BIT(id);
		regime->limits.cpus |= cpus;
		regime->limits.interrupted_cpus |= group->by_bucket ? 0 : cpus;
		regime->yielding |= group->mode == APMU_MODE_YIELD ? BIT(id) : 0;
		reclaims |= group->mode == APMU_MODE_RECLAIM;
		apmu_need(&planner, all, APMU_DRAM_TRAFFIC);
	}

	if (reclaims)
		err = apmu_plan_limits(&planner, APMU_GLOBAL_GROUP, &setup->fresh,
				       &setup->global_limit, all);
	for (int id = 0; id < APMU_NR_CONTROL_IDS && !err; id++)
		err = apmu_plan_limits(&planner, id, &setup->groups[id],
				       &setup->groups[id].schemata, apmu_reach(setup, tagged, id));

	return err;
}
