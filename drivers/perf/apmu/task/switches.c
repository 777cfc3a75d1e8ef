// SPDX-License-Identifier: GPL-2.0-only
/* Task switches: those of every CPU, and those of one thread. */
#include <linux/sched/task.h>
#include <linux/smp.h>

#include <trace/events/sched.h>

#include "task.h"

static void apmu_on_switch(void *data, bool preempt, struct task_struct *prev,
			   struct task_struct *next, unsigned int prev_state)
{
	struct apmu_switch_watch *watch = data;

	watch->switching(watch, prev, next);
}

int apmu_switch_watch_start(struct apmu_switch_watch *watch)
{
	if (watch->probe.tracepoint)
		return 0;

	return apmu_probe_attach(&watch->probe, sched_switch, apmu_on_switch, watch);
}

void apmu_switch_watch_stop(struct apmu_switch_watch *watch)
{
	apmu_probes_stop(&watch->probe, 1);
}

static void apmu_switch_repeat_here(void *data)
{
	apmu_on_switch(data, false, current, current, TASK_RUNNING);
}

void apmu_switch_repeat(struct apmu_switch_watch *watch, const struct cpumask *cpus)
{
	on_each_cpu_mask(cpus, apmu_switch_repeat_here, watch, true);
}

static void apmu_thread_set_running(struct apmu_thread_watch *watch, bool running)
{
	if (watch->is_running == running || watch->has_ended)
		return;

	watch->is_running = running;
	watch->running(watch, running);
}

static void apmu_thread_switching(struct apmu_switch_watch *switches, struct task_struct *prev,
				  struct task_struct *next)
{
	struct apmu_thread_watch *watch = container_of(switches, typeof(*watch), switches);

	if (next == watch->task || prev == watch->task)
		apmu_thread_set_running(watch, next == watch->task);
}

static void apmu_thread_on_exec(void *data, struct task_struct *task, pid_t old_pid,
				struct linux_binprm *binprm)
{
	struct apmu_thread_watch *watch = data;
	unsigned long flags;

	if (task != watch->task)
		return;

	local_irq_save(flags);
	apmu_thread_set_running(watch, false);
	watch->has_ended = true;
	local_irq_restore(flags);
}

int apmu_thread_watch_start(struct apmu_thread_watch *watch, struct task_struct *task)
{
	int err;

	*watch = (struct apmu_thread_watch){
		.running = watch->running,
		.task = get_task_struct(task),
		.switches.switching = apmu_thread_switching,
	};

	err = apmu_probe_attach(&watch->exec, sched_process_exec, apmu_thread_on_exec, watch);
	if (!err)
		err = apmu_switch_watch_start(&watch->switches);
	if (err) {
		apmu_thread_watch_stop(watch);
		return err;
	}

	apmu_switch_repeat(&watch->switches, cpumask_of(task_cpu(task)));
	return 0;
}

void apmu_thread_watch_stop(struct apmu_thread_watch *watch)
{
	if (!watch->task)
		return;

	apmu_probe_detach(&watch->exec);
	apmu_probe_detach(&watch->switches.probe);
	apmu_probes_synchronize();
	put_task_struct(watch->task);
	watch->task = NULL;
}
