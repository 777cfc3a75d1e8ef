/*
 * he-soc: revision c's token bucket in front of each core's SPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "bucket.h"

#define PAGE_BYTES 0x1000
#define BUCKET_BYTES 0x20
#define HOLE 0xbadcab1e
#define PAST_THE_END 0xba5e1e55

/* A waiting hart notices a write to the registers within this many cycles. */
#define LOOK_CYCLES 64

static uint32_t interval(const Bucket *s)
{
    return MAX(s->registers[BUCKET_INTERVAL], 1);
}

static void refill(Bucket *s, uint64_t cycle)
{
    uint64_t refills;

    if (cycle <= s->refilled) {
        return;
    }
    if (!s->registers[BUCKET_ENABLE]) {
        s->refilled = cycle;
        return;
    }
    refills = (cycle - s->refilled) / interval(s);
    s->refilled += refills * interval(s);
    s->level = MIN(s->level + MIN(refills, UINT32_MAX) *
                   s->registers[BUCKET_REFILL], s->registers[BUCKET_LIMIT]);
}

/* When @cost will be covered if nothing is written, which may be never. */
static uint64_t covered_at(const Bucket *s, uint32_t cost)
{
    uint64_t each = s->registers[BUCKET_REFILL];

    if (!each || cost > s->registers[BUCKET_LIMIT]) {
        return LOCKSTEP_NEVER;
    }
    return s->refilled + DIV_ROUND_UP(cost - s->level, each) * interval(s);
}

uint64_t bucket_wait(Bucket *s, LockstepHart *hart, bool write, uint64_t cycle)
{
    for (;;) {
        uint32_t cost;
        uint64_t next;

        lockstep_wait(hart, cycle);
        if (!s->registers[BUCKET_ENABLE]) {
            return cycle;
        }
        refill(s, cycle);
        cost = s->registers[write ? BUCKET_WRITE_COST : BUCKET_READ_COST];
        if (s->level >= cost) {
            s->level -= cost;
            return cycle;
        }
        next = MIN(covered_at(s, cost), cycle + LOOK_CYCLES);
        lockstep_stall(hart, next - cycle);
        cycle = next;
    }
}

static Bucket *bucket_at(BucketPage *page, hwaddr offset)
{
    if (!page->present || offset / BUCKET_BYTES >= he_soc_harts ||
        offset % BUCKET_BYTES / 4 >= BUCKET_NUM_REGISTERS) {
        return NULL;
    }
    return &page->buckets[offset / BUCKET_BYTES];
}

static uint64_t bucket_read(void *opaque, hwaddr offset, unsigned size)
{
    BucketPage *page = opaque;
    Bucket *s = bucket_at(page, offset);

    if (!s) {
        return page->present ? PAST_THE_END : HOLE;
    }
    return s->registers[offset % BUCKET_BYTES / 4];
}

static void bucket_write(void *opaque, hwaddr offset, uint64_t value,
                         unsigned size)
{
    unsigned reg = offset % BUCKET_BYTES / 4;
    Bucket *s = bucket_at(opaque, offset);

    if (!s) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: no token bucket at offset 0x%"
                      HWADDR_PRIx "\n", offset);
        return;
    }
    refill(s, lockstep_now());
    s->registers[reg] = reg == BUCKET_ENABLE ? value & 1 : value;
    s->level = MIN(s->level, s->registers[BUCKET_LIMIT]);

    if (s->registers[BUCKET_ENABLE] &&
        (!s->registers[BUCKET_REFILL] ||
         MAX(s->registers[BUCKET_READ_COST], s->registers[BUCKET_WRITE_COST]) >
         s->registers[BUCKET_LIMIT])) {
        qemu_log_mask(LOG_GUEST_ERROR, "he-soc: a token bucket stops core %"
                      HWADDR_PRIu " for good\n", offset / BUCKET_BYTES);
    }
}

static const MemoryRegionOps bucket_ops = {
    .read = bucket_read,
    .write = bucket_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

void bucket_page_reset(BucketPage *page)
{
    for (unsigned i = 0; i < HE_SOC_MAX_HARTS; i++) {
        page->buckets[i] = (Bucket) {
            .registers = { 256, 1, 100, 1, 1, 0 }, .level = 256,
        };
    }
}

void bucket_page_init(BucketPage *page, Object *owner, bool present)
{
    page->present = present;
    memory_region_init_io(&page->region, owner, &bucket_ops, page,
                          "he-soc.buckets", PAGE_BYTES);
}
