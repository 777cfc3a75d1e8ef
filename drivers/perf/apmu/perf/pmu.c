// SPDX-License-Identifier: GPL-2.0-only
/* What both perf PMUs check before they accept an event. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "perf.h"

int apmu_pmu_refuse(struct perf_event *event, int err, const char *format, ...)
{
	struct apmu_pmu *pmu = to_apmu_pmu(event->pmu);
	va_list args;

	guard(mutex)(&pmu->lock);
	va_start(args, format);
	vscnprintf(pmu->last_refusal, sizeof(pmu->last_refusal), format, args);
	va_end(args);

	return err;
}

/* Explains @claim_err, which came from the counter layer. */
int apmu_pmu_refuse_claim(struct perf_event *event, int err, int claim_err)
{
	const char *what = event->group_leader == event ? "event" : "group";
	char owners[APMU_PMU_REFUSAL_SIZE];

	apmu_counters_owners(to_apmu_pmu(event->pmu)->apmu, owners, sizeof(owners));

	return apmu_pmu_refuse(event, err, "the %s does not fit %s; counters are held by %s", what,
			       claim_err == -EBUSY ? "a core's 4 event slots" : "the 32 counters",
			       owners);
}

int apmu_pmu_check_filters(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	/* perf excludes guests unasked. Without KVM there are none, so that much is true. */
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_idle ||
	    attr->exclude_host || (attr->exclude_guest && IS_ENABLED(CONFIG_KVM)))
		return apmu_pmu_refuse(event, -EINVAL,
				       "the hardware cannot tell user, kernel, guest and idle apart");
	if (attr->precise_ip || has_branch_stack(event))
		return apmu_pmu_refuse(event, -EOPNOTSUPP,
				       "the hardware records neither exact addresses nor branches");
	if (apmu_perf_later_configs(attr))
		return apmu_pmu_refuse(event, -EINVAL, "a reserved bit is set");

	return 0;
}

static int plan_member(struct apmu_pmu *pmu, struct apmu_plan *plan, struct perf_event *member,
		       unsigned int cpu)
{
	if (member->pmu == &pmu->pmu)
		return pmu->plan_event(plan, member, cpu);

	/* Linux 6.1 takes apmu_cpu for a software PMU, and would move its events with apmu's. */
	return is_software_event(member) && member->pmu != pmu->apmu->cpu_pmu ? 0 : -EXDEV;
}

/* @event is not yet on its leader's list of siblings. */
static int plan_group(struct apmu_plan *plan, struct perf_event *event, unsigned int cpu)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct apmu_pmu *pmu = to_apmu_pmu(event->pmu);
	struct perf_event_context *locked;
	int err;

	apmu_plan_init(pmu->apmu, plan);
	err = plan_member(pmu, plan, event, cpu);
	if (err || leader == event)
		return err;

	err = plan_member(pmu, plan, leader, cpu);
	locked = apmu_perf_lock_siblings(event);
	for_each_sibling_event(sibling, leader)
		err = err ?: plan_member(pmu, plan, sibling, cpu);
	apmu_perf_unlock_siblings(locked);

	return err;
}

/* Refuses a group that multiplexing could never give a turn. */
int apmu_pmu_check_group(struct perf_event *event)
{
	struct apmu_plan *plan = kmalloc(sizeof(*plan), GFP_KERNEL);
	unsigned int cpu;
	int err = 0;

	if (!plan)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		if (!err && (event->cpu < 0 || event->cpu == cpu))
			err = plan_group(plan, event, cpu);
	kfree(plan);

	if (err == -EXDEV)
		return apmu_pmu_refuse(event, -EINVAL, "a group cannot span two hardware PMUs");
	if (err)
		return apmu_pmu_refuse_claim(event, event->group_leader == event ? -EBUSY : -EINVAL,
					     err);

	return 0;
}

/* perf would scale a multiplexed maximum up, as it does a count. */
void apmu_pmu_pin_maximum(struct perf_event *event)
{
	if (event->group_leader == event)
		event->attr.pinned = 1;
}

static void unregister_pmu(void *pmu)
{
	perf_pmu_unregister(pmu);
}

int apmu_pmu_register(struct apmu_pmu *pmu, const char *name, const struct attribute_group *extra)
{
	struct device *dev = pmu->apmu->dev;
	int err;

	mutex_init(&pmu->lock);
	pmu->pmu.module = THIS_MODULE;
	/* No parent: under the device, the class directory has taken the name. */

	err = apmu_pmu_init_sysfs(pmu, extra) ?: perf_pmu_register(&pmu->pmu, name, -1);
	if (err)
		return dev_err_probe(dev, err, "cannot register the %s PMU\n", name);

	return devm_add_action_or_reset(dev, unregister_pmu, &pmu->pmu);
}
