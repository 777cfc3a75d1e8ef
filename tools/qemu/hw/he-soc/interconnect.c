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
};

/* On top of those */
static const Cost llc_costs[] = {
    [LLC_HIT] = { 0, 0 },
    [LLC_REFILL] = { 16, 41 },
    [LLC_EVICT_AND_REFILL] = { 28, 53 },
    [LLC_BYPASS] = { 14, 19 },
};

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

static void access_dram(Interconnect *s, unsigned hart, unsigned event,
                        uint32_t offset, unsigned size, uint64_t cycle)
{
    ApmuPacket packet = {
        .cycle = cycle, .port = PORT_MEMORY_SPU, .event = event, .source = hart,
    };

    spu_observe(s->ports, packet, offset, size,
                DRAM_LATENCY + DIV_ROUND_UP(size, DRAM_BYTES_PER_CYCLE));
}

static Cost access_llc(Interconnect *s, const Transfer *t, unsigned event,
                       uint64_t cycle)
{
    LlcOutcome outcome = llc_access(&s->llc, t->hart, t->offset,
                                    event == SPU_WRITE);

    if (outcome == LLC_BYPASS) {
        access_dram(s, t->hart, event, t->offset, t->size, cycle);
    } else if (outcome != LLC_HIT) {
        if (outcome == LLC_EVICT_AND_REFILL) {
            access_dram(s, t->hart, SPU_WRITE, 0, LLC_LINE_SIZE, cycle);
            cycle += CYCLES_TO_EVICT;
        }
        access_dram(s, t->hart, SPU_READ, 0, LLC_LINE_SIZE, cycle);
    }
    return llc_costs[outcome];
}

unsigned interconnect_transfer(Interconnect *s, const Transfer *t,
                               uint64_t cycle)
{
    bool write = t->kind == TRANSFER_WRITE_BACK || t->kind == TRANSFER_ATOMIC;
    uint64_t *free_at = t->kind == TRANSFER_WRITE_BACK ?
                        &s->write_back_path_free_at :
                        &s->coherence_unit_free_at;
    uint64_t granted = MAX(cycle, *free_at);
    Cost cost = transfer_costs[t->kind];
    ApmuPacket packet = {
        .cycle = cycle,
        .port = PORT_CORE_SPU(t->hart),
        .event = write ? SPU_WRITE : SPU_READ,
        .source = t->id,
    };

    if (t->kind != TRANSFER_SNOOP) {
        Cost extra = access_llc(s, t, packet.event, granted + CYCLES_TO_LLC);

        cost.busy += extra.busy;
        cost.latency += extra.latency;
    }
    *free_at = granted + cost.busy;
    cost.latency += granted - cycle;
    spu_observe(s->ports, packet, t->offset, t->size, cost.latency);
    return cost.latency;
}

unsigned interconnect_queue_for_registers(Interconnect *s, uint64_t cycle)
{
    uint64_t granted = MAX(cycle, s->registers_free_at);

    s->registers_free_at = granted + REGISTER_BUSY;
    return granted - cycle;
}
