/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The set-up of budgets as JSON, in the shape of the saved file (see apmu-budget(8)):
 * "period_cycles", "global_limit", "calibration" and "groups".
 */
#ifndef APMU_SETTINGS_H
#define APMU_SETTINGS_H

#include "budget/files.h"
#include "common/output.h"

#define DEFAULT_GROUP	APMU_DEFAULT_GROUP_NAME
#define MONITORS	"mon_data/mon_L3_00/"

enum { LLC_READ, LLC_WRITE, MEM_READ, MEM_WRITE, NR_WEIGHTS };
enum { SUSTAINABLE_RATE = NR_WEIGHTS, HIT_CYCLES, MISS_CYCLES, NR_CALIBRATION_KEYS };

/* The members of "calibration", in that order, and then NULL. */
extern const char * const calibration_keys[];
/* The id of the event that each weight is for. */
extern const unsigned int weighted_events[NR_WEIGHTS];
/* The tokens that @counts, one for each weight, cost under ACT. */
double weigh_traffic(json_object *calibration, const double *counts);
/* The percentage of its time that a CPU loses to others, from three of its events a second. */
double lost_percent(json_object *calibration, double latency, double llc_reads, double mem_reads);
/* The bytes a second that ACT=100 allows, if all traffic is reads from DRAM. */
double sustained_read_bytes(json_object *setup);

size_t count_lines(const char *text);

/*
 * All of it as it was at one moment. The default group comes first, and the others by name.
 * "burst_us" is "auto" unless it was set.
 */
json_object *read_setup(void);
/* For showing: with each group's use, its burst in force and "burst_is_set", and "enforcement". */
json_object *read_setup_with_usage(void);
json_object *read_calibration(void);
/* Adds the number in a file of @group, under the file's name. "Unavailable" becomes null. */
json_object *put_count(json_object *group, const char *path);
/* An array with each group's name at its id. */
json_object *read_group_ids(void);

json_object *groups_of(json_object *setup);
json_object *find_group(json_object *groups, const char *name);
/* The same, but adds the group if it is not there. */
json_object *group_at(json_object *groups, const char *name);
void remove_group(json_object *groups, const char *name);
/* The group that a user means by @typed. The second exits where the first returns NULL. */
json_object *lookup_group(json_object *setup, char *typed);
json_object *existing_group(json_object *setup, char *typed);

bool is_default(json_object *group);
/* @setting is a member of the group, or a resource such as "L3". NULL if either is absent. */
const char *setting_of(json_object *group, const char *setting);
void put_setting(json_object *group, const char *setting, const char *value);
uint64_t cpus_of(json_object *group);
/* "cgroups" has a path a line, and is absent if there is none. */
const char *cgroups_of(json_object *group);
json_object *list_cgroups(json_object *group);
void add_line(json_object *object, const char *key, const char *line);
uint32_t ways_of(json_object *group);
bool has_budget(json_object *group);

/* The mask of the LLC's ways, or 0 if they cannot be shared out. */
uint32_t all_ways(void);
/* Sets "L3" in two objects of limits: @nr ways and the rest, or with 0 all ways in both. */
void split_ways(json_object *own, json_object *others, unsigned int nr);
/* The least budget that @group can have, with the CPUs that it has now. */
double least_budget(const char *group, const char *resource);
/* The driver's spelling of such as " mb : 0", until the next call. */
const char *resource_name(const char *typed);
/* Adds "max" for each resource of @all that @limits does not name. */
void lift_other_limits(json_object *limits, json_object *all);

/* A change is a set-up with only the groups and settings that are to change. */
json_object *new_change(void);
/*
 * Puts what @change holds in force in one step, creating groups as needed. @flags
 * and the result are those of apmu_budget_commit().
 */
int apply_setup(json_object *change, unsigned int flags);

#endif
