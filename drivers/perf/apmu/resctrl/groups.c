// SPDX-License-Identifier: GPL-2.0-only
/* What a group may be called, and which ways it may have. */
#include <linux/string.h>

#include "internal.h"

#define MONITORS	"mon_groups/"

/* A newline would break the files that name groups, so resctrl forbids it too. */
static int check_name(struct apmu_resctrl_access *access, int parent, const char *name)
{
	const struct apmu_resctrl_file *file;
	char *why = access->why;

	if (!*name)
		return apmu_refuse(why, -EINVAL, "The group's name is missing.");
	if (strlen(name) > NAME_MAX)
		return apmu_refuse(why, -ENAMETOOLONG, "A group's name has at most %d bytes.",
				   NAME_MAX);
	if (strpbrk(name, "/\n"))
		return apmu_refuse(why, -EINVAL, "A group's name cannot have '/' or a newline.");
	if (!strcmp(name, ".") || !strcmp(name, ".."))
		return apmu_refuse(why, -EINVAL, "A group cannot be called '%s'.", name);
	if (parent != APMU_NO_PARENT)
		return 0;

	if (!strcmp(name, "default"))
		return apmu_refuse(why, -EINVAL, "The name 'default' is reserved.");

	file = apmu_resctrl_find_file(access->resctrl->table->top.children, name);
	if (file && !(file->flags & APMU_FILE_NOT_AT_TOP))
		return apmu_refuse(why, -EEXIST, "'%s' is the name of a file.", name);

	return 0;
}

u32 apmu_resctrl_ways(const struct apmu_setup *setup, bool exclusive)
{
	u32 ways = 0;

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		if (setup->groups[id].serial && setup->groups[id].exclusive == exclusive)
			ways |= setup->groups[id].schemata.values[APMU_RESOURCE_L3];

	return ways;
}

static u32 shared_ways(const struct apmu_group *a, const struct apmu_group *b)
{
	if (a == b || !a->serial || !b->serial)
		return 0;

	return a->schemata.values[APMU_RESOURCE_L3] & b->schemata.values[APMU_RESOURCE_L3];
}

static int check_exclusive_ways(const struct apmu_setup *setup, char *why)
{
	const struct apmu_group *groups = setup->groups;

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		for (int other = 0; groups[id].exclusive && other < APMU_NR_CONTROL_IDS; other++)
			if (shared_ways(&groups[id], &groups[other]))
				return apmu_refuse(why, -EINVAL,
						   "Group '%.40s' would share the ways %x with '%.40s', which is exclusive.",
						   groups[other].name,
						   shared_ways(&groups[id], &groups[other]),
						   groups[id].name);

	return 0;
}

/* The ways of the critical groups, if there is a shield. */
static u32 shielded_ways(const struct apmu_setup *setup)
{
	u32 ways = 0;

	if (!setup->groups[APMU_DEFAULT_GROUP].hush)
		return 0;

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
		if (setup->groups[id].critical)
			ways |= setup->groups[id].schemata.values[APMU_RESOURCE_L3];

	return ways;
}

/*
 * A hushed group cannot gain a way that a shield keeps from the default group. Container
 * runtimes write a full mask to say that they do not care, so that means all other ways.
 */
static int keep_out_of_shield(struct apmu_resctrl_access *access)
{
	const struct apmu_setup *before = apmu_budgets_setup(access->apmu);
	u32 shielded = shielded_ways(before) & shielded_ways(access->staged) &
		       ~before->groups[APMU_DEFAULT_GROUP].schemata.values[APMU_RESOURCE_L3];

	for (int id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		struct apmu_group *group = &access->staged->groups[id];
		u32 *ways = &group->schemata.values[APMU_RESOURCE_L3];
		u32 gained = *ways & shielded;

		if (group->serial == before->groups[id].serial)
			gained &= ~before->groups[id].schemata.values[APMU_RESOURCE_L3];
		if (!gained || !group->hush || group->critical)
			continue;
		if (*ways != access->caps->schemata.all_ways)
			return apmu_refuse(access->why, -EINVAL,
					   "The ways %x are shielded: '%.40s' can have them only with hush 0.",
					   gained, group->name);
		*ways &= ~gained;
	}

	return 0;
}

int apmu_resctrl_settle_ways(struct apmu_resctrl_access *access)
{
	int err = access->restoring ? 0 : keep_out_of_shield(access);

	return err ?: check_exclusive_ways(access->staged, access->why);
}

int apmu_resctrl_create_group(struct apmu_resctrl_access *access, int parent, const char *name)
{
	u32 exclusive = apmu_resctrl_ways(access->setup, true), *ways;
	int id, err = check_name(access, parent, name);

	if (err)
		return err;

	id = apmu_group_create(access->staged, parent, name, access->why);
	if (id < 0)
		return id;

	access->staged->groups[id].from_filesystem = access->view != APMU_VIEW_SYSFS;
	/* With no way free it keeps them all, which is refused unless it gets others. */
	ways = &access->staged->groups[id].schemata.values[APMU_RESOURCE_L3];
	*ways = *ways & ~exclusive ?: *ways;

	return id;
}

/* Finds a group that can be deleted. */
int apmu_resctrl_find_group(struct apmu_resctrl_access *access, int parent, const char *name)
{
	int id = apmu_group_find(access->setup, parent, name);

	if (id < 0)
		return apmu_refuse(access->why, -ENOENT, "There is no group '%.64s'.", name);
	if (id == APMU_DEFAULT_GROUP)
		return apmu_refuse(access->why, -EINVAL, "The default group cannot be deleted.");

	return id;
}

/* @path is "NAME", "mon_groups/NAME" or "GROUP/mon_groups/NAME". Returns NAME. */
static char *follow_path(struct apmu_resctrl_access *access, char *path, int *parent)
{
	char *rest = strstr(path, "/" MONITORS);

	*parent = APMU_NO_PARENT;
	if (str_has_prefix(path, MONITORS)) {
		*parent = APMU_DEFAULT_GROUP;
		return path + strlen(MONITORS);
	}
	if (!rest)
		return path;

	*rest = '\0';
	*parent = apmu_group_find(access->setup, APMU_NO_PARENT, path);
	if (*parent < 0)
		return ERR_PTR(apmu_resctrl_find_group(access, APMU_NO_PARENT, path));

	return rest + strlen("/" MONITORS);
}

int apmu_resctrl_new_group(struct apmu_resctrl_access *access, char *text)
{
	int id, parent;
	char *name = follow_path(access, apmu_resctrl_trim(text), &parent);

	if (IS_ERR(name))
		return PTR_ERR(name);

	id = apmu_resctrl_create_group(access, parent, name);
	return min(id, 0);
}

int apmu_resctrl_delete_group(struct apmu_resctrl_access *access, char *text)
{
	size_t length = strlen(text);
	int id, parent;
	char *name;

	/* mkdir can make a name that has spaces around it, so the text is first tried as it is. */
	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	if (apmu_group_find(access->setup, APMU_NO_PARENT, text) < 0)
		text = apmu_resctrl_trim(text);

	name = follow_path(access, text, &parent);
	if (IS_ERR(name))
		return PTR_ERR(name);
	id = apmu_resctrl_find_group(access, parent, name);
	if (id < 0)
		return id;

	apmu_group_delete(access->staged, id);
	return 0;
}
