// SPDX-License-Identifier: GPL-2.0-only
/* Prints a histogram as a drawing or as JSON. */
#include <math.h>

#include "common/device.h"
#include "hist/histogram.h"

#define EVEN_ROWS	16
/* Those of one width, one for each doubling beyond them, and those that an edge cuts off. */
#define MAX_ROWS	(EVEN_ROWS + 16 + MAX_EDGES)

static const struct {
	const char *name;
	unsigned int per_mille;
} percentiles[] = { { "p50", 500 }, { "p90", 900 }, { "p99", 990 }, { "p99.9", 999 } };

static json_object *summarise(const struct histogram *histogram)
{
	json_object *cycles = json_object_new_object();

	put_number(cycles, "min", histogram->min);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		put_number(cycles, percentiles[i].name,
			   histogram_percentile(histogram, percentiles[i].per_mille));
	put_number(cycles, "max", histogram->max);
	return cycles;
}

static json_object *append_range(json_object *array, uint32_t from, uint32_t to, uint64_t responses)
{
	json_object *range = append(array, json_object_new_object());

	put_number(range, "from", from);
	put_number(range, "to", to);
	put_number(range, "responses", responses);
	return range;
}

static void print_as_json(const struct histogram *histogram)
{
	const struct bands *bands = &histogram->bands;
	json_object *object = json_object_new_object(), *array;

	put_text(object, "event", histogram->event);
	put_number(object, "clock_hz", device_info()->clock_hz);
	put_number(object, "responses", histogram->responses);
	put_number(object, "samples", histogram->samples);
	put_number(object, "missed", histogram->responses - histogram->samples);
	put(object, "cycles", histogram->nr ? summarise(histogram) : NULL);

	put(object, "exact", json_object_new_boolean(bands->nr == 1 || bands->counted == 1));
	put(object, "fewer_edges",
	    bands->shortfall ? json_object_new_string(bands->shortfall) : NULL);
	array = put(object, "bands", json_object_new_array());
	for (unsigned int i = 0; i < bands->nr; i++)
		append_range(array, bands->edges[i], bands->edges[i + 1] - 1, bands->responses[i]);

	array = put(object, "buckets", json_object_new_array());
	for (unsigned int i = 0; i < histogram->nr; i++) {
		const struct bucket *bucket = &histogram->buckets[i];

		put_number(append_range(array, bucket->from, bucket->to, bucket->responses),
			   "samples", bucket->samples);
	}
	print_json(object);
}

/* Where the band that holds @cycles ends. */
static uint32_t next_edge(const struct bands *bands, uint32_t cycles)
{
	const uint32_t *edge = bands->edges;

	while (*edge <= cycles)
		edge++;
	return *edge;
}

/*
 * Rows of one width cover 99% of the responses, and each further row ends at a power of two.
 * No row crosses an edge or cuts a bucket. Returns how many there are.
 */
static unsigned int choose_rows(const struct histogram *histogram, struct bucket *rows)
{
	const struct bucket *bucket = histogram->buckets, *end = bucket + histogram->nr;
	uint32_t bulk = histogram_percentile(histogram, 990), width = 1, from;
	unsigned int nr = 0;

	while (bulk / width - bucket->from / width >= EVEN_ROWS || bulk / width >= APMU_HIST_EXACT)
		width *= 2;
	for (from = bucket->from / width * width; bucket < end; from = rows[nr++].to + 1) {
		uint32_t next = from <= bulk ? (from / width + 1) * width : 2U << ilogb(from);
		uint32_t edge = next_edge(&histogram->bands, from);
		struct bucket *row = &rows[nr];

		*row = (struct bucket){ .from = from, .to = (next < edge ? next : edge) - 1 };
		for (; bucket < end && bucket->from <= row->to; bucket++) {
			row->responses += bucket->responses;
			if (bucket->to > row->to)
				row->to = bucket->to;
		}
	}
	return nr;
}

static void draw(const struct histogram *histogram)
{
	static const char bar[] = "########################################";
	struct bucket rows[MAX_ROWS];
	unsigned int nr = choose_rows(histogram, rows);
	uint64_t tallest = 0;

	for (unsigned int i = 0; i < nr; i++)
		if (rows[i].responses > tallest)
			tallest = rows[i].responses;
	fprintf(out, "\n%14s %12s %7s\n", "CYCLES", "RESPONSES", "SHARE");
	for (const struct bucket *row = rows; row < rows + nr; row++)
		fprintf(out, "%5u .. %5u %12ju %6.2f%% |%.*s\n", row->from, row->to,
			(uintmax_t)row->responses, 100.0 * row->responses / histogram->responses,
			(int)ceil((sizeof(bar) - 1.0) * row->responses / tallest), bar);
}

static void print_summary(json_object *cycles)
{
	double cycle_ns = (double)NS_PER_SECOND / device_info()->clock_hz;
	json_object_iter item;

	fprintf(out, "\n%6s", "");
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8s", item.key);
	fputs("\ncycles", out);
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8d", json_object_get_int(item.val));
	fputs("\n    ns", out);
	json_object_object_foreachC(cycles, item)
		fprintf(out, " %8.0f", json_object_get_int(item.val) * cycle_ns);
	putc('\n', out);
}

/* Says which figures are counts and which are estimates. */
static void print_method(const struct histogram *histogram)
{
	const struct bands *bands = &histogram->bands;
	double sampled = 100.0 * histogram->samples / histogram->responses;

	putc('\n', out);
	if (bands->nr > 1) {
		fputs(bands->counted == 1 ? "Exact at these edges:" : "Scaled at these edges:",
		      out);
		for (unsigned int i = 1; i < bands->nr; i++)
			fprintf(out, " %u", bands->edges[i]);
		putc('\n', out);
		if (bands->counted != 1)
			print_line("Others had the edges' counters for %.1f%% of the time.",
				   100 - 100 * bands->counted);
	}
	if (bands->shortfall)
		print_line("There are %s edges, as %s.", bands->nr > 1 ? "fewer" : "no",
			   bands->shortfall);
	print_line("The shape%s is from samples of %.1f%% of the responses, often the slow ones.",
		   bands->nr > 1 ? " between edges" : "", sampled);
}

void report_histogram(const struct histogram *histogram, bool json)
{
	if (json) {
		print_as_json(histogram);
		return;
	}
	print_line("Latency of %s: %ju responses", histogram->event,
		   (uintmax_t)histogram->responses);
	if (histogram->nr) {
		draw(histogram);
		print_summary(summarise(histogram));
		print_method(histogram);
	}
}
