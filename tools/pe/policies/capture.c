// SPDX-License-Identifier: GPL-2.0-only
/* Counters widened to 64 bits and sampled together. <apmu/capture.h> has the interface. */

/* Every index is a parameter or comes from the context, and the kernel has checked both. */
#define APMU_NO_INDEX_CHECKS
#include <apmu/capture.h>
#include <apmu/policy.h>

/* As many counters as there are registers to read them into without a pause. */
#define BATCH	8

struct state {
	uint32_t every, trigger, reset, freeze, limit, request, rearm, frozen;
	uint32_t periods, captures;
	uint64_t threshold;
	/* The last multiple of the threshold that the trigger event reached. */
	uint64_t level;
	uint64_t values[APMU_MAX_EVENTS];
	uint32_t last[APMU_MAX_EVENTS];
	uint32_t raw[APMU_CONTEXT_COUNTERS];
	uint32_t snapshot;
};

/* Nothing but reads lies between a batch's first and last. Returns the cycles that all took. */
static __attribute__((__noinline__)) uint32_t latch(struct state *state)
{
	const struct apmu_context *context = apmu_context();
	uint32_t first = 0, before, after, i = 0, snapshot = state->snapshot;

	if (snapshot)
		apmu_snapshot_take(~0U);
	do {
		uint32_t n[BATCH];

#pragma GCC unroll 8
		for (int j = 0; j < BATCH; j++)
			n[j] = context->counter[i + j];
		__asm__ __volatile__("" : : : "memory");
		before = apmu_cycles();
#pragma GCC unroll 8
		for (int j = 0; j < BATCH; j++)
			n[j] = apmu_snapshot_read(n[j]);
		after = apmu_cycles();
		__asm__ __volatile__("" : : : "memory");
#pragma GCC unroll 8
		for (int j = 0; j < BATCH; j++)
			state->raw[i + j] = n[j];

		if (!i)
			first = before;
		i += BATCH;
	} while (i < context->nr_counters);
	return (after - first) & (snapshot - 1);
}

/* Also builds the next record, which is cheaper here than in a loop of its own. */
static __attribute__((__optimize__("O2"))) void sample(struct state *state)
{
	const struct apmu_context *context = apmu_context();
	struct apmu_capture *capture = apmu_record();
	uint32_t nr = context->nr_events, maxima = context->maxima, event = 0;
	const uint32_t *raw = state->raw;

	capture->skew = latch(state);
	do {
		const uint32_t *end = &state->raw[context->first[event + 1]];
		uint64_t value = state->values[event];
		uint32_t sum = *raw++;

		while (__builtin_expect(raw < end, 0))
			sum += *raw++;
		if (__builtin_expect(maxima >> event & 1, 0)) {
			sum = apmu_take_max(event);
			if (sum > (uint32_t)value)
				value = sum;
		} else {
			value += (sum - state->last[event]) & APMU_COUNT_MASK;
			state->last[event] = sum;
		}
		state->values[event] = value;
		capture->values[event] = value;
	} while (++event < nr);
}

static __attribute__((__noinline__)) void reset(struct state *state)
{
	uint32_t event = apmu_nr_events();

	do
		state->values[--event] = 0;
	while (event);
	state->level = 0;
}

static bool crossed(struct state *state)
{
	uint64_t beyond = state->values[state->trigger] - state->level;

	if (!state->threshold || beyond < state->threshold)
		return false;
	beyond -= state->threshold;
	/* One sample adds under 2^31, so a remainder is only needed of small numbers. */
	if (beyond >= state->threshold)
		beyond = (uint32_t)beyond % (uint32_t)state->threshold;
	state->level = state->values[state->trigger] - beyond;
	return true;
}

/* Brings the values up to date, and captures them if there is a cause. */
static void look(struct state *state, uint32_t cause)
{
	struct apmu_capture *capture = apmu_record();

	if (state->frozen)
		return;
	sample(state);
	if (crossed(state)) {
		cause |= APMU_CAPTURE_TRIGGER;
		state->frozen = state->freeze;
	}
	if (!cause)
		return;

	capture->cause = cause;
	apmu_emit(offsetof(struct apmu_capture, values) + apmu_nr_events() * sizeof(uint64_t));

	if (state->limit && ++state->captures >= state->limit)
		state->frozen = 1;
	if (state->reset && !state->frozen)
		reset(state);
}

static void start(struct state *state)
{
	sample(state);
	reset(state);
	state->periods = 0;
	state->captures = 0;
	state->frozen = 0;
}

static void period(struct state *state)
{
	bool due = state->every && ++state->periods >= state->every;

	if (due)
		state->periods = 0;
	look(state, due ? APMU_CAPTURE_PERIOD : 0);
}

static void activity(struct state *state)
{
	look(state, 0);
}

static void update(struct state *state)
{
	if (state->rearm)
		start(state);
	if (state->request)
		look(state, APMU_CAPTURE_REQUEST);
	state->rearm = 0;
	state->request = 0;
}

static void stop(struct state *state)
{
	look(state, APMU_CAPTURE_STOP);
}

APMU_STATE(struct state);
APMU_PARAM(struct state, every, 0, UINT32_MAX);
APMU_PARAM(struct state, threshold, 0, UINT64_MAX);
APMU_PARAM(struct state, trigger, 0, APMU_MAX_EVENTS - 1);
APMU_PARAM(struct state, reset, 0, 1);
APMU_PARAM(struct state, freeze, 0, 1);
APMU_PARAM(struct state, limit, 0, UINT32_MAX);
APMU_PARAM(struct state, request, 0, 1);
APMU_PARAM(struct state, rearm, 0, 1);
APMU_PARAM(struct state, snapshot, 0, 1);
APMU_SHOW(struct state, frozen);
APMU_SHOW_ARRAY(struct state, values);
APMU_RECORD_FIELD(struct apmu_capture, cause);
APMU_RECORD_FIELD(struct apmu_capture, skew);
APMU_RECORD_ARRAY(struct apmu_capture, values);

APMU_POLICY(.name = "capture",
	    .period = APMU_CAPTURE_MAX_PERIOD,
	    .min_period = APMU_CAPTURE_MIN_PERIOD,
	    .record_size = sizeof(struct apmu_capture),
	    .ring_records = 255,
	    .min_events = 1,
	    .max_events = APMU_MAX_EVENTS,
	    APMU_ON(START, start),
	    APMU_ON(PERIOD, period),
	    APMU_ON(ACTIVITY, activity),
	    APMU_ON(UPDATE, update),
	    APMU_ON(STOP, stop));
