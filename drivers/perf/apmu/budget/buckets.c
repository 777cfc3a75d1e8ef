// SPDX-License-Identifier: GPL-2.0-only
/* From budgets in their users' units to the regulator's table. */
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "buckets.h"
#include "refuse.h"

/*
 * Limits are in cycles, since what a tick or a stall costs is too. Together they
 * keep a level within its 2^26 cycles: the longest burst, the debt, and what
 * one period of traffic, at an access in 29 cycles, costs at the least budget.
 */
#define MIN_BURST_CYCLES	2500
#define DEFAULT_BURST_CYCLES	500000
#define MAX_BURST_CYCLES	25000000
#define USUAL_DEBT_CYCLES	2500000
#define MAX_DEBT_CYCLES		7500000
#define MAX_PERIOD_CYCLES	50000
#define MAX_ACCESS_CYCLES	20000

/* Under a smaller budget, what a CPU does around each tick outruns the most debt. */
#define MAX_LINE_CYCLES		5000

/* What a CPU can do between two rings must be paid for, however small its budget. */
#define DEBT_ACCESSES		750

#define MIN_ACT_PERCENT		5

const struct apmu_range apmu_period_range = { 1, 1000, MAX_PERIOD_CYCLES };
const struct apmu_range apmu_weight_range = { APMU_TOKEN, 0, 16 * APMU_TOKEN };
const struct apmu_range apmu_sustainable_range = { APMU_TOKEN, APMU_TOKEN, 1000 * APMU_TOKEN };

struct builder {
	const struct apmu_setup *setup;
	const struct apmu_bucket_hardware *hardware;
	struct apmu_regulator_table *table;
	char *why;
};

/* One line in every cycle, as a budget. */
static u64 line_rate(const struct apmu_bucket_hardware *hardware)
{
	return (u64)hardware->line_bytes * hardware->clock_hz * APMU_BUDGET_ONE / SZ_1M;
}

struct apmu_range apmu_budget_range(const struct apmu_bucket_hardware *hardware,
				    enum apmu_resource resource)
{
	struct apmu_range range = {
		APMU_BUDGET_ONE, MIN_ACT_PERCENT * APMU_BUDGET_ONE, 100 * APMU_BUDGET_ONE
	};

	if (resource != APMU_RESOURCE_ACT) {
		range.max = line_rate(hardware);
		range.min = range.max / MAX_LINE_CYCLES + 1;
	}

	return range;
}

static u32 cycles_to_us(const struct apmu_bucket_hardware *hardware, u64 cycles)
{
	return DIV64_U64_ROUND_UP(cycles * USEC_PER_SEC, hardware->clock_hz);
}

struct apmu_range apmu_burst_range(const struct apmu_bucket_hardware *hardware)
{
	return (struct apmu_range){ 1, cycles_to_us(hardware, MIN_BURST_CYCLES),
				    cycles_to_us(hardware, MAX_BURST_CYCLES) };
}

u32 apmu_default_burst_us(const struct apmu_bucket_hardware *hardware)
{
	return cycles_to_us(hardware, DEFAULT_BURST_CYCLES);
}

/* The time in which @budget earns one event, as the nearest even number. */
static u32 event_cost(const struct builder *builder, enum apmu_resource resource, u32 budget,
		      enum apmu_traffic traffic)
{
	u64 cycles = 0, divisor = budget;

	if (resource == APMU_RESOURCE_ACT) {
		cycles = 1000ULL * 100 * APMU_BUDGET_ONE * builder->setup->weights[traffic];
		divisor *= builder->setup->sustainable_rate;
	} else if ((traffic == APMU_MEM_READS && resource != APMU_RESOURCE_MBW) ||
		   (traffic == APMU_MEM_WRITES && resource != APMU_RESOURCE_MBR)) {
		cycles = line_rate(builder->hardware);
	}

	return 2 * DIV64_U64_ROUND_CLOSEST(cycles * (APMU_REGULATOR_SCALE / 2), divisor);
}

/* Adds rows with the terms of one budget, and returns the last. */
static struct apmu_regulator_row *add_terms(struct builder *builder, const struct cpumask *cpus,
					    const u32 *costs)
{
	struct apmu_regulator_table *table = builder->table;
	struct apmu_regulator_row *row = NULL;
	unsigned int cpu, nr_terms = 0;

	for_each_cpu(cpu, cpus) {
		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++) {
			unsigned int term = nr_terms % APMU_REGULATOR_TERMS;

			if (!costs[traffic])
				continue;
			if (!term) {
				if (table->nr_rows == APMU_REGULATOR_ROWS)
					return NULL;
				row = &table->rows[table->nr_rows++];
			}
			row->terms[term].counter = builder->hardware->counters[cpu][traffic];
			row->terms[term].cost = costs[traffic];
			nr_terms++;
		}
	}

	return row;
}

static void set_levels(const struct builder *builder, struct apmu_regulator_row *row, u32 burst_us,
		       u32 access_cost)
{
	u32 debt = clamp_t(u32, access_cost / APMU_REGULATOR_SCALE * DEBT_ACCESSES,
			   USUAL_DEBT_CYCLES, MAX_DEBT_CYCLES);
	u32 burst = div_u64((u64)burst_us * builder->hardware->clock_hz, USEC_PER_SEC);
	/*
	 * A stall costs traffic of its own, so wait until the bucket is nearly full,
	 * but not so nearly that it overflows before the CPUs are running again.
	 */
	u32 resume = clamp(2 * builder->setup->period, burst / 4, burst);

	row->resume = resume * APMU_REGULATOR_SCALE;
	row->burst = burst * APMU_REGULATOR_SCALE;
	row->ceiling = (burst + debt) * APMU_REGULATOR_SCALE;
}

/* @group is NULL for the global limit. */
static int add_bucket(struct builder *builder, const struct apmu_group *group,
		      enum apmu_resource resource, u32 budget)
{
	u32 costs[APMU_NR_TRAFFIC], total = 0;
	struct apmu_regulator_row *row;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++) {
		costs[traffic] = event_cost(builder, resource, budget, traffic);
		total += costs[traffic];
	}
	if (!total || total > MAX_ACCESS_CYCLES * APMU_REGULATOR_SCALE)
		return apmu_refuse(builder->why, -EINVAL,
				   "With these weights and this sustainable rate, ACT:0=%s is too %s to enforce.",
				   apmu_decimal(budget, APMU_BUDGET_ONE).text,
				   total ? "small" : "large");

	row = add_terms(builder, group ? &group->cpus : cpu_possible_mask, costs);
	if (!row)
		return apmu_refuse(builder->why, -ENOSPC,
				   "The regulator has no room for more budgets.");

	set_levels(builder, row, (group ?: &builder->setup->fresh)->burst_us, total);
	row->cpus = group ? cpumask_bits(&group->cpus)[0] : BIT(APMU_REGULATOR_GLOBAL);
	row->gate = BIT(group && group->reclaim ? APMU_REGULATOR_GLOBAL : APMU_REGULATOR_STRICT);
	row->key = __ffs(row->cpus) * APMU_NR_BANDWIDTHS + resource;
	return 0;
}

static int add_buckets(struct builder *builder, const struct apmu_group *group,
		       const struct apmu_schemata *schemata)
{
	int err = 0;

	for (int resource = 0; resource < APMU_NR_BANDWIDTHS && !err; resource++)
		if (schemata->values[resource] != APMU_NO_BUDGET)
			err = add_bucket(builder, group, resource, schemata->values[resource]);

	return err;
}

static bool anyone_reclaims(const struct apmu_setup *setup)
{
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (setup->groups[slot].reclaim &&
		    apmu_schemata_has_budget(&setup->groups[slot].schemata))
			return true;

	return false;
}

int apmu_buckets_build(const struct apmu_setup *setup, const struct apmu_bucket_hardware *hardware,
		       struct apmu_regulator_table *table, char *why)
{
	struct builder builder = { setup, hardware, table, why };
	int err = 0;

	BUILD_BUG_ON((APMU_REGULATOR_GLOBAL + 1) * APMU_NR_BANDWIDTHS != APMU_REGULATOR_KEYS);

	if (!memchr_inv(setup->weights, 0, sizeof(setup->weights)))
		return apmu_refuse(why, -EINVAL, "The four weights cannot all be 0.");

	memset(table, 0, sizeof(*table));
	if (anyone_reclaims(setup))
		err = add_buckets(&builder, NULL, &setup->global_limit);
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS && !err; slot++) {
		const struct apmu_group *group = &setup->groups[slot];

		if (!cpumask_empty(&group->cpus))
			err = add_buckets(&builder, group, &group->schemata);
	}

	return err;
}
