// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ring.h"

static void *map_part(const struct ring *ring, off_t part)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, part);

	if (page == MAP_FAILED)
		err(1, "cannot map an io_uring");
	return page;
}

void ring_open(struct ring *ring, bool polled, int cpu)
{
	ring->params = (struct io_uring_params){
		.flags = polled ? IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF : 0,
		.sq_thread_cpu = cpu,
	};
	ring->fd = syscall(SYS_io_uring_setup, 1, &ring->params);
	if (ring->fd < 0)
		err(1, "io_uring_setup");
	ring->queues = map_part(ring, IORING_OFF_SQ_RING);
	ring->request = map_part(ring, IORING_OFF_SQES);
	ring->zero = open("/dev/zero", O_RDONLY);
	ring_pin_workers(ring, cpu);
}

void ring_pin_workers(const struct ring *ring, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (syscall(SYS_io_uring_register, ring->fd, IORING_REGISTER_IOWQ_AFF, &cpus, sizeof(cpus)))
		err(1, "io_uring_register");
}

void ring_clear(struct ring *ring, char *block, size_t bytes, int flags)
{
	const struct io_uring_cqe *results = (void *)(ring->queues + ring->params.cq_off.cqes);
	uint32_t *submitted = (void *)(ring->queues + ring->params.sq_off.tail);
	uint32_t *completed = (void *)(ring->queues + ring->params.cq_off.tail);
	uint32_t *seen = (void *)(ring->queues + ring->params.cq_off.head);
	int result;

	*ring->request = (struct io_uring_sqe){
		.opcode = IORING_OP_READ,
		.flags = flags,
		.fd = ring->zero,
		.addr = (uintptr_t)block,
		.len = bytes,
	};
	__atomic_fetch_add(submitted, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(completed, __ATOMIC_ACQUIRE) == *seen)
		if (syscall(SYS_io_uring_enter, ring->fd, 1, 1,
			    IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0) < 0)
			err(1, "io_uring_enter");

	result = results[*seen % ring->params.cq_entries].res;
	if (result < 0) {
		errno = -result;
		err(1, "a read through io_uring");
	}
	__atomic_fetch_add(seen, 1, __ATOMIC_RELEASE);
}
