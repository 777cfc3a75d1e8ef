// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that begin or cease to want a CPU. */
#include <linux/kernel.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>

#include <trace/events/timer.h>

#include "compat.h"
#include "task.h"

/* When the running task's own timer expires, if it has started one since it was switched in. */
static DEFINE_PER_CPU(ktime_t, apmu_own_timer);

/* The timer of a sleep or of a timeout is on the sleeper's stack. */
static void apmu_on_timer_start(void *data, struct hrtimer *timer, enum hrtimer_mode mode)
{
	if (in_task() && object_is_on_stack(timer))
		this_cpu_write(apmu_own_timer, apmu_hrtimer_expiry(timer));
}

static void apmu_on_timer_restart(void *data, struct hrtimer *timer, enum hrtimer_mode mode,
				  bool was_armed)
{
	apmu_on_timer_start(data, timer, mode);
}

static void apmu_on_timer_cancel(void *data, struct hrtimer *timer)
{
	if (in_task() && object_is_on_stack(timer))
		this_cpu_write(apmu_own_timer, 0);
}

static void apmu_on_wakeup(void *data, struct task_struct *task)
{
	struct apmu_runnable_watch *watch = data;

	watch->changed(watch, task, true);
}

static void apmu_on_runnable_switch(void *data, bool preempt, struct task_struct *prev,
				    struct task_struct *next, unsigned int prev_state)
{
	ktime_t until = __this_cpu_xchg(apmu_own_timer, 0);
	struct apmu_runnable_watch *watch = data;

	/* In this order there is no gap between one task and the next. */
	watch->changed(watch, next, true);
	/* A signal can have kept @prev from sleeping, whatever @prev_state says. */
	if (preempt || task_is_running(prev))
		return;

	watch->changed(watch, prev, false);
	if (until)
		watch->sleeps(watch, prev, until);
}

/*
 * sched_waking is the earliest sign, but can come before the switch that it undoes.
 * sched_wakeup always comes after that. Sleeps are listened to first, so none is missed.
 */
static const struct {
	const char *name;
	void *function;
} apmu_runnable_probes[] = {
	{ "sched_switch", apmu_on_runnable_switch },
	{ "sched_waking", apmu_on_wakeup },
	{ "sched_wakeup", apmu_on_wakeup },
	{ "sched_wakeup_new", apmu_on_wakeup },
	{ "hrtimer_cancel", apmu_on_timer_cancel },
	{ "hrtimer_start",
	  APMU_TIMER_TRACE_HAS_WAS_ARMED ? (void *)apmu_on_timer_restart : apmu_on_timer_start },
};

int apmu_runnable_watch_start(struct apmu_runnable_watch *watch)
{
	int err = 0;

	BUILD_BUG_ON(ARRAY_SIZE(apmu_runnable_probes) != ARRAY_SIZE(watch->probes));
	if (watch->probes[0].tracepoint)
		return 0;

	for (int i = 0; i < ARRAY_SIZE(watch->probes) && !err; i++)
		err = apmu_probe_attach(&watch->probes[i], apmu_runnable_probes[i].name,
					apmu_runnable_probes[i].function, watch);
	if (err)
		apmu_runnable_watch_stop(watch);

	return err;
}

void apmu_runnable_watch_stop(struct apmu_runnable_watch *watch)
{
	if (!watch->probes[0].tracepoint)
		return;

	for (int i = 0; i < ARRAY_SIZE(watch->probes); i++)
		apmu_probe_detach(&watch->probes[i]);
	apmu_probes_synchronize();
}
