/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a file so that it holds either its old contents or all of the new ones. */
#ifndef APMU_ATOMIC_FILE_H
#define APMU_ATOMIC_FILE_H

#include <stdio.h>

/*
 * Returns a stream to a draft beside @path. A process that exits before finish_replacement()
 * leaves @path as it was, and names the draft if that holds anything. A device, a pipe or a
 * descriptor such as /dev/stdout cannot be replaced, and is written directly.
 */
FILE *begin_replacement(const char *path);
/* Puts the draft, if there is one, in the file's place. */
void finish_replacement(void);

#endif
