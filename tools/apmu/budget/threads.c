// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "budget/settings.h"
#include "budget/threads.h"
#include "common/device.h"

/* Puts @group's name into @owners under the id of each of its threads. */
static json_object *add_owner(json_object *owners, const char *group)
{
	char *tids = strdup(resctrl_read(group, "tasks"));

	if (!tids)
		err(EXIT_FAILURE, NULL);
	for (char *tid = strtok(tids, "\n"); tid; tid = strtok(NULL, "\n"))
		put_text(owners, tid, group);
	free(tids);
	return owners;
}

/* The ids as strings. A process that has ended has none. */
static json_object *threads_of(pid_t pid)
{
	json_object *tids = json_object_new_array();
	struct dirent *entry;
	DIR *directory;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	directory = opendir(path);
	while (directory && (entry = readdir(directory)))
		if (entry->d_name[0] != '.')
			append(tids, json_object_new_string(entry->d_name));
	if (directory)
		closedir(directory);
	return tids;
}

static const char *owner_of(json_object *owners, const char *tid)
{
	return json_object_get_string(json_object_object_get(owners, tid)) ?: DEFAULT_GROUP;
}

static void add_place(json_object *places, pid_t pid, const char *tid, const char *group)
{
	json_object *place = append(places, json_object_new_object());

	put_number(place, "pid", pid);
	put_text(place, "tid", tid);
	put_text(place, "name", group);
}

json_object *locate_threads(json_object *setup, const pid_t *pids, size_t nr)
{
	json_object *places = json_object_new_array(), *owners = json_object_new_object();

	for_each_item(group, groups_of(setup))
		if (nr && !is_default(group))
			add_owner(owners, text_of(group, "name"));

	for (size_t i = 0; i < nr; i++) {
		json_object *tids = threads_of(pids[i]);
		char first[16];

		snprintf(first, sizeof(first), "%d", pids[i]);
		add_place(places, pids[i], first, owner_of(owners, first));
		for_each_item(item, tids) {
			const char *tid = json_object_get_string(item);

			if (strcmp(owner_of(owners, tid), owner_of(owners, first)))
				add_place(places, pids[i], tid, owner_of(owners, tid));
		}
		json_object_put(tids);
	}
	json_object_put(owners);
	return places;
}

/* @first is the place of the process's first thread. */
static const char *former_group(json_object *places, json_object *first, const char *tid)
{
	for_each_item(place, places)
		if (!strcmp(text_of(place, "tid"), tid))
			return text_of(place, "name");
	return text_of(first, "name");
}

static void return_thread(json_object *setup, const char *tid, const char *former)
{
	int result = apmu_budget_write(0, find_group(groups_of(setup), former) ? former : NULL,
				       "tasks", tid);

	if (result != -ESRCH)
		check(result);
}

void return_threads(json_object *setup, json_object *places, const char *group)
{
	json_object *members = add_owner(json_object_new_object(), group);

	for_each_item(first, places) {
		json_object *tids;

		if (number_of(first, "pid") != number_of(first, "tid"))
			continue;
		tids = threads_of(number_of(first, "pid"));
		for_each_item(item, tids) {
			const char *tid = json_object_get_string(item);

			if (json_object_object_get(members, tid))
				return_thread(setup, tid, former_group(places, first, tid));
			json_object_object_del(members, tid);
		}
		json_object_put(tids);
	}
	json_object_put(members);
}
