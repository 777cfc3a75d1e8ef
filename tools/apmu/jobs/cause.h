/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a job was late. */
#ifndef APMU_CAUSE_H
#define APMU_CAUSE_H

#include "verb.h"

/* The five parts of a response. */
enum part { WAKING, RUNNING, PREEMPTED, BLOCKED, MEMORY, NR_PARTS };

/**
 * struct cause - the verdict on one job
 * @part: the one with the largest excess over the usual
 * @excess_ns: that excess
 * @evicted_ns: of its running, the time for reads that usually hit the LLC. It counts as %MEMORY.
 * @task: to blame, or NULL
 */
struct cause {
	enum part part;
	uint64_t excess_ns, evicted_ns;
	const struct apmu_job_task *task;
};

/* Whether any job of that thread has been in time. */
static inline bool has_usual(const struct apmu_job *job)
{
	return job->usual_running_ns;
}

/* @miss_ns is what a miss of the LLC takes more than a hit. */
struct cause find_cause(const struct apmu_job *job, double miss_ns);

#endif
