// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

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

/* Each read interrupts the PMU's CPU, and libperf cannot read a whole group with one. */
bool open_event_group(int *fds, const uint64_t *configs, const uint64_t *operations,
		      unsigned int nr)
{
	struct perf_event_attr attr = {
		.type = strtoul(pmu_attribute("apmu", "type"), NULL, 10),
		.size = sizeof(attr),
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int cpu = atoi(pmu_attribute("apmu", "cpumask"));

	for (unsigned int i = 0; i < nr; i++) {
		attr.config = configs[i];
		attr.config1 = operations ? operations[i] : 0;
		attr.disabled = !i;
		fds[i] = syscall(SYS_perf_event_open, &attr, -1, cpu, i ? fds[0] : -1,
				 PERF_FLAG_FD_CLOEXEC);
		if (fds[i] < 0) {
			while (i--)
				close(fds[i]);
			return false;
		}
	}
	if (ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0))
		err(EXIT_FAILURE, "cannot start the counters");
	return true;
}

void rates_open(struct rates *rates, const uint64_t *configs, unsigned int nr)
{
	*rates = (struct rates){ .nr = nr };
	if (!open_event_group(rates->fds, configs, NULL, nr))
		errx(EXIT_FAILURE, "cannot count events: %m (%s)", errno == EACCES ?
		     "it takes CAP_PERFMON" : "'apmu info' shows who holds the counters");
}

void rates_update(struct rates *rates)
{
	const struct group_reading *last = &rates->last;
	struct group_reading now = *last;

	if (rates->nr && read(rates->fds[0], &now, sizeof(now)) < 0)
		err(EXIT_FAILURE, "cannot read an event");
	for (unsigned int i = 0; i < rates->nr; i++)
		rates->per_second[i] = now.running_ns == last->running_ns ? NAN :
			(double)(now.values[i] - last->values[i]) * NS_PER_SECOND /
			(now.running_ns - last->running_ns);
	rates->last = now;
}

void rates_close(struct rates *rates)
{
	while (rates->nr)
		close(rates->fds[--rates->nr]);
}
