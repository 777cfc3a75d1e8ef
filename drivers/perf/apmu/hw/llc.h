/* SPDX-License-Identifier: GPL-2.0-only */
/* The last-level cache: its geometry, and which ways each core may fill. */
#ifndef APMU_LLC_H
#define APMU_LLC_H

#include "apmu.h"

/**
 * struct apmu_llc - the cache in front of the memory SPU
 * @regs: its configuration registers, or NULL if the devicetree names none
 * @line_bytes: what one DRAM read or write moves
 * @way_bytes: the size of one way
 * @all_ways: the mask of its ways; 0 without @regs
 */
struct apmu_llc {
	void __iomem *regs;
	u32 line_bytes;
	u32 way_bytes;
	u32 all_ways;
};

int apmu_llc_init(struct apmu *apmu, struct apmu_llc *llc);
void apmu_llc_set_ways(const struct apmu_llc *llc, const struct apmu_core *core, u32 ways);

#endif /* APMU_LLC_H */
