// SPDX-License-Identifier: GPL-2.0-only
/* The wait of a marked task, on its way back to user space. */
#include <linux/freezer.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>

#include "internal.h"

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
static bool apmu_signal_ends_wait(struct apmu_wait *wait)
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

static void apmu_drop_claim(struct apmu_wait *wait)
{
	if (wait->claimed)
		cmpxchg(&wait->claimed->waiter, current, NULL);
}

void apmu_claim_cpu(struct apmu_wait *wait)
{
	if (this_cpu_read(wait->stall->cpus->waiter) == current)
		return;

	guard(irqsave)();
	apmu_drop_claim(wait);
	wait->claimed = this_cpu_ptr(wait->stall->cpus);
	wait->claimed->caller = NULL;
	WRITE_ONCE(wait->claimed->waiter, current);
}

static bool apmu_must_reconsider(struct apmu_wait *wait)
{
	apmu_claim_cpu(wait);

	return apmu_signal_ends_wait(wait) || (!wait->is_boosted && apmu_is_boosted(current)) ||
	       this_cpu_read(wait->stall->cpus->account) != wait->account;
}

static bool apmu_hush_sleep_must_end(struct apmu_wait *wait)
{
	struct apmu_quiet quiet;

	return apmu_must_reconsider(wait) || !apmu_must_hush(wait->account, &quiet);
}

static bool apmu_budget_sleep_must_end(struct apmu_wait *wait)
{
	return apmu_must_reconsider(wait) || !rcu_access_pointer(wait->account->limit) ||
	       (READ_ONCE(wait->account->yields) && !apmu_must_yield(wait->stall));
}

static bool apmu_budget_spin_must_end(struct apmu_wait *wait)
{
	struct apmu_quiet quiet;

	return !single_task_running() || apmu_budget_sleep_must_end(wait) ||
	       apmu_must_hush(wait->account, &quiet);
}

static bool apmu_policy_spin_must_end(struct apmu_wait *wait)
{
	struct apmu_quiet quiet;

	if (apmu_is_boosted(current))
		wait->end = APMU_STALL_BOOSTED;
	else if (need_resched())
		schedule();
	apmu_claim_cpu(wait);

	return wait->end == APMU_STALL_BOOSTED || apmu_signal_ends_wait(wait) ||
	       apmu_must_hush(wait->account, &quiet);
}

static void apmu_wait_for_hush(struct apmu_wait *wait, const struct apmu_quiet *quiet)
{
	if (apmu_spin_for_hush(wait, quiet)) {
		cond_resched();
		return;
	}

	wait->must_end = apmu_hush_sleep_must_end;
	apmu_sleep_for_hush(wait, quiet);
}

/* For how long yet a task that yields should spin, whatever its debt does. */
static u32 apmu_brief_yield_left(struct apmu_account *account, const struct apmu_terms *terms)
{
	struct apmu_quiet quiet;

	if (!READ_ONCE(account->yields) || !apmu_quiet_now(account->stall, &quiet))
		return 0;

	apmu_note_silence(account->stall, &quiet);
	return max_t(s32, quiet.from + APMU_YIELD_SPIN_TICKS * terms->tick_period -
			  apmu_timer_now(account->stall->apmu), 0);
}

static void apmu_report_spinning(struct apmu_stall *stall, bool is_spinning)
{
	void (*spinning)(struct apmu *apmu, bool spinning);

	guard(irq)();
	spinning = READ_ONCE(stall->members.spinning);
	if (spinning)
		spinning(stall->apmu, is_spinning);
}

static enum apmu_verdict apmu_spin_off_debt(struct apmu_wait *wait, struct apmu_standing *standing,
					    u32 unreviewed)
{
	struct apmu_account *account = wait->account;
	struct apmu_stall *stall = wait->stall;
	s32 first_debt = standing->debt;
	enum apmu_verdict verdict;

	wait->must_end = apmu_budget_spin_must_end;
	apmu_report_spinning(stall, true);
	verdict = apmu_spin_for_budget(wait, standing, unreviewed);
	apmu_report_spinning(stall, false);

	/* One failure can be another task's doing, so the ban begins short and grows. */
	if (verdict == APMU_RUN && READ_ONCE(account->spin_ban)) {
		WRITE_ONCE(account->spin_ban, 0);
	} else if (verdict == APMU_SLEEP && standing->debt > first_debt && !unreviewed &&
		   time_after(jiffies, READ_ONCE(account->spin_failed) + 1)) {
		WRITE_ONCE(account->spin_ban,
			   clamp_t(unsigned int, 4 * READ_ONCE(account->spin_ban), 1, HZ));
		WRITE_ONCE(account->spin_failed, jiffies);
	}

	return verdict;
}

/* One step of a wait. Returns whether that is over, and then sets the @grace that follows. */
static bool apmu_wait_for_budget(struct apmu_wait *wait, bool was_rung, u32 *grace)
{
	struct apmu_account *account = wait->account;
	struct apmu_arrival arrival = { .was_rung = was_rung, .is_alone = single_task_running() };
	struct apmu_standing standing = {};
	enum apmu_verdict verdict;
	u32 brief;

	/* In a hushed group, the budget for yielding stands in for the hush. */
	if (!apmu_account_read(account, &standing) ||
	    (READ_ONCE(account->yields) && apmu_account_is_hushed(account) &&
	     apmu_is_spared(account, current))) {
		*grace = was_rung && rcu_access_pointer(account->limit) ? APMU_MOST_GRACE : 0;
		return true;
	}

	if (wait->is_boosted) {
		standing.debt -= apmu_boost_credit(wait->stall);
		if (standing.debt <= 0) {
			wait->end = APMU_STALL_BOOSTED;
			*grace = APMU_MOST_GRACE;
			return true;
		}
	}

	brief = apmu_brief_yield_left(account, &standing.terms);
	arrival.yields_briefly = brief;
	arrival.spin_has_failed = jiffies - READ_ONCE(account->spin_failed) <
				  READ_ONCE(account->spin_ban);
	verdict = wait->is_boosted ? APMU_SLEEP : apmu_choose_wait(&standing, &arrival);
	if (verdict == APMU_SPIN)
		verdict = apmu_spin_off_debt(wait, &standing, brief);
	if (verdict != APMU_SLEEP) {
		*grace = wait->begun ? APMU_LEAST_GRACE : 0;
		return verdict == APMU_RUN;
	}

	*grace = apmu_grace_after_sleep(&standing.terms);
	wait->must_end = apmu_budget_sleep_must_end;
	wait->slept = apmu_sleep_for_budget(wait, &standing, arrival.is_alone);
	return wait->slept;
}

/* Returns the grace that the task has earned. */
static u32 apmu_wait(struct apmu_wait *wait, bool was_rung)
{
	bool is_paid = false;
	u32 grace = 0;

	while (!apmu_signal_ends_wait(wait)) {
		struct apmu_quiet quiet;

		wait->account = this_cpu_read(wait->stall->cpus->account);
		wait->is_boosted = apmu_is_boosted(current);
		if (apmu_must_hush(wait->account, &quiet)) {
			apmu_wait_for_hush(wait, &quiet);
		} else if (!is_paid) {
			is_paid = apmu_wait_for_budget(wait, was_rung, &grace);
		} else if (was_rung && !wait->slept && wait->end == APMU_STALL_RELEASED) {
			/* After a sleep the doorbell may hold for the budget again. */
			was_rung = false;
			wait->must_end = apmu_policy_spin_must_end;
			if (apmu_spin_for_policy(wait, 0))
				grace = wait->end == APMU_STALL_RELEASED ? APMU_LEAST_GRACE :
									   APMU_MOST_GRACE;
		} else {
			return grace;
		}
	}

	return 0;
}

static unsigned long apmu_digest(const struct pt_regs *regs)
{
	const unsigned long *words = (const unsigned long *)regs;
	unsigned long digest = 0;

	for (int i = 0; i < sizeof(struct user_regs_struct) / sizeof(*words); i++)
		digest = rol64(digest, 7) ^ words[i];

	return digest;
}

/*
 * The way to user space can take a whole grace. The task is then interrupted with the registers
 * that it left with, and gets twice as long. A loop of system calls can repeat them and get on.
 */
static u32 apmu_ensure_progress(struct apmu_stall_cpu *cpu, u32 grace)
{
	const struct pt_regs *regs = task_pt_regs(current);
	unsigned long digest = apmu_digest(regs);

	if (regs->cause & CAUSE_IRQ_FLAG && digest == cpu->left_with)
		grace = clamp_t(u32, 2 * cpu->grace, grace, APMU_MOST_GRACE);
	cpu->left_with = digest;
	cpu->grace = grace;

	return grace;
}

void apmu_wait_on_return(struct apmu_stall *stall)
{
	struct apmu_wait wait = { .stall = stall, .ip = task_pt_regs(current)->epc };
	struct apmu_stall_cpu *cpu;
	struct apmu_quiet quiet;
	bool was_rung;
	u32 grace;

	scoped_guard(irq) {
		cpu = this_cpu_ptr(stall->cpus);
		was_rung = cpu->caller == current;
		cpu->caller = NULL;
		/* A mark can outlive a hold, or a wait if it lay beneath another task work. */
		if (apmu_grace_left(cpu) && !apmu_must_hush(READ_ONCE(cpu->account), &quiet))
			return;

		apmu_claim_cpu(&wait);
		if (was_rung)
			apmu_doorbell_mute(cpu);
	}

	grace = apmu_wait(&wait, was_rung);
	apmu_wait_end(&wait);
	if (wait.hid_signal)
		apmu_unhide_signals();

	guard(irq)();
	cpu = this_cpu_ptr(stall->cpus);
	apmu_drop_claim(&wait);
	cpu->caller = NULL;
	cpu->graced = grace ? current : NULL;
	if (grace) {
		/* Waking has marked the task again, which could cost it every turn that it gets. */
		apmu_unmark_current(stall);
		grace = apmu_ensure_progress(cpu, grace);
		cpu->grace_end = apmu_timer_now(stall->apmu) + grace;
	}
	if (grace || cpu->muted)
		apmu_ring_again_in(cpu, grace ?: APMU_LEAST_GRACE);
}
