/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the counter layer share. */
#ifndef APMU_COUNTER_INTERNAL_H
#define APMU_COUNTER_INTERNAL_H

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "counter.h"

#define APMU_ALL_COUNTERS	GENMASK(APMU_NR_COUNTERS - 1, 0)
#define APMU_IRQ_COUNTERS	GENMASK(APMU_NR_COUNTERS - 1, APMU_FIRST_IRQ_COUNTER)

/* A claim can take a counter whose claims all have a lower rank. */
enum apmu_rank {
	APMU_RANK_FLEXIBLE,
	APMU_RANK_ALARM,
	APMU_RANK_PINNED,
	APMU_RANK_FIRM,
};

/**
 * struct apmu_counter - one counter
 * @claims: its users; empty while it is free
 * @selector: what they asked it to count
 * @slot: the EVU slot that it holds, if @selector has an evu_code
 * @nr_firm: how many of @claims are firm
 * @last: its COUNT when it was last read or written, if it is shared or an alarm
 * @total: the sum of the differences between those readings
 * @keeper: the claim that sets it aside as an alarm
 */
struct apmu_counter {
	struct list_head claims;
	struct apmu_selector selector;
	u8 slot;
	unsigned int nr_firm;
	u32 last;
	u64 total;
	struct apmu_claim keeper;
};

/**
 * struct apmu_cpu_alarms - one CPU's alarms
 * @wanted: how many perf has asked for
 * @share: how many of those it may have
 * @counters: the ones that it has, as a mask
 */
struct apmu_cpu_alarms {
	unsigned int wanted;
	unsigned int share;
	unsigned long counters;
};

/**
 * struct apmu_counters - all counters
 * @apmu: the device
 * @take_lock: held by whoever may revoke a claim. It guards @routed, @revoked,
 *             @alarms_short, @reschedule, and the wanted and share of @alarms.
 * @routed: the counters whose interrupt has been requested for an alarm
 * @revoked: a claim has been revoked, and @settle has yet to be queued
 * @alarms_short: some CPU has fewer alarms than perf wants
 * @settle: shares the alarms out anew, and then calls @reschedule
 * @reschedule: perf's listener, or NULL
 * @short_cpus: where a multiplexed claim was refused or revoked since @settle ran
 * @lock: guards what follows, the counters' SEL and INFO, and the EVUs' slots.
 *        A tracepoint's sample can read an event, so start no timer, queue no
 *        work and send no IPI under it.
 * @used: a bit for each counter that has a claim
 * @firm: those of @used with a firm claim
 * @shared: those of @used that others may join
 * @interval_ms: @poll is due within this time; 0 if it is not scheduled
 * @poll: reads the shared counters
 * @counter: by number
 * @alarms: by CPU
 */
struct apmu_counters {
	struct apmu *apmu;
	struct mutex take_lock;		/* for revoking */
	unsigned long routed;
	bool revoked;
	bool alarms_short;
	struct work_struct settle;
	void (*reschedule)(struct apmu *apmu, unsigned int cpu);
	struct cpumask short_cpus;

	raw_spinlock_t lock;
	unsigned long used;
	unsigned long firm;
	unsigned long shared;
	unsigned int interval_ms;
	struct apmu_chore poll;
	struct apmu_counter counter[APMU_NR_COUNTERS];
	struct apmu_cpu_alarms alarms[];
};

static inline bool apmu_may_share(const struct apmu_selector *selector, unsigned int flags)
{
	return apmu_selector_counts(selector) && !apmu_info_is_max(selector->info) &&
	       !(flags & (APMU_CLAIM_PRIVATE | APMU_CLAIM_IRQ));
}

/* A filter's mask for a field of @bits. Equal filters must get equal masks, to share a counter. */
static inline u8 apmu_mask_ignoring(unsigned int ignore, unsigned int bits)
{
	return ignore == GENMASK(bits - 1, 0) ? 0 : ~ignore;
}

extern const struct apmu_selector apmu_select_nothing;

/* claim.c. The first takes &apmu_counters.lock, and the others need it. */
void apmu_claim_drop(struct apmu_counters *counters, struct apmu_claim *claim);
unsigned long apmu_counters_suited(struct apmu_counters *counters, unsigned int flags);
int apmu_claim_try(struct apmu_counters *counters, struct apmu_claim *claim,
		   const struct apmu_selector *selector);
int apmu_claim_join(struct apmu_counters *counters, struct apmu_claim *claim, unsigned int index,
		    const struct apmu_selector *selector);
void apmu_claim_leave(struct apmu_counters *counters, struct apmu_claim *claim);

/* poll.c. All but the first need &apmu_counters.lock. */
void apmu_poll_counters(struct apmu_chore *chore);
u64 apmu_poll_counter(struct apmu_counters *counters, unsigned int index);
u64 apmu_claim_total(struct apmu_counters *counters, struct apmu_claim *claim);
unsigned int apmu_poll_start(struct apmu_counters *counters, unsigned int index);

/* revoke.c. The first three need both locks. */
void apmu_revoke_counter(struct apmu_counters *counters, unsigned int index);
bool apmu_revoke_slot(struct apmu_counters *counters, unsigned int port);
int apmu_claim_take(struct apmu_counters *counters, struct apmu_claim *claim,
		    const struct apmu_selector *selector);
void apmu_revoke_finish(struct apmu_counters *counters);
void apmu_counters_offer(struct apmu_counters *counters);

/* alarm.c. This needs &apmu_counters.take_lock. */
int apmu_alarms_balance(struct apmu_counters *counters, char *why);

/* raw_event.c */
const char *apmu_decode_raw(const struct apmu *apmu, u64 config, u32 info,
			    struct apmu_event *event);

#endif /* APMU_COUNTER_INTERNAL_H */
