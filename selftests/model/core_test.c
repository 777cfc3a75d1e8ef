// SPDX-License-Identifier: GPL-2.0-only
/* What CVA6 does the slow way: the clock, reservations, fence.i, registers and page walks. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "events.h"
#include "flush.h"
#include "system.h"
#include "workloads.h"

#define CPU		2
#define NS_PER_CYCLE	4
#define PAGE_BYTES	4096
#define EXCEPTION	(APMU_EVENT_CORE + 7)
#define APMU_TIMER	0x10405000

/* The events and the cycles that each of @turns runs of @body causes on CPU. */
#define PER_TURN(id, turns, body) ({ \
	struct perf_evsel *event = uncore_open(APMU_PERF_CONFIG_CPU(id, CPU)); \
	uint64_t events, ns; \
	\
	ASSERT_NE(NULL, event); \
	events = event_count(event); \
	ns = workload_now_ns(); \
	for (int turn = 0; turn < (turns); turn++) \
		body; \
	ns = workload_now_ns() - ns; \
	(struct cost){ (double)(event_count(event) - events) / (turns), \
		       (double)ns / NS_PER_CYCLE / (turns) }; \
})

struct cost {
	double events, cycles;
};

/* A debugging kernel's ticks add to every count. */
#define TOLERANCE(percent)	(timing_is_checked() ? (percent) : 100)

FIXTURE(core) {};
FIXTURE_TEARDOWN(core) {}

FIXTURE_SETUP(core)
{
	ASSERT_EQ(0, workload_pin(CPU));
}

static void read_time(void)
{
	asm volatile("rdtime t0" : : : "t0");
}

TEST_F(core, reading_the_time_traps)
{
	struct cost cost = PER_TURN(EXCEPTION, 20000, read_time());

	EXPECT_NEAR(cost.events, 1, TOLERANCE(2));
	/* The firmware saves and restores 31 registers, and reads the CLINT. */
	EXPECT_BELOW(2 * 31 + 32, cost.cycles);
}

static void reserve_and_load(void)
{
	static long word;

	asm volatile("lr.d t0, (%0); ld t0, (%0)" : : "r" (&word) : "t0");
}

TEST_F(core, a_reservation_is_a_read_and_evicts_its_line)
{
	EXPECT_NEAR(PER_TURN(APMU_EVENT_LLC_READ, 50000, reserve_and_load()).events, 2,
		    TOLERANCE(2));
}

TEST_F(core, fence_i_empties_the_l1d)
{
	struct cost clean = PER_TURN(APMU_EVENT_LLC_WRITE, 5000, dirty_and_fence(0));
	struct cost stores = PER_TURN(APMU_EVENT_LLC_WRITE, 2000, dirty(32));
	struct cost both = PER_TURN(APMU_EVENT_LLC_WRITE, 2000, dirty_and_fence(32));

	EXPECT_NEAR(both.events - clean.events, 32, TOLERANCE(3));
	EXPECT_BELOW(300, clean.cycles);
	/* The flush takes 2000 cycles instead of 300, and each line is then a miss of 43. */
	EXPECT_NEAR(both.cycles - clean.cycles - stores.cycles, 2000 - 300 + 32 * 43,
		    TOLERANCE(10));
}

TEST_F(core, fence_i_stops_the_misses_of_other_cpus)
{
	EXPECT_NEAR(flushes_that_stop_a_read(0, 256), 1, TOLERANCE(10));
	EXPECT_NEAR(flushes_that_stop_a_read(32, 256 + 32 * 53), 1, TOLERANCE(10));
}

static volatile uint32_t *timer;
static volatile bool done;

static void *read_timer_on(void *cpu)
{
	workload_pin((long)cpu);
	while (!done)
		(void)*timer;
	return NULL;
}

/* An access takes 32 cycles, and holds the queue for 24. */
TEST_F(core, register_accesses_share_one_queue)
{
	pthread_t others[2];

	timer = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, open("/dev/mem", O_RDONLY | O_SYNC),
		     APMU_TIMER);
	ASSERT_NE(MAP_FAILED, timer);
	EXPECT_NEAR(PER_TURN(EXCEPTION, 50000, (void)*timer).cycles, 32 + 3, TOLERANCE(10));

	ASSERT_EQ(0, pthread_create(&others[0], NULL, read_timer_on, (void *)(CPU - 1)));
	ASSERT_EQ(0, pthread_create(&others[1], NULL, read_timer_on, (void *)(CPU + 1)));
	usleep(20000);
	EXPECT_NEAR(PER_TURN(EXCEPTION, 50000, (void)*timer).cycles, 3 * 24, TOLERANCE(10));
	done = true;
}

/* Two page-table entries share a line, so every other page has one of its own. */
#define STRIDE	(2 * PAGE_BYTES)
#define PAGES	8192

static void read_pages(const volatile char *start)
{
	for (size_t page = 0; page < PAGES; page++)
		(void)start[page * STRIDE];
}

/* All map the zero page, which stays in the L1D. Their entries are eight times its size. */
TEST_F(core, a_page_walk_reads_through_the_l1d)
{
	char *pages = mmap(NULL, PAGES * STRIDE, PROT_READ,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	ASSERT_NE(MAP_FAILED, pages);
	EXPECT_NEAR(PER_TURN(APMU_EVENT_LLC_READ, 10, read_pages(pages)).events, PAGES,
		    TOLERANCE(5));
}

TEST_HARNESS_MAIN
