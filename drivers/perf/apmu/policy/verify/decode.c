// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decoding the PE's instructions: RV32IMC, and the counter instructions.
 *
 * A reserved encoding within an opcode that is allowed makes the PE trap. It is
 * decoded like its neighbours, which only assumes more than it does.
 */
#include "internal.h"

enum {
	OP_LOAD = 0x03,
	OP_COUNTER = 0x07,
	OP_FENCE = 0x0f,
	OP_IMM = 0x13,
	OP_AUIPC = 0x17,
	OP_STORE = 0x23,
	OP_REG = 0x33,
	OP_LUI = 0x37,
	OP_BRANCH = 0x63,
	OP_JALR = 0x67,
	OP_JAL = 0x6f,
	OP_SYSTEM = 0x73,
};

enum { COUNTER_READ, COUNTER_WRITE, COUNTER_WAIT, COUNTER_SNAP };

/* The funct7 that makes a read one of the snapshot. */
#define COUNTER_READ_SNAPSHOT	1

/* A compressed instruction's quadrant and funct3, in octal. */
enum {
	C_ADDI4SPN = 000,
	C_LW = 002,
	C_SW = 006,
	C_ADDI = 010,
	C_JAL,
	C_LI,
	C_LUI_ADDI16SP,
	C_ALU,
	C_J,
	C_BEQZ,
	C_BNEZ,
	C_SLLI = 020,
	C_LWSP = 022,
	C_JR_MV_ADD = 024,
	C_SWSP = 026,
};

#define INSN_C_RET	0x8082
#define INSN_C_EBREAK	0x9002
#define INSN_RET	0x00008067
#define INSN_WFI	0x10500073
#define INSN_EMIT	(APMU_SERVICE_EMIT << 20 | APMU_X_GP << 15 | APMU_X_RA << 7 | OP_JALR)
/* A csrr into any register of mcycle (0xb00), minstret (0xb02) or their high halves (+0x80). */
#define INSN_READ_CLOCK		0xb0002073
#define INSN_READ_CLOCK_MASK	0xf7dff07f

#define IS_UNKNOWN	"is not one that the PE has"
#define IS_SYSTEM	"is a system instruction: to give up, call apmu_abort()"
#define IS_INDIRECT	"jumps through a pointer: call the function directly"

/* Bits @high to @low of the variable "word", moved to start at bit @to. */
#define FIELD(high, low, to)	(((word & (U32_MAX >> (31 - (high)))) >> (low)) << (to))
/* Its bit @from, as the sign of a number whose top bit is @to. */
#define SIGN(from, to)		(-(word >> (from) & 1) << (to))

static struct apmu_insn insn_of(enum apmu_insn_kind kind, u8 rd, u8 rs1, u8 rs2, s32 immediate)
{
	return (struct apmu_insn){
		.kind = kind, .rd = rd, .rs1 = rs1, .rs2 = rs2, .immediate = immediate,
	};
}

static struct apmu_insn computes(u8 rd)
{
	return insn_of(APMU_INSN_COMPUTE, rd, 0, 0, 0);
}

static struct apmu_insn refused(const char *refusal)
{
	return (struct apmu_insn){ .refusal = refusal };
}

static struct apmu_insn decode_compressed(u32 word)
{
	u8 rd = FIELD(11, 7, 0), rs2 = FIELD(6, 2, 0);
	u8 high = 8 + FIELD(9, 7, 0), low = 8 + FIELD(4, 2, 0);
	s32 offset = FIELD(5, 5, 6) | FIELD(12, 10, 3) | FIELD(6, 6, 2);

	switch (FIELD(1, 0, 3) | FIELD(15, 13, 0)) {
	case C_ADDI4SPN:
		if (APMU_IS_FAULT_INSN(word))
			return insn_of(APMU_INSN_FAULT, 0, 0, 0, 0);
		return insn_of(APMU_INSN_ADD, low, APMU_X_SP, 0, FIELD(10, 7, 6) |
			       FIELD(12, 11, 4) | FIELD(5, 5, 3) | FIELD(6, 6, 2));
	case C_LW:
		return insn_of(APMU_INSN_LOAD, low, high, 0, offset);
	case C_SW:
		return insn_of(APMU_INSN_STORE, 0, high, low, offset);
	case C_ADDI:
		return insn_of(APMU_INSN_ADD, rd, rd, 0, SIGN(12, 5) | rs2);
	case C_JAL:
	case C_J:
		return insn_of(APMU_INSN_JUMP, FIELD(15, 15, 0) ? 0 : APMU_X_RA, 0, 0,
			       SIGN(12, 11) | FIELD(8, 8, 10) | FIELD(10, 9, 8) | FIELD(6, 6, 7) |
			       FIELD(7, 7, 6) | FIELD(2, 2, 5) | FIELD(11, 11, 4) | FIELD(5, 3, 1));
	case C_LUI_ADDI16SP:
		if (rd != APMU_X_SP)
			return computes(rd);
		return insn_of(APMU_INSN_ADD, rd, rd, 0, SIGN(12, 9) | FIELD(4, 3, 7) |
			       FIELD(5, 5, 6) | FIELD(2, 2, 5) | FIELD(6, 6, 4));
	case C_LI:
	case C_SLLI:
		return computes(rd);
	case C_ALU:
		return computes(high);
	case C_BEQZ:
	case C_BNEZ:
		return insn_of(APMU_INSN_BRANCH, 0, high, 0, SIGN(12, 8) | FIELD(6, 5, 6) |
			       FIELD(2, 2, 5) | FIELD(11, 10, 3) | FIELD(4, 3, 1));
	case C_LWSP:
		return insn_of(APMU_INSN_LOAD, rd, APMU_X_SP, 0,
			       FIELD(3, 2, 6) | FIELD(12, 12, 5) | FIELD(6, 4, 2));
	case C_SWSP:
		return insn_of(APMU_INSN_STORE, 0, APMU_X_SP, rs2,
			       FIELD(8, 7, 6) | FIELD(12, 9, 2));
	case C_JR_MV_ADD:
		if (rs2)
			return FIELD(12, 12, 0) ? computes(rd) :
						  insn_of(APMU_INSN_ADD, rd, rs2, 0, 0);
		if (word == INSN_C_RET)
			return insn_of(APMU_INSN_RETURN, 0, 0, 0, 0);
		return refused(word == INSN_C_EBREAK ? IS_SYSTEM : IS_INDIRECT);
	default:
		return refused(IS_UNKNOWN);
	}
}

static struct apmu_insn decode_full(u32 word)
{
	u8 rd = FIELD(11, 7, 0), rs1 = FIELD(19, 15, 0), rs2 = FIELD(24, 20, 0);
	s32 i_type = SIGN(31, 11) | FIELD(30, 20, 0), s_type = (i_type & ~31) | rd;
	u8 funct3 = FIELD(14, 12, 0), funct7 = FIELD(31, 25, 0);

	switch (FIELD(6, 0, 0)) {
	case OP_LUI:
		return computes(rd);
	case OP_IMM:
		return funct3 ? computes(rd) : insn_of(APMU_INSN_ADD, rd, rs1, 0, i_type);
	case OP_REG:
		if (funct7 == 1 && funct3 >= 4)
			return insn_of(APMU_INSN_DIVIDE, rd, 0, 0, 0);
		return computes(rd);
	case OP_LOAD:
		return insn_of(APMU_INSN_LOAD, rd, rs1, 0, i_type);
	case OP_STORE:
		return insn_of(APMU_INSN_STORE, 0, rs1, rs2, s_type);
	case OP_FENCE:
		/* The PE runs fence.i as a jump to the next instruction. */
		return insn_of(APMU_INSN_BRANCH, 0, 0, 0, 4);
	case OP_COUNTER:
		/* Revisions differ in what another funct7 does, so a policy may not use one. */
		if ((funct3 == COUNTER_READ && funct7 <= COUNTER_READ_SNAPSHOT) ||
		    (funct3 == COUNTER_SNAP && !funct7))
			return computes(rd);
		if (funct3 == COUNTER_WRITE)
			return insn_of(APMU_INSN_WRITE_COUNTER, 0, rs1, rs2, s_type);
		if (funct3 == COUNTER_WAIT)
			return refused("is a wait: use the activity hook");
		return refused(IS_UNKNOWN);
	case OP_BRANCH:
		return insn_of(APMU_INSN_BRANCH, 0, rs1, rs2,
			       SIGN(31, 12) | FIELD(7, 7, 11) | FIELD(30, 25, 5) | FIELD(11, 8, 1));
	case OP_JAL:
		return insn_of(APMU_INSN_JUMP, rd, 0, 0, SIGN(31, 20) | FIELD(19, 12, 12) |
			       FIELD(20, 20, 11) | FIELD(30, 21, 1));
	case OP_JALR:
		if (word == INSN_RET)
			return insn_of(APMU_INSN_RETURN, 0, 0, 0, 0);
		return word == INSN_EMIT ? insn_of(APMU_INSN_EMIT, rd, 0, 0, 0) :
					   refused(IS_INDIRECT);
	case OP_AUIPC:
		return refused("takes an address in the ISPM, which the PE cannot read");
	case OP_SYSTEM:
		if (word == INSN_WFI)
			return refused("is wfi, from which the PE would never wake");
		if ((word & INSN_READ_CLOCK_MASK) != INSN_READ_CLOCK)
			return refused(IS_SYSTEM);
		return computes(rd);
	default:
		return refused(IS_UNKNOWN);
	}
}

struct apmu_insn apmu_decode(const struct apmu_image *image, u32 offset)
{
	const u16 *half = image->code + offset;
	u32 word = half[0], size = 2;
	struct apmu_insn insn;

	if (FIELD(1, 0, 0) != 3) {
		insn = decode_compressed(word);
	} else if (offset + 4 > image->header->code.size) {
		insn = refused("is cut off by the end of the code");
	} else {
		word |= (u32)half[1] << 16;
		size = 4;
		insn = decode_full(word);
	}
	insn.word = word;
	insn.size = size;
	return insn;
}
