/* SPDX-License-Identifier: GPL-2.0-only */
/* The two perf PMUs, and what they have in common. */
#ifndef APMU_PMU_H
#define APMU_PMU_H

#include <linux/perf_event.h>

#include "counter/event.h"

#define APMU_PMU_REFUSAL_SIZE	256
#define APMU_PMU_OWNER		"perf"

/**
 * struct apmu_pmu - a perf PMU of the APMU
 * @pmu: as perf knows it
 * @apmu: the device
 * @plan_event: adds to @plan the counters that @event takes when it runs on @cpu
 * @groups: its sysfs files
 * @events: the group of them that names the events
 * @lock: protects @last_refusal
 * @last_refusal: why an event was last refused, which an errno cannot say
 */
struct apmu_pmu {
	struct pmu pmu;
	struct apmu *apmu;
	int (*plan_event)(struct apmu_plan *plan, struct perf_event *event, unsigned int cpu);
	const struct attribute_group *groups[5];
	struct attribute_group events;
	struct mutex lock;	/* taken inside perf's context locks */
	char last_refusal[APMU_PMU_REFUSAL_SIZE];
};

#define to_apmu_pmu(p)	container_of(p, struct apmu_pmu, pmu)

static inline struct apmu_event_config apmu_pmu_config(const struct perf_event *event)
{
	return (struct apmu_event_config){
		event->attr.config, event->attr.config1, event->attr.config2
	};
}

/* Whether @pmu's events follow tasks, rather than name their source. */
static inline bool apmu_pmu_follows_tasks(const struct apmu_pmu *pmu)
{
	return pmu->pmu.task_ctx_nr != perf_invalid_context;
}

/* Bring @event's count up to date, given the @total of its counters since it claimed them. */
static inline void apmu_pmu_advance(struct perf_event *event, u64 total, bool is_max)
{
	if (is_max)
		local64_set(&event->count, max_t(u64, local64_read(&event->count), total));
	else
		local64_add(total - local64_xchg(&event->hw.prev_count, total), &event->count);
}

/* Needs the callbacks and task_ctx_nr. @extra holds the files that only this PMU has. */
int apmu_pmu_register(struct apmu_pmu *pmu, const char *name, const struct attribute_group *extra);
int apmu_pmu_init_sysfs(struct apmu_pmu *pmu, const struct attribute_group *extra);

/* For event_init(). These return 0 or an error, whose reason goes to last_refusal. */
__printf(3, 4) int apmu_pmu_refuse(struct perf_event *event, int err, const char *format, ...);
int apmu_pmu_refuse_claim(struct perf_event *event, int err, int claim_err);
int apmu_pmu_check_filters(struct perf_event *event);
int apmu_pmu_check_group(struct perf_event *event);

void apmu_pmu_pin_maximum(struct perf_event *event);

int apmu_uncore_init(struct apmu *apmu);
/* Move the apmu PMU's events to &apmu.cpu, while CPU hotplug is held off. */
void apmu_uncore_follow_housekeeping(struct apmu *apmu, unsigned int from);

int apmu_cpu_pmu_init(struct apmu *apmu);

#endif /* APMU_PMU_H */
