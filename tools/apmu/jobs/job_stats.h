/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver has counted of a critical group's jobs. */
#ifndef APMU_JOB_STATS_H
#define APMU_JOB_STATS_H

#include "common/output.h"

/*
 * The file job_stats, with a number for each line: "jobs", "late", "over_slack",
 * "worst_response_us", "total_response_us" and so on. "mean_response_us" and "mean_lost_us" are
 * added, and are null without jobs. All "_lost_us" are absent where counters are too few.
 * Returns NULL for the default group, which has no such file, and for one that has gone.
 */
struct json_object *read_job_stats(const char *group);
/* The file job_histograms: the lists "up_to_us", which ends with "max", "response" and "lost". */
json_object *read_job_histograms(const char *group);
void reset_job_stats(const char *group);

#endif
