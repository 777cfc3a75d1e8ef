// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the module of the chip's authors, which has the same name as ours. */
#include <linux/module.h>

MODULE_DESCRIPTION("Another module called apmu");
MODULE_LICENSE("GPL");
