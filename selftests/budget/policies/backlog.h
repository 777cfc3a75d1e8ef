/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BACKLOG_H
#define BACKLOG_H

#include <linux/apmu.h>

/* Costs and backlogs are in this fraction of a cycle. */
#define BACKLOG_SCALE	1024

/* The events come in rounds of @nr_ids, each with its cost. */
struct backlog {
	int64_t worst, backlog;
	uint32_t nr_ids, cost0, cost1, cost2;
	uint32_t time, last[APMU_MAX_EVENTS + 1];
};

#endif
