/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef APMU_DEV_INTERNAL_H
#define APMU_DEV_INTERNAL_H

#include <linux/apmu.h>

struct apmu;
struct apmu_policy;
struct file;
struct inode;

/**
 * struct apmu_ioctl - one call
 * @user: the caller's argument
 * @user_size: its size, which may be that of an older or newer release
 * @size: the size that this driver knows
 * @arg: the kernel's copy
 */
struct apmu_ioctl {
	void __user *user;
	size_t user_size;
	size_t size;
	union {
		struct apmu_info info;
		struct apmu_counter_info counter;
		struct apmu_policy_status status;
		struct apmu_load load;
		struct apmu_policy_ref ref;
		struct apmu_update update;
		struct apmu_snapshot snapshot;
		struct apmu_inspect inspect;
		struct apmu_threshold threshold;
		struct apmu_jobs_watch jobs;
	} arg;
};

struct apmu_ioctl_handler {
	unsigned int cmd;
	int (*handle)(void *data, struct apmu_ioctl *call);
};

/* Copy the argument in and call its handler, from a table that ends with an empty entry. */
long apmu_ioctl(const struct apmu_ioctl_handler *handler, void *data, unsigned int cmd,
		unsigned long arg);
/* Copy the argument back. Returns @result, or -EFAULT. */
int apmu_ioctl_reply(const struct apmu_ioctl *call, int result);
/* Copy in an array that the argument points to, for kvfree(). @what names its entries. */
void *apmu_ioctl_array(u64 address, u32 nr, u32 max, size_t size, const char *what, char *why);

/* Returns a file that owns the caller's reference, or drops that and returns an ERR_PTR(). */
struct file *apmu_policy_file(struct apmu_policy *policy);

long apmu_device_ioctl(struct file *file, unsigned int cmd, unsigned long arg);
int apmu_load_ioctl(void *apmu, struct apmu_ioctl *call);
int apmu_watch_ioctl(void *apmu, struct apmu_ioctl *call);
int apmu_watch_jobs_ioctl(void *apmu, struct apmu_ioctl *call);

/* What the current task may do. */
bool apmu_may_monitor(void);
bool apmu_may_open_device(const struct inode *inode);
int apmu_check_right_to_run(bool verified, bool throttles, char *why);
bool apmu_may_control(struct apmu_policy *policy);

#endif /* APMU_DEV_INTERNAL_H */
