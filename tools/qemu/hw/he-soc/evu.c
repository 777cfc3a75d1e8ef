/*
 * he-soc: the event unit inside each core
 *
 * The TLBs are here because they serve only to produce events: they cost no
 * time, and follow the accesses only while a slot asks for their misses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "evu.h"

#define PAGE_REGISTERS_SIZE 0x100
#define UNIT_SIZE 0x30
#define UNIT_MILESTONES 0x10
#define CODE_MASK 0x1f

#define EVENT_DELAY 1
#define MILESTONE_DELAY 3

#define SV39_PAGE_SHIFT 12
#define SV39_PAGE_BITS 27
#define NO_KEY UINT64_MAX

static void send_packet(Evu *s, uint32_t codes, uint32_t info, uint64_t cycle)
{
    ApmuPacket packet = { .cycle = cycle, .info = info, .port = s->port };

    for (unsigned slot = 0; slot < EVU_SLOTS; slot++) {
        packet.event |= (codes >> s->slots[slot] & 1) << slot;
    }
    if (packet.event && ports_listening(s->ports, s->port)) {
        ports_send(s->ports, packet);
    }
}

void evu_send(Evu *s, uint32_t codes, uint64_t cycle)
{
    send_packet(s, codes, 0, cycle + EVENT_DELAY);
}

void evu_commit_pc(Evu *s, uint64_t pc, uint64_t cycle)
{
    uint32_t hits = 0;

    for (unsigned m = 0; m < EVU_MILESTONES; m++) {
        hits |= (s->milestones[m] == pc) << m;
    }
    if (hits) {
        send_packet(s, BIT(EVU_MILESTONE), hits, cycle + MILESTONE_DELAY);
    }
}

static uint64_t page_number(uint64_t address)
{
    return extract64(address, SV39_PAGE_SHIFT, SV39_PAGE_BITS);
}

void evu_translate(Evu *s, unsigned code, uint64_t address, uint16_t asid,
                   uint64_t cycle)
{
    EvuTlb *tlb = code == EVU_ITLB_MISS ? &s->itlb : &s->dtlb;
    /* The upper half of the address space is global. */
    uint64_t space = (int64_t)address < 0 ? 0 : asid;
    uint64_t key = space << SV39_PAGE_BITS | page_number(address);
    uint64_t displaced = key;

    for (unsigned age = 0; age < EVU_TLB_ENTRIES; age++) {
        uint64_t found = tlb->keys[age];

        tlb->keys[age] = displaced;
        if (found == key) {
            return;
        }
        displaced = found;
    }
    evu_signal(s, BIT(code), cycle);
}

void evu_flush_tlbs(Evu *s)
{
    memset(&s->itlb, 0xff, sizeof(s->itlb));
    memset(&s->dtlb, 0xff, sizeof(s->dtlb));
}

static void flush_page(EvuTlb *tlb, uint64_t page)
{
    unsigned kept = 0;

    for (unsigned age = 0; age < EVU_TLB_ENTRIES; age++) {
        if (extract64(tlb->keys[age], 0, SV39_PAGE_BITS) != page) {
            tlb->keys[kept++] = tlb->keys[age];
        }
    }
    while (kept < EVU_TLB_ENTRIES) {
        tlb->keys[kept++] = NO_KEY;
    }
}

void evu_flush_page(Evu *s, uint64_t address)
{
    flush_page(&s->itlb, page_number(address));
    flush_page(&s->dtlb, page_number(address));
}

static void update_codes(Evu *s)
{
    uint32_t before = s->codes;

    s->codes = 0;
    for (unsigned slot = 0; slot < EVU_SLOTS; slot++) {
        s->codes |= BIT(s->slots[slot]);
    }
    /* A TLB that nobody watched has missed accesses and flushes. */
    if (s->codes & ~before & BIT(EVU_ITLB_MISS)) {
        memset(&s->itlb, 0xff, sizeof(s->itlb));
    }
    if (s->codes & ~before & BIT(EVU_DTLB_MISS)) {
        memset(&s->dtlb, 0xff, sizeof(s->dtlb));
    }
    s->changed(s);
}

static Evu *unit_at(EvuPage *page, hwaddr offset)
{
    if (offset / UNIT_SIZE >= HE_SOC_HARTS) {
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
    Evu *s = unit_at(opaque, offset);
    hwaddr reg = offset % UNIT_SIZE;

    if (!s) {
        return 0;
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

void evu_page_init(EvuPage *page, Object *owner)
{
    memory_region_init_io(&page->region, owner, &evu_ops, page, "he-soc.evu",
                          PAGE_REGISTERS_SIZE);
}
