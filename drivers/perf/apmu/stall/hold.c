// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU's hold thread, which takes it from code in the kernel: for a debt, a policy or a hush.
 *
 * The thread wakes at the lowest real-time priority, so the scheduler preempts that code as soon
 * as that is safe. It is then not preempted itself, or the scheduler would give the held task
 * its turns. It gives way on its own, within microseconds: see outsiders.c.
 */
#include <linux/device.h>
#include <linux/sched/stat.h>
#include <linux/smpboot.h>

#include "internal.h"

/*
 * The scheduler keeps 5% of each second from real-time tasks, and a held task would get that at
 * full speed. So for this much of each second the thread spins as an ordinary one.
 */
#define APMU_ORDINARY_JIFFIES	(HZ / 8)

/* smpboot passes no data to its threads. A chip has one APMU. */
static struct apmu_stall *apmu_threads_stall;
static DEFINE_PER_CPU(struct task_struct *, apmu_hold_thread);

static struct apmu_stall_cpu *apmu_thread_cpu(unsigned int nr)
{
	return per_cpu_ptr(apmu_threads_stall->cpus, nr);
}

/*
 * An idle CPU pulls the held task over, and must then hold it too. The thread that has lost its
 * task stays while that lasts, or the task would be pulled back and forth at every tick.
 */
static bool apmu_hold_has_use(struct apmu_account *account)
{
	if (!single_task_running() && time_after(jiffies, READ_ONCE(account->held_at)))
		WRITE_ONCE(account->held_at, jiffies);

	return time_before_eq(jiffies, READ_ONCE(account->held_at) + 1);
}

static void apmu_set_real_time(bool real_time)
{
	if (real_time == apmu_is_real_time(current))
		return;

	if (real_time) {
		sched_set_fifo_low(current);
		return;
	}

	/* Or an outsider that wakes would wait while the held task made up for earlier holds. */
	apmu_forget_own_lag();
	sched_set_normal(current, MIN_NICE);
}

/* In later kernels, set_tsk_need_resched() would link to a tracepoint of the scheduler. */
static void apmu_ask_to_reschedule(void)
{
	set_thread_flag(TIF_NEED_RESCHED);
	set_preempt_need_resched();
}

/*
 * No tracepoint tells when the scheduler ceases to throttle a task, but it then asks for the CPU.
 * A search at every turn would not stay in the instruction cache, so each request gets one.
 */
static bool apmu_outsider_was_unthrottled(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	if (!need_resched() || !test_and_clear_thread_flag(TIF_NEED_RESCHED))
		return false;

	cpu->owes_resched = true;
	return apmu_outsider_is_runnable(cpu, account);
}

static bool apmu_hold_must_end(struct apmu_wait *wait)
{
	struct apmu_stall_cpu *cpu = this_cpu_ptr(wait->stall->cpus);
	struct apmu_quiet quiet;

	if (apmu_outsider_is_blocked(wait->account, cpu->first_rung))
		wait->end = APMU_STALL_BOOSTED;
	else if (READ_ONCE(cpu->wanted) || READ_ONCE(cpu->visited) ||
		 !apmu_hold_has_use(wait->account) || apmu_must_hush(wait->account, &quiet) ||
		 apmu_outsider_was_unthrottled(cpu, wait->account))
		wait->end = APMU_STALL_INTERRUPTED;
	else
		apmu_set_real_time(jiffies % HZ >= APMU_ORDINARY_JIFFIES);

	return wait->end != APMU_STALL_RELEASED;
}

/* Holds end one at a time, the oldest first, since each costs about a burst to end and begin. */
static bool apmu_is_oldest_hold(struct apmu_wait *wait)
{
	return !apmu_has_older_hold(wait->account, this_cpu_read(wait->stall->cpus->repays_since));
}

static void apmu_hold_for_budget(struct apmu_stall_cpu *cpu, struct apmu_wait *wait,
				 struct apmu_standing *standing)
{
	WRITE_ONCE(cpu->repays_since, apmu_timer_now(cpu->stall->apmu));
	/* Whoever sees the account sees the time. */
	smp_store_release(&cpu->repays, wait->account);
	if (apmu_spin_for_budget(wait, standing, APMU_LONGEST_FUTILE_WAIT) == APMU_SLEEP)
		wait->end = APMU_STALL_RESPITE;
	WRITE_ONCE(cpu->repays, NULL);
	apmu_resume_queue(wait->account);
}

/* A hold that makes way gives the task no turn, so such holds add up to the respite. */
static void apmu_hold_for_policy(struct apmu_stall_cpu *cpu, struct apmu_wait *wait)
{
	if (apmu_spin_for_policy(wait, cpu->policy_held) && wait->end == APMU_STALL_INTERRUPTED)
		cpu->policy_held += apmu_timer_now(cpu->stall->apmu) - wait->began_at;
	else
		cpu->policy_held = 0;
	WRITE_ONCE(cpu->owes_respite, wait->end == APMU_STALL_RESPITE);
}

/* Returns whether the task still has a debt, and the hold ended only for a visit. */
static bool apmu_hold_once(struct apmu_stall_cpu *cpu)
{
	struct apmu_wait wait = {
		.stall = cpu->stall, .account = cpu->held, .ip = cpu->ip,
		.must_end = apmu_hold_must_end, .has_turn = apmu_is_oldest_hold,
	};
	struct apmu_standing standing = { .is_held = true };
	bool has_debt;

	guard(preempt)();
	/* Or a search's rcu_read_unlock() could ask to reschedule, and so for another search. */
	guard(rcu)();
	has_debt = apmu_account_read(wait.account, &standing) && apmu_spin_time(&standing);
	if (has_debt)
		apmu_hold_for_budget(cpu, &wait, &standing);
	else
		apmu_hold_for_policy(cpu, &wait);
	apmu_wait_end(&wait);
	apmu_set_real_time(true);
	WRITE_ONCE(cpu->held, NULL);
	if (cpu->owes_resched)
		apmu_ask_to_reschedule();
	cpu->owes_resched = false;

	/*
	 * A task that has paid has its next ring deferred, as other holds that end can use up its
	 * credit. One whose hold only made way is held again at once, or each visitor would give
	 * it a turn. For an outsider that blocks again and again, the deferrals go on growing.
	 */
	if (wait.begun && wait.end != APMU_STALL_BOOSTED)
		WRITE_ONCE(cpu->rings, wait.end == APMU_STALL_INTERRUPTED ? 1 : 0);

	return has_debt && wait.end == APMU_STALL_INTERRUPTED && READ_ONCE(cpu->visited) &&
	       !READ_ONCE(cpu->wanted);
}

/* Fails if an outsider wants the CPU. */
static bool apmu_reserve_for_hold(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	WRITE_ONCE(cpu->wanted, false);
	WRITE_ONCE(cpu->visited, false);
	/* Pairs with apmu_on_arrival(): a task that wakes here is found below, or sets a flag. */
	smp_store_mb(cpu->held, account);
	if (!apmu_outsider_is_runnable(cpu, account))
		return true;

	WRITE_ONCE(cpu->held, NULL);
	return false;
}

/*
 * The thread is the least urgent real-time task, so all others run when it yields. Were it to
 * sleep, the held task would get a turn after each, with a ring and another switch.
 */
static bool apmu_hold_on_after_visit(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	unsigned int other_turns = READ_ONCE(cpu->other_turns);

	yield();

	guard(irq)();
	/* After a user task, the CPU can be another group's, and @caller another task. */
	return cpu->other_turns == other_turns && READ_ONCE(cpu->account) == account &&
	       apmu_reserve_for_hold(cpu, account);
}

static void apmu_hold_for_debt(struct apmu_stall_cpu *cpu)
{
	struct apmu_account *account = cpu->held;
	struct apmu *apmu = cpu->stall->apmu;
	u32 began = apmu_timer_now(apmu);

	while (apmu_hold_once(cpu) && !READ_ONCE(cpu->caller_delays_rcu)) {
		/* The visitors alone can use up the budget. The task must still get a turn. */
		if (apmu_timer_now(apmu) - began >= APMU_LONGEST_FUTILE_WAIT) {
			WRITE_ONCE(cpu->rings, 0);
			return;
		}
		if (!apmu_hold_on_after_visit(cpu, account))
			return;
	}
}

static void apmu_hold_for_hush(struct apmu_stall_cpu *cpu)
{
	struct apmu_wait wait = { .stall = cpu->stall, .account = READ_ONCE(cpu->account) };
	struct apmu_quiet quiet;

	while (apmu_must_hush(wait.account, &quiet) && apmu_spin_for_hush(&wait, &quiet))
		cond_resched();
	/* Otherwise the CPU would only have been idle. */
	if (!single_task_running())
		apmu_wait_end(&wait);
}

static void apmu_hold(unsigned int nr)
{
	struct apmu_stall_cpu *cpu = apmu_thread_cpu(nr);

	scoped_guard(irq)
		apmu_doorbell_mute(cpu);

	if (cpu->held)
		apmu_hold_for_debt(cpu);
	apmu_hold_for_hush(cpu);

	guard(irq)();
	cpu->thread_is_due = cpu->held;
}

static bool apmu_thread_is_ready(struct apmu_stall_cpu *cpu)
{
	return cpu->thread && cpu_active(smp_processor_id());
}

void apmu_wake_thread(struct apmu_stall_cpu *cpu)
{
	if (cpu->thread_is_due || !apmu_thread_is_ready(cpu))
		return;

	cpu->thread_is_due = true;
	wake_up_process(cpu->thread);
}

static unsigned int apmu_count_holds(struct apmu_account *account)
{
	unsigned int nr, holds = 0;

	for_each_online_cpu(nr)
		holds += READ_ONCE(apmu_thread_cpu(nr)->held) == account;

	return holds;
}

bool apmu_start_hold(struct apmu_stall_cpu *cpu, struct apmu_account *account, bool has_moved)
{
	struct apmu_standing standing = {};
	bool has_debt;

	/* The thread is woken, but has not got the CPU yet. */
	if (cpu->thread_is_due)
		return true;
	if (!apmu_thread_is_ready(cpu) || apmu_is_real_time(current) ||
	    apmu_outsider_is_blocked(account, cpu->first_rung))
		return false;

	has_debt = apmu_account_read(account, &standing) && standing.debt > 0;
	if (has_debt ? !apmu_should_hold(&standing, apmu_count_holds(account)) :
		       !READ_ONCE(cpu->user_policies)) {
		/*
		 * A call that has kept to the budget so far could outrun it in a long deferral.
		 * One that has not moved needs a longer one: the last ring's way out took it all.
		 */
		if (has_moved && apmu_debt_is_slight(&standing))
			cpu->rings = 1;
		return false;
	}

	if (!apmu_reserve_for_hold(cpu, account)) {
		/* Left to itself, the scheduler would let the task finish its slice first. */
		apmu_ask_to_reschedule();
		return false;
	}

	apmu_wake_thread(cpu);
	return true;
}

static int apmu_thread_is_due(unsigned int nr)
{
	return READ_ONCE(apmu_thread_cpu(nr)->thread_is_due);
}

static void apmu_thread_setup(unsigned int nr)
{
	sched_set_fifo_low(current);
	WRITE_ONCE(apmu_thread_cpu(nr)->thread, current);
}

static struct smp_hotplug_thread apmu_hold_threads = {
	.store = &apmu_hold_thread,
	.thread_should_run = apmu_thread_is_due,
	.thread_fn = apmu_hold,
	.setup = apmu_thread_setup,
	.thread_comm = "apmu_hold/%u",
};

static void apmu_threads_stop(void *threads)
{
	smpboot_unregister_percpu_thread(threads);
}

int apmu_threads_start(struct apmu_stall *stall)
{
	apmu_threads_stall = stall;

	return smpboot_register_percpu_thread(&apmu_hold_threads) ?:
	       devm_add_action_or_reset(stall->apmu->dev, apmu_threads_stop, &apmu_hold_threads);
}
