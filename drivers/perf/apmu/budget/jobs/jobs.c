// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following the critical tasks: which of them are in a job, and what foretells their next.
 *
 * A job's beginning is on the task's way to its work. So it does the least that it can, and
 * all learning waits for the job's end.
 */
#include <linux/sched/deadline.h>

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

static bool apmu_is_critical(struct apmu_jobs *jobs, const struct task_struct *task)
{
	u64 tag = BIT_ULL(apmu_tag_of(jobs->tags, task));

	if (READ_ONCE(jobs->rules.own_tags) & tag)
		return READ_ONCE(jobs->rules.tags) & tag;

	/* No tracepoint would tell of the last switch of a CPU that is going offline. */
	return READ_ONCE(jobs->rules.cpus) & BIT(task_cpu(task)) && !apmu_is_background(task) &&
	       cpu_active(task_cpu(task));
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
			   const struct task_struct *sender)
{
	const struct apmu_members *members = apmu_stall_members(jobs->apmu);
	u8 group = members->account_of_tag[apmu_tag_of(jobs->tags, task)] ?:
		   members->account_of_cpu[task_cpu(task)];
	struct apmu_critical_task *job = &jobs->runnable[jobs->nr];
	u64 now = apmu_timer_read(jobs->apmu);

	*job = (struct apmu_critical_task){
		.task = task,
		.sender = sender,
		.release = now,
		.cpu = task_cpu(task),
		.sender_cpu = smp_processor_id(),
		.group = group,
		.prio = task->flags & PF_KTHREAD ? MAX_RT_PRIO : task->normal_prio,
		.was_foreseen = jobs->from && jobs->from <= now,
	};
	WRITE_ONCE(jobs->nr, jobs->nr + 1);
	if (sender)
		WRITE_ONCE(jobs->sender, sender);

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

static void apmu_count_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job, u64 now)
{
	struct apmu_job_stats *stats = &jobs->stats[job->group];
	u64 response = now - job->release;

	WRITE_ONCE(stats->jobs, stats->jobs + 1);
	WRITE_ONCE(stats->foreseen, stats->foreseen + job->was_foreseen);
	WRITE_ONCE(stats->too_long, stats->too_long + (response > jobs->rules.limit[job->group]));
	WRITE_ONCE(stats->worst_response, max(stats->worst_response, response));
}

static void apmu_learn_from_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job,
				const struct task_struct *task)
{
	struct apmu_sleeping_task *sleeping = apmu_recall(jobs, task, false);
	u32 silence_time = apmu_stall_take_silence_time(jobs->apmu);

	if (silence_time && job->was_foreseen)
		WRITE_ONCE(jobs->lead, apmu_learn_lead(jobs->lead, silence_time));

	/* A wait for a lock or for a page is no part of the task's rhythm. */
	if (!sleeping->was_blocked)
		sleeping->known = *job;
	sleeping->was_blocked = apmu_is_blocked(task);
	if (sleeping->was_blocked)
		memset(sleeping->forecast.due, 0, sizeof(sleeping->forecast.due));
	else
		apmu_forecast_update(&sleeping->forecast, sleeping->known.release,
				     apmu_take_timer(jobs, job->sender, job->sender_cpu) ?:
				     apmu_take_timer(jobs, task, smp_processor_id()));
}

/* @job's task has gone to sleep, or with @is_gone has exited or is no longer critical. */
static void apmu_end_job(struct apmu_jobs *jobs, struct apmu_critical_task *job, bool is_gone)
{
	struct apmu_critical_task ended = *job;
	u64 now = apmu_timer_read(jobs->apmu);

	*job = jobs->runnable[jobs->nr - 1];
	WRITE_ONCE(jobs->nr, jobs->nr - 1);
	if (is_gone) {
		apmu_recall(jobs, ended.task, true);
	} else {
		apmu_count_job(jobs, &ended, now);
		apmu_learn_from_job(jobs, &ended, ended.task);
	}
	apmu_update_urgency(jobs);

	apmu_plan_quiet(jobs, now);
	if (!jobs->nr)
		trace_apmu_critical(false);
}

static void apmu_jobs_runnable(struct apmu_runnable_watch *watch, struct task_struct *task,
			       bool by_current)
{
	struct apmu_jobs *jobs = to_jobs(watch);
	struct apmu_critical_task *job = apmu_find_job(jobs, task);
	bool is_critical = apmu_is_critical(jobs, task);

	if (is_critical ? job && READ_ONCE(job->cpu) == task_cpu(task) : !job)
		return;

	by_current &= !(current->flags & PF_KTHREAD) && !apmu_is_critical(jobs, current);
	guard(raw_spinlock_irqsave)(&jobs->lock);
	job = apmu_find_job(jobs, task);
	if (job && !is_critical) {
		apmu_end_job(jobs, job, true);
	} else if (job) {
		WRITE_ONCE(job->cpu, task_cpu(task));
		apmu_plan_quiet(jobs, apmu_timer_read(jobs->apmu));
	} else if (is_critical && jobs->nr < APMU_MOST_JOBS) {
		apmu_begin_job(jobs, task, by_current ? current : NULL);
	}
}

static void apmu_jobs_sleeps(struct apmu_runnable_watch *watch, struct task_struct *task)
{
	struct apmu_jobs *jobs = to_jobs(watch);
	struct apmu_critical_task *job;

	/* The search needs the lock, as the end of another job moves an entry. */
	if (!READ_ONCE(jobs->nr))
		return;

	guard(raw_spinlock)(&jobs->lock);
	job = apmu_find_job(jobs, task);
	if (job)
		apmu_end_job(jobs, job, task->flags & PF_EXITING);
}

static void apmu_jobs_timer(struct apmu_runnable_watch *watch, ktime_t expires)
{
	struct apmu_jobs *jobs = to_jobs(watch);

	if (READ_ONCE(jobs->rules.hushed_cpus))
		apmu_stall_note_timer(jobs->apmu, expires);
	if (current == READ_ONCE(jobs->sender) || apmu_is_critical(jobs, current))
		*this_cpu_ptr(&apmu_own_timer) = (struct apmu_own_timer){ current, expires };
}

void apmu_jobs_review(struct apmu_jobs *jobs, struct task_struct *task)
{
	apmu_jobs_runnable(&jobs->watch, task, false);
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

void apmu_jobs_forget_group(struct apmu_jobs *jobs, int id)
{
	guard(raw_spinlock_irqsave)(&jobs->lock);
	jobs->stats[id] = (struct apmu_job_stats){};
}

int apmu_jobs_start(struct apmu_jobs *jobs)
{
	return apmu_runnable_watch_start(&jobs->watch);
}

void apmu_jobs_stop(struct apmu_jobs *jobs)
{
	apmu_runnable_watch_stop(&jobs->watch);
	guard(raw_spinlock_irq)(&jobs->lock);
	while (jobs->nr)
		apmu_end_job(jobs, jobs->runnable, true);
	jobs->lead = APMU_FIRST_LEAD;
}

void apmu_jobs_init(struct apmu_jobs *jobs, struct apmu *apmu, struct apmu_regulator *regulator,
		    const struct apmu_tags *tags)
{
	jobs->watch.runnable = apmu_jobs_runnable;
	jobs->watch.sleeps = apmu_jobs_sleeps;
	jobs->watch.timer = apmu_jobs_timer;
	jobs->apmu = apmu;
	jobs->regulator = regulator;
	jobs->tags = tags;
	jobs->lead = APMU_FIRST_LEAD;
	raw_spin_lock_init(&jobs->lock);
}
