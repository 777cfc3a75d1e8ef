/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running copies of the protect policy, as the list "protect" of a saved set-up. Each has
 * "throttle", "period_cycles", "params" and "events".
 */
#ifndef APMU_SAVED_PROTECT_H
#define APMU_SAVED_PROTECT_H

#include "common/output.h"

struct json_object *read_protect(void);
/* Makes @setup the whole set-up, with its list "protect" if it has one, or exits. */
void restore_with_protect(json_object *setup);

#endif
