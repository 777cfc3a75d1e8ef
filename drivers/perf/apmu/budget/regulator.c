// SPDX-License-Identifier: GPL-2.0-only
/* The regulator as an enforcer: a policy on the PE that keeps the debts, and holds CPUs back. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "buckets.h"
#include "internal.h"
#include "policy/policy.h"
#include "refuse.h"
#include "stall/stall.h"
#include "stall/trace.h"

#define APMU_REGULATOR_FIRMWARE	"apmu/regulator.apmu"
#define APMU_TOKEN_REGULATOR_FIRMWARE	"apmu/regulator-c.apmu"
MODULE_FIRMWARE(APMU_REGULATOR_FIRMWARE);
MODULE_FIRMWARE(APMU_TOKEN_REGULATOR_FIRMWARE);

/* A store that misses the LLC causes one event of each kind, and takes longer than this. */
#define APMU_MISS_CYCLES	64

/**
 * struct apmu_ledger - one table, and where in it each group's debt is
 * @rcu: frees it
 * @regulator: whose it is
 * @offset: of the table in the policy's state
 * @limits: what it was built from
 * @groups: each control group's buckets, and then the global limit's
 * @table: as it was built
 */
struct apmu_ledger {
	struct rcu_head rcu;
	struct apmu_regulator *regulator;
	size_t offset;
	struct apmu_limits limits;
	struct apmu_ledger_entry {
		struct apmu_account_limit limit;
		struct apmu_ledger *ledger;
		u8 first;
		u8 nr;
	} groups[APMU_GLOBAL_GROUP + 1];
	struct apmu_regulator_table table;
};

/**
 * struct apmu_regulator - the enforcer
 * @enforcer: its operations
 * @apmu: the device
 * @stamp: last written to SPARE1
 * @groups: last written to each CPU's register
 * @policy: NULL while it is not loaded
 * @ledger: in force; read with interrupts off
 * @prepared: the next one, or NULL if nothing is to change
 * @stopping: no limit is left once the change is committed
 * @dead: the policy has ended by itself; set asynchronously, after @cause
 * @cause: why
 */
struct apmu_regulator {
	struct apmu_enforcer enforcer;
	struct apmu *apmu;
	u32 stamp;
	u8 groups[APMU_MAX_CPUS];
	struct apmu_policy *policy;
	struct apmu_ledger __rcu *ledger;
	struct apmu_ledger *prepared;
	bool stopping;
	bool dead;
	char cause[APMU_TEXT_SIZE];
};

static struct apmu_regulator *to_regulator(struct apmu_enforcer *enforcer)
{
	return container_of(enforcer, struct apmu_regulator, enforcer);
}

/* For those whom the caller of this layer serialises. */
static struct apmu_ledger *apmu_ledger_in_force(struct apmu_regulator *regulator)
{
	return rcu_dereference_protected(regulator->ledger, true);
}

static const char *apmu_regulator_failure(struct apmu_enforcer *enforcer)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);

	/* Pairs with apmu_regulator_evicted(), so that the cause is whole. */
	return smp_load_acquire(&regulator->dead) ? regulator->cause : NULL;
}

static void apmu_regulator_evicted(void *data, const char *reason)
{
	struct apmu_regulator *regulator = data;

	strscpy(regulator->cause, reason, sizeof(regulator->cause));
	/* Pairs with apmu_regulator_failure(). */
	smp_store_release(&regulator->dead, true);
	apmu_state_changed(regulator->apmu);
	dev_err(regulator->apmu->dev, "budgets are not enforced: %s\n", reason);
}

/* The debt of the entry's deepest bucket. Reading the time last keeps it from looking too deep. */
static s32 apmu_entry_debt(const struct apmu_ledger_entry *entry)
{
	const struct apmu_regulator *regulator = entry->ledger->regulator;
	s32 deepest = 0;

	for (unsigned int i = entry->first; i < entry->first + entry->nr; i++) {
		u32 paid = apmu_policy_peek(regulator->policy, entry->ledger->offset +
					    offsetof(struct apmu_regulator_table, buckets[i].paid));

		deepest = max_t(s32, deepest,
				paid - apmu_timer_now(regulator->apmu) * APMU_REGULATOR_SCALE);
	}

	return deepest / APMU_REGULATOR_SCALE - entry->limit.burst;
}

static s32 apmu_regulator_account_debt(const struct apmu_account_limit *limit)
{
	const struct apmu_ledger_entry *entry = container_of(limit, typeof(*entry), limit);
	const struct apmu_ledger_entry *global = &entry->ledger->groups[APMU_GLOBAL_GROUP];

	if (READ_ONCE(entry->ledger->regulator->dead) || (entry->limit.reclaims && !global->nr))
		return -(s32)limit->burst;

	return entry->limit.reclaims ? min(apmu_entry_debt(entry), apmu_entry_debt(global)) :
				       apmu_entry_debt(entry);
}

/* Of several budgets, this takes the one that the kernel's own traffic weighs on most. */
static u32 apmu_regulator_account_spent(const struct apmu_account_limit *limit)
{
	const struct apmu_ledger_entry *entry = container_of(limit, typeof(*entry), limit);
	const struct apmu_limit *budget = &entry->ledger->limits.limit[entry->first];

	while (budget->tick != limit->tick)
		budget++;

	return apmu_placement_spent(entry->ledger->regulator->apmu->budgets, budget);
}

static s32 apmu_regulator_debt(struct apmu_enforcer *enforcer, unsigned int group)
{
	struct apmu_ledger *ledger = rcu_dereference_sched(to_regulator(enforcer)->ledger);

	return ledger ? apmu_regulator_account_debt(&ledger->groups[group].limit) : 0;
}

static void apmu_regulator_place(struct apmu_enforcer *enforcer, unsigned int cpu,
				 unsigned int group, bool idle)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);
	u32 stamp = idle ? regulator->stamp & ~BIT(cpu) : regulator->stamp | BIT(cpu);
	void __iomem *regs = regulator->apmu->regs;

	if (regulator->groups[cpu] != group) {
		regulator->groups[cpu] = group;
		writel_relaxed(group, regs + APMU_GROUP_REGISTER(cpu));
		stamp += BIT(APMU_REGULATOR_MOVE_SHIFT);
	}
	if (stamp != regulator->stamp) {
		regulator->stamp = stamp;
		writel_relaxed(stamp, regs + APMU_SPARE1);
	}
}

static void apmu_regulator_set_critical(struct apmu_enforcer *enforcer, bool critical)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);

	regulator->stamp &= ~APMU_REGULATOR_CRITICAL;
	regulator->stamp |= critical ? APMU_REGULATOR_CRITICAL : 0;
	writel(regulator->stamp, regulator->apmu->regs + APMU_SPARE1);
}

static void apmu_regulator_caps(struct apmu_enforcer *enforcer, struct apmu_budget_caps *caps)
{
	struct apmu *apmu = to_regulator(enforcer)->apmu;

	apmu_buckets_caps(&(struct apmu_rates){ apmu->clock_hz, apmu->llc->line_bytes }, caps);
	caps->by_bucket = apmu->token_buckets;
}

static u32 apmu_limit_speed(const struct apmu_limit *limit)
{
	u32 cost = 0;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		cost += limit->costs[traffic];

	return DIV_ROUND_UP(cost, APMU_COST_SCALE * APMU_MISS_CYCLES);
}

/* Nearly all of the burst, but not so nearly that it overflows before the task runs again. */
static u32 apmu_limit_refill(const struct apmu_limit *limit, u32 period)
{
	u32 margin = clamp_t(u32, APMU_WAIT_CYCLES, limit->burst / 8, limit->burst / 4);

	return limit->burst - clamp(2 * period, margin, limit->burst);
}

static void apmu_ledger_index(struct apmu_ledger *ledger)
{
	for (int group = 0; group <= APMU_GLOBAL_GROUP; group++)
		ledger->groups[group].ledger = ledger;

	for (unsigned int i = 0; i < ledger->limits.nr; i++) {
		const struct apmu_limit *limit = &ledger->limits.limit[i];
		struct apmu_ledger_entry *entry = &ledger->groups[limit->group];

		if (!entry->nr++)
			entry->first = i;
		entry->limit.reclaims = limit->mode == APMU_MODE_RECLAIM;
		entry->limit.yields = limit->mode == APMU_MODE_YIELD;
		entry->limit.debt = apmu_regulator_account_debt;
		entry->limit.spent = apmu_regulator_account_spent;
		entry->limit.burst = limit->burst;
		entry->limit.speed = max(entry->limit.speed, apmu_limit_speed(limit));
		/* Under ACT a chore is a lump like a wake-up, and one room serves for both. */
		if (limit->tick >= entry->limit.tick)
			entry->limit.room = limit->resource == APMU_RESOURCE_ACT ? limit->room : 0;
		entry->limit.tick = max(entry->limit.tick, limit->tick);
		entry->limit.refill = apmu_limit_refill(limit, ledger->limits.period);
	}
}

static void apmu_ledger_publish(struct apmu_regulator *regulator, struct apmu_ledger *ledger)
{
	struct apmu_ledger *old = rcu_replace_pointer(regulator->ledger, ledger, true);

	for (int group = 0; group < APMU_NR_CONTROL_IDS; group++)
		apmu_account_set_limit(regulator->apmu, group,
				       ledger && ledger->groups[group].nr &&
				       !(ledger->table.token_groups & BIT(group)) ?
				       &ledger->groups[group].limit : NULL);
	if (old)
		kfree_rcu(old, rcu);
}

static void apmu_regulator_unload(struct apmu_regulator *regulator)
{
	if (!regulator->policy)
		return;

	apmu_policy_stop(regulator->policy);
	apmu_token_buckets_open(regulator->apmu);
	apmu_ledger_publish(regulator, NULL);
	/* Whoever still has the ledger reads the policy's state. */
	synchronize_rcu();
	apmu_policy_put(regulator->policy);
	regulator->policy = NULL;
}

static int apmu_regulator_load(struct apmu_regulator *regulator, u32 cpus, char *why)
{
	const struct apmu_policy_request request = {
		.throttle_cpus = cpus,
		.evicted = apmu_regulator_evicted,
		.data = regulator,
	};
	const char *firmware = regulator->apmu->token_buckets ? APMU_TOKEN_REGULATOR_FIRMWARE :
								APMU_REGULATOR_FIRMWARE;
	struct apmu_policy *policy;
	u32 layout;

	policy = apmu_policy_load_firmware(regulator->apmu, firmware, &request, why);
	if (IS_ERR(policy))
		return PTR_ERR(policy);

	regulator->policy = policy;
	if (apmu_policy_read(policy, offsetof(struct apmu_regulator_state, layout), &layout,
			     sizeof(layout)) || layout != APMU_REGULATOR_LAYOUT)
		return apmu_refuse(why, -ELIBBAD,
				   "The firmware file %s is from another release than the driver.",
				   firmware);

	return 0;
}

/* 1 + the index of the same budget in @old, or 0. */
static u32 apmu_previous_bucket(const struct apmu_ledger *old, const struct apmu_limit *limit)
{
	for (unsigned int i = 0; old && i < old->limits.nr; i++)
		if (old->limits.limit[i].group == limit->group &&
		    old->limits.limit[i].serial == limit->serial &&
		    old->limits.limit[i].resource == limit->resource)
			return i + 1;

	return 0;
}

/* Writes the table that the policy is not using. */
static int apmu_regulator_send(struct apmu_regulator *regulator, struct apmu_ledger *ledger,
			       char *why)
{
	struct apmu_regulator_table *table __free(kfree) =
		kmemdup(&ledger->table, sizeof(*table), GFP_KERNEL);
	const struct apmu_ledger *old = apmu_ledger_in_force(regulator);
	int err;

	if (!table)
		return -ENOMEM;

	ledger->offset = offsetof(struct apmu_regulator_state, tables);
	if (old && old->offset == ledger->offset)
		ledger->offset += sizeof(*table);
	for (unsigned int i = 0; i < table->nr_buckets; i++) {
		table->buckets[i].previous = apmu_previous_bucket(old, &ledger->limits.limit[i]);
		table->buckets[i].paid = apmu_timer_now(regulator->apmu) * APMU_REGULATOR_SCALE;
	}

	err = apmu_policy_write(regulator->policy, ledger->offset, table,
				offsetof(struct apmu_regulator_table, buckets[table->nr_buckets]));

	return err ? apmu_refuse(why, err, "The regulator did not take the new budgets.") : 0;
}

static void apmu_regulator_abort(struct apmu_enforcer *enforcer)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);
	const struct apmu_ledger *ledger = apmu_ledger_in_force(regulator);
	char ignored[APMU_TEXT_SIZE];

	if (!regulator->prepared)
		return;

	if (ledger)
		apmu_policy_set_throttle_cpus(regulator->policy, ledger->limits.interrupted_cpus,
					      ignored);
	else
		apmu_regulator_unload(regulator);
	kfree(regulator->prepared);
	regulator->prepared = NULL;
}

static int apmu_regulator_prepare(struct apmu_enforcer *enforcer, const struct apmu_limits *limits,
				  const struct apmu_meters *meters, bool revive, char *why)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);
	struct apmu_ledger *ledger __free(kfree) = NULL;
	const struct apmu_ledger *old;
	int err;

	regulator->stopping = !limits->nr;
	if (regulator->stopping || (apmu_regulator_failure(enforcer) && !revive))
		return 0;

	ledger = kzalloc(sizeof(*ledger), GFP_KERNEL);
	if (!ledger)
		return -ENOMEM;

	ledger->regulator = regulator;
	ledger->limits = *limits;
	apmu_ledger_index(ledger);
	if (apmu_buckets_build(limits, meters, regulator->apmu->regs_res->start, &ledger->table))
		return apmu_refuse(why, -ENOSPC, "The regulator has no room for so many counters.");
	for (unsigned int i = 0; ledger->table.cpus[i].group_register; i++) {
		unsigned int cpu = __ffs(ledger->table.cpus[i].members);

		ledger->table.token_switches[i] = apmu_token_bucket_switch(regulator->apmu, cpu);
	}

	if (apmu_regulator_failure(enforcer))
		apmu_regulator_unload(regulator);

	/* Sending pauses the PE. */
	old = apmu_ledger_in_force(regulator);
	if (old && !memcmp(&old->limits, limits, sizeof(*limits)) &&
	    !memcmp(&old->table, &ledger->table, sizeof(old->table)))
		return 0;

	regulator->prepared = no_free_ptr(ledger);
	if (old)
		err = apmu_policy_set_throttle_cpus(regulator->policy,
						    old->limits.interrupted_cpus |
						    limits->interrupted_cpus, why);
	else
		err = apmu_regulator_load(regulator, limits->interrupted_cpus, why);
	if (!err)
		err = apmu_regulator_send(regulator, regulator->prepared, why);
	if (err)
		apmu_regulator_abort(enforcer);

	return err;
}

static void apmu_regulator_commit(struct apmu_enforcer *enforcer)
{
	struct apmu_regulator *regulator = to_regulator(enforcer);
	struct apmu_ledger *ledger = regulator->prepared;
	char why[APMU_TEXT_SIZE];
	int err;

	if (regulator->stopping) {
		apmu_regulator_unload(regulator);
		WRITE_ONCE(regulator->dead, false);
	}
	if (!ledger)
		return;

	/* A new policy that has been evicted already fails the update, and is dead again. */
	if (!apmu_ledger_in_force(regulator))
		WRITE_ONCE(regulator->dead, false);

	regulator->prepared = NULL;
	apmu_ledger_publish(regulator, ledger);
	apmu_token_buckets_set_interval(regulator->apmu, ledger->limits.token_interval);
	err = apmu_policy_update(regulator->policy, NULL, 0, ledger->limits.period, why);
	if (!err)
		err = apmu_policy_set_throttle_cpus(regulator->policy,
						    ledger->limits.interrupted_cpus, why);
	if (err) {
		apmu_policy_stop(regulator->policy);
		apmu_token_buckets_open(regulator->apmu);
		if (!apmu_regulator_failure(enforcer))
			apmu_regulator_evicted(regulator, why);
	}
	trace_apmu_regulator_update(ledger->limits.nr, ledger->limits.period);
}

struct apmu_enforcer *apmu_regulator_create(struct apmu *apmu)
{
	struct apmu_regulator *regulator = devm_kzalloc(apmu->dev, sizeof(*regulator), GFP_KERNEL);

	if (!regulator)
		return NULL;

	regulator->apmu = apmu;
	memset(regulator->groups, U8_MAX, sizeof(regulator->groups));
	regulator->enforcer = (struct apmu_enforcer){
		.caps = apmu_regulator_caps,
		.prepare = apmu_regulator_prepare,
		.commit = apmu_regulator_commit,
		.abort = apmu_regulator_abort,
		.failure = apmu_regulator_failure,
		.place = apmu_regulator_place,
		.set_critical = apmu_regulator_set_critical,
		.debt = apmu_regulator_debt,
	};

	return &regulator->enforcer;
}
