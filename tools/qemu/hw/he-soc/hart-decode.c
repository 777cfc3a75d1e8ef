/*
 * he-soc: what the model needs to know about a hart's instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "evu.h"
#include "hart-decode.h"

#define REG_RA 1
#define REG_SP 2
#define REG_T0 5

#define INSN_SRET 0x10200073
#define INSN_MRET 0x30200073
#define FUNCT7_SFENCE_VMA 0x09
#define FUNCT5_LR 0x02

static InsnInfo plain(unsigned code)
{
    return (InsnInfo) { .codes = BIT(code) };
}

static InsnInfo load(unsigned base, int displacement)
{
    return (InsnInfo) { INSN_LOAD, BIT(EVU_LOAD), base, displacement };
}

static InsnInfo store(unsigned base, int displacement)
{
    return (InsnInfo) { INSN_STORE, BIT(EVU_STORE), base, displacement };
}

static InsnInfo jump(unsigned link, bool indirect)
{
    InsnInfo info = plain(EVU_BRANCH);

    if (link == REG_RA || link == REG_T0) {
        info.codes |= BIT(EVU_CALL);
    } else if (!link && indirect) {
        info.codes |= BIT(EVU_RETURN);
    }
    return info;
}

static InsnInfo decode_system(uint32_t insn, unsigned rs1)
{
    if (insn == INSN_SRET || insn == INSN_MRET) {
        return plain(EVU_EXCEPTION_RETURN);
    }
    if (insn >> 25 == FUNCT7_SFENCE_VMA && !extract32(insn, 7, 8)) {
        return (InsnInfo) { INSN_FLUSH_TLB, BIT(EVU_TLB_FLUSH), rs1,
                            .asid = extract32(insn, 20, 5) };
    }
    return (InsnInfo) {};
}

static InsnInfo decode_full(uint32_t insn)
{
    unsigned rd = extract32(insn, 7, 5), rs1 = extract32(insn, 15, 5);
    unsigned funct3 = extract32(insn, 12, 3);

    switch (insn & 0x7f) {
    case 0x03: case 0x07:
        return load(rs1, sextract32(insn, 20, 12));
    case 0x23: case 0x27:
        return store(rs1, sextract32(insn, 25, 7) * 32 + rd);
    case 0x2f:
        if (insn >> 27 == FUNCT5_LR) {
            return (InsnInfo) { INSN_LOAD_RESERVED, BIT(EVU_LOAD), rs1, 0,
                                1 << funct3 };
        }
        return (InsnInfo) { INSN_ATOMIC, BIT(EVU_STORE), rs1, 0, 1 << funct3 };
    case 0x13: case 0x17: case 0x1b: case 0x33: case 0x37: case 0x3b:
        return plain(EVU_INTEGER);
    case 0x43: case 0x47: case 0x4b: case 0x4f: case 0x53:
        return plain(EVU_FLOAT);
    case 0x63:
        return plain(EVU_BRANCH);
    case 0x67:
        return jump(rd, true);
    case 0x6f:
        return jump(rd, false);
    case 0x0f:
        return (InsnInfo) { funct3 == 1 ? INSN_FLUSH_CODE : INSN_PLAIN };
    case 0x73:
        return decode_system(insn, rs1);
    default:
        return (InsnInfo) {};
    }
}

static InsnInfo decode_quadrant_0(uint32_t insn, unsigned funct3)
{
    unsigned base = 8 + extract32(insn, 7, 3);
    int displacement = extract32(insn, 10, 3) << 3;

    if (!(funct3 & 3)) {
        return plain(EVU_INTEGER);
    }
    if ((funct3 & 3) == 2) {
        displacement |= extract32(insn, 6, 1) << 2 | extract32(insn, 5, 1) << 6;
    } else {
        displacement |= extract32(insn, 5, 2) << 6;
    }
    return (funct3 & 4 ? store : load)(base, displacement);
}

static InsnInfo decode_quadrant_2(uint32_t insn, unsigned funct3)
{
    unsigned bit12 = extract32(insn, 12, 1);

    switch (funct3) {
    case 1: case 3:
        return load(REG_SP, bit12 << 5 | extract32(insn, 5, 2) << 3 |
                    extract32(insn, 2, 3) << 6);
    case 2:
        return load(REG_SP, bit12 << 5 | extract32(insn, 4, 3) << 2 |
                    extract32(insn, 2, 2) << 6);
    case 5: case 7:
        return store(REG_SP, extract32(insn, 10, 3) << 3 |
                     extract32(insn, 7, 3) << 6);
    case 6:
        return store(REG_SP, extract32(insn, 9, 4) << 2 |
                     extract32(insn, 7, 2) << 6);
    case 4:
        if (extract32(insn, 2, 5)) {
            return plain(EVU_INTEGER);
        }
        /* c.jr and c.jalr, or else c.ebreak */
        return extract32(insn, 7, 5) ? jump(bit12 ? REG_RA : 0, true) :
                                       (InsnInfo) {};
    default:
        return plain(EVU_INTEGER);
    }
}

InsnInfo hart_decode(uint32_t insn)
{
    unsigned funct3 = extract32(insn, 13, 3);

    switch (insn & 3) {
    case 0:
        return decode_quadrant_0(insn, funct3);
    case 1:
        return plain(funct3 < 5 ? EVU_INTEGER : EVU_BRANCH);
    case 2:
        return decode_quadrant_2(insn, funct3);
    default:
        return decode_full(insn);
    }
}
