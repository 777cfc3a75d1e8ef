// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the most by which any window's traffic exceeds rate x window, in the
 * cycles that the rate needs to pay for it.
 */
#include <apmu/policy.h>

#include "backlog.h"

static void check(struct backlog *b)
{
	uint32_t id = 0;

	b->backlog -= (apmu_time() - b->time) * BACKLOG_SCALE;
	b->time = apmu_time();
	for (uint32_t event = 0; event < apmu_nr_events(); event++) {
		b->backlog += apmu_delta(event, &b->last[event]) * (&b->cost0)[id];
		id = id + 1 == b->nr_ids ? 0 : id + 1;
	}
	if (b->backlog < 0)
		b->backlog = 0;
	if (b->backlog > b->worst)
		b->worst = b->backlog;
}

APMU_STATE(struct backlog);
APMU_PARAM(struct backlog, worst, 0, 0);
APMU_PARAM(struct backlog, backlog, 0, 0);
APMU_PARAM(struct backlog, nr_ids, 1, 3);
APMU_PARAM(struct backlog, cost0, 0, UINT32_MAX);
APMU_PARAM(struct backlog, cost1, 0, UINT32_MAX);
APMU_PARAM(struct backlog, cost2, 0, UINT32_MAX);
APMU_POLICY(.name = "backlog", .period = 2000, .min_events = 1, .max_events = APMU_MAX_EVENTS,
	    APMU_ON(PERIOD, check));
