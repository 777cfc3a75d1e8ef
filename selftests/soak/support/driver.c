// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <syslog.h>
#include <unistd.h>

#include "driver.h"
#include "events.h"
#include "loader.h"
#include "system.h"

#define CHECK(condition)	((condition) || (warnx("not so: %s", #condition), false))

bool driver_load(void)
{
	return !system("modprobe apmu");
}

int driver_unload(void)
{
	close_apmu_device();
	return syscall(SYS_delete_module, "apmu", O_NONBLOCK) ? -errno : 0;
}

static bool mentions(const char *path, const char *words)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[256];

	if (!file)
		err(1, "%s", path);
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, words);
	fclose(file);
	return found;
}

static bool interrupts_are_free(void)
{
	return CHECK(!mentions("/proc/interrupts", "throttle")) &&
	       CHECK(!mentions("/proc/interrupts", "perf sampling")) &&
	       CHECK(!mentions("/proc/interrupts", "policy runtime"));
}

static bool counters_are_off(void)
{
	struct apmu_counter_info counter = {};

	for (; !try_ioctl(apmu_device(), APMU_GET_COUNTER, &counter); counter.index++)
		if (counter.select || counter.users)
			return CHECK(!counter.select) && CHECK(!counter.users);

	return CHECK(counter.index == 32);
}

bool driver_is_idle(void)
{
	bool unused = everything_is_free() && counters_are_off();

	close_apmu_device();
	return unused && interrupts_are_free() &&
	       CHECK(mentions(RESCTRL "info/enforcement", "idle")) &&
	       CHECK(read_number("/sys/module/apmu/refcnt") == 0);
}

bool all_event_slots_are_free(void)
{
	/* As many core events as a core has slots, and none that a client uses. */
	static const int ids[] = { 0x86, 0x89, 0x94, 0x95 };
	bool all_count = true;

	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		struct perf_evsel *events[4];

		for (int i = 0; i < 4; i++)
			events[i] = uncore_open(APMU_PERF_CONFIG_CPU(ids[i], cpu));
		for (int i = 0; i < 4; i++)
			all_count &= CHECK(events[i]) && CHECK(event_read(events[i]).run);
		for (int i = 0; i < 4; i++)
			event_close(events[i]);
	}
	return all_count;
}

bool driver_is_gone(void)
{
	return CHECK(access("/dev/apmu0", F_OK)) && CHECK(access("/sys/class/apmu", F_OK)) &&
	       CHECK(access(PMU_DIR "apmu", F_OK)) && CHECK(access(PMU_DIR "apmu_cpu", F_OK)) &&
	       CHECK(access(PMU_DIR "apmu_policy", F_OK)) &&
	       CHECK(!mentions("/proc/devices", "apmu")) &&
	       CHECK(!mentions("/proc/iomem", "10405000")) && interrupts_are_free();
}

int log_open(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (log < 0 || lseek(log, 0, SEEK_END) < 0)
		err(1, "/dev/kmsg");
	return log;
}

const char *log_next(int log, int *level)
{
	static char record[2048];
	ssize_t length = read(log, record, sizeof(record));

	if (length < 0 && errno == EAGAIN)
		return NULL;
	if (length < 0)
		err(1, "/dev/kmsg");

	*strchr(record, '\n') = '\0';
	*level = LOG_PRI(atoi(record));
	return strchr(record, ';') + 1;
}
