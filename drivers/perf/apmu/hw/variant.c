// SPDX-License-Identifier: GPL-2.0-only
/* What differs between builds of the chip. */
#include "hw.h"

#define APMU_EVENT_BITS	4

static const struct apmu_variant apmu_four_cores = { .port_bits = 4, .source_bits = 4 };

int apmu_variant_init(struct apmu *apmu)
{
	apmu->variant = &apmu_four_cores;
	return 0;
}

/* Each field of SEL is a value above a mask of the same width. */
static u32 apmu_sel_append(u32 sel, u8 value, u8 mask, unsigned int bits)
{
	return (sel << bits | value) << bits | (mask & GENMASK(bits - 1, 0));
}

u32 apmu_filter_encode(const struct apmu *apmu, const struct apmu_filter *filter)
{
	const struct apmu_variant *variant = apmu->variant;
	u32 sel;

	sel = apmu_sel_append(0, filter->port, filter->port_mask, variant->port_bits);
	sel = apmu_sel_append(sel, filter->source, filter->source_mask, variant->source_bits);
	return apmu_sel_append(sel, filter->event, filter->event_mask, APMU_EVENT_BITS);
}
