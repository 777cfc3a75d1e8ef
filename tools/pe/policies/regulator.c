// SPDX-License-Identifier: GPL-2.0-only
/* Enforces the budgets in sysfs. The driver loads it and writes its tables. */
#pragma GCC optimize("O2")

#include <apmu/policy.h>

#include "fw/regulator.h"

#define unlikely(x)	__builtin_expect(!!(x), 0)

/* Leaves few values live, so that they fit the registers of compressed instructions. */
static inline uint32_t add_term(uint32_t sum, const struct apmu_regulator_row *row, int i)
{
	sum += apmu_counter_read(row->terms[i].counter) * row->terms[i].cost;
	__asm__ __volatile__("" : "+r"(sum));
	return sum;
}

static inline uint32_t add_three_terms(uint32_t sum, const struct apmu_regulator_row *row)
{
	return add_term(add_term(add_term(sum, row, 0), row, 1), row, 2);
}

/* A taken branch costs 6 cycles, so the longest path, a bucket that holds, takes none. */
static inline uint32_t check_bucket(struct apmu_regulator_row *row, uint32_t sum, uint32_t held)
{
	int32_t level = sum - row->base;

	if (unlikely(level <= row->limit)) {
		row->limit = row->burst;
		if (level < 0)
			row->base = sum;
		return held;
	}

	/* What is reclaimed is forgiven, so that the group's own budget still stands. */
	if (unlikely(!(row->gate & held))) {
		row->limit = row->burst;
		if (level > row->burst)
			row->base = sum - row->burst;
		return held;
	}

	row->limit = row->resume;
	if (unlikely(level > row->ceiling))
		row->base = sum - row->ceiling;
	return held | row->cpus;
}

static void regulate(struct apmu_regulator_state *state)
{
	struct apmu_regulator_row *end = (void *)state->end;
	uint32_t start = -(apmu_time() * APMU_REGULATOR_SCALE), sum = start;
	uint32_t held = 1 << APMU_REGULATOR_STRICT;

	for (struct apmu_regulator_row *row = (void *)state->first; row != end; row++) {
		sum = add_three_terms(sum, row);
		/* One CPU needs no more with the default weights. Only a full row goes on. */
		if (unlikely(row->terms[3].cost)) {
			sum = add_term(sum, row, 3);
			if (unlikely(!row->cpus))
				continue;
		}
		held = check_bucket(row, sum, held);
		sum = start;
	}
	apmu_throttle(held);
}

/* Turns each bucket's base into its level, or the other way round. */
static void carry(struct apmu_regulator_state *state, uint32_t *levels, bool restore)
{
	struct apmu_regulator_row *end = (void *)state->end;
	uint32_t start = -(apmu_time() * APMU_REGULATOR_SCALE), sum = start;
	uint32_t held = apmu_context()->throttle;

	for (struct apmu_regulator_row *row = (void *)state->first; row != end; row++) {
		sum = add_term(add_three_terms(sum, row), row, 3);
		if (!row->cpus)
			continue;
		if (restore) {
			row->base = sum - levels[row->key];
			row->limit = row->cpus & held ? row->resume : row->burst;
		} else {
			levels[row->key] = sum - row->base;
		}
		sum = start;
	}
}

/* Levels carry over, or every write to sysfs would give every group a burst. */
static void change_table(struct apmu_regulator_state *state)
{
	uint32_t levels[APMU_REGULATOR_KEYS] = {};
	struct apmu_regulator_table *table;

	carry(state, levels, false);
	state->current_table ^= 1;
	table = &state->tables[state->current_table];
	state->first = (uint32_t)table->rows;
	state->end = (uint32_t)&table->rows[table->nr_rows];
	carry(state, levels, true);
}

APMU_STATE(struct apmu_regulator_state, .layout = APMU_REGULATOR_LAYOUT);
APMU_POLICY(.name = "regulator", .flags = APMU_IMAGE_THROTTLES, .period = 2000,
	    APMU_ON(PERIOD, regulate), APMU_ON(UPDATE, change_table));
