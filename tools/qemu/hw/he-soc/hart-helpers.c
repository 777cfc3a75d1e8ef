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
#include "target/riscv/internals.h"

#define HELPER_H "hw/he-soc/hart-helpers.h.inc"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define NOT_DRAM UINT64_MAX

/* The block ends short of an instruction that traps. */
static void cut_block(HeSocHart *hart, uint32_t index)
{
    hart->time.clock = hart_cycle(hart, index);
    hart->block_length = index;
}

static bool commits(HeSocHart *hart, uint32_t index)
{
    return index < hart->block_length;
}

static void access_device(HeSocHart *hart, bool write, uint32_t index)
{
    uint64_t arrival = bucket_admit(hart->l1.bucket, &hart->time, write,
                                    hart_cycle(hart, index)) +
                       REGISTER_LATENCY / 2;
    unsigned queued;

    lockstep_wait(&hart->time, arrival);
    queued = interconnect_queue_for_registers(hart->l1.interconnect, arrival);
    lockstep_wait(&hart->time, arrival + queued);
    lockstep_stall(&hart->time, queued + REGISTER_LATENCY);
    /* The time is right wherever we are in the block: no need to split it. */
    CPU(hart)->neg.can_do_io = true;
}

static uint64_t page_number(vaddr address)
{
    return address >> TARGET_PAGE_BITS & TLB_KEY_PAGE;
}

static void __attribute__((noinline))
translate_slowly(HeSocHart *hart, Tlb *tlb, uint64_t key, int mmu_idx,
                 uint32_t index)
{
    if (!tlb_lookup(tlb, key)) {
        evu_signal(&hart->evu,
                   BIT(tlb == &hart->itlb ? EVU_ITLB_MISS : EVU_DTLB_MISS),
                   hart_cycle(hart, index));
        hart_walk_pages(hart, tlb, key, !hart_is_ideal(hart, mmu_idx), index);
    }
}

static inline void translate(HeSocHart *hart, Tlb *tlb, vaddr address,
                             int mmu_idx, uint32_t index)
{
    uint64_t satp = hart->cpu.env.satp;
    uint64_t key = (satp & TLB_KEY_ASID) | page_number(address);

    if (mmu_idx != MMUIdx_M && satp & SATP64_MODE &&
        !tlb_follow_hint(tlb, key)) {
        translate_slowly(hart, tlb, key, mmu_idx, index);
    }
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
        access_device(hart, type == MMU_DATA_STORE, index);
        return NOT_DRAM;
    }
    return (uintptr_t)host - (uintptr_t)hart->dram;
}

/* Returns an offset from the start of DRAM, which may lie beyond its end. */
static inline uint64_t locate(HeSocHart *hart, vaddr address,
                              MMUAccessType type, int mmu_idx, uint32_t index)
{
    CPUTLBDescFast *tlb = &CPU(hart)->neg.tlb.f[mmu_idx];
    CPUTLBEntry *entry;

    translate(hart, &hart->dtlb, address, mmu_idx, index);
    entry = &tlb->table[address >> TARGET_PAGE_BITS &
                        tlb->mask >> CPU_TLB_ENTRY_BITS];
    if (likely(entry->addr_idx[type] == (address & TARGET_PAGE_MASK))) {
        return address + entry->addend - (uintptr_t)hart->dram;
    }
    return locate_slowly(hart, address, type, mmu_idx, index);
}

void HELPER(he_soc_load)(CPURISCVState *env, target_ulong address,
                         uint32_t mmu_idx, uint32_t index)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_LOAD, mmu_idx, index);

    if (hart_may_miss(hart, offset, mmu_idx) &&
        !l1_load_hits(&hart->l1, offset)) {
        l1_load_miss(&hart->l1, offset, hart_cycle(hart, index));
    }
}

void HELPER(he_soc_store)(CPURISCVState *env, target_ulong address,
                          uint32_t mmu_idx, uint32_t index)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_STORE, mmu_idx, index);

    if (hart_may_miss(hart, offset, mmu_idx) &&
        !l1_store_hits(&hart->l1, offset)) {
        l1_store_miss(&hart->l1, offset, hart_cycle(hart, index));
    }
}

void HELPER(he_soc_atomic)(CPURISCVState *env, target_ulong address,
                           uint32_t mmu_idx, uint32_t index, uint32_t size)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_STORE, mmu_idx, index);

    if (hart_may_miss(hart, offset, mmu_idx)) {
        l1_atomic(&hart->l1, TRANSFER_ATOMIC, offset, size,
                  hart_cycle(hart, index));
    }
}

void HELPER(he_soc_reserve)(CPURISCVState *env, target_ulong address,
                            uint32_t mmu_idx, uint32_t index, uint32_t size)
{
    HeSocHart *hart = env_hart(env);
    uint64_t offset = locate(hart, address, MMU_DATA_LOAD, mmu_idx, index);

    if (hart_may_miss(hart, offset, mmu_idx)) {
        l1_atomic(&hart->l1, TRANSFER_LOAD_RESERVED, offset, size,
                  hart_cycle(hart, index));
    }
}

void HELPER(he_soc_fetch)(CPURISCVState *env, uint32_t line, uint32_t count)
{
    HeSocHart *hart = env_hart(env);
    uint64_t cycle = hart_cycle(hart, 0);

    if (cycle >= hart->time.limit) {
        lockstep_wait(&hart->time, cycle);
    }
    if (hart->code_page != env->pc >> TARGET_PAGE_BITS) {
        hart->code_page = env->pc >> TARGET_PAGE_BITS;
        translate(hart, &hart->itlb, env->pc, env->priv, 0);
    }
    l1_fetch(&hart->l1, line, count, hart_cycle(hart, 0));
}

void HELPER(he_soc_flush_caches)(CPURISCVState *env, uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    l1_flush_code(&hart->l1);
    if (!hart_is_ideal(hart, env->priv)) {
        l1_flush_data(&hart->l1, hart_cycle(hart, index));
    }
}

void HELPER(he_soc_flush_tlbs)(CPURISCVState *env, target_ulong address,
                               target_ulong asid, uint64_t fields)
{
    uint64_t key = (asid << TLB_ASID_SHIFT & TLB_KEY_ASID) |
                   page_number(address);

    hart_drop_translations(env_hart(env), key, fields);
}

void HELPER(he_soc_commit)(CPURISCVState *env, uint32_t codes, uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    if (commits(hart, index)) {
        evu_signal(&hart->evu, codes, hart_cycle(hart, index));
    }
}

void HELPER(he_soc_milestone)(CPURISCVState *env, uint32_t page_offset,
                              uint32_t index)
{
    HeSocHart *hart = env_hart(env);

    if (commits(hart, index)) {
        evu_commit_pc(&hart->evu, (env->pc & TARGET_PAGE_MASK) | page_offset,
                      hart_cycle(hart, index));
    }
}
