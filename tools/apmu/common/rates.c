// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include <linux/perf_event.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>

#include "common/device.h"
#include "common/options.h"
#include "common/rates.h"

const char *pmu_attribute(const char *pmu, const char *name)
{
	static char text[64];
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), PMU_DIRECTORY "%s/%s", pmu, name);
	file = fopen(path, "re");
	/* Opening the device fails too then, and says why the driver is absent. */
	if (!file && errno == ENOENT)
		device();
	if (!file || !fgets(text, sizeof(text), file))
		err(EXIT_FAILURE, "cannot read %s", path);
	fclose(file);
	return trim(text);
}

uint64_t online_cpus(void)
{
	struct perf_cpu_map *online = perf_cpu_map__new(NULL);
	struct perf_cpu cpu;
	uint64_t mask = 0;
	int i;

	perf_cpu_map__for_each_cpu(cpu, i, online)
		if (cpu.cpu < MAX_CPUS)
			mask |= 1ULL << cpu.cpu;
	perf_cpu_map__put(online);
	return mask;
}

void rates_open(struct rates *rates, const uint64_t *configs, unsigned int nr)
{
	struct perf_event_attr attr = {
		.type = strtoul(pmu_attribute("apmu", "type"), NULL, 10),
		/* An older libperf copies no more than this. */
		.size = PERF_ATTR_SIZE_VER7,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	struct perf_evlist *group = perf_evlist__new();

	*rates = (struct rates){ .nr = nr };
	for (unsigned int i = 0; i < nr; i++) {
		attr.config = configs[i];
		attr.disabled = !i;
		rates->events[i] = perf_evsel__new(&attr);
		if (!group || !rates->events[i])
			errx(EXIT_FAILURE, "%s", strerror(ENOMEM));
		perf_evlist__add(group, rates->events[i]);
	}
	perf_evlist__set_leader(group);
	perf_evlist__set_maps(group, perf_cpu_map__new(pmu_attribute("apmu", "cpumask")),
			      perf_thread_map__new_dummy());

	errno = -perf_evlist__open(group);
	if (errno)
		errx(EXIT_FAILURE, "cannot count events: %m (%s)", errno == EACCES ?
		     "it takes CAP_PERFMON" : "'apmu info' shows who holds the counters");
	perf_evsel__enable(rates->events[0]);
}

void rates_update(struct rates *rates)
{
	for (unsigned int i = 0; i < rates->nr; i++) {
		struct perf_counts_values now, *last = &rates->last[i];

		if (perf_evsel__read(rates->events[i], 0, 0, &now))
			err(EXIT_FAILURE, "cannot read an event");
		rates->per_second[i] = now.run == last->run ? NAN :
			(double)(now.val - last->val) * NS_PER_SECOND / (now.run - last->run);
		*last = now;
	}
}
