// SPDX-License-Identifier: GPL-2.0-only
/* The file "tasks", which lists a group's threads and moves threads into it. */
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "internal.h"

void apmu_resctrl_tasks_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	struct task_struct *process, *thread;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		int id = apmu_budgets_task_group(access->apmu, thread);
		pid_t tid;

		if (id != access->id && apmu_control_of(access->setup, id) != access->id)
			continue;

		/* A thread outside the reader's pid namespace has no number there. */
		tid = task_pid_vnr(thread);
		if (tid)
			seq_buf_printf(out, "%d\n", tid);
	}
	rcu_read_unlock();
}

/* resctrl's rule: root may move any task, and other users only their own. */
static bool may_move(struct task_struct *task)
{
	kuid_t mover = current_euid();
	const struct cred *owner;
	bool allowed;

	rcu_read_lock();
	owner = __task_cred(task);
	allowed = uid_eq(mover, GLOBAL_ROOT_UID) || uid_eq(mover, owner->uid) ||
		  uid_eq(mover, owner->suid);
	rcu_read_unlock();

	return allowed;
}

/* Leaves a reference in @task whenever it finds one. */
static int find_task(struct apmu_resctrl_access *access, const char *word,
		     struct task_struct **task)
{
	int control = apmu_control_of(access->setup, access->id);
	pid_t tid;

	if (kstrtoint(word, 10, &tid) || tid < 0)
		return apmu_refuse(access->why, -EINVAL, "'%.32s' is not a task's id.", word);

	rcu_read_lock();
	*task = get_pid_task(tid ? find_vpid(tid) : task_pid(current), PIDTYPE_PID);
	rcu_read_unlock();
	if (!*task)
		return apmu_refuse(access->why, -ESRCH, "There is no task %d.", tid);
	if (!may_move(*task))
		return apmu_refuse(access->why, -EPERM, "Task %d belongs to another user.", tid);
	if (control != access->id &&
	    control != apmu_control_of(access->setup, apmu_budgets_task_group(access->apmu, *task)))
		return apmu_refuse(access->why, -EINVAL,
				   "Task %d is not in '%.64s': move it there before monitoring it.",
				   tid, access->setup->groups[control].name);

	return 0;
}

/* Every task is checked before any is moved. */
int apmu_resctrl_tasks_write(struct apmu_resctrl_access *access, char *text)
{
	struct task_struct **tasks = kvcalloc(strlen(text) / 2 + 1, sizeof(*tasks),
					      GFP_KERNEL_ACCOUNT);
	int nr = 0, err = 0;
	char *word;

	if (!tasks)
		return -ENOMEM;

	while (!err && (word = strsep(&text, ", \t\r\n")))
		if (*word)
			err = find_task(access, word, &tasks[nr++]);
	if (!nr)
		err = apmu_refuse(access->why, -EINVAL, "No task's id is given.");

	for (int i = 0; i < nr; i++) {
		if (!err)
			err = apmu_budgets_move_task(access->apmu, tasks[i], access->id,
						     access->why);
		if (tasks[i])
			put_task_struct(tasks[i]);
	}
	kvfree(tasks);

	return err;
}
