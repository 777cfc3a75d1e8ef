/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The regulator's state, which the driver and tools/pe/policies/regulator.c share.
 * The regulator keeps an account for each budget, called a bucket here. (The cores'
 * token buckets on revision c are hardware, and another thing.) The account is a time:
 * the reading of the APMU's timer at which the budget will have paid for all traffic
 * so far. Each event costs the time that the budget takes to earn it, so
 *
 *	paid = sum(cost * count) - base
 *
 * A group is throttled while that time is more than a burst ahead of the timer. So a
 * pass over the buckets need not refill them or remember counts, however late it runs.
 * Costs are even, so a counter's wrap at 2^31 drops out of the 32-bit sum.
 *
 * A bucket sums the counters of the CPUs that are running its group. When a CPU moves
 * to another group, it writes that group to a register of its own. It then adds to the
 * count of moves in SPARE1, the stamp, which tells the PE to read those registers again.
 *
 * The regulator also starts the quiet, in which others are hushed or yield for a
 * critical job. A kernel timer would cost more, and some kernels have none fine enough.
 * SPARE0 has the time at which the quiet starts, another register has its length, and
 * the quiet register says who is throttled.
 */
#ifndef APMU_FW_REGULATOR_H
#define APMU_FW_REGULATOR_H

#include <linux/types.h>

/* The firmware is packaged apart from the driver, so change this with anything below. */
#define APMU_REGULATOR_LAYOUT	0x52454705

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

/* A mask of members has, from bit 0: a bit for each CPU, these two, and a bit for each source. */
#define APMU_REGULATOR_GLOBAL	0x4000	/* set while the global limit is exceeded */
#define APMU_REGULATOR_CRITICAL	0x8000	/* set while groups must yield for a job */
#define APMU_REGULATOR_SOURCE_SHIFT 16

/* The stamp has a bit for each CPU with a task to throttle. The count of moves starts here. */
#define APMU_REGULATOR_MOVE_SHIFT 16
/*
 * The low half of the quiet register has the members to throttle. The high half has the CPUs
 * to throttle only while the stamp says that they have a task.
 */
#define APMU_REGULATOR_QUIET_SHIFT 16
/* In the quiet register: set %APMU_REGULATOR_CRITICAL at once, before the quiet starts. */
#define APMU_REGULATOR_YIELD_NOW 0x80000000
/* From the stamp to the register with the time of the quiet. */
#define APMU_REGULATOR_FROM_OFFSET (-4)

/**
 * struct apmu_regulator_bucket - one budget
 * @costs: of one event of each term
 * @bursts: the short and the long one
 * @allowance: a debt that is this far past the burst is an overrun
 * @ceiling: the debt beyond which it is forgiven
 * @gate: the group is throttled only while this member's bit is set; 0 in strict mode
 * @group: whose budget it is
 * @is_general: it has a gate, an unusual ceiling, or over %APMU_REGULATOR_FAST_TERMS terms
 * @previous: the bytes from here to the same budget in the last table, or 0
 * @paid: see the top of this file. The PE writes this and what follows; the driver reads it.
 * @base: see the top of this file. In a new table, what to add to the @paid of @previous.
 * @burst: the one in force, above which the group is throttled
 * @overruns: how often the PE's check of all debts has found an overrun; the driver reads it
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
	__u16 group;
	__u16 is_general;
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
 * @quiet_length: the address of the register with the quiet's length
 * @long_bursts: the address of the register with a bit for each group whose long burst is in force
 * @is_slow: 1 if there are token groups, or there can be a quiet
 * @nr_buckets: how many of @buckets there are
 * @global_members: all sources, and %APMU_REGULATOR_GLOBAL
 * @token_groups: a bit for each group that is throttled by token buckets, not doorbells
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
 * @placement: the count of moves plus the timer's top bits, when the buckets were last linked
 * @first: the first bucket of each kind that has members, or 0
 * @table: the one in use, or 0; every update hook changes to the other
 * @token_cpus: the CPUs that are running one of @table's token groups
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
