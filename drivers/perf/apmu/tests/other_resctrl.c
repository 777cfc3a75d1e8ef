// SPDX-License-Identifier: GPL-2.0-only
/* Takes the name "resctrl" as a kernel with its own does, for selftests/resctrl. */
#include <linux/device/driver.h>
#include <linux/fs.h>
#include <linux/module.h>

static int other_init_fs_context(struct fs_context *fc)
{
	return -EOPNOTSUPP;
}

static struct file_system_type other_fs_type = {
	.owner = THIS_MODULE,
	.name = "resctrl",
	.init_fs_context = other_init_fs_context,
};

module_driver(other_fs_type, register_filesystem, unregister_filesystem);

MODULE_DESCRIPTION("Another filesystem called resctrl, for the APMU driver's tests");
MODULE_LICENSE("GPL");
