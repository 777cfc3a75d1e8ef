/*
 * he-soc: the tags of the harts' L1 caches, and their coherence
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_L1_H
#define HW_HE_SOC_L1_H

#include "bucket.h"
#include "evu.h"
#include "interconnect.h"

#define L1_LINE_SIZE 16
#define L1I_SETS 256
#define L1I_WAYS 2
#define L1D_SETS 128
#define L1D_WAYS 8

/* Bits in an entry of the directory; that of code has only the first kind. */
#define L1_HOLDS(hart) (0x01 << (hart))
#define L1_DIRTY(hart) (0x100 << (hart))

typedef struct L1 L1;

/* Who holds each line of DRAM. It makes a hit one load, and a snoop too. */
typedef struct L1Directory {
    uint8_t *code;
    uint16_t *data;
    L1 *caches[HE_SOC_MAX_HARTS];
    /* The L1Ds that are being flushed, as L1_HOLDS() bits */
    uint8_t flushing;
} L1Directory;

struct L1 {
    unsigned hart;
    uint8_t holds;
    uint16_t holds_dirty;
    uint32_t random;
    /* How long the present miss has waited for other harts' flushes */
    unsigned held_up;
    L1Directory *directory;
    LockstepHart *time;
    Evu *evu;
    Bucket *bucket;
    Interconnect *interconnect;
    uint32_t code_lines[L1I_SETS][L1I_WAYS];
    uint32_t data_lines[L1D_SETS][L1D_WAYS];
};

void l1_directory_init(L1Directory *directory);
void l1_init(L1 *s, unsigned hart, L1Directory *directory);

static inline bool l1_load_hits(const L1 *s, uint32_t offset)
{
    return s->directory->data[offset / L1_LINE_SIZE] & s->holds;
}

static inline bool l1_store_hits(const L1 *s, uint32_t offset)
{
    return s->directory->data[offset / L1_LINE_SIZE] == s->holds_dirty;
}

/*
 * These stall the hart, from @cycle on, for as long as the access takes.
 * Offsets and lines count from the start of DRAM.
 */
void l1_load_miss(L1 *s, uint32_t offset, uint64_t cycle);
void l1_store_miss(L1 *s, uint32_t offset, uint64_t cycle);
void l1_atomic(L1 *s, TransferKind kind, uint32_t offset, unsigned size,
               uint64_t cycle);
void l1_fetch(L1 *s, uint32_t line, unsigned count, uint64_t cycle);
void l1_flush_data(L1 *s, uint64_t cycle);

void l1_flush_code(L1 *s);

/* A coherent access of another master. Returns the cycles that it takes. */
unsigned l1_access_of_master(L1Directory *directory, const Transfer *transfer,
                             uint64_t cycle);

#endif
