// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tag for each task.
 *
 * A module cannot add to task_struct, and a fork cannot wait for memory here. So
 * the tags are one array with room for every pid, which a switch reads in one load.
 */
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "task.h"

struct linux_binprm;

static void apmu_tags_on_fork(void *data, struct task_struct *child, u64 clone_flags)
{
	struct apmu_tags *tags = data;

	WRITE_ONCE(tags->by_pid[child->pid], apmu_tag_of(tags, current));
}

static void apmu_tags_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			      struct linux_binprm *binprm)
{
	struct apmu_tags *tags = data;
	unsigned long flags;

	if (old_pid == task->pid)
		return;

	local_irq_save(flags);
	WRITE_ONCE(tags->by_pid[task->pid], READ_ONCE(tags->by_pid[old_pid]));
	tags->watch->switching(tags->watch, task, task);
	local_irq_restore(flags);
}

int apmu_tags_start(struct apmu_tags *tags, struct apmu_switch_watch *watch)
{
	u8 *by_pid;
	int err;

	if (tags->by_pid)
		return 0;

	by_pid = vzalloc(PID_MAX_LIMIT);
	if (!by_pid)
		return -ENOMEM;

	tags->watch = watch;
	/* A switch that sees the array sees its zeroes. */
	smp_store_release(&tags->by_pid, by_pid);
	err = apmu_probe_attach(&tags->fork, "task_newtask", apmu_tags_on_fork, tags);
	if (!err)
		err = apmu_probe_attach(&tags->exec, "sched_process_exec", apmu_tags_on_exec, tags);
	if (err)
		apmu_tags_stop(tags);

	return err;
}

void apmu_tags_stop(struct apmu_tags *tags)
{
	u8 *by_pid = tags->by_pid;

	if (!by_pid)
		return;

	apmu_probe_detach(&tags->fork);
	apmu_probe_detach(&tags->exec);
	apmu_probes_synchronize();
	WRITE_ONCE(tags->by_pid, NULL);
	synchronize_rcu();
	vfree(by_pid);
}

void apmu_tag_set(struct apmu_tags *tags, struct task_struct *task, u8 tag)
{
	/* The pid of a task that has been reaped may be another's by now. */
	if (!tags->by_pid || !pid_alive(task))
		return;

	WRITE_ONCE(tags->by_pid[task->pid], tag);
	/* Pairs with a wake-up's barriers: a task that is not queued yet will see its tag. */
	smp_mb();
	if (READ_ONCE(task->on_rq))
		apmu_switch_repeat(tags->watch, cpumask_of(task_cpu(task)));
}

static bool apmu_tags_replace_once(struct apmu_tags *tags, u8 from, u8 to)
{
	struct task_struct *process, *task;
	bool found = false;

	guard(rcu)();
	for_each_process_thread(process, task) {
		if (apmu_tag_of(tags, task) == from) {
			WRITE_ONCE(tags->by_pid[task->pid], to);
			found = true;
		}
	}

	return found;
}

void apmu_tags_replace(struct apmu_tags *tags, u8 from, u8 to)
{
	if (!tags->by_pid)
		return;

	/* A fork that is under way may still be copying the old tag. */
	while (apmu_tags_replace_once(tags, from, to))
		apmu_probes_synchronize();
	apmu_switch_repeat(tags->watch, cpu_online_mask);
}
