/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's side of the regulator policy. The caller serialises. */
#ifndef APMU_REGULATOR_H
#define APMU_REGULATOR_H

#include <linux/apmu.h>

#include "fw/regulator.h"

struct apmu;
struct kernfs_node;

/**
 * struct apmu_regulator - the policy that enforces budgets
 * @apmu: the device
 * @policy: NULL while it is not loaded
 * @spare: which of its tables is not in use
 * @period: as last sent
 * @table: as last sent
 * @dead: it has ended by itself; set asynchronously, after @cause
 * @cause: why
 * @watched: a file to notify whenever apmu_regulator_print_state() changes
 */
struct apmu_regulator {
	struct apmu *apmu;
	struct apmu_policy *policy;
	unsigned int spare;
	u32 period;
	struct apmu_regulator_table table;
	bool dead;
	char cause[APMU_TEXT_SIZE];
	struct kernfs_node *watched;
};

/* Starts it if it is stopped or dead. On failure a running regulator is unchanged. */
int apmu_regulator_enforce(struct apmu_regulator *regulator,
			   const struct apmu_regulator_table *table, u32 period, char *why);
void apmu_regulator_stop(struct apmu_regulator *regulator);
bool apmu_regulator_is_dead(const struct apmu_regulator *regulator);
int apmu_regulator_print_state(const struct apmu_regulator *regulator, char *buf);

#endif /* APMU_REGULATOR_H */
