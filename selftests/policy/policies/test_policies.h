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

enum mistake {
	MISTAKE_NONE,
	MISTAKE_NULL,
	MISTAKE_WILD_LOAD,
	MISTAKE_OVERRUN,
	MISTAKE_INDEX,
	MISTAKE_SMASHED_STACK,
	MISTAKE_ENDLESS_LOOP,
	MISTAKE_COUNTER,
	MISTAKE_THROTTLE,
	MISTAKE_EVENT,
	MISTAKE_RECORD,
	NR_MISTAKES
};

/* The longest period. */
#define NEVER		(1U << 30)

#define CHURN_WORDS	256

#endif
