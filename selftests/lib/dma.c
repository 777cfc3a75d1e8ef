// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dma.h"

#define SOCKET_ADDRESS	0x10000000
#define PAGE_BYTES	(DMA_PAGE_WORDS * sizeof(uint64_t))
#define FRAME_MASK	((1ULL << 55) - 1)

enum { CONTROL, STATUS, SOURCE, DESTINATION = 4, LENGTH = 6, ARGUMENT, ID, CYCLES };
enum { START = 1, DONE = 2, FAILED = 4 };

void dma_open(struct dma *dma, unsigned int pages)
{
	int memory = open("/dev/mem", O_RDWR), map = open("/proc/self/pagemap", O_RDONLY);

	dma->pages = pages;
	dma->physical = calloc(2 * pages, sizeof(uint64_t));
	dma->regs = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory,
			 SOCKET_ADDRESS);
	dma->words = mmap(NULL, 2 * pages * PAGE_BYTES, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (dma->regs == MAP_FAILED || dma->words == MAP_FAILED || !dma->physical ||
	    pread(map, dma->physical, 2 * pages * sizeof(uint64_t),
		  (uintptr_t)dma->words / PAGE_BYTES * sizeof(uint64_t)) < 0)
		err(1, "cannot set the DMA master up");
	if (dma->regs[ID] != 0xac0c9b9f)
		errx(1, "there is no DMA master");
	for (unsigned int page = 0; page < 2 * pages; page++)
		dma->physical[page] = (dma->physical[page] & FRAME_MASK) * PAGE_BYTES;
	close(memory);
	close(map);
}

uint64_t dma_copy(struct dma *dma, uint32_t argument)
{
	uint64_t cycles = 0;

	dma->regs[LENGTH] = DMA_PAGE_WORDS;
	dma->regs[ARGUMENT] = argument;
	for (unsigned int page = 0; page < dma->pages; page++) {
		dma->regs[SOURCE] = dma->physical[page];
		dma->regs[DESTINATION] = dma->physical[dma->pages + page];
		dma->regs[CONTROL] = START;
		while (!(dma->regs[STATUS] & DONE))
			;
		if (dma->regs[STATUS] & FAILED)
			errx(1, "the DMA master has failed");
		cycles += dma->regs[CYCLES];
		dma->regs[STATUS] = DONE;
	}
	return cycles;
}
