/*
 * he-soc: a CVA6 hart, with its clock, its L1 caches and its event unit
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_HART_H
#define HW_HE_SOC_HART_H

#include "target/riscv/cpu.h"
#include "he-soc.h"
#include "l1.h"
#include "tlb.h"

#define TYPE_HE_SOC_HART RISCV_CPU_TYPE_NAME("he-soc-cva6")
DECLARE_INSTANCE_CHECKER(HeSocHart, HE_SOC_HART, TYPE_HE_SOC_HART)

/**
 * HeSocHart:
 * @block_length: the instructions in the current block. Each takes a cycle,
 *                and @time has been charged for all of them.
 * @code_page: the virtual page that was last looked up in @itlb
 * @dram: where the host has DRAM
 * @ideal_modes: a bit for each MMU index that always hits the L1 caches
 * @counter_bias: for mcycle and minstret, what to add to the running total,
 *                or the value itself while the counter is inhibited
 */
struct HeSocHart {
    RISCVCPU cpu;

    LockstepHart time;
    uint32_t block_length;
    uint64_t code_page;
    uint8_t *dram;
    uint32_t ideal_modes;
    uint64_t counter_bias[2];
    Tlb itlb;
    Tlb dtlb;
    Evu evu;
    L1 l1;
};

static inline HeSocHart *env_hart(CPURISCVState *env)
{
    return container_of(env, HeSocHart, cpu.env);
}

static inline bool hart_is_ideal(const HeSocHart *hart, int mmu_idx)
{
    return hart->ideal_modes & BIT(mmu_idx);
}

static inline bool hart_may_miss(const HeSocHart *hart, uint64_t offset,
                                 int mmu_idx)
{
    return offset < HE_SOC_DRAM_SIZE && !hart_is_ideal(hart, mmu_idx);
}

/* When the instruction at @index in the current block runs */
static inline uint64_t hart_cycle(const HeSocHart *hart, uint32_t index)
{
    return hart->time.clock - hart->block_length + index;
}

HeSocHart *hart_create(MachineState *machine, unsigned id,
                       L1Directory *directory, Interconnect *interconnect);

/* Fill @tlb after a miss. Unless @timed, that takes no time and no traffic. */
void hart_walk_pages(HeSocHart *hart, Tlb *tlb, uint64_t key, bool timed,
                     uint32_t index);

/* tlb_drop() on both TLBs */
void hart_drop_translations(HeSocHart *hart, uint64_t key, uint64_t fields);

/* Make @hart's class translate with the hooks that drive the model. */
void hart_instrument(HeSocHart *hart);

/* Have @hart run translations that suit what its event unit now watches. */
void hart_select_translations(HeSocHart *hart);

#endif
