/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Groups and their budgets as files. Users see the same groups in two views: in
 * /sys/class/apmu/apmuN/resctrl, and in a filesystem of type resctrl. The driver
 * has a filesystem of its own because a module cannot serve the kernel's fs/resctrl.
 *
 * Documentation/admin-guide/resctrl.rst describes the files.
 */
#ifndef APMU_RESCTRL_H
#define APMU_RESCTRL_H

struct apmu;

/* Registers the filesystem. If the kernel has a resctrl of its own, this gives up the
 * LLC's way masks instead. So call it before the budget layer is set up.
 */
int apmu_resctrl_register(struct apmu *apmu);
/* Makes the tree, and shows it in both views. */
int apmu_resctrl_init(struct apmu *apmu);

#endif /* APMU_RESCTRL_H */
