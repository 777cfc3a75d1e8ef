// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spacing out the releases of an account whose traffic comes in lumps.
 *
 * Under a small budget, one wake-up or one system call takes many milliseconds to
 * earn. Paying each lump off is then not enough: a window can hold one more lump
 * than pauses. So each pause is longer by a surcharge, and some budget goes unused.
 */
#include "internal.h"

/* A budget holds over any window of this length, give or take a burst and this much. */
#define APMU_WINDOW_NS		(200 * NSEC_PER_MSEC)
#define APMU_ALLOWANCE_NS	(3 * NSEC_PER_MSEC)

/* Going to sleep, and whatever else the kernel does meanwhile, costs up to this many ticks. */
#define APMU_TICKS_PER_SLEEP	5

/* The time that traffic worth @ns may take, so that a window has room for one more lump. */
static s64 apmu_with_surcharge(const struct apmu_spacing *spacing, s64 ns)
{
	s64 room = APMU_WINDOW_NS + APMU_ALLOWANCE_NS - spacing->lump_ns;

	if (ns >= room)
		return max_t(s64, ns, APMU_WINDOW_NS);

	return div64_s64(ns * APMU_WINDOW_NS, room);
}

void apmu_spacing_note_debt(struct apmu_account *account, ktime_t now, s32 debt)
{
	struct apmu_spacing *spacing = &account->spacing;
	struct apmu *apmu = account->stall->apmu;
	s64 debt_ns = apmu_cycles_to_ns(apmu, max(debt, 0));
	s64 lump_ns = debt_ns + APMU_TICKS_PER_SLEEP * apmu_cycles_to_ns(apmu, account->tick);

	lockdep_assert_held(&account->lock);
	if (!spacing->lump_ns)
		spacing->unseen_ns = (lump_ns - debt_ns) / 2;
	spacing->lump_ns = max(lump_ns, spacing->lump_ns / 2);
	if (spacing->lump_ns > APMU_ALLOWANCE_NS)
		spacing->not_before = max(spacing->not_before,
					  now + apmu_with_surcharge(spacing, debt_ns) + spacing->unseen_ns);
}

/*
 * A debt does not show what going to sleep will cost, and a full bucket hides it
 * afterwards. So compare each round's whole traffic with the time that it took.
 */
void apmu_spacing_note_release(struct apmu_account *account, ktime_t now)
{
	const struct apmu_account_limit *limit = rcu_dereference_sched(account->limit);
	struct apmu_spacing *spacing = &account->spacing;
	s64 took_ns = now - spacing->released, spent_ns, short_ns;
	u32 spent;

	lockdep_assert_held(&account->lock);
	if (!limit || spacing->lump_ns <= APMU_ALLOWANCE_NS)
		return;

	spent = limit->spent(limit);
	spent_ns = apmu_cycles_to_ns(account->stall->apmu, spent - spacing->spent);
	short_ns = apmu_with_surcharge(spacing, spent_ns) - took_ns;
	if (took_ns < APMU_WINDOW_NS)
		spacing->unseen_ns = clamp_t(s64, spacing->unseen_ns + short_ns / 2, 0,
					     spacing->lump_ns);
	spacing->spent = spent;
	spacing->released = now;
}
