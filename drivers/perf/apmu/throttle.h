/* SPDX-License-Identifier: GPL-2.0-only */
/* Stalling CPUs at the request of policies. */
#ifndef APMU_THROTTLE_H
#define APMU_THROTTLE_H

#include <linux/types.h>

struct apmu;

/**
 * struct apmu_throttle_stats - the finished stalls of one CPU since probe
 * @count: how many there were
 * @ns: their total length
 */
struct apmu_throttle_stats {
	u64 count;
	u64 ns;
};

int apmu_throttle_init(struct apmu *apmu);
int apmu_throttle_get(struct apmu *apmu);
void apmu_throttle_put(struct apmu *apmu);
unsigned int apmu_throttle_doorbell(struct apmu *apmu, unsigned int cpu);
struct apmu_throttle_stats apmu_throttle_stats(struct apmu *apmu, unsigned int cpu);

#endif
