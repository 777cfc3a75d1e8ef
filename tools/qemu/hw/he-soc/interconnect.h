/*
 * he-soc: the path from the L1 caches to DRAM, its timing and its SPUs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_INTERCONNECT_H
#define HW_HE_SOC_INTERCONNECT_H

#include "llc.h"
#include "ports.h"

/* Not published; a little under the way to the LLC and back */
#define REGISTER_LATENCY 32

typedef enum TransferKind {
    /* A fill that goes to the LLC */
    TRANSFER_FILL,
    /* A fill that another L1D answers, or a change of owner */
    TRANSFER_SNOOP,
    TRANSFER_WRITE_BACK,
    TRANSFER_ATOMIC,
    TRANSFER_LOAD_RESERVED,
    TRANSFER_MASTER_READ,
    TRANSFER_MASTER_WRITE,
} TransferKind;

typedef struct Transfer {
    TransferKind kind;
    /* The hart, or another master's Source ID, and the port of its SPU */
    uint8_t source;
    uint8_t port;
    uint8_t size;
    /* Bit 0 of the AXI ID */
    uint8_t id;
    /* From the start of DRAM */
    uint32_t offset;
    /* Cycles that it has waited already, which its SPU adds to the latency */
    unsigned held_up;
} Transfer;

#define TRANSFERS_IN_FLIGHT 4

typedef struct Interconnect {
    Ports *ports;
    /* Revision c: reads overlap, and so do writes. */
    bool overlaps;
    uint64_t in_flight_until[2][TRANSFERS_IN_FLIGHT];
    uint64_t coherence_unit_free_at;
    uint64_t write_back_path_free_at;
    uint64_t registers_free_at;
    Llc llc;
} Interconnect;

/*
 * Returns the cycles from @cycle until the response. Transfers must be asked
 * for in time order.
 */
unsigned interconnect_transfer(Interconnect *s, const Transfer *transfer,
                               uint64_t cycle);

/* Returns how long a register access that arrives at @cycle must wait. */
unsigned interconnect_queue_for_registers(Interconnect *s, uint64_t cycle);

#endif
