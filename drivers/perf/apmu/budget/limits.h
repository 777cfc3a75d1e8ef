/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be limited, and the numbers in which limits are kept. It builds on the host too. */
#ifndef APMU_LIMITS_H
#define APMU_LIMITS_H

#include <linux/types.h>

enum apmu_resource {
	APMU_RESOURCE_ACT,
	APMU_RESOURCE_MB,
	APMU_RESOURCE_MBR,
	APMU_RESOURCE_MBW,
	APMU_RESOURCE_L3,
	APMU_NR_RESOURCES
};

/* The resources before L3 are bandwidths. */
#define APMU_NR_BANDWIDTHS	APMU_RESOURCE_L3

/* Budgets are kept in hundredths of their unit. */
#define APMU_BUDGET_ONE		100
#define APMU_NO_BUDGET		0

/**
 * struct apmu_range - the values that a decimal setting can take
 * @one: the setting is kept as a multiple of 1 / @one, a power of ten
 * @min: the least such multiple
 * @max: the greatest
 */
struct apmu_range {
	u32 one;
	u32 min;
	u32 max;
};

/**
 * struct apmu_schemata_limits - what a schemata may hold
 * @budgets: the range of each bandwidth
 * @all_ways: the mask of all LLC ways, or 0 if L3 is not a resource
 */
struct apmu_schemata_limits {
	struct apmu_range budgets[APMU_NR_BANDWIDTHS];
	u32 all_ways;
};

/**
 * struct apmu_schemata - a group's limits
 * @values: each bandwidth's budget, and the mask of ways
 * @excess_mb: MiB/s that were written for MB and are too many to limit anything, or 0.
 *             They are kept only to be read back.
 */
struct apmu_schemata {
	u32 values[APMU_NR_RESOURCES];
	u32 excess_mb;
};

struct apmu_decimal {
	char text[16];
};

const char *apmu_resource_name(enum apmu_resource resource);
bool apmu_schemata_has_budget(const struct apmu_schemata *schemata);

/* @value / @one, with no more decimals than it needs. */
struct apmu_decimal apmu_decimal(u32 value, u32 one);

#endif /* APMU_LIMITS_H */
