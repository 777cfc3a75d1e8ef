// SPDX-License-Identifier: GPL-2.0-only
/* The tree of entries, which is made from the table of files and follows the groups. */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "internal.h"

static void free_entry(struct kref *ref)
{
	struct apmu_resctrl_entry *entry = container_of(ref, struct apmu_resctrl_entry, ref);

	kfree_const(entry->name);
	kfree(entry);
}

void apmu_resctrl_put(struct apmu_resctrl_entry *entry)
{
	kref_put(&entry->ref, free_entry);
}

static struct apmu_resctrl_entry *new_entry(struct apmu_resctrl *resctrl,
					    const struct apmu_resctrl_file *file, const char *name)
{
	struct apmu_resctrl_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return NULL;

	entry->name = kstrdup_const(name, GFP_KERNEL);
	if (!entry->name) {
		kfree(entry);
		return NULL;
	}

	kref_init(&entry->ref);
	entry->resctrl = resctrl;
	entry->file = file;
	entry->number = ++resctrl->last_number;
	INIT_LIST_HEAD(&entry->children);
	INIT_LIST_HEAD(&entry->sibling);
	entry->mode = file->children ? 0755 : (file->show ? 0444 : 0) | (file->edit ? 0200 : 0);
	entry->uid = current_fsuid();
	entry->gid = current_fsgid();

	return entry;
}

static int add_entry(struct apmu_resctrl_entry *directory, struct apmu_resctrl_entry *entry);

static int add_files(struct apmu_resctrl_entry *directory, const struct apmu_resctrl_file *list)
{
	struct apmu_resctrl *resctrl = directory->resctrl;
	bool has_ways = apmu_budgets_caps(resctrl->apmu)->schemata.all_ways;

	for (const struct apmu_resctrl_file *file = list; apmu_is_file(file); file++) {
		struct apmu_resctrl_entry *entry;
		int err;

		if ((file->flags & APMU_FILE_NEEDS_WAYS && !has_ways) ||
		    (file->flags & APMU_FILE_NOT_AT_TOP && directory == resctrl->root))
			continue;

		if (file->name) {
			entry = new_entry(resctrl, file, file->name);
			if (!entry)
				return -ENOMEM;
			entry->id = directory->id;
			entry->resource = directory->file->arg;
			err = add_entry(directory, entry);
		} else {
			err = add_files(directory, file->children);
		}
		if (err)
			return err;
	}

	return 0;
}

/* What a failure leaves half made is in the tree, for whoever removes the group. */
static int add_entry(struct apmu_resctrl_entry *directory, struct apmu_resctrl_entry *entry)
{
	int err = entry->resctrl->add_to_sysfs(entry, directory->kobj);

	if (err) {
		apmu_resctrl_put(entry);
		return err;
	}
	list_add_tail(&entry->sibling, &directory->children);

	return entry->file->children ? add_files(entry, entry->file->children) : 0;
}

static struct apmu_resctrl_entry *find_child(struct apmu_resctrl_entry *directory, const char *name)
{
	struct apmu_resctrl_entry *entry;

	lockdep_assert_held(&directory->resctrl->lock);
	list_for_each_entry(entry, &directory->children, sibling)
		if (!strcmp(entry->name, name))
			return entry;

	return NULL;
}

static int add_group(struct apmu_resctrl *resctrl, const struct apmu_setup *setup, int id)
{
	const struct apmu_resctrl_file *file = &resctrl->table->control;
	const struct apmu_group *group = &setup->groups[id];
	struct apmu_resctrl_entry *directory = resctrl->root, *entry;

	if (group->parent != APMU_NO_PARENT) {
		if (group->parent != APMU_DEFAULT_GROUP)
			directory = find_child(directory, setup->groups[group->parent].name);
		directory = find_child(directory, "mon_groups");
		file = &resctrl->table->monitor;
	}

	entry = new_entry(resctrl, file, group->name);
	if (!entry)
		return -ENOMEM;
	entry->id = id;
	entry->serial = group->serial;

	return add_entry(directory, entry);
}

int apmu_resctrl_grow(struct apmu_resctrl *resctrl)
{
	u64 newest = apmu_budgets_setup(resctrl->apmu)->last_serial;
	int err = 0;

	lockdep_assert_held(&resctrl->tree_lock);
	for (int id = APMU_DEFAULT_GROUP + 1; !err && id < APMU_NR_GROUP_IDS; id++)
		if (resctrl->staged->groups[id].serial > newest)
			err = add_group(resctrl, resctrl->staged, id);

	return err;
}

static void mark_removed(struct apmu_resctrl_entry *entry)
{
	struct apmu_resctrl_entry *child;

	WRITE_ONCE(entry->removed, true);
	list_for_each_entry(child, &entry->children, sibling)
		mark_removed(child);
}

static void prune_directory(struct apmu_resctrl_entry *directory, const struct apmu_setup *setup,
			    struct list_head *removed)
{
	struct apmu_resctrl_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &directory->children, sibling) {
		if (entry->serial && entry->serial != setup->groups[entry->id].serial) {
			mark_removed(entry);
			list_move(&entry->sibling, removed);
		} else if (entry->serial || entry->file->flags & APMU_FILE_MONITORS) {
			prune_directory(entry, setup, removed);
		}
	}
}

void apmu_resctrl_prune(struct apmu_resctrl *resctrl, struct list_head *removed)
{
	lockdep_assert_held(&resctrl->tree_lock);
	lockdep_assert_held(&resctrl->lock);
	prune_directory(resctrl->root, apmu_budgets_setup(resctrl->apmu), removed);
}

/* Nobody looks into a directory that is marked as removed, so this needs no lock. */
static void dispose_entry(struct apmu_resctrl_entry *entry, struct kobject *parent)
{
	struct apmu_resctrl_entry *child, *next;

	list_for_each_entry_safe(child, next, &entry->children, sibling)
		dispose_entry(child, entry->kobj);
	entry->resctrl->remove_from_sysfs(entry, parent);
	list_del(&entry->sibling);
	apmu_resctrl_put(entry);
}

void apmu_resctrl_dispose(struct list_head *removed)
{
	struct apmu_resctrl_entry *entry, *next;

	list_for_each_entry_safe(entry, next, removed, sibling)
		dispose_entry(entry, NULL);
}

static struct apmu_resctrl_entry *get_for_filesystem(struct apmu_resctrl_entry *directory,
						     struct apmu_resctrl_entry *entry)
{
	if (!entry || entry->file->flags & APMU_FILE_SYSFS_ONLY)
		return NULL;
	if (directory == directory->resctrl->root && !entry->serial &&
	    !(entry->file->flags & APMU_FILE_STANDARD))
		return NULL;

	kref_get(&entry->ref);
	return entry;
}

struct apmu_resctrl_entry *apmu_resctrl_lookup(struct apmu_resctrl_entry *directory,
					       const char *name)
{
	guard(mutex)(&directory->resctrl->lock);
	if (directory->removed)
		return NULL;

	return get_for_filesystem(directory, find_child(directory, name));
}

struct apmu_resctrl_entry *apmu_resctrl_next(struct apmu_resctrl_entry *directory, u64 number)
{
	struct apmu_resctrl_entry *entry;

	guard(mutex)(&directory->resctrl->lock);
	if (directory->removed)
		return NULL;

	list_for_each_entry(entry, &directory->children, sibling)
		if (entry->number >= number && get_for_filesystem(directory, entry))
			return entry;

	return NULL;
}

/* Holds the lock, so that no file is used before all of them exist. */
int apmu_resctrl_tree_init(struct apmu_resctrl *resctrl, struct kobject *parent)
{
	const struct apmu_resctrl_file *top = &resctrl->table->top;
	int err;

	guard(mutex)(&resctrl->lock);
	resctrl->root = new_entry(resctrl, top, "resctrl");
	if (!resctrl->root)
		return -ENOMEM;

	err = resctrl->add_to_sysfs(resctrl->root, parent);
	if (!err)
		err = add_files(resctrl->root, top->children);
	if (err)
		mark_removed(resctrl->root);

	return err;
}

void apmu_resctrl_tree_exit(struct apmu_resctrl *resctrl)
{
	if (!resctrl->root)
		return;

	/* A write that is creating or deleting a group finishes, and later ones fail. */
	mutex_lock(&resctrl->tree_lock);
	mutex_lock(&resctrl->lock);
	mark_removed(resctrl->root);
	mutex_unlock(&resctrl->lock);
	mutex_unlock(&resctrl->tree_lock);
	dispose_entry(resctrl->root, NULL);
}
