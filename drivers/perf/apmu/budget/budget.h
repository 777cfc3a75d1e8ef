/* SPDX-License-Identifier: GPL-2.0-only */
/* Making the hardware follow a set-up, wholly or not at all. The caller serialises. */
#ifndef APMU_BUDGET_H
#define APMU_BUDGET_H

#include "hw/hw.h"
#include "monitor.h"
#include "regulator.h"

/**
 * struct apmu_budgets - the set-up in force, and what enforces it
 * @apmu: the device
 * @setup: in force
 * @limits: what a group's schemata may hold
 * @hardware: what the regulator's table depends on
 * @table: room to build one
 * @llc: the way masks
 * @monitor: the counters
 * @regulator: the policy
 */
struct apmu_budgets {
	struct apmu *apmu;
	struct apmu_setup setup;
	struct apmu_schemata_limits limits;
	struct apmu_bucket_hardware hardware;
	struct apmu_regulator_table table;
	struct apmu_llc llc;
	struct apmu_monitor monitor;
	struct apmu_regulator regulator;
};

int apmu_budgets_init(struct apmu *apmu, struct apmu_budgets *budgets);
/* Lifts every limit and frees the counters. */
void apmu_budgets_exit(struct apmu_budgets *budgets);

/**
 * apmu_budgets_apply() - put a set-up in force
 * @budgets: unchanged on failure
 * @setup: the new one
 * @revive: the user has just asked for a budget, so a dead regulator must start
 *          again. Other changes go through without it.
 * @why: for a refusal
 *
 * Return: 0 or a negative error number.
 */
int apmu_budgets_apply(struct apmu_budgets *budgets, const struct apmu_setup *setup, bool revive,
		       char *why);

#endif /* APMU_BUDGET_H */
