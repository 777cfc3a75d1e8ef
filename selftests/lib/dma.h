/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests on revision c: the DMA master in the accelerator socket. A failure ends the test. */
#ifndef SELFTESTS_DMA_H
#define SELFTESTS_DMA_H

#include <stdint.h>

/* Its number in the devicetree's list. */
#define DMA_MASTER	1
#define DMA_PAGE_WORDS	512

struct dma {
	volatile uint32_t *regs;
	unsigned int pages;
	/* The source's pages, and then as many for the destination. */
	uint64_t *words;
	uint64_t *physical;
};

void dma_open(struct dma *dma, unsigned int pages);
/* Copies every page, adding @argument to each word. Returns the cycles that the master was busy. */
uint64_t dma_copy(struct dma *dma, uint32_t argument);

#endif
