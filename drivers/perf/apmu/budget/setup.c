// SPDX-License-Identifier: GPL-2.0-only
/* Editing a set-up: which groups there are, and which CPUs they hold. */
#include <linux/string.h>

#include "internal.h"
#include "refuse.h"

/* A hushed CPU takes no tick. The kernel does not mind that for a few of them. */
#define APMU_DEFAULT_JOB_LIMIT_US	30000

void apmu_setup_init(struct apmu_setup *setup, const struct apmu_budget_caps *caps)
{
	struct apmu_group *top = &setup->groups[APMU_DEFAULT_GROUP];

	memset(setup, 0, sizeof(*setup));
	setup->fresh.parent = APMU_NO_PARENT;
	setup->fresh.burst_us = caps->default_burst_us;
	setup->fresh.job_limit_us = APMU_DEFAULT_JOB_LIMIT_US;
	setup->fresh.schemata.values[APMU_RESOURCE_L3] = caps->schemata.all_ways;
	setup->global_limit.values[APMU_RESOURCE_ACT] = 50 * APMU_BUDGET_ONE;

	/* As in arXiv 2608.04247. */
	setup->weights[APMU_LLC_READS] = APMU_TOKEN;
	setup->weights[APMU_MEM_READS] = 6121;
	setup->weights[APMU_MEM_WRITES] = 4397;
	setup->sustainable_rate = 344000;
	setup->period = 2000;

	for (int id = 0; id < APMU_NR_GROUP_IDS; id++)
		setup->groups[id] = setup->fresh;
	top->serial = ++setup->last_serial;
	strscpy(top->name, "default", sizeof(top->name));
	cpumask_copy(&top->cpus, cpu_possible_mask);
}

bool apmu_setup_has_budget(const struct apmu_setup *setup)
{
	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		if (apmu_schemata_has_budget(&setup->groups[id].schemata))
			return true;

	return false;
}

int apmu_group_find(const struct apmu_setup *setup, int parent, const char *name)
{
	for (int id = 0; id < APMU_NR_GROUP_IDS; id++) {
		const struct apmu_group *group = &setup->groups[id];

		if (group->serial && group->parent == parent && !strcmp(group->name, name))
			return id;
	}

	return -ENOENT;
}

/* Under a shield, a new group keeps out of a critical job's way as the default group does. */
static void apmu_group_inherit_shield(struct apmu_group *group, const struct apmu_group *top)
{
	if (!top->hush)
		return;

	group->hush = true;
	group->schemata.values[APMU_RESOURCE_L3] = top->schemata.values[APMU_RESOURCE_L3];
}

int apmu_group_create(struct apmu_setup *setup, int parent, const char *name, char *why)
{
	bool is_control = parent == APMU_NO_PARENT;
	int first = is_control ? APMU_DEFAULT_GROUP + 1 : APMU_NR_CONTROL_IDS;
	int end = is_control ? APMU_NR_CONTROL_IDS : APMU_NR_GROUP_IDS;

	if (apmu_group_find(setup, parent, name) >= 0)
		return apmu_refuse(why, -EEXIST, "Group '%.64s' exists already.", name);

	for (int id = first; id < end; id++) {
		struct apmu_group *group = &setup->groups[id];

		if (group->serial)
			continue;

		*group = setup->fresh;
		group->serial = ++setup->last_serial;
		group->parent = parent;
		strscpy(group->name, name, sizeof(group->name));
		if (is_control)
			apmu_group_inherit_shield(group, &setup->groups[APMU_DEFAULT_GROUP]);
		return id;
	}

	return apmu_refuse(why, -ENOSPC, "There can be at most %d %sgroups.", end - first,
			   is_control ? "" : "monitoring ");
}

static void apmu_group_take_cpus(struct apmu_setup *setup, int id, const struct cpumask *cpus)
{
	struct apmu_group *group = &setup->groups[id];
	struct cpumask *rest = &setup->groups[APMU_DEFAULT_GROUP].cpus;

	if (group->parent == APMU_NO_PARENT)
		cpumask_or(rest, rest, &group->cpus);
	for (struct apmu_group *other = setup->groups; other < setup->groups + APMU_NR_GROUP_IDS;
	     other++)
		if (other->parent == group->parent)
			cpumask_andnot(&other->cpus, &other->cpus, cpus);
	cpumask_copy(&group->cpus, cpus);

	for (int child = APMU_NR_CONTROL_IDS; child < APMU_NR_GROUP_IDS; child++) {
		group = &setup->groups[child];
		if (group->serial)
			cpumask_and(&group->cpus, &group->cpus, &setup->groups[group->parent].cpus);
	}
}

void apmu_group_delete(struct apmu_setup *setup, int id)
{
	apmu_group_take_cpus(setup, id, cpu_none_mask);
	apmu_cgroup_tags_remove(&setup->cgroups, id);
	for (int child = APMU_NR_CONTROL_IDS; child < APMU_NR_GROUP_IDS; child++)
		if (setup->groups[child].parent == id)
			setup->groups[child] = setup->fresh;
	setup->groups[id] = setup->fresh;
}

int apmu_group_set_cpus(struct apmu_setup *setup, int id, const struct cpumask *cpus, char *why)
{
	const struct apmu_group *group = &setup->groups[id];

	if (!cpumask_subset(cpus, cpu_possible_mask))
		return apmu_refuse(why, -EINVAL, "There is no such CPU: the CPUs are %*pbl.",
				   cpumask_pr_args(cpu_possible_mask));
	if (id == APMU_DEFAULT_GROUP && !cpumask_subset(&group->cpus, cpus))
		return apmu_refuse(why, -EINVAL,
				   "CPUs cannot be dropped from the default group: give them to another.");
	if (group->parent != APMU_NO_PARENT &&
	    !cpumask_subset(cpus, &setup->groups[group->parent].cpus))
		return apmu_refuse(why, -EINVAL,
				   "A monitoring group can only have CPUs of its control group.");

	apmu_group_take_cpus(setup, id, cpus);
	return 0;
}
