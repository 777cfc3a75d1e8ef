/*
 * he-soc: the FIFOs in which packets wait for a slower APMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_CROSSING_H
#define HW_HE_SOC_CROSSING_H

#include "apmu.h"

#define SPU_EVENT_TYPES 4
#define SPU_EVENT_FIFO_DEPTH 8

typedef enum CrossingKind {
    /* An EVU: what falls into one APMU cycle is seen once */
    CROSSING_NO_FIFO,
    /* A core SPU: its event FIFOs drain at once into one short FIFO */
    CROSSING_CLOCK_FIFO,
    /* The memory SPU: the APMU drains its event FIFOs */
    CROSSING_EVENT_FIFOS,
} CrossingKind;

typedef struct CrossingFifo {
    unsigned next;
    /* When each entry can be written again, in the cores' cycles */
    uint64_t free_at[SPU_EVENT_FIFO_DEPTH];
} CrossingFifo;

typedef struct Crossing {
    CrossingKind kind;
    uint32_t apmu_hz;
    uint64_t next_read;
    CrossingFifo fifos[SPU_EVENT_TYPES];
    uint64_t offered;
    uint64_t dropped;
} Crossing;

void crossing_init(Crossing *s, uint32_t apmu_hz, CrossingKind kind);

/*
 * Restamp @packet with the APMU cycle in which it arrives, or return false
 * if it is lost. Packets must come in time order.
 */
bool crossing_pass(Crossing *s, ApmuPacket *packet);

#endif
