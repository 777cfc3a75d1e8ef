/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
#ifndef LIBAPMU_INTERNAL_H
#define LIBAPMU_INTERNAL_H

#include <errno.h>
#include <sys/types.h>

#include <libapmu.h>

#define __printf(a, b)	__attribute__((__format__(printf, a, b)))

/* Sets errno and the sentence for apmu_error(), and returns -@error. */
__printf(2, 3) int libapmu_fail(int error, const char *format, ...);

/* What to add to the sentence when one of the driver's files cannot be opened. Keeps errno. */
const char *libapmu_absence(void);

/*
 * An ioctl whose structure has the caller's @size. Returns its result, or a
 * negative errno with the sentence "cannot @action: ...".
 */
int libapmu_ioctl(int fd, unsigned long request, void *argument, size_t size, const char *action);

/* Reads up to @size bytes of a file. Returns how many, or a negative errno and no sentence. */
ssize_t libapmu_read_file(const char *path, void *data, size_t size);

#endif
