/* SPDX-License-Identifier: GPL-2.0-only */
/* The regulator: a policy on the PE that holds groups to their limits, and what it is given. */
#ifndef APMU_REGULATOR_H
#define APMU_REGULATOR_H

#include "budget.h"
#include "read_marks.h"
#include "stall/rules.h"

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
 * @tick_reads: the LLC reads of the cheapest tick
 * @tick_period: in cycles
 * @timer_resolution: likewise
 * @idle_is_quiet: an idle CPU stops its tick, so a sleeping task causes no traffic
 */
struct apmu_rates {
	unsigned long clock_hz;
	u32 line_bytes;
	u32 tick_reads;
	u32 tick_period;
	u32 timer_resolution;
	bool idle_is_quiet;
};

/**
 * struct apmu_limit - one budget
 * @group: a control group's id, or %APMU_GLOBAL_GROUP
 * @serial: that group's, which tells it from a later one with its id
 * @resource: which of its budgets this is
 * @mode: when it applies
 * @by_bucket: token buckets enforce it
 * @terms: for the waits, with the bursts
 * @costs: its rate, as the time in which it earns one event of each kind; even
 */
struct apmu_limit {
	u64 serial;
	u8 group;
	u8 resource;
	u8 mode;
	bool by_bucket;
	struct apmu_terms terms;
	u32 costs[APMU_NR_TRAFFIC];
};

/**
 * struct apmu_limits - all budgets
 * @rung_cpus: where tasks can run that are hushed, or that interrupts hold to a limit
 * @has_quiet: some group is hushed, or yields
 * @token_interval: the cycles between requests with which the others all hold
 * @period: the cycles between two looks at the traffic
 * @nr: how many there are
 * @limit: the global ones first, and each group's together
 */
struct apmu_limits {
	u32 rung_cpus;
	bool has_quiet;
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
 * struct apmu_regulator_report - what the PE knows of one group's budgets
 * @ahead: by how many cycles it is ahead of each
 * @overruns: a bit for each whose debt has been past its allowance since the last report
 */
struct apmu_regulator_report {
	u32 ahead[APMU_NR_BANDWIDTHS];
	unsigned long overruns;
};

struct apmu_quiet;
struct apmu_regulator;

/* Returns a device-managed one, or NULL. It calls @changed when it fails by itself. */
struct apmu_regulator *apmu_regulator_create(struct apmu *apmu, void (*changed)(struct apmu *apmu));

/*
 * Preparing does all that can fail, and changes no limit. With @revive, or for the first limit,
 * a regulator that has failed starts again. Either of the next two must follow.
 */
int apmu_regulator_prepare(struct apmu_regulator *regulator, const struct apmu_limits *limits,
			   const struct apmu_meters *meters, bool revive, char *why);
void apmu_regulator_commit(struct apmu_regulator *regulator);
void apmu_regulator_abort(struct apmu_regulator *regulator);
/* Why the limits do not hold, or NULL. */
const char *apmu_regulator_failure(struct apmu_regulator *regulator);

/* The rest need interrupts off. @cpu now runs the control group @group. */
void apmu_regulator_place(struct apmu_regulator *regulator, unsigned int cpu, unsigned int group,
			  bool no_task);
/* Ring @cpus when @quiet begins; with @only_busy, those that are running a task. */
void apmu_regulator_set_quiet(struct apmu_regulator *regulator, const struct apmu_quiet *quiet,
			      u32 cpus, bool only_busy);
void apmu_regulator_set_quiet_length(struct apmu_regulator *regulator, u32 cycles);
void apmu_regulator_report(struct apmu_regulator *regulator, unsigned int group,
			   struct apmu_regulator_report *report);

/* The arithmetic of limits, in costs.c. One line in every cycle, as a budget: */
u64 apmu_line_rate(const struct apmu_rates *rates);
/* The cycles in which @limit earns @events, which has a count for each kind. */
u64 apmu_limit_cycles(const struct apmu_limit *limit, const u64 *events);
/* The budget in @limits for the same group and resource as @like, or NULL. */
const struct apmu_limit *apmu_find_limit(const struct apmu_limits *limits,
					 const struct apmu_limit *like);
/* How far a group that was @ahead of @old is ahead of @new. A change makes no debt deeper. */
u64 apmu_carry_over(u64 ahead, const struct apmu_limit *old, const struct apmu_limit *new,
		    bool is_long);

#endif /* APMU_REGULATOR_H */
