// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* /dev/apmuN: what the device has, and who uses it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

struct apmu_device {
	int fd;
};

struct apmu_device *apmu_device_open(unsigned int index)
{
	struct apmu_device *device = malloc(sizeof(*device));
	char path[32];

	snprintf(path, sizeof(path), "/dev/apmu%u", index);
	if (device) {
		device->fd = open(path, O_RDWR | O_CLOEXEC);
		if (device->fd >= 0)
			return device;
	}
	libapmu_fail(errno, "cannot open %s: %m%s", path,
		     libapmu_absence());
	free(device);
	return NULL;
}

void apmu_device_close(struct apmu_device *device)
{
	if (device)
		close(device->fd);
	free(device);
}

int apmu_device_fd(const struct apmu_device *device)
{
	return device->fd;
}

int apmu_device_info(struct apmu_device *device, struct apmu_info *info, size_t size)
{
	memset(info, 0, size);
	return libapmu_ioctl(device->fd, APMU_GET_INFO, info, size, "query the APMU");
}

int apmu_device_counter(struct apmu_device *device, unsigned int index,
			struct apmu_counter_info *counter, size_t size)
{
	memset(counter, 0, size);
	counter->index = index;
	return libapmu_ioctl(device->fd, APMU_GET_COUNTER, counter, size, "query the counter");
}

int apmu_device_next_policy(struct apmu_device *device, uint32_t after,
			    struct apmu_policy_status *status, size_t size)
{
	int err;

	memset(status, 0, size);
	status->id = after;
	err = libapmu_ioctl(device->fd, APMU_NEXT_POLICY, status, size, "list the policies");
	if (err == -ENOENT)
		return 0;
	return err ?: 1;
}

int apmu_device_watch(struct apmu_device *device, struct apmu_threshold *threshold, size_t size)
{
	int fd;

	threshold->error[0] = '\0';
	fd = libapmu_ioctl(device->fd, APMU_WATCH, threshold, size, "watch the group");
	if (fd < 0 && threshold->error[0])
		return libapmu_fail(-fd, "%s", threshold->error);
	return fd;
}

int apmu_device_watch_jobs(struct apmu_device *device, unsigned int flags)
{
	struct apmu_jobs_watch watch = { .flags = flags };
	int fd = libapmu_ioctl(device->fd, APMU_WATCH_JOBS, &watch, sizeof(watch), "watch jobs");

	if (fd == -EPERM)
		return libapmu_fail(EPERM, "cannot watch jobs: %m (it takes CAP_PERFMON)");
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	return fd;
}

int apmu_jobs_read(int fd, struct apmu_job *job, size_t size)
{
	memset(job, 0, size);
	if (read(fd, job, size) > 0)
		return 1;
	return errno == EAGAIN ? 0 : libapmu_fail(errno, "cannot read a late job: %m");
}
