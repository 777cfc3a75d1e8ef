/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the driver's files below /sys/class/apmu/apmu0/resctrl. */
#ifndef APMU_FILES_H
#define APMU_FILES_H

/*
 * As apmu_budget_read(). The text is valid until the next call. It is empty if the
 * file does not exist, as when its group has just been deleted.
 */
const char *resctrl_read(const char *group, const char *file);
/* For a verb that reads the same files again and again: opening one costs more than reading it. */
void resctrl_keep_open(void);

#endif
