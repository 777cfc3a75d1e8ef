// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter compares a slice of the latency with 4-bit bounds. So it can count a band whose
 * ends are multiples of one power of two, and at most 16 times that power.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <linux/apmu_perf.h>

#include "hist/bands.h"
#include "verb.h"

#define BOUND_BITS	4
#define LATENCY_END_BIT	15
#define OP_COUNT_FROM	8
#define OP_COUNT_RANGE	9

#define INFO_FIELD(name, value)	((uint64_t)(value) << __builtin_ctzll(APMU_PERF_INFO_##name))

uint32_t round_down_to_edge(uint32_t cycles)
{
	unsigned int shift = 0;

	while (cycles >> shift >= 1 << BOUND_BITS)
		shift++;
	return cycles >> shift << shift;
}

/* The end of the widest band from the edge @from that one counter can count, up to @to. */
static uint32_t reach(uint32_t from, uint32_t to)
{
	uint32_t end = from;

	if (!from || to == LATENCY_LIMIT)
		return to;
	for (uint32_t step = 1; from % step == 0; step *= 2) {
		uint32_t last = to / step < 1 << BOUND_BITS ? to / step * step : step << BOUND_BITS;

		if (last > end)
			end = last;
	}
	return end;
}

/* Lays out the first @nr of @wanted, and any edges that a counter needs between them. */
static bool lay_out(struct bands *bands, const struct edge_list *wanted, unsigned int nr,
		    unsigned int most)
{
	uint32_t edge = 0;

	for (bands->nr = 0; edge < LATENCY_LIMIT; bands->edges[++bands->nr] = edge) {
		uint32_t next = LATENCY_LIMIT;

		if (bands->nr && bands->nr >= most)
			return false;
		for (unsigned int i = 0; i < nr; i++)
			if (wanted->cycles[i] > edge && wanted->cycles[i] < next)
				next = wanted->cycles[i];
		edge = reach(edge, next);
	}
	return true;
}

static uint64_t band_operation(uint32_t from, uint32_t to)
{
	unsigned int shift = __builtin_ctz(from | to);
	uint64_t slice = APMU_PERF_INFO | INFO_FIELD(START, shift) |
			 INFO_FIELD(END, LATENCY_END_BIT) | INFO_FIELD(LOWER, from >> shift);

	if (to == LATENCY_LIMIT)
		return slice | INFO_FIELD(OP, OP_COUNT_FROM);
	return slice | INFO_FIELD(OP, OP_COUNT_RANGE) | INFO_FIELD(UPPER, (to >> shift) - 1);
}

static bool open_group(struct bands *bands, uint64_t config)
{
	uint64_t configs[MAX_EDGES + 1], operations[MAX_EDGES + 1];
	int fds[MAX_EDGES + 1];

	for (unsigned int i = 0; i < bands->nr; i++) {
		configs[i] = config;
		operations[i] = band_operation(bands->edges[i], bands->edges[i + 1]);
	}
	if (!open_event_group(fds, configs, operations, bands->nr)) {
		bands->shortfall = errno == EACCES ? "they take CAP_PERFMON" :
						     "perf refused their counters";
		return false;
	}
	bands->leader = fds[0];
	return true;
}

void bands_open(struct bands *bands, uint64_t config, const struct edge_list *wanted,
		unsigned int most)
{
	*bands = (struct bands){};
	for (unsigned int nr = wanted->nr; ; nr--) {
		if (!lay_out(bands, wanted, nr, most <= MAX_EDGES ? most : MAX_EDGES + 1))
			bands->shortfall = "too few counters are free";
		else if (bands->nr == 1 || open_group(bands, config))
			return;
	}
}

static void read_group(const struct bands *bands, struct group_reading *reading)
{
	if (read(bands->leader, reading, sizeof(*reading)) <= 0)
		err(EXIT_FAILURE, "cannot read the counters");
}

void bands_start(struct bands *bands)
{
	if (bands->nr > 1)
		read_group(bands, &bands->start);
}

void bands_stop(struct bands *bands)
{
	const struct group_reading *start = &bands->start;
	struct group_reading end;

	if (bands->nr == 1)
		return;
	read_group(bands, &end);
	for (unsigned int i = 0; i < bands->nr; i++)
		bands->responses[i] = end.values[i] - start->values[i];
	bands->counted = (double)(end.running_ns - start->running_ns) /
			 (end.enabled_ns - start->enabled_ns);
}
