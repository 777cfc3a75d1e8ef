// SPDX-License-Identifier: GPL-2.0-only
#include "counter/counter.c"
#include "hw/evu.c"
#include "hw/housekeeping.c"
#include "hw/reset.c"
#include "hw/variant.c"
#include "fake.h"

#define WRAP	BIT_ULL(31)

/* Selectors that differ for each @n up to 240. */
static struct apmu_selector nth_selector(unsigned int n)
{
	return (struct apmu_selector){
		.sel = APMU_SEL_EXACT(PORT, 9) | APMU_SEL_EXACT(SOURCE, n % 16) |
		       APMU_SEL_EXACT(EVENT, n / 16 + 1),
	};
}

static struct apmu_selector core_selector(u8 port, u8 code)
{
	return (struct apmu_selector){ .sel = APMU_SEL_EXACT(PORT, port), .evu_code = code };
}

static struct apmu_claim *try_claim(struct kunit *test, struct apmu_selector selector,
				    unsigned int flags, const char *owner, int expected)
{
	struct apmu_claim *claim = kunit_kzalloc(test, sizeof(*claim), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, claim);
	KUNIT_ASSERT_EQ(test, apmu_counter_get(test->priv, claim, &selector, flags, owner),
			expected);
	return claim;
}

static struct apmu_claim *take(struct kunit *test, struct apmu_selector selector,
			       unsigned int flags)
{
	return try_claim(test, selector, flags, "test", 0);
}

/* Counts as the hardware does: modulo 2^31, with the pending bit set. */
static void count(struct apmu_claim *claim, u32 events)
{
	writel((apmu_counter_read(claim) + events) | APMU_COUNT_PENDING, claim->regs + APMU_COUNT);
}

static void total_is_exact_over_several_wraps(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_claim *claim;

	writel(WRAP - 5, apmu_counter_regs(apmu, 0) + APMU_COUNT);
	claim = take(test, nth_selector(0), 0);
	KUNIT_EXPECT_EQ(test, apmu_counter_read(claim), WRAP - 5);

	for (int i = 0; i < 7; i++) {
		count(claim, WRAP - 1);
		poll_counters(&apmu->counters->poll);
	}
	count(claim, 12);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(claim), 7 * (WRAP - 1) + 12);
}

static void timer_polls_only_while_a_counter_is_shared(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_claim *claim, *packets;
	struct apmu_selector sum = nth_selector(0);

	take(test, select_nothing, 0);
	KUNIT_EXPECT_EQ(test, apmu->counters->interval_ms, 0);

	/* A sum wraps sooner than a count of packets, so it cuts a slow interval short. */
	packets = take(test, nth_selector(1), 0);
	msleep(POLL_INTERVAL_MS * 3 / 2);
	KUNIT_EXPECT_EQ(test, apmu->counters->interval_ms, SLOW_POLL_INTERVAL_MS);
	sum.info = APMU_INFO_MODE;
	claim = take(test, sum, 0);
	for (int i = 0; i < 3; i++) {
		count(claim, WRAP - 1);
		msleep(POLL_INTERVAL_MS * 3 / 2);
	}
	KUNIT_EXPECT_EQ(test, apmu_counter_total(claim), 3 * (WRAP - 1));

	apmu_counter_put(claim);
	apmu_counter_put(packets);
	msleep(POLL_INTERVAL_MS * 3 / 2);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&apmu->housekeeping->timer));
}

static void equal_selectors_share_until_the_last_put(struct kunit *test)
{
	struct apmu_claim *first = take(test, nth_selector(2), 0), *second;

	count(first, 100);
	second = take(test, nth_selector(2), 0);
	count(first, 10);
	KUNIT_EXPECT_EQ(test, second->index, first->index);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(first), 110);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(second), 10);

	apmu_counter_put(first);
	KUNIT_EXPECT_EQ(test, readl(second->regs + APMU_SEL), 0x9f2f1f);
	apmu_counter_put(second);
	KUNIT_EXPECT_EQ(test, readl(second->regs + APMU_SEL), 0);
	KUNIT_EXPECT_EQ(test, apmu_counters_free(test->priv), 32);
}

static void maxima_are_private_and_start_at_zero(struct kunit *test)
{
	struct apmu_selector max = nth_selector(0);
	struct apmu_claim *first;

	max.info = apmu_info_op(APMU_OP_KEEP_MAX, 15, 0);
	writel(500, apmu_counter_regs(test->priv, 0) + APMU_COUNT);
	first = take(test, max, 0);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(first), 0);
	KUNIT_EXPECT_NE(test, take(test, max, 0)->index, first->index);
}

static void interrupts_come_from_counters_4_to_31(struct kunit *test)
{
	struct apmu_claim *claim;

	for (int i = 4; i < 32; i++) {
		claim = take(test, select_nothing, APMU_CLAIM_IRQ);
		KUNIT_EXPECT_EQ(test, claim->index, i);
	}
	try_claim(test, select_nothing, APMU_CLAIM_IRQ, "test", -ENOSPC);

	KUNIT_EXPECT_EQ(test, readl(claim->regs + APMU_INFO), 0x1000000);
	apmu_doorbell_write(claim, APMU_COUNT_OVERFLOW);
	apmu_counter_put(claim);
	KUNIT_EXPECT_EQ(test, apmu_counter_read(claim), 0);
	KUNIT_EXPECT_EQ(test, readl(claim->regs + APMU_INFO), 0);
}

static void a_full_apmu_names_the_owners(struct kunit *test)
{
	char owners[64];

	apmu_counters_owners(test->priv, owners, sizeof(owners));
	KUNIT_EXPECT_STREQ(test, owners, "nobody");

	for (int i = 0; i < 32; i++)
		try_claim(test, nth_selector(i), 0, i < 20 ? "budgets" : "perf", 0);
	try_claim(test, nth_selector(32), 0, "late", -ENOSPC);
	try_claim(test, nth_selector(0), 0, "perf", 0);
	try_claim(test, nth_selector(0), 0, "perf", 0);

	apmu_counters_owners(test->priv, owners, sizeof(owners));
	KUNIT_EXPECT_STREQ(test, owners, "budgets (20), perf (13)");
	apmu_counter_owners(test->priv, 0, owners, sizeof(owners));
	KUNIT_EXPECT_STREQ(test, owners, "budgets, perf");
}

static void a_core_has_four_slots_in_reverse_order(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	void __iomem *evu = apmu->units[2].regs;
	struct apmu_claim *claims[4];

	for (int slot = 0; slot < 4; slot++) {
		claims[slot] = take(test, core_selector(2, 5 + slot), 0);
		KUNIT_EXPECT_EQ(test, readl(evu + 12 - 4 * slot), 5 + slot);
		KUNIT_EXPECT_EQ(test, readl(claims[slot]->regs + APMU_SEL),
				0x2f0000 | 0x11 << slot);
	}
	try_claim(test, core_selector(2, 1), 0, "test", -EBUSY);
	KUNIT_EXPECT_EQ(test, apmu_counters_free(apmu), 28);
	take(test, core_selector(3, 1), 0);

	take(test, core_selector(2, 5), APMU_CLAIM_PRIVATE);
	apmu_counter_put(claims[0]);
	apmu_counter_put(claims[1]);
	KUNIT_EXPECT_EQ(test, readl(evu + 12), 5);
	KUNIT_EXPECT_EQ(test, readl(evu + 8), 0);
}

static void milestones_have_one_owner_and_end_odd(struct kunit *test)
{
	static const u64 pc[] = { 0x3f00001234, APMU_MILESTONE_OFF, 0x10, 0x20 };
	struct apmu *apmu = test->priv;
	struct apmu_unit *evu = &apmu->units[1];

	KUNIT_ASSERT_EQ(test, apmu_milestones_get(evu), 0);
	KUNIT_EXPECT_EQ(test, apmu_milestones_get(evu), -EBUSY);
	apmu_milestones_set(evu, pc);
	KUNIT_EXPECT_EQ(test, readl(evu->regs + 0x10), 0x1234);
	KUNIT_EXPECT_EQ(test, readl(evu->regs + 0x14), 0x3f);
	KUNIT_EXPECT_EQ(test, readl(evu->regs + 0x28), 0x20);

	apmu_milestones_put(evu);
	for (int offset = 0x10; offset < 0x30; offset += 8)
		KUNIT_EXPECT_TRUE(test, readl(evu->regs + offset) & 1);
	KUNIT_EXPECT_EQ(test, apmu_milestones_get(evu), 0);
}

static int plan_add(struct apmu_plan *plan, struct apmu_selector selector)
{
	return apmu_plan_add(plan, &selector, 0);
}

static void a_plan_counts_only_what_multiplexing_cannot_free(struct kunit *test)
{
	struct apmu_plan plan;

	for (int i = 0; i < 32; i++)
		take(test, nth_selector(i), i < 27 ? 0 : APMU_CLAIM_MULTIPLEXED);
	apmu_plan_init(test->priv, &plan);

	for (int code = 1; code <= 4; code++)
		KUNIT_EXPECT_EQ(test, plan_add(&plan, core_selector(1, code)), 0);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, core_selector(1, 5)), -EBUSY);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, core_selector(2, 5)), 0);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, nth_selector(26)), 0);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, nth_selector(27)), -ENOSPC);
}

static void a_reserved_slot_is_kept_and_planned_for(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_unit *evu = &apmu->units[1];
	struct apmu_plan plan;

	for (int slot = 0; slot < 4; slot++)
		KUNIT_EXPECT_EQ(test, apmu_slot_reserve(apmu, evu, 1 + slot), slot);
	apmu_counter_put(take(test, core_selector(1, 2), 0));
	try_claim(test, core_selector(1, 5), 0, "test", -EBUSY);
	apmu_plan_init(apmu, &plan);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, core_selector(1, 5)), -EBUSY);

	apmu_slot_unreserve(apmu, evu, 1);
	take(test, core_selector(1, 5), 0);
}

static struct kunit_case counter_cases[] = {
	KUNIT_CASE(total_is_exact_over_several_wraps),
	KUNIT_CASE(timer_polls_only_while_a_counter_is_shared),
	KUNIT_CASE(equal_selectors_share_until_the_last_put),
	KUNIT_CASE(maxima_are_private_and_start_at_zero),
	KUNIT_CASE(interrupts_come_from_counters_4_to_31),
	KUNIT_CASE(a_full_apmu_names_the_owners),
	KUNIT_CASE(a_core_has_four_slots_in_reverse_order),
	KUNIT_CASE(milestones_have_one_owner_and_end_odd),
	KUNIT_CASE(a_plan_counts_only_what_multiplexing_cannot_free),
	KUNIT_CASE(a_reserved_slot_is_kept_and_planned_for),
	{}
};

static struct kunit_suite counter_suite = {
	.name = "apmu_counter",
	.init = apmu_fake_init,
	.exit = apmu_fake_exit,
	.test_cases = counter_cases,
};

kunit_test_suite(counter_suite);
