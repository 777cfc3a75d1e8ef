// SPDX-License-Identifier: GPL-2.0-only
/*
 * The apmu_cpu PMU: the events of whichever CPU a task is on.
 *
 * No packet says which task caused it (S6). So an event claims a counter for
 * its CPU when the task is switched in, and gives it back when it leaves.
 */
#include <linux/device.h>
#include <linux/slab.h>

#include "compat.h"
#include "perf.h"
#include "sampler.h"

/**
 * struct cpu_event - one perf event of the apmu_cpu PMU
 * @claim: a counting event's counter, while it is scheduled
 * @is_max: it is a maximum
 * @on: by CPU, what it counts there and, if it samples, with what. An inherited
 *      event borrows its parent's samplers.
 */
struct cpu_event {
	struct apmu_claim claim;
	bool is_max;
	struct {
		struct apmu_selector selector;
		struct apmu_sampler *sampler;
	} on[];
};

static struct apmu *to_apmu(struct perf_event *perf)
{
	return to_apmu_pmu(perf->pmu)->apmu;
}

static struct apmu_sampler *this_sampler(struct perf_event *perf)
{
	struct cpu_event *event = perf->pmu_private;

	return event->on[smp_processor_id()].sampler;
}

static void cpu_read(struct perf_event *perf)
{
	struct cpu_event *event = perf->pmu_private;

	if (perf->hw.state & PERF_HES_STOPPED)
		return;

	if (is_sampling_event(perf))
		apmu_sampler_read(this_sampler(perf));
	else
		apmu_pmu_advance(perf, apmu_counter_total(&event->claim), event->is_max);
}

static void cpu_start(struct perf_event *perf, int flags)
{
	struct cpu_event *event = perf->pmu_private;

	if (!(perf->hw.state & PERF_HES_STOPPED))
		return;

	perf->hw.state = 0;
	if (is_sampling_event(perf))
		apmu_sampler_start(this_sampler(perf));
	else
		local64_set(&perf->hw.prev_count, apmu_counter_total(&event->claim));
}

static void cpu_stop(struct perf_event *perf, int flags)
{
	if (perf->hw.state & PERF_HES_STOPPED)
		return;

	if (is_sampling_event(perf))
		apmu_sampler_stop(this_sampler(perf));
	else
		cpu_read(perf);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int cpu_add(struct perf_event *perf, int flags)
{
	struct cpu_event *event = perf->pmu_private;

	if (is_sampling_event(perf)) {
		if (!apmu_sampler_attach(this_sampler(perf), perf))
			return -EAGAIN;
	} else if (apmu_counter_get(to_apmu(perf), &event->claim,
				    &event->on[smp_processor_id()].selector,
				    APMU_CLAIM_MULTIPLEXED, APMU_PMU_OWNER)) {
		return -EAGAIN;
	}

	if (flags & PERF_EF_START)
		cpu_start(perf, PERF_EF_RELOAD);

	return 0;
}

static void cpu_del(struct perf_event *perf, int flags)
{
	struct cpu_event *event = perf->pmu_private;

	cpu_stop(perf, PERF_EF_UPDATE);
	if (is_sampling_event(perf))
		apmu_sampler_detach(this_sampler(perf));
	else
		apmu_counter_put(&event->claim);
}

static int cpu_plan(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu)
{
	struct cpu_event *event = perf->pmu_private;

	/* A plan begins with the samplers in it. */
	if (is_sampling_event(perf) || !event->on[cpu].selector.sel)
		return 0;

	return apmu_plan_add(plan, &event->on[cpu].selector, 0);
}

static int cpu_check_period(struct perf_event *perf, u64 period)
{
	return !perf->attr.freq && period < APMU_PERF_MIN_PERIOD ? -EINVAL : 0;
}

static void cpu_destroy(struct perf_event *perf)
{
	struct cpu_event *event = perf->pmu_private;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (event->on[cpu].sampler && !perf->parent)
			apmu_sampler_put(event->on[cpu].sampler);
	apmu_perf_disown_context(perf);
	kfree(event);
}

static int check_sampling(struct perf_event *perf)
{
	if (!is_sampling_event(perf))
		return 0;
	if (cpu_check_period(perf, perf->attr.sample_period))
		return apmu_pmu_refuse(perf, -EINVAL, "the period must be at least %d",
				       APMU_PERF_MIN_PERIOD);
	if (perf->attr.sigtrap)
		return apmu_pmu_refuse(perf, -EOPNOTSUPP, "a sample cannot raise SIGTRAP");

	return 0;
}

static int check_maximum(struct perf_event *perf)
{
	if (is_sampling_event(perf))
		return apmu_pmu_refuse(perf, -EINVAL, "a maximum cannot be sampled");
	if (perf->attr.inherit || perf->cpu >= 0)
		return apmu_pmu_refuse(perf, -EINVAL,
				       "perf would add up the maxima: follow one thread, with --no-inherit");

	apmu_pmu_pin_maximum(perf);
	return 0;
}

static int set_up_on(struct perf_event *perf, unsigned int cpu)
{
	struct apmu_event_config config = apmu_pmu_config(perf);
	struct cpu_event *event = perf->pmu_private;
	struct apmu_selector *selector = &event->on[cpu].selector;
	const char *why = apmu_event_decode_on(to_apmu(perf), &config, cpu, selector);
	struct apmu_sampler *sampler;

	if (why)
		return apmu_pmu_refuse(perf, -EINVAL, "%s", why);

	event->is_max = apmu_info_is_max(selector->info);
	if (event->is_max)
		return check_maximum(perf);
	if (!is_sampling_event(perf))
		return 0;

	sampler = apmu_sampler_get(to_apmu(perf), selector, cpu);
	if (sampler == ERR_PTR(-ENOSPC) || sampler == ERR_PTR(-EBUSY))
		return apmu_pmu_refuse_claim(perf, -EBUSY, PTR_ERR(sampler));
	if (IS_ERR(sampler))
		return PTR_ERR(sampler);

	event->on[cpu].sampler = sampler;
	return 0;
}

static int set_up_event(struct perf_event *perf)
{
	int err = apmu_pmu_check_filters(perf) ?: check_sampling(perf);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (!err && (perf->cpu < 0 || perf->cpu == cpu))
			err = set_up_on(perf, cpu);

	return err ?: apmu_pmu_check_group(perf);
}

static int cpu_event_init(struct perf_event *perf)
{
	struct cpu_event *event;
	int err = 0;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;

	event = kzalloc(struct_size(event, on, nr_cpu_ids), GFP_KERNEL);
	if (!event)
		return -ENOMEM;

	perf->pmu_private = event;
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* A refusal here would fail the fork. */
	if (perf->parent) {
		struct cpu_event *parent = perf->parent->pmu_private;

		memcpy(event->on, parent->on, flex_array_size(event, on, nr_cpu_ids));
	} else {
		err = set_up_event(perf);
	}

	if (err)
		cpu_destroy(perf);
	else
		perf->destroy = cpu_destroy;

	return err;
}

static ssize_t min_period_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", APMU_PERF_MIN_PERIOD);
}
static DEVICE_ATTR_RO(min_period);

static struct attribute *caps_attrs[] = {
	&dev_attr_min_period.attr,
	NULL
};

static const struct attribute_group caps_group = {
	.name = "caps",
	.attrs = caps_attrs,
};

int apmu_cpu_pmu_init(struct apmu *apmu)
{
	struct apmu_pmu *pmu = devm_kzalloc(apmu->dev, sizeof(*pmu), GFP_KERNEL);

	if (!pmu)
		return -ENOMEM;

	pmu->apmu = apmu;
	pmu->plan_event = cpu_plan;
	pmu->pmu = (struct pmu){
		.task_ctx_nr	= APMU_PERF_TASK_CONTEXT,
		.event_init	= cpu_event_init,
		.add		= cpu_add,
		.del		= cpu_del,
		.start		= cpu_start,
		.stop		= cpu_stop,
		.read		= cpu_read,
		.check_period	= cpu_check_period,
	};
	apmu->cpu_pmu = &pmu->pmu;

	return apmu_pmu_register(pmu, "apmu_cpu", &caps_group);
}
