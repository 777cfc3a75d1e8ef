// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that begin or cease to want a CPU. */
#include <linux/kernel.h>

#include "task.h"

static void apmu_on_wakeup(void *data, struct task_struct *task)
{
	struct apmu_runnable_watch *watch = data;

	watch->changed(watch, task, true);
}

static void apmu_on_runnable_switch(void *data, bool preempt, struct task_struct *prev,
				    struct task_struct *next, unsigned int prev_state)
{
	struct apmu_runnable_watch *watch = data;

	/* In this order there is no gap between one task and the next. */
	watch->changed(watch, next, true);
	/* A signal can have kept @prev from sleeping, whatever @prev_state says. */
	if (!preempt && !task_is_running(prev))
		watch->changed(watch, prev, false);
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
