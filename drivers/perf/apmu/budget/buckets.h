/* SPDX-License-Identifier: GPL-2.0-only */
/* From limits to the regulator's table. Arithmetic alone. */
#ifndef APMU_BUCKETS_H
#define APMU_BUCKETS_H

#include "regulator.h"
#include "fw/regulator.h"

/* The register in which @cpu names its group. No counter is ever reloaded from it (E6). */
#define APMU_GROUP_REGISTER(cpu)	(APMU_COUNTER(cpu) + APMU_BUDGET)

#define APMU_QUIET_REGISTER		APMU_GROUP_REGISTER(APMU_MAX_CPUS)
#define APMU_QUIET_LENGTH_REGISTER	APMU_GROUP_REGISTER(APMU_MAX_CPUS + 2)
#define APMU_LONG_BURSTS_REGISTER	APMU_GROUP_REGISTER(APMU_MAX_CPUS + 1)

void apmu_buckets_caps(const struct apmu_rates *rates, struct apmu_budget_caps *caps);

/* @regs is where the PE sees the registers. Returns 0, or -ENOSPC with too many meters. */
int apmu_buckets_build(const struct apmu_limits *limits, const struct apmu_meters *meters, u32 regs,
		       struct apmu_regulator_table *table);

#endif /* APMU_BUCKETS_H */
