// SPDX-License-Identifier: GPL-2.0-only
/*
 * A latency histogram.
 *
 * The hardware keeps no list of latencies, but it can keep a maximum. Emptied
 * after every response, that counter gives each one's latency. Responses that
 * come between two looks give one sample, the slowest, and the second counter
 * tells how many were missed that way.
 */
#include <apmu/hist.h>
#include <apmu/policy.h>
#include <linux/apmu_perf.h>

enum { LATENCY, RESPONSES };

static inline __attribute__((__always_inline__)) void add(struct apmu_hist *hist, uint32_t latency)
{
	uint64_t *octave = hist->buckets;
	uint32_t *count;

	if (__builtin_expect(latency > hist->max, 0))
		hist->max = latency;
	if (__builtin_expect(latency < hist->min, 0))
		hist->min = latency;
	while (__builtin_expect(latency >= APMU_HIST_EXACT, 0)) {
		latency >>= 1;
		octave += APMU_HIST_STEPS;
		/* Another event than a latency must not take us past the state. */
		if (octave > &hist->buckets[APMU_HIST_BUCKETS - APMU_HIST_EXACT])
			apmu_abort();
	}

	count = (uint32_t *)&octave[latency];
	if (__builtin_expect(!++count[0], 0))
		count[1]++;
}

/* Takes what the maxima hold, and goes on doing so for @cycles. */
static __attribute__((__optimize__("O2"))) void watch(struct apmu_hist *hist, uint32_t cycles)
{
	const struct apmu_context *context = apmu_context();
	const uint32_t *end = &context->counter[context->first[LATENCY + 1]];
	uint32_t began = apmu_cycles();

	do {
		const uint32_t *counter = context->counter;

		do {
			uint32_t latency = apmu_counter_read(*counter);

			if (__builtin_expect(latency != 0, 1)) {
				apmu_counter_write(*counter, 0);
				add(hist, latency);
			}
		} while (__builtin_expect(++counter < end, 0));
	} while (apmu_cycles() - began < cycles);

	hist->responses += apmu_delta(RESPONSES, &hist->last);
}

/* In this order, no sample is of a response that was not counted. */
static void start(struct apmu_hist *hist)
{
	apmu_delta(RESPONSES, &hist->last);
	apmu_take_max(LATENCY);
}

/* Going back to the runtime after each response would miss most of a stream. */
static void activity(struct apmu_hist *hist)
{
	if (apmu_read(LATENCY))
		watch(hist, hist->dwell);
}

static void stop(struct apmu_hist *hist)
{
	watch(hist, 0);
}

APMU_STATE(struct apmu_hist, .dwell = 1000, .min = UINT32_MAX);
APMU_PARAM(struct apmu_hist, dwell, 0, 20000);
APMU_SHOW(struct apmu_hist, min);
APMU_SHOW(struct apmu_hist, max);
APMU_SHOW(struct apmu_hist, responses);
APMU_SHOW_ARRAY(struct apmu_hist, buckets);

APMU_EVENTS({ .config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ + APMU_EVENT_LATENCY_MAX) },
	    { .config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ + APMU_EVENT_RESPONSES) });

APMU_POLICY(.name = "hist",
	    .wake_events = 1 << LATENCY,
	    .private_events = 1 << LATENCY,
	    APMU_ON(START, start),
	    APMU_ON(ACTIVITY, activity),
	    APMU_ON(STOP, stop));
