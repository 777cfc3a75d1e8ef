// SPDX-License-Identifier: GPL-2.0-only
/* The counters and doorbells that a running policy holds. */
#include "compat.h"
#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

static int apmu_claim_doorbells(struct apmu_policy *policy, u32 cpus, char *why)
{
	struct apmu *apmu = policy->policies->pe.apmu;
	int err = apmu_doorbells_get(apmu, cpus, !policy->pid, why);

	if (err == -ENOSPC)
		apmu_explain_no_counters(apmu, policy->owner, why);
	return err;
}

static int apmu_claim_event(struct apmu_policy *policy, unsigned int i)
{
	struct apmu_event *event = &policy->events[i];
	bool is_private = policy->private_events & BIT(i) || event->is_max;
	u32 counters = 0;
	int err;

	err = apmu_event_get(policy->policies->pe.apmu, event, is_private ? APMU_CLAIM_PRIVATE : 0,
			     policy->owner);
	if (err)
		return err;

	for (unsigned int j = 0; j < event->nr; j++)
		counters |= BIT(event->claims[j].index);
	policy->counters |= counters;
	if (policy->wake_events & BIT(i))
		policy->wake |= counters;
	if (is_private)
		policy->writable |= counters;
	return 0;
}

/* Claims all or nothing. Doorbells go first, as not every counter can be one. */
int apmu_policy_claim(struct apmu_policy *policy, char *why)
{
	int err = 0;

	lockdep_assert_held(&policy->policies->lock);
	if (policy->throttle_cpus) {
		err = apmu_claim_doorbells(policy, policy->throttle_cpus, why);
		if (err)
			return err;
		policy->has_doorbells = true;
	}

	for (unsigned int i = 0; !err && i < policy->nr_events; i++)
		err = apmu_claim_event(policy, i);
	if (!err && policy->thread)
		err = apmu_thread_events_start(policy->thread, why);
	if (!err)
		return 0;

	apmu_policy_unclaim(policy);
	if (err == -EBUSY && !policy->thread)
		return apmu_refuse(why, err, "A core's event unit has no slot free for policy %s.",
				   apmu_policy_name(policy));
	if (err == -ENOSPC)
		apmu_explain_no_counters(policy->policies->pe.apmu, policy->owner, why);
	return err;
}

void apmu_policy_unclaim(struct apmu_policy *policy)
{
	lockdep_assert_held(&policy->policies->lock);
	apmu_thread_events_stop(policy->thread);
	for (unsigned int i = 0; i < policy->nr_events; i++)
		apmu_event_put(&policy->events[i]);
	policy->counters = 0;
	policy->wake = 0;
	policy->writable = 0;

	if (policy->has_doorbells)
		apmu_doorbells_put(policy->policies->pe.apmu, policy->throttle_cpus, !policy->pid);
	policy->has_doorbells = false;
}

int apmu_policy_set_throttle_cpus(struct apmu_policy *policy, u32 cpus, char *why)
{
	u32 before;
	int err;

	guard(mutex)(&policy->policies->lock);
	if (!apmu_policy_is_running(policy))
		return apmu_refuse(why, -ESRCH, "%s", policy->reason);

	err = apmu_claim_doorbells(policy, cpus, why);
	if (err)
		return err;

	before = policy->throttle_cpus;
	policy->throttle_cpus = cpus;
	apmu_schedule_throttle_cpus(policy);
	if (policy->has_doorbells)
		apmu_doorbells_put(policy->policies->pe.apmu, before, !policy->pid);
	policy->has_doorbells = true;
	return 0;
}

int apmu_policies_reserve(struct apmu *apmu, char *why)
{
	guard(mutex)(&apmu->policies->lock);
	return apmu_pe_reserve(&apmu->policies->pe, why);
}

void apmu_policies_unreserve(struct apmu *apmu)
{
	guard(mutex)(&apmu->policies->lock);
	apmu_pe_unreserve(&apmu->policies->pe);
}
