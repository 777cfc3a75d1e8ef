// SPDX-License-Identifier: GPL-2.0-only
/*
 * Having perf schedule a PMU's events anew, when the free counters have changed.
 *
 * A module cannot ask for that. But to add a pinned event to a CPU, perf takes
 * all events of that PMU off the CPU and puts back those that fit. A nudge is
 * such an event, which counts nothing and is closed at once.
 */
#include "internal.h"

/* Never called: user space cannot give an event this handler, so it marks a nudge. */
static void apmu_nudge_handler(struct perf_event *perf, struct perf_sample_data *data,
			       struct pt_regs *regs)
{
}

bool apmu_pmu_is_nudge(const struct perf_event *perf)
{
	return perf->overflow_handler == apmu_nudge_handler;
}

/* If @cpu is offline or memory is short, the events wait for the next switch or rotation. */
void apmu_pmu_nudge(struct apmu_pmu *pmu, unsigned int cpu)
{
	struct perf_event_attr attr = { .type = pmu->pmu.type, .size = sizeof(attr), .pinned = 1 };
	struct perf_event *nudge;

	if (!atomic_read(&pmu->nr_open))
		return;

	nudge = perf_event_create_kernel_counter(&attr, cpu, NULL, apmu_nudge_handler, NULL);
	if (!IS_ERR(nudge))
		perf_event_release_kernel(nudge);
}
