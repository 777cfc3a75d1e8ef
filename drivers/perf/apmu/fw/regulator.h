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
 *
 * The regulator also begins the quiet for a critical job, which no timer of the kernel's could
 * do as cheaply, and some not at all. From the time in SPARE0 on, and for the length in another
 * register, it holds the members that the quiet register names.
 */
#ifndef APMU_FW_REGULATOR_H
#define APMU_FW_REGULATOR_H

#include <linux/types.h>

/* The firmware is packaged apart from the driver, so change this with anything below. */
#define APMU_REGULATOR_LAYOUT	0x52454704

/* Times are in this fraction of a cycle, so a debt spans 2^27 cycles. */
#define APMU_REGULATOR_SCALE	16

/* The debt, with the burst, beyond which only the driver remembers a group's. */
#define APMU_REGULATOR_CEILING	(0x5a80000 * APMU_REGULATOR_SCALE)

#define APMU_REGULATOR_CPUS	14
#define APMU_REGULATOR_SOURCES	16
#define APMU_REGULATOR_BUCKETS	40
#define APMU_REGULATOR_TERMS	4
#define APMU_REGULATOR_FAST_TERMS 3

/* A simple bucket has one source, and is not &apmu_regulator_bucket.is_general. */
#define APMU_REGULATOR_SIMPLE	0
#define APMU_REGULATOR_GENERAL	1

/* The global limit is a group after the others. */
#define APMU_REGULATOR_GLOBAL_GROUP 17

/* A set of members has a bit for each CPU, these two, and then a bit for each source. */
#define APMU_REGULATOR_GLOBAL	0x4000	/* held while the global limit is exceeded */
#define APMU_REGULATOR_CRITICAL	0x8000	/* held while others are quiet for a job */
#define APMU_REGULATOR_SOURCE_SHIFT 16

/* The stamp has a bit for each CPU with a task to hold, and then the moves. */
#define APMU_REGULATOR_MOVE_SHIFT 16
/* The quiet register has members to hold, and then CPUs to hold while they have a task. */
#define APMU_REGULATOR_QUIET_SHIFT 16
/* With this in it, %APMU_REGULATOR_CRITICAL is held before the time too. */
#define APMU_REGULATOR_YIELD_NOW 0x80000000
/* From the stamp to the register with the time of the quiet. */
#define APMU_REGULATOR_FROM_OFFSET (-4)

/**
 * struct apmu_regulator_bucket - one budget
 * @costs: of one event of each term
 * @bursts: the short and the long one
 * @allowance: a debt that is this far past the burst is an overrun
 * @ceiling: the debt beyond which it is forgiven
 * @gate: the group is held only while this member is; 0 for a strict one
 * @group: whose budget it is
 * @is_general: it has a gate, another ceiling than the usual, or more than the fast terms
 * @previous: the bytes from here to the same budget in the last table, or 0
 * @paid: kept by the PE, as is the rest; the driver reads it
 * @base: see above. In a new table, what to add to the @paid of @previous.
 * @burst: the one in force, above which the group is held back
 * @overruns: counts the sweeps that have found one; the driver reads it
 * @members: the CPUs and sources that the group has now
 * @next: the next bucket of its kind that has members, or 0
 * @kind: simple or general
 * @counters: of a simple bucket
 */
struct apmu_regulator_bucket {
	__u32 costs[APMU_REGULATOR_TERMS];
	__s32 bursts[2];
	__s32 allowance;
	__s32 ceiling;
	__u32 gate;
	__u32 group;
	__u32 is_general;
	__s32 previous;
	__u32 paid;
	__u32 base;
	__s32 burst;
	__u32 overruns;
	__u32 members;
	__u32 next;
	__u32 kind;
	__u32 counters[APMU_REGULATOR_FAST_TERMS];
};

/**
 * struct apmu_regulator_table - all budgets
 * @timer: the address of the timer
 * @stamp: the address of SPARE1
 * @quiet: the address of the quiet register
 * @quiet_length: that of the one with its length
 * @long_bursts: that of the one with a bit for each group whose long burst is in force
 * @is_slow: 1 if there are token groups, or there can be a quiet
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
	__u32 quiet;
	__u32 quiet_length;
	__u32 long_bursts;
	__u32 is_slow;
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
 * @members: each group's, while the buckets are being linked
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
	__u32 members[APMU_REGULATOR_GLOBAL_GROUP + 1];
	struct apmu_regulator_table tables[2];
};

#endif /* APMU_FW_REGULATOR_H */
