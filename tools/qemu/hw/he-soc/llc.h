/*
 * he-soc: the tags of the last-level cache, and its registers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_LLC_H
#define HW_HE_SOC_LLC_H

#include "exec/memory.h"
#include "he-soc.h"

#define LLC_LINE_SIZE 64
#define LLC_SETS 1024
#define LLC_WAYS 16
#define LLC_NUM_MASKS 64

typedef enum LlcOutcome {
    LLC_HIT,
    LLC_REFILL,
    /* A dirty line was written to DRAM to make room. */
    LLC_EVICT_AND_REFILL,
    LLC_BYPASS,
} LlcOutcome;

typedef struct LlcSet {
    uint32_t lines[LLC_WAYS];
    /* The master that brought each in. The chip does not keep this. */
    uint8_t fillers[LLC_WAYS];
    uint16_t valid;
    uint16_t dirty;
    /* Bit n: the upper half under node n is the older. Node 1 is the root. */
    uint16_t tree;
} LlcSet;

typedef struct Llc {
    MemoryRegion config;
    MemoryRegion soc_control;
    /* A set bit forbids allocating in that way. */
    uint16_t masks[LLC_NUM_MASKS];
    bool has_cbqri;
    /* Only in the model: registers that count each master's lines */
    bool has_probe;
    uint32_t cached_start;
    uint32_t cached_end;
    /* For each line of DRAM, its way plus one, or 0 */
    uint8_t *way_of;
    LlcSet sets[LLC_SETS];
} Llc;

void llc_init(Llc *s, Object *owner);
void llc_reset(Llc *s);

/* @offset is from the start of DRAM. */
LlcOutcome llc_access(Llc *s, unsigned source, uint32_t offset, bool write);

#endif
