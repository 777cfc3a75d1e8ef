// SPDX-License-Identifier: GPL-2.0-only
#include "hist/histogram.h"

/* Rounding the running total, not each part, makes the parts add up to the whole. */
struct apportionment {
	uint64_t whole, all_weights, weights_so_far, given;
};

static uint64_t next_part(struct apportionment *parts, uint64_t weight)
{
	uint64_t before = parts->given;

	parts->weights_so_far += weight;
	parts->given = (__uint128_t)parts->whole * parts->weights_so_far / parts->all_weights;
	return parts->given - before;
}

/* Bands that had their counters for part of the time give only proportions. */
static void scale_bands(struct bands *bands, uint64_t responses)
{
	struct apportionment parts = { .whole = responses };

	for (unsigned int i = 0; i < bands->nr; i++)
		parts.all_weights += bands->responses[i];
	if (parts.all_weights) {
		for (unsigned int i = 0; i < bands->nr; i++)
			bands->responses[i] = next_part(&parts, bands->responses[i]);
		return;
	}
	if (bands->nr > 1)
		bands->shortfall = "others took their counters";
	bands->nr = 1;
	bands->edges[1] = LATENCY_LIMIT;
	bands->responses[0] = responses;
}

static void add_bucket(struct histogram *histogram, struct bucket bucket)
{
	if (!bucket.responses)
		return;
	/* The policy runs a moment longer than the bands count. */
	if (bucket.samples > bucket.responses)
		bucket.samples = bucket.responses;
	histogram->buckets[histogram->nr++] = bucket;
	histogram->responses += bucket.responses;
	histogram->samples += bucket.samples;
}

/* The policy's buckets are finer than any edge, so none lies in two bands. */
static void add_band(struct histogram *histogram, const struct apmu_hist *sampled, uint32_t from,
		     uint32_t end, uint64_t responses)
{
	struct apportionment parts = { .whole = responses };
	uint32_t first = 0, last;

	while (apmu_hist_floor(first) < from)
		first++;
	for (last = first; apmu_hist_floor(last) < end; last++)
		parts.all_weights += sampled->buckets[last];

	if (!parts.all_weights) {
		add_bucket(histogram, (struct bucket){ from, end - 1, responses, 0 });
		return;
	}
	for (uint32_t i = first; i < last; i++)
		add_bucket(histogram, (struct bucket){
			.from = apmu_hist_floor(i),
			.to = apmu_hist_floor(i + 1) - 1,
			.responses = next_part(&parts, sampled->buckets[i]),
			.samples = sampled->buckets[i],
		});
}

static uint32_t within(const struct bucket *bucket, uint32_t cycles)
{
	return cycles >= bucket->from && cycles <= bucket->to ? cycles : bucket->to;
}

void histogram_combine(struct histogram *histogram, const struct apmu_hist *sampled)
{
	struct bands *bands = &histogram->bands;

	if (bands->counted != 1)
		scale_bands(bands, sampled->responses);
	for (unsigned int i = 0; i < bands->nr; i++)
		add_band(histogram, sampled, bands->edges[i], bands->edges[i + 1],
			 bands->responses[i]);
	if (!histogram->nr)
		return;
	histogram->min = within(&histogram->buckets[0], sampled->min);
	histogram->max = within(&histogram->buckets[histogram->nr - 1], sampled->max);
}

uint32_t histogram_percentile(const struct histogram *histogram, unsigned int per_mille)
{
	uint64_t rank = (histogram->responses * per_mille + 999) / 1000;
	const struct bucket *bucket = histogram->buckets;

	for (; rank > bucket->responses; bucket++)
		rank -= bucket->responses;
	return bucket->to < histogram->max ? bucket->to : histogram->max;
}
