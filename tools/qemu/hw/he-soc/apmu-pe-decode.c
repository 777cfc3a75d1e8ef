/*
 * he-soc APMU: decoder for RV32IMC, Zicsr and the counter instructions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "apmu-pe-decode.h"

enum {
    OPC_LOAD = 0x03,
    OPC_COUNTER = 0x07,
    OPC_MISC_MEM = 0x0f,
    OPC_OP_IMM = 0x13,
    OPC_AUIPC = 0x17,
    OPC_STORE = 0x23,
    OPC_OP = 0x33,
    OPC_LUI = 0x37,
    OPC_BRANCH = 0x63,
    OPC_JALR = 0x67,
    OPC_JAL = 0x6f,
    OPC_SYSTEM = 0x73,
};

enum { REG_ZERO, REG_RA, REG_SP };

#define FUNCT7_MULDIV    0x01
#define FUNCT7_ALTERNATE 0x20

/* Instruction bits @high:@low, moved to start at bit @to. */
#define BITS(high, low, to) (extract32(bits, low, (high) - (low) + 1) << (to))
/* Instruction bit @from, extended upwards from bit @to. */
#define SIGN(from, to)      (-extract32(bits, from, 1) << (to))

static PeInsn make(PeOp op, unsigned rd, unsigned rs1, unsigned rs2,
                   uint32_t imm)
{
    return (PeInsn) { .op = op, .rd = rd, .rs1 = rs1, .rs2 = rs2, .imm = imm };
}

static PeInsn plain(PeOp op)
{
    return make(op, 0, 0, 0, 0);
}

static PeOp op_register(unsigned funct3, unsigned funct7)
{
    static const PeOp base[] = {
        PE_ADD, PE_SLL, PE_SLT, PE_SLTU, PE_XOR, PE_SRL, PE_OR, PE_AND,
    };

    switch (funct7) {
    case 0:
        return base[funct3];
    case FUNCT7_MULDIV:
        return PE_MUL + funct3;
    case FUNCT7_ALTERNATE:
        return funct3 == 0 ? PE_SUB : funct3 == 5 ? PE_SRA : PE_ILLEGAL;
    default:
        return PE_ILLEGAL;
    }
}

static PeOp op_immediate(unsigned funct3, unsigned funct7)
{
    static const PeOp base[] = {
        PE_ADDI, PE_SLLI, PE_SLTI, PE_SLTIU, PE_XORI, PE_SRLI, PE_ORI, PE_ANDI,
    };
    PeOp op = base[funct3];

    if (op == PE_SRLI && funct7 == FUNCT7_ALTERNATE) {
        return PE_SRAI;
    }
    return (op == PE_SLLI || op == PE_SRLI) && funct7 ? PE_ILLEGAL : op;
}

static PeOp op_counter(unsigned funct3, unsigned funct7)
{
    switch (funct3) {
    case 0:
        return funct7 > 1 ? PE_CNT_BAD_READ :
               funct7 ? PE_CNT_READ_SNAPSHOT : PE_CNT_RD;
    case 1:
        return PE_CNT_WR;
    case 2:
        return funct7 > 1 ? PE_CNT_BAD_WAIT : PE_CNT_WFP + funct7;
    case 3:
        return funct7 ? PE_CNT_ILLEGAL : PE_CNT_SNAP;
    default:
        return PE_CNT_ILLEGAL;
    }
}

static PeOp op_system(uint32_t bits, unsigned funct3)
{
    /* csrr rd, mcycle: what a program that keeps time spins on */
    if ((bits & 0xfffff07f) == 0xb0002073) {
        return PE_READ_MCYCLE;
    }
    switch (bits) {
    case 0x00000073:
        return PE_ECALL;
    case 0x00100073:
        return PE_EBREAK;
    case 0x30200073:
        return PE_MRET;
    case 0x10500073:
        return PE_WFI;
    default:
        return funct3 & 3 ? PE_CSR : PE_ILLEGAL;
    }
}

static PeInsn decode_full(uint32_t bits, uint32_t pc)
{
    static const PeOp loads[] = {
        PE_LB, PE_LH, PE_LW, PE_ILLEGAL, PE_LBU, PE_LHU, PE_ILLEGAL, PE_ILLEGAL,
    };
    static const PeOp branches[] = {
        PE_BEQ, PE_BNE, PE_ILLEGAL, PE_ILLEGAL,
        PE_BLT, PE_BGE, PE_BLTU, PE_BGEU,
    };
    unsigned rd = BITS(11, 7, 0), rs1 = BITS(19, 15, 0), rs2 = BITS(24, 20, 0);
    unsigned funct3 = BITS(14, 12, 0), funct7 = BITS(31, 25, 0);
    uint32_t imm_i = SIGN(31, 11) | BITS(30, 20, 0);
    uint32_t imm_s = SIGN(31, 11) | BITS(30, 25, 5) | BITS(11, 7, 0);
    PeOp op;

    switch (BITS(6, 0, 0)) {
    case OPC_LUI:
        return make(PE_LI, rd, 0, 0, BITS(31, 12, 12));
    case OPC_AUIPC:
        return make(PE_LI, rd, 0, 0, pc + BITS(31, 12, 12));
    case OPC_OP:
        return make(op_register(funct3, funct7), rd, rs1, rs2, 0);
    case OPC_OP_IMM:
        return make(op_immediate(funct3, funct7), rd, rs1, 0, imm_i);
    case OPC_LOAD:
        return make(loads[funct3], rd, rs1, 0, imm_i);
    case OPC_STORE:
        op = funct3 < 3 ? PE_SB + funct3 : PE_ILLEGAL;
        return make(op, 0, rs1, rs2, imm_s);
    case OPC_BRANCH:
        return make(branches[funct3], 0, rs1, rs2,
                    pc + (SIGN(31, 12) | BITS(7, 7, 11) | BITS(30, 25, 5) |
                          BITS(11, 8, 1)));
    case OPC_JAL:
        return make(PE_JAL, rd, 0, 0,
                    pc + (SIGN(31, 20) | BITS(19, 12, 12) | BITS(20, 20, 11) |
                          BITS(30, 21, 1)));
    case OPC_JALR:
        return make(funct3 ? PE_ILLEGAL : PE_JALR, rd, rs1, 0, imm_i);
    case OPC_MISC_MEM:
        /* Ibex runs fence.i as a jump to the next instruction. */
        return funct3 == 1 ? make(PE_JAL, 0, 0, 0, pc + 4) :
                             plain(funct3 ? PE_ILLEGAL : PE_FENCE);
    case OPC_COUNTER:
        op = op_counter(funct3, funct7);
        return op == PE_CNT_WR ? make(op, 0, rs1, rs2, imm_s) :
                                 make(op, rd, rs1, rs2, bits);
    case OPC_SYSTEM:
        return make(op_system(bits, funct3), rd, rs1, 0, bits);
    default:
        return plain(PE_ILLEGAL);
    }
}

static PeInsn decode_quadrant0(uint32_t bits)
{
    unsigned reg = 8 + BITS(4, 2, 0), base = 8 + BITS(9, 7, 0);
    uint32_t offset = BITS(5, 5, 6) | BITS(12, 10, 3) | BITS(6, 6, 2);
    uint32_t frame = BITS(10, 7, 6) | BITS(12, 11, 4) | BITS(5, 5, 3) |
                     BITS(6, 6, 2);

    switch (BITS(15, 13, 0)) {
    case 0:
        return make(frame ? PE_ADDI : PE_ILLEGAL, reg, REG_SP, 0, frame);
    case 2:
        return make(PE_LW, reg, base, 0, offset);
    case 6:
        return make(PE_SW, 0, base, reg, offset);
    default:
        return plain(PE_ILLEGAL);
    }
}

static PeInsn decode_compressed_alu(uint32_t bits, uint32_t imm)
{
    static const PeOp ops[] = { PE_SUB, PE_XOR, PE_OR, PE_AND };
    unsigned rd = 8 + BITS(9, 7, 0), kind = BITS(11, 10, 0);

    if (kind == 2) {
        return make(PE_ANDI, rd, rd, 0, imm);
    }
    if (BITS(12, 12, 0)) {
        return plain(PE_ILLEGAL);
    }
    if (kind == 3) {
        return make(ops[BITS(6, 5, 0)], rd, rd, 8 + BITS(4, 2, 0), 0);
    }
    return make(kind ? PE_SRAI : PE_SRLI, rd, rd, 0, imm);
}

static PeInsn decode_quadrant1(uint32_t bits, uint32_t pc)
{
    unsigned funct3 = BITS(15, 13, 0), rd = BITS(11, 7, 0);
    uint32_t imm = SIGN(12, 5) | BITS(6, 2, 0);

    switch (funct3) {
    case 0:
        return make(PE_ADDI, rd, rd, 0, imm);
    case 1:
    case 5:
        return make(PE_JAL, funct3 == 1 ? REG_RA : REG_ZERO, 0, 0,
                    pc + (SIGN(12, 11) | BITS(8, 8, 10) | BITS(10, 9, 8) |
                          BITS(6, 6, 7) | BITS(7, 7, 6) | BITS(2, 2, 5) |
                          BITS(11, 11, 4) | BITS(5, 3, 1)));
    case 2:
        return make(PE_LI, rd, 0, 0, imm);
    case 3:
        if (!imm) {
            return plain(PE_ILLEGAL);
        }
        if (rd != REG_SP) {
            return make(PE_LI, rd, 0, 0, imm << 12);
        }
        return make(PE_ADDI, rd, rd, 0,
                    SIGN(12, 9) | BITS(4, 3, 7) | BITS(5, 5, 6) |
                    BITS(2, 2, 5) | BITS(6, 6, 4));
    case 4:
        return decode_compressed_alu(bits, imm);
    default:
        return make(funct3 == 6 ? PE_BEQ : PE_BNE, 0, 8 + BITS(9, 7, 0), 0,
                    pc + (SIGN(12, 8) | BITS(6, 5, 6) | BITS(2, 2, 5) |
                          BITS(11, 10, 3) | BITS(4, 3, 1)));
    }
}

static PeInsn decode_quadrant2(uint32_t bits)
{
    unsigned rd = BITS(11, 7, 0), rs2 = BITS(6, 2, 0);
    bool bit12 = BITS(12, 12, 0);

    switch (BITS(15, 13, 0)) {
    case 0:
        return make(bit12 ? PE_ILLEGAL : PE_SLLI, rd, rd, 0, rs2);
    case 2:
        return make(rd ? PE_LW : PE_ILLEGAL, rd, REG_SP, 0,
                    BITS(3, 2, 6) | BITS(12, 12, 5) | BITS(6, 4, 2));
    case 4:
        if (rs2) {
            return make(PE_ADD, rd, bit12 ? rd : REG_ZERO, rs2, 0);
        }
        if (rd) {
            return make(PE_JALR, bit12 ? REG_RA : REG_ZERO, rd, 0, 0);
        }
        return plain(bit12 ? PE_EBREAK : PE_ILLEGAL);
    case 6:
        return make(PE_SW, 0, REG_SP, rs2, BITS(8, 7, 6) | BITS(12, 9, 2));
    default:
        return plain(PE_ILLEGAL);
    }
}

PeInsn apmu_pe_decode(uint32_t bits, uint32_t pc)
{
    unsigned quadrant = BITS(1, 0, 0);
    PeInsn insn = quadrant == 0 ? decode_quadrant0(bits) :
                  quadrant == 1 ? decode_quadrant1(bits, pc) :
                  quadrant == 2 ? decode_quadrant2(bits) :
                                  decode_full(bits, pc);

    insn.length = quadrant == 3 ? 4 : 2;
    if (insn.op == PE_ILLEGAL) {
        insn.imm = extract32(bits, 0, insn.length * 8);
    }
    if (insn.rd == REG_ZERO) {
        insn.rd = PE_REG_DISCARD;
    }
    return insn;
}
