// SPDX-License-Identifier: GPL-2.0-only
/* Outlasts the shortest period, so that it is due again in every lap of the runtime. */
#include <apmu/policy.h>

#define TURNS	400

/**
 * struct busy - the policy's state
 * @lap: the fewest cycles from one call to the next since the last update
 * @last: the time of the last call
 */
struct busy {
	uint32_t lap;
	uint32_t last;
};

static void spin(struct busy *busy)
{
	uint32_t lap = apmu_time() - busy->last;

	if (lap < busy->lap)
		busy->lap = lap;
	busy->last = apmu_time();
	for (int turn = 0; turn < TURNS; turn++)
		__asm__ __volatile__("");
}

static void forget(struct busy *busy)
{
	busy->lap = UINT32_MAX;
}

APMU_STATE(struct busy);
APMU_POLICY(.name = "busy", .period = 2000, APMU_ON(PERIOD, spin), APMU_ON(UPDATE, forget));
