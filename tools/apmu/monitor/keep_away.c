// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>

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
