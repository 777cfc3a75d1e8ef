// SPDX-License-Identifier: GPL-2.0-only
/* The last-level cache: its geometry, and which ways each core may fill. */
#include <linux/device.h>
#include <linux/of.h>

#include "hw.h"

/* 16 bits for each Source ID. A set bit forbids the way. */
#define LLC_WAY_MASK(source)	(0x40 + 2 * (source))
#define LLC_MAX_WAYS		16
#define LLC_DEFAULT_LINE_BYTES	64

static int read_llc(struct device *dev, struct device_node *node, struct apmu_llc *llc)
{
	u32 size = 0, sets = 0, ways = 0;
	resource_size_t regs_size;

	of_property_read_u32(node, "cache-block-size", &llc->line_bytes);
	of_property_read_u32(node, "cache-sets", &sets);
	of_property_read_u32(node, "cache-size", &size);
	if (sets && llc->line_bytes)
		ways = size / sets / llc->line_bytes;
	if (!ways || ways > LLC_MAX_WAYS)
		return dev_err_probe(dev, -EINVAL,
				     "%pOF: cache-size, cache-sets and cache-block-size must give 1 to %d ways\n",
				     node, LLC_MAX_WAYS);

	llc->regs = devm_of_iomap(dev, node, 0, &regs_size);
	if (IS_ERR(llc->regs))
		return dev_err_probe(dev, PTR_ERR(llc->regs), "%pOF: cannot map reg\n", node);
	if (regs_size < LLC_WAY_MASK(APMU_PACKET_FIELD + 1))
		return dev_err_probe(dev, -EINVAL, "%pOF: reg does not reach the way masks\n",
				     node);

	llc->way_bytes = size / ways;
	llc->all_ways = GENMASK(ways - 1, 0);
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
	llc->line_bytes = LLC_DEFAULT_LINE_BYTES;
	node = of_parse_phandle(apmu->dev->of_node, "pulp,llc", 0);
	if (!node)
		return 0;

	err = read_llc(apmu->dev, node, llc);
	of_node_put(node);
	return err;
}

void apmu_llc_set_ways(const struct apmu_llc *llc, const struct apmu_core *core, u32 ways)
{
	if (llc->regs)
		writew(llc->all_ways & ~ways, llc->regs + LLC_WAY_MASK(core->source));
}
