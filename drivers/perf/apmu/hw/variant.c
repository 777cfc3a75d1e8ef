// SPDX-License-Identifier: GPL-2.0-only
/*
 * What differs between builds of the chip.
 *
 * No register names the build, and one devicetree is used with many bitstreams.
 * So loads that have no side effect find out where the address decoders end.
 */
#include <linux/device.h>
#include <linux/sizes.h>

#include "hw.h"

#define APMU_EVENT_BITS		4

/* What a load gives where nothing is, and past the end of a register file. */
#define APMU_HOLE		0xbadcab1e
#define APMU_PAST_THE_END	0xba5e1e55
/* A scratchpad could hold the hole's pattern by chance, so several words must show it. */
#define APMU_HOLE_WORDS		4

/* The cores' event units, as an offset from the APMU's registers. */
#define APMU_EVU_PAGE		0x201000
#define APMU_KNOWN_CORES	4

/* The driver uses as much of the DSPM as every build has. */
#define APMU_DSPM_USED		SZ_128K

/* The ISPM follows the registers, and the DSPM follows the ISPM (S3). */
static const struct apmu_scratchpads {
	u32 ispm_size;
	u32 dspm_size;
} apmu_known_scratchpads[] = {
	{ SZ_4K, SZ_128K },
	{ SZ_8K, SZ_128K },
	{ SZ_4K, SZ_1M },
};

static const struct apmu_variant apmu_four_cores = { .port_bits = 4, .source_bits = 4 };

static bool apmu_is_hole(const void __iomem *address)
{
	for (int word = 0; word < APMU_HOLE_WORDS; word++)
		if (readl(address + word * sizeof(u32)) != APMU_HOLE)
			return false;

	return true;
}

static const struct apmu_scratchpads *apmu_detect_scratchpads(const void __iomem *window)
{
	for (int i = 0; i < ARRAY_SIZE(apmu_known_scratchpads); i++) {
		const struct apmu_scratchpads *known = &apmu_known_scratchpads[i];
		u32 end = APMU_REGS_SIZE + known->ispm_size + known->dspm_size;

		if (!apmu_is_hole(window + end - SZ_4K) && apmu_is_hole(window + end))
			return known;
	}

	return NULL;
}

/* With another number of cores the ports are numbered otherwise, and SEL may be wider. */
static bool apmu_has_known_cores(const void __iomem *window)
{
	const void __iomem *end = window + APMU_EVU_PAGE + APMU_KNOWN_CORES * APMU_EVU_SIZE;

	return readl(end - APMU_EVU_SIZE) != APMU_PAST_THE_END && readl(end) == APMU_PAST_THE_END;
}

static struct resource *apmu_resource_after(struct apmu *apmu, const struct resource *previous,
					    u32 size, const char *name)
{
	struct resource res = DEFINE_RES_MEM_NAMED(previous->end + 1, size, name);

	return devm_kmemdup(apmu->dev, &res, sizeof(res), GFP_KERNEL);
}

int apmu_variant_init(struct apmu *apmu)
{
	void __iomem *window = ioremap(apmu->regs_res->start, APMU_EVU_PAGE + SZ_4K);
	const struct apmu_scratchpads *scratchpads;
	bool known_cores;

	if (!window)
		return -ENOMEM;

	scratchpads = apmu_detect_scratchpads(window);
	known_cores = apmu_has_known_cores(window);
	iounmap(window);
	if (!scratchpads)
		return dev_err_probe(apmu->dev, -ENODEV,
				     "unknown bitstream: its scratchpads end where no known one's do\n");
	if (!known_cores)
		return dev_err_probe(apmu->dev, -ENODEV,
				     "unknown bitstream: it does not have %d cores\n",
				     APMU_KNOWN_CORES);

	apmu->variant = &apmu_four_cores;
	apmu->ispm_res = apmu_resource_after(apmu, apmu->regs_res, scratchpads->ispm_size, "ispm");
	if (!apmu->ispm_res)
		return -ENOMEM;

	apmu->dspm_res = apmu_resource_after(apmu, apmu->ispm_res, APMU_DSPM_USED, "dspm");
	return apmu->dspm_res ? 0 : -ENOMEM;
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
