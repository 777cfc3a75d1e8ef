// SPDX-License-Identifier: GPL-2.0-only
/* Random programs that come close to the sandbox's rules, from either side. */
#include <string.h>

#include "soundness.h"

#define MOST_STEPS	24
#define RET		JALR(0, 0, RA)
#define C_ADD(rd, rs2)	(0x9002 | (rd) << 7 | (rs2) << 2)
#define SLL(rd, rs1, rs2) R_TYPE(0x33, 1, 0, rd, rs1, rs2)

enum { BLT = 4, BGE, BLTU, BGEU };
enum { FAULT_AT = 0, TIME_FAULT_AT = 2, FIRST_STEP_AT = 4 };

void append(struct code *code, uint32_t insn)
{
	uint32_t size = insn % 4 == 3 ? 4 : 2;

	memcpy(code->bytes + code->size, &insn, size);
	code->size += size;
}

/* Few registers, so that what one step proves, another uses or spoils. */
static uint32_t any_register(void)
{
	return random() % 40 ? ONE_OF(8, 8, 9, 9, A0, A0, 15, SP, S11) : random() % 32;
}

static int32_t any_displacement(void)
{
	return random() % 8 ? ONE_OF(0, 0, 4, 1024, 2040, 2043, 2044) :
			      ONE_OF(-2048, -36, -32, -4, -1, 2045, 2047);
}

static void branch_to(struct code *code, uint32_t test, uint32_t rs1, uint32_t rs2, uint32_t to)
{
	append(code, BRANCH(test, rs1, rs2, to - code->size));
}

static void access_memory(struct code *code, uint32_t base)
{
	uint32_t width = random() % 3, reg = any_register();
	int32_t offset = any_displacement();

	append(code,
	       random() % 2 ? LOAD(width, reg, offset, base) : STORE(width, reg, offset, base));
}

static void check_time(struct code *code)
{
	append(code, CSRR(S11, CSR_MCYCLE));
	append(code, C_ADD(S11, S10));
	branch_to(code, BGE, S11, 0, TIME_FAULT_AT);
}

static void set_register(struct code *code, uint32_t reg)
{
	int32_t bytes = ONE_OF(0, 0, 1, -1, 4, -4, 31, 33, 2047, -2048);
	uint32_t from = ONE_OF(0, S8, S9, reg, reg, any_register());

	append(code, ADDI(reg, from, bytes));
}

static void use_checked_address(struct code *code, uint32_t reg)
{
	if (random() % 2)
		append(code, random() % 2 ? ADDI(reg, S8, 0) : ADDI(reg, S9, -1));
	branch_to(code, BLTU, reg, S8, FAULT_AT);
	branch_to(code, BGEU, reg, S9, FAULT_AT);
	if (random() % 4 == 0)
		set_register(code, reg);
	access_memory(code, reg);
}

static void use_checked_counter(struct code *code, uint32_t reg)
{
	int32_t counter = random() % 70, offset = random() % 16 == 0;

	append(code, ADDI(reg, 0, counter));
	append(code, SLL(S11, S7, reg));
	branch_to(code, BLT, S11, 0, FAULT_AT);
	if (random() % 8 == 0)
		set_register(code, reg);
	append(code, CNT_WR(A0, offset, reg));
}

/* The callee lies in line, behind a jump. */
static void call_function(struct code *code, uint32_t reg)
{
	int32_t slot = -4 * (random() % (APMU_SANDBOX_SLOTS + 1) + 1);

	append(code, SW(RA, slot, S8));
	append(code, JAL(RA, 8));
	append(code, JAL(0, 12));
	set_register(code, reg);
	append(code, RET);
	append(code, LW(RA, slot, S8));
}

static void add_step(struct code *code, uint32_t earlier)
{
	uint32_t reg = any_register(), other = any_register(), test = ONE_OF(0, 1, BLT, BGEU);

	switch (random() % 16) {
	case 0 ... 3:
		use_checked_address(code, reg);
		break;
	case 4:
		access_memory(code, ONE_OF(TP, TP, SP, A0, reg));
		break;
	case 5 ... 6:
		set_register(code, reg);
		break;
	case 7:
		use_checked_counter(code, reg);
		break;
	case 8 ... 9:
		if (random() % 8)
			check_time(code);
		branch_to(code, test, reg, other, earlier);
		break;
	case 10:
		/* Perhaps into the middle of a check. */
		branch_to(code, test, reg, other, code->size + 4 * (random() % 4 + 1));
		break;
	case 11:
		call_function(code, reg);
		break;
	case 12:
		append(code, SW(RA, -4, S8));
		append(code, JALR(RA, 0, GP));
		append(code, LW(RA, -4, S8));
		break;
	case 13:
		for (int left = random() % 16 ? 1 : random() % 20 + 40; left; left--)
			append(code, DIV(reg, S8, S9));
		break;
	default:
		append(code, random() % 4 ? (uint16_t)random() : random() << 1 | 3);
	}
}

void generate(struct code *code)
{
	uint32_t starts[MOST_STEPS];

	code->size = 0;
	code->entry = FIRST_STEP_AT;
	append(code, APMU_FAULT_INSN(APMU_FAULT_ADDRESS));
	append(code, APMU_FAULT_INSN(APMU_FAULT_TIME));
	for (int step = 0, steps = random() % (random() % 4 ? 6 : MOST_STEPS) + 1; step < steps &&
	     code->size < MOST_CODE / 2; step++) {
		starts[step] = code->size;
		add_step(code, starts[random() % (step + 1)]);
	}
	append(code, RET);
	if (code->size % 4)
		append(code, C_NOP);
}

void mutate(struct code *code)
{
	uint8_t *at = code->bytes + random() % (code->size / 2 - 1) * 2;
	const uint8_t *other = code->bytes + random() % (code->size / 2 - 1) * 2;
	uint32_t word, shift = ONE_OF(7, 15, 20);

	memcpy(&word, at, sizeof(word));
	switch (random() % 4) {
	case 0:
		word ^= 1U << random() % 32;
		break;
	case 1:
		word = word % 4 == 3 ? NOP : word >> 16 << 16 | C_NOP;
		break;
	case 2:
		word = (word & ~(31 << shift)) | any_register() << shift;
		break;
	default:
		memcpy(&word, other, sizeof(word));
	}
	memcpy(at, &word, sizeof(word));
}
