// SPDX-License-Identifier: GPL-2.0-only
/* Putting a set-up, or a task's move, in force: wholly or not at all. */
#include <linux/device.h>
#include <linux/slab.h>

#include "buckets.h"
#include "compat.h"
#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

static bool apmu_group_survives(const struct apmu_budgets *budgets, const struct apmu_setup *setup,
				int id)
{
	return setup->groups[id].serial == budgets->setup.groups[id].serial;
}

static void apmu_stop_unneeded_watches(struct apmu_budgets *budgets)
{
	if (!budgets->regime->critical)
		apmu_jobs_stop(&budgets->jobs);
	if (!budgets->tagged)
		apmu_tags_stop(&budgets->tags);
	if (!budgets->tagged && !budgets->regime->limited && !budgets->regime->critical)
		apmu_switch_watch_stop(&budgets->switches);
}

static int apmu_start_watches(struct apmu_budgets *budgets, const struct apmu_regime *regime,
			      bool tagged, char *why)
{
	int err = regime->critical ? apmu_jobs_start(&budgets->jobs) : 0;

	if (!err && (regime->limited || regime->critical || tagged))
		err = apmu_switch_watch_start(&budgets->switches);
	if (!err && tagged)
		err = apmu_tags_start(&budgets->tags, &budgets->switches);
	if (!err)
		return 0;

	apmu_stop_unneeded_watches(budgets);
	return apmu_refuse(why, err, "Tasks cannot be followed: error %d.", err);
}

/* The tasks and counts of a group that goes fall to the group above, and its id starts afresh. */
static void apmu_retire_group(struct apmu_budgets *budgets, const struct apmu_setup *setup, int id)
{
	int parent = budgets->setup.groups[id].parent;
	bool has_heir = parent != APMU_NO_PARENT && apmu_group_survives(budgets, setup, parent);

	if (id < APMU_NR_CONTROL_IDS) {
		apmu_account_forget_stalls(budgets->apmu, id);
		apmu_jobs_reset_stats(&budgets->jobs, id);
	}

	guard(raw_spinlock_irq)(&budgets->lock);
	if (id < APMU_NR_CONTROL_IDS) {
		budgets->debts[id] = (struct apmu_debts){};
		budgets->reads.groups[id] = (struct apmu_group_reads){};
	}
	apmu_occupancy_bequeath(budgets, id, has_heir ? parent : APMU_DEFAULT_GROUP);
	for (int traffic = 0; has_heir && traffic < APMU_NR_TRAFFIC; traffic++)
		budgets->counted[parent][traffic] += budgets->counted[id][traffic];
	memset(budgets->counted[id], 0, sizeof(budgets->counted[id]));
	if (has_heir)
		memcpy(budgets->occupancy.seen[parent], budgets->counted[parent],
		       sizeof(budgets->counted[parent]));
}

/* The tag that the tasks of the group @id have under @setup. */
static u8 apmu_next_tag(const struct apmu_budgets *budgets, const struct apmu_setup *setup, int id)
{
	int control = apmu_control_of(&budgets->setup, id);

	if (apmu_group_survives(budgets, setup, id))
		return id;

	return apmu_group_survives(budgets, setup, control) ? control : APMU_DEFAULT_GROUP;
}

static u64 apmu_next_tagged(const struct apmu_budgets *budgets, const struct apmu_setup *setup)
{
	u64 tagged = apmu_cgroup_tags_mask(&setup->cgroups);

	for (int id = 0; id < APMU_NR_GROUP_IDS; id++)
		if (budgets->tagged & BIT_ULL(id))
			tagged |= BIT_ULL(apmu_next_tag(budgets, setup, id));

	return tagged & ~BIT_ULL(APMU_DEFAULT_GROUP);
}

static void apmu_change_regime(struct apmu_budgets *budgets, struct apmu_regime *regime)
{
	guard(raw_spinlock_irq)(&budgets->lock);
	if (budgets->regime) {
		apmu_usage_update(budgets);
		apmu_state_advance(budgets);
		apmu_state_carry_over(budgets, &budgets->regime->limits, &regime->limits);
	}
	budgets->is_changing = true;
	apmu_placement_change(budgets, regime);
	apmu_jobs_set_rules(&budgets->jobs, &regime->job_rules);
}

/* Nothing can fail from here on. */
static void apmu_adopt(struct apmu_budgets *budgets, const struct apmu_setup *setup, u64 tagged,
		       struct apmu_regime *regime)
{
	struct apmu_regime *old = budgets->regime;

	for (int id = 0; id < APMU_NR_GROUP_IDS; id++)
		if (budgets->tagged & BIT_ULL(id) && !apmu_group_survives(budgets, setup, id))
			apmu_tags_replace(&budgets->tags, id, apmu_next_tag(budgets, setup, id));

	/* Early too, or a parent's total would lack its child's for a while, and mislead alerts. */
	for (int id = APMU_NR_CONTROL_IDS; id < APMU_NR_GROUP_IDS; id++)
		if (budgets->regime->exists & BIT_ULL(id) &&
		    !apmu_group_survives(budgets, setup, id))
			apmu_retire_group(budgets, setup, id);

	apmu_change_regime(budgets, regime);
	if (regime->limited || tagged || regime->critical)
		apmu_switch_repeat(&budgets->switches, cpu_online_mask);
	/* A new group can have the id of one that goes, but must not keep its sleepers. */
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		if (!apmu_group_survives(budgets, setup, id))
			apmu_account_set_limit(budgets->apmu, id, NULL);
	apmu_regulator_commit(budgets->regulator);
	scoped_guard(raw_spinlock_irq, &budgets->lock)
		budgets->is_changing = false;
	apmu_meters_put(&old->meters);
	kfree(old);

	for (int id = 0; id < APMU_NR_GROUP_IDS; id++)
		if (!apmu_group_survives(budgets, setup, id))
			apmu_retire_group(budgets, setup, id);
	if (setup != &budgets->setup)
		budgets->setup = *setup;
	budgets->apmu->read_costs = setup->read_costs;
	budgets->tagged = tagged;
	apmu_tags_set_cgroups(&budgets->tags, &setup->cgroups);

	apmu_stop_unneeded_watches(budgets);
	apmu_state_watch(budgets);
}

static int apmu_commit(struct apmu_budgets *budgets, const struct apmu_setup *setup, u64 tagged,
		       bool revive, char *why)
{
	struct apmu_regime *regime __free(kfree) = kmalloc(sizeof(*regime), GFP_KERNEL);
	struct apmu_regulator *regulator = budgets->regulator;
	bool had_failed = apmu_regulator_failure(regulator);
	struct apmu_meter_needs needs;
	int err;

	if (!regime)
		return -ENOMEM;

	err = apmu_regime_plan(regime, setup, tagged, &budgets->rates, &needs, why);
	if (err)
		return err;

	err = apmu_meters_get(budgets->apmu, &regime->meters, &needs, why);
	if (err)
		return err;

	err = apmu_regulator_prepare(regulator, &regime->limits, &regime->meters, revive, why);
	if (err)
		goto put_meters;

	err = apmu_start_watches(budgets, regime, tagged, why);
	if (err)
		goto abort;

	apmu_adopt(budgets, setup, tagged, no_free_ptr(regime));
	/* What a dead regulator let through says nothing of a new one. */
	if (had_failed)
		apmu_state_forget(budgets);
	return 0;

abort:
	apmu_regulator_abort(regulator);
put_meters:
	apmu_meters_put(&regime->meters);
	return err;
}

static bool apmu_has_slack(const struct apmu_setup *setup)
{
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		if (setup->groups[id].critical && setup->groups[id].slack_us)
			return true;

	return false;
}

/* The counters of lost time make way for a set-up that needs them, unless it has slack. */
static int apmu_commit_with_reads(struct apmu_budgets *budgets, const struct apmu_setup *setup,
				  u64 tagged, bool revive, char *why)
{
	bool has_slack = apmu_has_slack(setup);
	int err = has_slack ? apmu_reads_get(budgets, "Slack", why) : 0;

	if (err)
		return err;

	err = apmu_commit(budgets, setup, tagged, revive, why);
	if (err == -ENOSPC && !has_slack && apmu_reads_give_up(budgets))
		err = apmu_commit(budgets, setup, tagged, revive, why);
	apmu_reads_follow_regime(budgets);
	if (has_slack)
		apmu_reads_put(budgets);

	return err;
}

/* Wakes pollers only if the state's text changes, and not for every write. */
static int apmu_commit_and_notify(struct apmu_budgets *budgets, const struct apmu_setup *setup,
				  u64 tagged, bool revive, char *why)
{
	char before[APMU_TEXT_SIZE], after[APMU_TEXT_SIZE];
	int err;

	apmu_budgets_print_state(budgets->apmu, before, sizeof(before));
	err = apmu_commit_with_reads(budgets, setup, tagged, revive, why);
	apmu_budgets_print_state(budgets->apmu, after, sizeof(after));
	if (strcmp(before, after)) {
		apmu_state_changed(budgets->apmu);
		flush_work(&budgets->notify);
	}

	return err;
}

int apmu_budgets_apply(struct apmu *apmu, const struct apmu_setup *setup, bool revive, char *why)
{
	struct apmu_budgets *budgets = apmu->budgets;
	int err = apmu_floor_check(budgets, setup, why);

	if (err)
		return err;

	return apmu_commit_and_notify(budgets, setup, apmu_next_tagged(budgets, setup), revive,
				      why);
}

int apmu_budgets_move_task(struct apmu *apmu, struct task_struct *task, int id, char *why)
{
	struct apmu_budgets *budgets = apmu->budgets;

	if (id != APMU_DEFAULT_GROUP && !(budgets->tagged & BIT_ULL(id))) {
		int err = apmu_commit_and_notify(budgets, &budgets->setup,
						 budgets->tagged | BIT_ULL(id), false, why);

		if (err)
			return err;
	}

	apmu_tag_set(&budgets->tags, task, id);
	apmu_stall_rouse(task);
	return 0;
}

int apmu_budgets_task_group(struct apmu *apmu, struct task_struct *task)
{
	return apmu_tag_of(&apmu->budgets->tags, task);
}

const struct apmu_budget_caps *apmu_budgets_caps(struct apmu *apmu)
{
	return &apmu->budgets->caps;
}

const struct apmu_setup *apmu_budgets_setup(struct apmu *apmu)
{
	return &apmu->budgets->setup;
}

/* Lifts every limit and frees the counters, with no allocation that could fail. */
static void apmu_budgets_exit(void *data)
{
	struct apmu_budgets *budgets = data;
	struct apmu_regime *regime = budgets->regime;
	struct apmu *apmu = budgets->apmu;
	unsigned int cpu;

	apmu_jobs_stop(&budgets->jobs);
	apmu_tags_stop(&budgets->tags);
	apmu_switch_watch_stop(&budgets->switches);
	apmu_chore_cancel(&budgets->sampling);

	apmu_jobs_set_rules(&budgets->jobs, &(struct apmu_job_rules){});
	regime->limits.nr = 0;
	regime->limits.has_quiet = false;
	apmu_regulator_prepare(budgets->regulator, &regime->limits, &regime->meters, false, NULL);
	apmu_regulator_commit(budgets->regulator);
	apmu_stall_forget_members(apmu);
	apmu_state_exit(budgets);
	apmu_reads_give_up(budgets);
	apmu_meters_put(&regime->meters);
	kfree(regime);

	for_each_possible_cpu(cpu)
		apmu_llc_set_ways(apmu->llc, &apmu->cores[cpu], apmu->llc->all_ways);
}

static int apmu_budgets_start(struct apmu_budgets *budgets)
{
	struct apmu_regime *regime = kmalloc(sizeof(*regime), GFP_KERNEL);
	struct apmu_meter_needs needs;

	if (!regime)
		return -ENOMEM;

	apmu_setup_init(&budgets->setup, &budgets->caps);
	budgets->setup.read_costs = budgets->apmu->read_costs;
	apmu_regime_plan(regime, &budgets->setup, 0, &budgets->rates, &needs, NULL);
	apmu_change_regime(budgets, regime);

	return devm_add_action_or_reset(budgets->apmu->dev, apmu_budgets_exit, budgets);
}

static void apmu_quiet_is_over(struct apmu *apmu)
{
	apmu_jobs_refresh(&apmu->budgets->jobs, NULL);
}

/* As measured on the model. Nearly all of them are misses of the L1I. */
static u32 apmu_tick_reads(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return 1000;

	return hrtimer_resolution > 1 ? 500 : 850;
}

int apmu_budgets_init(struct apmu *apmu)
{
	struct apmu_budgets *budgets = devm_kzalloc(apmu->dev, sizeof(*budgets), GFP_KERNEL);
	int err;

	if (!budgets)
		return -ENOMEM;
	if (nr_cpu_ids > APMU_MAX_CPUS)
		return dev_err_probe(apmu->dev, -EINVAL, "no chip has more than %d CPUs\n",
				     APMU_MAX_CPUS);

	apmu->budgets = budgets;
	budgets->apmu = apmu;
	budgets->rates = (struct apmu_rates){
		.clock_hz = apmu->clock_hz,
		.line_bytes = apmu->llc->line_bytes,
		.tick_reads = apmu_tick_reads(),
		.tick_period = apmu->clock_hz / HZ,
		.timer_resolution = apmu_ns_to_cycles(apmu, hrtimer_resolution),
		.idle_is_quiet = tick_nohz_is_active(),
	};
	budgets->regulator = apmu_regulator_create(apmu, apmu_state_changed);
	if (!budgets->regulator)
		return -ENOMEM;

	budgets->caps.schemata.all_ways = apmu->llc->all_ways;
	budgets->caps.way_bytes = apmu->llc->way_bytes;
	budgets->caps.weight = (struct apmu_range){ APMU_TOKEN, 0, 16 * APMU_TOKEN };
	budgets->caps.sustainable_rate =
		(struct apmu_range){ APMU_TOKEN, APMU_TOKEN, 1000 * APMU_TOKEN };
	budgets->caps.by_bucket = apmu->token_buckets;
	apmu_buckets_caps(&budgets->rates, &budgets->caps);
	budgets->reads.counters.apmu = apmu;
	mutex_init(&budgets->reads_lock);
	apmu_state_init(budgets);
	apmu_late_jobs_init(&budgets->jobs.recorder.late, apmu, apmu_state_send_news);
	apmu_stall_members(apmu)->quiet_is_over = apmu_quiet_is_over;

	err = apmu_jobs_init(&budgets->jobs, &budgets->reads.counters, budgets->regulator,
			     &budgets->tags) ?: apmu_placement_init(budgets);
	if (err)
		return err;

	return apmu_budgets_start(budgets);
}
