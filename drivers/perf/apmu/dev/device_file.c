// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of /dev/apmu0. */
#include <linux/file.h>

#include "counter/counter.h"
#include "internal.h"
#include "policy/policy.h"

static int apmu_info_ioctl(void *apmu, struct apmu_ioctl *call)
{
	apmu_policies_get_info(apmu, &call->arg.info);
	return apmu_ioctl_reply(call, 0);
}

static int apmu_counter_ioctl(void *data, struct apmu_ioctl *call)
{
	struct apmu_counter_info *arg = &call->arg.counter;
	struct apmu *apmu = data;

	if (arg->index >= APMU_NR_COUNTERS)
		return -EINVAL;

	arg->select = readl(apmu->regs + APMU_COUNTER(arg->index) + APMU_SEL);
	arg->operation = readl(apmu->regs + APMU_COUNTER(arg->index) + APMU_INFO);
	memset(arg->owners, 0, sizeof(arg->owners));
	arg->users = apmu_counter_owners(apmu, arg->index, arg->owners, sizeof(arg->owners));
	return apmu_ioctl_reply(call, 0);
}

static int apmu_next_policy_ioctl(void *apmu, struct apmu_ioctl *call)
{
	return apmu_policies_next(apmu, &call->arg.status) ?: apmu_ioctl_reply(call, 0);
}

static struct apmu_policy *apmu_get_by_ref(struct apmu *apmu, const struct apmu_policy_ref *ref)
{
	struct apmu_policy *policy;

	if (!apmu_may_monitor())
		return ERR_PTR(-EPERM);
	if (ref->flags)
		return ERR_PTR(-EINVAL);

	policy = apmu_policy_get(apmu, ref->id);
	if (IS_ERR(policy) || apmu_may_control(policy))
		return policy;

	apmu_policy_put(policy);
	return ERR_PTR(-EPERM);
}

static int apmu_open_ioctl(void *apmu, struct apmu_ioctl *call)
{
	struct apmu_policy *policy = apmu_get_by_ref(apmu, &call->arg.ref);
	struct file *file;
	int fd;

	if (IS_ERR(policy))
		return PTR_ERR(policy);

	file = apmu_policy_file(policy);
	if (IS_ERR(file))
		return PTR_ERR(file);

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		fd_install(fd, file);
	return fd;
}

static int apmu_unload_ioctl(void *apmu, struct apmu_ioctl *call)
{
	struct apmu_policy *policy = apmu_get_by_ref(apmu, &call->arg.ref);

	if (IS_ERR(policy))
		return PTR_ERR(policy);

	apmu_policy_unload(policy);
	apmu_policy_put(policy);
	return 0;
}

static __always_inline bool apmu_has_budgets(struct apmu *apmu)
{
	/* Pairs with apmu_probe(). */
	return IS_ENABLED(CONFIG_APMU_BUDGET) && smp_load_acquire(&apmu->has_budgets);
}

static int apmu_watch_jobs_if_budgets(void *apmu, struct apmu_ioctl *call)
{
	return apmu_has_budgets(apmu) ? apmu_watch_jobs_ioctl(apmu, call) : -EOPNOTSUPP;
}

static int apmu_watch_if_budgets(void *apmu, struct apmu_ioctl *call)
{
	if (apmu_has_budgets(apmu))
		return apmu_watch_ioctl(apmu, call);

	strscpy_pad(call->arg.threshold.error,
		    "Watching needs the driver's budgets. The kernel's log says why they are missing.",
		    sizeof(call->arg.threshold.error));
	return apmu_ioctl_reply(call, -EOPNOTSUPP);
}

long apmu_device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	static const struct apmu_ioctl_handler handlers[] = {
		{ APMU_GET_INFO, apmu_info_ioctl },
		{ APMU_GET_COUNTER, apmu_counter_ioctl },
		{ APMU_NEXT_POLICY, apmu_next_policy_ioctl },
		{ APMU_LOAD, apmu_load_ioctl },
		{ APMU_OPEN, apmu_open_ioctl },
		{ APMU_UNLOAD, apmu_unload_ioctl },
		{ APMU_WATCH, apmu_watch_if_budgets },
		{ APMU_WATCH_JOBS, apmu_watch_jobs_if_budgets },
		{}
	};

	return apmu_ioctl(handlers, file->private_data, cmd, arg);
}
