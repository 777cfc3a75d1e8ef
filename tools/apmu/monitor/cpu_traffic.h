/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's DRAM traffic, sampled by the policy "capture". That takes no time from any CPU, and
 * so goes on while they are hushed.
 */
#ifndef APMU_CPU_TRAFFIC_H
#define APMU_CPU_TRAFFIC_H

#include "common/options.h"
#include "monitor/timeline.h"

/**
 * struct cpu_traffic - the sampling
 * @cpus: those that are sampled
 * @tracks: where each one's samples go; the caller keeps this up to date
 * @policy: NULL if it could not be loaded
 * @origin: pairs a cycle with CLOCK_MONOTONIC
 * @ns: the time of the last sample, or 0
 * @lines: what was counted until then
 */
struct cpu_traffic {
	uint64_t cpus;
	int tracks[MAX_CPUS];
	struct apmu_policy *policy;
	struct apmu_policy_status origin;
	uint64_t ns, lines[APMU_MAX_EVENTS];
};

/* Returns false, with apmu_error(), if the policy cannot be loaded. */
bool cpu_traffic_start(struct cpu_traffic *traffic, uint64_t interval_ns);
void cpu_traffic_drain(struct cpu_traffic *traffic, struct timeline *timeline);

#endif
