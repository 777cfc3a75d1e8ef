/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * /dev/apmu0, its directory in /sys/class/apmu, and the descriptors of policies.
 * This layer copies arguments in and out and decides who may do what. The work
 * is the policy layer's.
 */
#ifndef APMU_DEV_H
#define APMU_DEV_H

struct apmu;

/* Publish the device, and set &apmu.class_dev. */
int apmu_cdev_init(struct apmu *apmu);

#endif /* APMU_DEV_H */
