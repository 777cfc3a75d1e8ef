/*
 * he-soc: the calls from translated code into the model
 *
 * Each comes just before its instruction, and none raises an exception.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hart.h"
#include "exec/exec-all.h"

#define HELPER_H "hw/he-soc/hart-helpers.h.inc"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

/* Not published; a little under the way to the LLC and back */
#define MMIO_LATENCY 32

#define NOT_DRAM UINT64_MAX

static uint64_t cycle_of(HeSocHart *hart, uint32_t index)
{
    return hart->time.clock - hart->block_length + index;
}

/* The block ends short of an instruction that traps. */
static void cut_block(HeSocHart *hart, uint32_t index)
{
    hart->time.clock = cycle_of(hart, index);
    hart->block_length = index;
}

static bool commits(HeSocHart *hart, uint32_t index)
{
    return index < hart->block_length;
}

static void access_device(HeSocHart *hart, uint32_t index)
{
    lockstep_wait(&hart->time, cycle_of(hart, index) + MMIO_LATENCY / 2);
    lockstep_stall(&hart->time, MMIO_LATENCY);
    /* The time is right wherever we are in the block: no need to split it. */
    CPU(hart)->neg.can_do_io = true;
}

static uint64_t __attribute__((noinline))
locate_slowly(HeSocHart *hart, vaddr address, MMUAccessType type, int mmu_idx,
              uint32_t index)
{
    CPUTLBEntryFull *full;
    void *host;
    int flags = probe_access_full(&hart->cpu.env, address, 1, type, mmu_idx,
                                  true, &host, &full, 0);

    if (flags & TLB_INVALID_MASK) {
        cut_block(hart, index);
        return NOT_DRAM;
    }
    if (flags & TLB_MMIO) {
        access_device(hart, index);
        return NOT_DRAM;
    }
    return (uintptr_t)host - (uintptr_t)hart->dram;
}

/* Returns an offset from the start of DRAM, which may lie beyond its end. */
static inline uint64_t locate(HeSocHart *hart, vaddr address,
                              MMUAccessType type, int mmu_idx, uint32_t index)
{
    CPUTLBDescFast *tlb = &CPU(hart)->neg.tlb.f[mmu_idx];
    CPUTLBEntry *entry = &tlb->table[address >> TARGET_PAGE_BITS &
                                     tlb->mask >> CPU_TLB_ENTRY_BITS];

    if (likely(entry->addr_idx[type] == (address & TARGET_PAGE_MASK))) {
        return address + entry->addend - (uintptr_t)hart->dram;
    }
    return locate_slowly(hart, address, type, mmu_idx, index);
}

static inline bool may_miss(HeSocHart *hart, uint64_t offset, int mmu_idx)
{
    return offset < HE_SOC_DRAM_SIZE && !(hart->ideal_modes & BIT(mmu_idx));
}

void HELPER(he_soc_load)(CPURISCVState *env, target_ulong address,
                         uint32_t mmu_idx, uint32_t index)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_LOAD, mmu_idx, index);

    if (may_miss(hart, offset, mmu_idx) && !l1_load_hits(&hart->l1, offset)) {
        l1_load_miss(&hart->l1, offset, cycle_of(hart, index));
    }
}

void HELPER(he_soc_store)(CPURISCVState *env, target_ulong address,
                          uint32_t mmu_idx, uint32_t index)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_STORE, mmu_idx, index);

    if (may_miss(hart, offset, mmu_idx) && !l1_store_hits(&hart->l1, offset)) {
        l1_store_miss(&hart->l1, offset, cycle_of(hart, index));
    }
}

void HELPER(he_soc_atomic)(CPURISCVState *env, target_ulong address,
                           uint32_t mmu_idx, uint32_t index, uint32_t size)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_STORE, mmu_idx, index);

    if (may_miss(hart, offset, mmu_idx)) {
        l1_atomic(&hart->l1, offset, size, cycle_of(hart, index));
    }
}

void HELPER(he_soc_fetch)(CPURISCVState *env, uint32_t line, uint32_t count)
{
    HeSocHart *hart = env_hart(env);
    uint64_t cycle = cycle_of(hart, 0);

    if (cycle >= hart->time.limit) {
        lockstep_wait(&hart->time, cycle);
    }
    l1_fetch(&hart->l1, line, count, cycle);
}

void HELPER(he_soc_flush_code)(CPURISCVState *env)
{
    l1_flush_code(&env_hart(env)->l1);
}

void HELPER(he_soc_commit)(CPURISCVState *env, uint32_t codes, uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    if (commits(hart, index)) {
        evu_signal(&hart->evu, codes, cycle_of(hart, index));
    }
}

void HELPER(he_soc_milestone)(CPURISCVState *env, uint32_t page_offset,
                              uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    if (commits(hart, index)) {
        evu_commit_pc(&hart->evu, (env->pc & TARGET_PAGE_MASK) | page_offset,
                      cycle_of(hart, index));
    }
}

static void translate(CPURISCVState *env, unsigned code, uint64_t address,
                      uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    if (env->priv != PRV_M && get_field(env->satp, SATP64_MODE)) {
        evu_translate(&hart->evu, code, address,
                      get_field(env->satp, SATP64_ASID), cycle_of(hart, index));
    }
}

void HELPER(he_soc_itlb)(CPURISCVState *env)
{
    translate(env, EVU_ITLB_MISS, env->pc, 0);
}

void HELPER(he_soc_dtlb)(CPURISCVState *env, target_ulong address,
                         uint32_t index)
{
    translate(env, EVU_DTLB_MISS, address, index);
}

void HELPER(he_soc_flush_tlbs)(CPURISCVState *env)
{
    evu_flush_tlbs(&env_hart(env)->evu);
}

void HELPER(he_soc_flush_page)(CPURISCVState *env, target_ulong address)
{
    evu_flush_page(&env_hart(env)->evu, address);
}
