// SPDX-License-Identifier: GPL-2.0-only
/* For perf record: two functions that cause 90% and 10% of a program's misses. */
#include <sys/cdefs.h>
#include <sys/mman.h>

#include "workloads.h"

/* Enough that starting the program causes about 1% of the misses. */
#define ROUNDS	50
/* A prime, so that no period falls into step with the rounds. */
#define TENTH	7919

static char *buffer;
static size_t next;

/* Inline, so that the samples fall in its callers. */
static __always_inline void miss(int lines)
{
	size_t offset = next;
	char *start = buffer;

	while (lines--) {
		__atomic_load_n(start + offset, __ATOMIC_RELAXED);
		offset = (offset + WORKLOAD_LINE_BYTES) % WORKLOAD_MEM_BYTES;
	}
	next = offset;
}

/* Not static: perf 6.12 would prefer the name of a mapping symbol at the same address. */
__attribute__((noipa)) void nine_tenths(void)
{
	miss(9 * TENTH);
}

__attribute__((noipa)) void one_tenth(void)
{
	miss(TENTH);
}

int main(void)
{
	buffer = mmap(NULL, WORKLOAD_MEM_BYTES, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (buffer == MAP_FAILED)
		return 1;

	for (int round = 0; round < ROUNDS; round++) {
		nine_tenths();
		one_tenth();
	}
	return 0;
}
