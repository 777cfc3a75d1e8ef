// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving a policy's counters with one thread. No packet says which task caused it
 * (S6), so each event has a counter of its own, which selects the thread's CPU
 * while the thread runs and nothing otherwise.
 */
#include <linux/pid.h>
#include <linux/sched/task.h>

#include "refuse.h"
#include "thread_events.h"

#define NO_CPU	(-1)

static void apmu_thread_update_counters(struct apmu_thread_events *thread)
{
	int cpu = thread->cpu;

	lockdep_assert_held(&thread->lock);
	if (!thread->counting)
		return;

	for (unsigned int i = 0; i < thread->nr_events; i++) {
		struct apmu_claim *claim = thread->claims[i];

		if (cpu == NO_CPU)
			apmu_counter_pause(claim);
		else if (thread->away_events & BIT(i))
			apmu_doorbell_write(claim, thread->away & APMU_COUNT_VALUE);
		else if (cpu == thread->selected_cpu)
			apmu_counter_resume(claim);
		else
			WARN_ON_ONCE(apmu_counter_select(claim, &thread->on[cpu].selectors[i]));
	}
	if (cpu != NO_CPU)
		thread->selected_cpu = cpu;
}

static void apmu_thread_switched(struct apmu_thread_watch *watch, bool running)
{
	struct apmu_thread_events *thread = container_of(watch, struct apmu_thread_events, watch);

	raw_spin_lock(&thread->lock);
	if (running)
		thread->away += apmu_timer_now(thread->apmu) - thread->left;
	thread->cpu = running ? smp_processor_id() : NO_CPU;
	apmu_thread_update_counters(thread);
	if (!running)
		thread->left = apmu_timer_now(thread->apmu);
	raw_spin_unlock(&thread->lock);
}

void apmu_thread_set_counting(struct apmu_thread_events *thread, bool counting)
{
	raw_spin_lock_irq(&thread->lock);
	thread->counting = counting;
	thread->away = 0;
	thread->left = apmu_timer_now(thread->apmu);
	apmu_thread_update_counters(thread);
	raw_spin_unlock_irq(&thread->lock);
}

int apmu_thread_follow(struct apmu_thread_events *thread, pid_t tid, char *why)
{
	struct pid *pid = find_get_pid(tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int err = -ESRCH;

	put_pid(pid);
	if (!task)
		return apmu_refuse(why, err, "There is no thread %d to follow.", tid);

	raw_spin_lock_init(&thread->lock);
	thread->cpu = NO_CPU;
	thread->selected_cpu = NO_CPU;
	thread->watch.running = apmu_thread_switched;
	if (!(task->flags & PF_EXITING))
		err = apmu_thread_watch_start(&thread->watch, task);
	put_task_struct(task);

	return err ? apmu_refuse(why, err, "Thread %d cannot be followed.", tid) : 0;
}
