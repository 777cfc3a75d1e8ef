/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts every response into bands of latency, with the counters' own comparisons.
 *
 * The bands are one flexible perf group, so a budget that needs their counters gets them.
 */
#ifndef APMU_BANDS_H
#define APMU_BANDS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/rates.h"

#define MAX_EDGES	24
/* The hardware's latency wraps here. */
#define LATENCY_LIMIT	65536

/* Latencies, in the order of how much they are wanted as edges. */
struct edge_list {
	unsigned int nr;
	uint32_t cycles[MAX_EDGES];
};

/**
 * struct bands - band n has the latencies from @edges[n] up to, but without, @edges[n + 1]
 * @nr: how many there are; 1 if nothing is counted
 * @edges: from 0 to %LATENCY_LIMIT
 * @responses: in each band, set by bands_stop()
 * @counted: the share of the time in which they had their counters, likewise
 * @shortfall: why there are fewer edges than were wanted, or NULL
 * @leader: the group's descriptor
 * @start: its reading at bands_start()
 */
struct bands {
	unsigned int nr;
	uint32_t edges[MAX_EDGES + 2];
	uint64_t responses[MAX_EDGES + 1];
	double counted;
	const char *shortfall;
	int leader;
	struct group_reading start;
};

/* The greatest latency up to @cycles that can be an edge. */
uint32_t round_down_to_edge(uint32_t cycles);

/* Takes as many of @wanted as @most bands allow. @config is that of a _responses event. */
void bands_open(struct bands *bands, uint64_t config, const struct edge_list *wanted,
		unsigned int most);
void bands_start(struct bands *bands);
void bands_stop(struct bands *bands);

#endif
