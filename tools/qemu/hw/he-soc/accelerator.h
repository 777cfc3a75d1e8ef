/*
 * he-soc: the DMA master in the lab's accelerator socket
 *
 * Before revision c it only takes the time of a copy, and then interrupts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_ACCELERATOR_H
#define HW_HE_SOC_ACCELERATOR_H

#include "l1.h"

typedef struct Accelerator {
    MemoryRegion region;
    LockstepAlarm alarm;
    qemu_irq line;
    /* NULL if it moves no data */
    L1Directory *directory;
    uint32_t control;
    uint32_t status;
    /* Source, destination, length and argument */
    uint32_t job[6];
    uint32_t last_cycles;

    uint64_t started;
    /* Two for each word: a read, and a write of @word */
    uint64_t requests;
    uint64_t word;
} Accelerator;

void accelerator_init(Accelerator *s, Object *owner, qemu_irq line,
                      L1Directory *directory);

#endif
