/* SPDX-License-Identifier: GPL-2.0-only */
/* The PE's registers and waits, as the runtime uses them. */
#ifndef RUNTIME_PE_H
#define RUNTIME_PE_H

#include <apmu/policy.h>

#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#include "fw/runtime.h"

#define rarely(test)	__builtin_expect(!!(test), 0)

#define csr_read(name) ({						\
	uint32_t value_;						\
	__asm__ __volatile__("csrr %0, " name : "=r"(value_));		\
	value_;								\
})

/* The host may read or, in a pause, write the DSPM: keep accesses on their side of this. */
static inline void barrier(void)
{
	__asm__ __volatile__("" : : : "memory");
}

/* It is kept in a CSR, where no policy can change it. */
static inline struct apmu_rt_control *find_control(void)
{
	return (void *)csr_read("mscratch");
}

static inline uint32_t wait_for_pending(uint32_t counters)
{
	uint32_t pending;

	__asm__ __volatile__(".insn r 0x07, 2, 0, %0, %1, x0"
			     : "=r"(pending) : "r"(counters) : "memory");
	return pending;
}

static inline void wait_for_overflow(uint32_t counters)
{
	__asm__ __volatile__(".insn r 0x07, 2, 1, x0, %0, x0" : : "r"(counters) : "memory");
}

/* Extend a reading of mcycle from the recent past to 64 bits. */
static inline uint64_t full_time(uint32_t then)
{
	uint32_t high, low;

	do {
		high = csr_read("mcycleh");
		low = apmu_cycles();
	} while (high != csr_read("mcycleh"));

	return (uint64_t)(high - (low < then)) << 32 | then;
}

/* Quicker than a 64-bit addition, as a branch that is not taken is cheap. */
static inline void add_to_total(uint64_t *total, uint32_t value)
{
	uint32_t *halves = (uint32_t *)total;

	halves[0] += value;
	if (rarely(halves[0] < value))
		halves[1]++;
}

#endif
