/*
 * he-soc: the FIFOs in which packets wait for a slower APMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "crossing.h"
#include "lockstep.h"

#define CLOCK_FIFO_DEPTH 4
#define SYNCHRONISER_STAGES 3

void crossing_init(Crossing *s, uint32_t apmu_hz, CrossingKind kind)
{
    *s = (Crossing) { .kind = kind, .apmu_hz = apmu_hz };
}

bool crossing_pass(Crossing *s, ApmuPacket *packet)
{
    uint64_t written = muldiv64(packet->cycle, s->apmu_hz, lockstep_hz());
    unsigned depth = CLOCK_FIFO_DEPTH, delay = SYNCHRONISER_STAGES;
    CrossingFifo *fifo = &s->fifos[0];

    if (s->kind == CROSSING_NO_FIFO) {
        packet->cycle = written;
        return true;
    }
    if (s->kind == CROSSING_EVENT_FIFOS) {
        fifo = &s->fifos[packet->event - 1];
        depth = SPU_EVENT_FIFO_DEPTH;
        delay = 1;
    }

    s->offered++;
    if (fifo->free_at[fifo->next] > packet->cycle) {
        s->dropped++;
        return false;
    }
    packet->cycle = MAX(written + delay, s->next_read);
    s->next_read = packet->cycle + 1;
    /* The writer learns of the read as late as the reader did of the write. */
    fifo->free_at[fifo->next] =
        muldiv64(s->next_read, lockstep_hz(), s->apmu_hz) + delay;
    fifo->next = (fifo->next + 1) % depth;
    return true;
}
