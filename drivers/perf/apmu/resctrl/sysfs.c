// SPDX-License-Identifier: GPL-2.0-only
/* The resctrl directory: its tree, and the transaction around each write. */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "refuse.h"
#include "resctrl.h"

/**
 * struct apmu_resctrl - the directory's state
 * @tree_lock: held around a group's creation or deletion. Removing a directory
 *             waits for its files' users, who may be waiting for @lock.
 * @lock: protects @budgets, @staged and @status
 * @budgets: what is in force
 * @staged: the copy that a write edits
 * @status: last_cmd_status
 * @groups: each group's directory; the first is the top one
 * @info: the info directory
 */
struct apmu_resctrl {
	struct mutex tree_lock;	/* outer */
	struct mutex lock;	/* inner */
	struct apmu_budgets budgets;
	struct apmu_setup staged;
	char status[APMU_TEXT_SIZE];
	struct resctrl_dir *groups[APMU_NR_GROUP_SLOTS];
	struct resctrl_dir *info;
};

/**
 * struct resctrl_dir - a directory that owns its subdirectories
 * @kobj: in sysfs
 * @resctrl: the tree
 * @slot: the group that it belongs to, without which its files are gone
 * @index: for &apmu_resctrl_access.index
 * @children: its subdirectories, other than groups
 * @sibling: in its parent's @children
 */
struct resctrl_dir {
	struct kobject kobj;
	struct apmu_resctrl *resctrl;
	unsigned int slot;
	unsigned int index;
	struct list_head children;
	struct list_head sibling;
};

static struct resctrl_dir *to_dir(struct kobject *kobj)
{
	return container_of(kobj, struct resctrl_dir, kobj);
}

static int begin_access(struct resctrl_dir *dir, const struct apmu_resctrl_file *file,
			struct apmu_resctrl_access *access)
{
	struct apmu_resctrl *resctrl = dir->resctrl;

	*access = (struct apmu_resctrl_access){
		.budgets = &resctrl->budgets,
		.setup = &resctrl->budgets.setup,
		.index = dir->index,
		.arg = file->arg,
		.status = resctrl->status,
	};

	return access->setup->groups[dir->slot].name[0] ? 0 : -ENODEV;
}

static ssize_t resctrl_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct apmu_resctrl_file *file = container_of(attr, struct apmu_resctrl_file, attr);
	struct resctrl_dir *dir = to_dir(kobj);
	struct apmu_resctrl_access access;

	if (!file->show)
		return -EIO;

	guard(mutex)(&dir->resctrl->lock);
	return begin_access(dir, file, &access) ?: file->show(&access, buf);
}

static int check_text(const char *buf, size_t count, char *why)
{
	/* sysfs hands over a longer write in pieces, which could not apply as a whole. */
	if (count >= PAGE_SIZE)
		return apmu_refuse(why, -E2BIG, "A write has at most %lu bytes.", PAGE_SIZE - 1);

	for (size_t i = 0; i < count; i++)
		if (!isascii(buf[i]) || !(isprint(buf[i]) || isspace(buf[i])))
			return apmu_refuse(why, -EINVAL, "Byte %zu, 0x%02x, is not ASCII text.",
					   i + 1, (u8)buf[i]);

	return 0;
}

static int transact(struct resctrl_dir *dir, const struct apmu_resctrl_file *file, const char *buf,
		    size_t count)
{
	char *text __free(kfree) = kmemdup_nul(buf, count, GFP_KERNEL);
	struct apmu_resctrl *resctrl = dir->resctrl;
	struct apmu_resctrl_access access;
	int err;

	guard(mutex)(&resctrl->lock);
	if (begin_access(dir, file, &access))
		return apmu_refuse(resctrl->status, -ENODEV, "The group has been deleted.");

	resctrl->staged = resctrl->budgets.setup;
	access.setup = &resctrl->staged;
	resctrl->status[0] = '\0';

	err = text ? check_text(buf, count, resctrl->status) : -ENOMEM;
	if (!err)
		err = file->edit(&access, strim(text));
	if (!err)
		err = apmu_budgets_apply(access.budgets, access.setup, access.revive,
					 access.status);

	if (!err)
		strscpy(resctrl->status, "ok", sizeof(resctrl->status));
	else if (!resctrl->status[0])
		err = apmu_refuse(resctrl->status, err, "The write failed with error %d.", err);

	/* A refusal may quote the text, and is one line. */
	for (char *c = resctrl->status; *c; c++)
		if (isspace(*c))
			*c = ' ';

	return err;
}

/* Hides every file of @dir and below, and waits for those in use. */
static void remove_dir(struct resctrl_dir *dir)
{
	struct resctrl_dir *child, *next;

	if (!dir)
		return;

	list_for_each_entry_safe(child, next, &dir->children, sibling)
		remove_dir(child);
	kobject_del(&dir->kobj);
	kobject_put(&dir->kobj);
}

/* Removes the directories of groups that were deleted, or never came to be. */
static void prune_groups(struct apmu_resctrl *resctrl)
{
	for (int slot = APMU_DEFAULT_GROUP + 1; slot < APMU_NR_GROUP_SLOTS; slot++) {
		bool exists;

		mutex_lock(&resctrl->lock);
		exists = resctrl->budgets.setup.groups[slot].name[0];
		mutex_unlock(&resctrl->lock);
		if (!exists) {
			remove_dir(resctrl->groups[slot]);
			resctrl->groups[slot] = NULL;
		}
	}
}

static int new_group(struct apmu_resctrl_access *access, char *name);
static int delete_group(struct apmu_resctrl_access *access, char *name);

static ssize_t resctrl_store(struct kobject *kobj, struct attribute *attr, const char *buf,
			     size_t count)
{
	const struct apmu_resctrl_file *file = container_of(attr, struct apmu_resctrl_file, attr);
	struct resctrl_dir *dir = to_dir(kobj);
	int err;

	if (!file->edit)
		return -EIO;

	if (file->edit == new_group || file->edit == delete_group) {
		guard(mutex)(&dir->resctrl->tree_lock);
		err = transact(dir, file, buf, count);
		prune_groups(dir->resctrl);
	} else {
		err = transact(dir, file, buf, count);
	}

	return err ?: count;
}

static void release_dir(struct kobject *kobj)
{
	kfree(to_dir(kobj));
}

static const struct sysfs_ops resctrl_sysfs_ops = {
	.show = resctrl_show,
	.store = resctrl_store,
};

static const struct kobj_type resctrl_dir_type = {
	.release = release_dir,
	.sysfs_ops = &resctrl_sysfs_ops,
};

/* On failure too, *@added is for remove_dir(). */
static int add_dir(struct apmu_resctrl *resctrl, struct kobject *parent, const char *name,
		   unsigned int slot, struct resctrl_dir **added)
{
	struct resctrl_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);

	*added = dir;
	if (!dir)
		return -ENOMEM;

	dir->resctrl = resctrl;
	dir->slot = slot;
	dir->index = slot;
	INIT_LIST_HEAD(&dir->children);

	return kobject_init_and_add(&dir->kobj, &resctrl_dir_type, parent, "%s", name);
}

static int add_child(struct resctrl_dir *parent, const char *name, unsigned int index,
		     const struct attribute_group **files)
{
	struct resctrl_dir *dir;
	int err = add_dir(parent->resctrl, &parent->kobj, name, parent->slot, &dir);

	if (dir) {
		dir->index = index;
		list_add(&dir->sibling, &parent->children);
	}

	return err ?: sysfs_create_groups(&dir->kobj, files);
}

static int add_group_dir(struct apmu_resctrl *resctrl, struct kobject *parent, const char *name,
			 unsigned int slot)
{
	const struct attribute_group *monitors[] = { &apmu_resctrl_monitor_files, NULL };
	struct resctrl_dir **dir = &resctrl->groups[slot];

	return add_dir(resctrl, parent, name, slot, dir) ?:
	       sysfs_create_group(&(*dir)->kobj, &apmu_resctrl_group_files) ?:
	       add_child(*dir, "mon_data", slot, monitors);
}

static int new_group(struct apmu_resctrl_access *access, char *name)
{
	struct apmu_resctrl *resctrl = container_of(access->budgets, struct apmu_resctrl, budgets);
	struct kobject *top = &resctrl->groups[APMU_DEFAULT_GROUP]->kobj;
	int slot = apmu_group_create(access->setup, name, access->status);
	struct kernfs_node *clash;

	if (slot < 0)
		return slot;

	clash = sysfs_get_dirent(top->sd, name);
	if (clash) {
		sysfs_put(clash);
		return apmu_refuse(access->status, -EEXIST, "'%s' is the name of a file.", name);
	}

	return add_group_dir(resctrl, top, name, slot);
}

static int delete_group(struct apmu_resctrl_access *access, char *name)
{
	int slot = apmu_group_delete(access->setup, name, access->status);

	return min(slot, 0);
}

static struct attribute *tree_attrs[] = {
	APMU_RESCTRL_FILE("new_group", 0200, NULL, new_group, 0),
	APMU_RESCTRL_FILE("delete_group", 0200, NULL, delete_group, 0),
	NULL
};

static const struct attribute_group tree_files = { .attrs = tree_attrs };

static int add_resource_dir(struct apmu_resctrl *resctrl, enum apmu_resource resource)
{
	const struct attribute_group *files[] = { &apmu_resctrl_bandwidth_files, NULL, NULL };

	if (resource == APMU_RESOURCE_ACT)
		files[1] = &apmu_resctrl_calibration_files;
	if (resource == APMU_RESOURCE_L3)
		files[0] = &apmu_resctrl_l3_files;

	return add_child(resctrl->info, apmu_resource_name(resource), resource, files);
}

static int add_info_dir(struct apmu_resctrl *resctrl, struct kobject *top)
{
	int err = add_dir(resctrl, top, "info", APMU_DEFAULT_GROUP, &resctrl->info) ?:
		  sysfs_create_group(&resctrl->info->kobj, &apmu_resctrl_info_files);

	for (int resource = 0; !err && resource < APMU_NR_RESOURCES; resource++)
		if (resource != APMU_RESOURCE_L3 || resctrl->budgets.llc.all_ways)
			err = add_resource_dir(resctrl, resource);
	if (!err)
		resctrl->budgets.regulator.watched =
			sysfs_get_dirent(resctrl->info->kobj.sd, "enforcement");

	return err;
}

static void resctrl_exit(void *data)
{
	struct apmu_resctrl *resctrl = data;
	struct resctrl_dir *top = resctrl->groups[APMU_DEFAULT_GROUP];

	/* Once these are gone, so is everyone who could change the tree. */
	if (top && top->kobj.sd)
		sysfs_remove_group(&top->kobj, &tree_files);
	remove_dir(resctrl->info);
	for (int slot = APMU_NR_GROUP_SLOTS - 1; slot >= 0; slot--)
		remove_dir(resctrl->groups[slot]);

	apmu_budgets_exit(&resctrl->budgets);
	sysfs_put(resctrl->budgets.regulator.watched);
}

int apmu_resctrl_init(struct apmu *apmu)
{
	struct apmu_resctrl *resctrl = devm_kzalloc(apmu->dev, sizeof(*resctrl), GFP_KERNEL);
	struct kobject *top;
	int err;

	if (!resctrl)
		return -ENOMEM;

	mutex_init(&resctrl->tree_lock);
	mutex_init(&resctrl->lock);
	strscpy(resctrl->status, "ok", sizeof(resctrl->status));
	err = apmu_budgets_init(apmu, &resctrl->budgets) ?:
	      devm_add_action_or_reset(apmu->dev, resctrl_exit, resctrl);
	if (err)
		return err;

	/* No write may start the regulator before it has its file to notify. */
	guard(mutex)(&resctrl->lock);
	err = add_group_dir(resctrl, &apmu->class_dev->kobj, "resctrl", APMU_DEFAULT_GROUP);
	if (err)
		return err;

	top = &resctrl->groups[APMU_DEFAULT_GROUP]->kobj;
	return add_info_dir(resctrl, top) ?: sysfs_create_group(top, &tree_files);
}
