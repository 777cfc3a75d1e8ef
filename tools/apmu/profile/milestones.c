// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "profile/milestones.h"
#include "profile/symbols.h"

#define ADVICE		"; choose a stretch of it with --from and --to"

#define REG_RA		1

/* Bits @high:@low of an instruction, moved to start at bit @to. */
#define BITS(insn, high, low, to)	(((insn) >> (low) & ((2U << ((high) - (low))) - 1)) << (to))
#define SIGN(insn, from, to)		(-BITS(insn, from, from, 0) << (to))

/**
 * enum kind - what an instruction means for finding the exits
 * @OTHER: nothing
 * @BRANCH: it may go to @offset
 * @JUMP: it goes to @offset
 * @JUMP_REGISTER: it goes to the address in @reg
 * @CALL: it comes back, with any register changed
 * @TABLE_ENTRY: it sets @reg as the last step of a switch statement does
 * @POINTER: it sets @reg as for calling a function
 */
enum kind { OTHER, BRANCH, JUMP, JUMP_REGISTER, CALL, TABLE_ENTRY, POINTER };

struct insn {
	enum kind kind;
	unsigned int reg;
	int32_t offset;
};

static struct insn decode_full(uint32_t i)
{
	unsigned int rd = BITS(i, 11, 7, 0), funct3 = BITS(i, 14, 12, 0);

	switch (i & 0x7f) {
	case 0x63:
		return (struct insn){ BRANCH, 0, SIGN(i, 31, 12) | BITS(i, 7, 7, 11) |
						 BITS(i, 30, 25, 5) | BITS(i, 11, 8, 1) };
	case 0x6f:	/* jal */
		return (struct insn){ rd ? CALL : JUMP, 0,
				      SIGN(i, 31, 20) | BITS(i, 19, 12, 12) | BITS(i, 20, 20, 11) |
				      BITS(i, 30, 21, 1) };
	case 0x67:	/* jalr */
		return (struct insn){ rd ? CALL : JUMP_REGISTER, BITS(i, 19, 15, 0), 0 };
	case 0x03:	/* lw, and the other loads */
		return (struct insn){ funct3 == 2 ? TABLE_ENTRY : POINTER, rd, 0 };
	case 0x33:	/* add, and the like */
		return (struct insn){ TABLE_ENTRY, rd, 0 };
	case 0x13:	/* addi, and the like */
	case 0x17:	/* auipc */
		return (struct insn){ POINTER, rd, 0 };
	default:
		return (struct insn){};
	}
}

static struct insn decode_compressed(uint32_t i)
{
	unsigned int rd = BITS(i, 11, 7, 0), short_rd = 8 + BITS(i, 4, 2, 0);
	bool bit12 = BITS(i, 12, 12, 0);

	switch (i & 0xe003) {
	case 0xc001:	/* c.beqz */
	case 0xe001:	/* c.bnez */
		return (struct insn){ BRANCH, 0,
				      SIGN(i, 12, 8) | BITS(i, 6, 5, 6) | BITS(i, 2, 2, 5) |
				      BITS(i, 11, 10, 3) | BITS(i, 4, 3, 1) };
	case 0xa001:	/* c.j */
		return (struct insn){ JUMP, 0,
				      SIGN(i, 12, 11) | BITS(i, 8, 8, 10) | BITS(i, 10, 9, 8) |
				      BITS(i, 6, 6, 7) | BITS(i, 7, 7, 6) | BITS(i, 2, 2, 5) |
				      BITS(i, 11, 11, 4) | BITS(i, 5, 3, 1) };
	case 0x4000:	/* c.lw */
		return (struct insn){ TABLE_ENTRY, short_rd, 0 };
	case 0x6000:	/* c.ld */
		return (struct insn){ POINTER, short_rd, 0 };
	case 0x6002:	/* c.ldsp */
		return (struct insn){ POINTER, rd, 0 };
	case 0x8002:	/* c.add, c.mv; c.jalr, c.jr */
		if (BITS(i, 6, 2, 0))
			return (struct insn){ bit12 ? TABLE_ENTRY : POINTER, rd, 0 };
		return (struct insn){ bit12 ? CALL : JUMP_REGISTER, rd, 0 };
	default:
		return (struct insn){};
	}
}

static unsigned int length_at(const struct place *place, uint64_t at)
{
	return place->code[at] % 4 == 3 ? 4 : 2;
}

static struct insn decode_at(const struct place *place, uint64_t at)
{
	unsigned int length = length_at(place, at);
	uint32_t bits = 0;

	if (length > place->size - at)
		return (struct insn){};
	memcpy(&bits, place->code + at, length);
	return length == 4 ? decode_full(bits) : decode_compressed(bits);
}

/* A milestone is hit whether a branch is taken or not, and whoever jumps there. */
static bool jumps_out(const struct place *function, const char *name, uint64_t at, struct insn insn)
{
	uint64_t target = at + insn.offset;

	if (!target)
		errx(EXIT_FAILURE, "%s+%#jx loops to its entry, which looks like a call" ADVICE,
		     name, (uintmax_t)at);
	if (target >= function->size && insn.kind == BRANCH)
		errx(EXIT_FAILURE, "%s+%#jx leaves it only if a condition holds" ADVICE, name,
		     (uintmax_t)at);
	return target >= function->size;
}

/*
 * "jr" ends both a switch statement's dispatch and a call through a pointer. If
 * we take one for the other, entries and exits do not pair up, which is reported.
 */
static unsigned int find_exits(const struct place *function, const char *name,
			       struct milestones *milestones, FILE *list)
{
	uint32_t table_entries = 0;
	unsigned int nr = 0;

	for (uint64_t at = 0; at < function->size; at += length_at(function, at)) {
		struct insn insn = decode_at(function, at);
		bool leaves = false;

		if (insn.kind == TABLE_ENTRY)
			table_entries |= 1U << insn.reg;
		else if (insn.kind == POINTER)
			table_entries &= ~(1U << insn.reg);
		else if (insn.kind == CALL)
			table_entries = 0;
		else if (insn.kind == JUMP_REGISTER)
			leaves = insn.reg == REG_RA || !(table_entries >> insn.reg & 1);
		else if (insn.kind != OTHER)
			leaves = jumps_out(function, name, at, insn);
		if (!leaves)
			continue;

		fprintf(list, "%s+%#jx", nr ? ", " : "", (uintmax_t)at);
		milestones->tail_calls |= insn.reg != REG_RA;
		if (++nr < APMU_MAX_MILESTONES)
			milestones->task.milestones[nr] = function->address + at;
	}
	return nr;
}

struct milestones cover_function(pid_t pid, const char *name)
{
	struct place function = find_place(pid, name);
	struct milestones milestones = {
		.task = { .tid = pid, .milestones = { function.address } },
		.file = function.file,
	};
	char offsets[APMU_TEXT_SIZE] = "";
	FILE *list = fmemopen(offsets, sizeof(offsets) - 1, "w");
	unsigned int nr_exits;

	if (!list)
		err(EXIT_FAILURE, "%s", name);
	if (!function.code || function.offset)
		errx(EXIT_FAILURE, "'%s' does not start a function of known size" ADVICE, name);

	nr_exits = find_exits(&function, name, &milestones, list);
	fclose(list);
	if (!nr_exits)
		errx(EXIT_FAILURE, "%s never returns" ADVICE, name);
	if (nr_exits >= APMU_MAX_MILESTONES)
		errx(EXIT_FAILURE, "%s has %u exits (%s), and %d milestones cover an entry and %d"
		     ADVICE, name, nr_exits, offsets, APMU_MAX_MILESTONES, APMU_MAX_MILESTONES - 1);

	milestones.task.nr_milestones = 1 + nr_exits;
	return milestones;
}

static struct place find_instruction(pid_t pid, const char *text)
{
	struct place place = find_place(pid, text);
	uint64_t at = place.code ? 0 : place.offset;

	while (at < place.offset)
		at += length_at(&place, at);
	if (at != place.offset || place.address % 2)
		errx(EXIT_FAILURE, "'%s' is in the middle of an instruction", text);
	return place;
}

struct milestones cover_region(pid_t pid, const char *from, const char *to)
{
	struct place first = find_instruction(pid, from), last = find_instruction(pid, to);

	if (first.address == last.address)
		usage_error("--from and --to are the same instruction");
	return (struct milestones){
		.task = {
			.tid = pid,
			.nr_milestones = 2,
			.milestones = { first.address, last.address },
		},
		.file = first.file,
	};
}
