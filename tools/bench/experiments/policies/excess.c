// SPDX-License-Identifier: GPL-2.0-only
/* Finds the most by which an event has run ahead of a steady rate, in any window. */
#include <apmu/policy.h>

#include "excess.h"

static void start(struct excess *excess)
{
	excess->count = apmu_read(0);
	excess->time = apmu_time();
}

static void look(struct excess *excess)
{
	int32_t ahead = excess->ahead + apmu_delta(0, &excess->count) * excess->cost -
			(apmu_time() - excess->time) * EXCESS_SCALE;

	excess->time = apmu_time();
	excess->ahead = ahead > 0 ? ahead : 0;
	if (excess->ahead > excess->largest)
		excess->largest = excess->ahead;
}

APMU_STATE(struct excess);
APMU_PARAM(struct excess, cost, 1, 1 << 24);
APMU_POLICY(.name = "excess", .period = 500, .min_events = 1, .max_events = 1,
	    APMU_ON(START, start), APMU_ON(PERIOD, look));
