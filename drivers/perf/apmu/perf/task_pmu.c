// SPDX-License-Identifier: GPL-2.0-only
/*
 * The apmu_cpu PMU: the events of whichever CPU a task is on.
 *
 * No packet says which task caused it (S6). So an event claims a counter for its
 * CPU when perf schedules it in, and gives that back when it is scheduled out.
 */
#include <linux/slab.h>

#include "compat.h"
#include "internal.h"

/* The fields of a sample that describe one memory access. perf would fill them with zeros. */
#define APMU_SAMPLE_OF_ACCESS	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_SRC | \
				 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_WEIGHT_TYPE | \
				 PERF_SAMPLE_TRANSACTION)

static bool apmu_task_is_lost_time(const struct apmu_task_event *event)
{
	return event->nr == APMU_NR_READ_TERMS;
}

static u64 apmu_task_total(struct apmu_task_event *event)
{
	if (apmu_task_is_lost_time(event))
		return apmu_lost_time_total(&event->read_costs, event->claims, event->nr);

	return apmu_counter_total(event->claims);
}

static void apmu_task_put(struct apmu_task_event *event)
{
	for (int i = 0; i < event->nr; i++)
		apmu_counter_put(&event->claims[i]);
}

static void apmu_task_read(struct perf_event *perf)
{
	struct apmu_task_event *event = perf->pmu_private;

	if (!event || perf->hw.state & PERF_HES_STOPPED)
		return;

	if (apmu_pmu_samples(perf))
		apmu_sampler_read(event);
	else
		apmu_pmu_advance(perf, apmu_task_total(event), event->is_max);
}

static void apmu_task_start(struct perf_event *perf, int flags)
{
	struct apmu_task_event *event = perf->pmu_private;

	if (!(perf->hw.state & PERF_HES_STOPPED))
		return;

	perf->hw.state = 0;
	if (apmu_pmu_samples(perf))
		apmu_sampler_start(event);
	else
		local64_set(&perf->hw.prev_count, apmu_task_total(event));
}

static void apmu_task_stop(struct perf_event *perf, int flags)
{
	if (perf->hw.state & PERF_HES_STOPPED)
		return;

	if (apmu_pmu_samples(perf))
		apmu_sampler_stop(perf->pmu_private);
	else
		apmu_task_read(perf);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int apmu_task_add(struct perf_event *perf, int flags)
{
	struct apmu *apmu = to_apmu_pmu(perf->pmu)->apmu;
	struct apmu_task_event *event = perf->pmu_private;
	const struct apmu_selector *selectors;
	int err = 0;

	if (apmu_pmu_is_nudge(perf))
		return 0;

	selectors = &event->selectors[smp_processor_id() * event->nr];
	for (int i = 0; i < event->nr && !err; i++)
		err = apmu_pmu_samples(perf) ? apmu_sampler_add(apmu, event, selectors) :
		      apmu_counter_get(apmu, &event->claims[i], &selectors[i],
				       apmu_pmu_claim_flags(perf), APMU_PMU_OWNER);
	if (err) {
		apmu_task_put(event);
		return -EAGAIN;
	}

	/* A new claim's total is 0, but the first of several has counted the others' making. */
	local64_set(&perf->hw.prev_count, event->nr > 1 ? apmu_task_total(event) : 0);
	if (flags & PERF_EF_START) {
		perf->hw.state = 0;
		if (apmu_pmu_samples(perf))
			apmu_sampler_start(event);
	}
	perf_event_update_userpage(perf);

	return 0;
}

static void apmu_task_del(struct perf_event *perf, int flags)
{
	struct apmu_task_event *event = perf->pmu_private;

	if (apmu_pmu_is_nudge(perf))
		return;

	apmu_task_stop(perf, PERF_EF_UPDATE);
	if (apmu_pmu_samples(perf))
		apmu_sampler_del(event);
	else
		apmu_task_put(event);
}

static int apmu_task_plan(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu)
{
	struct apmu_task_event *event = perf->pmu_private;
	const struct apmu_selector *selectors = &event->selectors[cpu * event->nr];
	int err = 0;

	/* perf itself refuses a group whose members are for different CPUs. */
	if (!apmu_selector_counts(selectors))
		return 0;
	if (apmu_pmu_samples(perf))
		return apmu_plan_add_alarm(plan, selectors);

	for (int i = 0; i < event->nr && !err; i++)
		err = apmu_plan_add(plan, &selectors[i]);

	return err;
}

static int apmu_task_check_period(struct perf_event *perf, u64 period)
{
	return !perf->attr.freq && period < APMU_PERF_MIN_PERIOD ? -EINVAL : 0;
}

static void apmu_task_destroy(struct perf_event *perf)
{
	struct apmu_task_event *event = perf->pmu_private;

	if (event->target)
		apmu_target_remove(event);
	apmu_perf_disown_context(perf);
	kfree(event);
}

static int apmu_task_check_sampling(struct perf_event *perf)
{
	if (!IS_ENABLED(CONFIG_APMU_SAMPLING))
		return apmu_pmu_refuse(perf, -EOPNOTSUPP,
				       "sampling needs CONFIG_APMU_SAMPLING, and so CONFIG_EVENT_TRACING");
	if (apmu_task_is_lost_time(perf->pmu_private))
		return apmu_pmu_refuse(perf, -EOPNOTSUPP,
				       "lost_time cannot be sampled: use llc_read_latency");
	if (perf->attr.sample_type & APMU_SAMPLE_OF_ACCESS)
		return apmu_pmu_refuse(perf, -EOPNOTSUPP,
				       "the hardware records no address, source or weight of an access");
	if (apmu_task_check_period(perf, perf->attr.sample_period))
		return apmu_pmu_refuse(perf, -EINVAL, "the period must be at least %d",
				       APMU_PERF_MIN_PERIOD);

	return 0;
}

static int apmu_task_check_maximum(struct perf_event *perf)
{
	if (is_sampling_event(perf))
		return apmu_pmu_refuse(perf, -EINVAL, "a maximum cannot be sampled");
	/* Children inherit a whole group, whatever its other members ask for. */
	if (perf->attr.inherit || perf->group_leader->attr.inherit || perf->cpu >= 0)
		return apmu_pmu_refuse(perf, -EINVAL,
				       "perf would add up the maxima: follow one thread, with --no-inherit");

	apmu_pmu_pin_maximum(perf);
	return 0;
}

static int apmu_task_decode(struct apmu_task_event *event)
{
	struct perf_event *perf = event->perf;
	struct apmu_event_config config = apmu_pmu_config(perf);
	struct apmu *apmu = to_apmu_pmu(perf->pmu)->apmu;
	unsigned int cpu;

	if (perf->attr.type != perf->pmu->type)
		config.config = APMU_PERF_CONFIG(apmu_generic_event_id(perf));

	for_each_cpu(cpu, apmu_pmu_cpus(perf)) {
		struct apmu_selector *selectors = &event->selectors[cpu * event->nr];
		const char *why = apmu_task_is_lost_time(event) ?
				  apmu_lost_time_decode_on(apmu, &config, cpu, selectors) :
				  apmu_event_decode_on(apmu, &config, cpu, selectors);

		if (why)
			return apmu_pmu_refuse(perf, -EINVAL, "%s", why);
		event->is_max = apmu_info_is_max(selectors->info);
	}

	return 0;
}

static int apmu_task_set_up(struct apmu_task_event *event)
{
	struct perf_event *perf = event->perf;
	int err;

	err = apmu_pmu_check_filters(perf);
	if (!err && is_sampling_event(perf))
		err = apmu_task_check_sampling(perf);
	if (!err)
		err = apmu_task_decode(event);
	if (!err && event->is_max)
		err = apmu_task_check_maximum(perf);
	if (!err)
		err = apmu_target_add(event);
	if (err)
		return err;

	return apmu_pmu_check_group(perf);
}

static int apmu_task_event_init(struct perf_event *perf)
{
	unsigned int nr = apmu_is_lost_time(perf->attr.config) ? APMU_NR_READ_TERMS : 1;
	struct apmu_task_event *event;
	int err = 0;

	if (perf->attr.type != perf->pmu->type && apmu_generic_event_id(perf) < 0)
		return -ENOENT;
	if (apmu_pmu_is_nudge(perf))
		return 0;

	event = kzalloc(struct_size(event, selectors, nr * nr_cpu_ids), GFP_KERNEL);
	if (!event)
		return -ENOMEM;

	event->perf = perf;
	event->nr = nr;
	/* A calibration may be changing them. Either of each will do. */
	event->read_costs = data_race(to_apmu_pmu(perf->pmu)->apmu->read_costs);
	perf->pmu_private = event;
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* An inherited event is not checked again, since a refusal would fail the fork. */
	if (perf->parent) {
		struct apmu_task_event *parent = perf->parent->pmu_private;

		memcpy(event->selectors, parent->selectors,
		       flex_array_size(event, selectors, nr * nr_cpu_ids));
	} else {
		err = apmu_task_set_up(event);
	}

	if (err)
		apmu_task_destroy(perf);
	else
		perf->destroy = apmu_task_destroy;

	return err;
}

void apmu_task_pmu_init(struct apmu_task_pmu *task)
{
	mutex_init(&task->lock);
	task->pmu.plan_event = apmu_task_plan;
	task->pmu.pmu = (struct pmu){
		.task_ctx_nr	= APMU_PERF_TASK_CONTEXT,
		.event_init	= apmu_task_event_init,
		.add		= apmu_task_add,
		.del		= apmu_task_del,
		.start		= apmu_task_start,
		.stop		= apmu_task_stop,
		.read		= apmu_task_read,
		.check_period	= apmu_task_check_period,
	};
}
