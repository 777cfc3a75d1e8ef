// SPDX-License-Identifier: GPL-2.0-only
/* Reads a policy file from standard input, and says why the driver would refuse it. */
#include "checker.h"

int main(void)
{
	static u64 file[APMU_MAX_IMAGE_SIZE / sizeof(u64) + 1];
	size_t size = fread(file, 1, sizeof(file), stdin);
	char why[APMU_TEXT_SIZE] = "There is no memory left.";
	struct apmu_image image;

	if (!apmu_image_parse(&image, file, size, why))
		return EXIT_SUCCESS;

	puts(why);
	return EXIT_FAILURE;
}
