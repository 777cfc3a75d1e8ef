// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tasks and CPUs that have apmu_cpu events open: how many events each may
 * have, and how many alarms the sampling ones need.
 */
#include <linux/apmu.h>
#include <linux/slab.h>

#include "internal.h"

/**
 * struct apmu_target - the arguments of perf_event_open() that say what to watch
 * @task: the task, or NULL for every task
 * @cpu: the CPU, or -1 for every CPU
 * @nr_events: the events that are open on it
 * @nr_sampling: those of them that sample
 * @node: in &apmu_task_pmu.targets
 */
struct apmu_target {
	struct task_struct *task;
	int cpu;
	unsigned int nr_events;
	unsigned int nr_sampling;
	struct hlist_node node;
};

static struct apmu_target *apmu_target_of(struct apmu_task_pmu *pmu, struct perf_event *perf)
{
	unsigned long key = (unsigned long)perf->hw.target + perf->cpu;
	struct apmu_target *target;

	lockdep_assert_held(&pmu->lock);
	hash_for_each_possible(pmu->targets, target, node, key)
		if (target->task == perf->hw.target && target->cpu == perf->cpu)
			return target;

	target = kzalloc(sizeof(*target), GFP_KERNEL);
	if (!target)
		return NULL;

	target->task = perf->hw.target;
	target->cpu = perf->cpu;
	hash_add(pmu->targets, &target->node, key);
	return target;
}

/*
 * "perf record -p" opens an event for each thread, but a CPU runs one at a time.
 * One more alarm serves an event that the thread has inherited besides its own.
 */
static unsigned int apmu_alarms_needed(const struct apmu_sampling_demand *demand)
{
	return demand->cpu_wide + min(demand->of_tasks, demand->of_one_task + 1);
}

/* @change is 1 or -1. The change is made even if there is an error. */
static int apmu_target_count_sampler(struct apmu_task_pmu *pmu, struct apmu_task_event *event,
				     int change, char *why)
{
	struct apmu_target *target = event->target;
	unsigned int cpu;
	int err = 0;

	lockdep_assert_held(&pmu->lock);
	target->nr_sampling += change;
	for_each_cpu(cpu, apmu_pmu_cpus(event->perf)) {
		struct apmu_sampling_demand *demand = &pmu->demand[cpu];

		if (target->task) {
			demand->of_tasks += change;
			demand->of_one_task = min(max(demand->of_one_task, target->nr_sampling),
						  demand->of_tasks);
		} else {
			demand->cpu_wide += change;
		}
		err = apmu_alarms_keep(pmu->pmu.apmu, cpu, apmu_alarms_needed(demand), why) ?: err;
	}

	return err;
}

/* If this has set &apmu_task_event.target, call apmu_target_remove(), error or not. */
int apmu_target_add(struct apmu_task_event *event)
{
	struct perf_event *perf = event->perf;
	struct apmu_task_pmu *pmu = to_apmu_task_pmu(perf->pmu);
	struct apmu_target *target;
	char why[APMU_TEXT_SIZE];
	int err;

	guard(mutex)(&pmu->lock);
	target = apmu_target_of(pmu, perf);
	if (!target)
		return -ENOMEM;
	if (target->nr_events == APMU_PERF_MAX_EVENTS)
		return apmu_pmu_refuse(perf, -EMFILE,
				       "at most %d events can be open on one task or CPU",
				       APMU_PERF_MAX_EVENTS);

	event->target = target;
	target->nr_events++;
	atomic_inc(&pmu->pmu.nr_open);
	if (!apmu_pmu_samples(perf))
		return 0;

	/* perf would take ENXIO or EBUSY to mean something else. A lack of memory may pass. */
	err = apmu_target_count_sampler(pmu, event, 1, why);
	return err ? apmu_pmu_refuse(perf, err == -ENOMEM ? err : -EOPNOTSUPP, "%s", why) : 0;
}

void apmu_target_remove(struct apmu_task_event *event)
{
	struct apmu_task_pmu *pmu = to_apmu_task_pmu(event->perf->pmu);
	struct apmu_target *target = event->target;
	char why[APMU_TEXT_SIZE];

	guard(mutex)(&pmu->lock);
	atomic_dec(&pmu->pmu.nr_open);
	if (apmu_pmu_samples(event->perf))
		apmu_target_count_sampler(pmu, event, -1, why);
	if (!--target->nr_events) {
		hash_del(&target->node);
		kfree(target);
	}
}
