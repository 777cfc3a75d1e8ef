// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <string.h>

#include "budget/settings.h"
#include "common/options.h"
#include "monitor/keep_away.h"

uint64_t critical_cpus(json_object *groups)
{
	uint64_t cpus = 0;

	for_each_item(group, groups)
		if (number_of(group, "critical"))
			cpus |= cpus_of(group);
	return cpus;
}

uint64_t pinned_cpus(const char *group)
{
	const char *tasks = strcmp(group, DEFAULT_GROUP) ? resctrl_read(group, "tasks") : "";
	uint64_t cpus = 0;
	cpu_set_t allowed;
	char *end;

	for (pid_t tid; (tid = strtol(tasks, &end, 10)); tasks = end) {
		if (sched_getaffinity(tid, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) > 1)
			continue;
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			cpus |= (uint64_t)!!CPU_ISSET(cpu, &allowed) << cpu;
	}
	return cpus;
}

void keep_away_from(uint64_t cpus)
{
	static uint64_t avoided;
	static cpu_set_t first;
	cpu_set_t rest;

	if (cpus == avoided)
		return;
	if (!CPU_COUNT(&first))
		sched_getaffinity(0, sizeof(first), &first);
	rest = first;
	for_each_cpu(cpu, cpus)
		CPU_CLR(cpu, &rest);
	sched_setaffinity(0, sizeof(rest), CPU_COUNT(&rest) ? &rest : &first);
	avoided = cpus;
}
