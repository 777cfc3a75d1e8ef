// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "system.h"

bool is_near(const char *what, double actual, double expected, double percent)
{
	printf("# %s: %.10g, expected %.10g within %g%%\n", what, actual, expected, percent);
	fflush(stdout);
	return fabs(actual - expected) <= fabs(expected) * percent / 100;
}

bool is_below(const char *what, double actual, double limit)
{
	printf("# %s: %.10g, %.10g\n", what, actual, limit);
	fflush(stdout);
	return actual < limit;
}

bool timing_is_checked(void)
{
	return !getenv("APMU_TEST_UNTIMED");
}

bool kernel_is_slow(void)
{
	return getenv("APMU_TEST_SLOW");
}

uint64_t tick_ns(void)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec;
}

bool kernel_is_preempt_rt(void)
{
	struct utsname kernel;

	return !uname(&kernel) && strstr(kernel.version, "PREEMPT_RT");
}

static int open_path(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, args);
	return open(path, flags | O_CLOEXEC);
}

/* Closes @fd, and returns the error of the open or of the transfer that gave @length. */
static int finish(int fd, ssize_t length)
{
	int err = length < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

static int read_path(char *text, size_t size, const char *format, va_list args)
{
	int fd = open_path(O_RDONLY, format, args);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	text[length > 0 ? length - (text[length - 1] == '\n') : 0] = '\0';
	return finish(fd, length);
}

int read_text(char *text, size_t size, const char *path, ...)
{
	va_list args;
	int err;

	va_start(args, path);
	err = read_path(text, size, path, args);
	va_end(args);
	return err;
}

long long read_number(const char *path, ...)
{
	char text[32];
	va_list args;
	int err;

	va_start(args, path);
	err = read_path(text, sizeof(text), path, args);
	va_end(args);
	return err ?: strtoll(text, NULL, 10);
}

int write_text(const char *text, const char *path, ...)
{
	va_list args;
	int fd;

	va_start(args, path);
	fd = open_path(O_WRONLY, path, args);
	va_end(args);
	return finish(fd, fd < 0 ? -1 : write(fd, text, strlen(text)));
}

int cpu_set_online(int cpu, bool online)
{
	return write_text(online ? "1" : "0", "/sys/devices/system/cpu/cpu%d/online", cpu);
}
