// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>

#include "budget/monitoring_groups.h"
#include "budget/settings.h"
#include "common/device.h"

static const char *read_file(const char *group, const char *name, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "mon_groups/%s/%s", name, file);
	return resctrl_read(group, path);
}

static void add_row(json_object *rows, json_object *control, const char *name)
{
	json_object *row = append(rows, json_object_new_object());
	const char *group = text_of(control, "name");
	char path[PATH_MAX];

	if (is_default(control))
		snprintf(path, sizeof(path), "mon_groups/%s", name);
	else
		snprintf(path, sizeof(path), "%s/mon_groups/%s", group, name);
	put_text(row, "name", path);
	put_text(row, "group", group);
	put_text(row, "cpus", read_file(group, name, "cpus_list"));
	put_number(row, "tasks", count_lines(read_file(group, name, "tasks")));
	put_text(row, "origin", read_file(group, name, "origin"));
}

json_object *read_monitoring_groups(json_object *setup)
{
	json_object *rows = json_object_new_array();

	for_each_item(control, groups_of(setup)) {
		char **names = apmu_budget_monitors(0, text_of(control, "name"));

		/* The control group may just have gone. */
		if (!names && errno == ENOENT)
			continue;
		for (char **name = check_pointer(names); *name; name++)
			add_row(rows, control, *name);
		free(names);
	}
	return rows;
}
