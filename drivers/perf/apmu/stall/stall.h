/* SPDX-License-Identifier: GPL-2.0-only */
/* Stalling CPUs at the request of policies. */
#ifndef APMU_THROTTLE_H
#define APMU_THROTTLE_H

#include <linux/types.h>

struct apmu;

enum apmu_stall_end {
	APMU_STALL_RELEASED,	/* no policy holds the CPU any more */
	APMU_STALL_INTERRUPTED,	/* another interrupt is pending */
	APMU_STALL_BOOSTED,	/* a more urgent task waits for a lock that this one holds */
	APMU_STALL_RESPITE,	/* the CPU has been held for so long that it must run */
	APMU_STALL_ABANDONED,	/* the PE has gone silent */
};

/**
 * struct apmu_throttle_stats - the finished stalls of one CPU since probe
 * @count: how many there were
 * @ns: their total length
 */
struct apmu_throttle_stats {
	u64 count;
	u64 ns;
};

int apmu_throttle_init(struct apmu *apmu);

/**
 * apmu_doorbells_get() - give CPUs a doorbell each, so that the PE can hold them
 * @apmu: the device
 * @cpus: bit n for CPU n
 * @for_budgets: the caller is the regulator, and no user's policy
 * @why: gets a sentence with any error but -ENOSPC
 *
 * Context: sleeps, and takes the CPU hotplug lock. Calls nest.
 * Return: 0, -ENOSPC if too few counters are free, or another error.
 */
int apmu_doorbells_get(struct apmu *apmu, unsigned long cpus, bool for_budgets, char *why);
/* The PE must have stopped ringing them. */
void apmu_doorbells_put(struct apmu *apmu, unsigned long cpus, bool for_budgets);

/* The counter that is @cpu's doorbell, between get and put. */
unsigned int apmu_doorbell_counter(struct apmu *apmu, unsigned int cpu);
struct apmu_throttle_stats apmu_throttle_stats(struct apmu *apmu, unsigned int cpu);

#endif /* APMU_THROTTLE_H */
