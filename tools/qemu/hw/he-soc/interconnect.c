/*
 * he-soc: the path from the L1 caches to DRAM, its timing and its SPUs
 *
 * Contention comes from three queues, served in order of arrival: the coherence
 * unit, the path by which write-backs go around it, and the one to all device
 * registers. The figures here are fitted to the micro-benchmarks in
 * Documentation/hardware/model.rst.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "interconnect.h"

enum {
    SPU_READ = 1,
    SPU_WRITE = 2,
    /* A response's event is its request's plus this. */
    SPU_RESPONSE = 2,
};

#define SPU_INFO_DRAM BIT(16)
#define SPU_INFO_UNALIGNED BIT(15)

/* A transfer keeps its queue busy for less time than it takes. */
typedef struct Cost {
    unsigned busy;
    unsigned latency;
} Cost;

static const Cost transfer_costs[] = {
    [TRANSFER_FILL] = { 32, 40 },
    [TRANSFER_SNOOP] = { 12, 20 },
    [TRANSFER_WRITE_BACK] = { 25, 32 },
    [TRANSFER_ATOMIC] = { 32, 40 },
    [TRANSFER_LOAD_RESERVED] = { 32, 40 },
    [TRANSFER_MASTER_READ] = { 32, 38 },
    [TRANSFER_MASTER_WRITE] = { 25, 38 },
};

/* On top of those */
static const Cost llc_costs[] = {
    [LLC_HIT] = { 0, 0 },
    [LLC_REFILL] = { 16, 41 },
    [LLC_EVICT_AND_REFILL] = { 28, 53 },
    [LLC_BYPASS] = { 14, 19 },
};

/*
 * Revision c keeps a queue busy for this long, but for atomics. Its DRAM is
 * slower for a core, and the DMA master's published times are fitted apart.
 */
#define OVERLAPPED_BUSY 9
#define OVERLAPPED_CORE_REFILL 33
#define OVERLAPPED_MASTER_REFILL (-21)

/* Not published; the round trip from the crossbar to the LLC */
#define REGISTER_BUSY 24

#define CYCLES_TO_LLC 18
#define CYCLES_TO_EVICT 12
#define DRAM_LATENCY 14
#define DRAM_BYTES_PER_CYCLE 8

static void spu_observe(Ports *ports, ApmuPacket packet, uint32_t offset,
                        unsigned size, unsigned latency)
{
    if (!ports_listening(ports, packet.port)) {
        return;
    }
    packet.info = SPU_INFO_DRAM | size |
                  (offset % LLC_LINE_SIZE ? SPU_INFO_UNALIGNED : 0);
    ports_send(ports, packet);

    packet.cycle += latency;
    packet.event += SPU_RESPONSE;
    packet.info = SPU_INFO_DRAM | (uint16_t)latency;
    ports_send(ports, packet);
}

static void access_dram(Interconnect *s, unsigned source, unsigned event,
                        uint32_t offset, unsigned size, uint64_t cycle)
{
    ApmuPacket packet = {
        .cycle = cycle, .port = PORT_MEMORY_SPU, .event = event,
        .source = source,
    };

    spu_observe(s->ports, packet, offset, size,
                DRAM_LATENCY + DIV_ROUND_UP(size, DRAM_BYTES_PER_CYCLE));
}

static Cost access_llc(Interconnect *s, const Transfer *t, unsigned event,
                       uint64_t cycle)
{
    LlcOutcome outcome = llc_access(&s->llc, t->source, t->offset,
                                    event == SPU_WRITE);
    Cost cost;

    if (outcome == LLC_BYPASS) {
        access_dram(s, t->source, event, t->offset, t->size, cycle);
    } else if (outcome != LLC_HIT) {
        if (outcome == LLC_EVICT_AND_REFILL) {
            access_dram(s, t->source, SPU_WRITE, 0, LLC_LINE_SIZE, cycle);
            cycle += CYCLES_TO_EVICT;
        }
        access_dram(s, t->source, SPU_READ, 0, LLC_LINE_SIZE, cycle);
    }
    cost = llc_costs[outcome];
    if (s->overlaps && outcome != LLC_HIT && outcome != LLC_BYPASS) {
        cost.latency += t->port == PORT_SOCKET_SPU ? OVERLAPPED_MASTER_REFILL :
                                                     OVERLAPPED_CORE_REFILL;
    }
    return cost;
}

/* The place in flight that is free first */
static uint64_t *first_free(uint64_t *places)
{
    uint64_t *first = places;

    for (unsigned i = 1; i < TRANSFERS_IN_FLIGHT; i++) {
        first = places[i] < *first ? &places[i] : first;
    }
    return first;
}

unsigned interconnect_transfer(Interconnect *s, const Transfer *t,
                               uint64_t cycle)
{
    bool write = t->kind == TRANSFER_WRITE_BACK || t->kind == TRANSFER_ATOMIC ||
                 t->kind == TRANSFER_MASTER_WRITE;
    bool overlaps = s->overlaps && t->kind != TRANSFER_ATOMIC &&
                    t->kind != TRANSFER_LOAD_RESERVED;
    uint64_t *place = overlaps ? first_free(s->in_flight_until[write]) : NULL;
    uint64_t *free_at = t->kind == TRANSFER_WRITE_BACK ?
                        &s->write_back_path_free_at :
                        &s->coherence_unit_free_at;
    uint64_t granted = MAX(MAX(cycle, *free_at), place ? *place : 0);
    Cost cost = transfer_costs[t->kind];
    ApmuPacket packet = {
        .cycle = cycle,
        .port = t->port,
        .event = write ? SPU_WRITE : SPU_READ,
        .source = t->id,
    };

    if (t->kind != TRANSFER_SNOOP) {
        Cost extra = access_llc(s, t, packet.event, granted + CYCLES_TO_LLC);

        cost.busy += extra.busy;
        cost.latency += extra.latency;
    }
    if (overlaps) {
        *place = granted + cost.latency;
        cost.busy = OVERLAPPED_BUSY;
    }
    *free_at = granted + cost.busy;
    cost.latency += granted - cycle;
    spu_observe(s->ports, packet, t->offset, t->size,
                t->held_up + cost.latency);
    return cost.latency;
}

unsigned interconnect_queue_for_registers(Interconnect *s, uint64_t cycle)
{
    uint64_t granted = MAX(cycle, s->registers_free_at);

    s->registers_free_at = granted + REGISTER_BUSY;
    return granted - cycle;
}
