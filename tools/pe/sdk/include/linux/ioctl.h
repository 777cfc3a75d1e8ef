/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* <linux/apmu.h> includes this, but a policy has no use for ioctl numbers. */
