/*
 * he-soc: what the parts of the machine agree on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_HE_SOC_H
#define HW_HE_SOC_HE_SOC_H

#include "qemu/units.h"

#define HE_SOC_MAX_HARTS 8
#define HE_SOC_CYCLES_PER_TICK 2

#define HE_SOC_DRAM_BASE 0x80000000ull
#define HE_SOC_DRAM_SIZE (512 * MiB)

typedef struct HeSocHart HeSocHart;

/* 4 or 8. The machine sets it before it creates anything. */
extern unsigned he_soc_harts;

#endif
