/*
 * he-soc: the event unit inside each core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "evu.h"

#define PAGE_REGISTERS_SIZE 0x100
#define WHOLE_PAGE_SIZE 0x1000
#define UNIT_SIZE 0x30
#define UNIT_MILESTONES 0x10
#define CODE_MASK 0x1f
#define PAST_THE_END 0xba5e1e55

#define EVENT_DELAY 1
#define MILESTONE_DELAY 3
#define TAGGED_DELAY 2

static void send_packet(Evu *s, uint32_t codes, uint32_t info, uint64_t cycle)
{
    ApmuPacket packet = { .cycle = cycle, .info = info, .port = s->port };

    if (s->mode) {
        packet.source = *s->mode;
    }
    for (unsigned slot = 0; slot < EVU_SLOTS; slot++) {
        packet.event |= (codes >> s->slots[slot] & 1) << slot;
    }
    if (packet.event && ports_listening(s->ports, s->port)) {
        ports_send(s->ports, packet);
    }
}

void evu_send(Evu *s, uint32_t codes, uint64_t cycle)
{
    send_packet(s, codes, 0, cycle + (s->mode ? TAGGED_DELAY : EVENT_DELAY));
}

void evu_commit_pc(Evu *s, uint64_t pc, uint64_t cycle)
{
    uint32_t hits = 0;

    for (unsigned m = 0; m < EVU_MILESTONES; m++) {
        hits |= (s->milestones[m] == pc) << m;
    }
    if (hits) {
        send_packet(s, BIT(EVU_MILESTONE), hits,
                    cycle + (s->mode ? TAGGED_DELAY : MILESTONE_DELAY));
    }
}

static void update_codes(Evu *s)
{
    s->codes = 0;
    for (unsigned slot = 0; slot < EVU_SLOTS; slot++) {
        s->codes |= BIT(s->slots[slot]);
    }
    s->changed(s);
}

static Evu *unit_at(EvuPage *page, hwaddr offset)
{
    if (offset / UNIT_SIZE >= he_soc_harts) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: no EVU at offset 0x%"
                      HWADDR_PRIx "\n", offset);
        return NULL;
    }
    return page->units[offset / UNIT_SIZE];
}

/* The slots' registers are in reverse order. */
static uint8_t *slot_at(Evu *s, hwaddr reg)
{
    return &s->slots[EVU_SLOTS - 1 - reg / 4];
}

static uint64_t *milestone_at(Evu *s, hwaddr reg)
{
    return &s->milestones[(reg - UNIT_MILESTONES) / 8];
}

static uint64_t evu_read(void *opaque, hwaddr offset, unsigned size)
{
    EvuPage *page = opaque;
    hwaddr reg = offset % UNIT_SIZE;
    Evu *s;

    /* These loads are how software counts the cores. */
    if (!reg && offset / UNIT_SIZE >= he_soc_harts) {
        return offset / UNIT_SIZE < he_soc_harts + page->more_cores ?
               0 : PAST_THE_END;
    }
    s = unit_at(page, offset);
    if (!s) {
        return PAST_THE_END;
    }
    if (reg < UNIT_MILESTONES) {
        return *slot_at(s, reg);
    }
    return extract64(*milestone_at(s, reg), reg % 8 * 8, 32);
}

static void evu_write(void *opaque, hwaddr offset, uint64_t value,
                      unsigned size)
{
    Evu *s = unit_at(opaque, offset);
    hwaddr reg = offset % UNIT_SIZE;

    if (!s) {
        return;
    }
    if (reg < UNIT_MILESTONES) {
        *slot_at(s, reg) = value & CODE_MASK;
    } else {
        uint64_t *milestone = milestone_at(s, reg);

        *milestone = deposit64(*milestone, reg % 8 * 8, 32, value);
    }
    update_codes(s);
}

static const MemoryRegionOps evu_ops = {
    .read = evu_read,
    .write = evu_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 4 },
};

void evu_reset(Evu *s)
{
    memset(s->slots, 0, sizeof(s->slots));
    memset(s->milestones, 0, sizeof(s->milestones));
    update_codes(s);
}

void evu_page_init(EvuPage *page, Object *owner, bool whole_page)
{
    memory_region_init_io(&page->region, owner, &evu_ops, page, "he-soc.evu",
                          whole_page ? WHOLE_PAGE_SIZE : PAGE_REGISTERS_SIZE);
}
