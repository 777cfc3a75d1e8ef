/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's library as the driver's parsers use. */
#ifndef FUZZ_KERNEL_H
#define FUZZ_KERNEL_H

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/types.h>

#define u8	__u8
#define u16	__u16
#define u32	__u32
#define u64	__u64
#define s32	__s32
#define s64	__s64

#define U32_MAX			UINT32_MAX
#define U64_MAX			ULLONG_MAX
#define GFP_KERNEL		0
#define BIT(n)			(1UL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define offsetofend(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#define min(a, b)	({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)	({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define div_u64(a, b)		((u64)(a) / (u32)(b))

/* What each harness defines, and the name by which libFuzzer calls it. */
int fuzz_input(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

__attribute__((__format__(printf, 3, 4)))
static inline int scnprintf(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	length = vsnprintf(buffer, size, format, arguments);
	va_end(arguments);
	return size ? min(length, size - 1) : 0;
}

static inline const void *memchr_inv(const void *start, int byte, size_t size)
{
	for (const u8 *at = start; size--; at++)
		if (*at != byte)
			return at;
	return NULL;
}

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

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}

/* A word for each bit, so that the sanitizer sees an index that is one too far. */
#define bitmap_zalloc(bits, ...)	calloc(bits, sizeof(unsigned long))
#define bitmap_free(map)		free(map)
#define __set_bit(bit, map)		((map)[bit] = 1)
#define test_bit(bit, map)		((map)[bit])

#endif
