/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The chip itself: its registers, what differs between its builds, which event
 * unit watches which CPU, the cache's way masks, the counters' interrupts, and
 * the one timer on which the driver does its periodic work. A piece of such work
 * is called a chore. This layer knows nothing of who uses a counter, and calls
 * upwards only through callbacks.
 *
 * E3, S1 and the like are errata: see Documentation/hardware/errata.rst.
 */
#ifndef APMU_HW_H
#define APMU_HW_H

#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/math64.h>

#include "apmu.h"
#include "regs.h"

/**
 * struct apmu_filter - which packets a counter takes
 * @port: the port, from 1
 * @port_mask: the bits of a packet's port that must equal @port
 * @source: the Source ID
 * @source_mask: likewise
 * @event: the event id; 0 takes no packet
 * @event_mask: likewise
 */
struct apmu_filter {
	u8 port, port_mask;
	u8 source, source_mask;
	u8 event, event_mask;
};

/* A filter's mask that compares the whole field, however wide the chip has it. */
#define APMU_MATCH_EXACTLY	U8_MAX

/**
 * struct apmu_variant - what differs between builds of the chip
 * @port_bits: the width of the port's fields in a counter's SEL register
 * @source_bits: the width of the source's
 * @nr_cores: how many the chip has, whether Linux runs on them or not
 * @has_token_buckets: each core has one, which the PE reaches
 * @is_revision_c: every master has a Source ID of its own, the socket has an SPU, the PE has
 *                 cnt.snap, and the cores' misses do not wait for each other's to end
 * @has_privilege: an EVU's packets carry the mode
 */
struct apmu_variant {
	unsigned int port_bits;
	unsigned int source_bits;
	unsigned int nr_cores;
	bool has_token_buckets;
	bool is_revision_c;
	bool has_privilege;
};

/* Find out which build this is, and fill in @apmu's variant and scratchpads. */
int apmu_variant_init(struct apmu *apmu);
/* Set &apmu_variant.has_privilege. This uses a counter, so the chip must have been reset. */
int apmu_variant_test_privilege(struct apmu *apmu);
/* The value of the SEL register for @filter. */
u32 apmu_filter_encode(const struct apmu *apmu, const struct apmu_filter *filter);

/* Fill in @apmu's units, memory_spu and cores from the devicetree. */
int apmu_topology_init(struct apmu *apmu);

static inline void __iomem *apmu_counter_regs(const struct apmu *apmu, unsigned int counter)
{
	return apmu->regs + APMU_COUNTER(counter);
}

/* The low half of the timer, which counts the APMU's cycles from probe on. */
static inline u32 apmu_timer_now(const struct apmu *apmu)
{
	return readl_relaxed(apmu->regs + APMU_TIMER_LO);
}

/* The whole timer. It has no latch, so the high half is read twice. */
static inline u64 apmu_timer_read(const struct apmu *apmu)
{
	u32 high, low;

	do {
		high = readl_relaxed(apmu->regs + APMU_TIMER_HI);
		low = apmu_timer_now(apmu);
	} while (high != readl_relaxed(apmu->regs + APMU_TIMER_HI));

	return (u64)high << 32 | low;
}

/* Stop the PE and every counter, and start the timer. */
int apmu_reset_hardware(struct apmu *apmu);
/* Lower and disable the interrupt of a counter that is not counting. */
void apmu_counter_silence(struct apmu *apmu, unsigned int counter);

/* The cores' event units have four slots and four PC milestones each. Nothing sleeps. */

/* A milestone is an address that an EVU compares with the PC. An odd one never matches. */
#define APMU_MILESTONE_OFF	1

void apmu_evu_reset(struct apmu_unit *evu);
/* These two are for the counter layer, whose lock guards the slots. */
int apmu_evu_slot_get(struct apmu_unit *evu, u8 code);
void apmu_evu_slot_put(struct apmu_unit *evu, unsigned int slot);

/* Become the one owner of @evu's milestones, which start off. Returns 0 or -EBUSY. */
int apmu_milestones_get(struct apmu_unit *evu);
/* Turn the milestones off, and give them up. */
void apmu_milestones_put(struct apmu_unit *evu);
/* Set all four, from any CPU. NULL turns them off. */
void apmu_milestones_set(struct apmu_unit *evu, const u64 pc[APMU_EVU_NR_MILESTONES]);

/*
 * The cores' token buckets. A closed one lets its core make one request in each interval,
 * so no core stops for good, even if the PE dies. Only the PE closes them. Nothing here sleeps.
 */
int apmu_token_buckets_init(struct apmu *apmu);
/* This works in any context, and does nothing on a chip without token buckets. */
void apmu_token_buckets_open(struct apmu *apmu);
void apmu_token_buckets_set_interval(struct apmu *apmu, u32 cycles);
/* The address, for the PE, of the register that closes @cpu's. */
u32 apmu_token_bucket_switch(const struct apmu *apmu, unsigned int cpu);

#define APMU_MAX_WAYS	16

/**
 * struct apmu_llc - the last-level cache, which is in front of the memory SPU
 * @regs: its way masks, or NULL if the devicetree names none
 * @range: the address of the registers that say which addresses it caches
 * @line_bytes: what one DRAM read or write moves
 * @way_bytes: the size of one way
 * @all_ways: the mask of its ways; 0 without @regs, or where cores share their masks
 * @is_shut_down: every core may fill every way from now on
 */
struct apmu_llc {
	void __iomem *regs;
	phys_addr_t range;
	u32 line_bytes;
	u32 way_bytes;
	u32 all_ways;
	bool is_shut_down;
};

/* Fill in &apmu.llc. */
int apmu_llc_init(struct apmu *apmu);
/* Make it cache all of DRAM, if the firmware has not (S2). */
int apmu_llc_cover_dram(struct apmu *apmu);
/* Do without way masks: every core keeps all ways. */
void apmu_llc_drop_masks(struct apmu_llc *llc);
/* Drop the way masks if this variant's cores share them. */
int apmu_llc_drop_shared_masks(struct apmu *apmu);
/* Let @core's misses fill only @ways. This is one write, from any context. */
void apmu_llc_set_ways(const struct apmu_llc *llc, const struct apmu_core *core, u32 ways);
/* Give every core all ways, and ignore later calls of apmu_llc_set_ways(). This sleeps. */
void apmu_llc_shut_down(struct apmu *apmu);

static inline u64 apmu_cycles_to_ns(const struct apmu *apmu, u64 cycles)
{
	return mul_u64_u32_div(cycles, NSEC_PER_SEC, apmu->clock_hz);
}

static inline u64 apmu_ns_to_cycles(const struct apmu *apmu, u64 ns)
{
	return mul_u64_u32_div(ns, apmu->clock_hz, NSEC_PER_SEC);
}

/* The delay of chores that only look for faults. They run at multiples of it, and so share one
 * wake-up. A fault must be found within 95 ms. This is what is left of that after the timer's
 * slack, the time that a hook may take at 20 MHz, and a 10 ms tick.
 */
#define APMU_QUIET_CHORE_NS	(68 * NSEC_PER_MSEC)

/**
 * struct apmu_chore - periodic work, done by the housekeeping timer
 * @run: runs on &apmu.cpu in hard interrupt context, on PREEMPT_RT too, with no
 *       lock held. To run again, it schedules itself.
 * @housekeeping: the timer
 * @due: when it is to run
 * @latest: until when it may wait, to share an interrupt with the tick
 * @node: in the timer's list while it is scheduled
 */
struct apmu_chore {
	void (*run)(struct apmu_chore *chore);
	struct apmu_housekeeping *housekeeping;
	ktime_t due;
	ktime_t latest;
	struct list_head node;
};

/* Whether @cpu has been set apart from the scheduler's balancing, as by isolcpus=. */
bool apmu_cpu_is_isolated(unsigned int cpu);

int apmu_housekeeping_init(struct apmu *apmu);
/* If @cpu is the housekeeping CPU, choose another and return true. */
bool apmu_housekeeping_leave(struct apmu *apmu, unsigned int cpu);

void apmu_chore_init(struct apmu *apmu, struct apmu_chore *chore,
		     void (*run)(struct apmu_chore *chore));
/*
 * Run @chore after @delay_ns and up to a quarter more, or at the next tick after
 * that without high-resolution timers. If it must run sooner anyway, it stays so.
 * Any context short of NMI will do, but this may start a timer or send an IPI.
 */
void apmu_chore_schedule(struct apmu_chore *chore, u64 delay_ns);
/* On return @chore is neither scheduled nor running. Hold no lock that it takes. */
void apmu_chore_cancel(struct apmu_chore *chore);

/* Counters 0-3 are in another PLIC enable word, and a hart can serve only one (S1). */
#define APMU_FIRST_IRQ_COUNTER	4

#ifdef CONFIG_APMU_IRQ
int apmu_irqs_init(struct apmu *apmu);
void apmu_irqs_set_online(struct apmu *apmu, unsigned int cpu, bool online);
#else
static inline int apmu_irqs_init(struct apmu *apmu) { return 0; }
static inline void apmu_irqs_set_online(struct apmu *apmu, unsigned int cpu, bool online) {}
#endif

/**
 * apmu_irq_request() - take the interrupt of a counter
 * @apmu: the device
 * @counter: from %APMU_FIRST_IRQ_COUNTER on, with its interrupt enabled
 * @cpu: the only CPU that runs @handler; while it is offline, none does
 * @name: for /proc/interrupts
 * @handler: runs in hard interrupt context, on PREEMPT_RT too. The line is high
 *           while %APMU_COUNT_OVERFLOW is set, so it must clear that. It can be
 *           called when the line has dropped already.
 * @data: for @handler
 * @why: gets a sentence on failure, of up to %APMU_TEXT_SIZE bytes
 *
 * If other devices interrupt @cpu, another CPU takes the interrupt and passes it
 * on by IPI. That makes it later. The idle and migration threads run pending IPIs
 * themselves, with interrupts off, so get_irq_regs() can be NULL in @handler.
 *
 * Context: sleeps. It works with or without the CPU hotplug lock held.
 * Return: 0, -ENXIO if the devicetree gives no interrupts, -EBUSY if other
 * devices interrupt every CPU, or an error of request_irq().
 */
int apmu_irq_request(struct apmu *apmu, unsigned int counter, unsigned int cpu, const char *name,
		     void (*handler)(void *data), void *data, char *why);
/* Waits for a running handler. */
void apmu_irq_free(struct apmu *apmu, unsigned int counter);

#endif /* APMU_HW_H */
