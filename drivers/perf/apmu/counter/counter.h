/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The 32 counters, shared by perf, policies and budgets.
 *
 * Counters go to whoever asks first, and stay theirs until put back: to reserve
 * one, claim it. Nothing here sleeps or allocates, so all but the init function
 * may be called from any context short of NMI.
 */
#ifndef APMU_COUNTER_H
#define APMU_COUNTER_H

#include <linux/bitfield.h>
#include <linux/list.h>

#include "hw/hw.h"

/**
 * struct apmu_selector - what one counter counts
 * @sel: its SEL register; 0 counts nothing
 * @info: its INFO register, without the interrupt enable
 * @evu_code: if not 0, the claim also holds a slot with this code in the EVU on
 *            @sel's port, and that slot fills in @sel's event fields
 */
struct apmu_selector {
	u32 sel;
	u32 info;
	u8 evu_code;
};

static inline bool apmu_same_selector(const struct apmu_selector *a, const struct apmu_selector *b)
{
	return a->sel == b->sel && a->info == b->info && a->evu_code == b->evu_code;
}

/* SEL fields that match one value exactly. A field left out matches anything. */
#define APMU_SEL_EXACT(field, value) \
	(FIELD_PREP(APMU_SEL_##field, value) | APMU_SEL_##field##_MASK)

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

/* Not shared: starts at 0, and its owner (host or PE) may write it. */
#define APMU_CLAIM_PRIVATE	BIT(0)
/* Private, and able to interrupt: see apmu_irq_request(). */
#define APMU_CLAIM_IRQ		BIT(1)
/* Held only while perf has the event scheduled. */
#define APMU_CLAIM_MULTIPLEXED	BIT(2)

/**
 * struct apmu_claim - one user's hold on one counter
 * @apmu: the device, or NULL while nothing is held
 * @regs: the counter's page
 * @index: the counter's number, as the PE names it
 * @sel: the SEL register of a private counter that is not paused
 * @flags: APMU_CLAIM_*
 * @owner: who holds it, as shown to users
 * @base: the counter's total when it was claimed
 * @node: in the counter's list of claims
 */
struct apmu_claim {
	struct apmu *apmu;
	void __iomem *regs;
	unsigned int index;
	u32 sel;
	unsigned int flags;
	const char *owner;
	u64 base;
	struct list_head node;
};

/**
 * struct apmu_plan - a dry run of claims, to learn whether they fit together
 * @nr: the counters that they take
 * @counters: what each would count, and whether it is shared
 * @evu_codes: by port, the codes that would need a slot
 */
struct apmu_plan {
	unsigned int nr;
	struct {
		struct apmu_selector selector;
		bool shared;
	} counters[APMU_NR_COUNTERS];
	u32 evu_codes[APMU_MAX_PORTS + 1];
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
 * Return: 0, -ENOSPC if no counter is free, or -EBUSY if no EVU slot is.
 */
int apmu_counter_get(struct apmu *apmu, struct apmu_claim *claim,
		     const struct apmu_selector *selector, unsigned int flags, const char *owner);

/* Does nothing to a claim that is zeroed or already put. */
void apmu_counter_put(struct apmu_claim *claim);

/* What a shared counter has counted since the claim, or a private one's value. */
u64 apmu_counter_total(struct apmu_claim *claim);

/*
 * Make a private counter count @selector, or nothing if that is NULL, on from its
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

/* Hold a slot of @evu on @code, so that selecting that cannot fail. Returns the slot or -EBUSY. */
int apmu_slot_reserve(struct apmu *apmu, struct apmu_unit *evu, u8 code);
void apmu_slot_unreserve(struct apmu *apmu, struct apmu_unit *evu, unsigned int slot);

unsigned int apmu_counters_free(struct apmu *apmu);
unsigned int apmu_counter_users(struct apmu *apmu, unsigned int index);

/* Print "perf, policy hist", or "" for a free counter. Returns the length, as scnprintf(). */
int apmu_counter_owners(struct apmu *apmu, unsigned int index, char *buf, size_t size);

/* Print "budgets (20), perf (12)": the end of a sentence that refuses a claim. */
int apmu_counters_owners(struct apmu *apmu, char *buf, size_t size);

/* Begin with the counters that multiplexing will not free. */
void apmu_plan_init(struct apmu *apmu, struct apmu_plan *plan);
/* Returns what apmu_counter_get() would. */
int apmu_plan_add(struct apmu_plan *plan, const struct apmu_selector *selector, unsigned int flags);

#endif /* APMU_COUNTER_H */
