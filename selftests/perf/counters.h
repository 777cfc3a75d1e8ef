/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters' registers, behind the driver's back. */
#ifndef PERF_COUNTERS_H
#define PERF_COUNTERS_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define NR_COUNTERS	32
#define COUNTERS_BASE	0x10407000
#define COUNTER_WORDS	1024
#define WRAP		0x80000000U

/* Word 0 of a counter's page is COUNT, and word 1 is SEL. */
static inline uint32_t (*map_counters(void))[COUNTER_WORDS]
{
	return mmap(NULL, NR_COUNTERS * COUNTER_WORDS * sizeof(uint32_t), PROT_READ | PROT_WRITE,
		    MAP_SHARED, open("/dev/mem", O_RDWR | O_SYNC), COUNTERS_BASE);
}

static inline uint32_t load_word(const uint32_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

static inline int busy_counters(void)
{
	uint32_t (*counters)[COUNTER_WORDS] = map_counters();
	int busy = 0;

	for (int i = 0; i < NR_COUNTERS; i++)
		busy += !!load_word(&counters[i][1]);
	return busy;
}

#endif
