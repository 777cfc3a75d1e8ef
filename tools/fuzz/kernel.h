/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver's parsers use of the kernel's library, beyond what the SDK has. */
#ifndef FUZZ_KERNEL_H
#define FUZZ_KERNEL_H

#include <assert.h>
#include <limits.h>

#include "../pe/sdk/kernel.h"

#define U64_MAX			ULLONG_MAX
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define div_u64(a, b)		((u64)(a) / (u32)(b))

/* What each harness defines, and the name by which libFuzzer calls it. */
int fuzz_input(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

static inline char *strim(char *text)
{
	for (size_t length = strlen(text); length && isspace(text[length - 1]);)
		text[--length] = '\0';
	while (isspace(*text))
		text++;
	return text;
}

static inline int kstrtou32(const char *text, unsigned int base, u32 *result)
{
	unsigned long long value;
	char *end;

	text += *text == '+';
	value = strtoull(text, &end, base);
	if (!isxdigit(*text) || end == text || *end)
		return -EINVAL;
	if (value > U32_MAX)
		return -ERANGE;
	*result = value;
	return 0;
}

#endif
