// SPDX-License-Identifier: GPL-2.0-only
/* The file "cgroups", which lists the cgroups whose tasks are in a group. */
#include <linux/string.h>

#include "internal.h"

/* Paths are shown below the usual mount point, and taken with or without it. */
#define MOUNT_POINT	"/sys/fs/cgroup"

void apmu_resctrl_cgroups_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	const struct apmu_cgroup_tags *list = &access->setup->cgroups;

	for (unsigned int i = 0; i < list->nr; i++)
		if (list->entries[i].tag == access->id)
			seq_buf_printf(out, MOUNT_POINT "%s\n", list->entries[i].path);
}

static bool fits_in_a_page(struct apmu_resctrl_access *access)
{
	struct seq_buf text;

	seq_buf_init(&text, access->resctrl->scratch, PAGE_SIZE - 1);
	apmu_resctrl_cgroups_show(access, &text);

	return !seq_buf_has_overflowed(&text);
}

/* Puts @typed in @path, with one slash before each name. */
static int parse_path(char *typed, char *path, char *why)
{
	size_t length = str_has_prefix(typed, MOUNT_POINT);
	char *name;

	for (const u8 *c = typed; *c; c++)
		if (*c < ' ')
			return apmu_refuse(why, -EINVAL,
					   "A cgroup's path cannot have the byte 0x%02x.", *c);
	if (typed[length] == '/' || !typed[length])
		typed += length;

	length = 0;
	while ((name = strsep(&typed, "/"))) {
		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, ".."))
			return apmu_refuse(why, -EINVAL, "A cgroup's path cannot have '..'.");
		if (length + 1 + strlen(name) >= APMU_CGROUP_PATH_SIZE)
			return apmu_refuse(why, -ENAMETOOLONG,
					   "A cgroup's path has at most %d bytes after %s.",
					   APMU_CGROUP_PATH_SIZE - 1, MOUNT_POINT);
		length += scnprintf(path + length, APMU_CGROUP_PATH_SIZE - length, "/%s", name);
	}
	if (!length)
		return apmu_refuse(why, -EINVAL,
				   "The root cgroup holds every task: use the default group for that.");

	return 0;
}

static int add_cgroup(struct apmu_resctrl_access *access, char *typed)
{
	char path[APMU_CGROUP_PATH_SIZE];
	int err;

	if (!IS_ENABLED(CONFIG_CGROUPS))
		return apmu_refuse(access->why, -EOPNOTSUPP, "This kernel has no cgroups.");

	err = parse_path(typed, path, access->why);
	if (err)
		return err;
	if (apmu_cgroup_tags_add(&access->staged->cgroups, path, access->id))
		return apmu_refuse(access->why, -ENOSPC,
				   "All groups together can have at most %d cgroups.",
				   APMU_MAX_CGROUPS);
	if (!fits_in_a_page(access))
		return apmu_refuse(access->why, -E2BIG, "A group's paths have at most %lu bytes.",
				   PAGE_SIZE - 2);

	return 0;
}

int apmu_resctrl_cgroups_edit(struct apmu_resctrl_access *access, char *text)
{
	char *line;
	int err = 0;

	/* info/setup hands over a line at a time, and only the first replaces the list. */
	if (!__test_and_set_bit(access->id, &access->cgroups_replaced))
		apmu_cgroup_tags_remove(&access->staged->cgroups, access->id);

	while (!err && (line = strsep(&text, "\r\n"))) {
		line = apmu_resctrl_trim(line);
		if (*line)
			err = add_cgroup(access, line);
	}

	return err;
}
