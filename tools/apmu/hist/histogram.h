/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram of every response: the bands give its totals, and the samples its shape. */
#ifndef APMU_HISTOGRAM_H
#define APMU_HISTOGRAM_H

#include <apmu/hist.h>

#include "hist/bands.h"

/**
 * struct bucket - the responses with latencies from @from to @to, both included
 * @from: in cycles
 * @to: likewise
 * @responses: never 0
 * @samples: how many of them the policy saw
 */
struct bucket {
	uint32_t from, to;
	uint64_t responses, samples;
};

/**
 * struct histogram - the result of a run
 * @event: what it is of
 * @bands: their responses add up to @responses
 * @responses: the sum over @buckets
 * @samples: likewise
 * @min: the least latency, or the end of the first bucket if that has no sample
 * @max: the greatest, likewise
 * @nr: entries of @buckets
 * @buckets: in rising order; a band without samples is one bucket
 */
struct histogram {
	const char *event;
	struct bands bands;
	uint64_t responses, samples;
	uint32_t min, max;
	unsigned int nr;
	struct bucket buckets[APMU_HIST_BUCKETS];
};

/* Fills in all but the event from the stopped bands and the policy's state. */
void histogram_combine(struct histogram *histogram, const struct apmu_hist *sampled);
/* The least latency that this share of the responses does not exceed. There must be some. */
uint32_t histogram_percentile(const struct histogram *histogram, unsigned int per_mille);

void report_histogram(const struct histogram *histogram, bool json);

#endif
