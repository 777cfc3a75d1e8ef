// SPDX-License-Identifier: GPL-2.0-only
/* Reading a file, and the transaction around each write. Both views come through here. */
#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "internal.h"

static struct apmu_resctrl_access begin_access(struct apmu_resctrl_entry *entry,
					       enum apmu_view view)
{
	struct apmu_resctrl *resctrl = entry->resctrl;

	lockdep_assert_held(&resctrl->lock);
	return (struct apmu_resctrl_access){
		.resctrl = resctrl,
		.entry = entry,
		.apmu = resctrl->apmu,
		.caps = apmu_budgets_caps(resctrl->apmu),
		.setup = apmu_budgets_setup(resctrl->apmu),
		.view = view,
		.id = entry->id,
		.resource = entry->resource,
		.arg = entry->file->arg,
		.why = resctrl->status,
	};
}

ssize_t apmu_resctrl_read(struct apmu_resctrl_entry *entry, enum apmu_view view, char *buf,
			  size_t size)
{
	struct apmu_resctrl_access access;
	struct seq_buf out;

	if (!entry->file->show)
		return -EIO;

	guard(mutex)(&entry->resctrl->lock);
	if (entry->removed)
		return -ENODEV;

	access = begin_access(entry, view);
	seq_buf_init(&out, buf, size);
	entry->file->show(&access, &out);

	return seq_buf_has_overflowed(&out) ? -EOVERFLOW : (ssize_t)seq_buf_used(&out);
}

void apmu_resctrl_set_status(struct apmu_resctrl *resctrl, const char *text)
{
	guard(mutex)(&resctrl->lock);
	strscpy(resctrl->status, text, sizeof(resctrl->status));
}

static void record_outcome(struct apmu_resctrl *resctrl, int err)
{
	if (!err)
		strscpy(resctrl->status, "ok", sizeof(resctrl->status));
	else if (!resctrl->status[0])
		scnprintf(resctrl->status, sizeof(resctrl->status),
			  "The write failed with error %d.", err);

	/* A refusal may quote a name, and must stay one line that is safe to show. */
	for (char *c = resctrl->status; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			*c = isascii(*c) && isspace(*c) ? ' ' : '?';
}

/**
 * struct request - a write, a mkdir or a rmdir
 * @entry: the file, or the directory
 * @view: as &apmu_resctrl_access.view
 * @edit: as &apmu_resctrl_file.edit
 * @flags: as &apmu_resctrl_file.flags
 * @buf: the text
 * @size: its length
 */
struct request {
	struct apmu_resctrl_entry *entry;
	enum apmu_view view;
	int (*edit)(struct apmu_resctrl_access *access, char *text);
	unsigned int flags;
	const char *buf;
	size_t size;
};

static int check_request(const struct request *request, char *why)
{
	if (request->entry->removed)
		return apmu_refuse(why, -ENODEV, "The group has been deleted.");
	/* sysfs hands over a longer write in pieces, which could not apply as a whole. */
	if (request->size >= PAGE_SIZE && !(request->flags & APMU_FILE_LONG))
		return apmu_refuse(why, -E2BIG, "A write has at most %lu bytes.", PAGE_SIZE - 1);
	if (!(request->flags & APMU_FILE_NAMES))
		return apmu_resctrl_check_text(request->buf, request->size, why);
	if (memchr(request->buf, '\0', request->size))
		return apmu_refuse(why, -EINVAL, "The text has a NUL byte.");

	return 0;
}

static int edit_and_apply(const struct request *request, struct apmu_resctrl_access *access,
			  char *text)
{
	struct apmu_resctrl *resctrl = access->resctrl;
	int err;

	*resctrl->staged = *access->setup;
	access->staged = resctrl->staged;
	access->setup = resctrl->staged;

	err = request->edit(access, text);
	if (err)
		return err;
	err = apmu_resctrl_settle_ways(access);
	if (err)
		return err;

	/* Directories come first, because a set-up in force cannot always be taken back. */
	if (request->flags & APMU_FILE_GROUPS) {
		err = apmu_resctrl_grow(resctrl);
		if (err)
			return err;
	}

	return apmu_budgets_apply(access->apmu, access->setup, access->revive, access->why);
}

static int carry_out(const struct request *request)
{
	struct apmu_resctrl_access access = begin_access(request->entry, request->view);
	char *copy, *text;
	int err;

	access.why[0] = '\0';
	err = check_request(request, access.why);
	if (err)
		return err;

	copy = kvzalloc(request->size + 1, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	memcpy(copy, request->buf, request->size);
	text = request->flags & APMU_FILE_NAMES ? copy : strim(copy);

	if (request->flags & APMU_FILE_DIRECT)
		err = request->edit(&access, text);
	else
		err = edit_and_apply(request, &access, text);
	kvfree(copy);

	return err;
}

static int transact(const struct request *request)
{
	struct apmu_resctrl *resctrl = request->entry->resctrl;
	bool changes_tree = request->flags & APMU_FILE_GROUPS;
	LIST_HEAD(removed);
	int err;

	if (changes_tree)
		mutex_lock(&resctrl->tree_lock);

	mutex_lock(&resctrl->lock);
	err = carry_out(request);
	record_outcome(resctrl, err);
	if (changes_tree && !resctrl->root->removed)
		apmu_resctrl_prune(resctrl, &removed);
	mutex_unlock(&resctrl->lock);

	if (changes_tree) {
		apmu_resctrl_dispose(&removed);
		mutex_unlock(&resctrl->tree_lock);
	}

	return err;
}

int apmu_resctrl_write(struct apmu_resctrl_entry *entry, enum apmu_view view, const char *buf,
		       size_t size)
{
	const struct apmu_resctrl_file *file = entry->file;

	if (!file->edit)
		return -EIO;

	return transact(&(struct request){ entry, view, file->edit, file->flags, buf, size });
}

/* The directory in which a group is made is the top one, or some group's mon_groups. */
static int parent_of_child(struct apmu_resctrl_access *access)
{
	return access->entry == access->resctrl->root ? APMU_NO_PARENT : access->id;
}

static int make_child(struct apmu_resctrl_access *access, char *name)
{
	int id = apmu_resctrl_create_group(access, parent_of_child(access), name);

	return min(id, 0);
}

static int remove_child(struct apmu_resctrl_access *access, char *name)
{
	int id = apmu_resctrl_find_group(access, parent_of_child(access), name);

	if (id < 0)
		return id;

	apmu_group_delete(access->staged, id);
	return 0;
}

static int change_child(struct apmu_resctrl_entry *parent, const char *name,
			int (*edit)(struct apmu_resctrl_access *access, char *name))
{
	if (parent != parent->resctrl->root && !(parent->file->flags & APMU_FILE_MONITORS))
		return -EPERM;

	return transact(&(struct request){ parent, APMU_VIEW_PERCENT, edit,
					   APMU_FILE_GROUPS | APMU_FILE_NAMES, name,
					   strlen(name) });
}

int apmu_resctrl_mkdir(struct apmu_resctrl_entry *parent, const char *name)
{
	return change_child(parent, name, make_child);
}

int apmu_resctrl_rmdir(struct apmu_resctrl_entry *parent, const char *name)
{
	return change_child(parent, name, remove_child);
}
