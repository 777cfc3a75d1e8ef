/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. On the host, the SDK stands in for the kernel's headers. */
#ifndef APMU_VERIFY_INTERNAL_H
#define APMU_VERIFY_INTERNAL_H

#ifdef __KERNEL__
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#endif

#include <apmu/context.h>
#include <apmu/sandbox.h>

#include "refuse.h"
#include "verify.h"

enum {
	APMU_X_ZERO, APMU_X_RA, APMU_X_SP, APMU_X_GP, APMU_X_TP,
	APMU_X_A0 = 10,
	APMU_X_COUNTERS = 23, APMU_X_START, APMU_X_END, APMU_X_DEADLINE, APMU_X_SCRATCH,
};

/**
 * enum apmu_insn_kind - what an instruction does, as far as that matters to safety
 * @APMU_INSN_COMPUTE: writes some value to rd
 * @APMU_INSN_ADD: rd = rs1 + immediate
 * @APMU_INSN_DIVIDE: as @APMU_INSN_COMPUTE, but slowly
 * @APMU_INSN_LOAD: loads rd from rs1 + immediate
 * @APMU_INSN_STORE: stores rs2 at rs1 + immediate
 * @APMU_INSN_WRITE_COUNTER: writes the counter rs1 + immediate
 * @APMU_INSN_BRANCH: compares rs1 with rs2, and may go to itself + immediate
 * @APMU_INSN_JUMP: goes to itself + immediate, and leaves the next address in rd
 * @APMU_INSN_RETURN: goes to ra
 * @APMU_INSN_EMIT: calls the runtime to emit a record
 * @APMU_INSN_FAULT: traps on purpose
 */
enum apmu_insn_kind {
	APMU_INSN_COMPUTE,
	APMU_INSN_ADD,
	APMU_INSN_DIVIDE,
	APMU_INSN_LOAD,
	APMU_INSN_STORE,
	APMU_INSN_WRITE_COUNTER,
	APMU_INSN_BRANCH,
	APMU_INSN_JUMP,
	APMU_INSN_RETURN,
	APMU_INSN_EMIT,
	APMU_INSN_FAULT,
};

/**
 * struct apmu_insn - a decoded instruction
 * @word: its encoding
 * @size: 2 or 4
 * @kind: an &enum apmu_insn_kind
 * @rd: the register that it writes, or 0
 * @rs1: see @kind
 * @rs2: see @kind
 * @immediate: see @kind
 * @refusal: why no policy may use it, or NULL
 */
struct apmu_insn {
	u32 word;
	u8 size;
	u8 kind;
	u8 rd, rs1, rs2;
	s32 immediate;
	const char *refusal;
};

/* @offset is even, and counts from the start of the code. */
struct apmu_insn apmu_decode(const struct apmu_image *image, u32 offset);
/* Say that the instruction at @offset breaks @rule, and return -ENOEXEC. */
int apmu_refuse_insn(const struct apmu_image *image, u32 offset, const char *rule, char *why);

bool apmu_is_name(const char name[APMU_NAME_SIZE]);
int apmu_screen_code(const struct apmu_image *image, char *why);
/* The code must have been screened. */
int apmu_verify_sandbox(const struct apmu_image *image, char *why);

#endif /* APMU_VERIFY_INTERNAL_H */
