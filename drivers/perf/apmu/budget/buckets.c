// SPDX-License-Identifier: GPL-2.0-only
/* From limits to the regulator's table. */
#include <linux/math64.h>
#include <linux/string.h>

#include <apmu/context.h>

#include "buckets.h"

/*
 * These are in cycles, since what a tick or a wait costs is too. Together they
 * keep a debt within its 2^27 cycles: the regulator's ceiling, and what
 * one period of traffic, at an access in 29 cycles, costs at the least budget.
 */
#define APMU_MIN_BURST_CYCLES		2500
#define APMU_DEFAULT_BURST_CYCLES	500000
#define APMU_MIN_PERIOD_CYCLES		1000
#define APMU_MAX_PERIOD_CYCLES		50000

/* Once the other CPUs are quiet again, reclaiming must not wait for their past. */
#define APMU_MAX_GLOBAL_DEBT_CYCLES	2500000

/* Under smaller budgets, one wait's own traffic takes most of 2% of 200 ms to earn. */
#define APMU_MAX_LINE_CYCLES		5000
#define APMU_MIN_ACT_PERCENT		5

static_assert(APMU_SPARE0 - APMU_SPARE1 == APMU_REGULATOR_FROM_OFFSET);
static_assert(APMU_COST_SCALE == APMU_REGULATOR_SCALE);
static_assert(APMU_MAX_CPUS == APMU_REGULATOR_CPUS);
static_assert(APMU_MAX_LIMITS == APMU_REGULATOR_BUCKETS);
static_assert(APMU_GLOBAL_GROUP == APMU_REGULATOR_GLOBAL_GROUP);

/* LLC writes cost nothing by default, so they come last and stay off the short path. */
static const u8 apmu_term_of[APMU_NR_TRAFFIC] = {
	[APMU_LLC_READS] = 0,
	[APMU_MEM_READS] = 1,
	[APMU_MEM_WRITES] = 2,
	[APMU_LLC_WRITES] = 3,
};

static const u32 apmu_gate_of[APMU_NR_MODES] = {
	[APMU_MODE_RECLAIM] = APMU_REGULATOR_GLOBAL,
	[APMU_MODE_YIELD] = APMU_REGULATOR_CRITICAL,
};

static u32 apmu_cycles_to_us(const struct apmu_rates *rates, u64 cycles)
{
	return DIV64_U64_ROUND_UP(cycles * USEC_PER_SEC, rates->clock_hz);
}

void apmu_buckets_caps(const struct apmu_rates *rates, struct apmu_budget_caps *caps)
{
	struct apmu_range *budgets = caps->schemata.budgets;
	u32 most = apmu_line_rate(rates);

	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++)
		budgets[resource] = (struct apmu_range){
			APMU_BUDGET_ONE, most / APMU_MAX_LINE_CYCLES + 1, most
		};
	budgets[APMU_RESOURCE_ACT].min = APMU_MIN_ACT_PERCENT * APMU_BUDGET_ONE;
	budgets[APMU_RESOURCE_ACT].max = 100 * APMU_BUDGET_ONE;

	caps->burst_us = (struct apmu_range){ 1, apmu_cycles_to_us(rates, APMU_MIN_BURST_CYCLES),
					      apmu_cycles_to_us(rates, APMU_LONGEST_BURST) };
	caps->default_burst_us = apmu_cycles_to_us(rates, APMU_DEFAULT_BURST_CYCLES);
	caps->period = (struct apmu_range){ 1, APMU_MIN_PERIOD_CYCLES, APMU_MAX_PERIOD_CYCLES };
}

/* Puts the meters in @which into sources from @first on, and returns how many they take. */
static int apmu_add_sources(struct apmu_regulator_table *table, unsigned int first,
			    const struct apmu_meters *meters, unsigned long which)
{
	unsigned int i, nr = 0, used[APMU_NR_TRAFFIC] = {};

	for_each_set_bit(i, &which, APMU_NR_COUNTERS) {
		const struct apmu_meter *meter = &meters->meter[i];
		unsigned int source = first + used[meter->traffic]++;

		if (source >= APMU_REGULATOR_SOURCES)
			return -ENOSPC;
		table->sources[source][apmu_term_of[meter->traffic]] = meter->claim.index;
		nr = max(nr, used[meter->traffic]);
	}

	return nr;
}

static int apmu_add_cpus(struct apmu_regulator_table *table, const struct apmu_meters *meters,
			 u32 regs)
{
	struct apmu_regulator_cpu *entry = table->cpus;
	u32 sources[APMU_MAX_CPUS] = {};
	int nr_sources;

	memset32(table->sources[0], APMU_NO_COUNTER, sizeof(table->sources) / sizeof(u32));
	nr_sources = apmu_add_sources(table, 0, meters, meters->of_masters);
	if (nr_sources < 0)
		return nr_sources;

	table->global_members = APMU_REGULATOR_GLOBAL |
				(BIT(nr_sources) - 1) << APMU_REGULATOR_SOURCE_SHIFT;
	for (unsigned int cpu = 0; cpu < APMU_MAX_CPUS; cpu++) {
		unsigned long which = meters->of_cpu[cpu];
		unsigned int first_peer;

		if (!which)
			continue;

		first_peer = __ffs(meters->meter[__ffs(which)].cpus);
		if (first_peer == cpu) {
			int nr = apmu_add_sources(table, nr_sources, meters, which);

			if (nr < 0)
				return nr;
			sources[cpu] = (BIT(nr) - 1) << nr_sources << APMU_REGULATOR_SOURCE_SHIFT;
			nr_sources += nr;
		}

		entry->group_register = regs + APMU_GROUP_REGISTER(cpu);
		entry->members = sources[first_peer] | BIT(cpu);
		table->global_members |= sources[first_peer];
		entry++;
	}

	return 0;
}

int apmu_buckets_build(const struct apmu_limits *limits, const struct apmu_meters *meters, u32 regs,
		       struct apmu_regulator_table *table)
{
	memset(table, 0, sizeof(*table));
	table->timer = regs + APMU_TIMER_LO;
	table->stamp = regs + APMU_SPARE1;
	table->quiet = regs + APMU_QUIET_REGISTER;
	table->quiet_length = regs + APMU_QUIET_LENGTH_REGISTER;
	table->long_bursts = regs + APMU_LONG_BURSTS_REGISTER;
	table->is_slow = limits->has_quiet;
	table->nr_buckets = limits->nr;

	for (unsigned int i = 0; i < limits->nr; i++) {
		struct apmu_regulator_bucket *bucket = &table->buckets[i];
		const struct apmu_limit *limit = &limits->limit[i];

		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			bucket->costs[apmu_term_of[traffic]] = limit->costs[traffic];
		bucket->bursts[false] = limit->terms.burst[false] * APMU_REGULATOR_SCALE;
		bucket->bursts[true] = limit->terms.burst[true] * APMU_REGULATOR_SCALE;
		bucket->allowance = apmu_allowance(&limit->terms) * APMU_REGULATOR_SCALE;
		bucket->ceiling = APMU_REGULATOR_CEILING;
		if (limit->group == APMU_GLOBAL_GROUP)
			bucket->ceiling = bucket->bursts[false] +
					  APMU_MAX_GLOBAL_DEBT_CYCLES * APMU_REGULATOR_SCALE;
		bucket->gate = apmu_gate_of[limit->mode];
		bucket->group = limit->group;
		bucket->is_general = bucket->gate || limit->costs[APMU_LLC_WRITES] ||
				     limit->group == APMU_GLOBAL_GROUP;
		table->token_groups |= limit->by_bucket ? BIT(limit->group) : 0;
		table->is_slow |= limit->by_bucket;
	}

	return apmu_add_cpus(table, meters, regs);
}
