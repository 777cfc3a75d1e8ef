// SPDX-License-Identifier: GPL-2.0-only
/*
 * What differs between builds of the chip.
 *
 * No register names the build, and one devicetree is used with many bitstreams.
 * So loads that have no side effect find out where the address decoders end.
 */
#include <linux/device.h>
#include <linux/sizes.h>
#include <linux/smp.h>

#include "hw.h"

/* What a load gives where nothing is, and past the end of a register file. */
#define APMU_HOLE		0xbadcab1e
#define APMU_PAST_THE_END	0xba5e1e55
/* A scratchpad could hold the hole's pattern by chance, so several words must show it. */
#define APMU_HOLE_WORDS		4

/* The cores' event units, as an offset from the APMU's registers. */
#define APMU_EVU_PAGE		0x201000
#define APMU_FEW_CORES		4
#define APMU_MANY_CORES		8

/* The LLC's bandwidth controller, which came last. Elsewhere this aliases another register. */
#define APMU_CBQRI_BEFORE_REGS	0x3400
#define APMU_CBQRI_ID		0x40010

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

/* As measured on the model, which is fitted to the chip's micro-benchmarks. */
static const struct apmu_read_costs apmu_read_costs = { .hit = 4050, .miss = 4780 };
static const struct apmu_read_costs apmu_read_costs_c = { .hit = 4050, .miss = 7250 };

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

static unsigned int apmu_count_cores(const void __iomem *window)
{
	unsigned int cores = 0;

	while (cores <= APMU_MANY_CORES &&
	       readl(window + APMU_EVU_PAGE + cores * APMU_EVU_SIZE) != APMU_PAST_THE_END)
		cores++;

	return cores;
}

static bool apmu_has_bandwidth_controller(struct apmu *apmu)
{
	void __iomem *id = ioremap(apmu->regs_res->start - APMU_CBQRI_BEFORE_REGS, sizeof(u32));
	bool found = id && readl(id) == APMU_CBQRI_ID;

	if (id)
		iounmap(id);

	return found;
}

/* With another number of cores the ports are numbered otherwise, and SEL may be wider. */
static int apmu_check_cores(struct apmu *apmu)
{
	const struct apmu_variant *variant = apmu->variant;
	bool fits = variant->nr_cores == APMU_FEW_CORES ||
		    apmu->memory_spu->port == 2 * variant->nr_cores + 1;

	if (variant->nr_cores != APMU_FEW_CORES && variant->nr_cores != APMU_MANY_CORES)
		return dev_err_probe(apmu->dev, -ENODEV,
				     "unknown bitstream: it has neither %d nor %d cores\n",
				     APMU_FEW_CORES, APMU_MANY_CORES);

	for (unsigned int port = BIT(variant->port_bits); port <= APMU_MAX_PORTS; port++)
		fits &= apmu->units[port].kind == APMU_UNIT_NONE;
	if (!fits)
		return dev_err_probe(apmu->dev, -ENODEV,
				     "the bitstream has %u cores, and the devicetree is for another number\n",
				     variant->nr_cores);

	return 0;
}

static int apmu_adopt_masters(struct apmu *apmu)
{
	const struct apmu_variant *variant = apmu->variant;

	if (!variant->is_revision_c)
		apmu->nr_masters = 0;

	for (struct apmu_master *master = apmu->masters; master < apmu->masters + apmu->nr_masters;
	     master++) {
		if (master->source < variant->nr_cores || master->source >> variant->source_bits ||
		    master->port >> variant->port_bits ||
		    apmu->units[master->port].kind != APMU_UNIT_NONE)
			return dev_err_probe(apmu->dev, -EINVAL,
					     "master %s has a source or port that cannot be its own\n",
					     master->name);
		if (master->port)
			apmu->units[master->port] =
				(struct apmu_unit){ APMU_UNIT_MASTER_SPU, master->port };
	}

	return 0;
}

static struct resource *apmu_resource_after(struct apmu *apmu, const struct resource *previous,
					    u32 size, const char *name)
{
	struct resource res = DEFINE_RES_MEM_NAMED(previous->end + 1, size, name);

	return devm_kmemdup(apmu->dev, &res, sizeof(res), GFP_KERNEL);
}

int apmu_variant_init(struct apmu *apmu)
{
	struct apmu_variant *variant = devm_kzalloc(apmu->dev, sizeof(*variant), GFP_KERNEL);
	const struct apmu_scratchpads *scratchpads;
	void __iomem *window;
	int err;

	window = variant ? ioremap(apmu->regs_res->start, APMU_BUCKET_PAGE + SZ_4K) : NULL;
	if (!window)
		return -ENOMEM;

	scratchpads = apmu_detect_scratchpads(window);
	variant->nr_cores = apmu_count_cores(window);
	variant->has_token_buckets = readl(window + APMU_BUCKET_PAGE) != APMU_HOLE;
	iounmap(window);
	if (!scratchpads)
		return dev_err_probe(apmu->dev, -ENODEV,
				     "unknown bitstream: its scratchpads end where no known one's do\n");

	variant->port_bits = variant->nr_cores > APMU_FEW_CORES ? 5 : 4;
	variant->source_bits = variant->port_bits;
	/* No load shows most of what is new in revision c, so this looks for its last part. */
	variant->is_revision_c = variant->has_token_buckets && apmu_has_bandwidth_controller(apmu);
	apmu->read_costs = variant->is_revision_c ? apmu_read_costs_c : apmu_read_costs;
	apmu->variant = variant;
	err = apmu_check_cores(apmu) ?: apmu_adopt_masters(apmu);
	if (err)
		return err;

	apmu->ispm_res = apmu_resource_after(apmu, apmu->regs_res, scratchpads->ispm_size, "ispm");
	if (!apmu->ispm_res)
		return -ENOMEM;

	apmu->dspm_res = apmu_resource_after(apmu, apmu->ispm_res, APMU_DSPM_USED, "dspm");
	return apmu->dspm_res ? 0 : -ENOMEM;
}

/* An older EVU sends 0 for every mode, and so counts no load of the kernel's. */
int apmu_variant_test_privilege(struct apmu *apmu)
{
	void __iomem *regs = apmu_counter_regs(apmu, 0);
	struct apmu_unit *evu = apmu->cores[get_cpu()].evu;
	int slot = evu ? apmu_evu_slot_get(evu, APMU_EVU_CODE_LOAD) : -ENODEV;

	if (slot >= 0) {
		writel(apmu_filter_encode(apmu, &(struct apmu_filter){
			evu->port, APMU_MATCH_EXACTLY, APMU_PRIVILEGE_KERNEL, APMU_PRIVILEGE_BITS,
			BIT(slot), BIT(slot) }), regs + APMU_SEL);
		/* Each of these is such a load. */
		for (int i = 0; i < APMU_HOLE_WORDS; i++)
			apmu->variant->has_privilege = readl(regs + APMU_COUNT);
		writel(0, regs + APMU_SEL);
		apmu_evu_slot_put(evu, slot);
		apmu_counter_silence(apmu, 0);
	}
	put_cpu();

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
