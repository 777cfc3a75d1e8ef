// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting one event of several CPUs with the fewest counters.
 *
 * The CPUs' selectors differ in their port or in their source. A mask that
 * ignores some bits of that field matches a block of 2, 4 or 8 values. The CPUs'
 * values are split into the fewest such blocks, by trying every way to do it.
 */
#include "internal.h"

/* The values that equal @value in all bits but those of @ignore. */
struct apmu_block {
	u8 value;
	u8 ignore;
};

/**
 * struct apmu_split - the search for the best split
 * @bits: the width of the field
 * @trial: the blocks of the split that is being tried
 * @best: those of the shortest one so far
 * @nr_best: how many they are
 */
struct apmu_split {
	unsigned int bits;
	struct apmu_block trial[APMU_MAX_PORTS];
	struct apmu_block best[APMU_MAX_PORTS];
	unsigned int nr_best;
};

static u64 apmu_block_values(struct apmu_block block)
{
	u64 values = BIT_ULL(block.value);

	for (unsigned int bit = 1; bit <= block.ignore; bit <<= 1)
		if (block.ignore & bit)
			values |= values << bit;

	return values;
}

/* Recurses once for each block, so no deeper than there are CPUs. */
static void apmu_split_values(struct apmu_split *split, u64 values, unsigned int nr)
{
	if (!values) {
		memcpy(split->best, split->trial, sizeof(split->best));
		split->nr_best = nr;
		return;
	}

	for (int ignore = BIT(split->bits) - 1; ignore >= 0 && nr + 1 < split->nr_best; ignore--) {
		struct apmu_block block = { __ffs64(values), ignore };

		if (block.value & ignore || apmu_block_values(block) & ~values)
			continue;
		split->trial[nr] = block;
		apmu_split_values(split, values & ~apmu_block_values(block), nr + 1);
	}
}

static void apmu_merge_selectors(const struct apmu *apmu, struct apmu_event *event)
{
	struct apmu_selector selector = event->selectors[0];
	struct apmu_filter *filter = &selector.filter;
	bool by_source = filter->source_mask;
	struct apmu_split split = {
		.bits = by_source ? apmu->variant->source_bits : apmu->variant->port_bits,
		.nr_best = event->nr + 1,
	};
	u64 values = 0;

	/* Each EVU has its own slots, and an info operation sees one port a cycle (E7). */
	if (!by_source && (selector.evu_code || selector.info))
		return;

	for (int i = 0; i < event->nr; i++)
		values |= BIT_ULL(by_source ? event->selectors[i].filter.source :
					      event->selectors[i].filter.port);
	apmu_split_values(&split, values, 0);

	event->nr = split.nr_best;
	for (int i = 0; i < event->nr; i++) {
		u8 mask = apmu_mask_ignoring(split.best[i].ignore, split.bits);

		if (by_source) {
			filter->source = split.best[i].value;
			filter->source_mask = mask;
		} else {
			filter->port = split.best[i].value;
			filter->port_mask = mask;
		}
		event->selectors[i] = selector;
	}
}

int apmu_event_cover(const struct apmu *apmu, u8 id, const struct cpumask *cpus,
		     struct apmu_event *event)
{
	const struct apmu_event_config config = { APMU_PERF_CONFIG(id) };
	unsigned int cpu, nr = 0;

	event->nr = 0;
	for_each_cpu(cpu, cpus)
		if (nr == ARRAY_SIZE(event->selectors) ||
		    apmu_event_decode_on(apmu, &config, cpu, &event->selectors[nr++]))
			return -EINVAL;

	event->nr = nr;
	event->is_max = nr && apmu_info_is_max(event->selectors[0].info);
	if (nr)
		apmu_merge_selectors(apmu, event);

	return 0;
}
