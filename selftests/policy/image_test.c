// SPDX-License-Identifier: GPL-2.0-only
/* Bad policy files, through the ioctl. The KUnit tests go through each check. */
#include "policy_test.h"

#define MUTATIONS	(kernel_is_slow() ? 2500 : 10000)

static int load_with(uint32_t instruction)
{
	struct apmu_image_header *image = image_of_size(2, 0);

	*(uint32_t *)image_part(image, image->code) = instruction;
	return LOAD(image);
}

TEST(waits_and_system_instructions_are_refused)
{
	EXPECT_REFUSAL(load_with(0x00072887), ENOEXEC, "00072887 at 0xc0 is a wait");
	EXPECT_REFUSAL(load_with(0x02072887), ENOEXEC, "is a wait");
	EXPECT_REFUSAL(load_with(0x10500073), ENOEXEC, "is wfi");
	EXPECT_REFUSAL(load_with(0x00000073), ENOEXEC, "is a system instruction");
	EXPECT_REFUSAL(load_with(0x30200073), ENOEXEC, "is a system instruction");
	EXPECT_TRUE(everything_is_free());
}

TEST(malformed_and_newer_files_are_refused)
{
	struct apmu_image_header *image = image_read("witness.apmu");

	EXPECT_REFUSAL(LOAD(NULL), ENOEXEC, "not a compiled policy");
	EXPECT_REFUSAL(LOAD(NULL, .image = ADDRESS("\177ELF and so on"), .image_size = 14), ENOEXEC,
		       "not a compiled policy");
	EXPECT_REFUSAL(LOAD(NULL, .image = ADDRESS(image), .image_size = image->size - 8), ENOEXEC,
		       "its header says");
	image->abi = 3;
	EXPECT_REFUSAL(LOAD(image), EOPNOTSUPP, "policy ABI 3");
}

/* Half of the changes go to the header, where one word steers the most. */
static void mutate(uint32_t *words, size_t size)
{
	static const uint32_t edges[] = { 0, 1, 4, 8, 0x7fffffff, 0x80000000, -8, -1 };
	uint32_t *word;

	if (random() % 2)
		size = sizeof(struct apmu_image_header);
	word = &words[random() % (size / 4)];

	switch (random() % 4) {
	case 0:
		*word ^= 1U << random() % 32;
		break;
	case 1:
		*word += random() % 33 - 16;
		break;
	case 2:
		*word = edges[random() % ARRAY_SIZE(edges)];
		break;
	default:
		*word = random() << 1 ^ random();
	}
}

TEST(mutated_files_do_no_harm)
{
	struct apmu_image_header *valid = image_read("bursts.apmu");
	uint32_t *copy = (uint32_t *)image_read("bursts.apmu");
	unsigned int accepted = 0;

	srandom(1);
	for (int i = 0; i < MUTATIONS; i++) {
		uint32_t size = random() % 50 ? valid->size : random() % (2 * valid->size);
		int result;

		memcpy(copy, valid, valid->size);
		do
			mutate(copy, valid->size);
		while (random() % 3 == 0);

		result = LOAD(NULL, .image = ADDRESS(copy), .image_size = size,
			      .flags = APMU_LOAD_CHECK_ONLY);
		accepted += !result;
		ASSERT_TRUE(!result || result == -ENOEXEC || result == -EOPNOTSUPP ||
			    result == -EINVAL || result == -ERANGE || result == -EFBIG);
		ASSERT_EQ(!result, !last_error[0]);
	}

	TH_LOG("%u of %d were accepted", accepted, MUTATIONS);
	EXPECT_GT(accepted, 0);
	EXPECT_LT(accepted, MUTATIONS / 2);
	EXPECT_TRUE(everything_is_free());
	MUST_LOAD(valid);
}

TEST_HARNESS_MAIN
