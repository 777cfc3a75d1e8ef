// SPDX-License-Identifier: GPL-2.0-only
/*
 * Marks: task works that make a task wait on its way back to user space.
 *
 * task_work_add() and task_work_cancel() are not exported, so this keeps to their
 * rules by itself: add with cmpxchg, and remove only under the task's pi_lock.
 * Marks are made in interrupts and task switches, so they come from a fixed pool.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "internal.h"

/* A task keeps its mark while it sleeps in a system call, but not while it is held. */
#define APMU_NR_MARKS	4096
#define APMU_MANY_MARKS	(3 * APMU_NR_MARKS / 4)

struct apmu_mark {
	struct callback_head work;
	struct apmu_stall *stall;
	struct task_struct *task;
};

static void apmu_mark_free(struct apmu_marks *marks, struct apmu_mark *mark)
{
	guard(raw_spinlock_irqsave)(&marks->lock);
	WRITE_ONCE(mark->task, NULL);
	mark->work.next = marks->free;
	marks->free = &mark->work;
}

static void apmu_mark_run(struct callback_head *work)
{
	struct apmu_mark *mark = container_of(work, struct apmu_mark, work);
	struct apmu_stall *stall = mark->stall;

	apmu_mark_free(&stall->marks, mark);
	if (!(current->flags & PF_EXITING))
		stall->marks.wait(stall);
	atomic_dec(&stall->marks.in_use);
}

/* Compares addresses only: another CPU may cancel and free a work that is not ours. */
static bool apmu_is_mark(struct apmu_marks *marks, struct callback_head *work)
{
	return (unsigned long)work - (unsigned long)marks->pool <
	       APMU_NR_MARKS * sizeof(*marks->pool);
}

bool apmu_mark(struct apmu_stall *stall, struct task_struct *task)
{
	struct callback_head *work, *first = READ_ONCE(task->task_works);
	struct apmu_marks *marks = &stall->marks;

	lockdep_assert_irqs_disabled();
	/* These never return to user space, and io_uring's threads run works under a mutex. */
	if (task->flags & (PF_KTHREAD | PF_EXITING | PF_IO_WORKER))
		return false;
	if (apmu_is_mark(marks, first))
		return true;

	guard(raw_spinlock)(&marks->lock);
	work = marks->free;
	if (!work)
		return false;

	marks->free = work->next;
	if (atomic_inc_return(&marks->in_use) >= APMU_MANY_MARKS)
		irq_work_queue(&marks->ran_low);
	WRITE_ONCE(container_of(work, struct apmu_mark, work)->task, task);
	do {
		work->next = first;
	} while (!try_cmpxchg(&task->task_works, &first, work));
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);

	return true;
}

/* Fails if @task has taken its works off the list, to run them. */
static bool apmu_mark_cancel(struct apmu_mark *mark, struct task_struct *task)
{
	struct callback_head **link = &task->task_works, *work;

	guard(raw_spinlock_irqsave)(&task->pi_lock);
	while ((work = READ_ONCE(*link)) && work != &mark->work)
		link = &work->next;

	return work && cmpxchg(link, work, work->next) == work;
}

static void apmu_mark_withdraw(struct apmu_marks *marks, struct apmu_mark *mark,
			       struct task_struct *task)
{
	if (apmu_mark_cancel(mark, task)) {
		apmu_mark_free(marks, mark);
		atomic_dec(&marks->in_use);
	}
}

void apmu_unmark_current(struct apmu_stall *stall)
{
	struct callback_head *work = READ_ONCE(current->task_works);
	struct apmu_mark *mark = container_of(work, struct apmu_mark, work);

	lockdep_assert_irqs_disabled();
	if (apmu_is_mark(&stall->marks, work))
		apmu_mark_withdraw(&stall->marks, mark, current);
}

static void apmu_marks_withdraw(struct apmu_marks *marks, bool from_all)
{
	for (struct apmu_mark *mark = marks->pool; mark < marks->pool + APMU_NR_MARKS; mark++) {
		struct task_struct *task;

		/* A task runs its marks before it exits, and is freed by RCU. */
		guard(rcu)();
		task = READ_ONCE(mark->task);
		if (task && (from_all || !task_is_running(task)))
			apmu_mark_withdraw(marks, mark, task);
	}
}

/* A task that sleeps is marked again when it next runs, if that is still needed. */
static void apmu_marks_reclaim(struct work_struct *work)
{
	apmu_marks_withdraw(container_of(work, struct apmu_marks, reclaim), false);
}

static void apmu_marks_ran_low(struct irq_work *work)
{
	queue_work(system_dfl_wq, &container_of(work, struct apmu_marks, ran_low)->reclaim);
}

void apmu_marks_drain(struct apmu_stall *stall)
{
	struct apmu_marks *marks = &stall->marks;

	while (atomic_read(&marks->in_use)) {
		apmu_marks_withdraw(marks, true);
		msleep(20);
	}
	irq_work_sync(&marks->ran_low);
	cancel_work_sync(&marks->reclaim);

	/* The last task may still be returning from apmu_mark_run(). */
	synchronize_rcu_tasks();
}

static void apmu_marks_exit(void *pool)
{
	kvfree(pool);
}

int apmu_marks_init(struct apmu_stall *stall, void (*wait)(struct apmu_stall *stall))
{
	struct apmu_marks *marks = &stall->marks;

	marks->pool = kvcalloc(APMU_NR_MARKS, sizeof(*marks->pool), GFP_KERNEL);
	if (!marks->pool)
		return -ENOMEM;

	marks->wait = wait;
	init_irq_work(&marks->ran_low, apmu_marks_ran_low);
	INIT_WORK(&marks->reclaim, apmu_marks_reclaim);
	raw_spin_lock_init(&marks->lock);
	for (struct apmu_mark *mark = marks->pool; mark < marks->pool + APMU_NR_MARKS; mark++) {
		mark->work.func = apmu_mark_run;
		mark->work.next = marks->free;
		mark->stall = stall;
		marks->free = &mark->work;
	}

	return devm_add_action_or_reset(stall->apmu->dev, apmu_marks_exit, marks->pool);
}
