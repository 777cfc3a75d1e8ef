// SPDX-License-Identifier: GPL-2.0-only
/* The event lost_time, which is worked out from three others. */
#include "lost_time.h"

static const u8 apmu_read_events[APMU_NR_READ_TERMS] = {
	[APMU_READ_LATENCY] = APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY,
	[APMU_READ_COUNT] = APMU_EVENT_LLC_READ,
	[APMU_READ_MISSES] = APMU_EVENT_MEM_READ,
};

const char *apmu_lost_time_decode_on(const struct apmu *apmu,
				     const struct apmu_event_config *config, unsigned int cpu,
				     struct apmu_selector selectors[APMU_NR_READ_TERMS])
{
	struct apmu_event_config part = *config;
	const char *why = NULL;

	for (int term = 0; term < APMU_NR_READ_TERMS && !why; term++) {
		part.config &= ~(APMU_PERF_EVENT | APMU_PERF_CHECK);
		part.config |= APMU_PERF_ID_AND_CHECK(apmu_read_events[term]);
		why = apmu_event_decode_on(apmu, &part, cpu, &selectors[term]);
	}

	return why;
}

const char *apmu_lost_time_decode(const struct apmu *apmu, const struct apmu_event_config *config,
				  struct apmu_event *event)
{
	unsigned int cpu, source = FIELD_GET(APMU_PERF_SOURCE, config->config);
	struct apmu_event_config of_cpu = *config;
	const char *why = NULL;

	if (config->config & APMU_PERF_MASTER)
		return "only CPUs have lost_time";
	if (config->config & APMU_PERF_ALL && source)
		return "a _total event takes no source";

	of_cpu.config &= ~(APMU_PERF_SOURCE | APMU_PERF_ALL);
	event->nr = 0;
	for_each_possible_cpu(cpu) {
		if (why || !(config->config & APMU_PERF_ALL || cpu == source))
			continue;

		why = apmu_lost_time_decode_on(apmu, &of_cpu, cpu, &event->selectors[event->nr]);
		event->nr += APMU_NR_READ_TERMS;
	}

	return event->nr ? why : "there is no such CPU";
}

s64 apmu_lost_time_total(const struct apmu_read_costs *costs, struct apmu_claim *claims,
			 unsigned int nr)
{
	u64 counts[APMU_NR_READ_TERMS] = {};
	s64 cycles, ns;

	for (unsigned int i = 0; i < nr; i++)
		counts[i % APMU_NR_READ_TERMS] += apmu_counter_total(&claims[i]);

	cycles = apmu_lost_cycles(costs, counts);
	ns = apmu_cycles_to_ns(claims->apmu, abs(cycles));
	return cycles < 0 ? -ns : ns;
}
