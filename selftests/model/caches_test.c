// SPDX-License-Identifier: GPL-2.0-only
/* The caches have the chip's sizes, keep each other coherent and obey the way masks. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include <kselftest_harness.h>

#include "events.h"
#include "system.h"
#include "timed.h"
#include "workloads.h"

#define CPU		2
#define OTHER_CPU	3
#define L1_LINE		16
#define L1D_BYTES	(16 << 10)
#define LLC_CONFIG	0x10401000
#define LLC_MASKS	0x40

FIXTURE(caches) {
	struct perf_evsel *reads, *writes, *refills;
	uint64_t read_count, write_count, refill_count;
};

FIXTURE_SETUP(caches)
{
	ASSERT_EQ(0, workload_pin(CPU));
	self->reads = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, CPU));
	self->writes = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_WRITE, CPU));
	self->refills = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, CPU));
	ASSERT_TRUE(self->reads && self->writes && self->refills);
}

FIXTURE_TEARDOWN(caches) {}

/* Called before and after something, leaves what it caused in the counts. */
static void toggle(FIXTURE_DATA(caches) * const self)
{
	self->read_count = event_count(self->reads) - self->read_count;
	self->write_count = event_count(self->writes) - self->write_count;
	self->refill_count = event_count(self->refills) - self->refill_count;
}

static void read_laps(const char *start, size_t bytes, int laps)
{
	while (laps--)
		for (size_t offset = 0; offset < bytes; offset += L1_LINE)
			(void)*(const volatile char *)(start + offset);
}

static char *allocate(size_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
}

#define EXPECT_ABOUT(actual, expected, percent) \
	do { \
		if (timed_or_skip(_metadata)) \
			EXPECT_NEAR(actual, expected, percent); \
		else \
			EXPECT_BELOW((expected) * (1 - (percent) / 100.0), actual); \
	} while (0)

TEST_F(caches, half_the_l1d_stays_in_it)
{
	const int laps = 1000, accesses = laps * L1D_BYTES / 2 / L1_LINE;
	char *data = allocate(L1D_BYTES / 2);

	toggle(self);
	read_laps(data, L1D_BYTES / 2, laps);
	toggle(self);
	EXPECT_BELOW(self->read_count, accesses / (timing_is_checked() ? 20 : 2));
}

TEST_F(caches, the_l1d_has_16_byte_lines)
{
	const int laps = 20, bytes = 16 * L1D_BYTES;
	char *data = allocate(bytes);

	toggle(self);
	read_laps(data, bytes, laps);
	toggle(self);
	EXPECT_ABOUT(self->read_count, laps * bytes / L1_LINE, 5);
}

static __attribute__((noinline)) void run_64_kib(void)
{
	asm volatile(".rept (64 << 10) / 2; c.nop; .endr");
}

TEST_F(caches, code_that_outgrows_the_l1i_is_fetched_again)
{
	const int laps = 50, bytes = 64 << 10;

	run_64_kib();
	toggle(self);
	for (int lap = 0; lap < laps; lap++)
		run_64_kib();
	toggle(self);
	EXPECT_ABOUT(self->read_count, laps * bytes / L1_LINE, 5);
}

static __attribute__((noinline))
double reads_to_call(FIXTURE_DATA(caches) * const self, void *first, void *second)
{
	const int laps = 20000;

	self->read_count = 0;
	toggle(self);
	for (int lap = 0; lap < laps; lap++) {
		asm volatile("fence.i" ::: "memory");
		((void (*)(void))first)();
		((void (*)(void))second)();
	}
	toggle(self);
	return (double)self->read_count / laps;
}

/* One page is mapped twice, so what follows it in memory is not what follows it in DRAM. */
TEST_F(caches, an_instruction_across_two_pages_is_fetched_from_both)
{
	const uint16_t ret_low = 0x8067, ret_high = 0x0000, short_ret = 0x8082;
	int page = getpagesize(), file = memfd_create("code", 0);
	char *code = allocate(2 * page);
	uint16_t *second_page = (uint16_t *)(code + page);
	double alone, with_next;

	ASSERT_EQ(ftruncate(file, page), 0);
	for (int i = 0; i < 2; i++)
		ASSERT_NE(mmap(code + i * page, page, PROT_READ | PROT_WRITE | PROT_EXEC,
			       MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0), MAP_FAILED);
	second_page[-1] = ret_low;
	second_page[0] = ret_high;
	second_page[1] = short_ret;

	alone = reads_to_call(self, &second_page[-1], &second_page[-1]);
	with_next = reads_to_call(self, &second_page[-1], &second_page[1]);
	/* The next instruction's line is there already. */
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(with_next - alone, 0.5);
}

TEST_F(caches, an_atomic_is_a_write)
{
	const int count = 100000;
	atomic_long word = 0;

	toggle(self);
	for (int i = 0; i < count; i++)
		atomic_fetch_add_explicit(&word, 1, memory_order_relaxed);
	toggle(self);
	EXPECT_ABOUT(self->write_count, count, 5);
}

#define RALLY	50000

static volatile int ball __attribute__((aligned(L1_LINE)));

static void play(int first)
{
	for (int turn = first; turn < 2 * RALLY; turn += 2) {
		while (ball != turn)
			;
		ball = turn + 1;
	}
}

static void *partner(void *unused)
{
	workload_pin(OTHER_CPU);
	play(1);
	return unused;
}

/* Each turn reads the line from the other L1D, then takes ownership of it. */
TEST_F(caches, a_shared_line_moves_without_reaching_memory)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, partner, NULL));
	usleep(50000);
	toggle(self);
	play(0);
	toggle(self);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_ABOUT(self->read_count, 2 * RALLY, 10);
	EXPECT_BELOW(self->refill_count, RALLY / 10);
}

/* One way is 64 KiB: a quarter of this footprint. */
TEST_F(caches, a_way_mask_confines_what_a_cpu_fills)
{
	const int bytes = 256 << 10, accesses = 25 * bytes / WORKLOAD_LINE_BYTES;
	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  open("/dev/mem", O_RDWR | O_SYNC), LLC_CONFIG);
	volatile uint16_t *mask = (uint16_t *)(page + LLC_MASKS) + CPU;
	struct workload flush, load;

	ASSERT_NE(MAP_FAILED, page);
	ASSERT_EQ(0, workload_init(&load, WORKLOAD_LLCR, bytes));
	ASSERT_EQ(0, workload_init(&flush, WORKLOAD_MMR, 0));

	*mask = 0xfffe;
	toggle(self);
	workload_step(&load, accesses);
	toggle(self);
	*mask = 0;
	EXPECT_ABOUT(self->refill_count, accesses, 10);

	self->refill_count = 0;
	workload_step(&load, accesses / 5);
	toggle(self);
	workload_step(&load, accesses);
	toggle(self);
	EXPECT_BELOW(self->refill_count, accesses / 20);
}

TEST_HARNESS_MAIN
