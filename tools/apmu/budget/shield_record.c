// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "budget/settings.h"
#include "budget/shield_record.h"
#include "common/atomic_file.h"

#define DIRECTORY	"/run/apmu"
#define RECORD		DIRECTORY "/shields.json"
#define LOCK		DIRECTORY "/shields.lock"

static __noreturn void cannot_write(const char *path)
{
	errx(EXIT_FAILURE, "cannot write %s: %m%s", path,
	     errno == EACCES ? " (only root may change budgets)" : "");
}

static void make_directory(void)
{
	if (mkdir(DIRECTORY, 0755) && errno != EEXIST)
		cannot_write(DIRECTORY);
}

void record_lock(void)
{
	int fd;

	make_directory();
	/* Whoever can open the file can hold the lock, so only root may. */
	fd = open(LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || flock(fd, LOCK_EX))
		cannot_write(LOCK);
}

json_object *record_new(void)
{
	json_object *record = json_object_new_object();

	put(record, "groups", json_object_new_array());
	put(record, "changes", json_object_new_array());
	return record;
}

json_object *changes_of(json_object *record)
{
	return json_object_object_get(record, "changes");
}

json_object *find_change(json_object *record, const char *name, const char *setting)
{
	for_each_item(change, changes_of(record))
		if (!strcmp(text_of(change, "name"), name) &&
		    !strcmp(text_of(change, "setting"), setting))
			return change;
	return NULL;
}

json_object *add_change(json_object *record, const char *shield, const char *name,
			const char *setting, const char *before, const char *after)
{
	json_object *change = append(changes_of(record), json_object_new_object());

	if (shield)
		put_text(change, "shield", shield);
	put_text(change, "name", name);
	put_text(change, "setting", setting);
	put_text(change, "before", before);
	if (after)
		put_text(change, "after", after);
	return change;
}

bool is_change_of(json_object *change, const char *shield)
{
	return !strcmp(setting_of(change, "shield") ?: "", shield ?: "");
}

bool is_shielded(json_object *record, json_object *group)
{
	return number_of(group, "critical") &&
	       find_group(groups_of(record), text_of(group, "name"));
}

bool any_is_shielded(json_object *record, json_object *setup)
{
	for_each_item(group, groups_of(setup))
		if (is_shielded(record, group))
			return true;
	return false;
}

void record_forget(json_object *record, const char *shield)
{
	json_object *threads = json_object_object_get(record, "threads");

	for (size_t i = length_of(changes_of(record)); i--;)
		if (is_change_of(item_at(changes_of(record), i), shield))
			json_object_array_del_idx(changes_of(record), i, 1);
	if (threads)
		json_object_object_del(threads, shield);
	remove_group(groups_of(record), shield);
}

static bool is_in_force(json_object *change, json_object *setup)
{
	json_object *group = find_group(groups_of(setup), text_of(change, "name"));
	const char *setting = text_of(change, "setting"), *now = setting_of(group, setting);

	if (!strcmp(setting, "cpus"))
		return group;
	if (group && !strcmp(setting, "cgroups"))
		now = cgroups_of(group);
	return now && !strcasecmp(now, setting_of(change, "after") ?: "");
}

static bool has_equal(json_object *array, json_object *wanted)
{
	for_each_item(item, array)
		if (json_object_equal(item, wanted))
			return true;
	return false;
}

/* The driver gives a group that is made under a shield this setting of the default group. */
static void add_inherited(json_object *record, json_object *setup, const char *setting)
{
	json_object *top = find_change(record, DEFAULT_GROUP, setting);

	for_each_item(group, groups_of(setup)) {
		const char *name = text_of(group, "name"), *now = setting_of(group, setting);

		if (top && !number_of(group, "critical") && !find_change(record, name, setting) &&
		    !strcmp(now, text_of(top, "after")))
			add_change(record, NULL, name, setting, text_of(top, "before"), now);
	}
}

/* A group may have been deleted by hand, and its shield's changes to the others be left. */
static bool has_effect(json_object *record, json_object *setup)
{
	for_each_item(change, changes_of(record))
		if (is_change_of(change, NULL) &&
		    strcmp(text_of(change, "before"), text_of(change, "after")))
			return true;
	return any_is_shielded(record, setup);
}

json_object *record_load(json_object *setup)
{
	json_object *record, *changes;

	if (access(RECORD, F_OK))
		return record_new();
	record = json_object_from_file(RECORD);
	if (!json_object_is_type(groups_of(record), json_type_array) ||
	    !json_object_is_type(changes_of(record), json_type_array)) {
		warnx("cannot read " RECORD ", so what shields have changed is not known");
		return record_new();
	}

	changes = json_object_new_array();
	for_each_item(change, changes_of(record))
		if (is_in_force(change, setup) && !has_equal(changes, change))
			append(changes, json_object_get(change));
	put(record, "changes", changes);
	if (!has_effect(record, setup))
		return record_new();

	add_inherited(record, setup, "hush");
	add_inherited(record, setup, "L3");
	return record;
}

void record_store(json_object *record)
{
	if (!length_of(groups_of(record))) {
		if (!access(RECORD, F_OK) && unlink(RECORD))
			cannot_write(RECORD);
		return;
	}
	make_directory();
	fputs(json_object_to_json_string(record), begin_replacement(RECORD));
	finish_replacement();
}

void record_store_both(json_object *next, json_object *current)
{
	json_object *both = copy_of(next);

	for_each_item(change, changes_of(current))
		append(changes_of(both), json_object_get(change));
	for_each_item(group, groups_of(current))
		if (!find_group(groups_of(both), text_of(group, "name")))
			append(groups_of(both), json_object_get(group));
	record_store(both);
	json_object_put(both);
}
