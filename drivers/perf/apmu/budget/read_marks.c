// SPDX-License-Identifier: GPL-2.0-only
/* Reading the counters of lost time. */
#include "read_marks.h"

struct apmu_read_mark apmu_mark_reads(const struct apmu_read_counters *counters, unsigned int cpu)
{
	/* Pairs with apmu_reads_start(), which fills in the indexes first. */
	struct apmu_read_mark mark = { smp_load_acquire(&counters->generation) };

	for (int term = 0; mark.generation & 1 && term < APMU_NR_READ_TERMS; term++) {
		void __iomem *regs = apmu_counter_regs(counters->apmu, counters->index[cpu][term]);

		mark.values[term] = readl_relaxed(regs + APMU_COUNT);
	}
	/* If they were put meanwhile, the values may be another user's. */
	rmb();
	if (READ_ONCE(counters->generation) != mark.generation)
		return (struct apmu_read_mark){};

	return mark;
}

u32 apmu_reads_between(const struct apmu_read_counters *counters, const struct apmu_read_mark *from,
		       const struct apmu_read_mark *to, u64 counts[APMU_NR_READ_TERMS])
{
	u32 mask = from->generation == to->generation ? APMU_COUNT_VALUE : 0;

	for (int term = 0; term < APMU_NR_READ_TERMS; term++)
		counts[term] = (to->values[term] - from->values[term]) & mask;

	return max_t(s64, apmu_lost_cycles(&counters->apmu->read_costs, counts), 0);
}

u32 apmu_lost_since(const struct apmu_read_counters *counters, unsigned int cpu,
		    const struct apmu_read_mark *from)
{
	struct apmu_read_mark now = apmu_mark_reads(counters, cpu);
	u64 counts[APMU_NR_READ_TERMS];

	return apmu_reads_between(counters, from, &now, counts);
}
