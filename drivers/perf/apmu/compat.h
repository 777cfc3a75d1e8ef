/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver is written for the newest kernel. This gives older ones, from 6.1 on, its calls. */
#ifndef APMU_COMPAT_H
#define APMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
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

#if APMU_KERNEL_BEFORE(6, 2)
/*
 * Only one PMU may use perf_hw_context, and the SBI PMU has it. In the other
 * context perf does not rotate events, nor lock a group for event_init().
 */
#define APMU_PERF_TASK_CONTEXT	perf_sw_context

static inline void apmu_perf_lock_siblings(struct perf_event *event)
{
	if (event->pmu->task_ctx_nr == perf_sw_context)
		mutex_lock(&event->group_leader->ctx->mutex);
}

static inline void apmu_perf_unlock_siblings(struct perf_event *event)
{
	if (event->pmu->task_ctx_nr == perf_sw_context)
		mutex_unlock(&event->group_leader->ctx->mutex);
}
#else
#define APMU_PERF_TASK_CONTEXT	perf_hw_context

static inline void apmu_perf_lock_siblings(struct perf_event *event) {}
static inline void apmu_perf_unlock_siblings(struct perf_event *event) {}
#endif

/* The words after config2, ORed together. */
static inline u64 apmu_perf_later_configs(const struct perf_event_attr *attr)
{
#if APMU_KERNEL_BEFORE(6, 3)
	return 0;
#elif APMU_KERNEL_BEFORE(6, 19)
	return attr->config3;
#else
	return attr->config3 | attr->config4;
#endif
}

#endif /* APMU_COMPAT_H */
