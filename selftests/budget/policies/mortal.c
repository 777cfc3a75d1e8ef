// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for the regulator and keeps CPUs 1-3 in debt. It dies soon after its second
 * table: by a trap or, if the period is odd, by not returning.
 */
#define APMU_UNVERIFIED
#include <apmu/policy.h>

#include "fw/regulator.h"

/* Enough for the write to succeed. */
#define PASSES_TO_LIVE	50
/* Twice the default burst. */
#define DEBT_CYCLES	1000000

static void count_table(struct apmu_regulator_state *state)
{
	state->table++;
}

static void regulate(struct apmu_regulator_state *state)
{
	uint32_t now;

	if (!state->table)
		return;

	now = *(volatile uint32_t *)state->tables[0].timer;
	state->tables[0].buckets[0].paid = (now + DEBT_CYCLES) * APMU_REGULATOR_SCALE;
	state->tables[1].buckets[0].paid = state->tables[0].buckets[0].paid;
	apmu_throttle(0xe);
	if (state->table < 2 || state->placement++ < PASSES_TO_LIVE)
		return;
	while (apmu_period() & 1)
		;
	apmu_abort();
}

APMU_STATE(struct apmu_regulator_state, .layout = APMU_REGULATOR_LAYOUT);
APMU_POLICY(.name = "regulator", .flags = APMU_IMAGE_THROTTLES, .period = 2000,
	    APMU_ON(PERIOD, regulate), APMU_ON(UPDATE, count_table));
