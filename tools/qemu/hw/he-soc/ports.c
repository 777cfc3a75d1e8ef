/*
 * he-soc: the way from the event units to the APMU's ports
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/host-utils.h"
#include "ports.h"

static bool is_evu_port(unsigned port)
{
    return port < PORT_CORE_SPU(0);
}

static ApmuPacket *queue_at(PacketQueue *q, unsigned position)
{
    return &q->packets[position % PORT_QUEUE_SIZE];
}

/* An EVU merges the events of one cycle; an SPU makes the second one wait. */
static void enqueue(PacketQueues *queues, ApmuPacket packet)
{
    PacketQueue *q = &queues->port[packet.port];
    unsigned place = q->tail;

    while (place != q->head && queue_at(q, place - 1)->cycle >= packet.cycle) {
        place--;
    }
    while (place != q->tail && queue_at(q, place)->cycle == packet.cycle) {
        if (is_evu_port(packet.port)) {
            queue_at(q, place)->event |= packet.event;
            queue_at(q, place)->info |= packet.info;
            return;
        }
        packet.cycle++;
        place++;
    }

    assert(q->tail - q->head < PORT_QUEUE_SIZE);
    for (unsigned i = q->tail++; i != place; i--) {
        *queue_at(q, i) = *queue_at(q, i - 1);
    }
    *queue_at(q, place) = packet;
    queues->occupied |= 1u << packet.port;
}

/* Takes the earliest packet, if that is from before @cycle. */
static bool dequeue(PacketQueues *queues, uint64_t cycle, ApmuPacket *packet)
{
    PacketQueue *first = NULL;

    for (unsigned left = queues->occupied; left; left &= left - 1) {
        PacketQueue *q = &queues->port[ctz32(left)];

        if (queue_at(q, q->head)->cycle < cycle) {
            cycle = queue_at(q, q->head)->cycle;
            first = q;
        }
    }
    if (!first) {
        return false;
    }
    *packet = *queue_at(first, first->head++);
    if (first->head == first->tail) {
        queues->occupied &= ~(1u << packet->port);
    }
    return true;
}

static bool clocks_differ(const Ports *s)
{
    return s->apmu_hz != lockstep_hz();
}

/* Returns the APMU's cycle at @now. */
static uint64_t cross_clocks(Ports *s, uint64_t now)
{
    ApmuPacket packet;

    while (dequeue(&s->sent, now, &packet)) {
        if (crossing_pass(&s->crossings[packet.port], &packet)) {
            enqueue(&s->crossed, packet);
        }
    }
    return muldiv64(now, s->apmu_hz, lockstep_hz());
}

static void catch_up(Ports *s)
{
    uint64_t now = lockstep_now();
    PacketQueues *queues = &s->sent;
    ApmuPacket packet;

    if (clocks_differ(s)) {
        now = cross_clocks(s, now);
        queues = &s->crossed;
    }
    while (dequeue(queues, now, &packet)) {
        apmu_packet(s->apmu, &packet);
    }
    apmu_advance(s->apmu, now);
}

static void plan_next_delivery(void *opaque)
{
    Ports *s = opaque;
    uint64_t next = apmu_next_activity(s->apmu);

    s->listening = apmu_listening_ports(s->apmu);
    if (s->sent.occupied || s->crossed.occupied) {
        next = 0;
    } else if (next == APMU_NEVER) {
        return;
    } else if (clocks_differ(s)) {
        /* Checking too early does no harm, and keeps the product in range. */
        next = MIN(next, apmu_cycle(s->apmu) + s->apmu_hz);
        next = muldiv64(next, lockstep_hz(), s->apmu_hz);
    }
    next = MAX(next, lockstep_now() + LOCKSTEP_LEAD);
    lockstep_set_alarm(&s->alarm, MIN(next, s->alarm.cycle));
}

static void deliver(void *opaque)
{
    catch_up(opaque);
    plan_next_delivery(opaque);
}

void ports_send(Ports *s, ApmuPacket packet)
{
    uint64_t delivery = packet.cycle + LOCKSTEP_LEAD;

    enqueue(&s->sent, packet);
    if (delivery < s->alarm.cycle) {
        lockstep_set_alarm(&s->alarm, delivery);
    }
}

void ports_report_drops(const Ports *s)
{
    if (!clocks_differ(s)) {
        return;
    }
    for (unsigned port = PORT_CORE_SPU(0); port <= PORT_MEMORY_SPU; port++) {
        info_report("port %u dropped %" PRIu64 " of %" PRIu64 " packets", port,
                    s->crossings[port].dropped, s->crossings[port].offered);
    }
}

void ports_init(Ports *s, Object *parent, ApmuWiring *wiring, uint32_t apmu_hz)
{
    s->apmu_hz = apmu_hz;
    for (unsigned port = 1; port <= NUM_PORTS; port++) {
        crossing_init(&s->crossings[port], apmu_hz,
                      is_evu_port(port) ? CROSSING_NO_FIFO :
                      port == PORT_MEMORY_SPU ? CROSSING_EVENT_FIFOS :
                      CROSSING_CLOCK_FIFO);
    }
    lockstep_add_alarm(&s->alarm, deliver, s);

    wiring->before_access = deliver;
    wiring->after_write = plan_next_delivery;
    wiring->opaque = s;
    s->apmu = apmu_create(parent, wiring);
}
