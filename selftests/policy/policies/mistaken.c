// SPDX-License-Identifier: GPL-2.0-only
/* Makes the mistake that its parameter names, in the sandbox, and notes on which line. */
#include <apmu/policy.h>

#include "test_policies.h"

#define MAKE(name, statement) do {					\
	if (state->mistake == MISTAKE_##name) {				\
		state->line = __LINE__;					\
		__asm__ __volatile__("" : : : "memory");		\
		statement;						\
	}								\
} while (0)

struct mistaken {
	uint32_t mistake, line, five;
	uint32_t *null, *dram;
	uint32_t few[4];
};

static void period(struct mistaken *state)
{
	char buffer[8];

	MAKE(NULL, *state->null = 1);
	MAKE(WILD_LOAD, state->five = *state->dram);
	MAKE(OVERRUN, memset(state->few, 0, state->five * 1000));
	MAKE(INDEX, state->few[state->five] = 1);
	MAKE(SMASHED_STACK, memset(buffer, 0xff, state->five * 1000));
	MAKE(ENDLESS_LOOP, do {} while (*(volatile uint32_t *)&state->five));
	MAKE(COUNTER, apmu_counter_write(apmu_context()->counter[0], 0));
	MAKE(THROTTLE, apmu_throttle(state->five));
	MAKE(EVENT, state->few[0] = apmu_read(state->five));
	MAKE(RECORD, apmu_emit(state->five));
	__asm__ __volatile__("" : : "r"(buffer) : "memory");
}

APMU_STATE(struct mistaken, .five = 5, .dram = (void *)0x80000000);
APMU_PARAM(struct mistaken, mistake, 0, NR_MISTAKES - 1);
APMU_SHOW(struct mistaken, line);

APMU_POLICY(.name = "mistaken", .flags = APMU_IMAGE_THROTTLES, .period = 25000, .max_events = 1,
	    .record_size = 4, .ring_records = 1, APMU_ON(PERIOD, period));
