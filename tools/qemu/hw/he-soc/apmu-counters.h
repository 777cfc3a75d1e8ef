/*
 * he-soc APMU: the counters and the timer
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_COUNTERS_H
#define HW_HE_SOC_APMU_COUNTERS_H

#include "apmu.h"
#include "apmu-bits.h"

/* A power of two above the longest way from a port to a counter. */
#define APMU_PIPELINE_DEPTH 4

/* A bus write to COUNT, which gives way to every other writer (E3). */
typedef struct ApmuCountWrite {
    uint64_t cycle;     /* in which it next tries to land */
    uint32_t waited;
    uint32_t data;
    uint32_t strobes;
} ApmuCountWrite;

typedef struct ApmuCounter {
    uint32_t value;     /* COUNT without the pending bit */
    uint32_t sel;
    uint32_t info;
    uint32_t budget;
    ApmuCountWrite write;
} ApmuCounter;

/* The matches that reach the counters in one cycle. */
typedef struct ApmuStage {
    uint32_t matched;
    /* Count mode: how many. Info mode: the info of the packet from @port. */
    uint32_t operand[APMU_NUM_COUNTERS];
    uint8_t port[APMU_NUM_COUNTERS];
} ApmuStage;

/*
 * Every uint32_t that is not a register has one bit per counter. Work is
 * done lazily: the state is that of a cycle once it has been settled to it.
 */
typedef struct ApmuCounters {
    uint64_t due;       /* the next cycle in which a count may change */

    /* Who accepts each value of a packet field; a match is two ANDs. */
    uint32_t by_port[APMU_PACKET_IDS];
    uint32_t by_event[APMU_PACKET_IDS];
    uint32_t by_source[APMU_PACKET_IDS];
    uint32_t listening_ports;
    unsigned id_bits;
    bool keeps_minimum; /* E1 is fixed */

    uint32_t info_mode;
    uint32_t irq_enable;
    uint32_t irq_level;
    uint32_t pending;
    uint32_t overflow;
    uint32_t written_by_pe;

    uint64_t period;
    uint64_t timer;     /* in @timer_cycle */
    uint64_t timer_cycle;
    uint64_t reload_cycle;

    ApmuStage stage[APMU_PIPELINE_DEPTH];
    ApmuCounter counter[APMU_NUM_COUNTERS];
    qemu_irq *irq;
} ApmuCounters;

void apmu_counters_reset(ApmuCounters *bank, qemu_irq *irq,
                         const ApmuWiring *wiring);
void apmu_counters_run_due(ApmuCounters *bank);

/* Apply everything that happens before @cycle. */
static inline void apmu_counters_settle(ApmuCounters *bank, uint64_t cycle)
{
    while (bank->due < cycle) {
        apmu_counters_run_due(bank);
    }
}

/* The COUNT register */
static inline uint32_t apmu_count(const ApmuCounters *bank, unsigned n)
{
    return bank->counter[n].value | bank->pending >> n << R_COUNT_PENDING_SHIFT;
}

/* The rest act in @cycle, to which the bank must be settled. */
void apmu_counters_accept(ApmuCounters *bank, const ApmuPacket *packet,
                          uint64_t cycle);
uint32_t apmu_counter_read(const ApmuCounters *bank, unsigned n, unsigned reg);
void apmu_counter_write(ApmuCounters *bank, unsigned n, unsigned reg,
                        uint32_t data, uint32_t strobes, uint64_t cycle);
uint32_t apmu_timer_read(const ApmuCounters *bank, unsigned reg,
                         uint64_t cycle);
void apmu_timer_write(ApmuCounters *bank, unsigned reg, uint32_t data,
                      uint32_t strobes, uint64_t cycle);

/* cnt.wr and the end of cnt.wfp, which outrank the cycle's other writers. */
void apmu_counter_pe_write(ApmuCounters *bank, unsigned n, uint32_t value,
                           uint64_t cycle);
void apmu_counters_pe_acknowledge(ApmuCounters *bank, uint32_t counters,
                                  uint64_t cycle);

/* @strobes has all eight bits set for each byte that is written. */
static inline uint32_t apmu_merge(uint32_t old, uint32_t data, uint32_t strobes)
{
    return (old & ~strobes) | (data & strobes);
}

#endif
