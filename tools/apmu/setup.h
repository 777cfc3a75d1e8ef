/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The set-up of budgets as JSON, in the shape of the saved file (see apmu-budget(8)):
 * "period_cycles", "global_limit", "calibration" and "groups".
 */
#ifndef APMU_SETUP_H
#define APMU_SETUP_H

#include "resctrl.h"

enum { LLC_READ, LLC_WRITE, MEM_READ, MEM_WRITE, NR_WEIGHTS, SUSTAINABLE_RATE = NR_WEIGHTS };

/* The members of "calibration", in that order, and then NULL. */
extern const char * const calibration_keys[];

json_object *read_setup(void);
json_object *read_calibration(void);
/* Every group's settings, and what it has used and suffered. */
json_object *read_groups_with_usage(void);
json_object *find_group(json_object *groups, const char *name);
/* Adds "max" for each resource that @limits does not name. L3 is among them for a group. */
void lift_other_limits(json_object *limits, bool of_group);

/*
 * Writes what @change holds, creating groups as needed. With @prune, groups
 * that it lacks are deleted. If the driver refuses any of it, this puts
 * everything back and exits.
 */
void apply_setup(json_object *change, bool prune);

#endif
