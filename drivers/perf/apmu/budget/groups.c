// SPDX-License-Identifier: GPL-2.0-only
/* Groups: their names, and which CPUs they hold. */
#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "groups.h"
#include "refuse.h"

/* resctrl's files that may yet come, and what tools call the top directory. */
static const char * const reserved_names[] = { "tasks", "mon_groups", "mode", "size", "default" };

void apmu_setup_init(struct apmu_setup *setup, u32 burst_us, u32 all_ways)
{
	struct apmu_group *top = &setup->groups[APMU_DEFAULT_GROUP];

	memset(setup, 0, sizeof(*setup));
	setup->fresh.burst_us = burst_us;
	setup->fresh.schemata.values[APMU_RESOURCE_L3] = all_ways;
	setup->global_limit.values[APMU_RESOURCE_ACT] = 50 * APMU_BUDGET_ONE;

	/* As in arXiv 2608.04247. */
	setup->weights[APMU_LLC_READS] = APMU_TOKEN;
	setup->weights[APMU_MEM_READS] = 6121;
	setup->weights[APMU_MEM_WRITES] = 4397;
	setup->sustainable_rate = 344000;
	setup->period = 2000;

	*top = setup->fresh;
	strscpy(top->name, "default", sizeof(top->name));
	cpumask_copy(&top->cpus, cpu_possible_mask);
}

bool apmu_setup_has_groups(const struct apmu_setup *setup)
{
	for (int slot = APMU_DEFAULT_GROUP + 1; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (setup->groups[slot].name[0])
			return true;

	return false;
}

bool apmu_setup_has_budget(const struct apmu_setup *setup)
{
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (apmu_schemata_has_budget(&setup->groups[slot].schemata))
			return true;

	return false;
}

/* An empty name finds a free slot. */
static int find_slot(const struct apmu_setup *setup, const char *name)
{
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (!strcmp(setup->groups[slot].name, name))
			return slot;

	return -ENOENT;
}

static int check_name(const char *name, char *why)
{
	if (!*name)
		return apmu_refuse(why, -EINVAL, "The group's name is missing.");
	if (strlen(name) >= APMU_NAME_SIZE)
		return apmu_refuse(why, -ENAMETOOLONG, "A group's name has at most %d characters.",
				   APMU_NAME_SIZE - 1);
	if (*name == '.' || *name == '-')
		return apmu_refuse(why, -EINVAL, "A group's name cannot start with '%c'.", *name);
	for (const char *c = name; *c; c++)
		if (!isalnum(*c) && !strchr("_-.", *c))
			return apmu_refuse(why, -EINVAL,
					   "A group's name has only letters, digits, '_', '-' and '.'.");
	if (match_string(reserved_names, ARRAY_SIZE(reserved_names), name) >= 0)
		return apmu_refuse(why, -EINVAL, "The name '%s' is reserved.", name);

	return 0;
}

int apmu_group_create(struct apmu_setup *setup, const char *name, char *why)
{
	int slot, err = check_name(name, why);

	if (err)
		return err;
	if (find_slot(setup, name) >= 0)
		return apmu_refuse(why, -EEXIST, "Group '%s' exists already.", name);

	slot = find_slot(setup, "");
	if (slot < 0)
		return apmu_refuse(why, -ENOSPC, "There can be at most %d groups.",
				   APMU_MAX_GROUPS);

	setup->groups[slot] = setup->fresh;
	strscpy(setup->groups[slot].name, name, APMU_NAME_SIZE);
	return slot;
}

static void move_cpus(struct apmu_setup *setup, unsigned int slot, const struct cpumask *cpus)
{
	struct cpumask *rest = &setup->groups[APMU_DEFAULT_GROUP].cpus;

	cpumask_or(rest, rest, &setup->groups[slot].cpus);
	for (int other = 0; other < APMU_NR_GROUP_SLOTS; other++)
		cpumask_andnot(&setup->groups[other].cpus, &setup->groups[other].cpus, cpus);
	cpumask_copy(&setup->groups[slot].cpus, cpus);
}

int apmu_group_delete(struct apmu_setup *setup, const char *name, char *why)
{
	int slot = *name ? find_slot(setup, name) : -ENOENT;

	if (slot < 0)
		return apmu_refuse(why, -ENOENT, "There is no group '%.32s'.", name);
	if (slot == APMU_DEFAULT_GROUP)
		return apmu_refuse(why, -EINVAL, "The default group cannot be deleted.");

	move_cpus(setup, slot, cpu_none_mask);
	setup->groups[slot] = setup->fresh;
	return slot;
}

unsigned int apmu_group_of(const struct apmu_setup *setup, unsigned int cpu)
{
	for (int slot = 0; slot < APMU_NR_GROUP_SLOTS; slot++)
		if (cpumask_test_cpu(cpu, &setup->groups[slot].cpus))
			return slot;

	return APMU_DEFAULT_GROUP;
}

/* The kernel's parsers silently stop at a newline, and take "1 - 3" for three items. */
static void join_list(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (!isspace(*from))
			*to++ = *from;
		else if (to != text && isalnum(to[-1]) && isalnum(*skip_spaces(from)))
			*to++ = ',';
	}
	*to = '\0';
}

static int parse_cpus(char *text, bool is_list, struct cpumask *cpus, char *why)
{
	int err;

	join_list(text);
	if (is_list)
		err = cpulist_parse(text, cpus);
	else
		err = cpumask_parse(strncasecmp(text, "0x", 2) ? text : text + 2, cpus);

	if (err == -EINVAL)
		return apmu_refuse(why, -EINVAL, "'%.32s' is not a %s.", text,
				   is_list ? "list of CPUs such as 0,2-3" :
					     "hexadecimal mask of CPUs");
	if (err || !cpumask_subset(cpus, cpu_possible_mask))
		return apmu_refuse(why, -EINVAL, "There is no such CPU: the CPUs are %*pbl.",
				   cpumask_pr_args(cpu_possible_mask));

	return 0;
}

int apmu_group_set_cpus(struct apmu_setup *setup, unsigned int slot, char *text, bool is_list,
			char *why)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	err = parse_cpus(text, is_list, cpus, why);
	if (!err && slot == APMU_DEFAULT_GROUP && !cpumask_subset(&setup->groups[slot].cpus, cpus))
		err = apmu_refuse(why, -EINVAL,
				  "CPUs cannot be dropped from the default group: give them to another.");
	if (!err)
		move_cpus(setup, slot, cpus);

	free_cpumask_var(cpus);
	return err;
}
