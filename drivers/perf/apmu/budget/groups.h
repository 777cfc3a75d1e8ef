/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything that users set below resctrl/, as one plain value. A write edits a
 * copy, which takes effect only if all of it can. Refusals are as in schemata.h.
 */
#ifndef APMU_GROUPS_H
#define APMU_GROUPS_H

#include <linux/apmu.h>
#include <linux/cpumask.h>

#include "schemata.h"

#define APMU_DEFAULT_GROUP	0
#define APMU_MAX_GROUPS		16
#define APMU_NR_GROUP_SLOTS	(APMU_MAX_GROUPS + 1)

/* The events that are counted for each CPU, and that budgets put weights on. */
enum apmu_traffic {
	APMU_LLC_READS,
	APMU_LLC_WRITES,
	APMU_MEM_READS,
	APMU_MEM_WRITES,
	APMU_NR_TRAFFIC
};

/* Weights and the sustainable rate are kept in ten-thousandths. */
#define APMU_TOKEN		10000

/**
 * struct apmu_group - CPUs that share their limits
 * @name: empty if there is no such group; the slot then has no CPU and no budget
 * @cpus: every possible CPU is in exactly one group
 * @schemata: the limits
 * @burst_us: the depth of its buckets
 * @reclaim: whether it may exceed its budgets under the global limit
 */
struct apmu_group {
	char name[APMU_NAME_SIZE];
	struct cpumask cpus;
	struct apmu_schemata schemata;
	u32 burst_us;
	bool reclaim;
};

/**
 * struct apmu_setup - all groups and settings
 * @groups: the default group, then the others in any slots
 * @fresh: what a new group starts as
 * @global_limit: for groups in reclaim mode
 * @weights: the tokens that each kind of event costs under ACT
 * @sustainable_rate: the tokens in 1000 cycles that are 100% of ACT
 * @period: the cycles between the regulator's passes
 */
struct apmu_setup {
	struct apmu_group groups[APMU_NR_GROUP_SLOTS];
	struct apmu_group fresh;
	struct apmu_schemata global_limit;
	u32 weights[APMU_NR_TRAFFIC];
	u32 sustainable_rate;
	u32 period;
};

void apmu_setup_init(struct apmu_setup *setup, u32 burst_us, u32 all_ways);
bool apmu_setup_has_groups(const struct apmu_setup *setup);
bool apmu_setup_has_budget(const struct apmu_setup *setup);

/* Both return the group's slot. */
int apmu_group_create(struct apmu_setup *setup, const char *name, char *why);
int apmu_group_delete(struct apmu_setup *setup, const char *name, char *why);

/* The slot of the group that holds @cpu. */
unsigned int apmu_group_of(const struct apmu_setup *setup, unsigned int cpu);
/* Give the group in @slot the CPUs in @text, a list or else a mask. */
int apmu_group_set_cpus(struct apmu_setup *setup, unsigned int slot, char *text, bool is_list,
			char *why);

#endif /* APMU_GROUPS_H */
