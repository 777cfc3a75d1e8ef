// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "monitor/thread_name.h"

const char *thread_name(uint32_t tid)
{
	static char name[NAME_MAX];
	char path[32];
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/comm", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	size = read(fd, name, sizeof(name));
	close(fd);
	if (size <= 0)
		return NULL;
	name[size - 1] = '\0';
	return name;
}
