/* SPDX-License-Identifier: GPL-2.0-only */
/* From budgets in their users' units to the regulator's table. Arithmetic alone. */
#ifndef APMU_BUCKETS_H
#define APMU_BUCKETS_H

#include "groups.h"
#include "fw/regulator.h"

/**
 * struct apmu_bucket_hardware - what the table depends on besides the set-up
 * @clock_hz: the PE's clock
 * @line_bytes: what one DRAM read or write moves
 * @counters: the hardware counter of each CPU's events
 */
struct apmu_bucket_hardware {
	unsigned long clock_hz;
	u32 line_bytes;
	u8 counters[APMU_REGULATOR_CPUS][APMU_NR_TRAFFIC];
};

extern const struct apmu_range apmu_period_range;
extern const struct apmu_range apmu_weight_range;
extern const struct apmu_range apmu_sustainable_range;

struct apmu_range apmu_budget_range(const struct apmu_bucket_hardware *hardware,
				    enum apmu_resource resource);
struct apmu_range apmu_burst_range(const struct apmu_bucket_hardware *hardware);
u32 apmu_default_burst_us(const struct apmu_bucket_hardware *hardware);

/* Returns 0, or an error with a sentence in @why. */
int apmu_buckets_build(const struct apmu_setup *setup, const struct apmu_bucket_hardware *hardware,
		       struct apmu_regulator_table *table, char *why);

#endif /* APMU_BUCKETS_H */
