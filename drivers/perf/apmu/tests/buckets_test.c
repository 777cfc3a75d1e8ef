// SPDX-License-Identifier: GPL-2.0-only
/* Tests of groups, and of the regulator's table that their budgets give. */
#include <kunit/test.h>

#include "budget/buckets.c"
#include "budget/groups.c"

/* A clock at which 1 MiB/s is one 64-byte line in 4096 cycles. */
static const struct apmu_bucket_hardware hardware = {
	.clock_hz = 1 << 26,
	.line_bytes = 64,
	.counters = { { 10, 11, 12, 13 }, { 14, 15, 16, 17 } },
};

struct fixture {
	struct apmu_setup setup;
	struct apmu_regulator_table table;
	char why[APMU_TEXT_SIZE];
};

static int fixture_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;

	apmu_setup_init(&f->setup, 15625, 0xffff);
	test->priv = f;
	return 0;
}

static int set_cpus(struct fixture *f, unsigned int slot, const char *cpus, bool is_list)
{
	char text[32];

	strscpy(text, cpus, sizeof(text));
	return apmu_group_set_cpus(&f->setup, slot, text, is_list, f->why);
}

static struct apmu_group *add_group(struct kunit *test, const char *name, const char *cpus)
{
	struct fixture *f = test->priv;
	int slot = apmu_group_create(&f->setup, name, f->why);

	KUNIT_ASSERT_GT(test, slot, APMU_DEFAULT_GROUP);
	KUNIT_ASSERT_EQ(test, set_cpus(f, slot, cpus, true), 0);
	return &f->setup.groups[slot];
}

static int build(struct fixture *f)
{
	return apmu_buckets_build(&f->setup, &hardware, &f->table, f->why);
}

static void a_cpu_is_in_exactly_one_group(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *first = add_group(test, "first", "0 - 1");

	add_group(test, "second", "1");
	KUNIT_EXPECT_EQ(test, cpumask_bits(&first->cpus)[0], 1);
	KUNIT_EXPECT_EQ(test, apmu_group_of(&f->setup, 1), 2);

	KUNIT_EXPECT_EQ(test, set_cpus(f, 1, "0X2", false), 0);
	KUNIT_EXPECT_EQ(test, apmu_group_of(&f->setup, 1), 1);
	KUNIT_EXPECT_TRUE(test, cpumask_test_cpu(0, &f->setup.groups[APMU_DEFAULT_GROUP].cpus));
	KUNIT_EXPECT_EQ(test, set_cpus(f, APMU_DEFAULT_GROUP, "1", true), -EINVAL);

	KUNIT_EXPECT_EQ(test, apmu_group_delete(&f->setup, "first", f->why), 1);
	KUNIT_EXPECT_TRUE(test, cpumask_equal(&f->setup.groups[APMU_DEFAULT_GROUP].cpus,
					      cpu_possible_mask));
}

static void a_new_group_inherits_nothing_from_its_slot(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "old", "1");

	group->schemata.values[APMU_RESOURCE_MB] = 100;
	group->reclaim = true;
	apmu_group_delete(&f->setup, "old", f->why);
	KUNIT_EXPECT_FALSE(test, apmu_setup_has_groups(&f->setup));

	KUNIT_EXPECT_PTR_EQ(test, add_group(test, "new", ""), group);
	KUNIT_EXPECT_FALSE(test, apmu_setup_has_budget(&f->setup));
	KUNIT_EXPECT_FALSE(test, group->reclaim);
}

static void a_line_costs_the_time_that_earns_it(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "g", "1");
	const struct apmu_regulator_row *rows = f->table.rows;

	group->schemata.values[APMU_RESOURCE_MB] = 16 * APMU_BUDGET_ONE;
	group->schemata.values[APMU_RESOURCE_MBW] = 2 * APMU_BUDGET_ONE;
	KUNIT_ASSERT_EQ(test, build(f), 0);
	KUNIT_ASSERT_EQ(test, f->table.nr_rows, 2);

	KUNIT_EXPECT_EQ(test, rows[0].terms[0].counter, 16);
	KUNIT_EXPECT_EQ(test, rows[0].terms[1].counter, 17);
	KUNIT_EXPECT_EQ(test, rows[0].terms[1].cost, 256 * APMU_REGULATOR_SCALE);
	KUNIT_EXPECT_EQ(test, rows[0].terms[2].cost, 0);
	KUNIT_EXPECT_EQ(test, rows[1].terms[0].counter, 17);
	KUNIT_EXPECT_EQ(test, rows[1].terms[0].cost, 2048 * APMU_REGULATOR_SCALE);
	KUNIT_EXPECT_EQ(test, rows[1].terms[1].cost, 0);

	/* 15625 us are 1/64 s. */
	KUNIT_EXPECT_EQ(test, rows[1].burst, (1 << 20) * APMU_REGULATOR_SCALE);
	KUNIT_EXPECT_EQ(test, rows[1].ceiling - rows[1].burst, 2500000 * APMU_REGULATOR_SCALE);
	KUNIT_EXPECT_EQ(test, rows[1].cpus, 2);
	KUNIT_EXPECT_NE(test, rows[0].key, rows[1].key);
}

static void a_bucket_of_several_cpus_spans_rows(struct kunit *test)
{
	struct fixture *f = test->priv;
	const struct apmu_regulator_row *rows = f->table.rows;

	/* 25% of 34.4 tokens in 1000 cycles is a token in 116.279 cycles: 3720.9 / 32. */
	add_group(test, "g", "0-1")->schemata.values[APMU_RESOURCE_ACT] = 25 * APMU_BUDGET_ONE;
	KUNIT_ASSERT_EQ(test, build(f), 0);
	KUNIT_ASSERT_EQ(test, f->table.nr_rows, 2);

	KUNIT_EXPECT_EQ(test, rows[0].terms[0].cost, 3720);
	KUNIT_EXPECT_EQ(test, rows[0].terms[1].cost, 2278);
	KUNIT_EXPECT_EQ(test, rows[0].terms[2].cost, 1636);
	KUNIT_EXPECT_EQ(test, rows[0].terms[3].counter, 14);
	KUNIT_EXPECT_EQ(test, rows[0].cpus, 0);
	KUNIT_EXPECT_EQ(test, rows[1].terms[1].counter, 17);
	KUNIT_EXPECT_EQ(test, rows[1].cpus, 3);
}

static void the_global_limit_precedes_whoever_reclaims(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct apmu_group *group = add_group(test, "g", "1");
	const struct apmu_regulator_row *last;

	group->schemata.values[APMU_RESOURCE_MBR] = APMU_BUDGET_ONE;
	group->reclaim = true;
	KUNIT_ASSERT_EQ(test, build(f), 0);
	KUNIT_ASSERT_EQ(test, f->table.nr_rows, DIV_ROUND_UP(3 * num_possible_cpus(), 4) + 1);

	last = &f->table.rows[f->table.nr_rows - 1];
	KUNIT_EXPECT_EQ(test, last[-1].cpus, BIT(APMU_REGULATOR_GLOBAL));
	KUNIT_EXPECT_EQ(test, last[-1].gate, BIT(APMU_REGULATOR_STRICT));
	KUNIT_EXPECT_EQ(test, last->gate, BIT(APMU_REGULATOR_GLOBAL));
}

static void weights_that_cannot_be_enforced_are_refused(struct kunit *test)
{
	struct fixture *f = test->priv;

	add_group(test, "g", "1")->schemata.values[APMU_RESOURCE_ACT] = 5 * APMU_BUDGET_ONE;
	f->setup.sustainable_rate = APMU_TOKEN;
	KUNIT_EXPECT_EQ(test, build(f), -EINVAL);
	KUNIT_EXPECT_TRUE(test, strstr(f->why, "ACT:0=5 is too small"));

	memset(f->setup.weights, 0, sizeof(f->setup.weights));
	KUNIT_EXPECT_EQ(test, build(f), -EINVAL);
	KUNIT_EXPECT_TRUE(test, strstr(f->why, "cannot all be 0"));
}

static struct kunit_case buckets_cases[] = {
	KUNIT_CASE(a_cpu_is_in_exactly_one_group),
	KUNIT_CASE(a_new_group_inherits_nothing_from_its_slot),
	KUNIT_CASE(a_line_costs_the_time_that_earns_it),
	KUNIT_CASE(a_bucket_of_several_cpus_spans_rows),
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
