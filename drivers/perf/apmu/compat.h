/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver is written for the newest kernel. This gives older ones, from 6.1 on, its calls. */
#ifndef APMU_COMPAT_H
#define APMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#define APMU_KERNEL_BEFORE(major, minor) \
	(KERNEL_VERSION(LINUX_VERSION_MAJOR, LINUX_VERSION_PATCHLEVEL, 0) < \
	 KERNEL_VERSION(major, minor, 0))

#if APMU_KERNEL_BEFORE(6, 13)
static inline void apmu_hrtimer_setup(struct hrtimer *timer,
				      enum hrtimer_restart (*function)(struct hrtimer *),
				      clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup apmu_hrtimer_setup
#endif

#endif /* APMU_COMPAT_H */
