// SPDX-License-Identifier: GPL-2.0-only
/* A policy's file descriptor. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "policy/policy.h"
#include "refuse.h"

static __poll_t apmu_policy_file_poll(struct file *file, poll_table *table)
{
	return apmu_policy_poll(file->private_data, file, table);
}

static ssize_t apmu_policy_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct file *file = iocb->ki_filp;

	return apmu_policy_read_records(file->private_data, to, !(file->f_flags & O_NONBLOCK));
}

static int apmu_status_ioctl(void *policy, struct apmu_ioctl *call)
{
	apmu_policy_get_status(policy, &call->arg.status);
	return apmu_ioctl_reply(call, 0);
}

static int apmu_apply_update(struct apmu_policy *policy, struct apmu_update *arg)
{
	struct apmu_param *params;
	int err;

	if (arg->flags || arg->reserved)
		return apmu_refuse(arg->error, -EINVAL,
				   "The update has an unknown flag, or a reserved field is set.");

	params = apmu_ioctl_array(arg->params, arg->nr_params, APMU_MAX_FIELDS, sizeof(*params),
				  "parameters", arg->error);
	if (IS_ERR(params))
		return PTR_ERR(params);

	err = apmu_policy_update(policy, params, arg->nr_params, arg->period, arg->error);
	kvfree(params);
	return err;
}

static int apmu_update_ioctl(void *policy, struct apmu_ioctl *call)
{
	memset(call->arg.update.error, 0, sizeof(call->arg.update.error));
	return apmu_ioctl_reply(call, apmu_apply_update(policy, &call->arg.update));
}

static int apmu_snapshot_ioctl(void *policy, struct apmu_ioctl *call)
{
	const struct apmu_snapshot *arg = &call->arg.snapshot;
	void *data;
	int err;

	if (arg->flags || arg->reserved || !apmu_policy_state_has(policy, arg->offset, arg->size))
		return -EINVAL;

	data = kvmalloc(arg->size, GFP_KERNEL);
	if (!data)
		return -ENOMEM;

	err = apmu_policy_read(policy, arg->offset, data, arg->size);
	if (!err && copy_to_user(u64_to_user_ptr(arg->data), data, arg->size))
		err = -EFAULT;
	kvfree(data);
	return err;
}

static int apmu_inspect_ioctl(void *policy, struct apmu_ioctl *call)
{
	struct apmu_inspect *arg = &call->arg.inspect;
	u32 image_room = arg->image_size, events_room = arg->nr_events;

	if (arg->flags)
		return -EINVAL;

	apmu_policy_inspect(policy, arg);
	if ((image_room && image_room < arg->image_size) ||
	    (events_room && events_room < arg->nr_events))
		return apmu_ioctl_reply(call, -ENOSPC);

	if (image_room &&
	    copy_to_user(u64_to_user_ptr(arg->image), apmu_policy_image(policy), arg->image_size))
		return -EFAULT;
	if (events_room && copy_to_user(u64_to_user_ptr(arg->events), apmu_policy_events(policy),
					arg->nr_events * sizeof(struct apmu_event_spec)))
		return -EFAULT;
	return apmu_ioctl_reply(call, 0);
}

static int apmu_stop_ioctl(void *policy, struct apmu_ioctl *call)
{
	apmu_policy_stop(policy);
	return 0;
}

static long apmu_policy_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	static const struct apmu_ioctl_handler handlers[] = {
		{ APMU_POLICY_STATUS, apmu_status_ioctl },
		{ APMU_POLICY_UPDATE, apmu_update_ioctl },
		{ APMU_POLICY_SNAPSHOT, apmu_snapshot_ioctl },
		{ APMU_POLICY_STOP, apmu_stop_ioctl },
		{ APMU_POLICY_INSPECT, apmu_inspect_ioctl },
		{}
	};

	return apmu_ioctl(handlers, file->private_data, cmd, arg);
}

static int apmu_policy_release(struct inode *inode, struct file *file)
{
	apmu_policy_put(file->private_data);
	return 0;
}

static const struct file_operations apmu_policy_fops = {
	.owner = THIS_MODULE,
	.read_iter = apmu_policy_read_iter,
	.poll = apmu_policy_file_poll,
	.unlocked_ioctl = apmu_policy_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = apmu_policy_release,
};

struct file *apmu_policy_file(struct apmu_policy *policy)
{
	struct file *file;

	file = anon_inode_getfile("[apmu-policy]", &apmu_policy_fops, policy, O_RDONLY);
	if (IS_ERR(file))
		apmu_policy_put(policy);
	return file;
}
