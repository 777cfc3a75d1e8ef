// SPDX-License-Identifier: GPL-2.0-only
/* Joins the table, the tree and the two views, and tells pollers of changes. */
#include <linux/device.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "apmu.h"
#include "internal.h"
#include "resctrl.h"

static void wake_pollers(void *data, struct apmu_budget_news news)
{
	struct apmu_resctrl *resctrl = data;
	struct apmu_resctrl_entry *entry;

	if (news.state_changed) {
		atomic_inc(&resctrl->state_changes);
		wake_up_interruptible(&resctrl->state_wait);
		sysfs_notify_dirent(resctrl->state_node);
	}

	guard(mutex)(&resctrl->job_files_lock);
	list_for_each_entry(entry, &resctrl->job_files, job_file)
		if (news.late_groups & BIT(entry->id))
			sysfs_notify(entry->kobj, NULL, entry->name);
}

static void resctrl_exit(void *data)
{
	struct apmu_resctrl *resctrl = data;

	apmu_budgets_on_change(resctrl->apmu, NULL, NULL);
	sysfs_put(resctrl->state_node);
	apmu_resctrl_tree_exit(resctrl);
	kvfree(resctrl->staged);
}

int apmu_resctrl_init(struct apmu *apmu)
{
	struct apmu_resctrl *resctrl = devm_kzalloc(apmu->dev, sizeof(*resctrl), GFP_KERNEL);
	int err;

	if (!resctrl)
		return -ENOMEM;

	resctrl->apmu = apmu;
	resctrl->table = &apmu_resctrl_table;
	resctrl->add_to_sysfs = apmu_resctrl_sysfs_add;
	resctrl->remove_from_sysfs = apmu_resctrl_sysfs_remove;
	mutex_init(&resctrl->tree_lock);
	mutex_init(&resctrl->lock);
	INIT_LIST_HEAD(&resctrl->job_files);
	mutex_init(&resctrl->job_files_lock);
	init_waitqueue_head(&resctrl->state_wait);
	strscpy(resctrl->status, "ok", sizeof(resctrl->status));

	err = apmu_resctrl_transfers_init(resctrl);
	if (err)
		return err;

	resctrl->staged = kvmalloc(sizeof(*resctrl->staged), GFP_KERNEL);
	if (!resctrl->staged)
		return -ENOMEM;
	err = devm_add_action_or_reset(apmu->dev, resctrl_exit, resctrl);
	if (err)
		return err;

	err = apmu_resctrl_tree_init(resctrl, &apmu->class_dev->kobj);
	if (err)
		return err;
	scoped_guard(mutex, &resctrl->lock)
		apmu_budgets_on_change(apmu, wake_pollers, resctrl);

	return apmu_resctrl_mount_init(resctrl);
}
