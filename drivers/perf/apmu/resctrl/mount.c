// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tree's view as a filesystem of type resctrl. Modules cannot use kernfs, so an
 * inode is made whenever an entry is looked up, and no dentry is pinned.
 */
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/poll.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "apmu.h"
#include "compat.h"
#include "hw/hw.h"
#include "internal.h"
#include "resctrl.h"

/* A longer write to a list is cut short, and the writer goes on with the rest. */
#define MAX_WRITE_SIZE	SZ_256K

/* There is one filesystem of this name, so it shows the first device alone. */
static struct apmu *first_device;
/* That device's tree, once it is whole. */
static struct apmu_resctrl *mountable;

/* What a superblock or a mount's context points to. */
static enum apmu_view views[] = { APMU_VIEW_PERCENT, APMU_VIEW_MBPS };

static enum apmu_view view_of(struct super_block *sb)
{
	return *(enum apmu_view *)sb->s_fs_info;
}

/**
 * struct open_file - the private data of a seq_file
 * @entry: what was opened; the inode holds the reference
 * @state_changes: &apmu_resctrl.state_changes at the last read
 */
struct open_file {
	struct apmu_resctrl_entry *entry;
	int state_changes;
};

static int resctrl_seq_show(struct seq_file *seq, void *unused)
{
	struct open_file *opened = seq->private;
	char *buf;
	size_t room = seq_get_buf(seq, &buf);
	ssize_t size;

	opened->state_changes = atomic_read(&opened->entry->resctrl->state_changes);
	size = apmu_resctrl_read(opened->entry, view_of(file_inode(seq->file)->i_sb), buf, room);
	if (size < 0 && size != -EOVERFLOW)
		return size;

	/* After a negative size, seq_file calls again with more room. */
	seq_commit(seq, size);
	return 0;
}

static int resctrl_open(struct inode *inode, struct file *file)
{
	struct apmu_resctrl_entry *entry = inode->i_private;
	struct open_file *opened;
	int err;

	if (file->f_mode & FMODE_WRITE && !entry->file->edit)
		return -EACCES;

	opened = kmalloc(sizeof(*opened), GFP_KERNEL_ACCOUNT);
	if (!opened)
		return -ENOMEM;
	opened->entry = entry;
	opened->state_changes = atomic_read(&entry->resctrl->state_changes);

	err = single_open(file, resctrl_seq_show, opened);
	if (err)
		kfree(opened);

	return err;
}

static struct open_file *opened_of(struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

static int resctrl_release(struct inode *inode, struct file *file)
{
	kfree(opened_of(file));
	return single_release(inode, file);
}

/* A list's write may go on where the last one stopped. Any other stands alone. */
static ssize_t resctrl_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	struct apmu_resctrl_entry *entry = inode->i_private;
	bool is_long = entry->file->flags & APMU_FILE_LONG;
	size_t size = min_t(size_t, iov_iter_count(from), is_long ? MAX_WRITE_SIZE : PAGE_SIZE);
	enum apmu_view view = view_of(inode->i_sb);
	char *buf;
	int err;

	if (!size)
		return 0;

	buf = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!buf)
		return -ENOMEM;

	if (!copy_from_iter_full(buf, size, from))
		err = -EFAULT;
	else if (is_long)
		err = apmu_resctrl_write_piece(entry, view, iocb->ki_filp, buf, iocb->ki_pos, size);
	else
		err = apmu_resctrl_write(entry, view, buf, size);
	kvfree(buf);

	if (!err && is_long)
		iocb->ki_pos += size;

	return err ?: size;
}

/* Reports a change as sysfs does. */
static __poll_t resctrl_poll(struct file *file, poll_table *table)
{
	struct open_file *opened = opened_of(file);
	struct apmu_resctrl *resctrl = opened->entry->resctrl;

	if (!(opened->entry->file->flags & APMU_FILE_WATCHED))
		return DEFAULT_POLLMASK;

	poll_wait(file, &resctrl->state_wait, table);
	if (opened->state_changes == atomic_read(&resctrl->state_changes))
		return DEFAULT_POLLMASK;

	return DEFAULT_POLLMASK | EPOLLERR | EPOLLPRI;
}

static const struct file_operations resctrl_file_operations = {
	.open = resctrl_open,
	.release = resctrl_release,
	.read_iter = seq_read_iter,
	.write_iter = resctrl_write_iter,
	.llseek = seq_lseek,
	.poll = resctrl_poll,
};

/* A position is an entry's number, so a group that is deleted meanwhile hides no other. */
static int resctrl_readdir(struct file *file, struct dir_context *ctx)
{
	struct apmu_resctrl_entry *directory = file_inode(file)->i_private, *entry;
	bool has_room = dir_emit_dots(file, ctx);

	while (has_room && (entry = apmu_resctrl_next(directory, ctx->pos))) {
		has_room = dir_emit(ctx, entry->name, strlen(entry->name), entry->number,
				    entry->file->children ? DT_DIR : DT_REG);
		if (has_room)
			ctx->pos = entry->number + 1;
		apmu_resctrl_put(entry);
	}

	return 0;
}

static const struct file_operations resctrl_directory_operations = {
	.read = generic_read_dir,
	.iterate_shared = resctrl_readdir,
	.llseek = generic_file_llseek,
};

/* The owner and permissions outlive the inode. Truncation, as by a shell's '>', does nothing. */
static int resctrl_setattr(struct mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	struct apmu_resctrl_entry *entry = inode->i_private;
	int err = setattr_prepare(idmap, dentry, attr);

	if (err)
		return err;

	setattr_copy(idmap, inode, attr);
	entry->mode = inode->i_mode & S_IALLUGO;
	entry->uid = inode->i_uid;
	entry->gid = inode->i_gid;

	return 0;
}

static const struct inode_operations resctrl_file_inode_operations = {
	.setattr = resctrl_setattr,
};

static const struct inode_operations resctrl_directory_inode_operations;

/* Takes over the reference to @entry. */
static struct inode *resctrl_new_inode(struct super_block *sb, struct apmu_resctrl_entry *entry)
{
	struct inode *inode = new_inode(sb);

	if (!inode) {
		apmu_resctrl_put(entry);
		return NULL;
	}

	inode->i_private = entry;
	inode->i_ino = entry->number;
	inode->i_uid = entry->uid;
	inode->i_gid = entry->gid;
	simple_inode_init_ts(inode);
	if (entry->file->children) {
		inode->i_mode = S_IFDIR | entry->mode;
		inode->i_op = &resctrl_directory_inode_operations;
		inode->i_fop = &resctrl_directory_operations;
	} else {
		inode->i_mode = S_IFREG | entry->mode;
		inode->i_op = &resctrl_file_inode_operations;
		inode->i_fop = &resctrl_file_operations;
	}

	return inode;
}

static struct dentry *resctrl_lookup(struct inode *directory, struct dentry *dentry,
				     unsigned int flags)
{
	struct apmu_resctrl_entry *entry;
	struct inode *inode = NULL;

	if (dentry->d_name.len > NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);

	entry = apmu_resctrl_lookup(directory->i_private, dentry->d_name.name);
	if (entry)
		inode = resctrl_new_inode(directory->i_sb, entry) ?: ERR_PTR(-ENOMEM);

	return d_splice_alias(inode, dentry);
}

/* The dentry stays negative, so the next lookup finds the new group. */
static APMU_MKDIR_TYPE resctrl_mkdir(struct mnt_idmap *idmap, struct inode *directory,
				     struct dentry *dentry, umode_t mode)
{
	return apmu_mkdir_result(apmu_resctrl_mkdir(directory->i_private, dentry->d_name.name));
}

static int resctrl_rmdir(struct inode *directory, struct dentry *dentry)
{
	struct apmu_resctrl_entry *entry = d_inode(dentry)->i_private;

	if (!entry->serial)
		return -EPERM;

	return apmu_resctrl_rmdir(directory->i_private, entry->name);
}

static const struct inode_operations resctrl_directory_inode_operations = {
	.lookup = resctrl_lookup,
	.mkdir = resctrl_mkdir,
	.rmdir = resctrl_rmdir,
	.setattr = resctrl_setattr,
};

/* Groups also come and go through sysfs, so a name is only known while its entry lasts. */
static int resctrl_is_stale(const struct dentry *dentry)
{
	struct inode *inode = d_inode(dentry);

	return !inode || READ_ONCE(((struct apmu_resctrl_entry *)inode->i_private)->removed);
}

static int resctrl_revalidate(APMU_REVALIDATE_PARENT struct dentry *dentry, unsigned int flags)
{
	if (flags & LOOKUP_RCU)
		return -ECHILD;

	return !resctrl_is_stale(dentry);
}

static const struct dentry_operations resctrl_dentry_operations = {
	.d_revalidate = resctrl_revalidate,
	.d_delete = resctrl_is_stale,
};

static void resctrl_evict_inode(struct inode *inode)
{
	clear_inode(inode);
	apmu_resctrl_put(inode->i_private);
}

static int resctrl_show_options(struct seq_file *seq, struct dentry *root)
{
	if (view_of(root->d_sb) == APMU_VIEW_MBPS)
		seq_puts(seq, ",mba_MBps");

	return 0;
}

static const struct super_operations resctrl_super_operations = {
	.statfs = simple_statfs,
	.evict_inode = resctrl_evict_inode,
	.show_options = resctrl_show_options,
};

static int resctrl_fill_super(struct super_block *sb, struct fs_context *fc)
{
	sb->s_fs_info = fc->fs_private;
	sb->s_magic = RDTGROUP_SUPER_MAGIC;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_iflags |= SB_I_NOEXEC | SB_I_NODEV;
	sb->s_op = &resctrl_super_operations;
	set_default_d_op(sb, &resctrl_dentry_operations);

	kref_get(&mountable->root->ref);
	sb->s_root = d_make_root(resctrl_new_inode(sb, mountable->root));

	return sb->s_root ? 0 : -ENOMEM;
}

static int refuse_other_option(struct fs_context *fc)
{
	errorf(fc, "resctrl: mba_MBps can change only once every mount is gone");
	return -EBUSY;
}

static int resctrl_get_tree(struct fs_context *fc)
{
	int err = get_tree_single(fc, resctrl_fill_super);
	struct super_block *sb;

	if (err || fc->root->d_sb->s_fs_info == fc->fs_private)
		return err;

	sb = fc->root->d_sb;
	dput(fc->root);
	fc->root = NULL;
	deactivate_locked_super(sb);

	return refuse_other_option(fc);
}

/* A remount that names no option leaves it as it is. */
static int resctrl_reconfigure(struct fs_context *fc)
{
	if (fc->fs_private == &views[true] && view_of(fc->root->d_sb) != APMU_VIEW_MBPS)
		return refuse_other_option(fc);

	return 0;
}

static const struct fs_parameter_spec resctrl_parameters[] = {
	fsparam_flag("mba_MBps", 0),
	{}
};

static int resctrl_parse_param(struct fs_context *fc, struct fs_parameter *param)
{
	struct fs_parse_result result;
	int option = fs_parse(fc, resctrl_parameters, param, &result);

	if (option < 0)
		return option;

	fc->fs_private = &views[true];
	return 0;
}

static const struct fs_context_operations resctrl_context_operations = {
	.parse_param = resctrl_parse_param,
	.get_tree = resctrl_get_tree,
	.reconfigure = resctrl_reconfigure,
};

static int resctrl_init_fs_context(struct fs_context *fc)
{
	/* Pairs with apmu_resctrl_mount_init(). */
	if (!smp_load_acquire(&mountable))
		return -ENODEV;

	fc->ops = &resctrl_context_operations;
	fc->fs_private = &views[false];

	return 0;
}

static struct file_system_type resctrl_fs_type = {
	.owner = THIS_MODULE,
	.name = "resctrl",
	.init_fs_context = resctrl_init_fs_context,
	.parameters = resctrl_parameters,
	.kill_sb = kill_anon_super,
};

static void unregister(void *unused)
{
	unregister_filesystem(&resctrl_fs_type);
	first_device = NULL;
}

int apmu_resctrl_register(struct apmu *apmu)
{
	int err = -EBUSY;

	if (cmpxchg(&first_device, NULL, apmu))
		return 0;

	/* A built-in driver could come before the kernel's resctrl, and take its name. */
	if (!IS_BUILTIN(CONFIG_APMU) || !IS_ENABLED(CONFIG_RESCTRL_FS))
		err = register_filesystem(&resctrl_fs_type);
	if (!err)
		return devm_add_action_or_reset(apmu->dev, unregister, NULL);

	first_device = NULL;
	if (err != -EBUSY)
		return err;

	/* The LLC ignores the kernel's mask if it has no way in common with ours. */
	apmu_llc_drop_masks(apmu->llc);
	dev_info(apmu->dev,
		 "the kernel has its own resctrl, which keeps the LLC's ways; budgets are in sysfs only\n");
	return 0;
}

static void mount_exit(void *unused)
{
	sysfs_remove_mount_point(fs_kobj, "resctrl");
	mountable = NULL;
}

int apmu_resctrl_mount_init(struct apmu_resctrl *resctrl)
{
	int err;

	if (resctrl->apmu != first_device)
		return 0;

	err = sysfs_create_mount_point(fs_kobj, "resctrl");
	if (err)
		return err;

	/* A mount that sees the tree sees all of it. */
	smp_store_release(&mountable, resctrl);
	return devm_add_action_or_reset(resctrl->apmu->dev, mount_exit, NULL);
}
