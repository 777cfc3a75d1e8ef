/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters behind budgets, and what each group has used. The caller serialises. */
#ifndef APMU_MONITOR_H
#define APMU_MONITOR_H

#include "buckets.h"
#include "counter/counter.h"

enum apmu_usage {
	APMU_USAGE_READS,
	APMU_USAGE_WRITES,
	APMU_USAGE_STALLS,
	APMU_USAGE_STALLED_NS,
	APMU_NR_USAGES
};

/**
 * struct apmu_monitor - traffic and stalls by group
 * @apmu: the device
 * @counting: whether the counters are claimed
 * @cpus: for each CPU, its counters and what of its usage a group already has
 * @usage: each group's totals, as of the last apmu_monitor_settle()
 */
struct apmu_monitor {
	struct apmu *apmu;
	bool counting;
	struct apmu_monitor_cpu {
		struct apmu_claim claims[APMU_NR_TRAFFIC];
		u64 settled[APMU_NR_USAGES];
	} *cpus;
	u64 usage[APMU_NR_GROUP_SLOTS][APMU_NR_USAGES];
};

int apmu_monitor_init(struct apmu *apmu, struct apmu_monitor *monitor);
/* Claims every CPU's counters or none, and notes their numbers in @hardware. */
int apmu_monitor_start(struct apmu_monitor *monitor, struct apmu_bucket_hardware *hardware);
void apmu_monitor_stop(struct apmu_monitor *monitor);
/* Adds what each CPU has used since the last call to its group in @setup. */
void apmu_monitor_settle(struct apmu_monitor *monitor, const struct apmu_setup *setup);

#endif /* APMU_MONITOR_H */
