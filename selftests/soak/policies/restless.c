// SPDX-License-Identifier: GPL-2.0-only
/* Numbers its periods in records, holds its CPUs in every fourth, and meets its @fate. */
#include <apmu/policy.h>

#include "restless.h"

struct restless {
	uint32_t fate;
	uint32_t periods;
};

static void period(struct restless *state)
{
	*(uint32_t *)apmu_record() = state->periods++;
	apmu_emit(sizeof(uint32_t));
	apmu_throttle(state->periods % 4 ? 0 : apmu_throttle_cpus());

	if (state->fate == FATE_TRAP)
		apmu_abort();
	while (state->fate == FATE_RUN_AWAY)
		__asm__ __volatile__("");
}

APMU_STATE(struct restless);
APMU_PARAM(struct restless, fate, FATE_LIVE, FATE_RUN_AWAY);
APMU_SHOW(struct restless, periods);

APMU_POLICY(.name = "restless", .flags = APMU_IMAGE_THROTTLES, .period = 50000, .max_events = 2,
	    .record_size = sizeof(uint32_t), APMU_ON(PERIOD, period));
