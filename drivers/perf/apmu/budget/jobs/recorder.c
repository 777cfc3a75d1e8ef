// SPDX-License-Identifier: GPL-2.0-only
/* Taking notes of jobs, counting them, and writing the records of late ones. */
#include <linux/sched/rt.h>

#include "recorder.h"

/* Each job makes this part of what is usual. */
#define APMU_USUAL_WEIGHT	8

static struct apmu *apmu_of(const struct apmu_recorder *recorder)
{
	return recorder->counters->apmu;
}

static bool apmu_is_under_way(const struct apmu_job_notes *notes)
{
	return notes->phase < APMU_JOB_BLOCKED;
}

/* New notes replace those that were used longest ago. */
static struct apmu_job_notes *apmu_make_notes(struct apmu_recorder *recorder, pid_t pid)
{
	struct apmu_job_notes *oldest = NULL;

	for (int i = 0; i < APMU_MOST_RECORDED; i++) {
		struct apmu_job_notes *notes = &recorder->notes[i];

		if (!recorder->pids[i]) {
			oldest = notes;
			break;
		}
		if (!apmu_is_under_way(notes) && (!oldest || notes->since < oldest->since))
			oldest = notes;
	}
	if (oldest) {
		recorder->pids[oldest - recorder->notes] = pid;
		oldest->phase = APMU_JOB_ENDED;
		oldest->timer = 0;
		oldest->usual = (struct apmu_usual_job){};
	}

	return oldest;
}

static struct apmu_job_notes *apmu_find_notes(struct apmu_recorder *recorder, pid_t pid)
{
	for (int i = 0; i < APMU_MOST_RECORDED; i++)
		if (recorder->pids[i] == pid)
			return &recorder->notes[i];

	return NULL;
}

void apmu_recorder_forget(struct apmu_recorder *recorder, struct apmu_job_notes *notes)
{
	recorder->pids[notes - recorder->notes] = 0;
}

/* Books the phase that ends at @now, and begins @next on @cpu. Returns the length of that phase. */
static u64 apmu_change_phase(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
			     enum apmu_job_phase next, unsigned int cpu, u64 now,
			     struct apmu_read_mark reads)
{
	struct apmu_job_tally *job = &notes->job;
	u64 time = now - notes->since, lost = 0, lost_waking = 0;

	if (notes->phase <= APMU_JOB_RUNNING && cpu == notes->cpu) {
		u64 counts[APMU_NR_READ_TERMS], both = notes->waking + time;

		lost = apmu_reads_between(recorder->counters, &notes->reads, &reads, counts);
		lost = min(lost, both);
		lost_waking = div64_u64(lost * notes->waking, both ?: 1);
		job->llc_reads += counts[APMU_READ_COUNT];
		job->mem_reads += counts[APMU_READ_MISSES];
	}
	job->lost += lost;
	job->spent[APMU_JOB_WAKING] += notes->waking - lost_waking;
	job->spent[notes->phase] += time - min(lost - lost_waking, time);

	notes->phase = next;
	notes->cpu = cpu;
	notes->since = now;
	notes->waking = 0;
	notes->reads = reads;
	return time;
}

static u64 apmu_change_phase_here(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
				  enum apmu_job_phase next)
{
	unsigned int cpu = smp_processor_id();

	return apmu_change_phase(recorder, notes, next, cpu, apmu_timer_read(apmu_of(recorder)),
				 apmu_mark_reads(recorder->counters, cpu));
}

/* Of the waits in @phase, the longest names a task: @other, which has ended it. */
static void apmu_blame_wait(struct apmu_job_notes *notes, enum apmu_job_phase phase, u64 time,
			    const struct task_struct *other)
{
	struct apmu_job_task *blamed = &notes->blamed[phase == APMU_JOB_BLOCKED];
	u64 *longest = &notes->job.longest[phase == APMU_JOB_BLOCKED];

	if (time <= *longest)
		return;

	*longest = time;
	*blamed = (struct apmu_job_task){};
	if (other) {
		blamed->pid = other->tgid;
		blamed->cpus = BIT(smp_processor_id());
		strscpy(blamed->name, other->comm, sizeof(blamed->name));
	}
}

static void apmu_write_up_release(struct apmu_recorder *recorder, struct apmu_job_notes *notes)
{
	const struct apmu_fresh_readings *fresh = &recorder->fresh;
	u64 woken = fresh->wake_up.at;
	/* A timer that has expired long ago was not what the task slept for. */
	bool by_timer = notes->timer &&
			woken - notes->timer < recorder->terms[fresh->wake_up.group].limit;

	notes->job = (struct apmu_job_tally){
		.release = by_timer ? notes->timer : woken,
		.was_foreseen = fresh->wake_up.was_foreseen,
	};
	notes->phase = APMU_JOB_WAKING;
	notes->cpu = fresh->cpu;
	notes->group = fresh->wake_up.group;
	notes->since = notes->job.release;
	notes->waking = 0;
	notes->reads = fresh->reads;
	notes->exec_id = fresh->exec_id;
	notes->logs = fresh->logs;
}

static noinline void apmu_write_up(struct apmu_recorder *recorder, const struct task_struct *waker)
{
	struct apmu_fresh_readings *fresh = &recorder->fresh;
	struct apmu_job_notes *notes = apmu_find_notes(recorder, fresh->pid);
	const struct apmu_wake_up *wake_up = &fresh->wake_up;
	bool is_new = !notes;

	if (is_new)
		notes = apmu_make_notes(recorder, fresh->pid);
	fresh->pid = 0;
	if (!notes) {
		recorder->stats[wake_up->group].unrecorded++;
		return;
	}

	/* The task may have been away from its group, and have slept there. */
	if (notes->phase == APMU_JOB_BLOCKED && notes->sleeps == fresh->sleeps &&
	    notes->group == wake_up->group) {
		apmu_blame_wait(notes, APMU_JOB_BLOCKED,
				apmu_change_phase(recorder, notes, APMU_JOB_WAKING, fresh->cpu,
						  wake_up->at, fresh->reads), waker);
	} else {
		apmu_write_up_release(recorder, notes);
		notes->job.is_start = is_new && !wake_up->is_seen;
	}

	if (fresh->has_cpu) {
		u32 since_wake_up = fresh->switched_in - wake_up->at;

		notes->waking = wake_up->at + since_wake_up - notes->since;
		notes->since += notes->waking;
		notes->phase = APMU_JOB_RUNNING;
	}
}

struct apmu_job_notes *apmu_notes_of(struct apmu_recorder *recorder, pid_t pid)
{
	struct apmu_job_notes *notes;

	if (recorder->fresh.pid)
		apmu_write_up(recorder, NULL);

	notes = apmu_find_notes(recorder, pid);
	return notes && apmu_is_under_way(notes) ? notes : NULL;
}

void apmu_record_wake_up(struct apmu_recorder *recorder, const struct task_struct *task,
			 struct apmu_wake_up wake_up, const struct task_struct *waker)
{
	const struct apmu_job_terms *terms = &recorder->terms[wake_up.group];
	struct apmu_fresh_readings *fresh = &recorder->fresh;

	if (fresh->pid)
		apmu_write_up(recorder, NULL);

	fresh->pid = task->pid;
	fresh->cpu = task_cpu(task);
	fresh->has_cpu = false;
	fresh->wake_up = wake_up;
	fresh->reads = apmu_mark_reads(recorder->counters, fresh->cpu);
	fresh->exec_id = task->self_exec_id;
	fresh->sleeps = task->nvcsw;
	fresh->logs.cpus = 0;
	if (terms->deadline || terms->slack)
		apmu_culprits_mark(&recorder->culprits,
				   cpumask_bits(cpu_online_mask)[0] & ~BIT(fresh->cpu),
				   &fresh->logs);
	/* Only a record names the waker, and that task may be gone by the next call. */
	if (waker && fresh->logs.cpus)
		apmu_write_up(recorder, waker);
}

void apmu_record_switch_in(struct apmu_recorder *recorder, const struct task_struct *task,
			   const struct task_struct *prev)
{
	/* A task that is woken behind one of its own priority, or a higher one, waits for that. */
	bool has_waited = !is_idle_task(prev) && prev->prio <= task->prio;
	struct apmu_fresh_readings *fresh = &recorder->fresh;
	struct apmu_job_notes *notes;
	bool was_preempted;
	u64 time;

	if (fresh->pid == task->pid && fresh->cpu == smp_processor_id() && !has_waited) {
		fresh->switched_in = apmu_timer_now(apmu_of(recorder));
		fresh->has_cpu = true;
		return;
	}

	notes = apmu_notes_of(recorder, task->pid);
	if (!notes)
		return;
	if (notes->phase == APMU_JOB_WAKING && has_waited)
		notes->phase = APMU_JOB_PREEMPTED;

	was_preempted = notes->phase == APMU_JOB_PREEMPTED;
	time = apmu_change_phase_here(recorder, notes, APMU_JOB_RUNNING);
	if (was_preempted)
		apmu_blame_wait(notes, APMU_JOB_PREEMPTED, time, prev);
}

void apmu_record_switch_out(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
			    const struct task_struct *task, enum apmu_job_phase phase)
{
	apmu_change_phase_here(recorder, notes, phase);
	notes->sleeps = task->nvcsw;
}

static void apmu_add_to_histogram(struct apmu_job_times *times, const struct apmu *apmu, u64 cycles)
{
	u64 ns = apmu_cycles_to_ns(apmu, cycles);
	unsigned int bin = 0;

	while (bin < APMU_NR_JOB_BINS - 1 && ns > (u64)apmu_job_bin_us(bin) * NSEC_PER_USEC)
		bin++;
	times->bins[bin]++;
	times->total += cycles;
	times->worst = max(times->worst, cycles);
}

static void apmu_learn_usual(struct apmu_usual_job *usual, const struct apmu_job_tally *job)
{
	s64 weight = usual->running ? APMU_USUAL_WEIGHT : 1;

	usual->waking += (s64)(job->spent[APMU_JOB_WAKING] - usual->waking) / weight;
	usual->running += (s64)(job->spent[APMU_JOB_RUNNING] - usual->running) / weight;
	usual->llc_reads += (s64)(job->llc_reads - usual->llc_reads) / weight;
	usual->mem_reads += (s64)(job->mem_reads - usual->mem_reads) / weight;
}

static void apmu_write_record(struct apmu_recorder *recorder, const struct apmu_job_notes *notes,
			      const struct task_struct *task, u32 flags)
{
	const struct apmu_job_terms *terms = &recorder->terms[notes->group];
	const struct apmu_job_tally *job = &notes->job;
	const struct apmu *apmu = apmu_of(recorder);
	struct apmu_job *record = &recorder->record;

	*record = (struct apmu_job){
		.number = recorder->stats[notes->group].jobs,
		.release_ns = ktime_get_ns() -
			      apmu_cycles_to_ns(apmu, apmu_timer_read(apmu) - job->release),
		.response_ns = apmu_cycles_to_ns(apmu, notes->since - job->release),
		.deadline_ns = apmu_cycles_to_ns(apmu, terms->deadline),
		.slack_ns = apmu_cycles_to_ns(apmu, terms->slack),
		.waking_ns = apmu_cycles_to_ns(apmu, job->spent[APMU_JOB_WAKING]),
		.running_ns = apmu_cycles_to_ns(apmu, job->spent[APMU_JOB_RUNNING]),
		.preempted_ns = apmu_cycles_to_ns(apmu, job->spent[APMU_JOB_PREEMPTED]),
		.blocked_ns = apmu_cycles_to_ns(apmu, job->spent[APMU_JOB_BLOCKED]),
		.lost_ns = apmu_cycles_to_ns(apmu, job->lost),
		.usual_waking_ns = apmu_cycles_to_ns(apmu, notes->usual.waking),
		.usual_running_ns = apmu_cycles_to_ns(apmu, notes->usual.running),
		.usual_llc_reads = notes->usual.llc_reads,
		.usual_mem_reads = notes->usual.mem_reads,
		.group = notes->group,
		.flags = flags | (job->was_foreseen ? APMU_JOB_FORESEEN : 0) |
			 (apmu_reads_are_counted(recorder->counters) ? APMU_JOB_COUNTED : 0),
		.task = {
			.pid = task->pid,
			.cpus = BIT(notes->cpu),
			.llc_reads = job->llc_reads,
			.mem_reads = job->mem_reads,
		},
	};
	strscpy(record->task.name, task->comm, sizeof(record->task.name));
	if (job->longest[false])
		record->preemptor = notes->blamed[false];
	if (job->longest[true])
		record->waker = notes->blamed[true];
	apmu_culprits_find(&recorder->culprits, &notes->logs, ~BIT(notes->cpu), record);
	apmu_late_jobs_add(&recorder->late, record);
}

bool apmu_record_end(struct apmu_recorder *recorder, struct apmu_job_notes *notes,
		     const struct task_struct *task)
{
	const struct apmu_job_terms *terms = &recorder->terms[notes->group];
	struct apmu_job_stats *stats = &recorder->stats[notes->group];
	const struct apmu_job_tally *job = &notes->job;
	u64 response = notes->since - job->release;
	bool is_late = terms->deadline && response > terms->deadline;
	bool is_over_slack = terms->slack && job->lost > terms->slack;

	notes->phase = APMU_JOB_ENDED;
	if (job->is_start || notes->exec_id != task->self_exec_id)
		return false;

	stats->jobs++;
	stats->foreseen += job->was_foreseen;
	stats->too_long += response - job->spent[APMU_JOB_BLOCKED] > terms->limit;
	stats->late += is_late;
	stats->over_slack += is_over_slack;
	apmu_add_to_histogram(&stats->response, apmu_of(recorder), response);
	apmu_add_to_histogram(&stats->lost, apmu_of(recorder), job->lost);

	if (!is_late)
		apmu_learn_usual(&notes->usual, job);
	if (is_late || is_over_slack)
		apmu_write_record(recorder, notes, task, (is_late ? APMU_JOB_LATE : 0) |
				  (is_over_slack ? APMU_JOB_OVER_SLACK : 0));

	return is_over_slack;
}
