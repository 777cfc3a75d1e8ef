// SPDX-License-Identifier: GPL-2.0-only
/* A policy's file descriptor. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev.h"
#include "policy/internal.h"
#include "refuse.h"

/* If there is nothing to read yet, this asks the runtime for an interrupt when there is. */
static __poll_t readiness(struct apmu_policy *policy)
{
	bool ended = apmu_policy_has_ended(policy);

	if (!ended && apmu_ring_is_empty(&policy->ring))
		apmu_pe_want_record(&policy->policies->pe, policy->slot);

	return (ended ? EPOLLHUP : 0) |
	       (apmu_ring_is_empty(&policy->ring) ? 0 : EPOLLIN | EPOLLRDNORM);
}

static __poll_t apmu_policy_poll(struct file *file, poll_table *table)
{
	struct apmu_policy *policy = file->private_data;

	poll_wait(file, &policy->policies->pe.readers, table);
	return readiness(policy);
}

static ssize_t apmu_policy_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct apmu_policy *policy = iocb->ki_filp->private_data;
	ssize_t done;

	if (!iov_iter_count(to))
		return 0;

	for (;;) {
		__poll_t ready;

		done = apmu_ring_read(&policy->ring, to);
		if (done)
			return done;

		ready = readiness(policy);
		if (ready == EPOLLHUP)
			return 0;
		/* Not another try: the PE may overwrite every record before it is copied. */
		if (!(ready & EPOLLHUP) && iocb->ki_filp->f_flags & O_NONBLOCK) {
			/* Edge-triggered epoll must hear of the records that are left. */
			if (ready)
				wake_up_interruptible_all(&policy->policies->pe.readers);
			return -EAGAIN;
		}
		if (signal_pending(current) ||
		    wait_event_interruptible(policy->policies->pe.readers, readiness(policy)))
			return -ERESTARTSYS;
		cond_resched();
	}
}

static int status_ioctl(void *policy, struct apmu_ioctl *call)
{
	apmu_policy_get_status(policy, &call->arg.status);
	return apmu_ioctl_reply(call, 0);
}

static int apply_update(struct apmu_policy *policy, struct apmu_update *arg)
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

static int update_ioctl(void *policy, struct apmu_ioctl *call)
{
	memset(call->arg.update.error, 0, sizeof(call->arg.update.error));
	return apmu_ioctl_reply(call, apply_update(policy, &call->arg.update));
}

static int snapshot_ioctl(void *policy, struct apmu_ioctl *call)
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

static int stop_ioctl(void *policy, struct apmu_ioctl *call)
{
	apmu_policy_stop(policy);
	return 0;
}

static long apmu_policy_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	static const struct apmu_ioctl_handler handlers[] = {
		{ APMU_POLICY_STATUS, status_ioctl },
		{ APMU_POLICY_UPDATE, update_ioctl },
		{ APMU_POLICY_SNAPSHOT, snapshot_ioctl },
		{ APMU_POLICY_STOP, stop_ioctl },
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
	.poll = apmu_policy_poll,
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
