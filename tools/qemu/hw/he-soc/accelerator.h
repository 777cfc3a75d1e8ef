/*
 * he-soc: a stand-in for the DMA master in the lab's accelerator socket
 *
 * It takes the time of a copy and then interrupts, but it moves no data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_ACCELERATOR_H
#define HW_HE_SOC_ACCELERATOR_H

#include "exec/memory.h"
#include "lockstep.h"

typedef struct Accelerator {
    MemoryRegion region;
    LockstepAlarm alarm;
    qemu_irq line;
    uint32_t control;
    uint32_t status;
    uint32_t words;
} Accelerator;

void accelerator_init(Accelerator *s, Object *owner, qemu_irq line);

#endif
