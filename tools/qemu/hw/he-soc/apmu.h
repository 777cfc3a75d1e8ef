/*
 * he-soc Advanced Performance Monitoring Unit: what the machine sees of it
 *
 * The APMU has no clock of its own. The machine hands it packets in time
 * order and moves it forward; bus accesses act at the cycle it has reached.
 *
 * A sysbus device with one MMIO region and APMU_NUM_COUNTERS level
 * interrupts. Everything here needs the BQL.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_H
#define HW_HE_SOC_APMU_H

#include "hw/sysbus.h"

#define TYPE_APMU "he-soc-apmu"
OBJECT_DECLARE_SIMPLE_TYPE(ApmuState, APMU)

#define APMU_NUM_COUNTERS 32
#define APMU_NEVER UINT64_MAX

typedef enum ApmuRevision {
    APMU_REVISION_A,
    APMU_REVISION_B,
    APMU_REVISION_C,
} ApmuRevision;

/**
 * ApmuPacket: what one port presents in one cycle
 * @cycle: when, counted from power-on
 * @info: 17 bits
 * @port: 1 to 15, or to 31 with a wide selector
 * @event: 4 bits; 0 is idle
 * @source: 4 bits, or likewise 5
 */
typedef struct ApmuPacket {
    uint64_t cycle;
    uint32_t info;
    uint8_t port;
    uint8_t event;
    uint8_t source;
} ApmuPacket;

/**
 * ApmuWiring: how the machine connects the APMU
 * @revision: selects the scratchpad layout and the errata
 * @wide_selector: SEL has five bits for ports and sources, as with over 4 cores
 * @base: where the APMU is mapped
 * @window: the one region outside the APMU that the PE reaches, or NULL.
 *          It gets aligned 32-bit accesses, from within apmu_advance() and
 *          apmu_packet(); apmu_cycle() then tells it when.
 * @window_base: where @window is mapped
 * @before_access: optional; called ahead of each bus access, so that the
 *                 machine can catch the APMU up
 * @after_write: optional; called after each bus write, which may have
 *               changed apmu_next_activity() and apmu_listening_ports()
 * @opaque: for the two callbacks
 */
typedef struct ApmuWiring {
    ApmuRevision revision;
    bool wide_selector;
    hwaddr base;
    MemoryRegion *window;
    hwaddr window_base;
    void (*before_access)(void *opaque);
    void (*after_write)(void *opaque);
    void *opaque;
} ApmuWiring;

/**
 * apmu_create: create, realize and map an APMU
 * @parent: gets it as the child "apmu"
 * @wiring: copied
 *
 * The caller connects sysbus interrupt n, which belongs to counter n.
 */
ApmuState *apmu_create(Object *parent, const ApmuWiring *wiring);

/**
 * apmu_packet: advance to the packet's cycle and present it
 *
 * A packet from a cycle that has already run counts as one of the current
 * cycle. Packets of one cycle may come in any port order.
 */
void apmu_packet(ApmuState *s, const ApmuPacket *packet);

/**
 * apmu_advance: run every cycle before @cycle
 *
 * Does nothing if they have run. Costs nothing for cycles in which the PE
 * is parked or waiting.
 */
void apmu_advance(ApmuState *s, uint64_t cycle);

/** apmu_cycle: the first cycle that has not run yet */
uint64_t apmu_cycle(const ApmuState *s);

/** apmu_is_stalled: whether the host has told the PE to stand still */
bool apmu_is_stalled(const ApmuState *s);

/**
 * apmu_next_activity: how far time can jump without an interrupt being late
 *
 * Returns: apmu_cycle() while the PE executes; else the cycle to advance to
 * for the next packet in flight or period reload to show; else APMU_NEVER.
 */
uint64_t apmu_next_activity(const ApmuState *s);

/**
 * apmu_listening_ports: which ports' packets can match a counter
 *
 * Returns: bit p for port p. The machine may leave the others' packets out.
 */
uint32_t apmu_listening_ports(const ApmuState *s);

#endif
