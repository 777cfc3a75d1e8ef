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

#define LONGEST_DWELL	20000

/* A taken branch costs 6 cycles, so the common cases must take none. */
#define __inlined	__attribute__((__always_inline__))
#define __for_speed	__attribute__((__optimize__("O2")))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

static inline __inlined void take(struct apmu_hist *hist, uint32_t counter, uint32_t latency)
{
	uint64_t *octave = hist->buckets;
	uint32_t *count;

	apmu_counter_write(counter, 0);
	if (unlikely(latency > hist->max)) {
		/* Another event than a latency must not take us past the buckets. */
		if (latency > UINT16_MAX)
			apmu_abort();
		hist->max = latency;
	}
	if (unlikely(latency < hist->min))
		hist->min = latency;
	for (; unlikely(latency >= APMU_HIST_EXACT); latency >>= 1)
		octave += APMU_HIST_STEPS;

	count = (uint32_t *)&octave[latency];
	if (unlikely(!++count[0]))
		count[1]++;
}

static __for_speed void watch_one(struct apmu_hist *hist, uint32_t counter, uint32_t cycles)
{
	uint32_t began = apmu_cycles();

	do {
		uint32_t latency = apmu_counter_read(counter);

		if (likely(latency))
			take(hist, counter, latency);
	} while (apmu_cycles() - began < cycles);
}

/* A total has a counter for each CPU. */
static void watch_all(struct apmu_hist *hist, const uint32_t *first, const uint32_t *end,
		      uint32_t cycles)
{
	uint32_t began = apmu_cycles();

	do {
		for (const uint32_t *counter = first; counter < end; counter++) {
			uint32_t latency = apmu_counter_read(*counter);

			if (latency)
				take(hist, *counter, latency);
		}
	} while (apmu_cycles() - began < cycles);
}

/* Takes what the maxima hold, and goes on doing so for @cycles. */
static void watch(struct apmu_hist *hist, uint32_t cycles)
{
	const struct apmu_context *context = apmu_context();
	uint32_t nr = context->first[LATENCY + 1];

	if (nr == 1)
		watch_one(hist, context->counter[0], cycles);
	else
		watch_all(hist, context->counter, context->counter + nr, cycles);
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
APMU_PARAM(struct apmu_hist, dwell, 0, LONGEST_DWELL);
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
	    APMU_ON(STOP, stop),
	    APMU_LIMIT(ACTIVITY, LONGEST_DWELL + 5000));
