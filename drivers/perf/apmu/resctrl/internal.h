/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files of this folder share.
 *
 * A table says which files a directory has, and which functions print and change each.
 * From it comes a tree of entries, which sysfs and the filesystem both show. Every write
 * edits a copy of the set-up, and then applies that copy whole.
 *
 * The sections below go from the bottom up: a source file calls only those before it.
 */
#ifndef APMU_RESCTRL_INTERNAL_H
#define APMU_RESCTRL_INTERNAL_H

#include <linux/bits.h>
#include <linux/kobject.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/seq_buf.h>
#include <linux/sysfs.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#include "budget/budget.h"
#include "refuse.h"
#include "schemata.h"

struct apmu_resctrl_entry;
struct apmu_resctrl_transfers;
struct file;

/* Room for a refusal, and before it the path of the file that refused. */
#define APMU_STATUS_SIZE	(APMU_TEXT_SIZE + 80)

/**
 * struct apmu_resctrl - one device's tree
 * @apmu: the device
 * @table: which files there are
 * @add_to_sysfs: shows a new entry in sysfs. It never waits for a file's users.
 * @remove_from_sysfs: takes an entry out again, and waits for them
 * @tree_lock: held from before a group is created or deleted until sysfs has
 *             caught up. Removing a file from sysfs waits for its users, who may
 *             be waiting for @lock, so that is done under this lock alone.
 * @lock: serialises the budget layer, and guards the entries, @staged, @scratch and @status.
 *        Any user can take it by reading a file, so user memory is never touched under it.
 * @root: the top directory, which is the default group
 * @last_number: of the newest entry
 * @staged: the copy of the set-up that a write edits
 * @scratch: holds one file's text for a moment
 * @status: info/last_cmd_status
 * @state_changes: how often info/enforcement has changed
 * @state_wait: for poll() on that file in the filesystem
 * @state_node: that file in sysfs
 * @job_files: the entries in sysfs with %APMU_FILE_OF_JOBS
 * @job_files_lock: guards that list
 * @transfers: texts of more than a page, which sysfs reads and writes in pieces
 */
struct apmu_resctrl {
	struct apmu *apmu;
	const struct apmu_resctrl_table *table;
	int (*add_to_sysfs)(struct apmu_resctrl_entry *entry, struct kobject *parent);
	void (*remove_from_sysfs)(struct apmu_resctrl_entry *entry, struct kobject *parent);
	struct mutex tree_lock;	/* outer */
	struct mutex lock;	/* inner */
	struct apmu_resctrl_entry *root;
	unsigned long last_number;
	struct apmu_setup *staged;
	char scratch[PAGE_SIZE];
	char status[APMU_STATUS_SIZE];
	atomic_t state_changes;
	wait_queue_head_t state_wait;
	struct kernfs_node *state_node;
	struct list_head job_files;
	struct mutex job_files_lock;	/* innermost */
	struct apmu_resctrl_transfers *transfers;
};

/**
 * struct apmu_resctrl_access - one read or write, under &apmu_resctrl.lock
 * @resctrl: the tree
 * @entry: what is read or written
 * @apmu: the device
 * @caps: what a set-up may hold
 * @setup: for reading: @staged during an edit, else the set-up in force
 * @staged: the copy that an edit changes
 * @view: sysfs, or the kind of mount, in which the user opened the file
 * @id: the group whose directory holds the file
 * @resource: the one that the file's directory, such as info/MB, describes
 * @arg: the file's &apmu_resctrl_file.arg
 * @why: for a refusal, of %APMU_STATUS_SIZE bytes
 * @revive: the write asks for a budget, so a dead regulator must start again
 * @saving: the read is of info/setup
 * @restoring: the write is a saved set-up, which ends in "replace"
 * @cgroups_replaced: a bit for each group whose list of cgroups this write has begun anew
 */
struct apmu_resctrl_access {
	struct apmu_resctrl *resctrl;
	struct apmu_resctrl_entry *entry;
	struct apmu *apmu;
	const struct apmu_budget_caps *caps;
	const struct apmu_setup *setup;
	struct apmu_setup *staged;
	enum apmu_view view;
	int id;
	enum apmu_resource resource;
	unsigned int arg;
	char *why;
	bool revive;
	bool saving;
	bool restoring;
	unsigned long cgroups_replaced;
};

/* The file is in sysfs only. */
#define APMU_FILE_SYSFS_ONLY	BIT(0)
/* It exists only if the LLC has way masks. */
#define APMU_FILE_NEEDS_WAYS	BIT(1)
/* Its text may be longer than a page. */
#define APMU_FILE_LONG		BIT(2)
/* A write may create and delete groups. */
#define APMU_FILE_GROUPS	BIT(3)
/* A write changes something other than the set-up, so no copy of that is staged. */
#define APMU_FILE_DIRECT	BIT(4)
/* Reading info/setup shows it. */
#define APMU_FILE_SAVED		BIT(5)
/* poll() tells of its changes. */
#define APMU_FILE_WATCHED	BIT(6)
/* The directory holds monitoring groups. */
#define APMU_FILE_MONITORS	BIT(7)
/* The top directory lacks it, so that a group can have its name. info/setup still has it. */
#define APMU_FILE_NOT_AT_TOP	BIT(8)
/* Linux's resctrl has it too. A mount's top has no others: cAdvisor would take them for groups. */
#define APMU_FILE_STANDARD	BIT(9)
/* A write holds names, which may have any bytes, so it is neither trimmed nor checked. */
#define APMU_FILE_NAMES		BIT(10)
/* poll() tells of its group's late jobs. */
#define APMU_FILE_OF_JOBS	BIT(11)
/* A set-up that was saved before the file existed can have a group of its name. */
#define APMU_FILE_NEWER		BIT(12)

/**
 * struct apmu_resctrl_file - a row of the table of files. An empty row ends a list.
 * @name: NULL in a row that stands for all of its @children
 * @show: prints the contents
 * @edit: changes the staged set-up as @text says, which is ASCII and trimmed
 * @children: what a directory holds
 * @arg: tells apart files that share their functions; for a directory, its resource
 * @flags: APMU_FILE_*
 */
struct apmu_resctrl_file {
	const char *name;
	void (*show)(struct apmu_resctrl_access *access, struct seq_buf *out);
	int (*edit)(struct apmu_resctrl_access *access, char *text);
	const struct apmu_resctrl_file *children;
	unsigned int arg;
	unsigned int flags;
};

/**
 * struct apmu_resctrl_table - the kinds of directory
 * @top: the default group's, which also holds the other control groups
 * @control: a control group's
 * @monitor: a monitoring group's
 * @info: the directory "info"
 */
struct apmu_resctrl_table {
	struct apmu_resctrl_file top;
	struct apmu_resctrl_file control;
	struct apmu_resctrl_file monitor;
	struct apmu_resctrl_file info;
};

/* A list of files ends with an empty one. */
static inline bool apmu_is_file(const struct apmu_resctrl_file *file)
{
	return file->name || file->children;
}

/**
 * struct apmu_resctrl_entry - a file or directory of the tree
 * @ref: one for being in the tree, and one for each inode
 * @resctrl: the tree
 * @file: its row of the table
 * @name: the row's, or a group's
 * @number: its inode number; a directory lists its entries in this order
 * @id: the group that it belongs to
 * @serial: that group's serial number if this is the group's own directory, else 0
 * @resource: see &apmu_resctrl_access.resource
 * @removed: it has left the tree, and its group may be gone
 * @children: a directory's entries
 * @sibling: in its directory's @children
 * @mode: its permissions in the filesystem; sysfs keeps its own
 * @uid: likewise its owner
 * @gid: and its group
 * @job_file: in &apmu_resctrl.job_files
 * @kobj: a directory in sysfs, or the one that holds a file with %APMU_FILE_OF_JOBS
 * @attribute: a file in sysfs
 * @long_attribute: a file in sysfs with %APMU_FILE_LONG
 */
struct apmu_resctrl_entry {
	struct kref ref;
	struct apmu_resctrl *resctrl;
	const struct apmu_resctrl_file *file;
	const char *name;
	unsigned long number;
	int id;
	u64 serial;
	enum apmu_resource resource;
	bool removed;
	struct list_head children;
	struct list_head sibling;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
	struct list_head job_file;
	struct kobject *kobj;
	union {
		struct kobj_attribute attribute;
		struct bin_attribute long_attribute;
	};
};

/* text.c */
/* Refuses anything but printable ASCII and white space. */
int apmu_resctrl_check_text(const char *text, size_t size, char *why);
/* As strim(), but safe for UTF-8. */
char *apmu_resctrl_trim(char *name);
/* Follows a @path such as "ACT/unit" through the table. */
const struct apmu_resctrl_file *apmu_resctrl_find_file(const struct apmu_resctrl_file *list,
						       const char *path);
struct apmu_schemata_syntax apmu_resctrl_syntax(struct apmu_resctrl_access *access);
void apmu_resctrl_print_schemata(const struct apmu_schemata *schemata,
				 const struct apmu_schemata_syntax *syntax, struct seq_buf *out);

/* groups.c. The first two return the group's id. */
int apmu_resctrl_create_group(struct apmu_resctrl_access *access, int parent, const char *name);
int apmu_resctrl_find_group(struct apmu_resctrl_access *access, int parent, const char *name);
int apmu_resctrl_new_group(struct apmu_resctrl_access *access, char *text);
int apmu_resctrl_delete_group(struct apmu_resctrl_access *access, char *text);
/* The ways of the control groups that are exclusive, or of those that are not. */
u32 apmu_resctrl_ways(const struct apmu_setup *setup, bool exclusive);
/* After an edit: keeps groups out of shielded and exclusive ways, or refuses. */
int apmu_resctrl_settle_ways(struct apmu_resctrl_access *access);

/* tasks.c */
void apmu_resctrl_tasks_show(struct apmu_resctrl_access *access, struct seq_buf *out);
int apmu_resctrl_tasks_write(struct apmu_resctrl_access *access, char *text);

/* cgroups.c */
void apmu_resctrl_cgroups_show(struct apmu_resctrl_access *access, struct seq_buf *out);
int apmu_resctrl_cgroups_edit(struct apmu_resctrl_access *access, char *text);

/* setup_file.c */
void apmu_resctrl_setup_show(struct apmu_resctrl_access *access, struct seq_buf *out);
int apmu_resctrl_setup_edit(struct apmu_resctrl_access *access, char *text);
/* Whether the last line of @text is one that ends a set-up. */
bool apmu_resctrl_setup_is_whole(const char *text, size_t size);

/* job_files.c */
extern const struct apmu_resctrl_file apmu_resctrl_job_files[];

/* info_files.c, and then group_files.c */
extern const struct apmu_resctrl_file apmu_resctrl_info_files[];
extern const struct apmu_resctrl_table apmu_resctrl_table;

/* tree.c */
/* Makes the top directory below @parent. Call apmu_resctrl_tree_exit() even if this fails. */
int apmu_resctrl_tree_init(struct apmu_resctrl *resctrl, struct kobject *parent);
void apmu_resctrl_tree_exit(struct apmu_resctrl *resctrl);
/* Adds the groups that are new in the staged set-up. Prune afterwards, even if this fails. */
int apmu_resctrl_grow(struct apmu_resctrl *resctrl);
/* Moves the groups that are not in force to @removed, for apmu_resctrl_dispose(). */
void apmu_resctrl_prune(struct apmu_resctrl *resctrl, struct list_head *removed);
void apmu_resctrl_dispose(struct list_head *removed);
/* These two are for the filesystem. They take the lock, and return a reference or NULL. */
struct apmu_resctrl_entry *apmu_resctrl_lookup(struct apmu_resctrl_entry *directory,
					       const char *name);
struct apmu_resctrl_entry *apmu_resctrl_next(struct apmu_resctrl_entry *directory, u64 number);
void apmu_resctrl_put(struct apmu_resctrl_entry *entry);

/* access.c. A read returns the length, or -EOVERFLOW if @size is too small. */
ssize_t apmu_resctrl_read(struct apmu_resctrl_entry *entry, enum apmu_view view, char *buf,
			  size_t size);
int apmu_resctrl_write(struct apmu_resctrl_entry *entry, enum apmu_view view, const char *buf,
		       size_t size);
/* Both take the directory that holds the group. */
int apmu_resctrl_mkdir(struct apmu_resctrl_entry *parent, const char *name);
int apmu_resctrl_rmdir(struct apmu_resctrl_entry *parent, const char *name);
void apmu_resctrl_set_status(struct apmu_resctrl *resctrl, const char *text);

/* transfer.c: one read or write, at @offset, of a text that may take several. */
int apmu_resctrl_transfers_init(struct apmu_resctrl *resctrl);
ssize_t apmu_resctrl_read_piece(struct apmu_resctrl_entry *entry, struct file *file, char *buf,
				loff_t offset, size_t size);
int apmu_resctrl_write_piece(struct apmu_resctrl_entry *entry, enum apmu_view view,
			     struct file *file, const char *buf, loff_t offset, size_t size);

/* sysfs.c */
int apmu_resctrl_sysfs_add(struct apmu_resctrl_entry *entry, struct kobject *parent);
void apmu_resctrl_sysfs_remove(struct apmu_resctrl_entry *entry, struct kobject *parent);

/* mount.c */
int apmu_resctrl_mount_init(struct apmu_resctrl *resctrl);

#endif /* APMU_RESCTRL_INTERNAL_H */
