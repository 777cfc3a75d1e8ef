// SPDX-License-Identifier: GPL-2.0-only
/* Revision c is as fast as its authors have measured it to be. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dma.h"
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

TEST(a_bucket_gives_the_published_rates)
{
	volatile uint32_t *bucket = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
					 open("/dev/mem", O_RDWR), BUCKETS_ADDRESS);
	static const uint32_t settings[] = { 344000, 86, 1, 4400, 16120, 1 };
	struct timing loads, stores;
	uint32_t before[6];

	ASSERT_NE(bucket, MAP_FAILED);
	/* Core 1's. */
	bucket += 8;
	for (int i = 0; i < 6; i++) {
		before[i] = bucket[i];
		bucket[i] = settings[i];
	}
	measure(WORKLOAD_LLCR, 1, &loads);
	measure(WORKLOAD_LLCRW, 1, &stores);
	for (int i = 5; i >= 0; i--)
		bucket[i] = before[i];

	/* By the read, since the walks of page tables pay too. */
	EXPECT_NEAR(1 / (loads.reads_per_ns * NS_PER_CYCLE), 187.5, 2);
	EXPECT_NEAR(1 / (stores.reads_per_ns * NS_PER_CYCLE), 238.5, 2);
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
