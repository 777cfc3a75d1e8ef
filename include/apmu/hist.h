/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The state of the shipped policy "hist". Load it with two events of the same
 * traffic: its _latency_max, then its _responses.
 */
#ifndef _APMU_HIST_H
#define _APMU_HIST_H

#include <stdint.h>

/*
 * Each latency below 128 cycles has a bucket of its own. From there up to the
 * hardware's 65535, each range from n to 2n has 64 buckets.
 */
#define APMU_HIST_STEPS		64
#define APMU_HIST_EXACT		(2 * APMU_HIST_STEPS)
#define APMU_HIST_BUCKETS	(APMU_HIST_EXACT + 9 * APMU_HIST_STEPS)

/**
 * struct apmu_hist - the state
 * @dwell: parameter: how many cycles one run watches for responses
 * @min: the least latency in @buckets
 * @max: the greatest
 * @last: the policy's own
 * @responses: all of them; those beyond the sum of @buckets were missed
 * @buckets: how many responses had each latency
 */
struct apmu_hist {
	uint32_t dwell;
	uint32_t min;
	uint32_t max;
	uint32_t last;
	uint64_t responses;
	uint64_t buckets[APMU_HIST_BUCKETS];
};

/* The least latency that @bucket holds. */
static inline uint32_t apmu_hist_floor(uint32_t bucket)
{
	if (bucket < APMU_HIST_EXACT)
		return bucket;
	return (APMU_HIST_STEPS + bucket % APMU_HIST_STEPS) << (bucket / APMU_HIST_STEPS - 1);
}

#endif /* _APMU_HIST_H */
