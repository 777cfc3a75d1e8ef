/* SPDX-License-Identifier: GPL-2.0-only */
/* An io_uring with one request at a time. A helper that fails ends the test. */
#ifndef BUDGET_RING_H
#define BUDGET_RING_H

#include <linux/io_uring.h>
#include <stdbool.h>
#include <stddef.h>

struct ring {
	int fd, zero;
	struct io_uring_params params;
	char *queues;
	struct io_uring_sqe *request;
};

/* Its workers run on @cpu, and with @polled so does a thread that takes the requests. */
void ring_open(struct ring *ring, bool polled, int cpu);
/* Calls io_uring_register(), which parks a polling thread. */
void ring_pin_workers(const struct ring *ring, int cpu);
/* Reads /dev/zero into @block, and waits for that. @flags are IOSQE_*. */
void ring_clear(struct ring *ring, char *block, size_t bytes, int flags);

#endif
