/*
 * he-soc APMU: state shared by the parts of the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_INTERNAL_H
#define HW_HE_SOC_APMU_INTERNAL_H

#include "apmu.h"
#include "apmu-counters.h"
#include "apmu-pe-csr.h"
#include "apmu-pe-decode.h"

typedef enum PeState {
    PE_PARKED,
    PE_RUNNING,
    PE_WAITING,
    PE_HUNG,
} PeState;

/* What a data address of the PE selects */
typedef enum PeTarget {
    PE_TARGET_NONE,
    PE_TARGET_REGISTERS,
    PE_TARGET_DSPM,
    PE_TARGET_WINDOW,
} PeTarget;

typedef struct ApmuPe {
    PeState state;
    uint32_t pc;
    uint32_t x[PE_REG_DISCARD + 1];
    uint64_t free_cycle;    /* the first that the last instruction leaves */
    int64_t fetch_cycle;    /* in which the last word used had arrived */
    PeTarget last_target;   /* E13 */
    /* For qtests: the data words and counters that it has touched */
    uint32_t lowest_word, highest_word, counters_written;

    PeInsn wait;
    uint32_t wait_mask;

    uint32_t snapshots[APMU_NUM_COUNTERS];
    PeCsrs csrs;
    /* One per halfword of the ISPM, decoded when it is written */
    PeInsn code[APMU_ISPM_SIZE_B / 2 + 1];
} ApmuPe;

struct ApmuState {
    SysBusDevice parent_obj;

    ApmuWiring wiring;
    MemoryRegion mmio;
    MemoryRegion qtest_port;
    qemu_irq irq[APMU_NUM_COUNTERS];

    uint32_t ispm_base;
    uint32_t ispm_size;
    uint32_t dspm_base;
    uint32_t window_size;
    /* One range around all that the PE reaches */
    uint32_t reach_base;
    uint32_t reach_size;

    uint64_t now;
    bool advancing;
    bool register_writes_hang;  /* E13 */
    uint32_t control[APMU_PAGE_WORDS];
    ApmuCounters counters;
    ApmuPe pe;
    uint8_t ispm[APMU_ISPM_SIZE_B];
    uint8_t dspm[APMU_DSPM_SIZE];
};

/* E8, E12 and E13 */
static inline bool apmu_has_pe_bus_errata(const ApmuState *s)
{
    return s->wiring.revision == APMU_REVISION_A;
}

static inline PeTarget apmu_pe_target(const ApmuState *s, uint32_t address)
{
    if (address - s->dspm_base < APMU_DSPM_SIZE) {
        return PE_TARGET_DSPM;
    }
    if (address - (uint32_t)s->wiring.base < APMU_ISPM_OFFSET) {
        return PE_TARGET_REGISTERS;
    }
    if (address - (uint32_t)s->wiring.window_base < s->window_size) {
        return PE_TARGET_WINDOW;
    }
    return PE_TARGET_NONE;
}

/* apmu-bus.c */
extern const MemoryRegionOps apmu_host_ops;
uint32_t apmu_register_read(ApmuState *s, uint32_t offset);
void apmu_register_write(ApmuState *s, uint32_t offset, uint32_t data,
                         uint32_t strobes);

/* apmu-pe.c */
void apmu_pe_reset(ApmuState *s);
void apmu_pe_start(ApmuState *s);
void apmu_pe_run(ApmuState *s, uint64_t end);
bool apmu_pe_is_busy(const ApmuState *s);
void apmu_pe_ispm_written(ApmuState *s, uint32_t offset);
void G_GNUC_PRINTF(2, 3) apmu_pe_hang(ApmuState *s, const char *format, ...);

/*
 * apmu-pe-bus.c: any load or store. Both return the cycles taken, and may
 * hang the PE. A load returns 0 on a bus error.
 */
unsigned apmu_pe_load(ApmuState *s, uint32_t address, unsigned size,
                      uint32_t *value);
unsigned apmu_pe_store(ApmuState *s, uint32_t address, unsigned size,
                       uint32_t value);

/* apmu-qtest.c */
void apmu_map_qtest_port(ApmuState *s);

#endif
