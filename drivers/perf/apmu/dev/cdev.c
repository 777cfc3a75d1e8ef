// SPDX-License-Identifier: GPL-2.0-only
/* /dev/apmu0, and its directory in /sys/class/apmu. */
#include <linux/capability.h>
#include <linux/cdev.h>
#include <linux/device.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev.h"
#include "counter/counter.h"
#include "policy/verify/verify.h"
#include "policy/policy.h"
#include "refuse.h"

struct apmu_cdev {
	struct cdev cdev;
	struct apmu *apmu;
};

/* A policy's stray store hangs the PE until the chip is reset (E10). */
static bool may_use_policies(void)
{
	return capable(CAP_SYS_RAWIO);
}

static int info_ioctl(void *apmu, struct apmu_ioctl *call)
{
	apmu_policies_get_info(apmu, &call->arg.info);
	return apmu_ioctl_reply(call, 0);
}

static int counter_ioctl(void *data, struct apmu_ioctl *call)
{
	struct apmu_counter_info *arg = &call->arg.counter;
	struct apmu *apmu = data;

	if (arg->index >= APMU_NR_COUNTERS)
		return -EINVAL;

	arg->users = apmu_counter_users(apmu, arg->index);
	arg->select = readl(apmu->regs + APMU_COUNTER(arg->index) + APMU_SEL);
	arg->operation = readl(apmu->regs + APMU_COUNTER(arg->index) + APMU_INFO);
	memset(arg->owners, 0, sizeof(arg->owners));
	apmu_counter_owners(apmu, arg->index, arg->owners, sizeof(arg->owners));
	return apmu_ioctl_reply(call, 0);
}

static int next_policy_ioctl(void *apmu, struct apmu_ioctl *call)
{
	return apmu_policies_next(apmu, &call->arg.status) ?: apmu_ioctl_reply(call, 0);
}

static int check_load(struct apmu_load *arg)
{
	if (!may_use_policies())
		return apmu_refuse(arg->error, -EPERM,
				   "Loading a policy takes CAP_SYS_RAWIO: run this as root.");
	if (arg->flags & ~(APMU_LOAD_CHECK_ONLY | APMU_LOAD_DETACH) || arg->reserved)
		return apmu_refuse(arg->error, -EINVAL,
				   "The load has an unknown flag, or a reserved field is set.");
	return apmu_image_check_size(arg->image_size, arg->error);
}

static struct apmu_policy *load(struct apmu *apmu, struct apmu_load *arg)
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
	};
	struct apmu_policy *policy;
	struct apmu_task task;

	if (arg->task) {
		if (copy_from_user(&task, u64_to_user_ptr(arg->task), sizeof(task)))
			return ERR_PTR(apmu_refuse(arg->error, -EFAULT,
						   "The task is at a bad address."));
		request.task = &task;
	}

	request.image = apmu_ioctl_array(arg->image, arg->image_size, APMU_MAX_IMAGE_SIZE, 1,
					 "image's bytes", arg->error);
	if (IS_ERR(request.image))
		return ERR_CAST(request.image);

	request.events = apmu_ioctl_array(arg->events, arg->nr_events, APMU_MAX_EVENTS,
					  sizeof(*request.events), "events", arg->error);
	if (IS_ERR(request.events)) {
		policy = ERR_CAST(request.events);
		goto free_image;
	}

	request.params = apmu_ioctl_array(arg->params, arg->nr_params, APMU_MAX_FIELDS,
					  sizeof(*request.params), "parameters", arg->error);
	if (IS_ERR(request.params)) {
		policy = ERR_CAST(request.params);
		goto free_events;
	}

	policy = apmu_policy_load(apmu, &request, arg->error);

	kvfree(request.params);
free_events:
	kvfree(request.events);
free_image:
	kvfree(request.image);
	return policy;
}

/* The descriptor is installed last, when nothing can fail any more. */
static int load_into(struct apmu *apmu, struct apmu_ioctl *call, int fd)
{
	struct apmu_load *arg = &call->arg.load;
	struct apmu_policy *policy = load(apmu, arg);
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

static int load_ioctl(void *apmu, struct apmu_ioctl *call)
{
	struct apmu_load *arg = &call->arg.load;
	int err, fd;

	arg->id = 0;
	memset(arg->error, 0, sizeof(arg->error));
	err = check_load(arg);
	if (err || arg->flags & APMU_LOAD_CHECK_ONLY)
		return apmu_ioctl_reply(call, err ?: PTR_ERR_OR_ZERO(load(apmu, arg)));

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return apmu_ioctl_reply(call, apmu_refuse(arg->error, fd,
							  "The process has no descriptor left."));

	err = load_into(apmu, call, fd);
	if (err)
		put_unused_fd(fd);
	return err ?: fd;
}

static int check_ref(const struct apmu_policy_ref *ref)
{
	if (!may_use_policies())
		return -EPERM;
	return ref->flags ? -EINVAL : 0;
}

static int open_ioctl(void *apmu, struct apmu_ioctl *call)
{
	int fd = check_ref(&call->arg.ref) ?: get_unused_fd_flags(O_CLOEXEC);
	struct apmu_policy *policy;
	struct file *file;

	if (fd < 0)
		return fd;

	policy = apmu_policy_get(apmu, call->arg.ref.id);
	file = IS_ERR(policy) ? ERR_CAST(policy) : apmu_policy_file(policy);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}

	fd_install(fd, file);
	return fd;
}

static int unload_ioctl(void *apmu, struct apmu_ioctl *call)
{
	return check_ref(&call->arg.ref) ?: apmu_policy_unload(apmu, call->arg.ref.id);
}

static long apmu_cdev_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	static const struct apmu_ioctl_handler handlers[] = {
		{ APMU_GET_INFO, info_ioctl },
		{ APMU_GET_COUNTER, counter_ioctl },
		{ APMU_NEXT_POLICY, next_policy_ioctl },
		{ APMU_LOAD, load_ioctl },
		{ APMU_OPEN, open_ioctl },
		{ APMU_UNLOAD, unload_ioctl },
		{}
	};

	return apmu_ioctl(handlers, file->private_data, cmd, arg);
}

static int apmu_cdev_open(struct inode *inode, struct file *file)
{
	file->private_data = container_of(inode->i_cdev, struct apmu_cdev, cdev)->apmu;
	return nonseekable_open(inode, file);
}

static const struct file_operations apmu_cdev_fops = {
	.owner = THIS_MODULE,
	.open = apmu_cdev_open,
	.unlocked_ioctl = apmu_cdev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static ssize_t pe_state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char * const names[] = {
		[APMU_PE_PARKED] = "parked",
		[APMU_PE_RUNNING] = "running",
		[APMU_PE_DEAD] = "dead",
	};

	return sysfs_emit(buf, "%s\n", names[apmu_policies_pe_state(dev_get_drvdata(dev))]);
}
static DEVICE_ATTR_RO(pe_state);

static struct attribute *apmu_class_attrs[] = {
	&dev_attr_pe_state.attr,
	NULL
};
ATTRIBUTE_GROUPS(apmu_class);

/* A system has one APMU, as the names of its PMUs assume too, so the class lives with it. */
static struct class apmu_class = {
	.name = "apmu",
	.dev_groups = apmu_class_groups,
};

static void remove_class(void *class)
{
	class_unregister(class);
}

static void remove_number(void *number)
{
	unregister_chrdev_region((unsigned long)number, 1);
}

static void remove_cdev(void *cdev)
{
	cdev_del(cdev);
}

static void remove_device(void *dev)
{
	device_unregister(dev);
}

int apmu_cdev_init(struct apmu *apmu)
{
	struct device *dev = apmu->dev;
	struct apmu_cdev *node;
	dev_t number;
	int err;

	node = devm_kzalloc(dev, sizeof(*node), GFP_KERNEL);
	if (!node)
		return -ENOMEM;

	node->apmu = apmu;
	cdev_init(&node->cdev, &apmu_cdev_fops);
	node->cdev.owner = THIS_MODULE;

	err = class_register(&apmu_class) ?:
	      devm_add_action_or_reset(dev, remove_class, &apmu_class) ?:
	      alloc_chrdev_region(&number, 0, 1, apmu_class.name) ?:
	      devm_add_action_or_reset(dev, remove_number, (void *)(unsigned long)number) ?:
	      cdev_add(&node->cdev, number, 1) ?:
	      devm_add_action_or_reset(dev, remove_cdev, &node->cdev);
	if (err)
		return err;

	apmu->class_dev = device_create(&apmu_class, dev, number, apmu, "apmu0");
	return PTR_ERR_OR_ZERO(apmu->class_dev) ?:
	       devm_add_action_or_reset(dev, remove_device, apmu->class_dev);
}
