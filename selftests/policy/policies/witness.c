// SPDX-License-Identifier: GPL-2.0-only
/* Uses all of the policy ABI, and notes what it sees. */
#include <apmu/policy.h>

#include "test_policies.h"

struct witness {
	uint32_t value;
	uint32_t burst;
	uint64_t wide;
	uint64_t wide_seen;
	uint32_t calls[APMU_NR_HOOKS];
	uint32_t calls_before_start;
	uint32_t period;
	uint32_t nr_events;
	uint32_t woken_by;
	uint32_t emitted;
	uint32_t last[APMU_MAX_EVENTS];
	uint64_t totals[APMU_MAX_EVENTS];
};

static __attribute__((__noinline__)) void note(struct witness *state, enum apmu_hook hook)
{
	state->calls_before_start += !state->calls[APMU_HOOK_START] && hook != APMU_HOOK_START;
	state->calls[hook]++;
	state->wide_seen = state->wide;
	state->period = apmu_period();
	state->nr_events = apmu_nr_events();

	for (uint32_t i = 0; i < apmu_nr_events(); i++) {
		uint32_t count = apmu_delta(i, &state->last[i]);

		if (hook != APMU_HOOK_START)
			state->totals[i] += count;
	}
}

static __attribute__((__noinline__)) void emit_burst(struct witness *state)
{
	for (uint32_t i = 0; i < state->burst; i++) {
		struct witness_record *record = apmu_record();

		record->index = state->emitted++;
		record->value = state->value;
		record->time = apmu_time();
		record->check = ~record->index;
		apmu_emit(sizeof(*record));
	}
}

static void start(struct witness *state)
{
	note(state, APMU_HOOK_START);
}

static void stop(struct witness *state)
{
	note(state, APMU_HOOK_STOP);
}

static void period(struct witness *state)
{
	note(state, APMU_HOOK_PERIOD);
	emit_burst(state);
}

static void activity(struct witness *state, uint32_t counters)
{
	note(state, APMU_HOOK_ACTIVITY);
	state->woken_by |= counters;
}

static void update(struct witness *state)
{
	note(state, APMU_HOOK_UPDATE);
	/* With no period hook to speak of, records come on request. */
	if (apmu_period() == NEVER)
		emit_burst(state);
}

APMU_STATE(struct witness, .value = 42);
APMU_PARAM(struct witness, value, 1, 1000000);
APMU_PARAM(struct witness, burst, 0, 1000);
APMU_PARAM(struct witness, wide, 0, UINT64_MAX);
APMU_SHOW(struct witness, wide_seen);
APMU_SHOW_ARRAY(struct witness, calls);
APMU_SHOW(struct witness, calls_before_start);
APMU_SHOW(struct witness, period);
APMU_SHOW(struct witness, nr_events);
APMU_SHOW(struct witness, woken_by);
APMU_SHOW_ARRAY(struct witness, totals);
APMU_RECORD_FIELD(struct witness_record, index);

APMU_POLICY(.name = "witness", .period = 25000, .min_period = 1000,
	    .max_events = APMU_MAX_EVENTS, .record_size = sizeof(struct witness_record),
	    APMU_ON(START, start), APMU_ON(STOP, stop), APMU_ON(PERIOD, period),
	    APMU_ON(ACTIVITY, activity), APMU_ON(UPDATE, update));
