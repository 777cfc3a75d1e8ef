/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The time that a CPU loses to others in the memory system.
 * These cores wait for one L1 miss at a time, and the SPUs measure each wait. On an idle
 * machine, a read that hits the LLC takes a known time, and a miss adds a known time. Whatever
 * the reads took beyond that was lost to others.
 */
#ifndef APMU_LOST_TIME_H
#define APMU_LOST_TIME_H

#include "counter.h"

/* The three counts from which lost time is worked out. */
enum apmu_read_term { APMU_READ_LATENCY, APMU_READ_COUNT, APMU_READ_MISSES, APMU_NR_READ_TERMS };

/* The cycles that these reads take when nothing else uses the memory system. */
static inline u64 apmu_uncontended_cycles(const struct apmu_read_costs *costs, u64 reads,
					  u64 misses)
{
	return div_u64(reads * costs->hit + misses * costs->miss, APMU_READ_COST_ONE);
}

/* This can be negative, if @costs are a little too high. */
static inline s64 apmu_lost_cycles(const struct apmu_read_costs *costs,
				   const u64 counts[APMU_NR_READ_TERMS])
{
	return counts[APMU_READ_LATENCY] -
	       apmu_uncontended_cycles(costs, counts[APMU_READ_COUNT], counts[APMU_READ_MISSES]);
}

static inline bool apmu_is_lost_time(u64 config)
{
	return (config & (APMU_PERF_NAMED | APMU_PERF_EVENT | APMU_PERF_CHECK)) ==
	       APMU_PERF_CONFIG(APMU_EVENT_LOST_TIME);
}

/* As apmu_event_decode_on() and apmu_event_decode(), with a selector for each term of each CPU. */
const char *apmu_lost_time_decode_on(const struct apmu *apmu,
				     const struct apmu_event_config *config, unsigned int cpu,
				     struct apmu_selector selectors[APMU_NR_READ_TERMS]);
const char *apmu_lost_time_decode(const struct apmu *apmu, const struct apmu_event_config *config,
				  struct apmu_event *event);

/* The nanoseconds that were lost since those @nr selectors were claimed. */
s64 apmu_lost_time_total(const struct apmu_read_costs *costs, struct apmu_claim *claims,
			 unsigned int nr);

#endif /* APMU_LOST_TIME_H */
