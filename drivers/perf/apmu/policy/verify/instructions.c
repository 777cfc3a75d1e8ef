// SPDX-License-Identifier: GPL-2.0-only
/*
 * Screening a policy's code for instructions that would hang the PE (E10) or
 * take it from the runtime. Every jump must land on an instruction that was
 * screened. This catches mistakes: it does not follow addresses, so a stray
 * load, store or return gets through.
 */
#include <linux/bitmap.h>
#include <linux/errno.h>
#include <linux/gfp.h>

#include <apmu/context.h>

#include "verify.h"
#include "refuse.h"

enum { REG_ZERO, REG_RA, REG_SP, REG_GP, REG_TP };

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

enum { COUNTER_READ, COUNTER_WRITE, COUNTER_WAIT };

/* A compressed instruction's quadrant and funct3. */
enum {
	C_ADDI4SPN = 000,
	C_LW = 002,
	C_SW = 006,
	C_ADDI = 010,
	C_JAL,
	C_LI,
	C_LUI,
	C_ALU,
	C_J,
	C_BEQZ,
	C_BNEZ,
	C_SLLI = 020,
	C_LWSP = 022,
	C_JR_MV_ADD = 024,
	C_SWSP = 026,
};

#define INSN_C_UNIMP	0x0000
#define INSN_C_NOP	0x0001
#define INSN_C_RET	0x8082
#define INSN_C_EBREAK	0x9002
#define INSN_RET	0x00008067
#define INSN_WFI	0x10500073
#define INSN_EMIT	(APMU_SERVICE_EMIT << 20 | REG_GP << 15 | REG_RA << 7 | OP_JALR)
/* A csrr into any register of mcycle (0xb00), minstret (0xb02) or their high halves (+0x80). */
#define INSN_READ_CLOCK		0xb0002073
#define INSN_READ_CLOCK_MASK	0xf7dff07f

#define IS_UNKNOWN	"is not one that the PE has"
#define IS_SYSTEM	"is a system instruction, which a policy may not use"
#define IS_INDIRECT	"jumps through a pointer, which a policy may not do"

/**
 * struct insn - what matters about one instruction
 * @size: 2 or 4
 * @refusal: why it is not allowed, or NULL
 * @rd: the register that it writes, where that could be gp or tp
 * @jumps: it may go to @displacement from itself
 * @displacement: see @jumps
 * @leaves: it never goes straight on to the next instruction
 * @is_padding: it is a NOP
 * @emits: it calls the runtime to emit a record
 */
struct insn {
	unsigned int size;
	const char *refusal;
	unsigned int rd;
	bool jumps;
	s32 displacement;
	bool leaves;
	bool is_padding;
	bool emits;
};

static u32 bits(u32 word, unsigned int high, unsigned int low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

static void set_jump(struct insn *insn, u32 displacement, unsigned int sign_bit, bool always)
{
	insn->jumps = true;
	insn->displacement = sign_extend32(displacement, sign_bit);
	insn->leaves = always;
}

static void decode_compressed(struct insn *insn, u32 word)
{
	insn->is_padding = word == INSN_C_NOP;
	insn->leaves = word == INSN_C_UNIMP || word == INSN_C_RET;

	switch (bits(word, 1, 0) << 3 | bits(word, 15, 13)) {
	case C_ADDI4SPN:
	case C_LW:
	case C_SW:
	case C_ALU:
	case C_SWSP:
		break;
	case C_ADDI:
	case C_LI:
	case C_LUI:
	case C_SLLI:
	case C_LWSP:
		insn->rd = bits(word, 11, 7);
		break;
	case C_JAL:
	case C_J:
		set_jump(insn, bits(word, 12, 12) << 11 | bits(word, 8, 8) << 10 |
			 bits(word, 10, 9) << 8 | bits(word, 6, 6) << 7 | bits(word, 7, 7) << 6 |
			 bits(word, 2, 2) << 5 | bits(word, 11, 11) << 4 | bits(word, 5, 3) << 1,
			 11, true);
		break;
	case C_BEQZ:
	case C_BNEZ:
		set_jump(insn, bits(word, 12, 12) << 8 | bits(word, 6, 5) << 6 |
			 bits(word, 2, 2) << 5 | bits(word, 11, 10) << 3 | bits(word, 4, 3) << 1,
			 8, false);
		break;
	case C_JR_MV_ADD:
		if (bits(word, 6, 2))
			insn->rd = bits(word, 11, 7);
		else if (word != INSN_C_RET)
			insn->refusal = word == INSN_C_EBREAK ? IS_SYSTEM : IS_INDIRECT;
		break;
	default:
		insn->refusal = IS_UNKNOWN;
	}
}

static void decode_counter(struct insn *insn, u32 word)
{
	switch (bits(word, 14, 12)) {
	case COUNTER_READ:
		break;
	case COUNTER_WRITE:
		insn->rd = REG_ZERO;
		break;
	case COUNTER_WAIT:
		insn->refusal = "is a wait, and only the runtime may wait: use the activity hook";
		break;
	default:
		insn->refusal = IS_UNKNOWN;
	}
}

static void decode_full(struct insn *insn, u32 word)
{
	insn->rd = bits(word, 11, 7);

	switch (bits(word, 6, 0)) {
	case OP_LOAD:
	case OP_IMM:
	case OP_REG:
	case OP_LUI:
		break;
	case OP_STORE:
	case OP_FENCE:
		insn->rd = REG_ZERO;
		break;
	case OP_COUNTER:
		decode_counter(insn, word);
		break;
	case OP_BRANCH:
		insn->rd = REG_ZERO;
		set_jump(insn, bits(word, 31, 31) << 12 | bits(word, 7, 7) << 11 |
			 bits(word, 30, 25) << 5 | bits(word, 11, 8) << 1, 12, false);
		break;
	case OP_JAL:
		set_jump(insn, bits(word, 31, 31) << 20 | bits(word, 19, 12) << 12 |
			 bits(word, 20, 20) << 11 | bits(word, 30, 21) << 1, 20, true);
		break;
	case OP_JALR:
		insn->leaves = word == INSN_RET;
		insn->emits = word == INSN_EMIT;
		if (!insn->leaves && !insn->emits)
			insn->refusal = IS_INDIRECT;
		break;
	case OP_AUIPC:
		insn->refusal = "takes an address in the ISPM, which the PE cannot read";
		break;
	case OP_SYSTEM:
		if (word == INSN_WFI)
			insn->refusal = "is wfi, from which the PE would never wake";
		else if ((word & INSN_READ_CLOCK_MASK) != INSN_READ_CLOCK)
			insn->refusal = IS_SYSTEM;
		break;
	default:
		insn->refusal = IS_UNKNOWN;
	}
}

/* Decode the instruction at @offset in the code. */
static struct insn decode(const struct apmu_image *image, u32 offset)
{
	const u16 *half = image->code + offset;
	struct insn insn = { .size = bits(half[0], 1, 0) == 3 ? 4 : 2 };

	if (offset + insn.size > image->header->code.size)
		insn.refusal = "is cut off by the end of the code";
	else if (insn.size == 2)
		decode_compressed(&insn, half[0]);
	else
		decode_full(&insn, half[0] | (u32)half[1] << 16);

	if (insn.refusal)
		return insn;

	if (insn.rd == REG_GP || insn.rd == REG_TP)
		insn.refusal = "changes gp or tp, which belong to the runtime";
	else if (insn.emits && !image->header->record_size)
		insn.refusal = "emits a record, but the policy has no record_size";
	return insn;
}

static int refuse_insn(const struct apmu_image *image, u32 offset, const char *refusal, char *why)
{
	return apmu_refuse(why, -ENOEXEC, "The instruction at %#x %s.",
			   image->header->code.offset + offset, refusal);
}

/* Sets bit n of @starts if an instruction starts 2n bytes into the code. */
static int check_instructions(const struct apmu_image *image, unsigned long *starts, char *why)
{
	bool leaves = false;
	struct insn insn;

	for (u32 offset = 0; offset < image->header->code.size; offset += insn.size) {
		insn = decode(image, offset);
		if (insn.refusal)
			return refuse_insn(image, offset, insn.refusal, why);
		if (!insn.is_padding)
			leaves = insn.leaves;
		__set_bit(offset / 2, starts);
	}

	if (!leaves)
		return apmu_refuse(why, -ENOEXEC, "The code runs on past its end.");
	return 0;
}

static bool is_start(const struct apmu_image *image, const unsigned long *starts, u32 offset)
{
	return offset < image->header->code.size && !(offset % 2) && test_bit(offset / 2, starts);
}

static int check_targets(const struct apmu_image *image, const unsigned long *starts, char *why)
{
	const struct apmu_image_header *header = image->header;
	struct insn insn;

	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		if (header->hooks[hook] &&
		    !is_start(image, starts, header->hooks[hook] - header->code.offset))
			return apmu_refuse(why, -ENOEXEC,
					   "The %s hook is not at an instruction of the policy.",
					   apmu_hook_name(hook));

	for (u32 offset = 0; offset < header->code.size; offset += insn.size) {
		insn = decode(image, offset);
		if (insn.jumps && !is_start(image, starts, offset + insn.displacement))
			return refuse_insn(image, offset,
					   "jumps to where there is no instruction of the policy",
					   why);
	}
	return 0;
}

int apmu_screen_code(const struct apmu_image *image, char *why)
{
	unsigned long *starts = bitmap_zalloc(image->header->code.size / 2, GFP_KERNEL);
	int err;

	if (!starts)
		return -ENOMEM;

	err = check_instructions(image, starts, why) ?: check_targets(image, starts, why);
	bitmap_free(starts);
	return err;
}
