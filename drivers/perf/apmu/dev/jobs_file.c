// SPDX-License-Identifier: GPL-2.0-only
/* The file descriptor that gives the records of late jobs. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "budget/budget.h"
#include "internal.h"

struct apmu_jobs_reader {
	struct apmu *apmu;
	u64 position;
};

/* The records have the first namespace's pids, and the tasks may be gone. */
static void apmu_hide_foreign_pids(struct apmu_job *job)
{
	if (task_active_pid_ns(current) == &init_pid_ns)
		return;

	job->task.pid = 0;
	job->preemptor.pid = 0;
	job->waker.pid = 0;
	for (int i = 0; i < APMU_JOB_CULPRITS; i++)
		job->culprits[i].pid = 0;
}

static ssize_t apmu_jobs_file_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct apmu_jobs_reader *reader = file->private_data;
	struct apmu_job job;
	int err;

	if (size < sizeof(job))
		return -EINVAL;

	err = apmu_late_jobs_read(reader->apmu, &reader->position, &job,
				  !(file->f_flags & O_NONBLOCK));
	if (err)
		return err;

	apmu_hide_foreign_pids(&job);
	return copy_to_user(buf, &job, sizeof(job)) ? -EFAULT : sizeof(job);
}

static __poll_t apmu_jobs_file_poll(struct file *file, poll_table *table)
{
	struct apmu_jobs_reader *reader = file->private_data;

	return apmu_late_jobs_poll(reader->apmu, READ_ONCE(reader->position), file, table);
}

static int apmu_jobs_file_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations apmu_jobs_fops = {
	.owner = THIS_MODULE,
	.read = apmu_jobs_file_read,
	.poll = apmu_jobs_file_poll,
	.release = apmu_jobs_file_release,
};

int apmu_watch_jobs_ioctl(void *apmu, struct apmu_ioctl *call)
{
	const struct apmu_jobs_watch *arg = &call->arg.jobs;
	struct apmu_jobs_reader *reader;
	int fd;

	if (!apmu_may_monitor())
		return -EPERM;
	if (arg->flags & ~APMU_JOBS_FROM_OLDEST || arg->reserved)
		return -EINVAL;

	reader = kmalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	if (!reader)
		return -ENOMEM;

	reader->apmu = apmu;
	reader->position = apmu_late_jobs_position(apmu, arg->flags & APMU_JOBS_FROM_OLDEST);
	fd = anon_inode_getfd("[apmu-jobs]", &apmu_jobs_fops, reader, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		kfree(reader);
	return fd;
}
