// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "jobs/cause.h"

/* More work brings more reads, which may all miss. Any other new misses are of evicted lines. */
static uint64_t evicted_lines(const struct apmu_job *job)
{
	int64_t more_reads = (int64_t)job->task.llc_reads - job->usual_llc_reads;
	int64_t more_misses = (int64_t)job->task.mem_reads - job->usual_mem_reads;

	return has_usual(job) ? MAX(more_misses - MAX(more_reads, 0), 0) : 0;
}

static const struct apmu_job_task *task_behind(const struct apmu_job *job, enum part part)
{
	const struct apmu_job_task *tasks[NR_PARTS] = {
		[PREEMPTED] = &job->preemptor, [BLOCKED] = &job->waker, [MEMORY] = job->culprits,
	};

	return tasks[part] && tasks[part]->cpus ? tasks[part] : NULL;
}

struct cause find_cause(const struct apmu_job *job, double miss_ns)
{
	uint64_t evicted = MIN(evicted_lines(job) * miss_ns, job->running_ns);
	int64_t excess[NR_PARTS] = {
		[PREEMPTED] = job->preempted_ns,
		[BLOCKED] = job->blocked_ns,
		[MEMORY] = job->lost_ns + evicted,
	};
	enum part worst = MEMORY;

	if (has_usual(job)) {
		excess[WAKING] = job->waking_ns - job->usual_waking_ns;
		excess[RUNNING] = job->running_ns - evicted - job->usual_running_ns;
	} else {
		/* The job is to blame as far as it would have been late by itself. */
		excess[job->waking_ns > job->running_ns ? WAKING : RUNNING] =
			job->waking_ns + job->running_ns - job->deadline_ns;
	}
	/* One that was in time has a record only for losing more than its slack. */
	for (enum part part = 0; job->flags & APMU_JOB_LATE && part < NR_PARTS; part++)
		if (excess[part] > excess[worst])
			worst = part;
	return (struct cause){ worst, excess[worst], evicted, task_behind(job, worst) };
}
