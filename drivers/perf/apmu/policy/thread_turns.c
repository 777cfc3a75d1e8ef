// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following every thread of a process. The policy's counters can follow only one thread
 * at a time, the holder. Its time with them is a turn, and the other running threads are
 * its rivals.
 *
 * A call runs from milestone 0 to any other milestone. The holder keeps the counters until
 * its call ends, and then they go to a rival that is making calls. Another counter on each
 * CPU counts the calls that begin there, so the total includes those that were not measured.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include <trace/events/sched.h>

#include "thread_events.h"

#define APMU_REVIEW_NS	(4 * NSEC_PER_MSEC)
#define APMU_TURN_MS	20

#define to_thread(pointer, member) container_of(pointer, struct apmu_thread_events, turns.member)

static void apmu_count_hits(struct apmu_thread_events *thread, unsigned int cpu)
{
	struct apmu_thread_cpu *on = &thread->on[cpu];
	u32 count, hits;

	if (!on->hits.apmu)
		return;

	count = apmu_counter_read(&on->hits);
	hits = on->task && thread->counting ? (count - on->last_hits) & APMU_COUNT_VALUE : 0;
	on->last_hits = count;
	on->recent_hits += hits;
	thread->turns.hits += hits;
}

void apmu_turns_settle(struct apmu_thread_events *thread)
{
	unsigned int cpu;

	lockdep_assert_held(&thread->lock);
	for_each_possible_cpu(cpu)
		apmu_count_hits(thread, cpu);
}

static u32 apmu_event_count(struct apmu_thread_events *thread, int event)
{
	return event < 0 ? 0 : apmu_counter_read(thread->claims[event]);
}

static u32 apmu_entries_in_turn(struct apmu_thread_events *thread)
{
	return (apmu_event_count(thread, thread->turns.entry_event) - thread->turns.entries) &
	       APMU_COUNT_VALUE;
}

static u32 apmu_exits_in_turn(struct apmu_thread_events *thread)
{
	return (apmu_event_count(thread, thread->turns.exit_event) - thread->turns.exits) &
	       APMU_COUNT_VALUE;
}

static bool apmu_holder_is_in_call(struct apmu_thread_events *thread)
{
	return thread->turns.holder && thread->turns.exit_event >= 0 &&
	       apmu_entries_in_turn(thread) > apmu_exits_in_turn(thread);
}

static void apmu_begin_turn(struct apmu_thread_events *thread, unsigned int cpu)
{
	struct apmu_turns *turns = &thread->turns;

	turns->holder = thread->on[cpu].task;
	turns->since = jiffies;
	turns->entries = apmu_event_count(thread, turns->entry_event);
	turns->exits = apmu_event_count(thread, turns->exit_event);
	turns->nr++;
	apmu_thread_pass_counters(thread, cpu);
}

/* The CPU of another thread that is running, and if possible of one that is making calls. */
static int apmu_next_rival(struct apmu_thread_events *thread)
{
	int best = APMU_NO_CPU;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		/* From the holder on, so that equals get their turns. */
		unsigned int next = (cpu + thread->selected_cpu + 1) % nr_cpu_ids;
		const struct apmu_thread_cpu *on = &thread->on[next];

		if (on->task && on->task != thread->turns.holder &&
		    (best == APMU_NO_CPU || (on->recent_hits && !thread->on[best].recent_hits)))
			best = next;
	}

	return best;
}

void apmu_turns_begin(struct apmu_thread_events *thread)
{
	int rival = apmu_next_rival(thread);

	if (thread->cpu == APMU_NO_CPU && rival != APMU_NO_CPU)
		apmu_begin_turn(thread, rival);
}

static void apmu_switch_out(struct apmu_thread_events *thread, unsigned int cpu,
			    const struct task_struct *prev)
{
	int rival;

	if (thread->counting)
		apmu_count_hits(thread, cpu);
	thread->on[cpu].task = NULL;
	if (prev != thread->turns.holder)
		return;

	apmu_thread_move_counters(thread, APMU_NO_CPU);
	if (prev->flags & PF_EXITING)
		thread->turns.holder = NULL;
	rival = apmu_next_rival(thread);
	if (thread->counting && rival != APMU_NO_CPU && !apmu_holder_is_in_call(thread))
		apmu_begin_turn(thread, rival);
}

static void apmu_switch_in(struct apmu_thread_events *thread, unsigned int cpu,
			   const struct task_struct *next)
{
	struct apmu_turns *turns = &thread->turns;

	if (thread->counting)
		apmu_count_hits(thread, cpu);
	thread->on[cpu].task = next;
	thread->on[cpu].recent_hits = 0;

	if (next == turns->holder)
		apmu_thread_move_counters(thread, cpu);
	else if (thread->counting && (thread->cpu == APMU_NO_CPU ? !apmu_holder_is_in_call(thread) :
								   !apmu_entries_in_turn(thread)))
		apmu_begin_turn(thread, cpu);

	if (!turns->reviewing && apmu_next_rival(thread) != APMU_NO_CPU) {
		turns->reviewing = true;
		irq_work_queue(&turns->start_reviews);
	}
}

static void apmu_turns_switching(struct apmu_switch_watch *watch, struct task_struct *prev,
				 struct task_struct *next)
{
	struct apmu_thread_events *thread = to_thread(watch, switches);
	/* One that is exiting makes no more calls, and a new turn would forget its open one. */
	bool enters = same_thread_group(next, thread->turns.member) && !(next->flags & PF_EXITING);
	unsigned int cpu = smp_processor_id();

	if (!enters && !thread->on[cpu].task)
		return;

	guard(raw_spinlock)(&thread->lock);
	if (thread->on[cpu].task)
		apmu_switch_out(thread, cpu, prev);
	if (enters && !thread->turns.has_ended)
		apmu_switch_in(thread, cpu, next);
}

/* The milestones mean nothing in a new program. Every other thread is gone by now. */
static void apmu_turns_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			       struct linux_binprm *binprm)
{
	struct apmu_thread_events *thread = data;

	if (!same_thread_group(task, thread->turns.member))
		return;

	guard(raw_spinlock_irqsave)(&thread->lock);
	thread->turns.has_ended = true;
	apmu_switch_out(thread, smp_processor_id(), task);
}

static bool apmu_turn_is_over(struct apmu_thread_events *thread)
{
	bool makes_calls = thread->cpu != APMU_NO_CPU && thread->on[thread->cpu].recent_hits;

	if (!makes_calls && !apmu_holder_is_in_call(thread))
		return true;

	/* A call is cut off only once a whole one has been seen, so long calls are measured too. */
	return time_after(jiffies, thread->turns.since + msecs_to_jiffies(APMU_TURN_MS)) &&
	       (thread->turns.exit_event < 0 ||
		(apmu_entries_in_turn(thread) > 1 && apmu_exits_in_turn(thread) > 1));
}

static void apmu_review_turn(struct apmu_chore *chore)
{
	struct apmu_thread_events *thread = to_thread(chore, review);
	unsigned int cpu;
	int rival;

	scoped_guard(raw_spinlock, &thread->lock) {
		if (thread->counting)
			apmu_turns_settle(thread);
		rival = apmu_next_rival(thread);
		thread->turns.reviewing = rival != APMU_NO_CPU;
		if (!thread->turns.reviewing)
			return;

		if (thread->counting && thread->on[rival].recent_hits && apmu_turn_is_over(thread))
			apmu_begin_turn(thread, rival);
		for_each_possible_cpu(cpu)
			thread->on[cpu].recent_hits = 0;
	}
	apmu_chore_schedule(chore, APMU_REVIEW_NS);
}

static void apmu_start_reviews(struct irq_work *work)
{
	apmu_chore_schedule(&to_thread(work, start_reviews)->turns.review, APMU_REVIEW_NS);
}

int apmu_turns_start(struct apmu_thread_events *thread, struct task_struct *task)
{
	struct apmu_turns *turns = &thread->turns;
	int err;

	turns->member = get_task_struct(task);
	turns->holder = task;
	turns->switches.switching = apmu_turns_switching;
	turns->start_reviews = IRQ_WORK_INIT_HARD(apmu_start_reviews);
	apmu_chore_init(thread->apmu, &turns->review, apmu_review_turn);

	err = apmu_probe_attach(&turns->exec, sched_process_exec, apmu_turns_on_exec, thread) ?:
	      apmu_switch_watch_start(&turns->switches);
	if (err)
		apmu_turns_stop(thread);
	else
		apmu_switch_repeat(&turns->switches, cpu_online_mask);

	return err;
}

void apmu_turns_stop(struct apmu_thread_events *thread)
{
	struct apmu_turns *turns = &thread->turns;

	if (!turns->member)
		return;

	apmu_probe_detach(&turns->exec);
	apmu_probe_detach(&turns->switches.probe);
	apmu_probes_synchronize();
	irq_work_sync(&turns->start_reviews);
	apmu_chore_cancel(&turns->review);
	put_task_struct(turns->member);
	turns->member = NULL;
}

void apmu_turns_report(struct apmu_thread_events *thread, struct apmu_policy_status *status)
{
	guard(raw_spinlock_irq)(&thread->lock);
	if (thread->counting)
		apmu_turns_settle(thread);
	status->thread_hits = thread->turns.hits;
	status->thread_turns = thread->turns.nr;
}
