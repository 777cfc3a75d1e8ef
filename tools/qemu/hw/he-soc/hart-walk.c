/*
 * he-soc: the page walks of a hart
 *
 * QEMU does the translation. This follows it, for the time and the traffic.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hart.h"

#define SV39_LEVELS 3
#define INDEX_BITS 9

/* For each level, if its entry is in the L1D. Not published. */
#define CYCLES_PER_LEVEL 3

static uint64_t read_entry(HeSocHart *hart, uint64_t address, bool timed,
                           uint32_t index)
{
    uint64_t offset = address - HE_SOC_DRAM_BASE;

    if (offset >= HE_SOC_DRAM_SIZE) {
        return 0;
    }
    if (timed) {
        if (!l1_load_hits(&hart->l1, offset)) {
            l1_load_miss(&hart->l1, offset, hart_cycle(hart, index));
        }
        lockstep_stall(&hart->time, CYCLES_PER_LEVEL);
    }
    return ldq_le_p(hart->dram + offset);
}

void hart_walk_pages(HeSocHart *hart, Tlb *tlb, uint64_t key, bool timed,
                     uint32_t index)
{
    uint64_t table = get_field(hart->cpu.env.satp, SATP64_PPN) << PGSHIFT;

    for (int level = SV39_LEVELS - 1; level >= 0; level--) {
        unsigned shift = level * INDEX_BITS;
        uint64_t address = table + 8 * extract64(key, shift, INDEX_BITS);
        uint64_t entry = read_entry(hart, address, timed, index);

        if (!(entry & PTE_V)) {
            return;
        }
        if (entry & (PTE_R | PTE_X)) {
            tlb_insert(tlb, key, (TLB_KEY_PAGE >> shift << shift) |
                                 (entry & PTE_G ? 0 : TLB_KEY_ASID));
            return;
        }
        table = (entry & PTE_PPN_MASK) >> PTE_PPN_SHIFT << PGSHIFT;
    }
}
