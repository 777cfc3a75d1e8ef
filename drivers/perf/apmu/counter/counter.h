/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The 32 counters, and the events that they can count. perf, policies and
 * budgets all get their counters here, and only this layer programs one.
 * A selector says what one counter counts. An event, which is what a user names,
 * decodes into one selector or several. A claim is one user's use of a counter,
 * and claims with equal selectors share the same counter.
 *
 * There are two kinds of claim. Budgets and policies make firm claims, which last
 * until their owner puts them. perf makes multiplexed claims, which get the
 * counters that are left. A multiplexed claim is revoked when a firm claim needs
 * its counter, or its slot in a core's event unit (EVU).
 *
 * Unless it says that it sleeps, a function works in any context short of NMI.
 */
#ifndef APMU_COUNTER_H
#define APMU_COUNTER_H

#include <linux/apmu_perf.h>
#include <linux/bitfield.h>
#include <linux/cpumask.h>
#include <linux/list.h>
#include <linux/string.h>

#include "hw/hw.h"

/**
 * struct apmu_selector - what one counter counts
 * @filter: which packets; all zeros takes none
 * @evu_code: if not 0, the claim also holds a slot with this code in the EVU on
 *            @filter's port, and that slot fills in @filter's event
 * @info: the INFO register, without the interrupt enable
 */
struct apmu_selector {
	struct apmu_filter filter;
	u8 evu_code;
	u32 info;
};

static inline bool apmu_same_selector(const struct apmu_selector *a, const struct apmu_selector *b)
{
	return a->info == b->info && a->evu_code == b->evu_code &&
	       !memcmp(&a->filter, &b->filter, sizeof(a->filter));
}

static inline bool apmu_selector_counts(const struct apmu_selector *selector)
{
	return selector->filter.event || selector->evu_code;
}

/* An INFO value that applies @op to info bits @end:@start. */
static inline u32 apmu_info_op(enum apmu_op op, unsigned int end, unsigned int start)
{
	return APMU_INFO_MODE | FIELD_PREP(APMU_INFO_OP, op) |
	       FIELD_PREP(APMU_INFO_END, end) | FIELD_PREP(APMU_INFO_START, start);
}

static inline bool apmu_info_is_max(u32 info)
{
	return (info & APMU_INFO_MODE) && FIELD_GET(APMU_INFO_OP, info) == APMU_OP_KEEP_MAX;
}

/* Not shared: starts at 0, and its owner (the driver or the PE) may write it. */
#define APMU_CLAIM_PRIVATE	BIT(0)
/* Private, and able to interrupt: see apmu_irq_request(). */
#define APMU_CLAIM_IRQ		BIT(1)
/* Held only while perf has the event scheduled, and can be revoked. */
#define APMU_CLAIM_MULTIPLEXED	BIT(2)
/* With %APMU_CLAIM_MULTIPLEXED: revoked only when there is no other way. */
#define APMU_CLAIM_PINNED	BIT(3)

/**
 * struct apmu_claim - one user's use of one counter
 * @apmu: the device, or NULL while nothing is held
 * @regs: the counter's page
 * @index: the counter's number, as the PE names it
 * @sel: the SEL register of a private counter that is not paused
 * @flags: APMU_CLAIM_*
 * @cpu: where a multiplexed claim was made
 * @revoked: the counter has been taken away, and the total stands still
 * @owner: who holds it, as shown to users
 * @base: the counter's total when it was claimed; once @revoked, the claim's total
 * @overflow: an alarm's handler
 * @node: in the counter's list of claims
 */
struct apmu_claim {
	struct apmu *apmu;
	void __iomem *regs;
	unsigned int index;
	u32 sel;
	unsigned int flags;
	u16 cpu;
	bool revoked;
	const char *owner;
	u64 base;
	void (*overflow)(struct apmu_claim *claim);
	struct list_head node;
};

int apmu_counters_init(struct apmu *apmu);

/**
 * apmu_counter_get() - claim a counter
 * @apmu: the device
 * @claim: filled in; it must not move until apmu_counter_put()
 * @selector: what to count, or NULL for a private counter that counts nothing
 *            (a doorbell or mailbox)
 * @flags: APMU_CLAIM_*; a maximum is always private
 * @owner: a short name such as "policy hist", which must outlive the claim
 *
 * A shared counter runs free from an arbitrary value and must never be written.
 * The PE reads it as differences modulo 2^31.
 *
 * Context: sleeps, unless the claim is multiplexed. It never waits for perf.
 * Return: 0, -ENOSPC if no counter can be had, or -EBUSY if no EVU slot can.
 */
int apmu_counter_get(struct apmu *apmu, struct apmu_claim *claim,
		     const struct apmu_selector *selector, unsigned int flags, const char *owner);

/* Does nothing to a claim that is zeroed or already put. */
void apmu_counter_put(struct apmu_claim *claim);

/* What a shared counter or an alarm has counted since the claim, or a private one's value. */
u64 apmu_counter_total(struct apmu_claim *claim);

/* From here to apmu_doorbell_write_upper(), the claim must be firm. */

/* Make a private counter count @selector, or nothing if that is NULL. It keeps its
 * present value. Returns 0, or -EBUSY and changes nothing if no EVU slot is free.
 */
int apmu_counter_select(struct apmu_claim *claim, const struct apmu_selector *selector);

/* Stop a private counter, so that it may be written. It keeps its EVU slot. */
static inline void apmu_counter_pause(const struct apmu_claim *claim)
{
	writel(0, claim->regs + APMU_SEL);
}

static inline void apmu_counter_resume(const struct apmu_claim *claim)
{
	writel(claim->sel, claim->regs + APMU_SEL);
}

/* The whole COUNT register, pending bit included. Takes no lock and touches only @claim. */
static inline u32 apmu_counter_read(const struct apmu_claim *claim)
{
	return readl(claim->regs + APMU_COUNT);
}

/* Only for a private counter that is paused or counts nothing: a live one can hang (E3). */
static inline void apmu_doorbell_write(const struct apmu_claim *claim, u32 value)
{
	writel(value, claim->regs + APMU_COUNT);
}

/* The same for bits 31:16 alone, which leaves the others to the PE. */
static inline void apmu_doorbell_write_upper(const struct apmu_claim *claim, u16 value)
{
	writew(value, claim->regs + APMU_COUNT + sizeof(value));
}

/*
 * Hold a slot of @evu on @code, so that selecting that cannot fail. This sleeps,
 * and takes a slot from perf if it must. Returns the slot or -EBUSY.
 */
int apmu_slot_reserve(struct apmu *apmu, struct apmu_unit *evu, u8 code);
void apmu_slot_unreserve(struct apmu *apmu, struct apmu_unit *evu, unsigned int slot);

/*
 * Have @reschedule called, from a work item, when the multiplexed claims on @cpu
 * should be made again, because one was revoked, or was refused and might now fit.
 * This sleeps. NULL removes the listener, and waits for its last call to end.
 */
void apmu_counters_set_listener(struct apmu *apmu,
				void (*reschedule)(struct apmu *apmu, unsigned int cpu));

/*
 * An alarm is a counter that interrupts one CPU after a number of events. Routing
 * an interrupt sleeps, so alarms are set aside for a CPU before they are claimed.
 */

/* So that perf can still count, this many of its counters never become alarms, or half if fewer. */
#define APMU_COUNTING_RESERVE	4

/*
 * Keep @nr alarms for @cpu from now on, or its fair share if that is less. This
 * sleeps. Returns 0, or an error and a sentence of apmu_irq_request().
 */
int apmu_alarms_keep(struct apmu *apmu, unsigned int cpu, unsigned int nr, char *why);

/*
 * Make a multiplexed claim on one of this CPU's alarms, which is stopped. Until
 * apmu_counter_put(), use it only on this CPU with interrupts off. @overflow runs
 * there too, and must stop the alarm. Errors are apmu_counter_get()'s.
 */
int apmu_alarm_get(struct apmu *apmu, struct apmu_claim *claim,
		   const struct apmu_selector *selector, unsigned int flags,
		   void (*overflow)(struct apmu_claim *claim));
/* Start a stopped alarm. It overflows after @events, or 2^30 if that is less. */
void apmu_alarm_start(struct apmu_claim *claim, u64 events);
/* Returns the claim's total. */
u64 apmu_alarm_stop(struct apmu_claim *claim);

/* The counters that nobody holds. */
unsigned int apmu_counters_free(struct apmu *apmu);
/* The counters that firm claims could still get: the free ones and perf's. */
unsigned int apmu_counters_available(struct apmu *apmu);

/* Print "perf, policy hist", or "" for a free counter. Returns how many claims it has. */
unsigned int apmu_counter_owners(struct apmu *apmu, unsigned int index, char *buf, size_t size);

/* Print "budgets (20), perf (12)": the end of a sentence that refuses a claim. */
int apmu_counters_owners(struct apmu *apmu, char *buf, size_t size);

/**
 * struct apmu_plan - a dry run of multiplexed claims, to learn whether they fit together
 * @room: the counters that are left for them
 * @alarms: likewise the alarms of their CPU
 * @nr_shared: the entries of @shared
 * @shared: the selectors that need no further counter
 * @evu_codes: by port, the codes that need a slot
 */
struct apmu_plan {
	unsigned int room;
	unsigned int alarms;
	unsigned int nr_shared;
	struct apmu_selector shared[APMU_NR_COUNTERS];
	u32 evu_codes[APMU_MAX_PORTS + 1];
};

/* Begin a plan for @cpu. Whatever multiplexing will not free counts as taken. */
void apmu_plan_init(struct apmu *apmu, struct apmu_plan *plan, unsigned int cpu);
/* These return what apmu_counter_get() and apmu_alarm_get() would. */
int apmu_plan_add(struct apmu_plan *plan, const struct apmu_selector *selector);
int apmu_plan_add_alarm(struct apmu_plan *plan, const struct apmu_selector *selector);

/**
 * struct apmu_event_config - an event as <linux/apmu_perf.h> encodes it
 * @config: which packets to count, such as APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 2)
 * @config1: the info operation, if any
 * @config2: reserved
 * @modes: the APMU_IN_* bits of the modes to count in, or 0 for all
 */
struct apmu_event_config {
	u64 config;
	u64 config1;
	u64 config2;
	u8 modes;
};

#define APMU_IN_USER		BIT(0)
#define APMU_IN_KERNEL	BIT(1)
#define APMU_IN_FIRMWARE	BIT(2)

/**
 * struct apmu_event - a decoded event. It is too large for the stack.
 * @nr: how many counters it takes; 1 for a named event of one CPU
 * @is_max: it is the greatest of its counters, not their sum
 * @selectors: what each of them counts
 * @claims: the counters, between apmu_event_get() and apmu_event_put()
 */
struct apmu_event {
	unsigned int nr;
	bool is_max;
	struct apmu_selector selectors[APMU_MAX_PORTS];
	struct apmu_claim claims[APMU_MAX_PORTS];
};

/**
 * apmu_event_decode() - check an event and work out its selectors
 * @apmu: the device
 * @config: the event
 * @event: filled in, except for its claims
 *
 * Return: NULL, or why the event is refused, as a phrase such as "there is no
 * such CPU".
 */
const char *apmu_event_decode(const struct apmu *apmu, const struct apmu_event_config *config,
			      struct apmu_event *event);

/* The same for an event of apmu_cpu, which has no source of its own, as it counts on @cpu. */
const char *apmu_event_decode_on(const struct apmu *apmu, const struct apmu_event_config *config,
				 unsigned int cpu, struct apmu_selector *selector);

/**
 * apmu_event_cover() - count one event for several CPUs, with the fewest counters
 * @apmu: the device
 * @id: a named event, such as %APMU_EVENT_MEM_READ
 * @cpus: whose events to count
 * @event: filled in, except for its claims
 *
 * Each packet of @cpus matches exactly one of the selectors, and no other
 * packet matches any.
 *
 * Return: 0, or -EINVAL if one of @cpus has no such event.
 */
int apmu_event_cover(const struct apmu *apmu, u8 id, const struct cpumask *cpus,
		     struct apmu_event *event);

/**
 * struct apmu_event_name - how a named event is published
 * @stem: the start of its name
 * @suffix: the rest
 * @unit: what it is measured in, or NULL for a plain count
 * @is_max: it is a maximum
 */
struct apmu_event_name {
	const char *stem;
	const char *suffix;
	const char *unit;
	bool is_max;
};

/* Returns false if no CPU of @apmu has an event @id. */
bool apmu_event_name(const struct apmu *apmu, u8 id, struct apmu_event_name *name);
/* Whether event @id can be counted for @master, which is numbered from 1. */
bool apmu_master_has_event(const struct apmu *apmu, unsigned int master, u8 id);

/*
 * Counts the hits of milestones @first to @last of @evu. Hits of the others do not
 * even set the pending bit. All such counters of one core share one slot.
 */
struct apmu_selector apmu_milestone_selector(const struct apmu_unit *evu, unsigned int first,
					     unsigned int last);

/* Claim all of an event's counters or none. Arguments and errors are apmu_counter_get()'s. */
int apmu_event_get(struct apmu *apmu, struct apmu_event *event, unsigned int flags,
		   const char *owner);
void apmu_event_put(struct apmu_event *event);

/* Whether any of the event's claims has been revoked. */
bool apmu_event_is_revoked(const struct apmu_event *event);

/* The event's 64-bit value since apmu_event_get(). */
u64 apmu_event_total(struct apmu_event *event);

#endif /* APMU_COUNTER_H */
