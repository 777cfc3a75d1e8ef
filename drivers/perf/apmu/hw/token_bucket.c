// SPDX-License-Identifier: GPL-2.0-only
/*
 * The token bucket in front of each core.
 *
 * A cost above the limit, or a refill of 0, stops a core with no interrupt able to help.
 * So those three are set to 1 here, once, and never written again.
 */
#include <linux/device.h>

#include "hw.h"

static void __iomem *apmu_token_bucket(const struct apmu *apmu, unsigned int core)
{
	return apmu->token_buckets + APMU_BUCKET(core);
}

void apmu_token_buckets_open(struct apmu *apmu)
{
	for (unsigned int core = 0; apmu->token_buckets && core < apmu->variant->nr_cores; core++)
		writel_relaxed(0, apmu_token_bucket(apmu, core) + APMU_BUCKET_ENABLE);
}

void apmu_token_buckets_set_interval(struct apmu *apmu, u32 cycles)
{
	for (unsigned int core = 0; apmu->token_buckets && core < apmu->variant->nr_cores; core++)
		writel_relaxed(cycles, apmu_token_bucket(apmu, core) + APMU_BUCKET_INTERVAL);
}

u32 apmu_token_bucket_switch(const struct apmu *apmu, unsigned int cpu)
{
	return apmu->regs_res->start + APMU_BUCKET_PAGE + APMU_BUCKET(apmu->cores[cpu].source) +
	       APMU_BUCKET_ENABLE;
}

static void apmu_token_buckets_exit(void *apmu)
{
	apmu_token_buckets_open(apmu);
}

int apmu_token_buckets_init(struct apmu *apmu)
{
	struct resource res = DEFINE_RES_MEM_NAMED(apmu->regs_res->start + APMU_BUCKET_PAGE,
						   APMU_BUCKET(apmu->variant->nr_cores), "buckets");
	void __iomem *regs;

	if (!apmu->variant->has_token_buckets)
		return 0;

	regs = devm_ioremap_resource(apmu->dev, &res);
	if (IS_ERR(regs))
		return PTR_ERR(regs);

	apmu->token_buckets = regs;
	apmu_token_buckets_open(apmu);
	for (unsigned int core = 0; core < apmu->variant->nr_cores; core++) {
		regs = apmu_token_bucket(apmu, core);
		writel(1, regs + APMU_BUCKET_READ_COST);
		writel(1, regs + APMU_BUCKET_WRITE_COST);
		writel(1, regs + APMU_BUCKET_REFILL);
		writel(1, regs + APMU_BUCKET_LIMIT);
	}

	return devm_add_action_or_reset(apmu->dev, apmu_token_buckets_exit, apmu);
}
