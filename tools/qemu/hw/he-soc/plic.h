/*
 * he-soc: the platform-level interrupt controller
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_PLIC_H
#define HW_HE_SOC_PLIC_H

#include "exec/memory.h"
#include "he-soc.h"

/* Source 0 does not exist. */
#define PLIC_SOURCES 256
#define PLIC_WORDS (PLIC_SOURCES / 32)
/* Hart h has contexts 2h (machine mode) and 2h + 1 (supervisor mode). */
#define PLIC_CONTEXTS (2 * HE_SOC_MAX_HARTS)

typedef struct PlicContext {
    qemu_irq line;
    /* The only enable word that can be other than zero (S1) */
    unsigned word;
    uint32_t enabled;
    uint8_t threshold;
    bool raised;
} PlicContext;

typedef struct Plic {
    MemoryRegion region;
    qemu_irq *inputs;
    uint32_t levels[PLIC_WORDS];
    uint32_t pending[PLIC_WORDS];
    uint32_t claimed[PLIC_WORDS];
    uint8_t priorities[PLIC_SOURCES];
    PlicContext contexts[PLIC_CONTEXTS];
} Plic;

/* The caller connects each context's line. */
void plic_init(Plic *s, Object *owner);
void plic_reset(Plic *s);

#endif
