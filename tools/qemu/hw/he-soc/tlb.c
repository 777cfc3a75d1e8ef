/*
 * he-soc: the tags of a hart's TLB
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "tlb.h"

static const TlbEntry empty_entry = { .key = UINT64_MAX, .mask = UINT64_MAX };

bool tlb_lookup(Tlb *s, uint64_t key)
{
    for (unsigned i = 0; i < TLB_ENTRIES; i++) {
        s->hints[key % TLB_HINTS] = i;
        if (tlb_follow_hint(s, key)) {
            return true;
        }
    }
    return false;
}

void tlb_insert(Tlb *s, uint64_t key, uint64_t mask)
{
    unsigned oldest = 0;

    for (unsigned i = 1; i < TLB_ENTRIES; i++) {
        if (s->entries[i].last_use < s->entries[oldest].last_use) {
            oldest = i;
        }
    }
    s->entries[oldest] = (TlbEntry) { key, mask, ++s->uses };
    s->hints[key % TLB_HINTS] = oldest;
}

void tlb_drop(Tlb *s, uint64_t key, uint64_t fields)
{
    for (unsigned i = 0; i < TLB_ENTRIES; i++) {
        TlbEntry *entry = &s->entries[i];
        bool spared_as_global = fields & ~entry->mask & TLB_KEY_ASID;

        if (!spared_as_global && !((entry->key ^ key) & entry->mask & fields)) {
            *entry = empty_entry;
        }
    }
}
