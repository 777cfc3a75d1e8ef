/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The set-up of budgets as JSON, in the shape of the saved file (see apmu-budget(8)):
 * "period_cycles", "global_limit", "calibration" and "groups".
 */
#ifndef APMU_SETUP_H
#define APMU_SETUP_H

#include "output.h"

#define DEFAULT_GROUP	APMU_DEFAULT_GROUP_NAME

enum { LLC_READ, LLC_WRITE, MEM_READ, MEM_WRITE, NR_WEIGHTS, SUSTAINABLE_RATE = NR_WEIGHTS };

/* The members of "calibration", in that order, and then NULL. */
extern const char * const calibration_keys[];

/*
 * As apmu_budget_read(). The text is valid until the next call. It is empty if the
 * file does not exist, as when its group has just been deleted.
 */
const char *resctrl_read(const char *group, const char *file);

/* All of it as it was at one moment. The default group comes first, and the others by name. */
json_object *read_setup(void);
json_object *read_calibration(void);
/* The same, with what each group has used and suffered, and "enforcement". */
json_object *read_setup_with_usage(void);
json_object *find_group(json_object *groups, const char *name);
/* The driver's spelling of such as " mb : 0", until the next call. */
const char *resource_name(const char *typed);
/* Adds "max" for each resource of @all that @limits does not name. */
void lift_other_limits(json_object *limits, json_object *all);

/*
 * Puts what @change holds in force in one step, creating groups as needed. @flags
 * and the result are those of apmu_budget_commit().
 */
int apply_setup(json_object *change, unsigned int flags);

#endif
