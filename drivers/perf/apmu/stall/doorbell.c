// SPDX-License-Identifier: GPL-2.0-only
/* Claiming each CPU's doorbell, and starting the rest of this layer while there is one. */
#include <linux/device.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "internal.h"
#include "refuse.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static void apmu_stall_switching(struct apmu_switch_watch *watch, struct task_struct *prev,
				 struct task_struct *next)
{
	struct apmu *apmu = container_of(watch, struct apmu_stall, switches)->apmu;

	if (apmu_is_blocked(prev))
		apmu_stall_blocked(apmu, prev);
	apmu_stall_switch(apmu, next);
}

static int apmu_doorbell_claim(struct apmu_stall *stall, unsigned int nr, char *why)
{
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);
	int err;

	err = apmu_counter_get(stall->apmu, &cpu->doorbell, NULL, APMU_CLAIM_IRQ, "throttle");
	if (err)
		return err;

	err = apmu_irq_request(stall->apmu, cpu->doorbell.index, nr, "throttle", apmu_doorbell_irq,
			       cpu, why);
	if (err) {
		apmu_counter_put(&cpu->doorbell);
		return err;
	}

	/* A CPU that sees the flag sees the claim. */
	smp_store_release(&cpu->has_doorbell, true);
	return 0;
}

static void apmu_doorbell_forget(void *data)
{
	struct apmu_stall_cpu *cpu = data;

	cpu->has_doorbell = false;
	cpu->muted = false;
	cpu->owes_respite = false;
	cpu->policy_held = 0;
}

static void apmu_doorbell_release(struct apmu_stall *stall, unsigned int nr)
{
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

	/* With the line low first, since the CPU answers no ring after this. */
	apmu_doorbell_write(&cpu->doorbell, 0);
	WRITE_ONCE(cpu->has_doorbell, false);
	smp_call_function_single(nr, apmu_doorbell_forget, cpu, true);
	apmu_irq_free(stall->apmu, cpu->doorbell.index);
	apmu_counter_put(&cpu->doorbell);
}

/* Listen to the kernel only while there are doorbells. */
static int apmu_stall_follow_users(struct apmu_stall *stall)
{
	int err;

	lockdep_assert_held(&stall->lock);
	if (!stall->user_policies)
		apmu_switch_watch_stop(&stall->switches);
	if (!stall->users) {
		apmu_outsiders_unwatch(stall);
		return 0;
	}

	err = apmu_outsiders_watch(stall);
	if (!err && stall->user_policies)
		err = apmu_switch_watch_start(&stall->switches);

	return err;
}

static void apmu_doorbells_drop(struct apmu_stall *stall, unsigned long cpus, bool for_budgets)
{
	unsigned int nr;

	for_each_set_bit(nr, &cpus, BITS_PER_LONG) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

		WRITE_ONCE(cpu->user_policies, cpu->user_policies - !for_budgets);
		stall->user_policies -= !for_budgets;
		stall->users--;
		if (!--cpu->users)
			apmu_doorbell_release(stall, nr);
	}
	apmu_stall_follow_users(stall);
}

int apmu_doorbells_get(struct apmu *apmu, unsigned long cpus, bool for_budgets, char *why)
{
	struct apmu_stall *stall = apmu->stall;
	unsigned int nr;
	int err;

	guard(mutex)(&stall->lock);
	for_each_set_bit(nr, &cpus, BITS_PER_LONG) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

		err = cpu->users ? 0 : apmu_doorbell_claim(stall, nr, why);
		if (err) {
			apmu_doorbells_drop(stall, cpus & (BIT(nr) - 1), for_budgets);
			return err;
		}
		cpu->users++;
		stall->users++;
		WRITE_ONCE(cpu->user_policies, cpu->user_policies + !for_budgets);
		stall->user_policies += !for_budgets;
	}

	err = apmu_stall_follow_users(stall);
	if (err) {
		apmu_doorbells_drop(stall, cpus, for_budgets);
		return apmu_refuse(why, err, "Tasks cannot be held: error %d.", err);
	}

	return 0;
}

void apmu_doorbells_put(struct apmu *apmu, unsigned long cpus, bool for_budgets)
{
	guard(mutex)(&apmu->stall->lock);
	apmu_doorbells_drop(apmu->stall, cpus, for_budgets);
}

unsigned int apmu_doorbell_counter(struct apmu *apmu, unsigned int cpu)
{
	return per_cpu_ptr(apmu->stall->cpus, cpu)->doorbell.index;
}

struct apmu_members *apmu_stall_members(struct apmu *apmu)
{
	return &apmu->stall->members;
}

void apmu_stall_forget_members(struct apmu *apmu)
{
	struct apmu_members *members = &apmu->stall->members;

	WRITE_ONCE(members->tags, NULL);
	WRITE_ONCE(members->spinning, NULL);
	WRITE_ONCE(members->quiet_is_over, NULL);
	synchronize_rcu();
}

static void apmu_stall_exit(void *stall)
{
	apmu_marks_drain(stall);
	apmu_queues_exit(stall);
}

int apmu_stall_init(struct apmu *apmu)
{
	struct apmu_stall *stall = devm_kzalloc(apmu->dev, sizeof(*stall), GFP_KERNEL);
	unsigned int cpu;
	int err;

	if (!stall)
		return -ENOMEM;

	stall->cpus = devm_alloc_percpu(apmu->dev, struct apmu_stall_cpu);
	if (!stall->cpus)
		return -ENOMEM;

	stall->apmu = apmu;
	for (int i = 0; i < APMU_NR_ACCOUNTS; i++)
		apmu_account_init(stall, &stall->accounts[i]);
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(stall->cpus, cpu)->stall = stall;
		per_cpu_ptr(stall->cpus, cpu)->account = &stall->accounts[0];
	}
	apmu_queues_init(stall);
	stall->switches.switching = apmu_stall_switching;
	stall->urgent_prio = MAX_RT_PRIO - 1;
	seqcount_init(&stall->quiet_seq);
	raw_spin_lock_init(&stall->blocked.lock);
	mutex_init(&stall->lock);
	apmu->stall = stall;

	err = apmu_marks_init(stall, apmu_wait_on_return) ?: apmu_threads_start(stall);
	if (err)
		return err;

	return devm_add_action_or_reset(apmu->dev, apmu_stall_exit, stall);
}
