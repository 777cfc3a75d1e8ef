/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the perf layer share. */
#ifndef APMU_PERF_INTERNAL_H
#define APMU_PERF_INTERNAL_H

#include <linux/hashtable.h>
#include <linux/perf_event.h>

#include "counter/lost_time.h"
#include "perf.h"

#define APMU_PMU_REFUSAL_SIZE	256
#define APMU_PMU_OWNER		"perf"
#define APMU_PMU_HASH_BITS	8

/**
 * struct apmu_pmu - what both PMUs have
 * @pmu: as perf knows it
 * @apmu: the device
 * @plan_event: adds to @plan the counters that @perf takes when it runs on @cpu
 * @nr_open: its events, not counting inherited ones
 * @groups: its sysfs files
 * @events: the group of them that names the events
 * @lock: guards @last_refusal
 * @last_refusal: why an event was last refused, which an errno cannot say
 */
struct apmu_pmu {
	struct pmu pmu;
	struct apmu *apmu;
	int (*plan_event)(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu);
	atomic_t nr_open;
	const struct attribute_group *groups[5];
	struct attribute_group events;
	struct mutex lock;	/* guards @last_refusal */
	char last_refusal[APMU_PMU_REFUSAL_SIZE];
};

/**
 * struct apmu_system_pmu - the apmu PMU
 * @pmu: the common part
 * @lock: guards what follows, and each event's was_off and leader_was_off
 * @parked: events that perf has unscheduled but that still have their counters, oldest first
 * @open: all events, by opener and encoding
 * @nr_maxima: the counters that the pinned maxima in @open take
 * @moving_from: the CPU that perf is moving the events away from, or -1
 */
struct apmu_system_pmu {
	struct apmu_pmu pmu;
	raw_spinlock_t lock;
	struct list_head parked;
	DECLARE_HASHTABLE(open, APMU_PMU_HASH_BITS);
	unsigned int nr_maxima;
	int moving_from;
};

/**
 * struct apmu_system_event - one perf event of the apmu PMU
 * @perf: that event
 * @parked: in &apmu_system_pmu.parked, or empty
 * @open: in &apmu_system_pmu.open
 * @opener: the process that opened it
 * @opened_on: the CPU that it asked for
 * @was_off: it was disabled when it left the CPU that is going offline
 * @leader_was_off: likewise its group's leader, which may be a software event
 * @read_costs: as they were when it was opened
 * @counters: what it counts
 */
struct apmu_system_event {
	struct perf_event *perf;
	struct list_head parked;
	struct hlist_node open;
	pid_t opener;
	int opened_on;
	bool was_off;
	bool leader_was_off;
	struct apmu_read_costs read_costs;
	struct apmu_event counters;
};

/**
 * struct apmu_sampling_demand - the sampling events that can run on one CPU
 * @cpu_wide: those that follow no task
 * @of_tasks: those that do
 * @of_one_task: the most that one task has had since @of_tasks was last 0
 */
struct apmu_sampling_demand {
	unsigned int cpu_wide;
	unsigned int of_tasks;
	unsigned int of_one_task;
};

/**
 * struct apmu_task_pmu - the apmu_cpu PMU
 * @pmu: the common part
 * @lock: guards what follows
 * @targets: the tasks and CPUs that have events open
 * @demand: by CPU
 */
struct apmu_task_pmu {
	struct apmu_pmu pmu;
	struct mutex lock;	/* guards what follows */
	DECLARE_HASHTABLE(targets, APMU_PMU_HASH_BITS);
	struct apmu_sampling_demand *demand;
};

/**
 * struct apmu_task_event - one perf event of the apmu_cpu PMU
 * @claims: its counters, while it is scheduled
 * @perf: that event
 * @nr: how many it takes, which is 1 unless it is lost_time
 * @read_costs: as they were when it was opened
 * @is_max: it is a maximum
 * @armed: it samples, and its alarm is running
 * @stretch: its period is doubled this many times, to limit the rate of samples
 * @last_sample: when it last took a sample, on a clock that stops during samples
 * @unsampled: the events since then
 * @target: what it was opened on; NULL if it was inherited
 * @selectors: what it counts: @nr for each CPU
 */
struct apmu_task_event {
	struct apmu_claim claims[APMU_NR_READ_TERMS];
	struct perf_event *perf;
	u8 nr;
	struct apmu_read_costs read_costs;
	bool is_max;
	bool armed;
	u8 stretch;
	u32 last_sample;
	u64 unsampled;
	struct apmu_target *target;
	struct apmu_selector selectors[];
};

/**
 * struct apmu_perf - the perf layer
 * @system: the apmu PMU
 * @task: the apmu_cpu PMU
 */
struct apmu_perf {
	struct apmu_system_pmu system;
	struct apmu_task_pmu task;
};

#define to_apmu_pmu(p)		container_of(p, struct apmu_pmu, pmu)
#define to_apmu_system_pmu(p)	container_of(p, struct apmu_system_pmu, pmu.pmu)
#define to_apmu_task_pmu(p)	container_of(p, struct apmu_task_pmu, pmu.pmu)

static inline struct apmu_event_config apmu_pmu_config(const struct perf_event *perf)
{
	const struct perf_event_attr *attr = &perf->attr;
	u8 modes = (attr->exclude_user ? 0 : APMU_IN_USER) |
		   (attr->exclude_kernel ? 0 : APMU_IN_KERNEL) |
		   (attr->exclude_hv ? 0 : APMU_IN_FIRMWARE);

	return (struct apmu_event_config){
		attr->config, attr->config1, attr->config2,
		attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ? modes : 0
	};
}

/* Whether @pmu's events follow tasks, rather than name their source. */
static inline bool apmu_pmu_follows_tasks(const struct apmu_pmu *pmu)
{
	return pmu->pmu.task_ctx_nr != perf_invalid_context;
}

/* Without %CONFIG_APMU_SAMPLING no such event is accepted, and the compiler drops the calls. */
static inline bool apmu_pmu_samples(struct perf_event *perf)
{
	return IS_ENABLED(CONFIG_APMU_SAMPLING) && is_sampling_event(perf);
}

/* The CPUs on which @perf can be scheduled. */
static inline const struct cpumask *apmu_pmu_cpus(const struct perf_event *perf)
{
	return perf->cpu < 0 ? cpu_possible_mask : cpumask_of(perf->cpu);
}

static inline unsigned int apmu_pmu_claim_flags(const struct perf_event *perf)
{
	return APMU_CLAIM_MULTIPLEXED | (perf->group_leader->attr.pinned ? APMU_CLAIM_PINNED : 0);
}

/* Bring @perf's count up to date, given the @total of its counters since it claimed them. */
static inline void apmu_pmu_advance(struct perf_event *perf, u64 total, bool is_max)
{
	if (is_max)
		local64_set(&perf->count, max_t(u64, local64_read(&perf->count), total));
	else
		/* The total of lost_time is an estimate, which can fall a little. */
		local64_add(max_t(s64, total - local64_xchg(&perf->hw.prev_count, total), 0),
			    &perf->count);
}

/* nudge.c. A nudge is a dummy event that makes perf reschedule the rest. It has no pmu_private. */
bool apmu_pmu_is_nudge(const struct perf_event *perf);
void apmu_pmu_nudge(struct apmu_pmu *pmu, unsigned int cpu);

/* sysfs.c */
int apmu_pmu_init_sysfs(struct apmu_pmu *pmu);

/* checks.c, for event_init(). These return 0 or an error, whose reason goes to last_refusal. */
__printf(3, 4) int apmu_pmu_refuse(struct perf_event *perf, int err, const char *format, ...);
int apmu_pmu_check_filters(struct perf_event *perf);
int apmu_pmu_check_group(struct perf_event *perf);
void apmu_pmu_pin_maximum(struct perf_event *perf);

/* system_pmu.c */
void apmu_system_pmu_init(struct apmu_system_pmu *system);

/* hotplug.c. The first takes &apmu_system_pmu.lock, and the others need it. */
void apmu_move_begin(struct apmu_system_pmu *system, unsigned int from, unsigned int to);
void apmu_move_note_states(struct apmu_system_pmu *system);
void apmu_move_restore_states(struct apmu_system_pmu *system);

/* task_pmu.c */
void apmu_task_pmu_init(struct apmu_task_pmu *task);

/* generic.c */
int apmu_generic_event_id(const struct perf_event *perf);

/* targets.c. These sleep, and the first refuses as the checks do. */
int apmu_target_add(struct apmu_task_event *event);
void apmu_target_remove(struct apmu_task_event *event);

/* sampler.c. These run where the event is scheduled, with interrupts off. */
int apmu_sampler_add(struct apmu *apmu, struct apmu_task_event *event,
		     const struct apmu_selector *selector);
void apmu_sampler_del(struct apmu_task_event *event);
void apmu_sampler_start(struct apmu_task_event *event);
void apmu_sampler_stop(struct apmu_task_event *event);
void apmu_sampler_read(struct apmu_task_event *event);

#endif /* APMU_PERF_INTERNAL_H */
