/*
 * he-soc: what the model needs to know about a hart's instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_HART_DECODE_H
#define HW_HE_SOC_HART_DECODE_H

typedef enum InsnEffect {
    INSN_PLAIN,
    INSN_LOAD,
    INSN_STORE,
    INSN_LOAD_RESERVED,
    INSN_ATOMIC,
    INSN_FLUSH_CODE,
    INSN_FLUSH_TLB,
} InsnEffect;

/**
 * InsnInfo:
 * @codes: the EVU events of its commit, as a bitmap
 * @base: the register that holds its address, if it has one
 * @displacement: what it adds to that register
 * @size: an atomic's, in bytes
 * @asid: the register that holds a TLB flush's address space, if it has one
 */
typedef struct InsnInfo {
    InsnEffect effect;
    uint32_t codes;
    unsigned base;
    int displacement;
    unsigned size;
    unsigned asid;
} InsnInfo;

InsnInfo hart_decode(uint32_t insn);

#endif
