// SPDX-License-Identifier: GPL-2.0-only
/* From a set-up in its users' units to limits in cycles, and to the counters that they need. */
#include <linux/math64.h>
#include <linux/string.h>

#include "internal.h"
#include "refuse.h"

#define APMU_DRAM_TRAFFIC	(BIT(APMU_MEM_READS) | BIT(APMU_MEM_WRITES))

/* A store that misses the LLC causes one event of each kind, and takes longer than this. */
#define APMU_MISS_CYCLES	64

/*
 * Going to sleep and waking up read this many ticks' worth, and some of it from DRAM.
 * PREEMPT_RT runs its softirq and RCU threads for each.
 */
#define APMU_TICKS_PER_SLEEP	(IS_ENABLED(CONFIG_PREEMPT_RT) ? 10 : 5)
#define APMU_LINES_PER_SLEEP	64

struct apmu_planner {
	struct apmu_regime *regime;
	const struct apmu_setup *setup;
	const struct apmu_rates *rates;
	struct apmu_meter_needs *needs;
	char *why;
};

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

static u64 apmu_us_to_cycles(const struct apmu_rates *rates, u32 us)
{
	return div_u64((u64)us * rates->clock_hz, USEC_PER_SEC);
}

static void apmu_plan_terms(const struct apmu_rates *rates, struct apmu_limit *limit,
			    const struct apmu_group *group, u32 cpus, u64 access_cost)
{
	const u64 tick[APMU_NR_TRAFFIC] = { [APMU_LLC_READS] = rates->tick_reads };
	const u64 sleep[APMU_NR_TRAFFIC] = {
		[APMU_LLC_READS] = APMU_TICKS_PER_SLEEP * rates->tick_reads,
		[APMU_MEM_READS] = APMU_LINES_PER_SLEEP,
		[APMU_MEM_WRITES] = APMU_LINES_PER_SLEEP,
	};
	struct apmu_terms *terms = &limit->terms;

	terms->tick = apmu_limit_cycles(limit, tick);
	terms->sleep = apmu_limit_cycles(limit, sleep) ?: 1;
	terms->speed = DIV_ROUND_UP_ULL(access_cost, APMU_COST_SCALE * APMU_MISS_CYCLES);
	terms->tick_period = rates->tick_period;
	terms->timer_resolution = rates->timer_resolution;
	terms->nr_cpus = hweight32(cpus);
	terms->idle_is_quiet = rates->idle_is_quiet;
	/* A token bucket's waits cost nothing. */
	apmu_choose_bursts(terms, apmu_us_to_cycles(rates, group->burst_us),
			   group->burst_is_set || group->by_bucket ||
			   limit->group == APMU_GLOBAL_GROUP);
}

/* With no @cpus the budget is only checked. */
static int apmu_plan_limit(struct apmu_planner *planner, struct apmu_limit limit,
			   const struct apmu_group *group, u32 budget, u32 cpus)
{
	struct apmu_limits *limits = &planner->regime->limits;
	u64 total = 0;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++) {
		u64 cost = apmu_event_cost(planner, limit.resource, budget, traffic);

		if (cost)
			apmu_need(planner, cpus, BIT(traffic));
		if (cost && limit.group == APMU_GLOBAL_GROUP)
			planner->needs->masters |= BIT(traffic);
		limit.costs[traffic] = cost;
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
	apmu_plan_terms(planner->rates, &limit, group, cpus, total);
	limits->limit[limits->nr++] = limit;
	return 0;
}

/* A group waits in one way for all of its budgets: as suits the one that waits cost most. */
static void apmu_share_terms(struct apmu_limits *limits, unsigned int first)
{
	struct apmu_terms *dearest = &limits->limit[first].terms;
	u32 speed = 0;

	for (unsigned int i = first; i < limits->nr; i++) {
		speed = max(speed, limits->limit[i].terms.speed);
		if (limits->limit[i].terms.sleep > dearest->sleep)
			dearest = &limits->limit[i].terms;
	}
	for (unsigned int i = first; i < limits->nr; i++) {
		memmove(limits->limit[i].terms.burst, dearest->burst, sizeof(dearest->burst));
		limits->limit[i].terms.speed = speed;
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
	};
	unsigned int first = planner->regime->limits.nr;

	for (; limit.resource < APMU_NR_BANDWIDTHS; limit.resource++) {
		u32 budget = schemata->values[limit.resource];
		int err;

		if (budget == APMU_NO_BUDGET)
			continue;

		err = apmu_plan_limit(planner, limit, group, budget, cpus);
		if (err)
			return err;
	}
	apmu_share_terms(&planner->regime->limits, first);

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

static void apmu_plan_critical(struct apmu_planner *planner)
{
	struct apmu_regime *regime = planner->regime;
	struct apmu_job_rules *rules = &regime->job_rules;
	unsigned int cpu;

	for (int id = 0; id < APMU_NR_GROUP_IDS; id++) {
		if (regime->control_of[id] != APMU_DEFAULT_GROUP)
			rules->own_tags |= BIT_ULL(id);
		if (regime->critical & BIT(regime->control_of[id]))
			rules->tags |= BIT_ULL(id);
	}
	for_each_possible_cpu(cpu)
		if (rules->tags & BIT_ULL(regime->group_of[cpu]))
			rules->cpus |= BIT(cpu);
}

/* Who is critical, and who keeps quiet for them. */
static void apmu_plan_jobs(struct apmu_planner *planner, u64 tagged)
{
	struct apmu_regime *regime = planner->regime;
	struct apmu_job_rules *rules = &regime->job_rules;

	apmu_plan_critical(planner);
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		const struct apmu_group *group = &planner->setup->groups[id];
		bool yields = regime->limited & BIT(id) && group->mode == APMU_MODE_YIELD;
		u32 cpus = apmu_reach(planner->setup, tagged, id);

		rules->terms[id] = (struct apmu_job_terms){
			.lead = apmu_us_to_cycles(planner->rates, group->lead_us),
			.limit = apmu_us_to_cycles(planner->rates, group->job_limit_us),
			.slack = apmu_us_to_cycles(planner->rates, group->slack_us),
			.deadline = apmu_us_to_cycles(planner->rates, group->deadline_us),
		};
		rules->logs_switches |= group->critical && (group->slack_us || group->deadline_us);
		if (group->critical || !cpus)
			continue;

		rules->yields |= yields;
		if (group->hush) {
			regime->hushed |= BIT(id);
			rules->hushed_cpus |= cpus;
		} else {
			rules->yields_in_hush |= yields;
			regime->has_spared_tags |= cpus != cpumask_bits(&group->cpus)[0];
		}
	}
	regime->limits.rung_cpus |= rules->hushed_cpus;
	regime->limits.has_quiet = regime->hushed || rules->yields;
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
		regime->limits.rung_cpus |= group->by_bucket ? 0 : cpus;
		reclaims |= group->mode == APMU_MODE_RECLAIM;
		apmu_need(&planner, all, APMU_DRAM_TRAFFIC);
	}

	if (regime->critical)
		apmu_plan_jobs(&planner, tagged);
	if (reclaims)
		err = apmu_plan_limits(&planner, APMU_GLOBAL_GROUP, &setup->fresh,
				       &setup->global_limit, all);
	for (int id = 0; id < APMU_NR_CONTROL_IDS && !err; id++)
		err = apmu_plan_limits(&planner, id, &setup->groups[id],
				       &setup->groups[id].schemata, apmu_reach(setup, tagged, id));

	return err;
}
