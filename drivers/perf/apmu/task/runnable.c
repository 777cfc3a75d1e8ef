// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that begin or cease to want a CPU, and the timers that they start. */
#include <linux/mm_types.h>
#include <linux/sched/task_stack.h>

#include <trace/events/sched.h>
#include <trace/events/timer.h>

#include "compat.h"
#include "task.h"

/* The scheduler's own timers are started in whichever task runs, and are all hard. */
static void apmu_on_timer_start(void *data, struct hrtimer *timer, enum hrtimer_mode mode)
{
	struct apmu_runnable_watch *watch = data;

	if (timer == &current->dl.dl_timer ||
	    (in_task() && (!(mode & HRTIMER_MODE_HARD) || object_is_on_stack(timer))))
		watch->timer(watch, apmu_hrtimer_expiry(timer), timer->base->cpu_base->cpu);
}

static void __maybe_unused apmu_on_timer_restart(void *data, struct hrtimer *timer,
						 enum hrtimer_mode mode, bool was_armed)
{
	apmu_on_timer_start(data, timer, mode);
}

/* It is the earliest sign, and names the waker. But it can come before the switch it undoes. */
static void apmu_on_waking(void *data, struct task_struct *task)
{
	struct apmu_runnable_watch *watch = data;

	watch->runnable(watch, task, task_cpu(task),
			in_task() ? APMU_WOKEN_BY_CURRENT : APMU_WOKEN);
}

static void apmu_on_woken(void *data, struct task_struct *task)
{
	struct apmu_runnable_watch *watch = data;

	watch->runnable(watch, task, task_cpu(task), APMU_WOKEN);
}

static void apmu_on_forked(void *data, struct task_struct *task)
{
	struct apmu_runnable_watch *watch = data;

	watch->runnable(watch, task, task_cpu(task), APMU_FOUND_RUNNABLE);
}

static void apmu_on_migrate(void *data, struct task_struct *task, int cpu)
{
	struct apmu_runnable_watch *watch = data;

	watch->runnable(watch, task, cpu, APMU_MOVING);
}

static void apmu_on_runnable_switch(void *data, bool preempt, struct task_struct *prev,
				    struct task_struct *next, unsigned int prev_state)
{
	struct apmu_runnable_watch *watch = data;

	/* In this order there is no gap between one task and the next. */
	watch->runnable(watch, next, task_cpu(next), APMU_FOUND_RUNNABLE);
	/* A signal can have kept @prev from sleeping, whatever @prev_state says. */
	watch->switching(watch, prev, next, (!preempt && !task_is_running(prev)) ||
			 (prev->policy == SCHED_DEADLINE && prev->dl.dl_throttled));
}

/* Sleeps are listened to first, so that none is missed. */
int apmu_runnable_watch_start(struct apmu_runnable_watch *watch)
{
	struct apmu_probe *probes = watch->probes;
	int err;

	if (probes[0].tracepoint)
		return 0;

	err = apmu_probe_attach(&probes[0], sched_switch, apmu_on_runnable_switch, watch) ?:
	      apmu_probe_attach(&probes[1], sched_waking, apmu_on_waking, watch) ?:
	      apmu_probe_attach(&probes[2], sched_wakeup, apmu_on_woken, watch) ?:
	      apmu_probe_attach(&probes[3], sched_wakeup_new, apmu_on_forked, watch) ?:
	      apmu_probe_attach(&probes[4], sched_migrate_task, apmu_on_migrate, watch) ?:
	      apmu_probe_attach(&probes[5], hrtimer_start,
				__builtin_choose_expr(APMU_TIMER_TRACE_HAS_WAS_ARMED,
						      apmu_on_timer_restart, apmu_on_timer_start),
				watch);
	if (err)
		apmu_runnable_watch_stop(watch);

	return err;
}

void apmu_runnable_watch_stop(struct apmu_runnable_watch *watch)
{
	apmu_probes_stop(watch->probes, ARRAY_SIZE(watch->probes));
}
