// SPDX-License-Identifier: GPL-2.0-only
#include <kunit/test.h>

#include "policy/verify/decode.c"
#include "policy/verify/image.c"
#include "policy/verify/instructions.c"
#include "policy/verify/lines.c"
#include "policy/verify/parameters.c"
#include "policy/verify/sandbox.c"

#define NOP	0x00000013

struct sample {
	struct apmu_image_header header;
	struct apmu_event_spec event;
	struct apmu_image_field fields[2];
	u32 code[4];
	u32 state[4];
};

#define AT(member)	offsetof(struct sample, member)

static const struct sample valid = {
	.header = {
		.magic = APMU_IMAGE_MAGIC,
		.abi = 1,
		.size = sizeof(struct sample),
		.name = "Sample_1.0-a",
		.code = { AT(code), sizeof(valid.code) },
		.state = { AT(state), sizeof(valid.state) },
		.events = { AT(event), sizeof(valid.event) },
		.fields = { AT(fields), sizeof(valid.fields) },
		.hooks[APMU_HOOK_PERIOD] = AT(code),
		.record_size = 8,
	},
	.fields = {
		{ "one", APMU_FIELD_PARAM, .offset = 0, .size = 4, .count = 1, .min = 2, .max = 9 },
		{ "two", APMU_FIELD_PARAM, .offset = 8, .size = 8, .count = 1, .max = U64_MAX },
	},
	.code = { NOP, NOP, NOP, INSN_RET },
};

/* The valid sample with @value in the word at @offset. With no @words, it is accepted. */
struct change {
	size_t offset;
	u32 value;
	int error;
	const char *words;
};

static void check_change(struct kunit *test, struct change change)
{
	struct sample *sample = kunit_kmalloc(test, sizeof(*sample), GFP_KERNEL);
	char why[APMU_TEXT_SIZE] = "";
	struct apmu_image image;

	KUNIT_ASSERT_NOT_NULL(test, sample);
	*sample = valid;
	memcpy((void *)sample + change.offset, &change.value, sizeof(change.value));

	KUNIT_EXPECT_EQ_MSG(test, apmu_image_parse(&image, sample, sizeof(*sample), why),
			    change.error, "%#x at %zu: %s", change.value, change.offset, why);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why, change.words ?: ""), "%#x at %zu: %s",
				  change.value, change.offset, why);
}

static void a_valid_file_is_taken_apart(struct kunit *test)
{
	char why[APMU_TEXT_SIZE];
	struct apmu_image image;

	KUNIT_ASSERT_EQ(test, apmu_image_parse(&image, &valid, sizeof(valid), why), 0);
	KUNIT_EXPECT_PTR_EQ(test, image.code, (const void *)valid.code);
	KUNIT_EXPECT_PTR_EQ(test, image.state, (const void *)valid.state);
	KUNIT_EXPECT_EQ(test, image.nr_fields, 2);
	KUNIT_EXPECT_EQ(test, image.min_events, 1);
	KUNIT_EXPECT_EQ(test, image.max_events, 1);

	for (size_t size = 0; size < sizeof(valid); size++)
		KUNIT_EXPECT_EQ(test, apmu_image_parse(&image, &valid, size, why), -ENOEXEC);
}

static void each_flaw_of_structure_is_named(struct kunit *test)
{
	static const struct change changes[] = {
		{ AT(header.magic), 0, -ENOEXEC, "not a compiled policy" },
		{ AT(header.abi), 0, -EOPNOTSUPP, "ABI 0" },
		{ AT(header.abi), APMU_IMAGE_ABI + 1, -EOPNOTSUPP, "this driver knows up to" },
		{ AT(header.size), sizeof(valid) + 8, -ENOEXEC, "its header says" },
		{ AT(header.flags), BIT(31), -EOPNOTSUPP, "does not know" },
		{ AT(header.hooks[7]), AT(code), -EOPNOTSUPP, "does not know" },
		{ AT(header.reserved), 1, -EOPNOTSUPP, "does not know" },
		{ AT(header.sandbox), APMU_IMAGE_SANDBOXED, -EOPNOTSUPP, "does not know" },
		{ AT(header.limits[0]), 1, -EOPNOTSUPP, "does not know" },
		{ AT(fields[0].flags), 2, -EOPNOTSUPP, "Field one is of a kind" },
		{ AT(fields[1].flags), APMU_FIELD_SIGNED, -ENOEXEC, "impossible range" },
		{ AT(header.name), 0, -ENOEXEC, "policy's name" },
		{ AT(header.name), 0x0a41, -ENOEXEC, "policy's name" },
		{ AT(header.name), 0xe9, -ENOEXEC, "policy's name" },
		{ AT(header.code.offset), 0, -ENOEXEC, "code lies outside" },
		{ AT(header.code.size), -8, -ENOEXEC, "code lies outside" },
		{ AT(header.code.size), 14, -ENOEXEC, "code is misaligned" },
		{ AT(header.code.size), 0, -ENOEXEC, "past its end" },
		{ AT(header.code.size), 20, -ENOEXEC, "state overlaps its code" },
		{ AT(header.state.size), 20, -ENOEXEC, "state lies outside" },
		{ AT(header.events.size), 16, -ENOEXEC, "event list is misaligned" },
		{ AT(header.min_events), 1, -ENOEXEC, "takes 1 to 0 events" },
		{ AT(header.max_events), 17, -ENOEXEC, "takes 0 to 17 events" },
		{ AT(header.record_size), 1024 },
		{ AT(header.record_size), 1025, -ENOEXEC, "the limit is 1024" },
		{ AT(header.hooks[APMU_HOOK_PERIOD]), 0, -ENOEXEC, "no hooks" },
		{ AT(header.hooks[APMU_HOOK_STOP]), AT(code[3]) },
		{ AT(header.hooks[APMU_HOOK_STOP]), AT(code) + 2, -ENOEXEC, "stop hook is not at" },
		{ AT(header.hooks[APMU_HOOK_STOP]), AT(code) - 4, -ENOEXEC, "stop hook is not at" },
		{ AT(header.hooks[APMU_HOOK_STOP]), AT(state), -ENOEXEC, "stop hook is not at" },
		{ AT(fields[0].name), '/', -ENOEXEC, "malformed name" },
		{ AT(fields[0].name), 'T' | 'W' << 8 | 'O' << 16, -ENOEXEC, "two fields named" },
		{ AT(fields[0].kind), 4, -EOPNOTSUPP, "Field one is of a kind" },
		{ AT(fields[0].offset), 2, -ENOEXEC, "not an aligned" },
		{ AT(fields[0].size), 2, -ENOEXEC, "not an aligned" },
		{ AT(fields[0].count), 2, -ENOEXEC, "not an aligned" },
		{ AT(fields[0].min), 10, -ENOEXEC, "impossible range" },
		{ AT(fields[0].max) + 4, 1, -ENOEXEC, "impossible range" },
		{ AT(fields[1].offset), 12, -ENOEXEC, "outside the state" },
		{ AT(fields[1].offset), -4, -ENOEXEC, "outside the state" },
		{ AT(fields[1].kind), APMU_FIELD_RECORD, -ENOEXEC, "outside the record" },
		{ AT(code[3]), NOP, -ENOEXEC, "past its end" },
		{ AT(code[3]), 0x00138082, -ENOEXEC, "cut off" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		check_change(test, changes[i]);
}

/* Each goes in the second word. Compressed ones come first in it, before a c.nop. */
static void instructions_are_screened(struct kunit *test)
{
	static const struct {
		u32 word;
		const char *refusal;
	} instructions[] = {
		{ 0x00078707 },				/* cnt.rd a4, a5 */
		{ 0x00e79207 },				/* cnt.wr a4, 4(a5) */
		{ 0x00072887, "is a wait" },		/* cnt.wfp */
		{ 0x02072887, "is a wait" },		/* cnt.wfo */
		{ 0x04072887, "is a wait" },		/* hangs (E10) */
		{ 0x00073007 },				/* cnt.snap a4 */
		{ 0x00074887, "not one that the PE has" },
		{ 0x10500073, "is wfi" },
		{ 0x00000073, "system" },		/* ecall */
		{ 0x00100073, "system" },		/* ebreak */
		{ 0x00019002, "system" },		/* c.ebreak */
		{ 0x30200073, "system" },		/* mret */
		{ 0xb0002573 },				/* csrr a0, mcycle */
		{ 0xb8002573 },				/* csrr a0, mcycleh */
		{ 0xb0202573 },				/* csrr a0, minstret */
		{ 0xb0051073, "system" },		/* csrw mcycle, a0 */
		{ 0xb0052573, "system" },		/* csrrs a0, mcycle, a0 */
		{ 0x30502573, "system" },		/* csrr a0, mtvec */
		{ 0x00b5252f, "not one that the PE has" },	/* amoadd.w */
		{ 0x00016108, "not one that the PE has" },	/* c.flw */
		{ 0x00000517, "cannot read" },		/* auipc a0, 0 */
		{ 0x00000213, "changes gp or tp" },	/* li tp, 0 */
		{ 0x000181aa, "changes gp or tp" },	/* c.mv gp, a0 */
		{ 0x00a52223 },				/* sw a0, 4(a0) */
		{ 0x000180e7 },				/* jalr ra, 0(gp) */
		{ 0x004180e7, "through a pointer" },	/* jalr ra, 4(gp) */
		{ 0x00018502, "through a pointer" },	/* c.jr a0 */
		{ 0x0080006f },				/* j .+8 */
		{ 0xffdff06f },				/* j .-4 */
		{ 0x00c0006f, "no instruction" },	/* j .+12 */
		{ 0xff9ff06f, "no instruction" },	/* j .-8 */
		{ 0x0060006f, "no instruction" },	/* j .+6 */
		{ 0xfeb50ee3 },				/* beq a0, a1, .-4 */
		{ 0xfeb50fe3, "no instruction" },	/* beq a0, a1, .-2 */
		{ 0x0001bff5 },				/* c.j .-4 */
		{ 0x0001a031, "no instruction" },	/* c.j .+12 */
		{ 0x0001c501 },				/* c.beqz a0, .+8 */
		{ 0x0001dd65, "no instruction" },	/* c.beqz a0, .-8 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++) {
		const char *refusal = instructions[i].refusal;
		struct change change = {
			AT(code[1]), instructions[i].word, refusal ? -ENOEXEC : 0, refusal
		};

		check_change(test, change);
	}
}

static void parameters_are_found_in_any_case_and_kept_in_range(struct kunit *test)
{
	struct apmu_param params[] = { { "TWO", U64_MAX }, { "one", 2 } };
	char why[APMU_TEXT_SIZE];
	u8 fields[APMU_MAX_FIELDS];
	struct apmu_image image;

	KUNIT_ASSERT_EQ(test, apmu_image_parse(&image, &valid, sizeof(valid), why), 0);
	for (u64 value = 1; value <= 10; value++) {
		params[1].value = value;
		KUNIT_EXPECT_EQ(test, apmu_image_find_params(&image, params, 2, fields, why),
				value == 1 || value == 10 ? -ERANGE : 0);
	}
	KUNIT_EXPECT_EQ(test, fields[0], 1);
	KUNIT_EXPECT_EQ(test, fields[1], 0);

	memset(params[0].name, 'a', sizeof(params[0].name));
	KUNIT_EXPECT_EQ(test, apmu_image_find_params(&image, params, 1, fields, why), -EINVAL);
}

static struct kunit_case image_cases[] = {
	KUNIT_CASE(a_valid_file_is_taken_apart),
	KUNIT_CASE(each_flaw_of_structure_is_named),
	KUNIT_CASE(instructions_are_screened),
	KUNIT_CASE(parameters_are_found_in_any_case_and_kept_in_range),
	{}
};

static struct kunit_suite image_suite = {
	.name = "apmu_image",
	.test_cases = image_cases,
};

kunit_test_suite(image_suite);
