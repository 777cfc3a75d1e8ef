// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following the critical tasks: which of them are in a job, and what foretells their next.
 *
 * A job's beginning is on the task's way to its work. So it does the least that it can, and
 * all learning waits for the job's end.
 */
#include <linux/device.h>
#include <linux/sched/deadline.h>
#include <linux/sched/task_stack.h>

#include <asm/syscall.h>

#include "jobs.h"
#include "stall/stall.h"
#include "stall/trace.h"

/* The timer that a critical task, or its sender, has last started on this CPU. */
struct apmu_own_timer {
	const struct task_struct *task;
	ktime_t expires;
};

static DEFINE_PER_CPU(struct apmu_own_timer, apmu_own_timer);

static struct apmu_jobs *to_jobs(struct apmu_runnable_watch *watch)
{
	return container_of(watch, struct apmu_jobs, watch);
}

/*
 * The kernel's threads have no deadline, and RCU's wake at nearly every tick. Those above the
 * lowest real-time priority may be a job's interrupt threads.
 */
static bool apmu_is_background(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD && task->normal_prio >= MAX_RT_PRIO - 2;
}

static bool apmu_is_critical(struct apmu_jobs *jobs, const struct task_struct *task,
			     unsigned int cpu)
{
	u64 tag = BIT_ULL(apmu_tag_of(jobs->tags, task));

	if (READ_ONCE(jobs->rules.own_tags) & tag)
		return READ_ONCE(jobs->rules.tags) & tag;

	/* No tracepoint would tell of the last switch of a CPU that is going offline. */
	return READ_ONCE(jobs->rules.cpus) & BIT(cpu) && !apmu_is_background(task) &&
	       cpu_active(cpu);
}

/* Without the lock this is a hint, which the task's next wake-up or switch makes good. */
static struct apmu_critical_task *apmu_find_job(struct apmu_jobs *jobs,
						const struct task_struct *task)
{
	for (int i = READ_ONCE(jobs->nr) - 1; i >= 0; i--)
		if (READ_ONCE(jobs->runnable[i].task) == task)
			return &jobs->runnable[i];

	return NULL;
}

static void apmu_begin_job(struct apmu_jobs *jobs, const struct task_struct *task,
			   const struct task_struct *sender, enum apmu_how_runnable how)
{
	const struct apmu_members *members = apmu_stall_members(jobs->apmu);
	u8 group = members->account_of_tag[apmu_tag_of(jobs->tags, task)] ?:
		   members->account_of_cpu[task_cpu(task)];
	struct apmu_critical_task *job = &jobs->runnable[jobs->nr];
	u64 now = apmu_timer_read(jobs->apmu);
	const struct apmu_wake_up wake_up = {
		.at = now,
		.group = group,
		.is_seen = how != APMU_FOUND_RUNNABLE,
		.was_foreseen = jobs->from && jobs->from <= now && !jobs->is_look,
	};

	*job = (struct apmu_critical_task){
		.task = task,
		.sender = sender,
		.pid = task->pid,
		.release = now,
		.cpu = task_cpu(task),
		.sender_cpu = smp_processor_id(),
		.group = group,
		.prio = task->flags & PF_KTHREAD ? MAX_RT_PRIO : task->normal_prio,
		.was_foreseen = wake_up.was_foreseen,
	};
	WRITE_ONCE(jobs->nr, jobs->nr + 1);
	if (sender)
		WRITE_ONCE(jobs->sender, sender);

	apmu_record_wake_up(&jobs->recorder, task, wake_up,
			    how == APMU_WOKEN_BY_CURRENT ? current : NULL);
	apmu_plan_for_new_job(jobs, job);
	if (jobs->nr == 1)
		trace_apmu_critical(true);
}

/* Moves @task's entry, or a new one, to the front. With @forget, removes it instead. */
static struct apmu_sleeping_task *apmu_recall(struct apmu_jobs *jobs,
					      const struct task_struct *task, bool forget)
{
	struct apmu_sleeping_task *all = jobs->sleeping, entry = {};
	int i = 0;

	while (i < APMU_MOST_FORECASTS - 1 && all[i].known.task && all[i].known.task != task)
		i++;
	if (all[i].known.task == task)
		entry = all[i];

	if (!forget) {
		memmove(all + 1, all, i * sizeof(*all));
		all[0] = entry;
	} else if (entry.known.task) {
		memmove(all + i, all + i + 1, (APMU_MOST_FORECASTS - 1 - i) * sizeof(*all));
		all[APMU_MOST_FORECASTS - 1] = (struct apmu_sleeping_task){};
	}

	return all;
}

/* A task that is more urgent than any real-time critical task is never held for it. */
static void apmu_update_urgency(struct apmu_jobs *jobs)
{
	int least = INT_MIN;

	for (int i = 0; i < APMU_MOST_FORECASTS && jobs->sleeping[i].known.task; i++)
		if (jobs->sleeping[i].known.prio < MAX_RT_PRIO)
			least = max_t(int, least, jobs->sleeping[i].known.prio);

	apmu_stall_set_urgent(jobs->apmu, least == INT_MIN ? MAX_RT_PRIO - 1 : least);
}

/* A timer that runs on ticks fires up to a tick after it expires, so it foretells too little. */
static u64 apmu_take_timer(struct apmu_jobs *jobs, const struct task_struct *task, unsigned int cpu)
{
	struct apmu_own_timer *timer = per_cpu_ptr(&apmu_own_timer, cpu);
	s64 ns;

	if (!task || READ_ONCE(timer->task) != task || hrtimer_resolution > 1)
		return 0;

	WRITE_ONCE(timer->task, NULL);
	ns = READ_ONCE(timer->expires) - ktime_get();
	return ns > 0 ? apmu_timer_read(jobs->apmu) + apmu_ns_to_cycles(jobs->apmu, ns) : 0;
}

static bool apmu_waits_for_pi_lock(const struct task_struct *task)
{
#ifdef CONFIG_RT_MUTEXES
	return READ_ONCE(task->pi_blocked_on);
#else
	return false;
#endif
}

/*
 * Whether @task sleeps within a job. A plain mutex and a condition variable look alike from here,
 * but a task with a rhythm ends all of its jobs in the same system call.
 */
static bool apmu_sleeps_within_job(struct apmu_jobs *jobs, const struct apmu_sleeping_task *known,
				   struct task_struct *task, u64 now)
{
	if (apmu_is_blocked(task) || apmu_waits_for_pi_lock(task))
		return true;

	return READ_ONCE(task->__state) & TASK_INTERRUPTIBLE &&
	       known->call != syscall_get_nr(task, task_pt_regs(task)) &&
	       apmu_has_rhythm(&known->forecast) &&
	       now - known->known.release < jobs->rules.terms[known->known.group].limit;
}

/* Returns whether the job has ended, and is not just blocked. */
static bool apmu_learn_from_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job,
				struct apmu_job_notes *notes, struct task_struct *task, u64 now)
{
	struct apmu_sleeping_task *sleeping = apmu_recall(jobs, task, false);
	u32 silence_time = apmu_stall_take_silence_time(jobs->apmu);
	u64 own_timer;

	if (silence_time && (job->was_foreseen || jobs->rules.terms[job->group].slack))
		WRITE_ONCE(jobs->lead, apmu_learn_lead(jobs->lead, silence_time));

	/* A wait for a lock or for a page is no part of the task's rhythm. */
	if (!sleeping->was_blocked)
		sleeping->known = *job;
	sleeping->was_blocked = apmu_sleeps_within_job(jobs, sleeping, task, now);
	if (sleeping->was_blocked) {
		/*
		 * The holder of such a lock inherits the priority, and so is not hushed. On
		 * PREEMPT_RT a task often waits like this for the thread that has woken it.
		 */
		bool is_back_soon = apmu_waits_for_pi_lock(task) && job->prio < MAX_RT_PRIO;

		sleeping->forecast.due[0] = is_back_soon ? now : 0;
		sleeping->forecast.due[1] = 0;
		return false;
	}

	own_timer = apmu_take_timer(jobs, task, smp_processor_id());
	if (notes)
		notes->timer = own_timer;
	sleeping->call = syscall_get_nr(task, task_pt_regs(task));
	apmu_forecast_update(&sleeping->forecast, sleeping->known.release,
			     apmu_take_timer(jobs, job->sender, job->sender_cpu) ?: own_timer);
	return true;
}

static struct apmu_critical_task apmu_take_job(struct apmu_jobs *jobs,
					       struct apmu_critical_task *job)
{
	struct apmu_critical_task taken = *job;

	*job = jobs->runnable[jobs->nr - 1];
	WRITE_ONCE(jobs->nr, jobs->nr - 1);
	return taken;
}

static void apmu_plan_without_job(struct apmu_jobs *jobs, u64 now)
{
	apmu_update_urgency(jobs);
	apmu_plan_quiet(jobs, now);
	if (!jobs->nr)
		trace_apmu_critical(false);
}

/* @job's task has exited, or is no longer critical. */
static void apmu_drop_job(struct apmu_jobs *jobs, struct apmu_critical_task *job)
{
	struct apmu_critical_task dropped = apmu_take_job(jobs, job);
	struct apmu_job_notes *notes = apmu_notes_of(&jobs->recorder, dropped.pid);

	if (notes)
		apmu_recorder_forget(&jobs->recorder, notes);
	apmu_recall(jobs, dropped.task, true);
	apmu_plan_without_job(jobs, apmu_timer_read(jobs->apmu));
}

/* @task goes to sleep. The others go on before its job is counted. */
static noinline void apmu_end_job(struct apmu_jobs *jobs, struct apmu_critical_task *job,
				  struct task_struct *task)
{
	struct apmu_critical_task ended = apmu_take_job(jobs, job);
	struct apmu_job_notes *notes = apmu_notes_of(&jobs->recorder, task->pid);
	u64 now = apmu_timer_read(jobs->apmu);
	bool has_ended;

	if (notes)
		apmu_record_switch_out(&jobs->recorder, notes, task, APMU_JOB_BLOCKED);
	apmu_learn_loss_rate(jobs, &ended, now);
	has_ended = apmu_learn_from_job(jobs, &ended, notes, task, now);
	apmu_plan_without_job(jobs, now);

	if (has_ended && notes && apmu_record_end(&jobs->recorder, notes, task))
		jobs->troubles[APMU_OVER_SLACK] |= BIT(ended.group);
}

static void apmu_preempt_job(struct apmu_jobs *jobs, const struct task_struct *task)
{
	struct apmu_job_notes *notes = apmu_notes_of(&jobs->recorder, task->pid);

	if (notes)
		apmu_record_switch_out(&jobs->recorder, notes, task, APMU_JOB_PREEMPTED);
}

static void apmu_jobs_runnable(struct apmu_runnable_watch *watch, struct task_struct *task,
			       unsigned int cpu, enum apmu_how_runnable how)
{
	struct apmu_jobs *jobs = to_jobs(watch);
	struct apmu_critical_task *job = apmu_find_job(jobs, task);
	bool is_critical = apmu_is_critical(jobs, task, cpu), has_sender;

	/* A move only ends a job, which could otherwise wait on a CPU that is held for its sake. */
	if (is_critical ? how == APMU_MOVING || (job && READ_ONCE(job->cpu) == cpu) : !job)
		return;

	has_sender = how == APMU_WOKEN_BY_CURRENT && !(current->flags & PF_KTHREAD) &&
		     !apmu_is_critical(jobs, current, smp_processor_id());
	guard(raw_spinlock_irqsave)(&jobs->lock);
	job = apmu_find_job(jobs, task);
	if (job && !is_critical) {
		apmu_drop_job(jobs, job);
	} else if (job) {
		WRITE_ONCE(job->cpu, cpu);
		apmu_plan_quiet(jobs, apmu_timer_read(jobs->apmu));
	} else if (is_critical && jobs->nr < APMU_MOST_JOBS) {
		apmu_begin_job(jobs, task, has_sender ? current : NULL, how);
	}
}

static void apmu_jobs_switching(struct apmu_runnable_watch *watch, struct task_struct *prev,
				struct task_struct *next, bool sleeps)
{
	struct apmu_jobs *jobs = to_jobs(watch);
	struct apmu_critical_task *job;

	apmu_culprits_switch(&jobs->recorder.culprits,
			     READ_ONCE(jobs->rules.logs_switches) ? prev : NULL, next);
	/* Only a search under the lock is sure, as the end of another job moves an entry. */
	if (!READ_ONCE(jobs->nr) ||
	    (!sleeps && !apmu_find_job(jobs, prev) && !apmu_find_job(jobs, next)))
		return;

	guard(raw_spinlock)(&jobs->lock);
	job = apmu_find_job(jobs, prev);
	if (job && sleeps && prev->flags & PF_EXITING)
		apmu_drop_job(jobs, job);
	else if (job && sleeps)
		apmu_end_job(jobs, job, prev);
	else if (job)
		apmu_preempt_job(jobs, prev);

	if (apmu_find_job(jobs, next))
		apmu_record_switch_in(&jobs->recorder, next, prev);
}

static void apmu_jobs_timer(struct apmu_runnable_watch *watch, ktime_t expires, unsigned int cpu)
{
	struct apmu_jobs *jobs = to_jobs(watch);

	if (READ_ONCE(jobs->rules.hushed_cpus))
		apmu_stall_note_timer(jobs->apmu, expires, cpu);
	if (current == READ_ONCE(jobs->sender) ||
	    apmu_is_critical(jobs, current, smp_processor_id()))
		*this_cpu_ptr(&apmu_own_timer) = (struct apmu_own_timer){ current, expires };
}

void apmu_jobs_review(struct apmu_jobs *jobs, struct task_struct *task)
{
	/* While some task is critical, the watch follows this CPU's switches from here on. */
	if (READ_ONCE(jobs->rules.tags))
		apmu_culprits_switch(&jobs->recorder.culprits, NULL, task);
	apmu_jobs_runnable(&jobs->watch, task, task_cpu(task), APMU_FOUND_RUNNABLE);
}

void apmu_jobs_set_rules(struct apmu_jobs *jobs, const struct apmu_job_rules *rules)
{
	guard(raw_spinlock_irqsave)(&jobs->lock);
	if (rules->tags != jobs->rules.tags || rules->cpus != jobs->rules.cpus) {
		memset(jobs->sleeping, 0, sizeof(jobs->sleeping));
		apmu_update_urgency(jobs);
	}
	jobs->rules = *rules;
	apmu_plan_quiet(jobs, apmu_timer_read(jobs->apmu));
}

void apmu_jobs_refresh(struct apmu_jobs *jobs, u32 troubles[APMU_NR_HUSH_TROUBLES])
{
	guard(raw_spinlock_irqsave)(&jobs->lock);
	apmu_plan_quiet(jobs, apmu_timer_read(jobs->apmu));
	if (troubles) {
		memcpy(troubles, jobs->troubles, sizeof(jobs->troubles));
		memset(jobs->troubles, 0, sizeof(jobs->troubles));
	}
}

void apmu_jobs_reset_stats(struct apmu_jobs *jobs, int id)
{
	guard(raw_spinlock_irqsave)(&jobs->lock);
	memset(&jobs->recorder.stats[id], 0, sizeof(jobs->recorder.stats[id]));
	apmu_late_jobs_disown(&jobs->recorder.late, id);
}

int apmu_jobs_start(struct apmu_jobs *jobs)
{
	return apmu_runnable_watch_start(&jobs->watch);
}

void apmu_jobs_stop(struct apmu_jobs *jobs)
{
	apmu_runnable_watch_stop(&jobs->watch);
	apmu_culprits_stop(&jobs->recorder.culprits);
	irq_work_sync(&jobs->recorder.late.wake);

	guard(raw_spinlock_irq)(&jobs->lock);
	while (jobs->nr)
		apmu_drop_job(jobs, jobs->runnable);
	memset(jobs->recorder.pids, 0, sizeof(jobs->recorder.pids));
	jobs->lead = APMU_FIRST_LEAD;
	jobs->loss_rate = APMU_ALL_LOST;
}

int apmu_jobs_init(struct apmu_jobs *jobs, const struct apmu_read_counters *counters,
		   struct apmu_regulator *regulator, const struct apmu_tags *tags)
{
	struct apmu_recorder *recorder = &jobs->recorder;

	jobs->watch.runnable = apmu_jobs_runnable;
	jobs->watch.switching = apmu_jobs_switching;
	jobs->watch.timer = apmu_jobs_timer;
	jobs->apmu = counters->apmu;
	jobs->regulator = regulator;
	jobs->tags = tags;
	jobs->lead = APMU_FIRST_LEAD;
	jobs->loss_rate = APMU_ALL_LOST;
	raw_spin_lock_init(&jobs->lock);

	recorder->counters = counters;
	recorder->terms = jobs->rules.terms;
	recorder->culprits.counters = counters;
	recorder->culprits.logs = devm_alloc_percpu(jobs->apmu->dev, struct apmu_switch_log);
	return recorder->culprits.logs ? 0 : -ENOMEM;
}
