/*
 * he-soc: the tags of a hart's TLB
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_TLB_H
#define HW_HE_SOC_TLB_H

#define TLB_ENTRIES 16
#define TLB_HINTS 256

/* A key is a page number, below an ASID in the place that it has in satp. */
#define TLB_PAGE_BITS 27
#define TLB_KEY_PAGE MAKE_64BIT_MASK(0, TLB_PAGE_BITS)
#define TLB_ASID_SHIFT 44
#define TLB_KEY_ASID MAKE_64BIT_MASK(TLB_ASID_SHIFT, 16)

/* @mask lacks the ASID of a global page, and the low bits of a large one. */
typedef struct TlbEntry {
    uint64_t key;
    uint64_t mask;
    uint64_t last_use;
} TlbEntry;

typedef struct Tlb {
    uint64_t uses;
    TlbEntry entries[TLB_ENTRIES];
    /* Where a page was last found, by the low bits of its number */
    uint8_t hints[TLB_HINTS];
} Tlb;

/* The quick part of tlb_lookup(). It may miss an entry that is there. */
static inline bool tlb_follow_hint(Tlb *s, uint64_t key)
{
    TlbEntry *entry = &s->entries[s->hints[key % TLB_HINTS]];

    if ((entry->key ^ key) & entry->mask) {
        return false;
    }
    entry->last_use = ++s->uses;
    return true;
}

bool tlb_lookup(Tlb *s, uint64_t key);

/* Replaces the entry that was used longest ago. */
void tlb_insert(Tlb *s, uint64_t key, uint64_t mask);

/* As sfence.vma: drops the entries that agree with @key in the @fields given */
void tlb_drop(Tlb *s, uint64_t key, uint64_t fields);

#endif
