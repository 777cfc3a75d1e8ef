/*
 * he-soc APMU: the address decoder and the host's port
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "apmu-internal.h"
#include "trace.h"

/*
 * The least that a host write takes to arrive. A PE that announces a pause
 * and then waits has this long to get from the one to the other.
 */
#define HOST_WRITE_CYCLES 16

#define PROBE_BYTES 16

static unsigned register_index(uint32_t offset)
{
    return offset / 4 % APMU_PAGE_WORDS;
}

uint32_t apmu_register_read(ApmuState *s, uint32_t offset)
{
    unsigned page = offset / APMU_PAGE_SIZE, reg = register_index(offset);

    switch (page) {
    case APMU_PAGE_TIMER:
        return apmu_timer_read(&s->counters, reg, s->now);
    case APMU_PAGE_CONTROL:
        return s->control[reg];
    default:
        return apmu_counter_read(&s->counters, page - APMU_PAGE_COUNTER0, reg);
    }
}

void apmu_register_write(ApmuState *s, uint32_t offset, uint32_t data,
                         uint32_t strobes)
{
    unsigned page = offset / APMU_PAGE_SIZE, reg = register_index(offset);

    switch (page) {
    case APMU_PAGE_TIMER:
        apmu_timer_write(&s->counters, reg, data, strobes, s->now);
        break;
    case APMU_PAGE_CONTROL:
        s->control[reg] = apmu_merge(s->control[reg], data, strobes);
        /* E9: a PE that has not parked yet just carries on. */
        if (s->pe.state == PE_PARKED &&
            !ARRAY_FIELD_EX32(s->control, STATUS, STALL)) {
            apmu_pe_start(s);
        }
        break;
    default:
        apmu_counter_write(&s->counters, page - APMU_PAGE_COUNTER0, reg,
                           data, strobes, s->now);
    }
}

/* Returns NULL, having said why, if the access would not work on the chip. */
static uint8_t *scratchpad_word(ApmuState *s, hwaddr offset, unsigned size)
{
    hwaddr in_ispm = offset - APMU_ISPM_OFFSET;

    if (in_ispm >= s->ispm_size + APMU_DSPM_SIZE) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "apmu: DECERR: nothing is at offset 0x%" HWADDR_PRIx "\n",
                      offset);
        return NULL;
    }
    if (size != 4 || offset % 4) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "apmu: E11: %u-byte scratchpad access at offset 0x%"
                      HWADDR_PRIx " is not an aligned word\n", size, offset);
        return NULL;
    }
    return in_ispm < s->ispm_size ? &s->ispm[in_ispm] :
                                    &s->dspm[in_ispm - s->ispm_size];
}

/* Software finds the DSPM's end by loading from the start of each page. */
static bool probes_past_the_dspm(ApmuState *s, hwaddr offset)
{
    return offset - APMU_ISPM_OFFSET >= s->ispm_size + APMU_DSPM_SIZE &&
           offset % APMU_PAGE_SIZE < PROBE_BYTES;
}

static void check_pe_is_quiet(ApmuState *s, hwaddr offset)
{
    if (!apmu_has_pe_bus_errata(s) || !apmu_pe_is_busy(s)) {
        return;
    }
    apmu_advance(s, s->now + HOST_WRITE_CYCLES);
    if (apmu_pe_is_busy(s)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "apmu: E12: scratchpad write at offset 0x%" HWADDR_PRIx
                      " while the PE runs, at PC 0x%08x\n", offset, s->pe.pc);
    }
}

static void write_scratchpad(ApmuState *s, hwaddr offset, uint32_t data,
                             unsigned size)
{
    uint8_t *word = scratchpad_word(s, offset, size);

    if (!word) {
        return;
    }
    check_pe_is_quiet(s, offset);
    stl_le_p(word, data);
    if (offset - APMU_ISPM_OFFSET < s->ispm_size) {
        apmu_pe_ispm_written(s, offset - APMU_ISPM_OFFSET);
    }
}

static void notify(ApmuState *s, void (*callback)(void *opaque))
{
    if (callback) {
        callback(s->wiring.opaque);
    }
}

static uint64_t host_read(void *opaque, hwaddr offset, unsigned size)
{
    ApmuState *s = opaque;
    uint32_t data;

    notify(s, s->wiring.before_access);
    if (offset < APMU_ISPM_OFFSET) {
        data = apmu_register_read(s, offset) >> (offset % 4 * 8);
    } else if (probes_past_the_dspm(s, offset)) {
        data = APMU_DECERR_DATA;
    } else {
        uint8_t *word = scratchpad_word(s, offset, size);

        data = word ? ldl_le_p(word) : APMU_DECERR_DATA;
    }
    data = extract32(data, 0, size * 8);
    trace_apmu_read(s->now, offset, size, data);
    return data;
}

static void host_write(void *opaque, hwaddr offset, uint64_t data,
                       unsigned size)
{
    ApmuState *s = opaque;
    unsigned shift = offset % 4 * 8;

    notify(s, s->wiring.before_access);
    trace_apmu_write(s->now, offset, size, data);
    if (offset >= APMU_ISPM_OFFSET) {
        write_scratchpad(s, offset, data, size);
    } else if (s->register_writes_hang) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "apmu: E13: register write at offset 0x%" HWADDR_PRIx
                      " hangs behind the PE's\n", offset);
    } else {
        apmu_register_write(s, offset, data << shift,
                            MAKE_64BIT_MASK(shift, size * 8));
    }
    notify(s, s->wiring.after_write);
}

const MemoryRegionOps apmu_host_ops = {
    .read = host_read,
    .write = host_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    /* The SoC splits a 64-bit access in two. */
    .impl = { .min_access_size = 1, .max_access_size = 4 },
};
