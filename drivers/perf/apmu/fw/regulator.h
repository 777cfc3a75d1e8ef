/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The regulator's state, which the driver and tools/pe/policies/regulator.c share.
 *
 * A token bucket is kept as a time: the reading of the APMU's timer at which the
 * budget will have paid for all traffic so far. An event costs the time in which
 * the budget earns it, so
 *
 *	paid = sum(cost * count) - base
 *
 * and a pass neither refills buckets nor remembers counts, however late it is.
 * Costs are even, so a counter's wrap at 2^31 drops out of the 32-bit sum.
 *
 * A bucket sums the counters of the CPUs that are running its group. Each CPU
 * says which that is in a register, and then counts the move in SPARE1, the stamp.
 */
#ifndef APMU_FW_REGULATOR_H
#define APMU_FW_REGULATOR_H

#include <linux/types.h>

/* The firmware is packaged apart from the driver, so change this with anything below. */
#define APMU_REGULATOR_LAYOUT	0x52454703

/* Times are in this fraction of a cycle, so a debt spans 2^27 cycles. */
#define APMU_REGULATOR_SCALE	16

/* The debt, with the burst, beyond which a group's is forgiven. */
#define APMU_REGULATOR_CEILING	(0x5a80000 * APMU_REGULATOR_SCALE)

#define APMU_REGULATOR_CPUS	14
#define APMU_REGULATOR_SOURCES	16
#define APMU_REGULATOR_BUCKETS	40
#define APMU_REGULATOR_TERMS	4
#define APMU_REGULATOR_FAST_TERMS 3

/* A simple bucket is strict, and has the usual ceiling, one source and only the fast terms. */
#define APMU_REGULATOR_SIMPLE	0
#define APMU_REGULATOR_GENERAL	1

/* The global limit is a group after the others. */
#define APMU_REGULATOR_GLOBAL_GROUP 17

/* A set of members has a bit for each CPU, these two, and then a bit for each source. */
#define APMU_REGULATOR_GLOBAL	0x4000	/* held while the global limit is exceeded */
#define APMU_REGULATOR_CRITICAL	0x8000	/* held while a critical task is runnable */
#define APMU_REGULATOR_SOURCE_SHIFT 16

/* The stamp has a bit for each CPU with a task to hold, the critical one, and then the moves. */
#define APMU_REGULATOR_MOVE_SHIFT 16

/**
 * struct apmu_regulator_bucket - one budget
 * @costs: of one event of each term
 * @burst: the debt above which the group is held back
 * @ceiling: the debt beyond which it is forgiven
 * @gate: the group is held only while this member is; 0 for a strict one
 * @group: whose budget it is
 * @previous: 1 + the index of the same budget in the last table, or 0
 * @paid: kept by the PE, as is the rest; the driver reads it
 * @base: see above
 * @members: the CPUs and sources that the group has now
 * @next: the next bucket of its kind that has members, or 0
 * @kind: simple or general
 * @counters: of a simple bucket
 */
struct apmu_regulator_bucket {
	__u32 costs[APMU_REGULATOR_TERMS];
	__s32 burst;
	__s32 ceiling;
	__u32 gate;
	__u32 group;
	__u32 previous;
	__u32 paid;
	__u32 base;
	__u32 members;
	__u32 next;
	__u32 kind;
	__u32 counters[APMU_REGULATOR_FAST_TERMS];
};

/**
 * struct apmu_regulator_table - all budgets
 * @timer: the address of the timer
 * @stamp: the address of SPARE1
 * @nr_buckets: how many of @buckets there are
 * @global_members: all sources, and %APMU_REGULATOR_GLOBAL
 * @token_groups: a bit for each group that token buckets hold back, not doorbells
 * @cpus: each CPU's register and its members; the list ends with no register
 * @token_switches: for each entry of @cpus, the address that closes its token bucket
 * @sources: a counter for each term, or %APMU_NO_COUNTER
 * @buckets: the global limit's come first, since they gate others
 */
struct apmu_regulator_table {
	__u32 timer;
	__u32 stamp;
	__u32 nr_buckets;
	__u32 global_members;
	__u32 token_groups;
	struct apmu_regulator_cpu {
		__u32 group_register;
		__u32 members;
	} cpus[APMU_REGULATOR_CPUS + 1];
	__u32 token_switches[APMU_REGULATOR_CPUS];
	__u32 sources[APMU_REGULATOR_SOURCES][APMU_REGULATOR_TERMS];
	struct apmu_regulator_bucket buckets[APMU_REGULATOR_BUCKETS];
};

/**
 * struct apmu_regulator_state - the policy's state
 * @layout: APMU_REGULATOR_LAYOUT
 * @timer: as in the table in use, and 0 until there is one
 * @stamp: likewise
 * @placement: the count of moves, plus the top of the time, for which the buckets are linked
 * @first: the first bucket of each kind that has members, or 0
 * @table: the one in use, or 0; every update hook changes to the other
 * @token_cpus: those that are running one of its token groups
 * @tables: the driver writes the one that is not in use, beginning with the first
 */
struct apmu_regulator_state {
	__u32 layout;
	__u32 timer;
	__u32 stamp;
	__u32 placement;
	__u32 first[2];
	__u32 table;
	__u32 token_cpus;
	struct apmu_regulator_table tables[2];
};

#endif /* APMU_FW_REGULATOR_H */
