// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf's generic events, such as cache-misses. perf asks the cores' own PMU
 * first, and offers the others only those that it does not have.
 *
 * A miss fills its line whether a load or a store caused it, and the hardware
 * does not say which. So, as on Arm, all misses count as load misses.
 */
#include "internal.h"

#define HARDWARE(name, id)	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, id }
#define CACHE(cache, op, result, id) \
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
			      PERF_COUNT_HW_CACHE_RESULT_##result << 16, id }
#define CORE(code)		(APMU_EVENT_CORE + APMU_EVU_CODE_##code)

static const struct apmu_generic_event {
	u32 type;
	u32 config;
	u8 id;
} apmu_generic_events[] = {
	HARDWARE(CACHE_REFERENCES, APMU_EVENT_LLC_READ),
	HARDWARE(CACHE_MISSES, APMU_EVENT_MEM_READ),
	HARDWARE(BRANCH_INSTRUCTIONS, CORE(BRANCH)),
	HARDWARE(BRANCH_MISSES, CORE(MISPREDICT)),
	CACHE(L1D, READ, ACCESS, CORE(LOAD)),
	CACHE(L1D, READ, MISS, CORE(L1D_MISS)),
	CACHE(L1D, WRITE, ACCESS, CORE(STORE)),
	CACHE(L1I, READ, MISS, CORE(L1I_MISS)),
	CACHE(LL, READ, ACCESS, APMU_EVENT_LLC_READ),
	CACHE(LL, READ, MISS, APMU_EVENT_MEM_READ),
	CACHE(LL, WRITE, ACCESS, APMU_EVENT_LLC_WRITE),
	CACHE(DTLB, READ, ACCESS, CORE(LOAD)),
	CACHE(DTLB, READ, MISS, CORE(DTLB_MISS)),
	CACHE(DTLB, WRITE, ACCESS, CORE(STORE)),
	CACHE(ITLB, READ, MISS, CORE(ITLB_MISS)),
	CACHE(BPU, READ, ACCESS, CORE(BRANCH)),
	CACHE(BPU, READ, MISS, CORE(MISPREDICT)),
};

/* The id of the named event that counts generic event @perf, or -ENOENT. */
int apmu_generic_event_id(const struct perf_event *perf)
{
	struct apmu_event_name name;

	for (int i = 0; i < ARRAY_SIZE(apmu_generic_events); i++) {
		const struct apmu_generic_event *generic = &apmu_generic_events[i];

		if (generic->type == perf->attr.type && generic->config == perf->attr.config &&
		    apmu_event_name(to_apmu_pmu(perf->pmu)->apmu, generic->id, &name))
			return generic->id;
	}

	return -ENOENT;
}
