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

static void apmu_thread_update_counters(struct apmu_thread_events *thread, u32 away_flag)
{
	int cpu = thread->cpu;

	lockdep_assert_held(&thread->lock);
	if (!thread->counting)
		return;

	/* First, so that the policy hears of a new thread before it sees that one's hits. */
	for (unsigned int i = 0; i < thread->nr_events && cpu != APMU_NO_CPU; i++)
		if (thread->away_events & BIT(i))
			apmu_doorbell_write(thread->claims[i],
					    (thread->away & APMU_COUNT_VALUE) | away_flag);

	/* The thread may be running, so the first event, a call's entry, counts least long. */
	for (unsigned int step = 0; step < thread->nr_events; step++) {
		unsigned int i = cpu == APMU_NO_CPU ? step : thread->nr_events - 1 - step;
		struct apmu_claim *claim = thread->claims[i];

		if (thread->away_events & BIT(i))
			continue;
		if (cpu == APMU_NO_CPU)
			apmu_counter_pause(claim);
		else if (cpu == thread->selected_cpu)
			apmu_counter_resume(claim);
		else
			WARN_ON_ONCE(apmu_counter_select(claim, &thread->on[cpu].selectors[i]));
	}
	if (cpu != APMU_NO_CPU)
		thread->selected_cpu = cpu;
}

void apmu_thread_move_counters(struct apmu_thread_events *thread, int cpu)
{
	if (cpu != APMU_NO_CPU)
		thread->away += apmu_timer_now(thread->apmu) - thread->left;
	thread->cpu = cpu;
	apmu_thread_update_counters(thread, 0);
	if (cpu == APMU_NO_CPU)
		thread->left = apmu_timer_now(thread->apmu);
}

void apmu_thread_pass_counters(struct apmu_thread_events *thread, int cpu)
{
	apmu_thread_move_counters(thread, APMU_NO_CPU);
	thread->cpu = cpu;
	apmu_thread_update_counters(thread, APMU_COUNT_PENDING);
}

static void apmu_thread_switched(struct apmu_thread_watch *watch, bool running)
{
	struct apmu_thread_events *thread = container_of(watch, struct apmu_thread_events, watch);

	guard(raw_spinlock)(&thread->lock);
	apmu_thread_move_counters(thread, running ? smp_processor_id() : APMU_NO_CPU);
}

void apmu_thread_set_counting(struct apmu_thread_events *thread, bool counting)
{
	raw_spin_lock_irq(&thread->lock);
	apmu_turns_settle(thread);
	thread->counting = counting;
	thread->away = 0;
	thread->left = apmu_timer_now(thread->apmu);
	apmu_thread_update_counters(thread, 0);
	if (counting)
		apmu_turns_begin(thread);
	raw_spin_unlock_irq(&thread->lock);
}

int apmu_thread_follow(struct apmu_thread_events *thread, const struct apmu_task *request,
		       char *why)
{
	pid_t tid = request->tid;
	struct pid *pid = find_get_pid(tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int err = -ESRCH;

	put_pid(pid);
	if (!task)
		return apmu_refuse(why, err, "There is no thread %d to follow.", tid);

	raw_spin_lock_init(&thread->lock);
	thread->cpu = APMU_NO_CPU;
	thread->selected_cpu = APMU_NO_CPU;
	thread->watch.running = apmu_thread_switched;
	if (!(task->flags & PF_EXITING))
		err = request->flags & APMU_TASK_THREADS ? apmu_turns_start(thread, task) :
		      apmu_thread_watch_start(&thread->watch, task);
	put_task_struct(task);

	return err ? apmu_refuse(why, err, "Thread %d cannot be followed.", tid) : 0;
}
