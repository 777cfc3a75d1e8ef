// SPDX-License-Identifier: GPL-2.0-only
/* What both perf PMUs check before they accept an event. */
#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "internal.h"

int apmu_pmu_refuse(struct perf_event *perf, int err, const char *format, ...)
{
	struct apmu_pmu *pmu = to_apmu_pmu(perf->pmu);
	va_list args;

	guard(mutex)(&pmu->lock);
	va_start(args, format);
	vscnprintf(pmu->last_refusal, sizeof(pmu->last_refusal), format, args);
	va_end(args);

	return err;
}

/* Explains @claim_err, which came from the counter layer. */
static int apmu_pmu_refuse_claim(struct perf_event *perf, int err, int claim_err)
{
	const char *what = perf->group_leader == perf ? "event" : "group";
	char owners[APMU_PMU_REFUSAL_SIZE];

	apmu_counters_owners(to_apmu_pmu(perf->pmu)->apmu, owners, sizeof(owners));

	return apmu_pmu_refuse(perf, err, "the %s does not fit %s; counters are held by %s", what,
			       claim_err == -EBUSY ? "a core's 4 event slots" : "the 32 counters",
			       owners);
}

int apmu_pmu_check_filters(struct perf_event *perf)
{
	const struct perf_event_attr *attr = &perf->attr;

	/* perf sets exclude_guest unasked, so that must pass. A guest counts as its thread. */
	if (attr->exclude_idle || attr->exclude_host)
		return apmu_pmu_refuse(perf, -EINVAL,
				       "the hardware cannot tell the host, its guests and idle apart");
	if (attr->exclude_user && attr->exclude_kernel)
		return apmu_pmu_refuse(perf, -EINVAL, "both user and kernel are excluded");
	if (attr->precise_ip || has_branch_stack(perf))
		return apmu_pmu_refuse(perf, -EOPNOTSUPP,
				       "the hardware records neither exact addresses nor branches");
	if (apmu_perf_later_configs(attr))
		return apmu_pmu_refuse(perf, -EINVAL, "a reserved bit is set");

	return 0;
}

static int apmu_plan_member(struct apmu_pmu *pmu, struct apmu_plan *plan,
			    struct perf_event *member, unsigned int cpu)
{
	if (member->pmu == &pmu->pmu)
		return pmu->plan_event(plan, member, cpu);

	/* Linux 6.1 takes apmu_cpu for a software PMU, and would move its events with apmu's. */
	return is_software_event(member) && member->pmu->module != THIS_MODULE ? 0 : -EXDEV;
}

/* @perf is not yet on its leader's list of siblings. */
static int apmu_plan_group(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu)
{
	struct perf_event *leader = perf->group_leader, *sibling;
	struct apmu_pmu *pmu = to_apmu_pmu(perf->pmu);
	struct perf_event_context *locked;
	int err;

	apmu_plan_init(pmu->apmu, plan, cpu);
	err = apmu_plan_member(pmu, plan, perf, cpu);
	if (err || leader == perf)
		return err;

	err = apmu_plan_member(pmu, plan, leader, cpu);
	locked = apmu_perf_lock_siblings(perf);
	for_each_sibling_event(sibling, leader)
		if (!err)
			err = apmu_plan_member(pmu, plan, sibling, cpu);
	apmu_perf_unlock_siblings(locked);

	return err;
}

/* Refuses a group that multiplexing could never give a turn. */
int apmu_pmu_check_group(struct perf_event *perf)
{
	struct apmu_plan *plan = kmalloc(sizeof(*plan), GFP_KERNEL);
	unsigned int cpu;
	int err = 0;

	if (!plan)
		return -ENOMEM;

	for_each_cpu(cpu, apmu_pmu_cpus(perf))
		if (!err)
			err = apmu_plan_group(plan, perf, cpu);
	kfree(plan);

	if (err == -EXDEV)
		return apmu_pmu_refuse(perf, -EINVAL, "a group cannot span two hardware PMUs");
	if (err)
		return apmu_pmu_refuse_claim(perf, perf->group_leader == perf ? -EBUSY : -EINVAL,
					     err);

	return 0;
}

/* perf would scale a multiplexed maximum up, as it does a count. */
void apmu_pmu_pin_maximum(struct perf_event *perf)
{
	if (perf->group_leader == perf)
		perf->attr.pinned = 1;
}
