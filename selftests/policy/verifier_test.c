// SPDX-License-Identifier: GPL-2.0-only
/* For each rule of the verifier: code that keeps it, and the least change that breaks it. */
#include <apmu/sandbox.h>

#include "policy_test.h"

/* Here that is an instruction. */
#undef LOAD
#include "../../tools/qemu/tests/qtest/he-soc/pe-encodings.h"

enum { RA = 1, SP, GP, TP, S0 = 8, A0 = 10, A1, A2, S7 = 23, S8, S9, S10, S11 };
enum { BLT = 4, BGE, BLTU, BGEU };

/* Every entry is one word. A check's branch goes to the fault that is @n words on. */
#define FAULT			(C_NOP << 16 | APMU_FAULT_INSN(APMU_FAULT_ABORT))
#define RET			JALR(0, 0, RA)
#define EMIT			JALR(RA, 0, GP)
#define ABOVE(reg, n)		BRANCH(BLTU, reg, S8, 4 * (n))
#define BELOW(reg, n)		BRANCH(BGEU, reg, S9, 4 * (n))
#define SHIFT(reg)		R_TYPE(0x33, 1, 0, S11, S7, reg)
#define FOREIGN_IF(n)		BRANCH(BLT, S11, 0, 4 * (n))
/* A check of the time is a csrr and these two, since its c.add is half a word. */
#define LATE(n)			BRANCH(BGE, S11, 0, 4 * (n) - 2)
#define ADD_DEADLINE(reg, n)	(0x9002 | S11 << 7 | (reg) << 2 | LATE(n) << 16)
#define END_OF_CHECK(n)		(LATE(n) >> 16 | C_NOP << 16)
#define MCYCLE			0xb00
#define MINSTRET		0xb02

#define CHECK(...) \
	check_code((uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))
#define ACCEPTS(...)		({ EXPECT_EQ(CHECK(__VA_ARGS__), 0) TH_LOG("%s", last_error); })
#define REFUSES(rule, ...)	({ EXPECT_REFUSAL(CHECK(__VA_ARGS__), ENOEXEC, rule); })

#define UNCHECKED	"uses an address that has not been checked"
#define FOREIGN		"writes a counter that has not been checked"
#define UNTIMED		"does not check the time"
#define ASTRAY		"may not be its caller's"

static int check_code(const uint32_t *code, size_t size)
{
	struct apmu_image_header *image = image_of_size(size / 4, 0);

	image->abi = APMU_IMAGE_ABI;
	image->sandbox = APMU_IMAGE_SANDBOXED;
	image->record_size = 4;
	memcpy(image_part(image, image->code), code, size);
	return load_policy(image, (struct apmu_load){ .flags = APMU_LOAD_CHECK_ONLY });
}

TEST(an_address_is_checked_at_both_ends)
{
	ACCEPTS(ABOVE(A1, 4), BELOW(A1, 3), SW(0, 0, A1), RET, FAULT);
	REFUSES(UNCHECKED, NOP, BELOW(A1, 3), SW(0, 0, A1), RET, FAULT);
	REFUSES(UNCHECKED, ABOVE(A1, 4), NOP, LW(A2, 0, A1), RET, FAULT);
	REFUSES(UNCHECKED, ABOVE(A2, 4), BELOW(A1, 3), SW(0, 0, A1), RET, FAULT);
	REFUSES(UNCHECKED, BEQ(A2, 0, 8), ABOVE(A1, 4), BELOW(A1, 3), SW(0, 0, A1), RET, FAULT);
	REFUSES("0005a023 at 0xc0 " UNCHECKED, SW(0, 0, A1), RET);
}

TEST(a_displacement_stays_within_the_guard)
{
	ACCEPTS(SW(0, APMU_SANDBOX_GUARD - 4, A0), RET);
	REFUSES(UNCHECKED, SW(0, APMU_SANDBOX_GUARD - 3, A0), RET);
	REFUSES(UNCHECKED, SW(0, -1, A0), RET);
	REFUSES(UNCHECKED, ADDI(A0, A0, 1024), SW(0, 1024, A0), RET);
}

TEST(a_fact_ends_with_a_write_an_emit_or_a_path_without_it)
{
	REFUSES(UNCHECKED, LW(A0, 0, A0), SW(0, 0, A0), RET);
	REFUSES(UNCHECKED, BEQ(A1, 0, 8), ADDI(A0, A1, 0), JAL(0, 4), SW(0, 0, A0), RET);
	ACCEPTS(SW(RA, -4, S8), ADDI(S0, A0, 0), EMIT, SW(0, 0, S0), LW(RA, -4, S8), RET);
	REFUSES(UNCHECKED, SW(RA, -4, S8), EMIT, SW(0, 0, A0), LW(RA, -4, S8), RET);
}

TEST(the_sandboxs_registers_stay)
{
	ACCEPTS(ADDI(S7 - 1, 0, 0), ADDI(S11, 0, 0), RET);
	for (int reg = S7; reg <= S10; reg++)
		REFUSES("changes one of s7 to s10", ADDI(reg, 0, 0), RET);
	REFUSES("changes gp or tp", ADDI(TP, 0, 0), RET);
}

TEST(a_counter_is_checked_before_it_is_written)
{
	ACCEPTS(SHIFT(A1), FOREIGN_IF(3), CNT_WR(0, 0, A1), RET, FAULT);
	REFUSES(FOREIGN, CNT_WR(0, 0, A1), RET);
	REFUSES(FOREIGN, SHIFT(A2), FOREIGN_IF(3), CNT_WR(0, 0, A1), RET, FAULT);
	REFUSES(FOREIGN, SHIFT(A1), FOREIGN_IF(3), CNT_WR(0, 1, A1), RET, FAULT);
	REFUSES(FOREIGN, SHIFT(S11), FOREIGN_IF(3), CNT_WR(0, 0, S11), RET, FAULT);
}

TEST(a_counter_instruction_has_no_reserved_funct7)
{
	enum { COUNTER = 0x07, READ = 0, SNAP = 3 };

	ACCEPTS(R_TYPE(COUNTER, READ, 1, A1, A2, 0), R_TYPE(COUNTER, SNAP, 0, 0, A2, 0), RET);
	for (uint32_t funct7 = 2; funct7 < 128; funct7 *= 2)
		REFUSES("not one that the PE has", R_TYPE(COUNTER, READ, funct7, A1, A2, 0), RET);
	REFUSES("not one that the PE has", R_TYPE(COUNTER, SNAP, 1, 0, A2, 0), RET);
}

TEST(a_loop_or_a_long_path_checks_the_time)
{
	/* A division takes 37 cycles. */
	uint32_t divisions[APMU_SANDBOX_UNTIMED / 37 + 2];

	ACCEPTS(CSRR(S11, MCYCLE), ADD_DEADLINE(S10, 3), END_OF_CHECK(3), JAL(0, -12), FAULT);
	REFUSES(UNTIMED, SPIN);
	REFUSES(UNTIMED, CSRR(S11, MINSTRET), ADD_DEADLINE(S10, 3), END_OF_CHECK(3), JAL(0, -12),
		FAULT);
	REFUSES(UNTIMED, CSRR(S11, MCYCLE), ADD_DEADLINE(S9, 3), END_OF_CHECK(3), JAL(0, -12),
		FAULT);

	for (size_t i = 0; i < ARRAY_SIZE(divisions); i++)
		divisions[i] = i + 1 < ARRAY_SIZE(divisions) ? DIV(A1, A1, A2) : RET;
	EXPECT_REFUSAL(check_code(divisions, sizeof(divisions)), ENOEXEC, UNTIMED);
}

TEST(a_return_goes_to_the_caller)
{
	ACCEPTS(SW(RA, -32, S8), JAL(RA, 12), LW(RA, -32, S8), RET, RET);
	REFUSES(UNCHECKED, SW(RA, -36, S8), RET);
	REFUSES(UNCHECKED, SB(0, -4, S8), RET);
	REFUSES(ASTRAY, JAL(RA, 8), RET, RET);
	REFUSES(ASTRAY, SW(RA, -4, SP), LW(RA, -4, SP), RET);
	REFUSES(ASTRAY, SW(RA, -4, S8), SW(A1, -4, S8), LW(RA, -4, S8), RET);
	REFUSES("is a recursive call", JAL(RA, 0), RET);
	REFUSES("jumps through a pointer", JALR(0, 0, A1));
}

/* Each level calls the next twice, so there are 2^20 chains of calls. */
TEST(the_work_has_a_bound)
{
	enum { LEVELS = 20, WORDS = 6 };
	uint32_t code[LEVELS * WORDS + 2] = { [LEVELS * WORDS] = RET, FAULT };

	for (int level = 0; level < LEVELS; level++) {
		const uint32_t words[WORDS] = {
			BEQ(A1, 0, 12), JAL(RA, 4 * (WORDS - 1)), FAULT,
			JAL(RA, 4 * (WORDS - 3)), FAULT, NOP,
		};

		memcpy(&code[level * WORDS], words, sizeof(words));
	}
	EXPECT_REFUSAL(check_code(code, sizeof(code)), ENOEXEC, "too many paths");
}

TEST_HARNESS_MAIN
