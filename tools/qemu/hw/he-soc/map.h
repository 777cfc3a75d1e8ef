/*
 * he-soc: the memory map and the interrupt numbers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_MAP_H
#define HW_HE_SOC_MAP_H

#include "he-soc.h"

#define MAP_ROM 0x00010000
#define MAP_ROM_SIZE (64 * KiB)
#define MAP_CLINT 0x02000000
#define MAP_PLIC 0x0c000000
#define MAP_ACCELERATOR 0x10000000
#define MAP_LLC 0x10401000
#define MAP_APMU 0x10405000
#define MAP_EVUS 0x10606000
#define MAP_BUCKETS 0x10607000
#define MAP_SOC_CONTROL 0x1a106000
#define MAP_SRAM 0x1c000000
#define MAP_SRAM_SIZE (32 * KiB)
#define MAP_UART 0x40000000

#define IRQ_UART 2
#define IRQ_ACCELERATOR 9
#define IRQ_APMU 156

/* Only in the model. The interrupts share the APMU's enable word (S1). */
#define MAP_VIRTIO(n) (0x50100000 + (n) * 0x1000)
#define MAP_POWER 0x50102000
#define MAP_DISK(n) (0x100000000ull + (n) * MAP_DISK_SIZE)
#define MAP_DISK_SIZE GiB
#define IRQ_VIRTIO(n) (188 + (n))
/* On the lab's board they take the places of the Ethernet's, in word 0. */
#define IRQ_LAB_VIRTIO(n) ((n) ? 11 : 3)

#define NUM_VIRTIO 2
#define NUM_DISKS 2

#endif
