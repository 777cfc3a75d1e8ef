// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a policy's events count on each CPU when they follow one thread, and the
 * parts of the cores' event units that this takes. The milestones stay set on
 * every CPU: other tasks' hits find no counter.
 */
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "refuse.h"
#include "thread_events.h"

static_assert(APMU_MAX_MILESTONES == APMU_EVU_NR_MILESTONES);

static void apmu_thread_switched(struct apmu_thread_watch *watch, bool running)
{
	struct apmu_thread_events *thread = container_of(watch, struct apmu_thread_events, watch);

	guard(raw_spinlock)(&thread->lock);
	apmu_thread_move_counters(thread, running ? smp_processor_id() : APMU_NO_CPU);
}

static void apmu_thread_set_counting(struct apmu_thread_events *thread, bool counting)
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

static int apmu_thread_follow(struct apmu_thread_events *thread, const struct apmu_task *request,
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

static int apmu_thread_set_milestones(struct apmu_thread_events *thread,
				      const struct apmu_task *task, char *why)
{
	if (task->nr_milestones > APMU_MAX_MILESTONES)
		return apmu_refuse(why, -E2BIG, "A core has %d milestones, not %u.",
				   APMU_MAX_MILESTONES, task->nr_milestones);

	if (task->flags & APMU_TASK_THREADS && !task->nr_milestones)
		return apmu_refuse(why, -EINVAL, "Following all threads takes a milestone.");

	thread->nr_milestones = task->nr_milestones;
	for (unsigned int m = 0; m < APMU_MAX_MILESTONES; m++) {
		bool used = m < task->nr_milestones;

		if (used && task->milestones[m] % 2)
			return apmu_refuse(why, -EINVAL, "Milestone %u is at an odd address.", m);
		thread->milestones[m] = used ? task->milestones[m] : APMU_MILESTONE_OFF;
	}
	return 0;
}

struct apmu_thread_events *apmu_thread_events_create(struct apmu *apmu,
						     const struct apmu_task *task, char *why)
{
	struct apmu_thread_events *thread;
	int err;

	if (task->flags & ~APMU_TASK_THREADS ||
	    memchr_inv(task->reserved, 0, sizeof(task->reserved)))
		return ERR_PTR(apmu_refuse(why, -EINVAL,
					   "The task sets an unknown flag or a reserved field."));

	thread = kzalloc(struct_size(thread, on, nr_cpu_ids), GFP_KERNEL);
	if (!thread)
		return ERR_PTR(-ENOMEM);

	thread->apmu = apmu;
	thread->turns.entry_event = -1;
	thread->turns.exit_event = -1;
	err = apmu_thread_set_milestones(thread, task, why);
	if (!err)
		err = apmu_thread_follow(thread, task, why);
	if (err) {
		kfree(thread);
		return ERR_PTR(err);
	}
	return thread;
}

void apmu_thread_events_destroy(struct apmu_thread_events *thread)
{
	if (!thread)
		return;

	apmu_turns_stop(thread);
	apmu_thread_watch_stop(&thread->watch);
	kfree(thread);
}

static const char *apmu_thread_decode_on(struct apmu_thread_events *thread,
					 const struct apmu_event_config *config, unsigned int cpu,
					 struct apmu_selector *selector)
{
	const struct apmu_unit *evu = thread->apmu->cores[cpu].evu;
	u8 id = FIELD_GET(APMU_PERF_EVENT, config->config);
	unsigned int first = id / APMU_MAX_MILESTONES % APMU_MAX_MILESTONES;
	unsigned int last = id % APMU_MAX_MILESTONES;

	if (config->config != APMU_PERF_CONFIG(id) || config->config1 || config->config2 ||
	    (id != APMU_EVENT_TASK_AWAY && id != APMU_EVENT_MILESTONES(first, last)))
		return apmu_event_decode_on(thread->apmu, config, cpu, selector);

	if (id == APMU_EVENT_TASK_AWAY) {
		thread->away_events |= BIT(thread->nr_events);
		return NULL;
	}
	if (first > last || last >= thread->nr_milestones)
		return "there are no such milestones";
	if (!evu || !(evu->codes & BIT(APMU_EVU_CODE_MILESTONE)))
		return "not every CPU has milestones";

	if (first)
		thread->turns.exit_event = thread->nr_events;
	else if (!last)
		thread->turns.entry_event = thread->nr_events;
	*selector = apmu_milestone_selector(evu, first, last);
	return NULL;
}

const char *apmu_thread_events_decode(struct apmu_thread_events *thread,
				      const struct apmu_event_config *config,
				      struct apmu_event *event)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct apmu_selector *selector = &thread->on[cpu].selectors[thread->nr_events];
		const char *refusal = apmu_thread_decode_on(thread, config, cpu, selector);

		if (refusal)
			return refusal;
		event->is_max = apmu_info_is_max(selector->info);
	}

	event->nr = 1;
	event->selectors[0] = (struct apmu_selector){};
	thread->claims[thread->nr_events++] = &event->claims[0];
	return NULL;
}

const struct apmu_selector *apmu_thread_events_selector(const struct apmu_thread_events *thread,
							unsigned int event)
{
	return &thread->on[0].selectors[event];
}

/* A switch cannot fail, so all that the thread could need on @cpu is held from the start. */
static int apmu_thread_reserve_evu(struct apmu_thread_events *thread, unsigned int cpu, char *why)
{
	struct apmu_unit *evu = thread->apmu->cores[cpu].evu;
	struct apmu_thread_cpu *on = &thread->on[cpu];

	if (thread->nr_milestones && evu) {
		if (apmu_milestones_get(evu))
			return apmu_refuse(why, -EBUSY, "Another policy is using the milestones.");
		on->has_milestones = true;
		apmu_milestones_set(evu, thread->milestones);
	}

	for (unsigned int i = 0; i < thread->nr_events; i++) {
		int slot;

		if (!on->selectors[i].evu_code)
			continue;

		slot = apmu_slot_reserve(thread->apmu, evu, on->selectors[i].evu_code);
		if (slot < 0)
			return apmu_refuse(why, slot,
					   "CPU %u's event unit has too few of its %d slots free.",
					   cpu, APMU_EVU_NR_SLOTS);
		if (__test_and_set_bit(slot, &on->slots))
			apmu_slot_unreserve(thread->apmu, evu, slot);
	}
	return 0;
}

static int apmu_thread_count_hits(struct apmu_thread_events *thread, unsigned int cpu, char *why)
{
	struct apmu_unit *evu = thread->apmu->cores[cpu].evu;
	struct apmu_selector selector;
	int err;

	if (!thread->turns.member || !evu)
		return 0;

	selector = apmu_milestone_selector(evu, 0, 0);
	err = apmu_counter_get(thread->apmu, &thread->on[cpu].hits, &selector, 0, "threads");

	return err ? apmu_refuse(why, -EBUSY,
				 "Following all threads takes a counter for each CPU.") :
		     0;
}

static void apmu_thread_unreserve_evu(struct apmu_thread_events *thread, unsigned int cpu)
{
	struct apmu_unit *evu = thread->apmu->cores[cpu].evu;
	struct apmu_thread_cpu *on = &thread->on[cpu];
	unsigned int slot;

	apmu_counter_put(&on->hits);
	for_each_set_bit(slot, &on->slots, APMU_EVU_NR_SLOTS)
		apmu_slot_unreserve(thread->apmu, evu, slot);
	if (on->has_milestones)
		apmu_milestones_put(evu);
	on->slots = 0;
	on->has_milestones = false;
}

int apmu_thread_events_start(struct apmu_thread_events *thread, char *why)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int err = apmu_thread_reserve_evu(thread, cpu, why) ?:
			  apmu_thread_count_hits(thread, cpu, why);

		if (err) {
			apmu_thread_events_stop(thread);
			return err;
		}
	}

	apmu_thread_set_counting(thread, true);
	return 0;
}

void apmu_thread_events_stop(struct apmu_thread_events *thread)
{
	unsigned int cpu;

	if (!thread)
		return;

	apmu_thread_set_counting(thread, false);
	for_each_possible_cpu(cpu)
		apmu_thread_unreserve_evu(thread, cpu);
}
