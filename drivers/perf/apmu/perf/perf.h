/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The two PMUs that perf sees. "apmu" counts for the whole system, with events
 * that name their source. "apmu_cpu" counts on whichever CPU a task is on, and
 * can sample. Both hold counters only while perf has an event scheduled, and
 * lose them to any budget or policy that needs them.
 */
#ifndef APMU_PERF_H
#define APMU_PERF_H

struct apmu;

int apmu_perf_init(struct apmu *apmu);
/* Move the system-wide events to &apmu.cpu, while CPU hotplug is held off. */
void apmu_perf_follow_housekeeping(struct apmu *apmu, unsigned int from);

#endif /* APMU_PERF_H */
