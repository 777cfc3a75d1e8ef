// SPDX-License-Identifier: GPL-2.0-only
/* Tests of groups, of what they need, and of the regulator's table that their budgets give. */
#include <kunit/test.h>

#include "budget/buckets.c"
#include "budget/costs.c"
#include "budget/limits.c"
#include "budget/regime.c"
#include "budget/setup.c"
#include "stall/rules.c"
#include "task/cgroups.c"

/* A clock at which 1 MiB/s is one 64-byte line in 4096 cycles. */
static const struct apmu_rates rates = { .clock_hz = 1 << 26, .line_bytes = 64 };

#define ACT_TRAFFIC	(BIT(APMU_LLC_READS) | APMU_DRAM_TRAFFIC)

struct fixture {
	struct apmu_setup setup;
	struct apmu_regime regime;
	struct apmu_meter_needs needs;
	struct apmu_regulator_table table;
	char why[APMU_TEXT_SIZE];
};

static int fixture_init(struct kunit *test)
{
	struct apmu_budget_caps caps = { .default_burst_us = 15625, .schemata.all_ways = 0xffff };
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;

	apmu_setup_init(&f->setup, &caps);
	test->priv = f;
	return 0;
}

static int set_cpus(struct fixture *f, int id, unsigned long cpus)
{
	struct cpumask mask = { { cpus } };

	return apmu_group_set_cpus(&f->setup, id, &mask, f->why);
}

static unsigned long cpus_of(struct fixture *f, int id)
{
	return cpumask_bits(&f->setup.groups[id].cpus)[0];
}

static struct apmu_group *add_group(struct kunit *test, const char *name, unsigned long cpus)
{
	struct fixture *f = test->priv;
	int id = apmu_group_create(&f->setup, APMU_NO_PARENT, name, f->why);

	KUNIT_ASSERT_GT(test, id, APMU_DEFAULT_GROUP);
	KUNIT_ASSERT_EQ(test, set_cpus(f, id, cpus), 0);
	return &f->setup.groups[id];
}

static int plan(struct fixture *f, u64 tagged)
{
	return apmu_regime_plan(&f->regime, &f->setup, tagged, &rates, &f->needs, f->why);
}

static void a_cpu_is_in_exactly_one_group(struct kunit *test)
{
	struct fixture *f = test->priv;
	int monitor;

	add_group(test, "first", 0x3);
	monitor = apmu_group_create(&f->setup, 1, "part", f->why);
	KUNIT_EXPECT_EQ(test, set_cpus(f, monitor, 0x4), -EINVAL);
	KUNIT_EXPECT_EQ(test, set_cpus(f, monitor, 0x3), 0);

	add_group(test, "second", 0x2);
	KUNIT_EXPECT_EQ(test, cpus_of(f, 1), 0x1);
	KUNIT_EXPECT_EQ(test, cpus_of(f, monitor), 0x1);

	KUNIT_EXPECT_EQ(test, set_cpus(f, 1, 0x2), 0);
	KUNIT_EXPECT_EQ(test, cpus_of(f, 2), 0);
	KUNIT_EXPECT_EQ(test, cpus_of(f, APMU_DEFAULT_GROUP) & 0x3, 0x1);
	KUNIT_EXPECT_EQ(test, set_cpus(f, APMU_DEFAULT_GROUP, 0x2), -EINVAL);

	apmu_group_delete(&f->setup, 1);
	KUNIT_EXPECT_EQ(test, cpus_of(f, APMU_DEFAULT_GROUP), cpumask_bits(cpu_possible_mask)[0]);
	KUNIT_EXPECT_EQ(test, f->setup.groups[monitor].serial, 0);
}

static void a_new_group_inherits_nothing_from_its_id(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "old", 0x2);
	u64 serial = group->serial;

	group->schemata.values[APMU_RESOURCE_MB] = 100;
	group->mode = APMU_MODE_RECLAIM;
	apmu_group_delete(&f->setup, 1);

	KUNIT_EXPECT_PTR_EQ(test, add_group(test, "new", 0), group);
	KUNIT_EXPECT_FALSE(test, apmu_setup_has_budget(&f->setup));
	KUNIT_EXPECT_EQ(test, group->mode, APMU_MODE_STRICT);
	KUNIT_EXPECT_NE(test, group->serial, serial);
}

static void a_group_needs_counters_only_where_it_can_run(struct kunit *test)
{
	struct fixture *f = test->priv;

	add_group(test, "g", 0)->schemata.values[APMU_RESOURCE_ACT] = 25 * APMU_BUDGET_ONE;
	KUNIT_ASSERT_EQ(test, plan(f, 0), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(f->needs.traffic, 0, sizeof(f->needs.traffic)));
	KUNIT_EXPECT_EQ(test, f->regime.limits.rung_cpus, 0);

	set_cpus(f, 1, 0x6);
	KUNIT_ASSERT_EQ(test, plan(f, 0), 0);
	KUNIT_EXPECT_EQ(test, f->needs.traffic[0], BIT(APMU_LLC_READS) | APMU_DRAM_TRAFFIC);

	/* With no way masks there is no estimate of occupancy, and no need for the hits. */
	f->setup.fresh.schemata.values[APMU_RESOURCE_L3] = 0;
	KUNIT_ASSERT_EQ(test, plan(f, 0), 0);
	KUNIT_EXPECT_EQ(test, f->needs.traffic[0], APMU_DRAM_TRAFFIC);
	KUNIT_EXPECT_EQ(test, f->needs.traffic[1], ACT_TRAFFIC);
	KUNIT_EXPECT_EQ(test, f->needs.peers[1], 0x6);
	KUNIT_EXPECT_EQ(test, f->regime.limits.rung_cpus, 0x6);

	KUNIT_ASSERT_EQ(test, plan(f, BIT(1)), 0);
	KUNIT_EXPECT_EQ(test, f->needs.traffic[0], ACT_TRAFFIC);
	KUNIT_EXPECT_EQ(test, f->needs.peers[1], 0x2);
	KUNIT_EXPECT_EQ(test, f->regime.limits.rung_cpus, cpumask_bits(cpu_possible_mask)[0]);
}

static void an_event_costs_the_time_that_earns_it(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "g", 0x2);
	const struct apmu_limit *limit = f->regime.limits.limit;

	group->schemata.values[APMU_RESOURCE_ACT] = 25 * APMU_BUDGET_ONE;
	group->schemata.values[APMU_RESOURCE_MB] = 16 * APMU_BUDGET_ONE;
	group->schemata.values[APMU_RESOURCE_MBW] = 2 * APMU_BUDGET_ONE;
	KUNIT_ASSERT_EQ(test, plan(f, 0), 0);
	KUNIT_ASSERT_EQ(test, f->regime.limits.nr, 3);

	/* 25% of 34.4 tokens in 1000 cycles is a token in 116.279 cycles: 1860.5 / 16. */
	KUNIT_EXPECT_EQ(test, limit[0].costs[APMU_LLC_READS], 1860);
	KUNIT_EXPECT_EQ(test, limit[0].costs[APMU_LLC_WRITES], 0);
	KUNIT_EXPECT_EQ(test, limit[0].costs[APMU_MEM_READS], 1138);
	KUNIT_EXPECT_EQ(test, limit[0].costs[APMU_MEM_WRITES], 818);
	KUNIT_EXPECT_EQ(test, limit[1].costs[APMU_MEM_READS], 256 * APMU_COST_SCALE);
	KUNIT_EXPECT_EQ(test, limit[1].costs[APMU_MEM_WRITES], 256 * APMU_COST_SCALE);
	KUNIT_EXPECT_EQ(test, limit[2].costs[APMU_MEM_READS], 0);
	KUNIT_EXPECT_EQ(test, limit[2].costs[APMU_MEM_WRITES], 2048 * APMU_COST_SCALE);

	/* 15625 us are 1/64 s. */
	KUNIT_EXPECT_EQ(test, limit[2].terms.burst[false], 1 << 20);
}

static void add_meter(struct apmu_meters *meters, unsigned long cpus, enum apmu_traffic traffic)
{
	unsigned int cpu;

	meters->meter[meters->nr] = (struct apmu_meter){
		.claim.index = 10 + meters->nr, .traffic = traffic, .cpus = cpus,
	};
	for_each_set_bit(cpu, &cpus, APMU_MAX_CPUS)
		meters->of_cpu[cpu] |= BIT(meters->nr);
	meters->nr++;
}

static void seven_cpus_share_the_sources_of_their_counters(struct kunit *test)
{
	static const u32 expected[3][APMU_REGULATOR_TERMS] = {
		{ APMU_NO_COUNTER, 10, APMU_NO_COUNTER, APMU_NO_COUNTER },
		{ 11, 13, APMU_NO_COUNTER, APMU_NO_COUNTER },
		{ 12, APMU_NO_COUNTER, APMU_NO_COUNTER, APMU_NO_COUNTER },
	};
	struct fixture *f = test->priv;
	struct apmu_meters *meters = &f->regime.meters;

	add_meter(meters, 0x01, APMU_MEM_READS);
	add_meter(meters, 0xfe, APMU_LLC_READS);
	add_meter(meters, 0xfe, APMU_LLC_READS);
	add_meter(meters, 0xfe, APMU_MEM_READS);
	KUNIT_ASSERT_EQ(test, apmu_buckets_build(&f->regime.limits, meters, 0, &f->table), 0);

	KUNIT_EXPECT_EQ(test, memcmp(f->table.sources, expected, sizeof(expected)), 0);
	KUNIT_EXPECT_EQ(test, f->table.cpus[0].members, 0x10001);
	KUNIT_EXPECT_EQ(test, f->table.cpus[7].members, 0x60080);
	KUNIT_EXPECT_EQ(test, f->table.cpus[8].group_register, 0);
	KUNIT_EXPECT_EQ(test, f->table.global_members, 0x70000 | APMU_REGULATOR_GLOBAL);
}

static void the_global_limit_precedes_whoever_reclaims(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "g", 0x2);
	const struct apmu_regulator_bucket *buckets = f->table.buckets;

	group->schemata.values[APMU_RESOURCE_MBR] = APMU_BUDGET_ONE;
	group->mode = APMU_MODE_RECLAIM;
	KUNIT_ASSERT_EQ(test, plan(f, 0), 0);
	apmu_buckets_build(&f->regime.limits, &f->regime.meters, 0, &f->table);
	KUNIT_ASSERT_EQ(test, f->table.nr_buckets, 2);

	KUNIT_EXPECT_EQ(test, f->needs.traffic[0], ACT_TRAFFIC);
	KUNIT_EXPECT_EQ(test, buckets[0].group, APMU_REGULATOR_GLOBAL_GROUP);
	KUNIT_EXPECT_EQ(test, buckets[0].gate, 0);
	KUNIT_EXPECT_EQ(test, buckets[1].gate, APMU_REGULATOR_GLOBAL);
}

static void weights_that_cannot_be_enforced_are_refused(struct kunit *test)
{
	struct fixture *f = test->priv;

	add_group(test, "g", 0x2)->schemata.values[APMU_RESOURCE_ACT] = 5 * APMU_BUDGET_ONE;
	f->setup.sustainable_rate = APMU_TOKEN;
	KUNIT_EXPECT_EQ(test, plan(f, 0), -EINVAL);
	KUNIT_EXPECT_TRUE(test, strstr(f->why, "ACT:0=5 is too small"));

	memset(f->setup.weights, 0, sizeof(f->setup.weights));
	KUNIT_EXPECT_EQ(test, plan(f, 0), -EINVAL);
	KUNIT_EXPECT_TRUE(test, strstr(f->why, "cannot all be 0"));
}

static struct kunit_case buckets_cases[] = {
	KUNIT_CASE(a_cpu_is_in_exactly_one_group),
	KUNIT_CASE(a_new_group_inherits_nothing_from_its_id),
	KUNIT_CASE(a_group_needs_counters_only_where_it_can_run),
	KUNIT_CASE(an_event_costs_the_time_that_earns_it),
	KUNIT_CASE(seven_cpus_share_the_sources_of_their_counters),
	KUNIT_CASE(the_global_limit_precedes_whoever_reclaims),
	KUNIT_CASE(weights_that_cannot_be_enforced_are_refused),
	{}
};

static struct kunit_suite buckets_suite = {
	.name = "apmu_buckets",
	.init = fixture_init,
	.test_cases = buckets_cases,
};

kunit_test_suite(buckets_suite);
