/*
 * he-soc: the core-local interruptor, on the lock-step clock
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_CLINT_H
#define HW_HE_SOC_CLINT_H

#include "exec/memory.h"
#include "lockstep.h"

typedef struct ClintHart {
    qemu_irq software_line;
    qemu_irq timer_line;
    uint64_t compare;
    bool software;
} ClintHart;

typedef struct Clint {
    MemoryRegion region;
    LockstepAlarm alarm;
    ClintHart harts[HE_SOC_MAX_HARTS];
} Clint;

/* The caller connects each hart's lines. */
void clint_init(Clint *s, Object *owner);
void clint_reset(Clint *s);

#endif
