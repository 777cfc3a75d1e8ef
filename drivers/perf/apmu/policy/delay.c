// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long verified policies can keep the regulator waiting.
 *
 * Between two of its passes the runtime calls each policy's period and activity
 * hooks at most once, and at most one other hook of any policy. Unverified
 * policies have no limits of their own, and are their loader's responsibility.
 */
#include "internal.h"
#include "refuse.h"

static u32 apmu_hook_delay(const struct apmu_policy *policy, enum apmu_hook hook)
{
	if (!apmu_policy_is_verified(policy) || !policy->image.header->hooks[hook])
		return 0;

	return apmu_image_limit(&policy->image, hook) + APMU_SANDBOX_UNTIMED;
}

static void apmu_delay_add(const struct apmu_policy *policy, u32 *recurring, u32 *occasional)
{
	for (enum apmu_hook hook = 0; hook < APMU_NR_HOOKS; hook++) {
		if (hook == APMU_HOOK_PERIOD || hook == APMU_HOOK_ACTIVITY)
			*recurring += apmu_hook_delay(policy, hook);
		else
			*occasional = max(*occasional, apmu_hook_delay(policy, hook));
	}
}

/* With @alone, the policies that are running are left out. */
int apmu_delay_check(struct apmu_policy *policy, bool alone, char *why)
{
	u32 recurring = 0, occasional = 0;
	struct apmu_policy *other;

	lockdep_assert_held(&policy->policies->lock);
	apmu_delay_add(policy, &recurring, &occasional);
	if (!alone)
		list_for_each_entry(other, &policy->policies->running, node)
			apmu_delay_add(other, &recurring, &occasional);
	if (recurring + occasional <= APMU_POLICY_MAX_DELAY)
		return 0;

	return apmu_refuse(why, alone ? -EFBIG : -ENOSPC,
			   "Policy %s%s could delay the regulator by %u cycles, and the limit is %d: lower a hook's APMU_LIMIT().",
			   apmu_policy_name(policy), alone ? "" : " and those that are running",
			   recurring + occasional, APMU_POLICY_MAX_DELAY);
}
