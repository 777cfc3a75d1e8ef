/*
 * he-soc APMU tests: the encodings of the PE's instructions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PE_ENCODINGS_H
#define PE_ENCODINGS_H

/* Bits @high:@low of @value, moved to start at bit @to */
#define PUT(value, high, low, to) \
    (((uint32_t)(value) >> (low) & ((2u << ((high) - (low))) - 1)) << (to))

#define R_TYPE(opcode, funct3, funct7, rd, rs1, rs2) \
    ((funct7) << 25 | (rs2) << 20 | (rs1) << 15 | (funct3) << 12 | \
     (rd) << 7 | (opcode))
#define I_TYPE(opcode, funct3, rd, rs1, imm) \
    (PUT(imm, 11, 0, 20) | R_TYPE(opcode, funct3, 0, rd, rs1, 0))
#define S_TYPE(opcode, funct3, rs1, rs2, imm) \
    (PUT(imm, 11, 5, 25) | PUT(imm, 4, 0, 7) | \
     R_TYPE(opcode, funct3, 0, 0, rs1, rs2))

#define LUI(rd, value)          (PUT(value, 31, 12, 12) | (rd) << 7 | 0x37)
#define AUIPC(rd)               ((rd) << 7 | 0x17)
#define ADDI(rd, rs1, imm)      I_TYPE(0x13, 0, rd, rs1, imm)
#define ADD(rd, rs1, rs2)       R_TYPE(0x33, 0, 0, rd, rs1, rs2)
#define SUB(rd, rs1, rs2)       R_TYPE(0x33, 0, 0x20, rd, rs1, rs2)
#define MUL(rd, rs1, rs2)       R_TYPE(0x33, 0, 1, rd, rs1, rs2)
#define MULH(rd, rs1, rs2)      R_TYPE(0x33, 1, 1, rd, rs1, rs2)
#define DIV(rd, rs1, rs2)       R_TYPE(0x33, 4, 1, rd, rs1, rs2)
#define REM(rd, rs1, rs2)       R_TYPE(0x33, 6, 1, rd, rs1, rs2)
#define LOAD(funct3, rd, offset, rs1)   I_TYPE(0x03, funct3, rd, rs1, offset)
#define STORE(funct3, rs2, offset, rs1) S_TYPE(0x23, funct3, rs1, rs2, offset)
#define LW(rd, offset, rs1)     LOAD(2, rd, offset, rs1)
#define SB(rs2, offset, rs1)    STORE(0, rs2, offset, rs1)
#define SW(rs2, offset, rs1)    STORE(2, rs2, offset, rs1)

#define BRANCH(funct3, rs1, rs2, offset) \
    (PUT(offset, 12, 12, 31) | PUT(offset, 10, 5, 25) | PUT(offset, 4, 1, 8) | \
     PUT(offset, 11, 11, 7) | R_TYPE(0x63, funct3, 0, 0, rs1, rs2))
#define BEQ(rs1, rs2, offset)   BRANCH(0, rs1, rs2, offset)
#define BNE(rs1, rs2, offset)   BRANCH(1, rs1, rs2, offset)
#define JAL(rd, offset) \
    (PUT(offset, 20, 20, 31) | PUT(offset, 10, 1, 21) | \
     PUT(offset, 11, 11, 20) | PUT(offset, 19, 12, 12) | (rd) << 7 | 0x6f)
#define JALR(rd, offset, rs1)   I_TYPE(0x67, 0, rd, rs1, offset)

#define CSRRW(rd, csr, rs1)     I_TYPE(0x73, 1, rd, rs1, csr)
#define CSRRS(rd, csr, rs1)     I_TYPE(0x73, 2, rd, rs1, csr)
#define CSRRCI(rd, csr, imm)    I_TYPE(0x73, 7, rd, imm, csr)
#define CSRR(rd, csr)           CSRRS(rd, csr, 0)
#define CSRW(csr, rs1)          CSRRW(0, csr, rs1)

#define CNT_RD(rd, rs1, rs2)    R_TYPE(0x07, 0, 0, rd, rs1, rs2)
#define CNT_WR(rs2, imm, rs1)   S_TYPE(0x07, 1, rs1, rs2, imm)
#define CNT_WFP(rd, rs1, rs2)   R_TYPE(0x07, 2, 0, rd, rs1, rs2)
#define CNT_WFO(rd, rs1, rs2)   R_TYPE(0x07, 2, 1, rd, rs1, rs2)

#define NOP     ADDI(0, 0, 0)
#define SPIN    JAL(0, 0)
#define ECALL   0x00000073
#define EBREAK  0x00100073
#define MRET    0x30200073
#define WFI     0x10500073
#define FENCE_I 0x0000100f

/* Compressed. A branch's @rs1 is x8 to x15. */
#define C_NOP   0x0001
#define C_BRANCH(if_not_zero, rs1, offset) \
    (0xc001 | (if_not_zero) << 13 | ((rs1) - 8) << 7 | PUT(offset, 8, 8, 12) | \
     PUT(offset, 4, 3, 10) | PUT(offset, 7, 6, 5) | PUT(offset, 2, 1, 3) | \
     PUT(offset, 5, 5, 2))
#define C_JUMP(link, offset) \
    (((link) ? 0x2001 : 0xa001) | PUT(offset, 11, 11, 12) | \
     PUT(offset, 4, 4, 11) | PUT(offset, 9, 8, 9) | PUT(offset, 10, 10, 8) | \
     PUT(offset, 6, 6, 7) | PUT(offset, 7, 7, 6) | PUT(offset, 3, 1, 3) | \
     PUT(offset, 5, 5, 2))
#define C_JUMP_REGISTER(link, rs1) (0x8002 | (link) << 12 | (rs1) << 7)

#endif
