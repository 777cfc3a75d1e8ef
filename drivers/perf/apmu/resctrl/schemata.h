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

#include "budget/limits.h"

#define APMU_SCHEMATA_SIZE	128

/**
 * enum apmu_view - where a user reads and writes, which decides what "MB" means
 * @APMU_VIEW_SYSFS: MiB/s, and every resource is always shown
 * @APMU_VIEW_PERCENT: in the filesystem, the percentage that is otherwise called ACT
 * @APMU_VIEW_MBPS: in the filesystem with mba_MBps, MiB/s
 */
enum apmu_view {
	APMU_VIEW_SYSFS,
	APMU_VIEW_PERCENT,
	APMU_VIEW_MBPS,
};

/**
 * struct apmu_schemata_syntax - how a schemata is written
 * @limits: what it may hold
 * @view: gives the resources' names, and the words for no limit
 * @takes_less: accept any budget above 0; the caller deals with one that is under the least
 * @ways_in_decimal: print the value of L3 as a number, not as a mask
 */
struct apmu_schemata_syntax {
	struct apmu_schemata_limits limits;
	enum apmu_view view;
	bool takes_less;
	bool ways_in_decimal;
};

/* Rounds to the nearest step. @name is the setting's, for @why. */
int apmu_decimal_parse(char *text, const char *name, const struct apmu_range *range, u32 *value,
		       char *why);

/**
 * apmu_schemata_parse() - apply the lines of @text to @schemata, all or none
 * @text: what the user wrote
 * @syntax: what is allowed
 * @schemata: resources that @text does not name keep their values, except that in the
 *            filesystem "MB" takes the place of both ACT and MB
 * @why: for a refusal
 *
 * Return: how many budgets @text sets, apart from those that it lifts, or -EINVAL.
 */
int apmu_schemata_parse(char *text, const struct apmu_schemata_syntax *syntax,
			struct apmu_schemata *schemata, char *why);

/* @text has APMU_SCHEMATA_SIZE bytes. */
void apmu_schemata_print(const struct apmu_schemata *schemata,
			 const struct apmu_schemata_syntax *syntax, char *text);

#endif /* APMU_SCHEMATA_H */
