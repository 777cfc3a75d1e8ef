/* SPDX-License-Identifier: GPL-2.0-only */
/* The cores' event units: four event slots and four PC milestones each. Nothing sleeps. */
#ifndef APMU_EVU_H
#define APMU_EVU_H

#include "counter/counter.h"

/* An odd address never matches. */
#define APMU_MILESTONE_OFF	1

void apmu_evu_reset(struct apmu_unit *evu);

/* For the counter layer: others use &apmu_selector.evu_code or apmu_slot_reserve(). */
int apmu_evu_slot_get(struct apmu_unit *evu, u8 code);
void apmu_evu_slot_put(struct apmu_unit *evu, unsigned int slot);

/* Become the one owner of @evu's milestones, which start off. Returns 0 or -EBUSY. */
int apmu_milestones_get(struct apmu_unit *evu);
/* Turns them off. */
void apmu_milestones_put(struct apmu_unit *evu);
/* Set all four, from any CPU. NULL turns them off. */
void apmu_milestones_set(struct apmu_unit *evu, const u64 pc[APMU_EVU_NR_MILESTONES]);

/**
 * apmu_milestone_selector() - a selector that counts milestone hits
 * @evu: the core's unit
 * @first: the lowest milestone to watch
 * @last: the highest; hits of the others do not even set the pending bit
 *
 * Return: the selector. All such counters of one core share one slot.
 */
struct apmu_selector apmu_milestone_selector(const struct apmu_unit *evu, unsigned int first,
					     unsigned int last);

#endif /* APMU_EVU_H */
