// SPDX-License-Identifier: GPL-2.0-only
/* The APMU_LOAD ioctl. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "policy/policy.h"
#include "refuse.h"

static int apmu_load_check(struct apmu_load *arg)
{
	if (!apmu_may_monitor())
		return apmu_refuse(arg->error, -EPERM,
				   "Loading a policy takes CAP_PERFMON, or CAP_SYS_RAWIO if it is not sandboxed.");
	if (arg->flags & ~(APMU_LOAD_CHECK_ONLY | APMU_LOAD_DETACH) || arg->reserved)
		return apmu_refuse(arg->error, -EINVAL,
				   "The load has an unknown flag, or a reserved field is set.");
	if (arg->image_size > APMU_MAX_IMAGE_SIZE)
		return apmu_refuse(arg->error, -EFBIG,
				   "The image has %u bytes, and the limit is %d.", arg->image_size,
				   APMU_MAX_IMAGE_SIZE);
	return 0;
}

/* The caller frees @request's arrays, whether this fails or not. */
static int apmu_load_copy_in(struct apmu_load *arg, struct apmu_policy_request *request,
			     struct apmu_task *task)
{
	void *array;

	if (arg->task) {
		if (copy_from_user(task, u64_to_user_ptr(arg->task), sizeof(*task)))
			return apmu_refuse(arg->error, -EFAULT, "The task is at a bad address.");
		request->task = task;
	}

	array = apmu_ioctl_array(arg->image, arg->image_size, APMU_MAX_IMAGE_SIZE, 1,
				 "image's bytes", arg->error);
	if (IS_ERR(array))
		return PTR_ERR(array);
	request->image = array;

	array = apmu_ioctl_array(arg->events, arg->nr_events, APMU_MAX_EVENTS,
				 sizeof(*request->events), "events", arg->error);
	if (IS_ERR(array))
		return PTR_ERR(array);
	request->events = array;

	array = apmu_ioctl_array(arg->params, arg->nr_params, APMU_MAX_FIELDS,
				 sizeof(*request->params), "parameters", arg->error);
	if (IS_ERR(array))
		return PTR_ERR(array);
	request->params = array;
	return 0;
}

static struct apmu_policy *apmu_load_policy(struct apmu *apmu, struct apmu_load *arg)
{
	struct apmu_policy_request request = {
		.image_size = arg->image_size,
		.nr_events = arg->nr_events,
		.nr_params = arg->nr_params,
		.period = arg->period,
		.ring_records = arg->ring_records,
		.throttle_cpus = arg->throttle_cpus,
		.flags = arg->flags,
		.pid = task_tgid(current),
		.uid = current_euid(),
	};
	struct apmu_policy *policy;
	struct apmu_task task;
	bool sandboxed;
	int err;

	err = apmu_load_copy_in(arg, &request, &task);
	if (!err) {
		sandboxed = apmu_policy_image_is_sandboxed(request.image, request.image_size);
		err = apmu_check_right_to_run(sandboxed, request.throttle_cpus, arg->error);
	}
	policy = err ? ERR_PTR(err) : apmu_policy_load(apmu, &request, arg->error);

	kvfree(request.params);
	kvfree(request.events);
	kvfree(request.image);
	return policy;
}

/* The descriptor is installed last, when nothing can fail any more. */
static int apmu_load_into(struct apmu *apmu, struct apmu_ioctl *call, int fd)
{
	struct apmu_load *arg = &call->arg.load;
	struct apmu_policy *policy = apmu_load_policy(apmu, arg);
	struct file *file;

	if (IS_ERR(policy))
		return apmu_ioctl_reply(call, PTR_ERR(policy));

	arg->id = apmu_policy_id(policy);
	file = apmu_policy_file(policy);
	if (IS_ERR(file))
		return apmu_ioctl_reply(call, apmu_refuse(arg->error, PTR_ERR(file),
							  "The kernel cannot open another file."));

	if (apmu_ioctl_reply(call, 0)) {
		fput(file);
		return -EFAULT;
	}

	if (arg->flags & APMU_LOAD_DETACH)
		apmu_policy_detach(policy);
	fd_install(fd, file);
	return 0;
}

int apmu_load_ioctl(void *apmu, struct apmu_ioctl *call)
{
	struct apmu_load *arg = &call->arg.load;
	int err, fd;

	arg->id = 0;
	memset(arg->error, 0, sizeof(arg->error));
	err = apmu_load_check(arg);
	if (err)
		return apmu_ioctl_reply(call, err);
	if (arg->flags & APMU_LOAD_CHECK_ONLY)
		return apmu_ioctl_reply(call, PTR_ERR_OR_ZERO(apmu_load_policy(apmu, arg)));

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return apmu_ioctl_reply(call, apmu_refuse(arg->error, fd,
							  "The process has no descriptor left."));

	err = apmu_load_into(apmu, call, fd);
	if (err)
		put_unused_fd(fd);
	return err ?: fd;
}
