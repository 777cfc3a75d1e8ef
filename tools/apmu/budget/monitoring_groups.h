/* SPDX-License-Identifier: GPL-2.0-only */
/* Monitoring groups count a part of their control group, and have no settings to save. */
#ifndef APMU_MONITORING_GROUPS_H
#define APMU_MONITORING_GROUPS_H

#include "common/output.h"

/*
 * Returns those of the groups in @setup. Each has its "name" as apmu_budget_delete() takes it,
 * its control "group", "cpus", the number of its "tasks", and "origin".
 */
struct json_object *read_monitoring_groups(struct json_object *setup);

#endif
