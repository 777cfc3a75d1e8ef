// SPDX-License-Identifier: GPL-2.0-only
/* The last-level cache: its geometry, its range, and which ways each core may fill. */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/of.h>
#include <linux/of_address.h>

#include "hw.h"

/* The entries of the node's reg. */
enum { LLC_REG_CONFIG, LLC_REG_RANGE };

/* The masks see two bits of a Source ID. */
#define LLC_MASKED_SOURCES	4
/* 16 bits for each Source ID. A set bit forbids the way. */
#define LLC_WAY_MASKS		0x40
#define LLC_WAY_MASK(source)	(2 * (source))
#define LLC_DEFAULT_LINE_BYTES	64

/* For devicetrees from before version 3 of the binding, which do not say where the range is. */
#define LLC_DEFAULT_RANGE_REGS	0x1a106018
#define LLC_RANGE_START		0x0
#define LLC_RANGE_END		0x4
#define LLC_RANGE_SIZE		0x8
#define LLC_DRAM_START		0x80000000U

/* Other drivers may own the rest of the cache's registers. */
static int apmu_llc_map_masks(struct apmu *apmu, struct device_node *node)
{
	struct resource all, masks;
	unsigned int cpu, sources = 0;

	for_each_possible_cpu(cpu)
		sources = max(sources, apmu->cores[cpu].source + 1U);
	if (of_address_to_resource(node, LLC_REG_CONFIG, &all) ||
	    resource_size(&all) < LLC_WAY_MASKS + LLC_WAY_MASK(sources))
		return dev_err_probe(apmu->dev, -EINVAL, "%pOF: reg does not reach the way masks\n",
				     node);

	masks = all;
	masks.name = "way masks";
	masks.start += LLC_WAY_MASKS;
	masks.end = masks.start + LLC_WAY_MASK(sources) - 1;
	apmu->llc->regs = devm_ioremap_resource(apmu->dev, &masks);

	return PTR_ERR_OR_ZERO((__force void *)apmu->llc->regs);
}

static int apmu_llc_read_geometry(struct device *dev, struct device_node *node,
				  struct apmu_llc *llc)
{
	u32 size = 0, sets = 0, ways = 0;

	of_property_read_u32(node, "cache-block-size", &llc->line_bytes);
	of_property_read_u32(node, "cache-sets", &sets);
	of_property_read_u32(node, "cache-size", &size);
	if (sets && llc->line_bytes)
		ways = size / sets / llc->line_bytes;
	if (!ways || ways > APMU_MAX_WAYS)
		return dev_err_probe(dev, -EINVAL,
				     "%pOF: cache-size, cache-sets and cache-block-size must give 1 to %d ways\n",
				     node, APMU_MAX_WAYS);

	llc->way_bytes = size / ways;
	llc->all_ways = GENMASK(ways - 1, 0);
	return 0;
}

static int apmu_llc_find_range(struct apmu *apmu, struct device_node *node)
{
	struct resource range;

	if (!of_get_address(node, LLC_REG_RANGE, NULL, NULL))
		return 0;
	if (of_address_to_resource(node, LLC_REG_RANGE, &range) ||
	    resource_size(&range) != LLC_RANGE_SIZE)
		return dev_err_probe(apmu->dev, -EINVAL, "%pOF: reg \"range\" must be %d bytes\n",
				     node, LLC_RANGE_SIZE);

	apmu->llc->range = range.start;
	return 0;
}

int apmu_llc_init(struct apmu *apmu)
{
	struct apmu_llc *llc = devm_kzalloc(apmu->dev, sizeof(*llc), GFP_KERNEL);
	struct device_node *node;
	int err;

	if (!llc)
		return -ENOMEM;

	apmu->llc = llc;
	llc->range = LLC_DEFAULT_RANGE_REGS;
	llc->line_bytes = LLC_DEFAULT_LINE_BYTES;
	node = of_parse_phandle(apmu->dev->of_node, "pulp,llc", 0);
	if (!node)
		return 0;

	err = apmu_llc_read_geometry(apmu->dev, node, llc);
	if (!err)
		err = apmu_llc_find_range(apmu, node);
	if (!err)
		err = apmu_llc_map_masks(apmu, node);
	of_node_put(node);
	return err;
}

/*
 * Outside the range a DRAM request moves 16 bytes, not a line, and way masks do
 * nothing. Widening it is safe at any time. Shrinking it hangs the SoC, so it
 * stays wide when the driver goes.
 */
int apmu_llc_cover_dram(struct apmu *apmu)
{
	u32 end = min_t(phys_addr_t, virt_to_phys(high_memory - 1) + 1, U32_MAX);
	void __iomem *range = ioremap(apmu->llc->range, LLC_RANGE_SIZE);
	bool covered;

	if (!range)
		return -ENOMEM;

	if (readl(range + LLC_RANGE_START) > LLC_DRAM_START)
		writel(LLC_DRAM_START, range + LLC_RANGE_START);
	if (readl(range + LLC_RANGE_END) < end) {
		dev_info(apmu->dev, "widening the LLC's range to %#x\n", end);
		writel(end, range + LLC_RANGE_END);
	}
	covered = readl(range + LLC_RANGE_START) <= LLC_DRAM_START &&
		  readl(range + LLC_RANGE_END) >= end;
	iounmap(range);

	if (!covered)
		return dev_err_probe(apmu->dev, -EIO, "the LLC does not cache all of DRAM\n");

	return 0;
}

void apmu_llc_drop_masks(struct apmu_llc *llc)
{
	*llc = (struct apmu_llc){ .line_bytes = llc->line_bytes };
}

/* Otherwise one task's mask would confine the task on another core too. */
int apmu_llc_drop_shared_masks(struct apmu *apmu)
{
	if (apmu->variant->nr_cores > LLC_MASKED_SOURCES)
		apmu_llc_drop_masks(apmu->llc);

	return 0;
}

static void apmu_llc_write_mask(const struct apmu_llc *llc, const struct apmu_core *core, u32 ways)
{
	if (llc->regs)
		writew(llc->all_ways & ~ways, llc->regs + LLC_WAY_MASK(core->source));
}

void apmu_llc_set_ways(const struct apmu_llc *llc, const struct apmu_core *core, u32 ways)
{
	/* This holds off the grace period in apmu_llc_shut_down(). */
	guard(preempt)();
	if (!READ_ONCE(llc->is_shut_down))
		apmu_llc_write_mask(llc, core, ways);
}

void apmu_llc_shut_down(struct apmu *apmu)
{
	unsigned int cpu;

	WRITE_ONCE(apmu->llc->is_shut_down, true);
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		apmu_llc_write_mask(apmu->llc, &apmu->cores[cpu], apmu->llc->all_ways);
}
