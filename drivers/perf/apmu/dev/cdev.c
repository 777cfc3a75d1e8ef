// SPDX-License-Identifier: GPL-2.0-only
/* Publishing /dev/apmu0, and its directory in /sys/class/apmu. */
#include <linux/cdev.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "apmu.h"
#include "compat.h"
#include "dev.h"
#include "internal.h"
#include "policy/policy.h"

struct apmu_cdev {
	struct cdev cdev;
	struct apmu *apmu;
};

static int apmu_cdev_open(struct inode *inode, struct file *file)
{
	if (!apmu_may_open_device(inode))
		return -EACCES;

	file->private_data = container_of(inode->i_cdev, struct apmu_cdev, cdev)->apmu;
	return nonseekable_open(inode, file);
}

static const struct file_operations apmu_cdev_fops = {
	.owner = THIS_MODULE,
	.open = apmu_cdev_open,
	.unlocked_ioctl = apmu_device_ioctl,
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

static char *apmu_devnode(APMU_DEVNODE_CONST struct device *dev, umode_t *mode)
{
	if (mode)
		*mode = 0666;
	return NULL;
}

/* A system has one APMU, as the names of its PMUs assume too, so the class lives with it. */
static struct class apmu_class = {
	.name = "apmu",
	.devnode = apmu_devnode,
	.dev_groups = apmu_class_groups,
};

static void apmu_remove_class(void *class)
{
	class_unregister(class);
}

static void apmu_remove_number(void *number)
{
	unregister_chrdev_region((unsigned long)number, 1);
}

static void apmu_remove_cdev(void *cdev)
{
	cdev_del(cdev);
}

static void apmu_remove_device(void *dev)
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

	err = class_register(&apmu_class);
	if (!err)
		err = devm_add_action_or_reset(dev, apmu_remove_class, &apmu_class);
	if (err)
		return err;

	err = alloc_chrdev_region(&number, 0, 1, apmu_class.name);
	if (!err)
		err = devm_add_action_or_reset(dev, apmu_remove_number,
					       (void *)(unsigned long)number);
	if (err)
		return err;

	err = cdev_add(&node->cdev, number, 1);
	if (!err)
		err = devm_add_action_or_reset(dev, apmu_remove_cdev, &node->cdev);
	if (err)
		return err;

	apmu->class_dev = device_create(&apmu_class, dev, number, apmu, "apmu0");
	if (IS_ERR(apmu->class_dev))
		return PTR_ERR(apmu->class_dev);

	return devm_add_action_or_reset(dev, apmu_remove_device, apmu->class_dev);
}
