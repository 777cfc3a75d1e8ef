// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* Errors, and the system calls that the other files share. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

static __thread char sentence[512];

const char *apmu_version(void)
{
	return VERSION;
}

const char *apmu_error(void)
{
	return sentence;
}

int libapmu_fail(int error, const char *format, ...)
{
	va_list arguments;

	errno = error;
	va_start(arguments, format);
	vsnprintf(sentence, sizeof(sentence), format, arguments);
	va_end(arguments);
	errno = error;
	return -error;
}

const char *libapmu_absence(void)
{
	const char *hint;

	if (errno != ENOENT)
		return "";
	/* The chip's authors have a module of the same name, which is no platform driver. */
	if (access("/sys/module/apmu", F_OK))
		hint = " (is the apmu module loaded?)";
	else if (access("/sys/bus/platform/drivers/apmu", F_OK))
		hint = " (another module called apmu is loaded: 'rmmod apmu', then load this one)";
	else if (access("/sys/class/apmu/apmu0", F_OK))
		hint = " (the driver found no APMU: see the devicetree and the kernel's log)";
	else
		hint = " (without devtmpfs, 'apmu-driver start' makes the device's node)";
	errno = ENOENT;
	return hint;
}

int libapmu_ioctl(int fd, unsigned long request, void *argument, size_t size, const char *action)
{
	int result;

	if (size > _IOC_SIZEMASK)
		return libapmu_fail(E2BIG, "cannot %s: %zu bytes are too many", action, size);

	result = ioctl(fd, _IOC(_IOC_DIR(request), APMU_IOCTL_TYPE, _IOC_NR(request), size),
		       argument);
	if (result >= 0)
		return result;
	if (errno == EPERM)
		return libapmu_fail(errno, "cannot %s: %m (it takes CAP_SYS_RAWIO)", action);
	return libapmu_fail(errno, "cannot %s: %m", action);
}

ssize_t libapmu_read_file(const char *path, void *data, size_t size)
{
	FILE *file = fopen(path, "re");
	ssize_t result;

	if (!file)
		return -errno;
	result = fread(data, 1, size, file);
	if (ferror(file))
		result = -errno;
	fclose(file);
	return result;
}
