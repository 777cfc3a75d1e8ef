/*
 * he-soc: console input that follows the guest's time, not the host's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_TYPIST_H
#define HW_HE_SOC_TYPIST_H

#include "lockstep.h"

typedef struct Typist {
    LockstepAlarm alarm;
    Chardev *console;
    uint64_t period;
    unsigned typed;
} Typist;

/* Types the alphabet over and over. It waits while the UART is full. */
void typist_init(Typist *s, Chardev *console, uint32_t letters_per_second);

#endif
