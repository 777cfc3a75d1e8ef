/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways to release a control loop's jobs. Times are CLOCK_MONOTONIC's, in ns. */
#ifndef APMU_RELEASES_H
#define APMU_RELEASES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "workloads.h"

/**
 * struct releaser - the source of one loop's releases
 * @loop: what was asked for
 * @next: the first release that has been neither taken nor skipped, if they are periodic
 * @skipped: how many came while a job ran
 * @fd: what the loop reads to wait, or -1
 * @timer: for %WORKLOAD_BY_SIGNAL
 * @sender: the thread that writes to @fd's pipe
 * @device: for %WORKLOAD_BY_DEVICE
 */
struct releaser {
	const struct workload_loop *loop;
	uint64_t next, skipped;
	int fd;
	timer_t timer;
	struct {
		pthread_t thread;
		int fd;
		atomic_bool stop;
		uint64_t messages, total_late_ns;
	} sender;
	struct {
		volatile uint32_t *regs;
		uint64_t ns_per_word;
	} device;
};

/* Under %WORKLOAD_BY_DEADLINE this changes the caller's policy and affinity, and leaves them so. */
int releaser_start(struct releaser *releaser, const struct workload_loop *loop);
/* Sleeps until the first release at or after @idle_since, and gives its time. */
int releaser_wait(struct releaser *releaser, uint64_t idle_since, uint64_t *release);
void releaser_stop(struct releaser *releaser);

#endif
