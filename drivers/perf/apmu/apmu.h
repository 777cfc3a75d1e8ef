/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The APMU device, as every layer of the driver sees it.
 *
 * Lifetime: the driver cannot be unbound by hand, and whatever user space holds
 * open pins the module, so struct apmu outlives every perf event and file. A
 * layer has one init function, which probe calls after those of the layers it
 * uses, and undoes its work through devres, which runs in the reverse order.
 *
 * Parts: counting is always there. Policies, and budgets on top of them, can be
 * left out of the build or fail at probe.
 *
 * Lock order, outermost first. A lock is never taken under one below it.
 *
 *	apmu_resctrl.tree_lock
 *	apmu_resctrl.lock
 *	apmu_resctrl_transfers.lock
 *	apmu_budgets.changed_lock
 *	apmu_resctrl.job_files_lock
 *	apmu_budgets.reads_lock
 *	apmu_ring.read_lock
 *	apmu_policies.lock
 *	apmu_stall.lock
 *	the CPU hotplug lock
 *	perf's context mutexes
 *	apmu_task_pmu.lock
 *	apmu_pmu.lock
 *	apmu_counters.take_lock
 *	apmu_irqs.lock
 *	apmu_ring.lock
 *
 * The raw spinlocks follow, which are taken with interrupts off.
 *
 *	apmu_queue.lock
 *	apmu_pe.lock
 *	the scheduler's run queues, and perf's context spinlocks
 *	apmu_budgets.lock
 *	apmu_jobs.lock
 *	apmu_late_jobs.lock
 *	apmu_regulator.lock
 *	apmu_blocked.lock
 *	apmu_tags.lock
 *	apmu_marks.lock
 *	apmu_system_pmu.lock
 *	apmu_thread_events.lock
 *	apmu_counters.lock
 *	apmu_housekeeping.lock
 *	the hrtimer bases
 */
#ifndef APMU_H
#define APMU_H

#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/types.h>

#include "hw/regs.h"

struct apmu_budgets;
struct apmu_counters;
struct apmu_housekeeping;
struct apmu_irqs;
struct apmu_llc;
struct apmu_perf;
struct apmu_policies;
struct apmu_stall;
struct apmu_variant;
struct device;

enum apmu_unit_kind {
	APMU_UNIT_NONE,
	APMU_UNIT_EVU,		/* inside a core */
	APMU_UNIT_CORE_SPU,	/* between a core and the LLC */
	APMU_UNIT_MEMORY_SPU,	/* between the LLC and DRAM */
	APMU_UNIT_MASTER_SPU,	/* between another master and the LLC */
	APMU_UNIT_OTHER,	/* can be counted with raw events only */
};

/**
 * struct apmu_unit - the event unit on one port
 * @kind: what it is
 * @port: its port, from 1
 * @regs: an EVU's registers
 * @codes: the event codes that an EVU can produce, as a bitmap
 * @slots: for each of an EVU's slots: its event code, its number of users, and
 *         how many of those users have only reserved it
 * @milestones_taken: bit 0 says whether an EVU's milestones have an owner
 */
struct apmu_unit {
	enum apmu_unit_kind kind;
	u8 port;
	void __iomem *regs;
	u32 codes;
	struct {
		u8 code;
		unsigned int users;
		unsigned int reserved;
	} slots[APMU_EVU_NR_SLOTS];
	unsigned long milestones_taken;
};

/**
 * struct apmu_core - where one Linux CPU's events come from
 * @evu: its event unit, or NULL if it has none
 * @spu: its SPU, which every possible CPU has
 * @source: its Source ID at the memory SPU, which also indexes the LLC's way masks
 */
struct apmu_core {
	struct apmu_unit *evu;
	struct apmu_unit *spu;
	u8 source;
};

#define APMU_MAX_MASTERS	15

/**
 * struct apmu_master - a bus master other than a core
 * @name: from the devicetree
 * @source: its Source ID at the memory SPU
 * @port: of its own SPU, or 0
 */
struct apmu_master {
	const char *name;
	u8 source;
	u8 port;
};

#define APMU_READ_COST_ONE	100

/**
 * struct apmu_read_costs - how long a core's read takes alone, in hundredths of a cycle
 * @hit: if the LLC has the line
 * @miss: how much longer if it has not
 */
struct apmu_read_costs {
	u16 hit;
	u16 miss;
};

/**
 * struct apmu - one APMU
 * @dev: the platform device
 * @class_dev: its device in /sys/class/apmu
 * @variant: what kind of chip it is
 * @regs: the registers, mapped
 * @regs_res: their physical range, which is also where the PE sees them
 * @ispm_res: likewise for the instruction scratchpad, which the PE layer maps
 * @dspm_res: likewise for the data scratchpad
 * @clock_hz: the rate of the timer and the PE
 * @cpu: the housekeeping CPU, which runs the driver's timers and the uncore
 *       PMU. It changes when that CPU goes offline: use READ_ONCE().
 * @hotplug: in the CPU hotplug state's list
 * @units: the event units, by port
 * @memory_spu: the one of them that watches DRAM
 * @cores: indexed by Linux CPU number, up to nr_cpu_ids
 * @masters: the bus masters other than cores; users know masters[0] as master 1
 * @nr_masters: 0 on a chip that cannot tell them from the cores
 * @token_buckets: their registers, or NULL
 * @llc: the last-level cache
 * @read_costs: for working out lost time. A calibration can change them at any time.
 * @has_policies: the policy part has been set up
 * @has_budgets: so has the budget part. /dev/apmu0 appears before that, so its ioctls check this.
 * @housekeeping: private to the housekeeping timer
 * @counters: private to the counter layer
 * @irqs: private to the interrupt layer
 * @policies: private to the policy layer
 * @perf: private to the perf layer
 * @stall: private to the stall layer
 * @budgets: private to the budget layer
 */
struct apmu {
	struct device *dev;
	struct device *class_dev;
	struct apmu_variant *variant;
	void __iomem *regs;
	struct resource *regs_res;
	struct resource *ispm_res;
	struct resource *dspm_res;
	unsigned long clock_hz;
	unsigned int cpu;
	struct hlist_node hotplug;

	struct apmu_unit units[APMU_MAX_PORTS + 1];
	struct apmu_unit *memory_spu;
	struct apmu_core *cores;
	struct apmu_master masters[APMU_MAX_MASTERS];
	unsigned int nr_masters;
	void __iomem *token_buckets;
	struct apmu_llc *llc;
	struct apmu_read_costs read_costs;
	bool has_policies;
	bool has_budgets;

	struct apmu_housekeeping *housekeeping;
	struct apmu_counters *counters;
	struct apmu_irqs *irqs;
	struct apmu_policies *policies;
	struct apmu_perf *perf;
	struct apmu_stall *stall;
	struct apmu_budgets *budgets;
};

#endif /* APMU_H */
