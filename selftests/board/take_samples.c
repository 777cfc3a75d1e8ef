// SPDX-License-Identifier: GPL-2.0-only
/* take_samples CPU: samples a known load there, and fails if too few samples arrive. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events.h"
#include "workloads.h"

#define PERIOD	5000
#define PERIODS	40

int main(int argc, char **argv)
{
	struct perf_event_attr attr = event_attr("apmu_cpu", APMU_PERF_CONFIG(APMU_EVENT_LLC_READ));
	int cpu = argc == 2 ? atoi(argv[1]) : -1, fd;
	struct perf_event_mmap_page *ring;
	struct workload load;
	long samples;

	if (cpu < 0 || workload_pin(cpu) || workload_init(&load, WORKLOAD_LLCR, 0))
		errx(2, "usage: take_samples CPU");

	attr.sample_period = PERIOD;
	fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (fd < 0)
		err(1, "cannot sample CPU %d", cpu);
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "cannot map the samples");

	workload_run(&load, WORKLOAD_ACCESSES(PERIOD * PERIODS), NULL);
	/* Without a sample_type, a sample is only a header. */
	samples = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) /
		  sizeof(struct perf_event_header);
	printf("CPU %d: %ld samples for %d periods\n", cpu, samples, PERIODS);

	return samples < PERIODS * 9 / 10;
}
