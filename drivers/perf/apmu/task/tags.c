// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tag for each task.
 *
 * A module cannot add to task_struct, and a fork cannot wait for memory here. So
 * the tags are one array with room for every pid, which a switch reads in one load.
 * A cgroup's tag is written there too, whenever a task is forked or changes cgroup.
 */
#include <linux/cgroup.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "task.h"

static u8 apmu_own_tag(const struct apmu_tags *tags, pid_t pid)
{
	return tags->by_pid[pid] & APMU_TAG_OF_CGROUP ? 0 : tags->by_pid[pid];
}

/* Returns whether the task's tag has changed. */
static bool apmu_tag_store(struct apmu_tags *tags, struct task_struct *task, u8 own)
{
	u8 before = apmu_tag_of(tags, task);

	lockdep_assert_held(&tags->lock);
	WRITE_ONCE(tags->by_pid[task->pid],
		   own ?: apmu_cgroup_tag_of(&tags->cgroups, task) | APMU_TAG_OF_CGROUP);

	return apmu_tag_of(tags, task) != before;
}

/* Gives @task the own tag of @pid, or for want of one the tag of its present cgroup. */
static bool apmu_tag_inherit(struct apmu_tags *tags, struct task_struct *task, pid_t pid)
{
	guard(raw_spinlock_irqsave)(&tags->lock);
	return apmu_tag_store(tags, task, apmu_own_tag(tags, pid));
}

/* Whether the CPU of @task must be told of its new tag. */
static bool apmu_tag_may_be_in_use(struct task_struct *task)
{
	/* Pairs with a wake-up's barriers: a task that is not queued yet will see its tag. */
	smp_mb();
	return READ_ONCE(task->on_rq);
}

/* Call it with interrupts off. */
static void apmu_tags_repeat_here(void *data)
{
	struct apmu_tags *tags = data;

	tags->watch->switching(tags->watch, current, current);
}

static void apmu_tags_on_fork(void *data, struct task_struct *child,
			      APMU_CLONE_FLAGS_TYPE clone_flags)
{
	apmu_tag_inherit(data, child, current->pid);
}

static void apmu_tags_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			      struct linux_binprm *binprm)
{
	unsigned long flags;

	if (old_pid == task->pid)
		return;

	local_irq_save(flags);
	/* The old pid has been free for a while. If it is another task's now, so is its tag. */
	scoped_guard(rcu)
		if (!find_pid_ns(old_pid, &init_pid_ns))
			apmu_tag_inherit(data, task, old_pid);
	apmu_tags_repeat_here(data);
	local_irq_restore(flags);
}

#ifdef CONFIG_CGROUPS
/* Interrupts may be off, so this cannot wait for another CPU. cgroup_mutex serialises it. */
static void apmu_tags_on_migrate(void *data, struct cgroup *cgroup, const char *path,
				 struct task_struct *task, bool all_threads)
{
	struct apmu_tags *tags = data;
	struct task_struct *thread;

	guard(rcu)();
	for_each_thread(task, thread) {
		if ((all_threads || thread == task) &&
		    apmu_tag_inherit(tags, thread, thread->pid) && apmu_tag_may_be_in_use(thread)) {
			unsigned int cpu = task_cpu(thread);

			smp_call_function_single_async(cpu, per_cpu_ptr(tags->repeats, cpu));
		}
	}
}

static int apmu_tags_follow_cgroups(struct apmu_tags *tags)
{
	return apmu_probe_attach(&tags->migrate, cgroup_attach_task, apmu_tags_on_migrate, tags);
}
#else
static int apmu_tags_follow_cgroups(struct apmu_tags *tags)
{
	return 0;
}
#endif

int apmu_tags_start(struct apmu_tags *tags, struct apmu_switch_watch *watch)
{
	unsigned int cpu;
	u8 *by_pid;
	int err;

	if (tags->by_pid)
		return 0;

	tags->repeats = alloc_percpu(call_single_data_t);
	by_pid = vzalloc(PID_MAX_LIMIT);
	if (!tags->repeats || !by_pid) {
		free_percpu(tags->repeats);
		vfree(by_pid);
		return -ENOMEM;
	}

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(tags->repeats, cpu), apmu_tags_repeat_here, tags);
	raw_spin_lock_init(&tags->lock);
	tags->cgroups.nr = 0;
	tags->watch = watch;
	/* A switch that sees the array sees its zeroes. */
	smp_store_release(&tags->by_pid, by_pid);

	err = apmu_probe_attach(&tags->fork, task_newtask, apmu_tags_on_fork, tags);
	if (!err)
		err = apmu_probe_attach(&tags->exec, sched_process_exec, apmu_tags_on_exec, tags);
	if (!err)
		err = apmu_tags_follow_cgroups(tags);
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
	apmu_probe_detach(&tags->migrate);
	apmu_probes_synchronize();
	/* Each CPU has then begun its last repeat, and the grace period waits for the end. */
	kick_all_cpus_sync();
	WRITE_ONCE(tags->by_pid, NULL);
	synchronize_rcu();
	free_percpu(tags->repeats);
	vfree(by_pid);
}

void apmu_tag_set(struct apmu_tags *tags, struct task_struct *task, u8 tag)
{
	/* The pid of a task that has been reaped may be another's by now. */
	if (!tags->by_pid || !pid_alive(task))
		return;

	scoped_guard(raw_spinlock_irq, &tags->lock)
		apmu_tag_store(tags, task, tag);
	if (apmu_tag_may_be_in_use(task))
		apmu_switch_repeat(tags->watch, cpumask_of(task_cpu(task)));
}

/* Turns the own tag @from into @to, and looks cgroups up afresh. Returns whether a tag changed. */
static bool apmu_tags_sweep(struct apmu_tags *tags, u8 from, u8 to)
{
	struct task_struct *process, *task;
	bool changed = false;

	guard(rcu)();
	for_each_process_thread(process, task) {
		u8 own;

		raw_spin_lock_irq(&tags->lock);
		own = apmu_own_tag(tags, task->pid);
		changed |= apmu_tag_store(tags, task, own == from ? to : own);
		raw_spin_unlock_irq(&tags->lock);
	}

	return changed;
}

void apmu_tags_replace(struct apmu_tags *tags, u8 from, u8 to)
{
	if (!tags->by_pid)
		return;

	scoped_guard(raw_spinlock_irq, &tags->lock)
		apmu_cgroup_tags_remove(&tags->cgroups, from);
	/* A fork that is under way may still be copying the old tag. */
	while (apmu_tags_sweep(tags, from, to))
		apmu_probes_synchronize();
	apmu_switch_repeat(tags->watch, cpu_online_mask);
}

void apmu_tags_set_cgroups(struct apmu_tags *tags, const struct apmu_cgroup_tags *cgroups)
{
	size_t size = offsetof(struct apmu_cgroup_tags, entries[cgroups->nr]);

	if (!tags->by_pid || !memcmp(&tags->cgroups, cgroups, size))
		return;

	scoped_guard(raw_spinlock_irq, &tags->lock)
		memcpy(&tags->cgroups, cgroups, size);
	if (apmu_tags_sweep(tags, 0, 0))
		apmu_switch_repeat(tags->watch, cpu_online_mask);
}
