/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the shields have changed, kept in /run for "apmu budget unshield".
 *
 * "groups" has the "name" of each shielded group, and whether its shield "created" it.
 * "changes" has a group's "name", a "setting", and its values "before" and "after". A change
 * names its "shield", unless it is one that all shields need, and the last one undoes. For the
 * setting "cpus", "before" is the CPUs that the group lost, and there is no "after".
 * "threads" has, under each shield's name, a list from locate_threads().
 */
#ifndef APMU_SHIELD_RECORD_H
#define APMU_SHIELD_RECORD_H

#include "common/output.h"

/* Until this process ends or becomes another program. */
void record_lock(void);
json_object *record_new(void);
/* Leaves out each change that @setup no longer has, as that setting is the user's again. */
json_object *record_load(json_object *setup);
void record_store(json_object *record);
/* Stores a record from which record_load() gets @next or @current, whichever is in force. */
void record_store_both(json_object *next, json_object *current);

json_object *changes_of(json_object *record);
json_object *find_change(json_object *record, const char *name, const char *setting);
/* @shield and @after may be NULL. */
json_object *add_change(json_object *record, const char *shield, const char *name,
			const char *setting, const char *before, const char *after);
/* With NULL for @shield, whether all shields need it. */
bool is_change_of(json_object *change, const char *shield);
/* Removes @shield with its changes and threads. */
void record_forget(json_object *record, const char *shield);
/* Whether @group, which is of a set-up, has been shielded and is still critical. */
bool is_shielded(json_object *record, json_object *group);
bool any_is_shielded(json_object *record, json_object *setup);

#endif
