// SPDX-License-Identifier: GPL-2.0-only
/* What reading an event and switching tasks cost, beside the same with software events. */
#include "bench.h"

#define NR_EVENTS	4
#define ROUNDS		1000

static const struct pmu {
	const char *name;
	uint64_t configs[NR_EVENTS];
} software = { "software", {
	PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
	PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_ALIGNMENT_FAULTS,
} }, apmu_cpu = { "apmu_cpu", {
	APMU_PERF_CONFIG(APMU_EVENT_LLC_READ), APMU_PERF_CONFIG(APMU_EVENT_LLC_WRITE),
	APMU_PERF_CONFIG(APMU_EVENT_MEM_READ), APMU_PERF_CONFIG(APMU_EVENT_MEM_WRITE),
} };

static struct perf_evsel *open_on_self(const struct pmu *pmu, int index)
{
	struct perf_evsel *event = event_open(event_attr(pmu->name, pmu->configs[index]), 0, -1);

	if (!event)
		err(EXIT_FAILURE, "cannot open an event of %s", pmu->name);
	return event;
}

/* Closes @event. */
static double read_ns(struct perf_evsel *event)
{
	uint64_t start, ns;

	event_count(event);
	start = workload_now_ns();
	for (int round = 0; round < ROUNDS; round++)
		event_count(event);
	ns = workload_now_ns() - start;
	event_close(event);
	return 1.0 * ns / ROUNDS;
}

/* Between this task, with the events of @pmu unless that is NULL, and one that has none. */
static double switch_ns(const struct pmu *pmu)
{
	struct perf_evsel *events[NR_EVENTS] = {};
	double ns;

	for (int i = 0; pmu && i < NR_EVENTS; i++)
		events[i] = open_on_self(pmu, i);
	ns = yield_ns();
	for_each(event, events)
		event_close(*event);
	return ns;
}

static void report(const char *operation, const char *events, double ns, double software_ns)
{
	printf("%s,%s,%.0f,%.2f\n", operation, events, ns, ns / software_ns);
}

void run_perf_cost(void)
{
	pid_t partner = start_yielding(uncore_cpu());
	double software_ns, bare_ns;

	/* The first event of a task turns perf's hooks in the scheduler on. */
	bare_ns = switch_ns(NULL);
	software_ns = switch_ns(&software);
	puts("operation,events,ns,ratio_to_software");
	report("switch", "none", bare_ns, software_ns);
	report("switch", "software", software_ns, software_ns);
	report("switch", "apmu_cpu", switch_ns(&apmu_cpu), software_ns);
	end_child(partner);

	software_ns = read_ns(open_on_self(&software, 0));
	report("read", "software", software_ns, software_ns);
	report("read", "apmu_cpu", read_ns(open_on_self(&apmu_cpu, 0)), software_ns);
	report("read", "apmu", read_ns(count_uncore(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, 0))),
	       software_ns);
}
