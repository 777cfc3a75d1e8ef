/* SPDX-License-Identifier: GPL-2.0-only */
/* What a CPU has read from the LLC, and lost doing so, since a mark. None of this takes a lock. */
#ifndef APMU_READ_MARKS_H
#define APMU_READ_MARKS_H

#include "counter/lost_time.h"

/* No build of the chip has more cores. */
#define APMU_MAX_CPUS		14

/**
 * struct apmu_read_counters - each CPU's three counters of lost time
 * @apmu: the device
 * @generation: changes when they are claimed or put, and is odd while they are held
 * @index: of each
 */
struct apmu_read_counters {
	struct apmu *apmu;
	u32 generation;
	u8 index[APMU_MAX_CPUS][APMU_NR_READ_TERMS];
};

/**
 * struct apmu_read_mark - one CPU's counters at one moment
 * @generation: of the counters
 * @values: what they held
 */
struct apmu_read_mark {
	u32 generation;
	u32 values[APMU_NR_READ_TERMS];
};

static inline bool apmu_reads_are_counted(const struct apmu_read_counters *counters)
{
	return READ_ONCE(counters->generation) & 1;
}

struct apmu_read_mark apmu_mark_reads(const struct apmu_read_counters *counters, unsigned int cpu);
/* Fills in @counts, with zeros unless both marks are of the same counters. Returns lost cycles. */
u32 apmu_reads_between(const struct apmu_read_counters *counters, const struct apmu_read_mark *from,
		       const struct apmu_read_mark *to, u64 counts[APMU_NR_READ_TERMS]);
/* The cycles that @cpu has lost since @from. */
u32 apmu_lost_since(const struct apmu_read_counters *counters, unsigned int cpu,
		    const struct apmu_read_mark *from);

#endif /* APMU_READ_MARKS_H */
