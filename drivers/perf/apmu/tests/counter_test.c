// SPDX-License-Identifier: GPL-2.0-only
#include "counter/alarm.c"
#include "counter/claim.c"
#include "counter/owners.c"
#include "counter/plan.c"
#include "counter/poll.c"
#include "counter/request.c"
#include "counter/revoke.c"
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
		.filter = { 9, U8_MAX, n % 16, U8_MAX, n / 16 + 1, U8_MAX },
	};
}

static struct apmu_selector core_selector(u8 port, u8 code)
{
	return (struct apmu_selector){ .filter = { port, U8_MAX }, .evu_code = code };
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
		apmu_poll_counters(&apmu->counters->poll);
	}
	count(claim, 12);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(claim), 7 * (WRAP - 1) + 12);
}

static void timer_polls_only_while_a_counter_is_shared(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_claim *claim, *packets;
	struct apmu_selector sum = nth_selector(0);

	take(test, apmu_select_nothing, 0);
	KUNIT_EXPECT_EQ(test, apmu->counters->interval_ms, 0);

	/* A sum wraps sooner than a count of packets, so it cuts a slow interval short. */
	packets = take(test, nth_selector(1), 0);
	KUNIT_EXPECT_EQ(test, apmu->counters->interval_ms, APMU_SLOW_POLL_MS);
	sum.info = APMU_INFO_MODE;
	claim = take(test, sum, 0);
	for (int i = 0; i < 3; i++) {
		count(claim, WRAP - 1);
		msleep(APMU_POLL_MS * 3 / 2);
	}
	KUNIT_EXPECT_EQ(test, apmu_counter_total(claim), 3 * (WRAP - 1));

	apmu_counter_put(claim);
	apmu_counter_put(packets);
	msleep(APMU_POLL_MS * 3 / 2);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&apmu->housekeeping->timer));
}

static void a_sum_does_not_wait_for_a_slow_poll_with_slack(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_chore *poll = &apmu->counters->poll;
	struct apmu_selector sum = nth_selector(0);

	/* The slow poll is due in half a fast interval, but may come 250 ms after that. */
	take(test, nth_selector(1), 0);
	scoped_guard(raw_spinlock_irq, &apmu->housekeeping->lock)
		poll->due = ktime_add_ms(ktime_get(), APMU_POLL_MS / 2);

	sum.info = APMU_INFO_MODE;
	take(test, sum, 0);
	KUNIT_EXPECT_LE(test, poll->latest,
			ktime_add_ms(ktime_get(), APMU_POLL_MS * 5 / 4));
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
		claim = take(test, apmu_select_nothing, APMU_CLAIM_IRQ);
		KUNIT_EXPECT_EQ(test, claim->index, i);
	}
	try_claim(test, apmu_select_nothing, APMU_CLAIM_IRQ, "test", -ENOSPC);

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
	KUNIT_EXPECT_EQ(test, apmu_counter_owners(test->priv, 0, owners, sizeof(owners)), 3);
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
	return apmu_plan_add(plan, &selector);
}

static void a_plan_counts_only_what_multiplexing_cannot_free(struct kunit *test)
{
	struct apmu_plan plan;

	for (int i = 0; i < 32; i++)
		take(test, nth_selector(i), i < 27 ? 0 : APMU_CLAIM_MULTIPLEXED);
	apmu_plan_init(test->priv, &plan, 0);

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
	apmu_plan_init(apmu, &plan, 0);
	KUNIT_EXPECT_EQ(test, plan_add(&plan, core_selector(1, 5)), -EBUSY);

	apmu_slot_unreserve(apmu, evu, 1);
	take(test, core_selector(1, 5), 0);
}

static void a_firm_claim_takes_flexible_counters_before_pinned_ones(struct kunit *test)
{
	struct apmu_claim *perf[32];

	for (int i = 0; i < 32; i++) {
		perf[i] = take(test, nth_selector(i),
			       APMU_CLAIM_MULTIPLEXED | (i == 20 ? 0 : APMU_CLAIM_PINNED));
		count(perf[i], 100 + i);
	}
	try_claim(test, nth_selector(32), APMU_CLAIM_MULTIPLEXED, "test", -ENOSPC);

	KUNIT_EXPECT_EQ(test, take(test, nth_selector(32), 0)->index, 20);
	count(perf[20], 1000);
	KUNIT_EXPECT_TRUE(test, perf[20]->revoked);
	KUNIT_EXPECT_EQ(test, apmu_counter_total(perf[20]), 120);

	/* Putting a revoked claim leaves the counter to its new owner. */
	apmu_counter_put(perf[20]);
	KUNIT_EXPECT_EQ(test, readl(perf[20]->regs + APMU_SEL), 0x9f0f3f);

	for (int i = 1; i < 32; i++)
		take(test, nth_selector(32 + i), 0);
	try_claim(test, nth_selector(64), 0, "test", -ENOSPC);
}

static void perf_cannot_push_firm_claims_onto_the_last_doorbells(struct kunit *test)
{
	for (int i = 0; i < 4; i++)
		take(test, nth_selector(i), APMU_CLAIM_MULTIPLEXED);
	for (int i = 0; i < 32 - nr_cpu_ids; i++)
		take(test, nth_selector(4 + i), 0);
	for (int i = 0; i < nr_cpu_ids; i++)
		take(test, apmu_select_nothing, APMU_CLAIM_IRQ);
}

static void a_firm_claim_takes_a_slot_that_only_perf_uses(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_claim *perf[4];

	for (int slot = 0; slot < 4; slot++)
		perf[slot] = take(test, core_selector(1, 1 + slot), APMU_CLAIM_MULTIPLEXED);
	take(test, core_selector(1, 1), APMU_CLAIM_PRIVATE);
	KUNIT_EXPECT_EQ(test, apmu_slot_reserve(apmu, &apmu->units[1], 2), 1);

	take(test, core_selector(1, 5), 0);
	KUNIT_EXPECT_EQ(test, apmu_slot_reserve(apmu, &apmu->units[1], 6), 3);
	try_claim(test, core_selector(1, 7), 0, "test", -EBUSY);
	for (int slot = 0; slot < 4; slot++)
		KUNIT_EXPECT_EQ(test, perf[slot]->revoked, slot >= 2);
}

static unsigned int alarms_of(struct apmu *apmu, unsigned int cpu)
{
	flush_work(&apmu->counters->settle);
	return hweight_long(apmu->counters->alarms[cpu].counters);
}

static void alarms_are_shared_out_and_give_way(struct kunit *test)
{
	struct apmu *apmu = test->priv;
	struct apmu_claim *firm[20];
	char why[APMU_TEXT_SIZE];

	KUNIT_ASSERT_EQ(test, apmu_alarms_keep(apmu, 0, 100, why), 0);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 0), 28);
	KUNIT_ASSERT_EQ(test, apmu_alarms_keep(apmu, 1, 100, why), 0);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 0), 14);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 1), 14);

	/* That leaves 12 counters, and counting keeps 4 of them. */
	for (int i = 0; i < 20; i++)
		firm[i] = take(test, nth_selector(i), 0);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 0), 4);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 1), 4);

	for (int i = 0; i < 20; i++)
		apmu_counter_put(firm[i]);
	KUNIT_EXPECT_EQ(test, alarms_of(apmu, 1), 14);

	apmu_alarms_keep(apmu, 0, 0, why);
	apmu_alarms_keep(apmu, 1, 0, why);
	KUNIT_EXPECT_EQ(test, apmu_counters_free(apmu), 32);
	KUNIT_EXPECT_EQ(test, apmu->counters->routed, 0);
}

static struct kunit_case counter_cases[] = {
	KUNIT_CASE(total_is_exact_over_several_wraps),
	KUNIT_CASE(timer_polls_only_while_a_counter_is_shared),
	KUNIT_CASE(a_sum_does_not_wait_for_a_slow_poll_with_slack),
	KUNIT_CASE(equal_selectors_share_until_the_last_put),
	KUNIT_CASE(maxima_are_private_and_start_at_zero),
	KUNIT_CASE(interrupts_come_from_counters_4_to_31),
	KUNIT_CASE(a_full_apmu_names_the_owners),
	KUNIT_CASE(a_core_has_four_slots_in_reverse_order),
	KUNIT_CASE(milestones_have_one_owner_and_end_odd),
	KUNIT_CASE(a_plan_counts_only_what_multiplexing_cannot_free),
	KUNIT_CASE(a_reserved_slot_is_kept_and_planned_for),
	KUNIT_CASE(a_firm_claim_takes_flexible_counters_before_pinned_ones),
	KUNIT_CASE(perf_cannot_push_firm_claims_onto_the_last_doorbells),
	KUNIT_CASE(a_firm_claim_takes_a_slot_that_only_perf_uses),
	KUNIT_CASE(alarms_are_shared_out_and_give_way),
	{}
};

static struct kunit_suite counter_suite = {
	.name = "apmu_counter",
	.init = apmu_fake_init,
	.exit = apmu_fake_exit,
	.test_cases = counter_cases,
};

kunit_test_suite(counter_suite);
