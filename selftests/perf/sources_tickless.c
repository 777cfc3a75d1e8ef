// SPDX-License-Identifier: GPL-2.0-only
/* Traffic at every level is charged to the CPU that caused it. CPU 0 keeps its tick. */
#include <fcntl.h>
#include <sys/mman.h>

#include "measure.h"

#define LLC_REGS	0x10401000
#define LLC_WAY_MASKS	0x40

/* Forbids the hart of CPU 0 the ways in @cpu0, and the other harts those in @others. */
static void forbid_ways(uint16_t cpu0, uint16_t others)
{
	char *regs = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  open("/dev/mem", O_RDWR | O_SYNC), LLC_REGS);
	uint16_t *masks = (uint16_t *)(regs + LLC_WAY_MASKS);
	char info[64];
	int boot_hart;

	read_text(info, sizeof(info), "/proc/cpuinfo");
	if (sscanf(info, "processor : 0 hart : %d", &boot_hart) != 1)
		abort();
	for (int hart = 0; hart < NR_TEST_CPUS; hart++)
		__atomic_store_n(&masks[hart], hart == boot_hart ? cpu0 : others, __ATOMIC_RELAXED);
}

TEST(two_cpus_that_run_one_binary_are_told_apart)
{
	struct perf_evsel *events[NR_TEST_CPUS + 1];
	double rise[NR_TEST_CPUS + 1];
	struct worker workers[2];

	/* Two walks would push CPU 0's tick out of the LLC, and make its misses real. */
	forbid_ways(0xfff0, 0x000f);
	workers[0] = spawn(WORKLOAD_MMR, 1);
	workers[1] = spawn(WORKLOAD_MMR, 3);
	open_sources(events, NR_TEST_CPUS, APMU_EVENT_MEM_READ);
	measure(workers, 2, LINES, events, rise, NR_TEST_CPUS + 1);
	forbid_ways(0, 0);

	EXPECT_NEAR(rise[1], LINES, TOLERANCE(1));
	EXPECT_NEAR(rise[3], LINES, TOLERANCE(1));
	EXPECT_BELOW(rise[0], LINES * TOLERANCE(1) / 100);
	EXPECT_BELOW(rise[2], LINES * TOLERANCE(1) / 100);
}

FIXTURE(cached_walk) {
	struct perf_evsel *events[NR_TEST_CPUS + 2];
	struct worker worker;
};

FIXTURE_VARIANT(cached_walk) {
	int id;
};

FIXTURE_VARIANT_ADD(cached_walk, llc_read) { APMU_EVENT_LLC_READ };
FIXTURE_VARIANT_ADD(cached_walk, load) { LOAD };

FIXTURE_SETUP(cached_walk)
{
	self->worker = spawn(WORKLOAD_LLCR, 2);
	open_sources(self->events, NR_TEST_CPUS, variant->id);
	self->events[NR_TEST_CPUS + 1] = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 2));
}

FIXTURE_TEARDOWN(cached_walk)
{
	worker_kill(&self->worker);
}

TEST_F(cached_walk, counts_for_its_cpu_and_stays_out_of_memory)
{
	/* The L1D picks victims at random, so e^-n of a walk through n times its size hits. */
	double hits = variant->id == LOAD ? 0 : exp(-32.0 / get_nprocs_conf());
	/* Enough that the worker's wake-up and a stray tick are a small part of the tolerance. */
	const int accesses = 20 * LINES;
	double rise[NR_TEST_CPUS + 2];

	measure(&self->worker, 1, accesses, self->events, rise, NR_TEST_CPUS + 2);
	EXPECT_NEAR(rise[2], accesses * (1 - hits), TOLERANCE(1));
	EXPECT_BELOW(rise[1] + rise[3], accesses * TOLERANCE(1) / 100);
	EXPECT_BELOW(rise[NR_TEST_CPUS + 1], accesses * TOLERANCE(0.1) / 100);
}

TEST_HARNESS_MAIN
