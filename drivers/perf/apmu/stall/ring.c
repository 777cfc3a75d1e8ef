// SPDX-License-Identifier: GPL-2.0-only
/* Answering the doorbell: deciding who waits, and having it ring again when that changes. */
#include <asm/irq_regs.h>

#include "internal.h"
#include "trace.h"

/* These give the shortest deferrals. They stand in while only a policy holds the CPU. */
static const struct apmu_terms apmu_least_terms = { .speed = 1 };

/* Long enough for a switch to end, and for the regulator to notice it. */
#define APMU_AFTER_SWITCH	8000

static void apmu_ring_for_hush(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet,
			       bool in_user_mode)
{
	bool will_wait = apmu_mark(cpu->stall, current) && in_user_mode;

	apmu_doorbell_mute(cpu);
	if (!will_wait && !apmu_cpu_is_reserved(cpu, quiet))
		apmu_wake_thread(cpu);
}

/*
 * On PREEMPT_RT a task can be held under a spinlock, which is an RCU read-side section. RCU then
 * polls until the task has left that section, which can cost more than the hold earns.
 */
static bool apmu_was_preempted_as_rcu_reader(void)
{
#ifdef CONFIG_PREEMPT_RT
	return READ_ONCE(current->rcu_blocked_node);
#else
	return false;
#endif
}

static void apmu_ring_for_debt(struct apmu_stall_cpu *cpu, struct apmu_account *account,
			       struct pt_regs *regs)
{
	const struct apmu_account_limit *limit = rcu_dereference_sched(account->limit);
	const struct apmu_terms *terms = limit ? &limit->terms : &apmu_least_terms;
	bool has_moved = cpu->ip != instruction_pointer(regs);
	bool delays_rcu = apmu_was_preempted_as_rcu_reader();
	bool marked = apmu_mark(cpu->stall, current);

	if (cpu->caller != current) {
		cpu->caller = current;
		cpu->first_rung = jiffies;
		cpu->rings = 0;
	}
	cpu->rings += cpu->rings < APMU_MOST_RINGS;
	if (marked && user_mode(regs)) {
		apmu_ring_again_in(cpu, APMU_MOST_GRACE);
		return;
	}

	/* Most system calls end before the second ring. Each ring adds to the debt. */
	cpu->ip = instruction_pointer(regs);
	if (cpu->rings == 1 || delays_rcu || !apmu_start_hold(cpu, account, has_moved))
		trace_apmu_throttle_defer(cpu->ip);

	/*
	 * No hold can preempt it, so rings only delay whoever has lent it the priority. A few are
	 * needed, as another CPU can take its priority or its mark away. They lengthen no deferral.
	 */
	if (marked && apmu_is_real_time(current)) {
		cpu->rings = 1;
		apmu_doorbell_mute_for(cpu, APMU_LONGEST_DEFERRAL);
		return;
	}

	apmu_ring_again_in(cpu, apmu_deferral(delays_rcu ? &apmu_least_terms : terms, cpu->rings));
}

/* In a hushed group, the budget for yielding stands in for the hush. Neither is for such a task. */
static bool apmu_is_left_alone(struct apmu_stall_cpu *cpu, struct apmu_account *account,
			       const struct task_struct *task)
{
	return apmu_account_is_hushed(account) && apmu_is_spared(account, task) &&
	       (READ_ONCE(account->yields) || !rcu_access_pointer(account->limit)) &&
	       !READ_ONCE(cpu->user_policies);
}

/* There are no @regs when a task, such as the one that migrates others, runs a pending IPI. */
static void apmu_doorbell_rung(struct apmu_stall_cpu *cpu, struct pt_regs *regs, bool is_high)
{
	struct apmu_account *account = READ_ONCE(cpu->account);
	bool is_waiting = READ_ONCE(cpu->waiter) == current;
	bool was_look = apmu_take_look(cpu->stall);
	struct apmu_quiet quiet;
	u32 grace;

	if (!is_waiting && apmu_must_hush(account, &quiet)) {
		apmu_ring_for_hush(cpu, &quiet, regs && user_mode(regs));
		return;
	}
	if (is_waiting || current->flags & PF_KTHREAD ||
	    apmu_is_left_alone(cpu, account, current) ||
	    !(rcu_access_pointer(account->limit) || READ_ONCE(cpu->user_policies))) {
		apmu_doorbell_mute(cpu);
		return;
	}

	/*
	 * The PLIC keeps a request whose line has dropped: the way here alone can pay a small debt.
	 * A task in user mode still waits for a refill, or it would be rung again at once.
	 */
	grace = regs && !was_look ? apmu_grace_left(cpu) : APMU_AFTER_SWITCH;
	if (grace)
		apmu_ring_again_in(cpu, grace);
	else if (is_high || user_mode(regs))
		apmu_ring_for_debt(cpu, account, regs);
}

void apmu_doorbell_irq(void *data)
{
	struct apmu_stall_cpu *cpu = data;

	apmu_doorbell_rung(cpu, get_irq_regs(),
			   apmu_counter_read(&cpu->doorbell) & APMU_COUNT_OVERFLOW);
	/* The line must be low before the PLIC hears that the handler is done. */
	apmu_counter_read(&cpu->doorbell);
}

void apmu_stall_set_account(struct apmu *apmu, unsigned int cpu, unsigned int id)
{
	WRITE_ONCE(per_cpu_ptr(apmu->stall->cpus, cpu)->account, &apmu->stall->accounts[id]);
}

/* Whether @next may find a hush, and could be gone again before the doorbell rang. */
static bool apmu_may_meet_hush(struct apmu_account *account, struct task_struct *next)
{
	struct apmu_quiet quiet;

	return !apmu_is_spared(account, next) && apmu_quiet_now(account->stall, &quiet) &&
	       quiet.cpus;
}

/* With both a budget and a user's policy, each switch comes here twice. */
static void apmu_note_switch(struct apmu_stall_cpu *cpu, struct task_struct *next)
{
	if (cpu->graced != next)
		cpu->graced = NULL;
	if (task_is_running(current) && !is_idle_task(current))
		apmu_note_seen(cpu->stall, current, smp_processor_id());
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && current == cpu->caller)
		WRITE_ONCE(cpu->caller_delays_rcu, apmu_was_preempted_as_rcu_reader());
	if (next->flags & PF_KTHREAD || next == READ_ONCE(cpu->waiter))
		return;

	WRITE_ONCE(cpu->other_turns, cpu->other_turns + 1);
	/* It begins only now, or the kernel threads that the hold kept waiting would use it up. */
	if (cpu->owes_respite) {
		cpu->owes_respite = false;
		cpu->graced = next;
		cpu->grace_end = apmu_timer_now(cpu->stall->apmu) + APMU_MOST_GRACE;
	}
}

void apmu_stall_switch(struct apmu *apmu, struct task_struct *next)
{
	struct apmu_stall_cpu *cpu = this_cpu_ptr(apmu->stall->cpus);
	struct apmu_account *account = READ_ONCE(cpu->account);

	if (next != current)
		apmu_note_switch(cpu, next);
	if (apmu_is_left_alone(cpu, account, next))
		return;

	/* A task that runs only briefly must not pass those that wait. */
	if (!list_empty_careful(&account->queue.sleepers) || apmu_may_meet_hush(account, next))
		apmu_mark(apmu->stall, next);
	if (cpu->muted && next != cpu->thread && next != READ_ONCE(cpu->waiter))
		apmu_ring_again_in(cpu, apmu_grace_left(cpu) ?: APMU_AFTER_SWITCH);
}
