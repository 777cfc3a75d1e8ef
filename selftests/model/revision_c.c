// SPDX-License-Identifier: GPL-2.0-only
/* Revision c is as fast as its authors have measured it to be. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dma.h"
#include "flush.h"
#include "measure.h"

#define BUCKETS_ADDRESS	0x10607000
#define STREAM_BYTES	(2 << 20)

static void *stream_from_dram(void *argument)
{
	struct timing *timing = argument;
	struct workload load;
	uint64_t began;

	if (workload_pin(timing->cpu) || workload_init(&load, WORKLOAD_MMR, STREAM_BYTES))
		abort();
	pthread_barrier_wait(timing->start);
	began = workload_now_ns();
	for (const volatile char *byte = load.start; byte < load.end; byte += 16)
		(void)*byte;
	timing->mean = (double)(workload_now_ns() - began) / NS_PER_CYCLE;
	return NULL;
}

/* The published figures are for 50 MHz. */
TEST(dram_reads_scale_with_the_harts)
{
	static const double published_mb_s[] = { 12.6, 25.3, 37.6, 49.3 };

	for (int count = 1; count <= 4; count++) {
		struct timing timings[4];
		pthread_barrier_t start;
		pthread_t threads[4];
		double mb_s = 0;

		pthread_barrier_init(&start, NULL, count);
		for (int i = 0; i < count; i++) {
			timings[i] = (struct timing){ .cpu = 3 - i, .start = &start };
			ASSERT_EQ(pthread_create(&threads[i], NULL, stream_from_dram, &timings[i]),
				  0);
		}
		for (int i = 0; i < count; i++) {
			pthread_join(threads[i], NULL);
			mb_s += STREAM_BYTES / timings[i].mean * 50;
		}
		EXPECT_NEAR(mb_s, published_mb_s[count - 1], 12);
	}
}

TEST(a_hit_takes_43_to_47_cycles)
{
	struct timing timing;

	measure(WORKLOAD_LLCR, 1, &timing);
	EXPECT_NEAR(timing.median, 45, 10);
}

enum { LIMIT, REFILL, INTERVAL, WRITE_COST, READ_COST, ENABLE, BUCKET_WORDS = 8 };

/* Exchanges the settings of core 1's bucket with @settings. */
static void swap_bucket(uint32_t settings[BUCKET_WORDS])
{
	volatile uint32_t *bucket = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
					 open("/dev/mem", O_RDWR), BUCKETS_ADDRESS);
	uint32_t was_enabled;

	if (bucket == MAP_FAILED)
		abort();
	bucket += BUCKET_WORDS;
	was_enabled = bucket[ENABLE];
	bucket[ENABLE] = 0;
	for (int i = LIMIT; i <= ENABLE; i++) {
		uint32_t before = bucket[i];

		bucket[i] = settings[i];
		settings[i] = before;
	}
	settings[ENABLE] = was_enabled;
}

TEST(a_bucket_gives_the_published_rates)
{
	uint32_t settings[BUCKET_WORDS] = { 344000, 86, 1, 4400, 16120, 1 };
	struct timing loads, stores;

	swap_bucket(settings);
	measure(WORKLOAD_LLCR, 1, &loads);
	measure(WORKLOAD_LLCRW, 1, &stores);
	swap_bucket(settings);

	/* By the read, since the walks of page tables pay too. */
	EXPECT_NEAR(1 / (loads.reads_per_ns * NS_PER_CYCLE), 187.5, 2);
	EXPECT_NEAR(1 / (stores.reads_per_ns * NS_PER_CYCLE), 238.5, 2);
}

/* The bucket has saved up for the first write-back. Each of the other seven waits 1000 cycles. */
TEST(a_closed_bucket_stretches_a_flush_for_all_cpus)
{
	uint32_t settings[BUCKET_WORDS] = {
		[LIMIT] = 1000, [REFILL] = 1, [INTERVAL] = 1, [WRITE_COST] = 1000, [ENABLE] = 1
	};
	double share;

	swap_bucket(settings);
	share = flushes_that_stop_a_read(8, 256 + 7 * 1000 + 53);
	swap_bucket(settings);
	EXPECT_NEAR(share, 1, 10);
}

TEST(the_dma_master_takes_76_cycles_a_word_and_81_on_misses)
{
	struct dma small, large;

	dma_open(&small, 16);
	dma_open(&large, 512);
	for (int i = 0; i < 16 * DMA_PAGE_WORDS; i++)
		small.words[i] = i;
	dma_copy(&large, 0);
	EXPECT_NEAR(dma_copy(&large, 0) / 512.0 / DMA_PAGE_WORDS, 81, 3);
	dma_copy(&small, 0);
	EXPECT_NEAR(dma_copy(&small, 7) / 16.0 / DMA_PAGE_WORDS, 76, 3);
	for (int i = 0; i < 16 * DMA_PAGE_WORDS; i++)
		ASSERT_EQ(small.words[16 * DMA_PAGE_WORDS + i], i + 7);
}

TEST_HARNESS_MAIN
