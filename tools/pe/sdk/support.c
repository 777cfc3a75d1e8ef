// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* Functions that the compiler calls by itself. A policy gets only those that it uses. */
#include <apmu/policy.h>

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = byte;
	return to;
}

/* Built with -O2, at which these shifts are expanded in place. */
uint64_t __ashldi3(uint64_t value, int bits)
{
	return value << bits;
}

uint64_t __lshrdi3(uint64_t value, int bits)
{
	return value >> bits;
}

int64_t __ashrdi3(int64_t value, int bits)
{
	return value >> bits;
}
