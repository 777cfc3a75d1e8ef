// SPDX-License-Identifier: GPL-2.0-only
/* The wait of a marked task, on its way back to user space. */
#include <linux/freezer.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>
#include <linux/tick.h>

#include "internal.h"

/* The steps for which a task runs after a wait. */
#define APMU_GRACE_AFTER_SPIN		4
#define APMU_GRACE_OF_RESPITE		64

/* How deep into debt a task may go while a real-time task waits for its lock. */
#define APMU_BOOST_CREDIT_US		30000

/* With half of a burst, a lump of traffic that needs no spacing out. */
#define APMU_SMALL_DEBT_US		4000

/* Others of its group may always be first to spend what was earned. */
#define APMU_MOST_TICKS_SPUN		4

/* A spin that adds this much to the debt, by other interrupts than ticks, is given up. */
#define APMU_FUTILE_SPIN_US		1000
#define APMU_SLEEPS_AFTER_FUTILE_SPIN	128

/* A task's own handlers change only when it execs. */
static struct sighand_struct *apmu_own_handlers(void)
{
	return rcu_dereference_protected(current->sighand, true);
}

static bool apmu_sigstop_is_pending(void)
{
	return sigismember(&current->pending.signal, SIGSTOP) ||
	       sigismember(&current->signal->shared_pending.signal, SIGSTOP);
}

/*
 * Whether the task is to die, stop or freeze. Any other signal could lead back to user
 * code, even SIGTSTP, so it is put off: with its flag down, a later one still wakes the task.
 */
bool apmu_signal_ends_wait(struct apmu_wait *wait)
{
	if (!signal_pending(current))
		return false;

	guard(spinlock_irq)(&apmu_own_handlers()->siglock);
	if (fatal_signal_pending(current) || freezing(current) ||
	    current->jobctl & (JOBCTL_PENDING_MASK | JOBCTL_TRAP_FREEZE) ||
	    apmu_sigstop_is_pending()) {
		wait->end = APMU_STALL_INTERRUPTED;
		return true;
	}

	clear_thread_flag(TIF_SIGPENDING);
	clear_notify_signal();
	wait->hid_signal = true;
	return false;
}

static void apmu_unhide_signals(void)
{
	guard(spinlock_irq)(&apmu_own_handlers()->siglock);
	recalc_sigpending();
	set_thread_flag(TIF_NOTIFY_SIGNAL);
}

static bool apmu_budget_spin_must_end(struct apmu_wait *wait)
{
	return !single_task_running() || apmu_is_boosted(current) || apmu_signal_ends_wait(wait) ||
	       this_cpu_read(wait->stall->cpus->account) != wait->account;
}

/*
 * Tasks that spin all go on at once, and their CPUs tick meanwhile. So what they
 * cause together must be small, and the ticks may take half of the budget at most.
 */
static bool apmu_spin_is_cheap(struct apmu_account *account, s32 debt, s32 tick_period)
{
	struct apmu *apmu = account->stall->apmu;
	u32 waiters = atomic_read(&account->waiters) + 1, tick = READ_ONCE(account->tick);
	u32 burst = READ_ONCE(account->burst);
	s32 small = apmu_us_to_cycles(apmu, APMU_SMALL_DEBT_US) + burst / 2;

	if (waiters > num_online_cpus() || !single_task_running() ||
	    debt + (s32)READ_ONCE(account->refill) > 2 * tick_period || debt > small ||
	    waiters * tick * 5 / 2 > small)
		return false;
	if (waiters * tick > tick_period / 2 && account->stall->idle_is_quiet &&
	    !tick_nohz_full_cpu(raw_smp_processor_id()))
		return false;

	return apmu_spacing_lump(account) <=
	       apmu_cycles_to_ns(apmu, small + burst + APMU_TICKS_PER_SLEEP * tick);
}

static bool apmu_spin_until_paid(struct apmu_wait *wait, s32 debt, s32 tick_period)
{
	struct apmu_account *account = wait->account;
	s32 refill = READ_ONCE(account->refill), time_left = APMU_MOST_TICKS_SPUN * tick_period;
	s32 futile = debt + num_online_cpus() * READ_ONCE(account->tick) +
		     max(refill, apmu_us_to_cycles(wait->stall->apmu, APMU_FUTILE_SPIN_US));

	wait->must_end = apmu_budget_spin_must_end;
	do {
		time_left -= debt + refill;
		if (!apmu_spin_for(wait, debt + refill))
			return false;

		debt = apmu_account_debt(account);
		if (debt > futile) {
			WRITE_ONCE(account->sleep_turns, APMU_SLEEPS_AFTER_FUTILE_SPIN);
			return false;
		}
	} while (debt > -refill / 2 && time_left > 0);

	return true;
}

static bool apmu_yielding_spin_must_end(struct apmu_wait *wait)
{
	return !apmu_account_is_limited(wait->account) || apmu_budget_spin_must_end(wait) ||
	       jiffies - READ_ONCE(wait->stall->critical_since) >= APMU_YIELD_SPIN_TICKS;
}

/* The traffic of going to sleep would hit the critical task, which is usually soon done. */
static bool apmu_spin_while_yielding(struct apmu_wait *wait, s32 debt)
{
	s32 refill = READ_ONCE(wait->account->refill);

	wait->must_end = apmu_yielding_spin_must_end;
	for (; debt > -refill / 2; debt = apmu_account_debt(wait->account))
		if (wait->must_end(wait) || !apmu_spin_for(wait, debt + refill))
			return false;

	return true;
}

/* Returns false if the task should sleep, or look again, instead. */
static bool apmu_spin_off_debt(struct apmu_wait *wait, s32 debt)
{
	s32 tick_period = wait->stall->apmu->clock_hz / HZ;
	struct apmu_account *account = wait->account;
	unsigned int sleep_turns = READ_ONCE(account->sleep_turns);
	bool paid;

	if (apmu_account_yields_briefly(account))
		return apmu_spin_while_yielding(wait, debt);

	if (sleep_turns)
		WRITE_ONCE(account->sleep_turns, sleep_turns - 1);
	if (sleep_turns || !apmu_spin_is_cheap(account, debt, tick_period))
		return false;

	atomic_inc(&account->waiters);
	paid = apmu_spin_until_paid(wait, debt, tick_period);
	atomic_dec(&account->waiters);

	return paid;
}

/* A sleep costs more than a spin, so the task may then spend about as much again, and a burst. */
static unsigned int apmu_grace_after_sleep(struct apmu_account *account)
{
	u32 worth = APMU_TICKS_PER_SLEEP * READ_ONCE(account->tick) + READ_ONCE(account->burst);

	return clamp_t(u32, worth / READ_ONCE(account->speed) / APMU_DOORBELL_STEP_CYCLES,
		       APMU_GRACE_AFTER_SPIN, APMU_GRACE_OF_RESPITE);
}

static bool apmu_is_spaced_out(struct apmu_account *account, u32 credit_us)
{
	return ktime_add_us(ktime_get(), credit_us) >= READ_ONCE(account->spacing.paid);
}

/* Returns the steps of grace that the task has earned. */
static unsigned int apmu_wait_for_budget(struct apmu_wait *wait, bool was_rung)
{
	bool may_spin = !wait->needs_turn;

	while (!apmu_signal_ends_wait(wait)) {
		struct apmu_account *account = this_cpu_read(wait->stall->cpus->account);
		s32 debt = apmu_account_debt(account), refill = READ_ONCE(account->refill);
		s32 credit = 0;

		wait->account = account;
		if (apmu_account_runs_free(account))
			return 0;
		if (apmu_is_boosted(current)) {
			credit = apmu_us_to_cycles(wait->stall->apmu, APMU_BOOST_CREDIT_US);
			may_spin = false;
			wait->needs_turn = false;
		}
		if (credit && debt <= credit && apmu_is_spaced_out(account, APMU_BOOST_CREDIT_US)) {
			wait->end = APMU_STALL_BOOSTED;
			return APMU_GRACE_OF_RESPITE;
		}

		/* A task that the doorbell caught waits for a refill, or it would ring again. */
		if (!wait->needs_turn &&
		    (was_rung ? debt <= -refill / 2 : debt <= 0 && apmu_is_spaced_out(account, 0)))
			return wait->begun ? APMU_GRACE_AFTER_SPIN : 0;

		if (may_spin && debt > -refill / 2) {
			may_spin = false;
			if (apmu_spin_off_debt(wait, debt))
				return APMU_GRACE_AFTER_SPIN;
			if (wait->begun)
				continue;
		}

		wait->slept = apmu_sleep_in_queue(wait, debt, credit);
		if (wait->slept)
			return apmu_account_runs_free(account) ? 0 :
								 apmu_grace_after_sleep(account);
	}

	return 0;
}

static bool apmu_policy_spin_must_end(struct apmu_wait *wait)
{
	if (apmu_is_boosted(current))
		wait->end = APMU_STALL_BOOSTED;
	else if (need_resched())
		schedule();

	return wait->end == APMU_STALL_BOOSTED || apmu_signal_ends_wait(wait);
}

void apmu_wait_on_return(struct apmu_stall *stall)
{
	struct apmu_wait wait = { .stall = stall, .ip = task_pt_regs(current)->epc };
	struct apmu_stall_cpu *cpu;
	unsigned int grace;
	bool was_rung;
	u64 budget_ns;

	scoped_guard(irq) {
		cpu = this_cpu_ptr(stall->cpus);
		/* A mark that lay beneath another task work has outlived the last wait. */
		if (apmu_in_grace(cpu))
			return;

		wait.account = READ_ONCE(cpu->account);
		wait.needs_turn = cpu->stalled_in_kernel && apmu_long_call_end(cpu, wait.account);
		was_rung = cpu->rings;
		cpu->spinning = true;
		if (was_rung)
			apmu_doorbell_mute(cpu);
	}

	grace = apmu_wait_for_budget(&wait, was_rung);

	/* After a sleep the doorbell may hold for the budget again, so a policy must ring anew. */
	if (wait.end == APMU_STALL_RELEASED && was_rung && !wait.slept) {
		budget_ns = wait.ns;
		wait.ns = 0;
		wait.must_end = apmu_policy_spin_must_end;
		apmu_spin_while_held(&wait);
		wait.ns += budget_ns;
		if (wait.end == APMU_STALL_RESPITE || wait.end == APMU_STALL_BOOSTED)
			grace = APMU_GRACE_OF_RESPITE;
		else if (wait.begun)
			grace = APMU_GRACE_AFTER_SPIN;
	}

	apmu_wait_end(&wait);
	if (wait.hid_signal)
		apmu_unhide_signals();

	guard(irq)();
	cpu = this_cpu_ptr(stall->cpus);
	cpu->rings = 0;
	cpu->stalled_in_kernel = false;
	cpu->spinning = false;
	if (grace) {
		/* Waking has marked the task again, which could cost it every turn that it gets. */
		apmu_unmark_current(stall);
		apmu_grant_grace(cpu, grace);
	} else if (cpu->muted) {
		apmu_ring_again_in(cpu, APMU_GRACE_AFTER_SPIN);
	}
}
