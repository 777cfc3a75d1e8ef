/*
 * he-soc APMU tests: just enough of an assembler for the PE
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PE_ASSEMBLER_H
#define PE_ASSEMBLER_H

#include "qemu/bswap.h"
#include "pe-encodings.h"

/* Two instructions, of which the first is the low half */
#define PAIR(first, second) ((uint64_t)(second) << 32 | (first))
#define LI(rd, value)       PAIR(LUI(rd, (value) + 0x800), ADDI(rd, rd, value))

/* What fits the smaller ISPM behind E8's dummy word */
#define PROGRAM_SIZE 4092

typedef struct Program {
    uint32_t at;
    uint8_t bytes[PROGRAM_SIZE];
} Program;

static inline void emit_list(Program *p, const uint64_t *insns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned length = insns[i] >> 32 ? 8 : insns[i] % 4 == 3 ? 4 : 2;

        g_assert_cmpuint(p->at + length, <=, PROGRAM_SIZE);
        stn_le_p(&p->bytes[p->at], length, insns[i]);
        p->at += length;
    }
}

#define EMIT(p, ...) do { \
    const uint64_t insns_[] = { __VA_ARGS__ }; \
    emit_list(p, insns_, ARRAY_SIZE(insns_)); \
} while (0)

#endif
