/*
 * he-soc: the way from the event units to the APMU's ports
 *
 * Units send packets when they know of them, which may be ahead of time. They
 * reach the APMU in time order, interleaved with the PE's instructions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_PORTS_H
#define HW_HE_SOC_PORTS_H

#include "apmu.h"
#include "crossing.h"
#include "lockstep.h"

#define PORT_EVU(hart) (1 + (hart))
#define PORT_CORE_SPU(hart) (1 + he_soc_harts + (hart))
#define PORT_MEMORY_SPU (1 + 2 * he_soc_harts)
#define PORT_SOCKET_SPU (2 + 2 * he_soc_harts)
#define NUM_PORTS (2 + 2 * HE_SOC_MAX_HARTS)

/* More than the cycles for which a hart can run between two deliveries */
#define PORT_QUEUE_SIZE 1024

typedef struct PacketQueue {
    unsigned head, tail;
    ApmuPacket packets[PORT_QUEUE_SIZE];
} PacketQueue;

/* A queue for each port, in time order, with at most one packet a cycle */
typedef struct PacketQueues {
    unsigned occupied;
    PacketQueue port[NUM_PORTS + 1];
} PacketQueues;

typedef struct Ports {
    ApmuState *apmu;
    uint32_t listening;
    uint32_t apmu_hz;
    LockstepAlarm alarm;
    /* Stamped in the cores' cycles */
    PacketQueues sent;
    /* Only while the APMU has a slower clock: stamped in its cycles */
    Crossing crossings[NUM_PORTS + 1];
    PacketQueues crossed;
} Ports;

/* Creates the APMU, after filling in the callbacks of @wiring. */
void ports_init(Ports *s, Object *parent, ApmuWiring *wiring, uint32_t apmu_hz);

/* Packets that no counter can match need not be sent. */
static inline bool ports_listening(const Ports *s, unsigned port)
{
    return s->listening >> port & 1;
}

void ports_send(Ports *s, ApmuPacket packet);

/* Tell the user what each SPU's FIFOs have dropped, if the clocks differ. */
void ports_report_drops(const Ports *s);

#endif
