// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest repeats exactly, so one run is one sample. $APMU_TEST_SEED gives another: it changes
 * which pages the tests get, and when they start relative to the kernel's timers.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "budget.h"

#define MOST_PAGES	1024
#define MOST_DELAY_NS	(1000 * MS)

static void __attribute__((constructor)) apply_seed(void)
{
	const char *seed = getenv("APMU_TEST_SEED");
	size_t page = getpagesize(), bytes;
	char *block;

	if (!seed)
		return;

	srandom(atoi(seed));
	bytes = (1 + random() % MOST_PAGES) * page;
	block = map_block(bytes, MAP_POPULATE);
	madvise(block, bytes, MADV_DONTFORK);
	/* The holes are the next pages to be handed out. */
	for (size_t offset = 0; offset < bytes; offset += page)
		if (random() % 2)
			madvise(block + offset, page, MADV_DONTNEED);
	sleep_until(workload_now_ns() + random() % MOST_DELAY_NS);
}
