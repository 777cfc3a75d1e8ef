// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds for every policy's code, sandboxed or not: it has no instruction
 * that would hang the PE (E10) or take it from the runtime, and every jump lands
 * on an instruction that was screened. Addresses are left to sandbox.c.
 */
#include "internal.h"

#define INSN_C_NOP	0x0001

static const char *screen_insn(const struct apmu_image *image, const struct apmu_insn *insn)
{
	if (insn->refusal)
		return insn->refusal;
	if (insn->rd == APMU_X_GP || insn->rd == APMU_X_TP)
		return "changes gp or tp, which belong to the runtime";
	if (insn->kind == APMU_INSN_EMIT && !image->header->record_size)
		return "emits a record, but the policy has no record_size";
	return NULL;
}

/* Sets bit n of @starts if an instruction starts 2n bytes into the code. */
static int screen_instructions(const struct apmu_image *image, unsigned long *starts, char *why)
{
	enum apmu_insn_kind last = APMU_INSN_COMPUTE;
	struct apmu_insn insn;

	for (u32 offset = 0; offset < image->header->code.size; offset += insn.size) {
		const char *refusal;

		insn = apmu_decode(image, offset);
		refusal = screen_insn(image, &insn);
		if (refusal)
			return apmu_refuse_insn(image, offset, refusal, why);
		if (insn.word != INSN_C_NOP)
			last = insn.kind;
		__set_bit(offset / 2, starts);
	}

	if (last != APMU_INSN_JUMP && last != APMU_INSN_RETURN && last != APMU_INSN_FAULT)
		return apmu_refuse(why, -ENOEXEC, "The code runs on past its end.");
	return 0;
}

static bool is_start(const struct apmu_image *image, const unsigned long *starts, u32 offset)
{
	return offset < image->header->code.size && !(offset % 2) && test_bit(offset / 2, starts);
}

static int screen_targets(const struct apmu_image *image, const unsigned long *starts, char *why)
{
	const struct apmu_image_header *header = image->header;
	struct apmu_insn insn;

	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		if (header->hooks[hook] &&
		    !is_start(image, starts, header->hooks[hook] - header->code.offset))
			return apmu_refuse(why, -ENOEXEC,
					   "The %s hook is not at an instruction of the policy.",
					   apmu_hook_name(hook));

	for (u32 offset = 0; offset < header->code.size; offset += insn.size) {
		insn = apmu_decode(image, offset);
		if ((insn.kind == APMU_INSN_BRANCH || insn.kind == APMU_INSN_JUMP) &&
		    !is_start(image, starts, offset + insn.immediate))
			return apmu_refuse_insn(image, offset,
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

	err = screen_instructions(image, starts, why) ?: screen_targets(image, starts, why);
	bitmap_free(starts);
	return err;
}
