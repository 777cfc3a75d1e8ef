/* SPDX-License-Identifier: GPL-2.0-only */
/* An enforcer holds groups to their limits. The PE's regulator does so by interrupt or bucket. */
#ifndef APMU_ENFORCER_H
#define APMU_ENFORCER_H

#include "budget.h"
#include "counter/counter.h"

/* No build of the chip has more cores. */
#define APMU_MAX_CPUS		14
#define APMU_MAX_LIMITS		40

/* The global limit's &apmu_limit.group. */
#define APMU_GLOBAL_GROUP	APMU_NR_CONTROL_IDS

/* Costs are in this fraction of a cycle. */
#define APMU_COST_SCALE		16
/* A budget is too small if one access of each kind takes longer than this to earn. */
#define APMU_MAX_ACCESS_CYCLES	20000

/**
 * struct apmu_rates - what turns a budget into time
 * @clock_hz: the APMU's clock
 * @line_bytes: what one DRAM read or write moves
 * @tick_traffic: the events of each kind that one tick causes
 * @chore_lines: the DRAM traffic that the kernel's threads can cause on a group's CPUs at once
 * @chore_requests: likewise their reads of the LLC
 * @steady_ticks: how many CPUs tick together even while they are idle
 */
struct apmu_rates {
	unsigned long clock_hz;
	u32 line_bytes;
	u32 tick_traffic[APMU_NR_TRAFFIC];
	u32 chore_lines;
	u32 chore_requests;
	u32 steady_ticks;
};

/**
 * struct apmu_limit - one budget
 * @group: a control group's id, or %APMU_GLOBAL_GROUP
 * @serial: that group's, which tells it from a later one with its id
 * @resource: which of its budgets this is
 * @mode: when it applies
 * @by_bucket: token buckets enforce it
 * @burst: what its tasks may save up, in cycles
 * @reserve: the rest of the group's burst, which is kept for ticks
 * @room: the time in which it earns what each window leaves for the kernel's chores
 * @tick: the time in which it earns the traffic of one tick
 * @costs: its rate, as the time in which it earns one event of each kind; even
 */
struct apmu_limit {
	u64 serial;
	u8 group;
	u8 resource;
	u8 mode;
	bool by_bucket;
	u32 burst;
	u32 reserve;
	u32 room;
	u32 tick;
	u32 costs[APMU_NR_TRAFFIC];
};

/**
 * struct apmu_limits - all budgets
 * @cpus: where their tasks can run
 * @interrupted_cpus: likewise, but for the limits that interrupts enforce
 * @token_interval: the cycles between requests with which the others all hold
 * @period: the cycles between two looks at the traffic
 * @nr: how many there are
 * @limit: the global ones first, and each group's together
 */
struct apmu_limits {
	u32 cpus;
	u32 interrupted_cpus;
	u32 token_interval;
	u32 period;
	unsigned int nr;
	struct apmu_limit limit[APMU_MAX_LIMITS];
};

/**
 * struct apmu_meter_needs - what is to be counted
 * @traffic: for each CPU, a bit for each kind
 * @masters: likewise for the other masters
 * @peers: for each CPU, those whose traffic always goes to the same group, itself included
 */
struct apmu_meter_needs {
	u8 traffic[APMU_MAX_CPUS];
	u8 masters;
	u32 peers[APMU_MAX_CPUS];
};

/**
 * struct apmu_meter - one counter
 * @claim: the hold on it
 * @traffic: what it counts
 * @cpus: it counts some of these, and other meters with the same @cpus count the rest
 * @last: its value when it was last charged to a group
 */
struct apmu_meter {
	struct apmu_claim claim;
	enum apmu_traffic traffic;
	u32 cpus;
	u32 last;
};

/**
 * struct apmu_meters - all counters of traffic
 * @nr: how many there are
 * @of_cpu: for each CPU, a bit for each meter whose &apmu_meter.cpus has it
 * @of_masters: a bit for each meter of another master
 * @meter: the meters
 */
struct apmu_meters {
	unsigned int nr;
	unsigned long of_cpu[APMU_MAX_CPUS];
	unsigned long of_masters;
	struct apmu_meter meter[APMU_NR_COUNTERS];
};

/**
 * struct apmu_enforcer - the operations of an enforcer
 * @caps: fills in the ranges of budgets, bursts and periods
 * @prepare: does all that can fail, and changes no limit. With @revive, or for
 *           the first limit, an enforcer that has failed must start again.
 * @commit: puts what was prepared in force
 * @abort: undoes @prepare instead
 * @failure: returns why the limits do not hold, or NULL. It calls
 *           apmu_state_changed() when that changes by itself.
 * @place: @cpu now runs the control group @group. This is called in task
 *         switches, and never on two CPUs at once.
 * @set_critical: a critical task has become runnable, or the last has ceased to
 *                be. It is serialised with @place, and has the same context.
 * @debt: as &apmu_account_limit.debt, with interrupts off
 */
struct apmu_enforcer {
	void (*caps)(struct apmu_enforcer *enforcer, struct apmu_budget_caps *caps);
	int (*prepare)(struct apmu_enforcer *enforcer, const struct apmu_limits *limits,
		       const struct apmu_meters *meters, bool revive, char *why);
	void (*commit)(struct apmu_enforcer *enforcer);
	void (*abort)(struct apmu_enforcer *enforcer);
	const char *(*failure)(struct apmu_enforcer *enforcer);
	void (*place)(struct apmu_enforcer *enforcer, unsigned int cpu, unsigned int group,
		      bool idle);
	void (*set_critical)(struct apmu_enforcer *enforcer, bool critical);
	s32 (*debt)(struct apmu_enforcer *enforcer, unsigned int group);
};

/* Returns a device-managed enforcer, or NULL. */
struct apmu_enforcer *apmu_regulator_create(struct apmu *apmu);

/* One line in every cycle, as a budget. */
u64 apmu_line_rate(const struct apmu_rates *rates);
/* The window over which a budget holds. */
u32 apmu_window_cycles(const struct apmu_rates *rates);

#endif /* APMU_ENFORCER_H */
