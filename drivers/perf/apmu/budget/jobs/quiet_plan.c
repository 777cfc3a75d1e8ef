// SPDX-License-Identifier: GPL-2.0-only
/* From the jobs that run and those that are foreseen, to when and where others keep quiet. */
#include "jobs.h"
#include "stall/stall.h"

/* The PE and the waiting CPUs compare 32-bit times, so a plan reaches no further than this. */
#define APMU_HORIZON	BIT(29)

static u64 apmu_job_limit(const struct apmu_jobs *jobs, const struct apmu_critical_task *job)
{
	return job->release + jobs->rules.terms[job->group].limit;
}

static u32 apmu_lead_of(const struct apmu_jobs *jobs, u8 group)
{
	return jobs->rules.terms[group].lead ?: jobs->lead;
}

/* Slack only ever puts off a hush. */
static u32 apmu_slack_of(const struct apmu_jobs *jobs, u8 group)
{
	u32 slack = jobs->rules.terms[group].slack;

	return slack && jobs->rules.hushed_cpus && apmu_reads_are_counted(jobs->recorder.counters) ?
	       slack : 0;
}

static void apmu_reserve_for(struct apmu_quiet *quiet, const struct apmu_critical_task *task)
{
	quiet->reserved |= BIT(task->cpu);
	if (task->sender) {
		quiet->reserved |= BIT(task->sender_cpu);
		quiet->sender = task->sender;
	}
}

/* The job that may be hushed for longest, or NULL. One that is too long spoils no other's hush. */
static const struct apmu_critical_task *apmu_review_jobs(struct apmu_jobs *jobs,
							 struct apmu_quiet *quiet, u64 now)
{
	const struct apmu_critical_task *job, *last = NULL;

	for (job = jobs->runnable; job < jobs->runnable + jobs->nr; job++) {
		apmu_reserve_for(quiet, job);
		if (apmu_job_limit(jobs, job) <= now && jobs->rules.hushed_cpus) {
			jobs->troubles[APMU_JOB_TOO_LONG] |= BIT(job->group);
			quiet->yields_now = jobs->rules.yields;
		} else if (!last || apmu_job_limit(jobs, job) > apmu_job_limit(jobs, last)) {
			last = job;
		}
	}

	return last;
}

/* Jobs that overlap can be a chain, so what they lose is added up. */
static u32 apmu_busy_loss(struct apmu_jobs *jobs)
{
	unsigned int cpu;
	u32 lost = 0;

	for_each_set_bit(cpu, &jobs->busy.cpus, APMU_MAX_CPUS)
		lost += apmu_lost_since(jobs->recorder.counters, cpu, &jobs->busy.reads[cpu]);

	return lost;
}

static void apmu_watch_loss(struct apmu_jobs *jobs, unsigned int cpu)
{
	if (!__test_and_set_bit(cpu, &jobs->busy.cpus))
		jobs->busy.reads[cpu] = apmu_mark_reads(jobs->recorder.counters, cpu);
}

void apmu_learn_loss_rate(struct apmu_jobs *jobs, const struct apmu_critical_task *job, u64 now)
{
	u64 end = jobs->is_look ? now : min(now, jobs->from);

	/* The loss while the others fell silent is counted too, which errs on the safe side. */
	if (apmu_slack_of(jobs, job->group) && end > jobs->busy.since)
		jobs->loss_rate = apmu_loss_rate(apmu_busy_loss(jobs), end - jobs->busy.since);
}

/* The least slack of the jobs counts. */
static struct apmu_reprieve apmu_reprieve_in_job(struct apmu_jobs *jobs, u8 group, u64 now)
{
	u32 slack = U32_MAX, lost;

	for (unsigned int i = 0; i < jobs->nr; i++)
		slack = min(slack, apmu_slack_of(jobs, jobs->runnable[i].group));
	if (!slack || jobs->gaps.resting)
		return (struct apmu_reprieve){};

	for (unsigned int i = 0; i < jobs->nr; i++)
		apmu_watch_loss(jobs, jobs->runnable[i].cpu);
	lost = apmu_busy_loss(jobs);
	if (jobs->is_look && now >= jobs->from)
		jobs->loss_rate = apmu_loss_rate(lost, now - jobs->busy.since);

	return apmu_plan_reprieve(slack - min_t(u64, jobs->busy.lost_before + lost, slack),
				  jobs->loss_rate, apmu_lead_of(jobs, group));
}

/* These two return whether the others are to be hushed. */
static bool apmu_plan_for_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job, u64 now)
{
	if (!jobs->from || jobs->from > now || jobs->is_look) {
		struct apmu_reprieve reprieve = apmu_reprieve_in_job(jobs, job->group, now);

		jobs->from = max(min(now + reprieve.time, apmu_job_limit(jobs, job)), now);
		jobs->is_look = reprieve.is_look && jobs->from > now;
		jobs->is_late = true;
	}

	jobs->group = job->group;
	jobs->until = jobs->rules.hushed_cpus ? apmu_job_limit(jobs, job) : now + APMU_HORIZON;
	if (!jobs->gaps.resting)
		return jobs->rules.hushed_cpus;

	jobs->troubles[APMU_NO_GAPS] |= BIT(job->group);
	jobs->until = min(jobs->until, now + jobs->gaps.owed);
	return false;
}

static bool apmu_plan_for_release(struct apmu_jobs *jobs, struct apmu_quiet *quiet, u64 now)
{
	bool has_begun = jobs->from && jobs->from <= now && !jobs->is_look;
	struct apmu_sleeping_task *first = NULL;
	u64 due = 0, in_time = 0, from;

	jobs->is_look = false;
	for (int i = 0; i < APMU_MOST_FORECASTS && jobs->sleeping[i].known.task; i++) {
		u64 next = apmu_forecast_next(&jobs->sleeping[i].forecast, now);
		u8 group = jobs->sleeping[i].known.group;
		struct apmu_reprieve reprieve;

		if (!next)
			continue;

		/* A look is planned once the job has begun. */
		reprieve = apmu_plan_reprieve(apmu_slack_of(jobs, group), jobs->loss_rate,
					      apmu_lead_of(jobs, group));
		if (!reprieve.is_look && next < now + APMU_HORIZON &&
		    (!first || next + reprieve.time < in_time)) {
			due = next;
			in_time = next + reprieve.time;
			first = &jobs->sleeping[i];
		}
	}
	if (!first) {
		jobs->from = 0;
		return false;
	}

	jobs->group = first->known.group;
	from = max(in_time, min(jobs->gap_end, due));
	if (from > now || !has_begun) {
		jobs->from = max(from, now);
		jobs->is_late = jobs->from > min(in_time, due - apmu_lead_of(jobs, jobs->group));
	}
	jobs->until = max(due + APMU_PATIENCE, in_time);
	apmu_reserve_for(quiet, &first->known);

	return jobs->rules.hushed_cpus && !jobs->gaps.resting;
}

static void apmu_advance_gaps(struct apmu_jobs *jobs, u64 now)
{
	lockdep_assert_held(&jobs->lock);
	apmu_gaps_advance(&jobs->gaps, jobs->from, jobs->is_hush ? jobs->until : 0, now,
			  jobs->rules.terms[jobs->group].limit);
}

static void apmu_publish_quiet(struct apmu_jobs *jobs, struct apmu_quiet *quiet, u64 now)
{
	u32 rung;

	quiet->from = jobs->from + APMU_HORIZON < now ? now - APMU_HORIZON : jobs->from;
	quiet->until = jobs->is_look ? jobs->from : jobs->until;
	quiet->is_look = jobs->is_look;
	quiet->cpus = jobs->is_hush ? jobs->rules.hushed_cpus : 0;
	quiet->yields = jobs->is_hush ? jobs->rules.yields_in_hush :
					jobs->from && jobs->rules.yields;
	jobs->reserved = quiet->reserved;
	jobs->staying &= quiet->cpus & ~quiet->reserved;
	quiet->staying = jobs->staying;

	/* A ring would only disturb a CPU that is silent, or a job that is under way. */
	rung = quiet->cpus & ~quiet->staying;
	for (unsigned int i = 0; i < jobs->nr; i++)
		rung &= ~BIT(jobs->runnable[i].cpu);
	if (jobs->is_look) {
		rung &= cpumask_bits(cpu_online_mask)[0];
		rung &= -rung;
	}

	/* A doorbell must never find that there is no need. */
	apmu_stall_set_quiet(jobs->apmu, quiet);
	quiet->until = jobs->until;
	apmu_regulator_set_quiet(jobs->regulator, quiet, rung,
				 !jobs->is_look && (jobs->is_late || jobs->staying));
}

/* Of the @silent CPUs, returns those for which the gap has no room. */
static u32 apmu_take_turns(struct apmu_jobs *jobs, u32 silent)
{
	unsigned int room = apmu_gaps_room(&jobs->gaps, jobs->until - APMU_PATIENCE);

	for (; room && silent; room--) {
		jobs->turn = __ffs(silent & -2U << jobs->turn ?: silent);
		silent &= ~BIT(jobs->turn);
	}

	return silent;
}

void apmu_plan_quiet(struct apmu_jobs *jobs, u64 now)
{
	struct apmu_quiet quiet = {};
	const struct apmu_critical_task *job = apmu_review_jobs(jobs, &quiet, now);
	bool gap_begins = jobs->is_for_job && !job;
	u32 silent = gap_begins && jobs->is_hush ? apmu_stall_silent_cpus(jobs->apmu) : 0;

	apmu_advance_gaps(jobs, now);
	if (now >= jobs->until)
		jobs->staying = 0;
	if (gap_begins) {
		jobs->gap_end = apmu_gaps_end(&jobs->gaps);
		jobs->from = 0;
	}

	jobs->is_for_job = job;
	jobs->is_hush = job ? apmu_plan_for_job(jobs, job, now) :
			      apmu_plan_for_release(jobs, &quiet, now);
	if (gap_begins)
		jobs->staying = apmu_take_turns(jobs, silent);
	apmu_publish_quiet(jobs, &quiet, now);
}

/* Returns the latest that the hush may begin for @job's @slack. */
static noinline u64 apmu_begin_slack(struct apmu_jobs *jobs, const struct apmu_critical_task *job,
				     u32 slack)
{
	const struct apmu_job_notes *notes = apmu_notes_of(&jobs->recorder, job->pid);

	if (jobs->nr == 1) {
		jobs->busy.since = job->release;
		jobs->busy.cpus = 0;
		/* Nothing has counted what was lost between the timer and the wake-up. */
		jobs->busy.lost_before = !notes ? 0 : notes->job.lost +
			(job->release - notes->since) * jobs->loss_rate / APMU_ALL_LOST;
	}
	apmu_watch_loss(jobs, job->cpu);

	return job->release + slack - min(slack, apmu_lead_of(jobs, job->group));
}

/* Usually the hush that is planned suits the job, and is only extended. */
void apmu_plan_for_new_job(struct apmu_jobs *jobs, const struct apmu_critical_task *job)
{
	u32 slack = apmu_slack_of(jobs, job->group);
	u64 latest = slack ? apmu_begin_slack(jobs, job, slack) : job->release;

	if (!jobs->rules.hushed_cpus && !jobs->rules.yields)
		return;

	if (!jobs->is_hush || jobs->is_look || latest < jobs->from ||
	    job->release >= jobs->until || !(jobs->reserved & BIT(job->cpu))) {
		apmu_plan_quiet(jobs, job->release);
		return;
	}

	jobs->is_for_job = true;
	jobs->until = max(jobs->until, apmu_job_limit(jobs, job));
	apmu_stall_extend_quiet(jobs->apmu, jobs->until);
	apmu_regulator_set_quiet_length(jobs->regulator, jobs->until - jobs->from);
}
