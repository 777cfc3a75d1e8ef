// SPDX-License-Identifier: GPL-2.0-only
/*
 * Alarms: the counters that interrupt a CPU for perf's samples.
 *
 * An alarm is held by its keeper, a claim that counts nothing and owns the
 * interrupt. The event that perf has scheduled on it adds a second claim.
 */
#include <linux/minmax.h>
#include <linux/smp.h>

#include "internal.h"

#define APMU_ALARM_OWNER	"perf sampling"
#define APMU_ALARM_FLAGS	(APMU_CLAIM_IRQ | APMU_CLAIM_MULTIPLEXED)

static void apmu_alarm_interrupt(void *data)
{
	struct apmu_counter *counter = data;
	struct apmu_counters *counters = counter->keeper.apmu->counters;
	struct apmu_claim *claim = NULL;

	/* The PLIC keeps a request whose line has dropped, as it does when an alarm stops. */
	raw_spin_lock(&counters->lock);
	if (!counter->keeper.revoked && apmu_counter_read(&counter->keeper) & APMU_COUNT_OVERFLOW)
		claim = list_last_entry(&counter->claims, struct apmu_claim, node);
	raw_spin_unlock(&counters->lock);

	/* Only this CPU can put the claim, so it outlives the lock. */
	if (claim && claim->overflow)
		claim->overflow(claim);
}

int apmu_alarm_get(struct apmu *apmu, struct apmu_claim *claim,
		   const struct apmu_selector *selector, unsigned int flags,
		   void (*overflow)(struct apmu_claim *claim))
{
	struct apmu_counters *counters = apmu->counters;
	unsigned int index;
	int err = -ENOSPC;

	lockdep_assert_irqs_disabled();
	*claim = (struct apmu_claim){
		.flags = flags | APMU_ALARM_FLAGS,
		.cpu = smp_processor_id(),
		.owner = APMU_ALARM_OWNER,
		.overflow = overflow,
	};

	raw_spin_lock(&counters->lock);
	for_each_set_bit(index, &counters->alarms[claim->cpu].counters, APMU_NR_COUNTERS) {
		if (list_is_singular(&counters->counter[index].claims)) {
			claim->base = apmu_poll_counter(counters, index);
			err = apmu_claim_join(counters, claim, index, selector);
			break;
		}
	}
	if (err)
		cpumask_set_cpu(claim->cpu, &counters->short_cpus);
	raw_spin_unlock(&counters->lock);

	return err;
}

static void apmu_alarm_write(struct apmu_counters *counters, struct apmu_claim *claim, u32 value)
{
	lockdep_assert_held(&counters->lock);
	apmu_doorbell_write(claim, value);
	counters->counter[claim->index].last = value;
}

void apmu_alarm_start(struct apmu_claim *claim, u64 events)
{
	struct apmu_counters *counters = claim->apmu->counters;

	raw_spin_lock(&counters->lock);
	if (!claim->revoked) {
		apmu_alarm_write(counters, claim,
				 APMU_COUNT_OVERFLOW - min_t(u64, events, APMU_COUNT_OVERFLOW));
		apmu_counter_resume(claim);
	}
	raw_spin_unlock(&counters->lock);
}

u64 apmu_alarm_stop(struct apmu_claim *claim)
{
	struct apmu_counters *counters = claim->apmu->counters;
	u64 total;

	raw_spin_lock(&counters->lock);
	if (!claim->revoked) {
		apmu_counter_pause(claim);
		/* The read must not overtake the pause. */
		mb();
	}
	total = apmu_claim_total(counters, claim);
	if (!claim->revoked)
		apmu_alarm_write(counters, claim, 0);
	raw_spin_unlock(&counters->lock);

	return total;
}

/* Divide the counters that no firm claim holds equally among the CPUs that want alarms. */
static void apmu_alarms_share_out(struct apmu_counters *counters)
{
	unsigned long available = APMU_ALL_COUNTERS & ~READ_ONCE(counters->firm);
	unsigned int left = hweight_long(available), cpu;

	left -= min_t(unsigned int, left / 2, APMU_COUNTING_RESERVE);
	left = min_t(unsigned int, left, hweight_long(available & APMU_IRQ_COUNTERS));

	for_each_possible_cpu(cpu)
		counters->alarms[cpu].share = 0;
	for (unsigned int round = 0; round < APMU_NR_COUNTERS; round++) {
		for_each_possible_cpu(cpu) {
			if (left && counters->alarms[cpu].wanted > round) {
				counters->alarms[cpu].share++;
				left--;
			}
		}
	}
}

static void apmu_alarm_remove(struct apmu_counters *counters, struct apmu_cpu_alarms *alarms)
{
	unsigned int index, victim = __ffs(alarms->counters);

	raw_spin_lock_irq(&counters->lock);
	for_each_set_bit(index, &alarms->counters, APMU_NR_COUNTERS)
		if (list_is_singular(&counters->counter[index].claims))
			victim = index;
	apmu_revoke_counter(counters, victim);
	raw_spin_unlock_irq(&counters->lock);
}

/* Returns -ENOSPC, without a sentence, if pinned events hold the counters. */
static int apmu_alarm_add(struct apmu_counters *counters, unsigned int cpu, char *why)
{
	struct apmu_claim claim = {
		.flags = APMU_ALARM_FLAGS,
		.cpu = cpu,
		.owner = APMU_ALARM_OWNER,
	};
	struct apmu_counter *counter;
	int err;

	raw_spin_lock_irq(&counters->lock);
	err = apmu_claim_take(counters, &claim, &(struct apmu_selector){});
	counter = &counters->counter[claim.index];
	if (!err) {
		counter->keeper = claim;
		list_replace(&claim.node, &counter->keeper.node);
	}
	raw_spin_unlock_irq(&counters->lock);
	if (err)
		return err;

	err = apmu_irq_request(counters->apmu, claim.index, cpu, APMU_ALARM_OWNER,
			       apmu_alarm_interrupt, counter, why);
	if (err) {
		apmu_claim_drop(counters, &counter->keeper);
		return err;
	}

	counters->routed |= BIT(claim.index);
	raw_spin_lock_irq(&counters->lock);
	counters->alarms[cpu].counters |= BIT(claim.index);
	raw_spin_unlock_irq(&counters->lock);

	return 0;
}

/* Gives each CPU its share of alarms. Returns the last error of apmu_irq_request(), or 0. */
int apmu_alarms_balance(struct apmu_counters *counters, char *why)
{
	struct apmu_cpu_alarms *alarms = counters->alarms;
	unsigned int cpu;
	bool is_short = false;
	int irq_err = 0;

	lockdep_assert_held(&counters->take_lock);
	apmu_alarms_share_out(counters);
	for_each_possible_cpu(cpu)
		while (hweight_long(alarms[cpu].counters) > alarms[cpu].share)
			apmu_alarm_remove(counters, &alarms[cpu]);
	apmu_revoke_finish(counters);

	for_each_possible_cpu(cpu) {
		int err = 0;

		while (!err && hweight_long(alarms[cpu].counters) < alarms[cpu].share)
			err = apmu_alarm_add(counters, cpu, why);
		if (err && err != -ENOSPC)
			irq_err = err;
		is_short |= hweight_long(alarms[cpu].counters) < alarms[cpu].wanted;
	}
	WRITE_ONCE(counters->alarms_short, is_short);
	apmu_revoke_finish(counters);

	return irq_err;
}

int apmu_alarms_keep(struct apmu *apmu, unsigned int cpu, unsigned int nr, char *why)
{
	struct apmu_counters *counters = apmu->counters;
	struct apmu_cpu_alarms *alarms = &counters->alarms[cpu];
	int err;

	guard(mutex)(&counters->take_lock);
	if (alarms->wanted == nr && hweight_long(alarms->counters) == nr)
		return 0;

	alarms->wanted = nr;
	err = apmu_alarms_balance(counters, why);
	if (!cpumask_empty(&counters->short_cpus))
		apmu_counters_offer(counters);

	return err;
}
