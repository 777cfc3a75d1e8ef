// SPDX-License-Identifier: GPL-2.0-only
/* The tree's view in sysfs. */
#include "compat.h"
#include "internal.h"

static ssize_t resctrl_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buf)
{
	return apmu_resctrl_read(container_of(attribute, struct apmu_resctrl_entry, attribute),
				 APMU_VIEW_SYSFS, buf, PAGE_SIZE);
}

static ssize_t resctrl_store(struct kobject *kobj, struct kobj_attribute *attribute,
			     const char *buf, size_t size)
{
	int err = apmu_resctrl_write(container_of(attribute, struct apmu_resctrl_entry, attribute),
				     APMU_VIEW_SYSFS, buf, size);

	return err ?: size;
}

static ssize_t resctrl_long_read(struct file *file, struct kobject *kobj,
				 APMU_BIN_CONST struct bin_attribute *attribute, char *buf,
				 loff_t offset, size_t size)
{
	return apmu_resctrl_read_piece(attribute->private, file, buf, offset, size);
}

static ssize_t resctrl_long_write(struct file *file, struct kobject *kobj,
				  APMU_BIN_CONST struct bin_attribute *attribute, char *buf,
				  loff_t offset, size_t size)
{
	int err = apmu_resctrl_write_piece(attribute->private, APMU_VIEW_SYSFS, file, buf, offset,
					   size);

	return err ?: size;
}

static struct attribute *attribute_of(struct apmu_resctrl_entry *entry)
{
	return entry->file->flags & APMU_FILE_LONG ? &entry->long_attribute.attr :
						     &entry->attribute.attr;
}

static void init_attribute(struct apmu_resctrl_entry *entry)
{
	struct attribute *attr = attribute_of(entry);

	attr->name = entry->name;
	attr->mode = entry->mode;

	/* Files that delete groups remove the other kind, so lockdep needs two classes. */
	if (entry->file->flags & APMU_FILE_GROUPS) {
		sysfs_attr_init(attr);
		return;
	}
	sysfs_attr_init(attr);
}

static int add_file(struct apmu_resctrl_entry *entry, struct kobject *parent)
{
	init_attribute(entry);
	if (entry->file->flags & APMU_FILE_LONG) {
		entry->long_attribute.private = entry;
		entry->long_attribute.read = resctrl_long_read;
		entry->long_attribute.write = resctrl_long_write;
		return sysfs_create_bin_file(parent, &entry->long_attribute);
	}

	entry->attribute.show = resctrl_show;
	entry->attribute.store = resctrl_store;
	return sysfs_create_file(parent, &entry->attribute.attr);
}

/*
 * Files are added one by one. A failing sysfs_create_group() would remove the earlier
 * ones, and so wait for a reader who is waiting for the lock that our caller holds.
 */
int apmu_resctrl_sysfs_add(struct apmu_resctrl_entry *entry, struct kobject *parent)
{
	struct apmu_resctrl *resctrl = entry->resctrl;
	int err;

	if (entry->file->children) {
		entry->kobj = kobject_create_and_add(entry->name, parent);
		return entry->kobj ? 0 : -ENOMEM;
	}

	err = add_file(entry, parent);
	if (!err && entry->file->flags & APMU_FILE_WATCHED)
		resctrl->state_node = sysfs_get_dirent(parent->sd, entry->name);
	if (!err && entry->file->flags & APMU_FILE_OF_JOBS) {
		guard(mutex)(&resctrl->job_files_lock);
		entry->kobj = parent;
		list_add(&entry->job_file, &resctrl->job_files);
	}

	return err;
}

void apmu_resctrl_sysfs_remove(struct apmu_resctrl_entry *entry, struct kobject *parent)
{
	if (entry->file->flags & APMU_FILE_OF_JOBS && entry->kobj) {
		guard(mutex)(&entry->resctrl->job_files_lock);
		list_del(&entry->job_file);
	}
	if (!entry->file->children) {
		sysfs_remove_file(parent, attribute_of(entry));
		return;
	}

	kobject_del(entry->kobj);
	kobject_put(entry->kobj);
}
