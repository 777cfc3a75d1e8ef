// SPDX-License-Identifier: GPL-2.0-only
/* Holds @cpus for ever. Given an @address, it loads from there, which can hang the PE (E10). */
#define APMU_UNVERIFIED
#include <apmu/policy.h>

struct hold {
	uint32_t cpus, address, value;
};

static void hold(struct hold *h)
{
	apmu_throttle(h->cpus);
	if (h->address)
		h->value = *(uint32_t *)h->address;
}

APMU_STATE(struct hold);
APMU_PARAM(struct hold, cpus, 0, UINT32_MAX);
APMU_PARAM(struct hold, address, 0, UINT32_MAX);
APMU_POLICY(.name = "hold", .flags = APMU_IMAGE_THROTTLES, .period = 20000, APMU_ON(PERIOD, hold));
