/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading and printing schemata. This is text handling alone, with no device
 * behind it, so that it also runs under KUnit and on the host.
 *
 * Parsers cut up @text, and on failure put a sentence of up to APMU_TEXT_SIZE
 * bytes in @why.
 */
#ifndef APMU_SCHEMATA_H
#define APMU_SCHEMATA_H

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

struct apmu_schemata {
	u32 values[APMU_NR_RESOURCES];
};

struct apmu_decimal {
	char text[16];
};

const char *apmu_resource_name(enum apmu_resource resource);

/* @value / @one, with no more decimals than it needs. */
struct apmu_decimal apmu_decimal(u32 value, u32 one);

/* Rounds to the nearest step. @name is the setting's, for @why. */
int apmu_decimal_parse(char *text, const char *name, const struct apmu_range *range, u32 *value,
		       char *why);

/**
 * apmu_schemata_parse() - apply the lines of @text to @schemata, all or none
 * @text: what the user wrote
 * @limits: what is allowed
 * @schemata: resources that @text does not name keep their values
 * @why: for a refusal
 *
 * Return: how many budgets other than "max" @text sets, or -EINVAL.
 */
int apmu_schemata_parse(char *text, const struct apmu_schemata_limits *limits,
			struct apmu_schemata *schemata, char *why);

/* Returns the length, as scnprintf(). */
int apmu_schemata_print(const struct apmu_schemata *schemata,
			const struct apmu_schemata_limits *limits, char *buf, size_t size);

bool apmu_schemata_has_budget(const struct apmu_schemata *schemata);

#endif /* APMU_SCHEMATA_H */
