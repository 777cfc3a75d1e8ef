/*
 * he-soc: what is added to a hart's translated code
 *
 * Every block advances the hart's clock and looks in the ITLB and the L1I, and
 * every access looks in the DTLB and the L1D. Code for the event unit goes only
 * into a separate variant of each block, which runs while a slot asks for it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "hart.h"
#include "accel/tcg/cpu-ops.h"
#include "exec/exec-all.h"
#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"
#include "hart-decode.h"

#define HELPER_H "hw/he-soc/hart-helpers.h.inc"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

/* Interrupts are taken, and instructions fetched, only between blocks. */
#define MAX_BLOCK_LENGTH 32

/*
 * A variant is the bitmap of event codes and, above it, ten bits of each
 * milestone. Blocks are shared between virtual addresses, so only the offset
 * in a page can be known here.
 */
#define MILESTONE_KEY_BITS 10
#define UNINSTRUMENTED_CODES \
    (BIT(0) | BIT(EVU_L1I_MISS) | BIT(EVU_L1D_MISS) | BIT(EVU_ITLB_MISS) | \
     BIT(EVU_DTLB_MISS) | BIT(EVU_EXCEPTION))

#define HART_OFFSET(field) \
    ((intptr_t)offsetof(HeSocHart, field) - offsetof(HeSocHart, cpu.env))

static const TCGCPUOps *riscv_ops;

static unsigned milestone_key(uint64_t pc)
{
    return extract64(pc, 1, MILESTONE_KEY_BITS);
}

static unsigned milestone_shift(unsigned milestone)
{
    return EVU_NUM_CODES + milestone * MILESTONE_KEY_BITS;
}

void hart_select_translations(HeSocHart *hart)
{
    uint64_t variant = extract32(hart->evu.codes & ~UNINSTRUMENTED_CODES, 0,
                                 EVU_NUM_CODES);

    if (variant & BIT(EVU_MILESTONE)) {
        for (unsigned m = 0; m < EVU_MILESTONES; m++) {
            variant = deposit64(variant, milestone_shift(m), MILESTONE_KEY_BITS,
                                milestone_key(hart->evu.milestones[m]));
        }
    }
    if (variant != hart->cpu.env.tb_variant) {
        hart->cpu.env.tb_variant = variant;
        cpu_interrupt(CPU(hart), CPU_INTERRUPT_EXITTB);
    }
}

static bool may_be_milestone(uint64_t variant, uint64_t pc)
{
    for (unsigned m = 0; m < EVU_MILESTONES; m++) {
        if (extract64(variant, milestone_shift(m), MILESTONE_KEY_BITS) ==
            milestone_key(pc)) {
            return variant & BIT(EVU_MILESTONE);
        }
    }
    return false;
}

static void gen_access(const InsnInfo *insn, TCGv base, TCGv_i32 mmu_idx,
                       TCGv_i32 index)
{
    TCGv address = tcg_temp_new();

    tcg_gen_addi_tl(address, base, insn->displacement);
    if (insn->effect == INSN_LOAD) {
        gen_helper_he_soc_load(tcg_env, address, mmu_idx, index);
    } else if (insn->effect == INSN_STORE) {
        gen_helper_he_soc_store(tcg_env, address, mmu_idx, index);
    } else if (insn->effect == INSN_LOAD_RESERVED) {
        gen_helper_he_soc_reserve(tcg_env, address, mmu_idx, index,
                                  tcg_constant_i32(insn->size));
    } else {
        gen_helper_he_soc_atomic(tcg_env, address, mmu_idx, index,
                                 tcg_constant_i32(insn->size));
    }
}

static TCGv register_value(const void *gpr, unsigned reg)
{
    return reg ? ((const TCGv *)gpr)[reg] : tcg_constant_tl(0);
}

static void gen_flush_tlbs(const InsnInfo *insn, const void *gpr)
{
    uint64_t fields = (insn->base ? TLB_KEY_PAGE : 0) |
                      (insn->asid ? TLB_KEY_ASID : 0);

    gen_helper_he_soc_flush_tlbs(tcg_env, register_value(gpr, insn->base),
                                 register_value(gpr, insn->asid),
                                 tcg_constant_i64(fields));
}

static void instrument_insn(DisasContextBase *db, uint32_t opcode, int mmu_idx,
                            const void *gpr)
{
    InsnInfo insn = hart_decode(opcode);
    uint64_t variant = db->tb->cs_base;
    TCGv_i32 index = tcg_constant_i32(db->num_insns - 1);

    switch (insn.effect) {
    case INSN_PLAIN:
        break;
    case INSN_FLUSH_CODE:
        gen_helper_he_soc_flush_caches(tcg_env, index);
        break;
    case INSN_FLUSH_TLB:
        gen_flush_tlbs(&insn, gpr);
        break;
    default:
        gen_access(&insn, register_value(gpr, insn.base),
                   tcg_constant_i32(mmu_idx), index);
    }

    if (variant & insn.codes) {
        gen_helper_he_soc_commit(tcg_env, tcg_constant_i32(insn.codes), index);
    }
    if (may_be_milestone(variant, db->pc_next)) {
        TCGv_i32 offset = tcg_constant_i32(db->pc_next & ~TARGET_PAGE_MASK);

        gen_helper_he_soc_milestone(tcg_env, offset, index);
    }
}

/* Not zero if the running hart's L1I holds all of the lines */
static TCGv_i64 gen_lines_held(const uint8_t *directory, unsigned count)
{
    TCGv_i64 held = tcg_temp_new_i64(), holders = tcg_temp_new_i64();

    tcg_gen_ld8u_i64(held, tcg_env, HART_OFFSET(l1.holds));
    for (unsigned i = 0; i < count; i++) {
        tcg_gen_ld8u_i64(holders, tcg_constant_ptr(directory), i);
        tcg_gen_and_i64(held, held, holders);
    }
    return held;
}

static uint32_t lines_to_fetch(HeSocHart *hart, uint64_t offset, uint32_t size)
{
    if (!hart_may_miss(hart, offset, cpu_mmu_index(CPU(hart), true))) {
        return 0;
    }
    return DIV_ROUND_UP(offset % L1_LINE_SIZE + size, L1_LINE_SIZE);
}

static void gen_block_start(HeSocHart *hart, const TranslationBlock *tb,
                            uint64_t offset)
{
    TCGv_i64 start = tcg_temp_new_i64(), end = tcg_temp_new_i64();
    TCGv_i64 limit = tcg_temp_new_i64(), zero = tcg_constant_i64(0);
    TCGv_i64 page = tcg_temp_new_i64(), code_page = tcg_temp_new_i64();
    TCGLabel *ready = gen_new_label();
    uint32_t in_page = MIN(tb->size, -(offset | TARGET_PAGE_MASK));
    uint32_t line = offset / L1_LINE_SIZE;
    uint32_t count = lines_to_fetch(hart, offset, in_page);

    tcg_gen_ld_i64(start, tcg_env, HART_OFFSET(time.clock));
    tcg_gen_addi_i64(end, start, tb->icount);
    tcg_gen_st_i64(end, tcg_env, HART_OFFSET(time.clock));
    tcg_gen_st_i32(tcg_constant_i32(tb->icount), tcg_env,
                   HART_OFFSET(block_length));

    tcg_gen_ld_i64(limit, tcg_env, HART_OFFSET(time.limit));
    tcg_gen_movcond_i64(TCG_COND_NE, limit,
                        gen_lines_held(hart->l1.directory->code + line, count),
                        zero, limit, zero);
    tcg_gen_ld_i64(page, tcg_env, offsetof(CPURISCVState, pc));
    tcg_gen_shri_i64(page, page, TARGET_PAGE_BITS);
    tcg_gen_ld_i64(code_page, tcg_env, HART_OFFSET(code_page));
    tcg_gen_movcond_i64(TCG_COND_EQ, limit, page, code_page, limit, zero);
    tcg_gen_brcond_i64(TCG_COND_LTU, start, limit, ready);
    gen_helper_he_soc_fetch(tcg_env, tcg_constant_i32(line),
                            tcg_constant_i32(count));
    gen_set_label(ready);

    /* An instruction can end in the next page, which is anywhere in DRAM. */
    if (in_page < tb->size) {
        offset += tb_page_addr1(tb) - tb_page_addr0(tb);
        count = lines_to_fetch(hart, offset, tb->size - in_page);
        gen_helper_he_soc_fetch(tcg_env,
                                tcg_constant_i32(offset / L1_LINE_SIZE),
                                tcg_constant_i32(count));
    }
}

static void translate_code(CPUState *cpu, TranslationBlock *tb, int *max_insns,
                           vaddr pc, void *host_pc)
{
    HeSocHart *hart = HE_SOC_HART(cpu);
    TCGOp *op;

    *max_insns = MIN(*max_insns, MAX_BLOCK_LENGTH);
    riscv_ops->translate_code(cpu, tb, max_insns, pc, host_pc);

    /* Only now is the block's extent known. */
    QTAILQ_FOREACH(op, &tcg_ctx->ops, link) {
        if (op->opc == INDEX_op_insn_start) {
            break;
        }
    }
    tcg_ctx->emit_before_op = op;
    gen_block_start(hart, tb, (uintptr_t)host_pc - (uintptr_t)hart->dram);
    tcg_ctx->emit_before_op = NULL;
}

/* A trap takes a cycle, so that two in a row are two events. */
static void count_trap(CPUState *cpu, uint64_t from_mode)
{
    HeSocHart *hart = HE_SOC_HART(cpu);
    const uint64_t *mode = hart->evu.mode;

    hart->evu.mode = mode ? &from_mode : NULL;
    evu_signal(&hart->evu, BIT(EVU_EXCEPTION), hart->time.clock);
    hart->evu.mode = mode;
    lockstep_stall(&hart->time, 1);
}

static void take_exception(CPUState *cpu)
{
    HeSocHart *hart = HE_SOC_HART(cpu);
    uint64_t from_mode = hart->cpu.env.priv;

    riscv_ops->do_interrupt(cpu);
    count_trap(cpu, from_mode);
    /* A hart that traps at its trap vector starts no block in which to wait. */
    if (hart->time.clock >= hart->time.limit + LOCKSTEP_LEAD) {
        bql_unlock();
        lockstep_wait(&hart->time, hart->time.clock);
        bql_lock();
    }
}

static bool take_interrupt(CPUState *cpu, int request)
{
    uint64_t from_mode = HE_SOC_HART(cpu)->cpu.env.priv;
    bool taken = riscv_ops->cpu_exec_interrupt(cpu, request);

    if (taken) {
        count_trap(cpu, from_mode);
    }
    return taken;
}

void hart_instrument(HeSocHart *hart)
{
    static TCGCPUOps ops;
    CPUClass *cc = CPU_GET_CLASS(hart);

    riscv_ops = cc->tcg_ops;
    ops = *riscv_ops;
    ops.translate_code = translate_code;
    ops.do_interrupt = take_exception;
    ops.cpu_exec_interrupt = take_interrupt;
    cc->tcg_ops = &ops;
    RISCV_CPU_GET_CLASS(hart)->instrument_insn = instrument_insn;
}
