// SPDX-License-Identifier: GPL-2.0-only
/* Loading the regulator, giving it its tables, and reading the debts that it keeps. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "buckets.h"
#include "policy/policy.h"
#include "refuse.h"
#include "stall/stall.h"
#include "stall/trace.h"

#define APMU_REGULATOR_FIRMWARE	"apmu/regulator.apmu"
#define APMU_TOKEN_REGULATOR_FIRMWARE	"apmu/regulator-c.apmu"
MODULE_FIRMWARE(APMU_REGULATOR_FIRMWARE);
MODULE_FIRMWARE(APMU_TOKEN_REGULATOR_FIRMWARE);

/**
 * struct apmu_ledger - one table, and where in it each group's debt is
 * @rcu: frees it
 * @regulator: whose it is
 * @offset: of the table in the policy's state
 * @limits: what it was built from
 * @groups: each control group's buckets, and then the global limit's
 * @overruns: each bucket's count of them, as last read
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
		bool reclaims;
	} groups[APMU_GLOBAL_GROUP + 1];
	u32 overruns[APMU_MAX_LIMITS];
	struct apmu_regulator_table table;
};

/**
 * struct apmu_regulator - the driver's side of it
 * @apmu: the device
 * @changed: hears that it has died
 * @lock: guards the next three
 * @stamp: last written to SPARE1
 * @long_bursts: a bit for each group whose long burst is in force
 * @groups: last written to each CPU's register
 * @overruns: for each group, a bit for each budget that has had one since the last report
 * @policy: NULL while it is not loaded
 * @ledger: in force; read with interrupts off
 * @prepared: the next one, or NULL if nothing is to change
 * @stopping: no limit is left once the change is committed
 * @dead: the policy has ended by itself; set asynchronously, after @cause
 * @cause: why
 */
struct apmu_regulator {
	struct apmu *apmu;
	void (*changed)(struct apmu *apmu);
	raw_spinlock_t lock;
	u32 stamp;
	u32 long_bursts;
	u8 groups[APMU_MAX_CPUS];
	unsigned long overruns[APMU_GLOBAL_GROUP + 1];
	struct apmu_policy *policy;
	struct apmu_ledger __rcu *ledger;
	struct apmu_ledger *prepared;
	bool stopping;
	bool dead;
	char cause[APMU_TEXT_SIZE];
};

/* For those whom the caller of this layer serialises. */
static struct apmu_ledger *apmu_ledger_in_force(struct apmu_regulator *regulator)
{
	return rcu_dereference_protected(regulator->ledger, true);
}

const char *apmu_regulator_failure(struct apmu_regulator *regulator)
{
	/* Pairs with apmu_regulator_evicted(), so that the cause is whole. */
	return smp_load_acquire(&regulator->dead) ? regulator->cause : NULL;
}

static void apmu_regulator_evicted(void *data, const char *reason)
{
	struct apmu_regulator *regulator = data;

	strscpy(regulator->cause, reason, sizeof(regulator->cause));
	/* Pairs with apmu_regulator_failure(). */
	smp_store_release(&regulator->dead, true);
	regulator->changed(regulator->apmu);
	dev_err(regulator->apmu->dev, "budgets are not enforced: %s\n", reason);
}

static size_t apmu_bucket_offset(const struct apmu_ledger *ledger, unsigned int i)
{
	return ledger->offset + offsetof(struct apmu_regulator_table, buckets[i]);
}

static u32 apmu_bucket_peek(const struct apmu_ledger *ledger, unsigned int i, size_t member)
{
	return apmu_policy_peek(ledger->regulator->policy, apmu_bucket_offset(ledger, i) + member);
}

/* By how many cycles a group is ahead of one budget. Reading the time last errs on the low side. */
static s32 apmu_bucket_ahead(const struct apmu_ledger *ledger, unsigned int i)
{
	u32 paid = apmu_bucket_peek(ledger, i, offsetof(struct apmu_regulator_bucket, paid));
	u32 now = apmu_timer_now(ledger->regulator->apmu) * APMU_REGULATOR_SCALE;

	return max_t(s32, paid - now, 0) / APMU_REGULATOR_SCALE;
}

static s32 apmu_entry_ahead(const struct apmu_ledger_entry *entry)
{
	s32 furthest = 0;

	for (unsigned int i = entry->first; i < entry->first + entry->nr; i++)
		furthest = max(furthest, apmu_bucket_ahead(entry->ledger, i));

	return furthest;
}

static bool apmu_regulator_read_debt(const struct apmu_account_limit *limit,
				     struct apmu_standing *standing)
{
	const struct apmu_ledger_entry *entry = container_of(limit, typeof(*entry), limit);
	const struct apmu_ledger_entry *global = &entry->ledger->groups[APMU_GLOBAL_GROUP];

	if (READ_ONCE(entry->ledger->regulator->dead) || (entry->reclaims && !global->nr))
		return false;

	standing->debt = apmu_entry_ahead(entry) - standing->terms.burst[standing->is_long];
	if (entry->reclaims)
		apmu_reclaim(standing, apmu_entry_ahead(global), global->limit.terms.burst[false]);

	return true;
}

static void apmu_harvest_overruns(struct apmu_ledger *ledger, unsigned int i)
{
	const struct apmu_limit *limit = &ledger->limits.limit[i];
	u32 count = apmu_bucket_peek(ledger, i, offsetof(struct apmu_regulator_bucket, overruns));

	if (count != READ_ONCE(ledger->overruns[i]))
		set_bit(limit->resource, &ledger->regulator->overruns[limit->group]);
	WRITE_ONCE(ledger->overruns[i], count);
}

void apmu_regulator_report(struct apmu_regulator *regulator, unsigned int group,
			   struct apmu_regulator_report *report)
{
	struct apmu_ledger *ledger = rcu_dereference_sched(regulator->ledger);
	const struct apmu_ledger_entry *entry;

	*report = (struct apmu_regulator_report){};
	if (!ledger || READ_ONCE(regulator->dead))
		return;

	entry = &ledger->groups[group];
	for (unsigned int i = entry->first; i < entry->first + entry->nr; i++) {
		report->ahead[ledger->limits.limit[i].resource] = apmu_bucket_ahead(ledger, i);
		apmu_harvest_overruns(ledger, i);
	}
	report->overruns = xchg(&regulator->overruns[group], 0);
}

static void apmu_regulator_stamp(struct apmu_regulator *regulator, u32 stamp)
{
	lockdep_assert_held(&regulator->lock);
	if (stamp != regulator->stamp)
		writel_relaxed(stamp, regulator->apmu->regs + APMU_SPARE1);
	regulator->stamp = stamp;
}

void apmu_regulator_place(struct apmu_regulator *regulator, unsigned int cpu, unsigned int group,
			  bool no_task)
{
	u32 stamp;

	guard(raw_spinlock)(&regulator->lock);
	stamp = no_task ? regulator->stamp & ~BIT(cpu) : regulator->stamp | BIT(cpu);
	if (regulator->groups[cpu] != group) {
		regulator->groups[cpu] = group;
		writel_relaxed(group, regulator->apmu->regs + APMU_GROUP_REGISTER(cpu));
		stamp += BIT(APMU_REGULATOR_MOVE_SHIFT);
	}
	apmu_regulator_stamp(regulator, stamp);
}

static void apmu_regulator_set_long(const struct apmu_account_limit *limit, bool is_long)
{
	const struct apmu_ledger_entry *entry = container_of(limit, typeof(*entry), limit);
	struct apmu_regulator *regulator = entry->ledger->regulator;
	u32 group = BIT(entry - entry->ledger->groups);

	guard(raw_spinlock)(&regulator->lock);
	regulator->long_bursts = is_long ? regulator->long_bursts | group :
					   regulator->long_bursts & ~group;
	writel_relaxed(regulator->long_bursts, regulator->apmu->regs + APMU_LONG_BURSTS_REGISTER);
	apmu_regulator_stamp(regulator, regulator->stamp + BIT(APMU_REGULATOR_MOVE_SHIFT));
}

void apmu_regulator_set_quiet_length(struct apmu_regulator *regulator, u32 cycles)
{
	writel_relaxed(cycles, regulator->apmu->regs + APMU_QUIET_LENGTH_REGISTER);
}

/* The PE reads them in the other order, so it never takes new CPUs with an old time. */
void apmu_regulator_set_quiet(struct apmu_regulator *regulator, const struct apmu_quiet *quiet,
			      u32 cpus, bool only_busy)
{
	u32 members = only_busy ? cpus << APMU_REGULATOR_QUIET_SHIFT : cpus;

	members |= quiet->yields || quiet->yields_now ? APMU_REGULATOR_CRITICAL : 0;
	members |= quiet->yields_now ? APMU_REGULATOR_YIELD_NOW : 0;
	writel(quiet->from, regulator->apmu->regs + APMU_SPARE0);
	apmu_regulator_set_quiet_length(regulator, quiet->until - quiet->from);
	writel_relaxed(members, regulator->apmu->regs + APMU_QUIET_REGISTER);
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
		entry->reclaims = limit->mode == APMU_MODE_RECLAIM;
		entry->limit.yields = limit->mode == APMU_MODE_YIELD;
		entry->limit.read_debt = apmu_regulator_read_debt;
		entry->limit.set_long = apmu_regulator_set_long;
		if (limit->terms.sleep > entry->limit.terms.sleep)
			entry->limit.terms = limit->terms;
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
	if (!old)
		return;

	/* A write to one group's budget must not hide another's overrun. */
	for (unsigned int i = 0; ledger && i < old->limits.nr; i++)
		if (apmu_find_limit(&ledger->limits, &old->limits.limit[i]))
			apmu_harvest_overruns(old, i);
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

/* Have the PE take the bucket's debt over from the same budget in @old, if there is one. */
static void apmu_link_bucket(struct apmu_ledger *ledger, const struct apmu_ledger *old,
			     unsigned int i, struct apmu_regulator_bucket *bucket)
{
	const struct apmu_limit *limit = &ledger->limits.limit[i];
	const struct apmu_limit *before = old ? apmu_find_limit(&old->limits, limit) : NULL;
	bool is_long = READ_ONCE(ledger->regulator->long_bursts) & BIT(limit->group);
	s32 ahead, change;

	bucket->paid = apmu_timer_now(ledger->regulator->apmu) * APMU_REGULATOR_SCALE;
	if (!before)
		return;

	ahead = apmu_bucket_ahead(old, before - old->limits.limit);
	change = min_t(u64, apmu_carry_over(ahead, before, limit, is_long),
		       APMU_REGULATOR_CEILING / APMU_REGULATOR_SCALE) - ahead;
	bucket->previous = apmu_bucket_offset(old, before - old->limits.limit) -
			   apmu_bucket_offset(ledger, i);
	bucket->base = change * APMU_REGULATOR_SCALE;
	bucket->paid += (ahead + change) * APMU_REGULATOR_SCALE;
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
	for (unsigned int i = 0; i < table->nr_buckets; i++)
		apmu_link_bucket(ledger, old, i, &table->buckets[i]);

	err = apmu_policy_write(regulator->policy, ledger->offset, table,
				offsetof(struct apmu_regulator_table, buckets[table->nr_buckets]));

	return err ? apmu_refuse(why, err, "The regulator did not take the new budgets.") : 0;
}

void apmu_regulator_abort(struct apmu_regulator *regulator)
{
	const struct apmu_ledger *ledger = apmu_ledger_in_force(regulator);
	char ignored[APMU_TEXT_SIZE];

	if (!regulator->prepared)
		return;

	if (ledger)
		apmu_policy_set_throttle_cpus(regulator->policy, ledger->limits.rung_cpus,
					      ignored);
	else
		apmu_regulator_unload(regulator);
	kfree(regulator->prepared);
	regulator->prepared = NULL;
}

int apmu_regulator_prepare(struct apmu_regulator *regulator, const struct apmu_limits *limits,
			   const struct apmu_meters *meters, bool revive, char *why)
{
	struct apmu_ledger *ledger __free(kfree) = NULL;
	const struct apmu_ledger *old;
	int err;

	regulator->stopping = !limits->nr && !limits->has_quiet;
	if (regulator->stopping || (apmu_regulator_failure(regulator) && !revive))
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

	if (apmu_regulator_failure(regulator))
		apmu_regulator_unload(regulator);

	/* Sending pauses the PE. */
	old = apmu_ledger_in_force(regulator);
	if (old && !memcmp(&old->limits, limits, sizeof(*limits)) &&
	    !memcmp(&old->table, &ledger->table, sizeof(old->table)))
		return 0;

	regulator->prepared = no_free_ptr(ledger);
	if (old)
		err = apmu_policy_set_throttle_cpus(regulator->policy,
						    old->limits.rung_cpus |
						    limits->rung_cpus, why);
	else
		err = apmu_regulator_load(regulator, limits->rung_cpus, why);
	if (!err)
		err = apmu_regulator_send(regulator, regulator->prepared, why);
	if (err)
		apmu_regulator_abort(regulator);

	return err;
}

void apmu_regulator_commit(struct apmu_regulator *regulator)
{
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
						    ledger->limits.rung_cpus, why);
	if (err) {
		apmu_policy_stop(regulator->policy);
		apmu_token_buckets_open(regulator->apmu);
		if (!apmu_regulator_failure(regulator))
			apmu_regulator_evicted(regulator, why);
	}
	trace_apmu_regulator_update(ledger->limits.nr, ledger->limits.period);
}

struct apmu_regulator *apmu_regulator_create(struct apmu *apmu, void (*changed)(struct apmu *apmu))
{
	struct apmu_regulator *regulator = devm_kzalloc(apmu->dev, sizeof(*regulator), GFP_KERNEL);

	if (!regulator)
		return NULL;

	regulator->apmu = apmu;
	memset(regulator->groups, U8_MAX, sizeof(regulator->groups));
	regulator->changed = changed;
	raw_spin_lock_init(&regulator->lock);
	writel_relaxed(0, apmu->regs + APMU_LONG_BURSTS_REGISTER);

	return regulator;
}
