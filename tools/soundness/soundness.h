/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOUNDNESS_H
#define SOUNDNESS_H

#include <stdint.h>
#include <stdlib.h>

#include <apmu/sandbox.h>

#include "pe-encodings.h"

#define MOST_CODE	4096
#define CSR_MCYCLE	0xb00

enum { RA = 1, SP, GP, TP, A0 = 10, S7 = 23, S8, S9, S10, S11 };

/* Instructions, and the offset among them of a hook. */
struct code {
	uint32_t size, entry;
	uint8_t bytes[MOST_CODE];
};

#define ONE_OF(...) ({							\
	const int32_t all_[] = { __VA_ARGS__ };				\
	all_[random() % (sizeof(all_) / sizeof(int32_t))];		\
})

/* programs.c */
void append(struct code *code, uint32_t insn);
void generate(struct code *code);
void mutate(struct code *code);

/* machine.c */
enum ending { RETURNED, OUT_OF_TIME, TRAPPED, NR_ENDINGS };

void machine_start(const char *qemu);
/* Calls the hook as the runtime would. Returns how it left its sandbox, or NULL. */
const char *machine_run(const struct code *code, enum ending *ending);

#endif
