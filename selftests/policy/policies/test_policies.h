/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests' policies and their readers share. Stored policies depend on it too. */
#ifndef TEST_POLICIES_H
#define TEST_POLICIES_H

#include <stdint.h>

/* @index counts the records from 0, and @check is its complement. */
struct witness_record {
	uint32_t index;
	uint32_t value;
	uint32_t time;
	uint32_t check;
};

enum fault {
	FAULT_NONE,
	FAULT_TRAP,
	FAULT_RUNAWAY,
	FAULT_HANG,
	FAULT_SCRIBBLE,
};

/* The longest period. */
#define NEVER		(1U << 30)

#define CHURN_WORDS	256

#endif
