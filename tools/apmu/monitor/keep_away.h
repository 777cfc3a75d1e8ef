/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping the observer off the CPUs of real-time work, whose caches and time it would take. */
#ifndef APMU_KEEP_AWAY_H
#define APMU_KEEP_AWAY_H

#include "common/output.h"

/* The CPUs of those @groups that are critical. */
uint64_t critical_cpus(struct json_object *groups);
/* The CPUs to each of which a task of @group is pinned. */
uint64_t pinned_cpus(const char *group);
/* From now on we run on the CPUs that we began with, less @cpus, unless that leaves none. */
void keep_away_from(uint64_t cpus);

#endif
