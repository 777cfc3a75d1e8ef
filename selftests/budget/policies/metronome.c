// SPDX-License-Identifier: GPL-2.0-only
/* A device that interrupts at known times: each record wakes its reader. */
#include <apmu/policy.h>

struct metronome {
	uint32_t beats;
};

static void beat(struct metronome *m)
{
	*(uint32_t *)apmu_record() = ++m->beats;
	apmu_emit(sizeof(m->beats));
}

APMU_STATE(struct metronome);
APMU_POLICY(.name = "metronome", .period = 309000, .record_size = sizeof(uint32_t),
	    APMU_ON(PERIOD, beat));
