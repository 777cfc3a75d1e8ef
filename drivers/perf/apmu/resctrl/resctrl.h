/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Budgets as files. One table of files makes one tree, which users see in two
 * views: /sys/class/apmu/apmuN/resctrl, and the filesystem of type resctrl. The
 * kernel's own fs/resctrl cannot have a module as its back end.
 *
 * Documentation/admin-guide/resctrl.rst describes the files.
 */
#ifndef APMU_RESCTRL_H
#define APMU_RESCTRL_H

struct apmu;

/*
 * Registers the filesystem. Where the kernel has its own, this leaves the LLC's ways to
 * that, so it comes before the budgets.
 */
int apmu_resctrl_register(struct apmu *apmu);
/* Makes the tree, and shows it in both views. */
int apmu_resctrl_init(struct apmu *apmu);

#endif /* APMU_RESCTRL_H */
