/* SPDX-License-Identifier: GPL-2.0-only */
/* Remembering which groups the threads of a process are in, to put them back later. */
#ifndef APMU_THREADS_H
#define APMU_THREADS_H

#include <sys/types.h>

#include "common/output.h"

/*
 * Returns a list of "pid", "tid" and the group's "name". It has each process's first thread, and
 * those that are in another group than that.
 */
struct json_object *locate_threads(struct json_object *setup, const pid_t *pids, size_t nr);
/* Moves the threads of those processes that are in @group back. New ones follow the first. */
void return_threads(json_object *setup, json_object *places, const char *group);

#endif
