/*
 * he-soc APMU: the processing element's data port
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "apmu-internal.h"

/* Cycles for an access within one word, and for each further word */
static const struct {
    uint8_t load, split_load, store, split_store;
} access_cycles[] = {
    [PE_TARGET_DSPM] = { 2, 2, 2, 1 },
    [PE_TARGET_REGISTERS] = { 3, 3, 4, 4 },
    [PE_TARGET_WINDOW] = { 3, 3, 4, 4 },
};

static bool read_window(ApmuState *s, uint32_t address, uint32_t *data)
{
    uint64_t word = 0;
    MemTxResult result;

    result = memory_region_dispatch_read(s->wiring.window,
                                         address - s->wiring.window_base, &word,
                                         MO_LEUL, MEMTXATTRS_UNSPECIFIED);
    *data = word;
    return result == MEMTX_OK;
}

/* E14: the PE never learns that a store failed. */
static void write_window(ApmuState *s, uint32_t address, uint32_t data,
                         uint32_t strobes)
{
    uint32_t old = 0;

    if (~strobes) {
        read_window(s, address, &old);
    }
    memory_region_dispatch_write(s->wiring.window,
                                 address - s->wiring.window_base,
                                 apmu_merge(old, data, strobes), MO_LEUL,
                                 MEMTXATTRS_UNSPECIFIED);
}

static bool reaches(ApmuState *s, uint32_t address, const char *access)
{
    s->pe.lowest_word = MIN(s->pe.lowest_word, address);
    s->pe.highest_word = MAX(s->pe.highest_word, address);
    if (apmu_pe_target(s, address) != PE_TARGET_NONE) {
        return true;
    }
    apmu_pe_hang(s, "E10: %s 0x%08x, outside the PE's reach", access, address);
    return false;
}

static bool load_word(ApmuState *s, uint32_t address, uint32_t *data)
{
    if (!reaches(s, address, "load from")) {
        return false;
    }
    s->pe.last_target = apmu_pe_target(s, address);
    switch (s->pe.last_target) {
    case PE_TARGET_DSPM:
        *data = ldl_le_p(&s->dspm[address - s->dspm_base]);
        return true;
    case PE_TARGET_REGISTERS:
        *data = apmu_register_read(s, address - s->wiring.base);
        return true;
    default:
        return read_window(s, address, data);
    }
}

static bool store_word(ApmuState *s, uint32_t address, uint32_t data,
                       uint32_t strobes)
{
    PeTarget target = apmu_pe_target(s, address);

    if (!reaches(s, address, "store to")) {
        return false;
    }
    if (apmu_has_pe_bus_errata(s) && target != PE_TARGET_DSPM &&
        s->pe.last_target == PE_TARGET_DSPM) {
        s->register_writes_hang = target == PE_TARGET_REGISTERS;
        apmu_pe_hang(s, "E13: store to 0x%08x after a DSPM address", address);
        return false;
    }
    s->pe.last_target = target;
    if (target == PE_TARGET_DSPM) {
        uint8_t *word = &s->dspm[address - s->dspm_base];

        stl_le_p(word, apmu_merge(ldl_le_p(word), data, strobes));
    } else if (target == PE_TARGET_REGISTERS) {
        apmu_register_write(s, address - s->wiring.base, data, strobes);
    } else {
        write_window(s, address, data, strobes);
    }
    return true;
}

unsigned apmu_pe_load(ApmuState *s, uint32_t address, unsigned size,
                      uint32_t *value)
{
    unsigned skipped = address % 4;
    bool split = skipped + size > 4;
    uint32_t low, high = 0;

    if (!load_word(s, address - skipped, &low) ||
        (split && !load_word(s, address - skipped + 4, &high))) {
        return 0;
    }
    *value = extract64(deposit64(low, 32, 32, high), skipped * 8, size * 8);
    return access_cycles[s->pe.last_target].load +
           split * access_cycles[s->pe.last_target].split_load;
}

unsigned apmu_pe_store(ApmuState *s, uint32_t address, unsigned size,
                       uint32_t value)
{
    unsigned skipped = address % 4;
    bool split = skipped + size > 4;
    uint64_t data = (uint64_t)value << (skipped * 8);
    uint64_t strobes = MAKE_64BIT_MASK(skipped * 8, size * 8);

    if (store_word(s, address - skipped, data, strobes) && split) {
        store_word(s, address - skipped + 4, data >> 32, strobes >> 32);
    }
    return access_cycles[s->pe.last_target].store +
           split * access_cycles[s->pe.last_target].split_store;
}
