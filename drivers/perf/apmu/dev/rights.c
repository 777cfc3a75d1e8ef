// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who may do what. A verified policy can only watch, as perf does, unless it
 * throttles, which is setting a budget by other means. An unverified one can hang
 * the PE until the chip is reset (E10), and whoever may do that may do the rest.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/fs.h>

#include "internal.h"
#include "policy/policy.h"
#include "refuse.h"

bool apmu_may_monitor(void)
{
	return perfmon_capable() || capable(CAP_SYS_RAWIO);
}

/* The node's mode lets everybody in, as no mode can stand for a capability. */
bool apmu_may_open_device(const struct inode *inode)
{
	return uid_eq(current_fsuid(), inode->i_uid) ||
	       (!gid_eq(inode->i_gid, GLOBAL_ROOT_GID) && in_group_p(inode->i_gid)) ||
	       apmu_may_monitor();
}

/* The caller has checked apmu_may_monitor(). */
int apmu_check_right_to_run(bool verified, bool throttles, char *why)
{
	if (!verified && !capable(CAP_SYS_RAWIO))
		return apmu_refuse(why, -EPERM,
				   "A policy that is not sandboxed takes CAP_SYS_RAWIO: build it again, or run this as root.");
	if (throttles && !capable(CAP_SYS_ADMIN) && !capable(CAP_SYS_RAWIO))
		return apmu_refuse(why, -EPERM,
				   "Throttling CPUs takes CAP_SYS_ADMIN: run this as root.");
	return 0;
}

/* That is for those who could have loaded it, and another user's for the administrator. */
bool apmu_may_control(struct apmu_policy *policy)
{
	struct apmu_policy_status status;
	char why[APMU_TEXT_SIZE];

	apmu_policy_get_status(policy, &status);
	if (apmu_check_right_to_run(status.flags & APMU_POLICY_F_VERIFIED, status.throttle_cpus,
				    why))
		return false;

	return uid_eq(apmu_policy_uid(policy), current_euid()) || capable(CAP_SYS_ADMIN) ||
	       capable(CAP_SYS_RAWIO);
}
