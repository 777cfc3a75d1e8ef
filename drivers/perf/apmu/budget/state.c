// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether the budgets and the hush hold.
 *
 * A group overruns when its debt passes the allowance. The regulator looks for that every few
 * milliseconds, so nothing falls between two samples. The driver does not take its word alone:
 * it keeps each strict budget's debt from the counters too. That account has 64 bits, so it also
 * remembers a debt that is too deep for the PE.
 */
#include <linux/device.h>
#include <linux/math64.h>

#include "compat.h"
#include "internal.h"
#include "stall/stall.h"

/* A counter of traffic takes longer than this to wrap. */
#define APMU_WRAP_NS		NSEC_PER_SEC

static bool apmu_is_always_paid(const struct apmu_limit *limit)
{
	return limit->group != APMU_GLOBAL_GROUP && limit->mode == APMU_MODE_STRICT &&
	       !limit->by_bucket;
}

void apmu_state_advance(struct apmu_budgets *budgets)
{
	const struct apmu_limits *limits = &budgets->regime->limits;
	u64 now = apmu_timer_read(budgets->apmu), elapsed = now - budgets->booked_at;
	unsigned long limited = budgets->regime->limited;
	unsigned int id;

	lockdep_assert_held(&budgets->lock);
	for (const struct apmu_limit *limit = limits->limit; limit < limits->limit + limits->nr;
	     limit++) {
		struct apmu_debts *debts = &budgets->debts[limit->group];
		u64 *owed, own, system;

		if (limit->group == APMU_GLOBAL_GROUP)
			continue;

		owed = &debts->owed[limit->resource];
		own = apmu_limit_cycles(limit, debts->unbooked[false]);
		system = apmu_limit_cycles(limit, debts->unbooked[true]);
		/* An overrun can become known a sample late, when its cause has gone quiet. */
		if (own + system > min_t(u64, elapsed, apmu_allowance(&limit->terms)))
			assign_bit(limit->resource, &debts->by_system, system > own);
		if (apmu_is_always_paid(limit))
			*owed = apmu_owed_after(*owed, own, system, elapsed);
	}
	for_each_set_bit(id, &limited, APMU_NR_CONTROL_IDS)
		memset(budgets->debts[id].unbooked, 0, sizeof(budgets->debts[id].unbooked));
	budgets->booked_at = now;
}

void apmu_state_carry_over(struct apmu_budgets *budgets, const struct apmu_limits *from,
			   const struct apmu_limits *to)
{
	lockdep_assert_held(&budgets->lock);
	for (const struct apmu_limit *old = from->limit; old < from->limit + from->nr; old++) {
		const struct apmu_limit *new = apmu_find_limit(to, old);
		struct apmu_debts *debts = &budgets->debts[old->group];

		if (old->group == APMU_GLOBAL_GROUP)
			continue;

		debts->owed[old->resource] = new && apmu_is_always_paid(new) ?
			apmu_carry_over(debts->owed[old->resource], old, new, false) : 0;
		if (!new)
			WRITE_ONCE(debts->overruns, debts->overruns & ~BIT(old->resource));
	}
}

/* Returns whether the overruns have changed. */
static bool apmu_judge_group(struct apmu_budgets *budgets, int id)
{
	struct apmu_debts *debts = &budgets->debts[id];
	struct apmu_regulator_report report;
	u32 burst = apmu_account_burst(budgets->apmu, id);
	u64 deepest = 0;
	u8 before;

	apmu_regulator_report(budgets->regulator, id, &report);
	scoped_guard(raw_spinlock, &budgets->lock) {
		const struct apmu_limits *limits = &budgets->regime->limits;
		u8 overruns = 0;

		before = debts->overruns;
		for (const struct apmu_limit *limit = limits->limit;
		     limit < limits->limit + limits->nr; limit++) {
			u64 *owed = &debts->owed[limit->resource];

			if (limit->group != id)
				continue;
			if (report.overruns & BIT(limit->resource) ||
			    apmu_is_overrun(&limit->terms, *owed - burst,
					    before & BIT(limit->resource)))
				overruns |= BIT(limit->resource);
			/* The PE knows when the bucket was full, which samples cannot show. */
			if (apmu_is_always_paid(limit) && !budgets->is_changing)
				*owed = max_t(u64, *owed, report.ahead[limit->resource]);
			deepest = max(deepest, *owed);
		}

		if (overruns && !before) {
			debts->nr_overruns++;
			debts->blames_system = test_bit(__ffs(overruns), &debts->by_system);
		}
		WRITE_ONCE(debts->overruns, overruns);
	}
	apmu_account_set_owed(budgets->apmu, id, deepest);

	return READ_ONCE(debts->overruns) != before;
}

static void apmu_sample_groups(struct apmu_chore *chore)
{
	struct apmu_budgets *budgets = container_of(chore, struct apmu_budgets, sampling);
	u32 troubles[APMU_NR_HUSH_TROUBLES] = {};
	unsigned long limited, critical;
	bool changed = false;
	unsigned int id;

	scoped_guard(raw_spinlock, &budgets->lock) {
		apmu_placement_settle(budgets);
		apmu_placement_expire_idle(budgets);
		apmu_occupancy_update_if_stale(budgets);
		apmu_state_advance(budgets);
		limited = budgets->regime->limited;
		critical = budgets->regime->critical;
	}

	for_each_set_bit(id, &limited, APMU_NR_CONTROL_IDS)
		changed |= apmu_judge_group(budgets, id);
	if (critical)
		apmu_jobs_refresh(&budgets->jobs, troubles);
	for (int i = 0; i < APMU_NR_HUSH_TROUBLES; i++) {
		changed |= troubles[i] != budgets->troubles[i];
		WRITE_ONCE(budgets->troubles[i], troubles[i]);
	}

	if (changed)
		apmu_state_changed(budgets->apmu);
	apmu_state_watch(budgets);
}

void apmu_state_watch(struct apmu_budgets *budgets)
{
	u64 delay = 0;

	scoped_guard(raw_spinlock_irqsave, &budgets->lock) {
		if (budgets->regime->limited || budgets->regime->hushed)
			delay = APMU_QUIET_CHORE_NS;
		else if (budgets->regime->meters.nr)
			delay = APMU_WRAP_NS;
	}

	if (delay)
		apmu_chore_schedule(&budgets->sampling, delay);
}

void apmu_state_forget(struct apmu_budgets *budgets)
{
	guard(raw_spinlock_irq)(&budgets->lock);
	apmu_placement_settle(budgets);
	apmu_state_advance(budgets);
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		struct apmu_debts *debts = &budgets->debts[id];

		memset(debts->owed, 0, sizeof(debts->owed));
		WRITE_ONCE(debts->overruns, 0);
	}
}

static bool apmu_has_trouble(struct apmu_budgets *budgets, int id, enum apmu_hush_trouble trouble)
{
	return budgets->regime->hushed && budgets->regime->critical & BIT(id) &&
	       READ_ONCE(budgets->troubles[trouble]) & BIT(id);
}

int apmu_budgets_print_state(struct apmu *apmu, char *buf, size_t size)
{
	static const char * const troubles[APMU_NR_HUSH_TROUBLES] = {
		[APMU_JOB_TOO_LONG] = "has a job that is longer than its job_limit_us",
		[APMU_NO_GAPS] = "leaves too little time between its jobs",
		[APMU_OVER_SLACK] = "has had a job that lost more than its slack_us",
	};
	struct apmu_budgets *budgets = apmu->budgets;
	const char *failure = apmu_regulator_failure(budgets->regulator);
	int length = 0;

	if (!apmu_setup_has_budget(&budgets->setup) && !budgets->regime->hushed)
		return scnprintf(buf, size, "idle\n");
	if (failure)
		return scnprintf(buf, size, "not enforced: %s\n", failure);

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		const struct apmu_debts *debts = &budgets->debts[id];
		const char *name = budgets->setup.groups[id].name;
		const char *cause = debts->blames_system ? ", mostly by system traffic" : "";
		u8 overruns = READ_ONCE(debts->overruns);

		if (overruns)
			length += scnprintf(buf + length, size - length,
					    "%s group '%s' exceeds its %s budget%s",
					    length ? ";" : "not enforced:", name,
					    apmu_resource_name(__ffs(overruns)), cause);
		for (int trouble = 0; trouble < APMU_NR_HUSH_TROUBLES; trouble++)
			if (apmu_has_trouble(budgets, id, trouble))
				length += scnprintf(buf + length, size - length, "%s group '%s' %s",
						    length ? ";" : "not enforced:", name,
						    troubles[trouble]);
	}

	return length + scnprintf(buf + length, size - length, length ? "\n" : "enforced\n");
}

bool apmu_budgets_hold(struct apmu *apmu, int id)
{
	struct apmu_budgets *budgets = apmu->budgets;

	return apmu_schemata_has_budget(&budgets->setup.groups[id].schemata) &&
	       !apmu_regulator_failure(budgets->regulator) &&
	       !READ_ONCE(budgets->debts[id].overruns);
}

u64 apmu_budgets_overruns(struct apmu *apmu, int id)
{
	return READ_ONCE(apmu->budgets->debts[id].nr_overruns);
}

static void apmu_state_notify(struct work_struct *work)
{
	struct apmu_budgets *budgets = container_of(work, struct apmu_budgets, notify);
	struct apmu_budget_news news = {
		.state_changed = atomic_xchg(&budgets->state_changed, false),
		.late_groups = xchg(&budgets->jobs.recorder.late.groups, 0),
	};

	guard(mutex)(&budgets->changed_lock);
	if (budgets->changed)
		budgets->changed(budgets->changed_data, news);
}

void apmu_state_send_news(struct apmu *apmu)
{
	/* Not on this CPU alone, where a real-time task may never let a worker run. */
	queue_work(system_dfl_wq, &apmu->budgets->notify);
}

void apmu_state_changed(struct apmu *apmu)
{
	atomic_set(&apmu->budgets->state_changed, true);
	apmu_state_send_news(apmu);
}

void apmu_budgets_on_change(struct apmu *apmu,
			    void (*changed)(void *data, struct apmu_budget_news news), void *data)
{
	guard(mutex)(&apmu->budgets->changed_lock);
	apmu->budgets->changed = changed;
	apmu->budgets->changed_data = data;
}

void apmu_state_init(struct apmu_budgets *budgets)
{
	mutex_init(&budgets->changed_lock);
	INIT_WORK(&budgets->notify, apmu_state_notify);
	apmu_chore_init(budgets->apmu, &budgets->sampling, apmu_sample_groups);
}

void apmu_state_exit(struct apmu_budgets *budgets)
{
	apmu_chore_cancel(&budgets->sampling);
	cancel_work_sync(&budgets->notify);
}
