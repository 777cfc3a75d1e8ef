/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The regulator's state, which the driver and tools/pe/policies/regulator.c share.
 *
 * A token bucket is kept as a time: its level is how long the budget needs to
 * pay for the traffic so far, and 0 is a full bucket. An event costs the time in
 * which the budget earns it, so
 *
 *	level = sum(cost * count) - now - base
 *
 * and a pass neither refills buckets nor remembers counts, however late it is.
 * Costs are even, so a counter's wrap at 2^31 drops out of the 32-bit sum.
 */
#ifndef APMU_REGULATOR_TABLE_H
#define APMU_REGULATOR_TABLE_H

#include <linux/types.h>

/* The firmware is packaged apart from the driver, so change this with anything below. */
#define APMU_REGULATOR_LAYOUT	0x52454701

/* Times are in this fraction of a cycle, so a level spans 2^26 cycles. */
#define APMU_REGULATOR_SCALE	32

/* No more CPUs can have five counters each. */
#define APMU_REGULATOR_CPUS	6
/* The global limit is a group of one more CPU, which nobody stalls. */
#define APMU_REGULATOR_GLOBAL	APMU_REGULATOR_CPUS
/* And this one is always held. */
#define APMU_REGULATOR_STRICT	(APMU_REGULATOR_GLOBAL + 1)
#define APMU_REGULATOR_KEYS	((APMU_REGULATOR_GLOBAL + 1) * 4)

#define APMU_REGULATOR_TERMS	4
#define APMU_REGULATOR_ROWS	24

/**
 * struct apmu_regulator_row - a bucket, or some terms of the one in a later row
 * @terms: hardware counters, and what one of their events costs; unused ones come last, with 0
 * @cpus: whom to hold back, or 0 if only @terms apply and the bucket goes on
 * @base: kept by the PE
 * @limit: also kept by the PE: @resume while the bucket holds, else @burst
 * @resume: the level at which the CPUs are released
 * @burst: the level above which they are held back
 * @ceiling: the level beyond which debt is forgiven
 * @gate: @cpus are held only while this one is: the global limit's, or the strict one
 * @key: a bucket takes over the level of the one with this key in the last table
 */
struct apmu_regulator_row {
	struct {
		__u32 counter;
		__u32 cost;
	} terms[APMU_REGULATOR_TERMS];
	__u32 cpus;
	__u32 base;
	__s32 limit;
	__s32 resume;
	__s32 burst;
	__s32 ceiling;
	__u32 gate;
	__u32 key;
};

/* The global limit's buckets come before those that it gates. */
struct apmu_regulator_table {
	__u32 nr_rows;
	struct apmu_regulator_row rows[APMU_REGULATOR_ROWS];
};

/**
 * struct apmu_regulator_state - the policy's state
 * @layout: APMU_REGULATOR_LAYOUT
 * @first: the PE's pointer to the first row in use
 * @end: and to the one after the last
 * @current_table: which table is in use; every update hook changes to the other
 * @tables: the driver writes the one that is not
 */
struct apmu_regulator_state {
	__u32 layout;
	__u32 first;
	__u32 end;
	__u32 current_table;
	struct apmu_regulator_table tables[2];
};

#endif /* APMU_REGULATOR_TABLE_H */
