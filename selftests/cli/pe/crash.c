// SPDX-License-Identifier: GPL-2.0-only
/* Emits one record whose members have no names, and traps in its second period. */
#include <apmu/policy.h>

struct crash {
	uint32_t runs;
	int32_t bias;
};

static void period(struct crash *state)
{
	uint32_t *words = apmu_record();

	if (state->runs++)
		apmu_abort();
	words[0] = 7;
	words[1] = 11;
	apmu_emit(2 * sizeof(*words));
}

APMU_STATE(struct crash, .bias = -2);
APMU_PARAM(struct crash, bias, -5, 5);
APMU_SHOW(struct crash, runs);
APMU_POLICY(.name = "crash", .period = 100000, .record_size = 8, APMU_ON(PERIOD, period));
