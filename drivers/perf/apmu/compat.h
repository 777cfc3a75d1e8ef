/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All differences between kernel versions. The driver is written for the newest
 * kernel, and this header supplies what older ones lack, back to 6.1.
 */
#ifndef APMU_COMPAT_H
#define APMU_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/tick.h>
#include <linux/version.h>

/* Newer kernels keep a timer's base in a header of its own. */
#ifdef APMU_HAS_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#define APMU_KERNEL_BEFORE(major, minor) \
	(KERNEL_VERSION(LINUX_VERSION_MAJOR, LINUX_VERSION_PATCHLEVEL, 0) < \
	 KERNEL_VERSION(major, minor, 0))

#ifndef DEFINE_GUARD
#error "The driver uses guard(), which Linux has from 6.5 on, and in 6.1 from 6.1.79 on."
#endif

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

/* When @timer expires, on CLOCK_MONOTONIC. Before 7.0 this needs no reading of a clock. */
#if APMU_KERNEL_BEFORE(7, 0)
static inline ktime_t apmu_hrtimer_expiry(const struct hrtimer *timer)
{
	return hrtimer_get_expires(timer) - timer->base->offset;
}
#else
#define apmu_hrtimer_expiry(timer)	(hrtimer_expires_remaining(timer) + ktime_get())
#endif

/* Stable kernels gained hrtimer_start's argument was_armed at different times, so test the type. */
#define APMU_TIMER_TRACE_HAS_WAS_ARMED							\
	__same_type(&__traceiter_hrtimer_start,						\
		    int (*)(void *, struct hrtimer *, enum hrtimer_mode, bool))

#if APMU_KERNEL_BEFORE(6, 2)
/*
 * Only one PMU may use perf_hw_context, and the SBI PMU has it. In the other
 * context perf does not rotate events, nor lock a group for event_init().
 */
#define APMU_PERF_TASK_CONTEXT	perf_sw_context

/* Until its context is locked, a leader can move to another context, and the old one be freed. */
static inline struct perf_event_context *apmu_perf_lock_siblings(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (event->pmu->task_ctx_nr != perf_sw_context)
		return NULL;

	for (;;) {
		struct perf_event_context *ctx;

		rcu_read_lock();
		ctx = READ_ONCE(leader->ctx);
		if (mutex_trylock(&ctx->mutex)) {
			if (ctx == leader->ctx) {
				rcu_read_unlock();
				return ctx;
			}
			mutex_unlock(&ctx->mutex);
		}
		rcu_read_unlock();
		schedule_timeout_uninterruptible(1);
	}
}

static inline void apmu_perf_unlock_siblings(struct perf_event_context *ctx)
{
	if (ctx)
		mutex_unlock(&ctx->mutex);
}

/*
 * A task's context points to the PMU of its first event until the task is next
 * switched in, which may be after the module has gone. So point it away now.
 */
static inline void apmu_perf_disown_context(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;

	rcu_read_lock();
	/* An open that fails late leaves a context too. */
	if (!ctx && event->hw.target)
		ctx = rcu_dereference(event->hw.target->perf_event_ctxp[perf_sw_context]);
	if (ctx && ctx->pmu == event->pmu) {
		raw_spin_lock_irq(&ctx->lock);
		ctx->pmu = this_cpu_ptr(event->pmu->pmu_cpu_context)->ctx.pmu;
		raw_spin_unlock_irq(&ctx->lock);
	}
	rcu_read_unlock();
}
#else
#define APMU_PERF_TASK_CONTEXT	perf_hw_context

static inline struct perf_event_context *apmu_perf_lock_siblings(struct perf_event *event)
{
	return NULL;
}

static inline void apmu_perf_unlock_siblings(struct perf_event_context *ctx) {}
static inline void apmu_perf_disown_context(struct perf_event *event) {}
#endif

#if APMU_KERNEL_BEFORE(6, 2)
#define APMU_DEVNODE_CONST
#else
#define APMU_DEVNODE_CONST	const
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

#if APMU_KERNEL_BEFORE(6, 3)
#define mnt_idmap user_namespace
#endif

#if APMU_KERNEL_BEFORE(6, 6)
static inline void apmu_inode_init_ts(struct inode *inode)
{
	inode->i_atime = current_time(inode);
	inode->i_mtime = inode->i_atime;
	inode->i_ctime = inode->i_atime;
}

#define simple_inode_init_ts apmu_inode_init_ts
#endif

/* The arguments of d_revalidate() before the dentry. */
#if APMU_KERNEL_BEFORE(6, 14)
#define APMU_REVALIDATE_PARENT
#else
#define APMU_REVALIDATE_PARENT	struct inode *parent, const struct qstr *name,
#endif

#if APMU_KERNEL_BEFORE(6, 15)
#define APMU_MKDIR_TYPE		int
#define apmu_mkdir_result(err)	(err)
#else
#define APMU_MKDIR_TYPE		struct dentry *
#define apmu_mkdir_result(err)	ERR_PTR(err)
#endif

/* Call it under rcu_read_lock(). */
#if APMU_KERNEL_BEFORE(6, 15)
#define apmu_kernfs_name(node)	((node)->name)
#else
#define apmu_kernfs_name(node)	rcu_dereference((node)->name)
#endif

#if APMU_KERNEL_BEFORE(6, 16)
#define APMU_BIN_CONST
#else
#define APMU_BIN_CONST		const
#endif

#if APMU_KERNEL_BEFORE(6, 17)
#define set_default_d_op(sb, operations)	((sb)->s_d_op = (operations))
#define system_dfl_wq				system_unbound_wq
#endif

#if APMU_KERNEL_BEFORE(6, 18)
#define APMU_CLONE_FLAGS_TYPE	unsigned long
#else
#define APMU_CLONE_FLAGS_TYPE	u64
#endif

#if APMU_KERNEL_BEFORE(7, 2)
#define tick_nohz_is_active()	(get_cpu_idle_time_us(raw_smp_processor_id(), NULL) != -1ULL)
#endif

/* What a real-time thread owes others from when it was last an ordinary one. CFS keeps none. */
static inline void apmu_forget_own_lag(void)
{
#if !APMU_KERNEL_BEFORE(6, 6)
	current->se.vlag = 0;
#endif
}

#endif /* APMU_COMPAT_H */
