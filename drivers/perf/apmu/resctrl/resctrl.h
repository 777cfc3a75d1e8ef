/* SPDX-License-Identifier: GPL-2.0-only */
/* The resctrl directory in sysfs: see Documentation/ABI/testing/sysfs-class-apmu-resctrl. */
#ifndef APMU_RESCTRL_H
#define APMU_RESCTRL_H

#include <linux/sysfs.h>

#include "budget/budget.h"

/**
 * struct apmu_resctrl_access - one read or write of a file, under the lock
 * @budgets: what is in force
 * @setup: for a read the one in force; for a write a copy to edit
 * @index: the group's slot or the resource that the directory stands for
 * @arg: the file's &apmu_resctrl_file.arg
 * @status: the outcome of the last write, which a refusal overwrites
 * @revive: set by a write that asks for a budget
 */
struct apmu_resctrl_access {
	struct apmu_budgets *budgets;
	struct apmu_setup *setup;
	unsigned int index;
	unsigned int arg;
	char *status;
	bool revive;
};

/**
 * struct apmu_resctrl_file - a file below resctrl/
 * @attr: its name and mode
 * @show: fills a page, as sysfs_emit()
 * @edit: changes the copy as @text says, which is printable and trimmed
 * @arg: tells apart files that share their functions
 */
struct apmu_resctrl_file {
	struct attribute attr;
	int (*show)(struct apmu_resctrl_access *access, char *buf);
	int (*edit)(struct apmu_resctrl_access *access, char *text);
	unsigned int arg;
};

/* An entry for a list of attributes. */
#define APMU_RESCTRL_FILE(_name, _mode, _show, _edit, _arg)			\
	(&((struct apmu_resctrl_file){						\
		.attr = { .name = _name, .mode = _mode },			\
		.show = _show, .edit = _edit, .arg = _arg }).attr)
#define APMU_RESCTRL_RO(name, show, arg)	APMU_RESCTRL_FILE(name, 0444, show, NULL, arg)
#define APMU_RESCTRL_RW(name, stem, arg)					\
	APMU_RESCTRL_FILE(name, 0644, stem##_show, stem##_edit, arg)

extern const struct attribute_group apmu_resctrl_group_files;
extern const struct attribute_group apmu_resctrl_monitor_files;
extern const struct attribute_group apmu_resctrl_info_files;
extern const struct attribute_group apmu_resctrl_bandwidth_files;
extern const struct attribute_group apmu_resctrl_calibration_files;
extern const struct attribute_group apmu_resctrl_l3_files;

int apmu_resctrl_init(struct apmu *apmu);

#endif /* APMU_RESCTRL_H */
