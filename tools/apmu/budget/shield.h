/* SPDX-License-Identifier: GPL-2.0-only */
/* What a shield changes in the set-up, and how it is taken back. */
#ifndef APMU_SHIELD_H
#define APMU_SHIELD_H

#include "common/output.h"

/*
 * Returns the change that shields the group @wanted, which has its name and the settings that
 * were typed, and adds it to @record. @places is from locate_threads(). Nothing is applied.
 * Without @try_activity the default group's budget is in MB, which takes fewer counters than ACT.
 */
struct json_object *plan_shield(struct json_object *setup, struct json_object *record,
				struct json_object *wanted, struct json_object *places,
				bool try_activity);
/* Adds to @record how the shield of @name has changed the groups' cgroups since @before. */
void record_cgroups(json_object *before, json_object *record, const char *name);
/* Undoes what @record has for the shield of @name. The group goes if it is new, or @delete. */
void lift_shield(json_object *setup, json_object *record, const char *name, bool delete);
/*
 * After the set-up has been replaced by @replacement, whose record is @next: takes the groups
 * that were left alone from under the shields of @previous, and puts them under the new ones.
 */
void replace_shields(json_object *replacement, json_object *previous, json_object *next);

#endif
