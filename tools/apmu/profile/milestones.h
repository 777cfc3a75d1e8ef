/* SPDX-License-Identifier: GPL-2.0-only */
/* Where to set a core's milestones, from the RV64 code of a function or region. */
#ifndef APMU_MILESTONES_H
#define APMU_MILESTONES_H

#include "verb.h"

/**
 * struct milestones - what is profiled
 * @task: for the load; the first milestone begins a call, and the others end it
 * @file: the program or library with the first
 * @tail_calls: some end is a jump to another function
 */
struct milestones {
	struct apmu_task task;
	const char *file;
	bool tail_calls;
};

struct milestones cover_function(pid_t pid, const char *function);
struct milestones cover_region(pid_t pid, const char *from, const char *to);

#endif
