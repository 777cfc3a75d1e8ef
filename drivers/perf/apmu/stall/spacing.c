// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spacing out the releases of an account whose traffic comes in lumps.
 *
 * Under a small budget, one wake-up or one system call takes many milliseconds to
 * earn. Paying each lump off is then not enough: a window can hold one more lump
 * than pauses. So such an account also pays into a second bucket, whose rate is
 * lower by the share of a window that its largest lump takes.
 */
#include <linux/sched/task_stack.h>

#include <asm/syscall.h>
#include <asm/unistd.h>

#include "internal.h"

/* A window may hold this much more than its budget and a burst. */
#define APMU_ALLOWANCE_NS	(3 * NSEC_PER_MSEC)

/*
 * A lump is remembered for one or two epochs. Where a fork is a lump, paying for
 * the rest of a process's life puts the next one seconds away.
 */
#define APMU_EPOCH_NS		(2 * APMU_WINDOW_NS)
#define APMU_FORK_EPOCH_NS	(3LL * NSEC_PER_SEC)

static s64 apmu_largest_lump(const struct apmu_spacing *spacing)
{
	return max(max(spacing->rounds.ns[0], spacing->rounds.ns[1]),
		   max(spacing->forks.ns[0], spacing->forks.ns[1]));
}

static void apmu_age_lumps(struct apmu_lumps *lumps, ktime_t now, s64 epoch_ns)
{
	s64 age = now - lumps->epoch;

	if (age > epoch_ns) {
		lumps->ns[1] = age > 2 * epoch_ns ? 0 : lumps->ns[0];
		lumps->ns[0] = 0;
		lumps->epoch = now;
	}
}

static void apmu_forget_old_lumps(struct apmu_spacing *spacing, ktime_t now)
{
	apmu_age_lumps(&spacing->rounds, now, APMU_EPOCH_NS);
	apmu_age_lumps(&spacing->forks, now, APMU_FORK_EPOCH_NS);
}

static void apmu_note_lump(struct apmu_lumps *lumps, s64 ns)
{
	lumps->ns[0] = max(lumps->ns[0], ns);
}

/* By how much the next lump may pass what a window allows. A large one is hard to predict. */
static s64 apmu_excess(const struct apmu_spacing *spacing, s64 burst_ns, s64 sleep_ns)
{
	s64 lump_ns = apmu_largest_lump(spacing) - burst_ns;

	return lump_ns + sleep_ns + max(lump_ns - sleep_ns, 0LL) * 3 / 4 - APMU_ALLOWANCE_NS;
}

/* The time that the second bucket takes to earn traffic worth @ns. */
static s64 apmu_with_surcharge(s64 ns, s64 excess_ns)
{
	return div64_s64(ns * APMU_WINDOW_NS,
			 max_t(s64, APMU_WINDOW_NS - excess_ns, APMU_WINDOW_NS / 4));
}

s64 apmu_spacing_update(struct apmu_account *account, ktime_t now, s32 debt)
{
	const struct apmu_account_limit *limit = rcu_dereference_sched(account->limit);
	struct apmu_spacing *spacing = &account->spacing;
	s64 burst_ns, sleep_ns, owed_ns, spent_ns, excess_ns;
	struct apmu *apmu = account->stall->apmu;
	ktime_t paid;
	u32 spent;

	lockdep_assert_held(&account->lock);
	if (!limit)
		return S64_MIN;

	spent = limit->spent(limit);
	spent_ns = spacing->updated ? apmu_cycles_to_ns(apmu, spent - spacing->spent) : 0;
	burst_ns = apmu_cycles_to_ns(apmu, limit->burst);
	sleep_ns = APMU_TICKS_PER_SLEEP * apmu_cycles_to_ns(apmu, limit->tick);
	owed_ns = apmu_cycles_to_ns(apmu, max_t(s32, debt + limit->burst, 0));

	/* What is no longer owed was spent long ago, or evenly, and so is no lump. */
	spacing->round_ns = min(spacing->round_ns + spent_ns, owed_ns);
	apmu_forget_old_lumps(spacing, now);
	apmu_note_lump(&spacing->rounds, spacing->round_ns);
	/* It still fills the window, unless it is older than that or was reclaimed. */
	if (now - spacing->updated >= APMU_WINDOW_NS || limit->reclaims)
		spent_ns = min(spent_ns, owed_ns + sleep_ns);

	excess_ns = apmu_excess(spacing, burst_ns, sleep_ns) - apmu_cycles_to_ns(apmu, limit->room);
	paid = max(spacing->paid, spacing->updated) + apmu_with_surcharge(spent_ns, excess_ns);
	/* A longer pause would make no more room, and ticks alone could keep it going for ever. */
	paid = max(min(paid, spacing->busy + APMU_WINDOW_NS), now + owed_ns);
	WRITE_ONCE(spacing->paid, excess_ns > 0 ? paid : 0);
	spacing->updated = now;
	spacing->spent = spent;

	return spacing->paid ? spacing->paid - now - burst_ns : S64_MIN;
}

static bool apmu_returns_from_fork(void)
{
	struct pt_regs *user = task_pt_regs(current);

	/* With a signal pending, such as the last child's, the cause has been erased. */
	return (user->cause == EXC_SYSCALL || user->cause == -1UL) &&
	       syscall_get_nr(current, user) == __NR_clone && !(user->orig_a0 & CLONE_THREAD);
}

void apmu_spacing_end_round(struct apmu_account *account)
{
	struct apmu_spacing *spacing = &account->spacing;

	lockdep_assert_held(&account->lock);
	if (apmu_returns_from_fork())
		apmu_note_lump(&spacing->forks, spacing->round_ns);
	spacing->round_ns = 0;
}

s64 apmu_spacing_lump(struct apmu_account *account)
{
	guard(raw_spinlock_irqsave)(&account->lock);
	if (apmu_largest_lump(&account->spacing))
		apmu_forget_old_lumps(&account->spacing, ktime_get());

	return apmu_largest_lump(&account->spacing);
}
