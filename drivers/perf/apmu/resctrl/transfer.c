// SPDX-License-Identifier: GPL-2.0-only
/*
 * Texts of more than a page, which sysfs and buffered writers cut into pieces. A reader
 * gets all pieces from one snapshot. A set-up's pieces are collected until the last,
 * and a list's take effect one by one.
 *
 * sysfs does not say when a file is closed, so a new transfer takes the place of
 * the oldest. Root's have their own places, which no other user can take.
 */
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "apmu.h"
#include "internal.h"

#define NR_PLACES	16
#define MAX_SETUP_SIZE	SZ_512K

/**
 * struct transfer - one text on its way
 * @node: in a list of &struct apmu_resctrl_transfers
 * @file: the open file, which is only compared
 * @number: of the entry that was opened
 * @is_write: the direction
 * @size: of @text, before its NUL
 * @room: the most that @size can be
 * @judged: how much of a set-up is known to lack its last line
 * @text: the snapshot, or the pieces so far
 */
struct transfer {
	struct list_head node;
	const struct file *file;
	unsigned long number;
	bool is_write;
	size_t size;
	size_t room;
	size_t judged;
	char text[];
};

/**
 * struct apmu_resctrl_transfers - those that wait for their next piece, newest first
 * @lock: guards the lists. No other lock is taken under it.
 * @of_root: those of files that root has opened
 * @of_others: the rest
 */
struct apmu_resctrl_transfers {
	struct mutex lock;	/* innermost */
	struct list_head of_root;
	struct list_head of_others;
};

static struct list_head *list_of(struct apmu_resctrl_transfers *transfers, const struct file *file)
{
	return uid_eq(file->f_cred->euid, GLOBAL_ROOT_UID) ? &transfers->of_root :
							     &transfers->of_others;
}

static struct transfer *new_transfer(struct apmu_resctrl_entry *entry, const struct file *file,
				     bool is_write, size_t room)
{
	struct transfer *transfer = kvmalloc(struct_size(transfer, text, room + 1), GFP_KERNEL);

	if (transfer) {
		transfer->file = file;
		transfer->number = entry->number;
		transfer->is_write = is_write;
		transfer->size = 0;
		transfer->room = room;
		transfer->judged = 0;
	}

	return transfer;
}

/* Takes the transfer of @file out of its list. At offset 0 there is none to go on with. */
static struct transfer *resume(struct apmu_resctrl_entry *entry, const struct file *file,
			       bool is_write, loff_t offset)
{
	struct apmu_resctrl_transfers *transfers = entry->resctrl->transfers;
	struct transfer *transfer;

	guard(mutex)(&transfers->lock);
	list_for_each_entry(transfer, list_of(transfers, file), node) {
		if (transfer->file != file)
			continue;

		list_del(&transfer->node);
		if (offset && transfer->number == entry->number && transfer->is_write == is_write)
			return transfer;
		kvfree(transfer);
		break;
	}

	return NULL;
}

static void keep_newest(struct list_head *list, unsigned int places)
{
	struct transfer *transfer, *next;

	list_for_each_entry_safe(transfer, next, list, node) {
		if (places) {
			places--;
			continue;
		}
		list_del(&transfer->node);
		kvfree(transfer);
	}
}

static void suspend(struct apmu_resctrl_transfers *transfers, struct transfer *transfer)
{
	struct list_head *list = list_of(transfers, transfer->file);

	guard(mutex)(&transfers->lock);
	list_add(&transfer->node, list);
	keep_newest(list, NR_PLACES);
}

static struct transfer *take_snapshot(struct apmu_resctrl_entry *entry, const struct file *file)
{
	for (size_t room = PAGE_SIZE; ; room *= 4) {
		struct transfer *snapshot = new_transfer(entry, file, false,
							 room - sizeof(*snapshot) - 1);
		ssize_t size;

		if (!snapshot)
			return ERR_PTR(-ENOMEM);

		size = apmu_resctrl_read(entry, APMU_VIEW_SYSFS, snapshot->text, snapshot->room);
		if (size >= 0) {
			snapshot->size = size;
			return snapshot;
		}
		kvfree(snapshot);
		if (size != -EOVERFLOW)
			return ERR_PTR(size);
	}
}

ssize_t apmu_resctrl_read_piece(struct apmu_resctrl_entry *entry, struct file *file, char *buf,
				loff_t offset, size_t size)
{
	struct transfer *snapshot = resume(entry, file, false, offset);
	ssize_t copied;

	if (!snapshot)
		snapshot = take_snapshot(entry, file);
	if (IS_ERR(snapshot))
		return PTR_ERR(snapshot);

	copied = memory_read_from_buffer(buf, size, &offset, snapshot->text, snapshot->size);
	if (copied > 0)
		suspend(entry->resctrl->transfers, snapshot);
	else
		kvfree(snapshot);

	return copied;
}

/* Returns a transfer with the text of @before, if any, and then that of @buf. Takes @before. */
static struct transfer *join(struct apmu_resctrl_entry *entry, struct file *file,
			     struct transfer *before, const char *buf, size_t size)
{
	size_t kept = before ? before->size : 0;
	struct transfer *after = before;

	/* The room doubles, or a long text would be copied once for each page. */
	if (!before || kept + size > before->room) {
		after = new_transfer(entry, file, true, 2 * kept + size);
		if (after && before) {
			memcpy(after->text, before->text, kept);
			after->judged = before->judged;
		}
		kvfree(before);
		if (!after)
			return ERR_PTR(-ENOMEM);
	}

	memcpy(after->text + kept, buf, size);
	after->size = kept + size;
	after->text[after->size] = '\0';

	return after;
}

/* Returns the set-up so far with this piece added. */
static struct transfer *add_piece(struct apmu_resctrl_entry *entry, struct file *file,
				  const char *buf, loff_t offset, size_t size)
{
	struct transfer *before = resume(entry, file, true, offset), *after;
	char why[APMU_TEXT_SIZE] = "";

	if (offset != (before ? before->size : 0))
		after = ERR_PTR(apmu_refuse(why, -ESPIPE,
					    "A set-up is written in order, from its start."));
	else if (offset + size > MAX_SETUP_SIZE)
		after = ERR_PTR(apmu_refuse(why, -E2BIG, "A set-up has at most %d bytes.",
					    MAX_SETUP_SIZE));
	else if (memchr(buf, '\0', size))
		after = ERR_PTR(apmu_refuse(why, -EINVAL, "The text has a NUL byte."));
	else
		return join(entry, file, before, buf, size);

	apmu_resctrl_set_status(entry->resctrl, why);
	kvfree(before);

	return after;
}

/* Blank lines change nothing, and a search back through them would grow with each piece. */
static bool is_whole(struct transfer *setup)
{
	const char *added = setup->text + setup->judged;

	setup->judged = setup->size;
	return *skip_spaces(added) && apmu_resctrl_setup_is_whole(setup->text, setup->size);
}

static int write_setup(struct apmu_resctrl_entry *entry, struct file *file, const char *buf,
		       loff_t offset, size_t size)
{
	struct transfer *transfer = add_piece(entry, file, buf, offset, size);
	bool may_be_cut = size == PAGE_SIZE && buf[size - 1] != '\n';
	int err;

	if (IS_ERR(transfer))
		return PTR_ERR(transfer);

	if (may_be_cut || !is_whole(transfer)) {
		suspend(entry->resctrl->transfers, transfer);
		apmu_resctrl_set_status(entry->resctrl,
					"The set-up waits for its last line, apply or replace.");
		return 0;
	}

	err = apmu_resctrl_write(entry, APMU_VIEW_SYSFS, transfer->text, transfer->size);
	kvfree(transfer);

	return err;
}

/* Whole pages may end within a number, so those digits wait for the next piece. */
static int write_list(struct apmu_resctrl_entry *entry, enum apmu_view view, struct file *file,
		      const char *buf, loff_t offset, size_t size)
{
	struct transfer *list = join(entry, file, resume(entry, file, true, offset), buf, size);
	struct transfer *rest;
	size_t whole;
	int err = 0;

	if (IS_ERR(list))
		return PTR_ERR(list);

	whole = list->size;
	while (PAGE_ALIGNED(size) && whole && isdigit(list->text[whole - 1]))
		whole--;

	/* A later piece may be no more than the end of a line. */
	if (!offset || skip_spaces(list->text) != list->text + list->size)
		err = apmu_resctrl_write(entry, view, list->text, whole);
	if (!err && whole < list->size) {
		rest = join(entry, file, NULL, list->text + whole, list->size - whole);
		err = PTR_ERR_OR_ZERO(rest);
		if (!err)
			suspend(entry->resctrl->transfers, rest);
	}
	kvfree(list);

	return err;
}

int apmu_resctrl_write_piece(struct apmu_resctrl_entry *entry, enum apmu_view view,
			     struct file *file, const char *buf, loff_t offset, size_t size)
{
	if (entry->file->flags & APMU_FILE_GROUPS)
		return write_setup(entry, file, buf, offset, size);

	return write_list(entry, view, file, buf, offset, size);
}

static void transfers_exit(void *data)
{
	struct apmu_resctrl_transfers *transfers = data;

	keep_newest(&transfers->of_root, 0);
	keep_newest(&transfers->of_others, 0);
}

int apmu_resctrl_transfers_init(struct apmu_resctrl *resctrl)
{
	struct device *dev = resctrl->apmu->dev;
	struct apmu_resctrl_transfers *transfers;

	transfers = devm_kzalloc(dev, sizeof(*transfers), GFP_KERNEL);
	if (!transfers)
		return -ENOMEM;

	mutex_init(&transfers->lock);
	INIT_LIST_HEAD(&transfers->of_root);
	INIT_LIST_HEAD(&transfers->of_others);
	resctrl->transfers = transfers;

	return devm_add_action_or_reset(dev, transfers_exit, transfers);
}
