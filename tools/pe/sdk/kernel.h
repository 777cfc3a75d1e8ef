/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's library as the driver's checker uses, for a program on the host. */
#ifndef SDK_KERNEL_H
#define SDK_KERNEL_H

#include <ctype.h>
#include <errno.h>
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
#define s16	__s16
#define s32	__s32
#define s64	__s64

#define U32_MAX			UINT32_MAX
#define BIT(n)			(1UL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define offsetofend(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#define min(a, b)	({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)	({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })

#define GFP_KERNEL		0
#define kzalloc(size, ...)	calloc(1, size)
#define kfree(object)		free(object)
#define cond_resched()		do {} while (0)

/* A word for each bit, so that a sanitizer sees an index that is one too far. */
#define bitmap_zalloc(bits, ...)	calloc(bits, sizeof(unsigned long))
#define bitmap_free(map)		free(map)
#define __set_bit(bit, map)		((map)[bit] = 1)
#define test_bit(bit, map)		((map)[bit])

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

#endif
