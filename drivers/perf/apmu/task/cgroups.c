// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which tag a task gets from its cgroup.
 *
 * Cgroups are known by their paths, not by references, so that one may be made later or
 * made again. In the unified hierarchy a cgroup cannot be renamed, so its names need no lock.
 */
#include <linux/cgroup.h>
#include <linux/string.h>

#include "compat.h"
#include "task.h"

int apmu_cgroup_tags_add(struct apmu_cgroup_tags *list, const char *path, u8 tag)
{
	unsigned int i = 0;

	while (i < list->nr && strcmp(list->entries[i].path, path))
		i++;
	if (i == APMU_MAX_CGROUPS)
		return -ENOSPC;

	list->nr = max(list->nr, i + 1);
	list->entries[i].tag = tag;
	strscpy_pad(list->entries[i].path, path, APMU_CGROUP_PATH_SIZE);
	return 0;
}

void apmu_cgroup_tags_remove(struct apmu_cgroup_tags *list, u8 tag)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < list->nr; i++)
		if (list->entries[i].tag != tag)
			list->entries[kept++] = list->entries[i];
	list->nr = kept;
}

u64 apmu_cgroup_tags_mask(const struct apmu_cgroup_tags *list)
{
	u64 mask = 0;

	for (unsigned int i = 0; i < list->nr; i++)
		mask |= BIT_ULL(list->entries[i].tag);

	return mask;
}

#ifdef CONFIG_CGROUPS
/* Compares from the last name backwards, as a cgroup knows only its parent. */
static bool apmu_cgroup_has_path(struct cgroup *cgroup, const char *path)
{
	size_t left = strlen(path);

	for (; cgroup_parent(cgroup); cgroup = cgroup_parent(cgroup)) {
		const char *name = apmu_kernfs_name(cgroup->kn);
		size_t length = strlen(name);

		if (length >= left)
			return false;
		left -= length + 1;
		if (path[left] != '/' || memcmp(path + left + 1, name, length))
			return false;
	}

	return !left;
}

u8 apmu_cgroup_tag_of(const struct apmu_cgroup_tags *list, struct task_struct *task)
{
	guard(rcu)();
	for (struct cgroup *cgroup = task_dfl_cgroup(task); cgroup; cgroup = cgroup_parent(cgroup))
		for (unsigned int i = 0; i < list->nr; i++)
			if (apmu_cgroup_has_path(cgroup, list->entries[i].path))
				return list->entries[i].tag;

	return 0;
}
#else
u8 apmu_cgroup_tag_of(const struct apmu_cgroup_tags *list, struct task_struct *task)
{
	return 0;
}
#endif
