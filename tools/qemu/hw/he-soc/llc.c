/*
 * he-soc: the tags of the last-level cache, and its registers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "llc.h"

#define CONFIG_SIZE 0x1000
#define CONFIG_MASKS 0x40
/* The masks see two bits of a Source ID. */
#define MASKED_SOURCES 4
#define CONFIG_PROBE 0x400
#define PROBED_SOURCES 32

/* Of the CBQRI controllers, only the low words of their capabilities */
#define CONFIG_CAPACITY 0x800
#define CAPACITY_ID 0x1010
#define CONFIG_BANDWIDTH 0xc00
#define BANDWIDTH_ID 0x40010

#define SOC_CONTROL_SIZE 0x100
#define SOC_CONTROL_CACHED_START 0x18
#define SOC_CONTROL_CACHED_END 0x1c

#define CACHED_SIZE_AT_RESET (8 * MiB)

static void touch(LlcSet *set, unsigned way)
{
    for (unsigned node = LLC_WAYS + way; node > 1; node /= 2) {
        set->tree = deposit32(set->tree, node / 2, 1, !(node & 1));
    }
}

/* Follows the tree towards older ways, but never to where none is allowed. */
static unsigned choose_victim(const LlcSet *set, uint16_t allowed)
{
    unsigned node = 1, way = 0;

    if (allowed & ~set->valid) {
        return ctz32(allowed & ~set->valid);
    }
    for (unsigned half = LLC_WAYS / 2; half; half /= 2) {
        bool upper = set->tree >> node & 1;

        if (!extract32(allowed, way + upper * half, half)) {
            upper = !upper;
        }
        way += upper * half;
        node = 2 * node + upper;
    }
    return way;
}

LlcOutcome llc_access(Llc *s, unsigned source, uint32_t offset, bool write)
{
    uint32_t address = HE_SOC_DRAM_BASE + offset;
    uint32_t line = offset / LLC_LINE_SIZE;
    LlcSet *set = &s->sets[line % LLC_SETS];
    uint16_t allowed = ~s->masks[source % MASKED_SOURCES];
    LlcOutcome outcome = LLC_HIT;
    unsigned way;

    if (s->way_of[line]) {
        way = s->way_of[line] - 1;
    } else if (address < s->cached_start || address >= s->cached_end ||
               !allowed) {
        return LLC_BYPASS;
    } else {
        way = choose_victim(set, allowed);
        outcome = set->dirty & BIT(way) ? LLC_EVICT_AND_REFILL : LLC_REFILL;
        if (set->valid & BIT(way)) {
            s->way_of[set->lines[way]] = 0;
        }
        s->way_of[line] = way + 1;
        set->lines[way] = line;
        set->fillers[way] = source;
        set->valid |= BIT(way);
        set->dirty &= ~BIT(way);
    }
    set->dirty |= write << way;
    touch(set, way);
    return outcome;
}

static uint16_t *mask_at(Llc *s, hwaddr offset)
{
    hwaddr index = (offset - CONFIG_MASKS) / sizeof(s->masks[0]);

    if (index >= LLC_NUM_MASKS) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: no way mask at LLC offset 0x%"
                      HWADDR_PRIx "\n", offset);
        return NULL;
    }
    return &s->masks[index];
}

static unsigned lines_of(const Llc *s, unsigned source)
{
    unsigned lines = 0;

    for (const LlcSet *set = s->sets; set < s->sets + LLC_SETS; set++) {
        for (unsigned way = 0; way < LLC_WAYS; way++) {
            lines += set->valid & BIT(way) && set->fillers[way] == source;
        }
    }
    return lines;
}

static uint64_t config_read(void *opaque, hwaddr offset, unsigned size)
{
    Llc *s = opaque;
    uint16_t *mask;

    if (s->has_probe && (offset - CONFIG_PROBE) / 2 < PROBED_SOURCES) {
        return lines_of(s, (offset - CONFIG_PROBE) / 2);
    }
    if (s->has_cbqri && offset - CONFIG_CAPACITY < 4) {
        return extract32(CAPACITY_ID, offset % 4 * 8, 16);
    }
    if (s->has_cbqri && offset - CONFIG_BANDWIDTH < 4) {
        return extract32(BANDWIDTH_ID, offset % 4 * 8, 16);
    }
    mask = mask_at(s, offset);
    return mask ? *mask : 0;
}

static void config_write(void *opaque, hwaddr offset, uint64_t value,
                         unsigned size)
{
    uint16_t *mask = mask_at(opaque, offset);

    if (value == UINT16_MAX) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "he-soc: an LLC mask forbids every way\n");
    }
    if (mask) {
        *mask = value;
    }
}

static const MemoryRegionOps config_ops = {
    .read = config_read,
    .write = config_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 2, .max_access_size = 8 },
    .impl = { .min_access_size = 2, .max_access_size = 2 },
};

static uint64_t soc_control_read(void *opaque, hwaddr offset, unsigned size)
{
    Llc *s = opaque;

    switch (offset) {
    case SOC_CONTROL_CACHED_START:
        return s->cached_start;
    case SOC_CONTROL_CACHED_END:
        return s->cached_end;
    default:
        qemu_log_mask(LOG_UNIMP, "he-soc: SoC control read at 0x%"
                      HWADDR_PRIx "\n", offset);
        return 0;
    }
}

static void soc_control_write(void *opaque, hwaddr offset, uint64_t value,
                              unsigned size)
{
    Llc *s = opaque;

    if (offset == SOC_CONTROL_CACHED_START && value <= s->cached_start) {
        s->cached_start = value;
    } else if (offset == SOC_CONTROL_CACHED_END && value >= s->cached_end) {
        s->cached_end = value;
    } else if (offset == SOC_CONTROL_CACHED_START ||
               offset == SOC_CONTROL_CACHED_END) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: shrinking the LLC's range "
                      "hangs the SoC (S2)\n");
    } else {
        qemu_log_mask(LOG_UNIMP, "he-soc: SoC control write at 0x%"
                      HWADDR_PRIx "\n", offset);
    }
}

static const MemoryRegionOps soc_control_ops = {
    .read = soc_control_read,
    .write = soc_control_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

void llc_reset(Llc *s)
{
    memset(s->masks, 0, sizeof(s->masks));
    s->cached_start = HE_SOC_DRAM_BASE;
    s->cached_end = HE_SOC_DRAM_BASE + CACHED_SIZE_AT_RESET;
}

void llc_init(Llc *s, Object *owner)
{
    s->way_of = g_new0(uint8_t, HE_SOC_DRAM_SIZE / LLC_LINE_SIZE);
    memory_region_init_io(&s->config, owner, &config_ops, s, "he-soc.llc",
                          CONFIG_SIZE);
    memory_region_init_io(&s->soc_control, owner, &soc_control_ops, s,
                          "he-soc.control", SOC_CONTROL_SIZE);
}
