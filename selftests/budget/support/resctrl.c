// SPDX-License-Identifier: GPL-2.0-only
/* The driver's files and policies. */
#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "budget.h"

int try_put(const char *path, const char *text)
{
	return -apmu_budget_write(0, NULL, path, text);
}

void put(const char *path, const char *format, ...)
{
	char text[256];
	va_list args;
	int error;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	error = try_put(path, text);
	if (error)
		errx(1, "'%s' > %s: %s: %s", text, path, strerror(error), apmu_error());
}

const char *get(const char *path)
{
	static char *text;

	free(text);
	text = apmu_budget_read(0, NULL, path);
	if (!text)
		errx(1, "%s", apmu_error());
	return text;
}

double get_number(const char *path)
{
	const char *text = get(path);
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end)
		errx(1, "%s holds '%s'", path, text);
	return number;
}

void add_group(const char *name, const char *cpus, const char *schemata)
{
	char path[64];

	put("new_group", "%s", name);
	snprintf(path, sizeof(path), "%s/cpus_list", name);
	put(path, "%s\n", cpus);
	snprintf(path, sizeof(path), "%s/budget_enforcer", name);
	if (getenv("APMU_TEST_ENFORCER"))
		put(path, "%s", getenv("APMU_TEST_ENFORCER"));
	snprintf(path, sizeof(path), "%s/schemata", name);
	if (schemata)
		put(path, "%s", schemata);
}

void join_group(const char *name, pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/tasks", name);
	put(path, "%d", pid);
}

double fix_short_burst(const char *group)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/burst_us", group);
	put(path, "%.0f", 500000 * 1e6 / pe_info().clock_hz);
	return 1000 * get_number(path);
}

double at_least_floor(const char *group, const char *resource, double budget)
{
	char path[64], key[16];

	snprintf(path, sizeof(path), "%s/min_schemata", group);
	snprintf(key, sizeof(key), "%s:0=", resource);
	return fmax(budget, atof(strstr(get(path), key) + strlen(key)));
}

bool kernel_stops_idle_ticks(void)
{
	return !system("grep -Eq 'nohz(_mode)? *: [12]' /proc/timer_list");
}

void remove_budgets(void)
{
	char **groups = apmu_budget_groups(0);

	if (!groups)
		errx(1, "%s", apmu_error());
	put("schemata", "%s", fit_to_chip("ACT:0=max\nMB:0=max\nMBR:0=max\nMBW:0=max\nL3:0=max"));
	for (char **group = groups; *group; group++)
		if (apmu_budget_delete(0, *group))
			errx(1, "%s", apmu_error());
	free(groups);
}

static uint64_t doorbell_interrupts(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	uint64_t total = 0;
	int doorbells = 0;
	char line[256];

	while (fgets(line, sizeof(line), file)) {
		char *count = strchr(line, ':');

		if (!strstr(line, "throttle"))
			continue;
		for (int column = 0; column < cpu; column++)
			strtoull(count + 1, &count, 10);
		total += strtoull(count + 1, NULL, 10);
		doorbells++;
	}
	fclose(file);
	if (!doorbells)
		errx(1, "/proc/interrupts has no doorbell");
	return total;
}

static uint64_t interrupts_before[MOST_CPUS];

void count_throttle_interrupts(void)
{
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++)
		interrupts_before[cpu] = doorbell_interrupts(cpu);
}

uint64_t throttle_interrupts(int cpu)
{
	return doorbell_interrupts(cpu) - interrupts_before[cpu];
}

int watch_enforcement(void)
{
	int fd = apmu_budget_watch(0);

	if (fd < 0)
		errx(1, "%s", apmu_error());
	return fd;
}

bool enforcement_changed(int fd, int timeout_ms)
{
	struct pollfd watch = { .fd = fd, .events = POLLPRI };

	return poll(&watch, 1, timeout_ms) == 1 && (watch.revents & POLLPRI);
}

struct apmu_device *device(void)
{
	static struct apmu_device *opened;

	opened = opened ?: apmu_device_open(0);
	if (!opened)
		errx(1, "%s", apmu_error());
	return opened;
}

struct apmu_info pe_info(void)
{
	struct apmu_info info;

	if (apmu_device_info(device(), &info, sizeof(info)))
		errx(1, "%s", apmu_error());
	return info;
}

struct apmu_policy *start_policy(const char *name, const struct apmu_load_options *options)
{
	struct apmu_image *image = apmu_image_open(name);
	struct apmu_policy *policy = image ? apmu_policy_load(device(), image, options) : NULL;

	if (!policy)
		errx(1, "%s: %s", name, apmu_error());
	apmu_image_close(image);
	return policy;
}

void set_param(struct apmu_policy *policy, const char *name, uint64_t value)
{
	struct apmu_param param = { .value = value };

	snprintf(param.name, sizeof(param.name), "%s", name);
	if (apmu_policy_update(policy, &param, 1, 0))
		errx(1, "%s: %s", name, apmu_error());
}

struct apmu_policy_status regulator_status(void)
{
	struct apmu_policy_status status = {};

	while (apmu_device_next_policy(device(), status.id, &status, sizeof(status)) == 1)
		if (!strcmp(status.name, "regulator"))
			return status;
	return (struct apmu_policy_status){};
}
