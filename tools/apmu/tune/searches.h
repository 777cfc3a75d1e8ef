/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The searches of "apmu tune". Each leaves the set-up that it has chosen in force, and returns
 * what --json prints, in which "reached" says whether that meets the target.
 */
#ifndef APMU_SEARCHES_H
#define APMU_SEARCHES_H

#include "tune/trials.h"

#define US_PER_MS	1000.0

/* @target is the slowdown that is allowed, in percent. */
json_object *search_budget(struct trials *trials, double target);
void print_budget_search(json_object *result);

/*
 * The result has "alone", the "trials" in their order, and the worst confirmation as "result".
 * "rivals" has each one's "protected" trial, and its "unprotected" one if that was run.
 * With @compare_all, it always is.
 */
json_object *search_shield(struct trials *trials, uint64_t deadline_us, bool compare_all);
void print_shield_search(json_object *result);
/* The trials of the last confirmation. */
json_object *confirmations_of(json_object *result);
/* Such as "a shield with 4 ways and no slack", until the next call. */
const char *describe_setup(json_object *trial);

#endif
