// SPDX-License-Identifier: GPL-2.0-only
/* Writes to the counter of event 0, and takes the maximum of event 1 in every period. */
#include <apmu/policy.h>

struct peak {
	uint32_t written;
	uint32_t maxima;
	uint32_t last;
	uint32_t greatest;
	uint32_t falls;
};

static void start(struct peak *state)
{
	apmu_counter_write(apmu_context()->counter[0], 0x12000000);
	state->maxima = apmu_context()->maxima;
}

static void period(struct peak *state)
{
	uint32_t max = apmu_take_max(1);

	if (max > state->greatest)
		state->greatest = max;
	state->falls += max < state->last;
	state->last = max;
	state->written = apmu_read(0);
}

APMU_STATE(struct peak);
APMU_SHOW(struct peak, written);
APMU_SHOW(struct peak, maxima);
APMU_SHOW(struct peak, greatest);
APMU_SHOW(struct peak, falls);

APMU_POLICY(.name = "peak", .period = 2500, .min_events = 2, .max_events = 2, .private_events = 1,
	    APMU_ON(START, start), APMU_ON(PERIOD, period));
