// SPDX-License-Identifier: GPL-2.0-only
/* Watching a threshold, and the file descriptor that gives its alerts. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "budget/budget.h"
#include "internal.h"
#include "refuse.h"

static ssize_t apmu_alerts_file_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct apmu_alert *alert __free(kfree) = kmalloc(sizeof(*alert), GFP_KERNEL);
	int ret;

	if (size < sizeof(*alert))
		return -EINVAL;
	if (!alert)
		return -ENOMEM;

	ret = apmu_alerts_read(file->private_data, alert, !(file->f_flags & O_NONBLOCK));
	if (ret <= 0)
		return ret;

	return copy_to_user(buf, alert, sizeof(*alert)) ? -EFAULT : sizeof(*alert);
}

static __poll_t apmu_alerts_file_poll(struct file *file, poll_table *table)
{
	return apmu_alerts_poll(file->private_data, file, table);
}

static int apmu_alerts_file_release(struct inode *inode, struct file *file)
{
	apmu_alerts_close(file->private_data);
	return 0;
}

static const struct file_operations apmu_alerts_fops = {
	.owner = THIS_MODULE,
	.read = apmu_alerts_file_read,
	.poll = apmu_alerts_file_poll,
	.release = apmu_alerts_file_release,
};

int apmu_watch_ioctl(void *apmu, struct apmu_ioctl *call)
{
	struct apmu_threshold *arg = &call->arg.threshold;
	struct apmu_alerts *alerts;
	int fd;

	memset(arg->error, 0, sizeof(arg->error));
	if (!apmu_may_monitor())
		return apmu_ioctl_reply(call, apmu_refuse(arg->error, -EPERM,
							  "Watching takes CAP_PERFMON."));

	alerts = apmu_alerts_open(apmu, arg, arg->error);
	if (IS_ERR(alerts))
		return apmu_ioctl_reply(call, PTR_ERR(alerts));

	fd = anon_inode_getfd("[apmu-alerts]", &apmu_alerts_fops, alerts, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		apmu_alerts_close(alerts);
	return fd;
}
