/*
 * he-soc: the event unit inside each core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_EVU_H
#define HW_HE_SOC_EVU_H

#include "exec/memory.h"
#include "ports.h"

#define EVU_SLOTS 4
#define EVU_MILESTONES 4

/* The event codes that the model produces */
enum {
    EVU_L1I_MISS = 1,
    EVU_L1D_MISS = 2,
    EVU_ITLB_MISS = 3,
    EVU_DTLB_MISS = 4,
    EVU_LOAD = 5,
    EVU_STORE = 6,
    EVU_EXCEPTION = 7,
    EVU_EXCEPTION_RETURN = 8,
    EVU_BRANCH = 9,
    EVU_CALL = 12,
    EVU_RETURN = 13,
    EVU_TLB_FLUSH = 19,
    EVU_INTEGER = 20,
    EVU_FLOAT = 21,
    EVU_MILESTONE = 23,
    EVU_NUM_CODES
};

/**
 * Evu:
 * @codes: bit c is set while a slot holds code c
 * @mode: the privilege that its packets carry, or NULL before revision c
 * @changed: called after each write, with the BQL held
 */
typedef struct Evu {
    uint32_t codes;
    uint8_t slots[EVU_SLOTS];
    uint64_t milestones[EVU_MILESTONES];
    unsigned port;
    Ports *ports;
    const uint64_t *mode;
    void (*changed)(struct Evu *evu);
} Evu;

typedef struct EvuPage {
    MemoryRegion region;
    Evu *units[HE_SOC_MAX_HARTS];
    /* Look like a build with more cores than the model has */
    bool more_cores;
} EvuPage;

void evu_page_init(EvuPage *page, Object *owner, bool whole_page);
void evu_reset(Evu *s);

void evu_send(Evu *s, uint32_t codes, uint64_t cycle);

/* The events whose bits are set in @codes happened in @cycle. */
static inline void evu_signal(Evu *s, uint32_t codes, uint64_t cycle)
{
    if (s->codes & codes) {
        evu_send(s, codes, cycle);
    }
}

void evu_commit_pc(Evu *s, uint64_t pc, uint64_t cycle);

#endif
