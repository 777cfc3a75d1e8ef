/* SPDX-License-Identifier: GPL-2.0-only */
/* A program held just before it starts, with its libraries loaded. It dies if we exit first. */
#ifndef APMU_TRACEE_H
#define APMU_TRACEE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct tracee {
	pid_t pid;
	struct perf_evsel *lineage;
};

/* @cpus is a mask to confine it to and to keep ourselves off, or 0. */
void tracee_start(struct tracee *tracee, char **command, uint64_t cpus);
/* From here on it is an ordinary child. */
void tracee_release(struct tracee *tracee);
/* Whether it has started a process, or replaced its program. */
bool tracee_has_spawned(const struct tracee *tracee);

#endif
