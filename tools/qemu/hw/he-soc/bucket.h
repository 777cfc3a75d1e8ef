/*
 * he-soc: revision c's token bucket in front of each core's SPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_BUCKET_H
#define HW_HE_SOC_BUCKET_H

#include "exec/memory.h"
#include "lockstep.h"

enum {
    BUCKET_LIMIT,
    BUCKET_REFILL,
    BUCKET_INTERVAL,
    BUCKET_WRITE_COST,
    BUCKET_READ_COST,
    BUCKET_ENABLE,
    BUCKET_NUM_REGISTERS
};

typedef struct Bucket {
    uint32_t registers[BUCKET_NUM_REGISTERS];
    uint32_t level;
    /* The cycle of the last refill that @level includes */
    uint64_t refilled;
} Bucket;

typedef struct BucketPage {
    MemoryRegion region;
    /* Earlier revisions have a hole here. */
    bool present;
    Bucket buckets[HE_SOC_MAX_HARTS];
} BucketPage;

void bucket_page_init(BucketPage *page, Object *owner, bool present);
void bucket_page_reset(BucketPage *page);

uint64_t bucket_wait(Bucket *s, LockstepHart *hart, bool write, uint64_t cycle);

/* Stalls @hart until its request of @cycle is paid for, and returns when. */
static inline uint64_t bucket_admit(Bucket *s, LockstepHart *hart, bool write,
                                    uint64_t cycle)
{
    return unlikely(s->registers[BUCKET_ENABLE]) ?
           bucket_wait(s, hart, write, cycle) : cycle;
}

#endif
