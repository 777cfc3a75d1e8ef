/*
 * he-soc APMU: the processing element's instructions, decoded
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_APMU_PE_DECODE_H
#define HW_HE_SOC_APMU_PE_DECODE_H

/* Results for x0 go to this extra register, so that x0 needs no test. */
#define PE_REG_DISCARD 32

typedef enum PeOp {
    PE_LI,      /* lui, and auipc with its PC added in */
    PE_ADDI, PE_SLTI, PE_SLTIU, PE_XORI, PE_ORI, PE_ANDI,
    PE_SLLI, PE_SRLI, PE_SRAI,
    PE_ADD, PE_SUB, PE_SLT, PE_SLTU, PE_XOR, PE_OR, PE_AND,
    PE_SLL, PE_SRL, PE_SRA,
    PE_MUL, PE_MULH, PE_MULHSU, PE_MULHU, PE_DIV, PE_DIVU, PE_REM, PE_REMU,
    PE_JAL, PE_JALR,
    PE_BEQ, PE_BNE, PE_BLT, PE_BGE, PE_BLTU, PE_BGEU,
    PE_LB, PE_LH, PE_LW, PE_LBU, PE_LHU,
    PE_SB, PE_SH, PE_SW,
    PE_CNT_RD, PE_CNT_WR, PE_CNT_WFP, PE_CNT_WFO,
    PE_CNT_READ_SNAPSHOT, PE_CNT_SNAP,
    PE_FENCE,
    PE_READ_MCYCLE,
    PE_CSR,     /* imm is the whole instruction */
    PE_ECALL, PE_EBREAK, PE_MRET, PE_WFI,
    PE_CNT_BAD_READ, PE_CNT_BAD_WAIT, /* funct7 is above 1 */
    PE_CNT_ILLEGAL,
    PE_ILLEGAL, /* imm is the whole instruction */
    PE_FETCH_FAULT,
} PeOp;

typedef struct PeInsn {
    uint8_t op;
    uint8_t rd;
    uint8_t rs1;
    uint8_t rs2;
    uint8_t length;
    uint8_t fetch_cycles;   /* 0 if it came with the instruction before it */
    int32_t imm;            /* for jal and branches, the target */
} PeInsn;

/* Fills in all but fetch_cycles. A compressed instruction is bits 15:0. */
PeInsn apmu_pe_decode(uint32_t bits, uint32_t pc);

/* What @op is on a PE from before the snapshot instructions. */
static inline PeOp apmu_pe_without_snapshots(PeOp op)
{
    return op == PE_CNT_READ_SNAPSHOT || op == PE_CNT_BAD_READ ? PE_CNT_RD :
           op == PE_CNT_SNAP ? PE_CNT_ILLEGAL : op;
}

/* What @op is on a PE that has them, and so checks funct7. */
static inline PeOp apmu_pe_with_snapshots(PeOp op)
{
    return op == PE_CNT_BAD_READ || op == PE_CNT_BAD_WAIT ? PE_CNT_ILLEGAL : op;
}

#endif
