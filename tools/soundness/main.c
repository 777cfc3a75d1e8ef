// SPDX-License-Identifier: GPL-2.0-only
/*
 * Generates and mutates policies, runs each that the verifier accepts, and stops at
 * the first that leaves its sandbox. With --unverified it runs them all, which must fail.
 */
#include <err.h>

#include "../pe/sdk/checker.h"
#include "soundness.h"

static const char usage[] = "usage: soundness [--unverified] QEMU IMAGES SEED POLICY...";

static bool is_accepted(const struct code *code)
{
	static struct {
		struct apmu_image_header header;
		uint8_t bytes[MOST_CODE];
	} file;
	char why[APMU_TEXT_SIZE];
	struct apmu_image image;

	file.header = (struct apmu_image_header){
		.magic = APMU_IMAGE_MAGIC,
		.abi = APMU_IMAGE_ABI,
		.size = sizeof(file.header) + code->size,
		.name = "random",
		.code = { sizeof(file.header), code->size },
		.hooks[APMU_HOOK_START] = sizeof(file.header) + code->entry,
		.record_size = 4,
		.sandbox = APMU_IMAGE_SANDBOXED,
	};
	memcpy(file.bytes, code->bytes, code->size);
	return !apmu_image_parse(&image, &file, file.header.size, why);
}

/* Takes the code of a compiled policy, and one of its hooks. */
static void read_code(struct code *code, const char *path)
{
	static u64 data[APMU_MAX_IMAGE_SIZE / sizeof(u64)];
	const struct apmu_image_header *header = (void *)data;
	FILE *file = fopen(path, "r");
	char why[APMU_TEXT_SIZE];
	struct apmu_image image;

	if (!file)
		err(1, "%s", path);
	if (apmu_image_parse(&image, data, fread(data, 1, sizeof(data), file), why))
		errx(1, "%s: %s", path, why);
	if (header->code.size > MOST_CODE)
		errx(1, "%s has more than %d bytes of code", path, MOST_CODE);
	fclose(file);

	do
		code->entry = header->hooks[random() % APMU_NR_HOOKS];
	while (!code->entry);
	code->entry -= header->code.offset;
	code->size = header->code.size;
	memcpy(code->bytes, image.code, code->size);
}

static void make_image(struct code *code, char **policies, int nr_policies)
{
	bool is_compiled = random() % 8 == 0;

	if (is_compiled)
		read_code(code, policies[random() % nr_policies]);
	else
		generate(code);
	for (int left = random() % 3 + is_compiled; left; left--)
		mutate(code);
}

int main(int argc, char **argv)
{
	bool unverified = argc > 1 && !strcmp(argv[1], "--unverified");
	unsigned long images, endings[NR_ENDINGS] = {};
	struct code code;

	argc -= unverified;
	argv += unverified;
	if (argc < 5)
		errx(2, "%s", usage);
	images = strtoul(argv[2], NULL, 0);
	srandom(strtoul(argv[3], NULL, 0));
	machine_start(argv[1]);

	for (unsigned long nr = 0; nr < images; nr++) {
		enum ending ending;
		const char *escape;

		make_image(&code, argv + 4, argc - 4);
		if (!unverified && !is_accepted(&code))
			continue;

		escape = machine_run(&code, &ending);
		if (escape) {
			for (u32 i = 0; i < code.size; i++)
				printf("%02x", code.bytes[i]);
			errx(1, "image %lu, entered at %u: %s", nr, code.entry, escape);
		}
		endings[ending]++;
	}

	printf("%lu images: %lu ran and returned, %lu ran out of time, %lu trapped, none escaped\n",
	       images, endings[RETURNED], endings[OUT_OF_TIME], endings[TRAPPED]);
	return 0;
}
