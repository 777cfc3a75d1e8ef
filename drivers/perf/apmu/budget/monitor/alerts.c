// SPDX-License-Identifier: GPL-2.0-only
/*
 * Thresholds on a group's use, as MPAM's monitors have them.
 *
 * Only the driver knows whose traffic a CPU carries, so the housekeeping timer
 * checks them. Nothing runs on any other CPU, and a reader sleeps until an alert.
 */
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "budget/internal.h"
#include "refuse.h"
#include "stall/stall.h"

#define APMU_ALERTS_KEPT	16

static_assert(APMU_ALERT_GROUPS == APMU_NR_CONTROL_IDS);

/**
 * struct apmu_reading - what a window begins or ends with
 * @ns: the time
 * @counted: the group's traffic, with its children's
 * @reads: its totals of LLC reads
 */
struct apmu_reading {
	u64 ns;
	u64 counted[APMU_NR_TRAFFIC];
	u64 reads[APMU_NR_READ_TERMS];
};

/**
 * struct apmu_alerts - one threshold
 * @budgets: the layer
 * @threshold: as it was asked for
 * @serial: of its group
 * @check: ends a window
 * @wake: wakes @readers, which a timer cannot do on PREEMPT_RT
 * @readers: wait for @ring
 * @start: of this window; &apmu_budgets.lock guards it, and what follows
 * @raised: the last alert said so
 * @ended: the group has gone
 * @written: how many alerts there have been
 * @read: the number of the next one to read
 * @ring: the newest ones
 */
struct apmu_alerts {
	struct apmu_budgets *budgets;
	struct apmu_threshold threshold;
	u64 serial;
	struct apmu_chore check;
	struct irq_work wake;
	wait_queue_head_t readers;
	struct apmu_reading start;
	bool raised;
	bool ended;
	u32 written;
	u32 read;
	struct apmu_alert ring[APMU_ALERTS_KEPT];
};

static struct apmu_reading apmu_take_reading(struct apmu_budgets *budgets, int group)
{
	struct apmu_reading reading = { ktime_get_ns() };

	apmu_usage_update(budgets);
	for (int id = 0; id < APMU_NR_GROUP_IDS; id++) {
		if (!(budgets->regime->exists & BIT_ULL(id)) ||
		    budgets->regime->control_of[id] != group)
			continue;
		for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
			reading.counted[traffic] += budgets->counted[id][traffic];
	}
	memcpy(reading.reads, budgets->reads.groups[group].counts, sizeof(reading.reads));

	return reading;
}

/* In hundredths of a percent, of the budget that @events fill most. */
static u64 apmu_budget_use(struct apmu_budgets *budgets, int group, const u64 *events, u64 ns)
{
	const struct apmu_limits *limits = &budgets->regime->limits;
	u64 cycles = 0;

	for (const struct apmu_limit *limit = limits->limit; limit < limits->limit + limits->nr;
	     limit++)
		if (limit->group == group)
			cycles = max(cycles, apmu_limit_cycles(limit, events));

	return div64_u64(cycles * 100 * 100,
			 mul_u64_u32_div(ns, budgets->apmu->clock_hz, NSEC_PER_SEC) ?: 1);
}

static u64 apmu_measure(struct apmu_alerts *alerts, const struct apmu_reading *end)
{
	const struct apmu_reading *start = &alerts->start;
	struct apmu_budgets *budgets = alerts->budgets;
	u64 events[APMU_NR_TRAFFIC], ns = end->ns - start->ns;
	int group = alerts->threshold.group;
	struct apmu_group_counts counts;

	for (int traffic = 0; traffic < APMU_NR_TRAFFIC; traffic++)
		events[traffic] = max_t(s64, end->counted[traffic] - start->counted[traffic], 0);

	switch (alerts->threshold.quantity) {
	case APMU_QUANTITY_BANDWIDTH:
		return div64_u64((events[APMU_MEM_READS] + events[APMU_MEM_WRITES]) *
				 budgets->rates.line_bytes * USEC_PER_SEC,
				 div_u64(ns, NSEC_PER_USEC) ?: 1);
	case APMU_QUANTITY_BUDGET_USE:
		return apmu_budget_use(budgets, group, events, ns);
	case APMU_QUANTITY_LATENCY:
		return div64_u64(end->reads[APMU_READ_LATENCY] - start->reads[APMU_READ_LATENCY],
				 end->reads[APMU_READ_COUNT] - start->reads[APMU_READ_COUNT] ?: 1);
	default:
		apmu_usage_of(budgets, group, &counts);
		return counts.occupancy_bytes;
	}
}

/* Ends a window. Returns the alert that it gives, which no reader can see yet, or NULL. */
static struct apmu_alert *apmu_end_window(struct apmu_alerts *alerts)
{
	struct apmu_budgets *budgets = alerts->budgets;
	struct apmu_reading end = apmu_take_reading(budgets, alerts->threshold.group);
	u64 value = apmu_measure(alerts, &end);
	struct apmu_alert *alert;

	alerts->start = end;
	if (alerts->raised ? value >= alerts->threshold.clear : value <= alerts->threshold.raise)
		return NULL;

	if (alerts->written - alerts->read == APMU_ALERTS_KEPT)
		alerts->read++;
	alerts->raised = !alerts->raised;
	alert = &alerts->ring[alerts->written % APMU_ALERTS_KEPT];
	alert->time_ns = end.ns;
	alert->value = value;
	alert->sequence = alerts->written;
	alert->raised = alerts->raised;
	alert->present = budgets->regime->exists & GENMASK(APMU_ALERT_GROUPS - 1, 0);
	memset(alert->groups, 0, sizeof(alert->groups));
	for (int id = 0; id < APMU_ALERT_GROUPS; id++)
		if (alert->present & BIT(id))
			apmu_usage_of(budgets, id, &alert->groups[id]);

	return alert;
}

/* The default group is counted only while there is another, or a budget. */
static bool apmu_can_watch(struct apmu_budgets *budgets, int group)
{
	return budgets->regime->serials[group] &&
	       (group != APMU_DEFAULT_GROUP || budgets->regime->meters.nr);
}

static void apmu_alerts_check(struct apmu_chore *chore)
{
	struct apmu_alerts *alerts = container_of(chore, struct apmu_alerts, check);
	struct apmu_budgets *budgets = alerts->budgets;
	int group = alerts->threshold.group;
	struct apmu_alert *alert = NULL;

	scoped_guard(raw_spinlock, &budgets->lock) {
		alerts->ended = budgets->regime->serials[group] != alerts->serial ||
				!apmu_can_watch(budgets, group);
		if (!alerts->ended)
			alert = apmu_end_window(alerts);
	}

	if (alert) {
		/* An account's lock comes before this layer's. */
		for (int id = 0; id < APMU_ALERT_GROUPS; id++)
			apmu_account_stalls(budgets->apmu, id, &alert->groups[id].stalls,
					    &alert->groups[id].stalled_ns);
		scoped_guard(raw_spinlock, &budgets->lock)
			alerts->written++;
	}
	if (alert || alerts->ended)
		irq_work_queue(&alerts->wake);
	if (!alerts->ended)
		apmu_chore_schedule(chore, (u64)alerts->threshold.window_ms * NSEC_PER_MSEC);
}

static void apmu_alerts_wake(struct irq_work *work)
{
	wake_up_interruptible_all(&container_of(work, struct apmu_alerts, wake)->readers);
}

static int apmu_threshold_check(struct apmu_budgets *budgets,
				const struct apmu_threshold *threshold, char *why)
{
	if (threshold->flags || threshold->quantity >= APMU_NR_QUANTITIES)
		return apmu_refuse(why, -EINVAL, "The threshold has an unknown flag or quantity.");
	if (threshold->group >= APMU_NR_CONTROL_IDS)
		return apmu_refuse(why, -EINVAL, "%u is not the id of a control group.",
				   threshold->group);
	if (threshold->clear > threshold->raise || !threshold->clear)
		return apmu_refuse(why, -EINVAL,
				   "The level that clears an alert must be above 0, and not above the one that raises it.");
	if (threshold->window_ms < APMU_MIN_WINDOW_MS || threshold->window_ms > APMU_MAX_WINDOW_MS)
		return apmu_refuse(why, -EINVAL, "A window has %d to %d ms.", APMU_MIN_WINDOW_MS,
				   APMU_MAX_WINDOW_MS);
	if (threshold->quantity == APMU_QUANTITY_OCCUPANCY && !budgets->caps.schemata.all_ways)
		return apmu_refuse(why, -ENODEV,
				   "The devicetree does not describe the LLC's ways.");

	return 0;
}

static int apmu_alerts_begin(struct apmu_alerts *alerts, char *why)
{
	struct apmu_budgets *budgets = alerts->budgets;
	int group = alerts->threshold.group;

	guard(raw_spinlock_irq)(&budgets->lock);
	if (!apmu_can_watch(budgets, group))
		return apmu_refuse(why, -ENOENT, "%s.",
				   group ? "There is no such group" :
					   "Groups are counted only once one has CPUs, tasks or a budget");

	alerts->serial = budgets->regime->serials[group];
	alerts->start = apmu_take_reading(budgets, group);
	return 0;
}

struct apmu_alerts *apmu_alerts_open(struct apmu *apmu, const struct apmu_threshold *threshold,
				     char *why)
{
	int err = apmu_threshold_check(apmu->budgets, threshold, why);
	struct apmu_alerts *alerts;

	if (err)
		return ERR_PTR(err);

	alerts = kvzalloc(sizeof(*alerts), GFP_KERNEL_ACCOUNT);
	if (!alerts)
		return ERR_PTR(-ENOMEM);

	alerts->budgets = apmu->budgets;
	alerts->threshold = *threshold;
	init_irq_work(&alerts->wake, apmu_alerts_wake);
	init_waitqueue_head(&alerts->readers);
	apmu_chore_init(apmu, &alerts->check, apmu_alerts_check);

	if (threshold->quantity == APMU_QUANTITY_LATENCY)
		err = apmu_reads_get(apmu->budgets, "Latency", why);
	if (err) {
		kvfree(alerts);
		return ERR_PTR(err);
	}

	err = apmu_alerts_begin(alerts, why);
	if (!err && atomic_inc_return(&apmu->budgets->nr_thresholds) > APMU_MAX_THRESHOLDS)
		err = apmu_refuse(why, -ENOSPC, "At most %d thresholds can be watched.",
				  APMU_MAX_THRESHOLDS);
	if (err) {
		apmu_alerts_close(alerts);
		return ERR_PTR(err);
	}

	apmu_chore_schedule(&alerts->check, (u64)threshold->window_ms * NSEC_PER_MSEC);
	return alerts;
}

void apmu_alerts_close(struct apmu_alerts *alerts)
{
	apmu_chore_cancel(&alerts->check);
	irq_work_sync(&alerts->wake);
	if (alerts->threshold.quantity == APMU_QUANTITY_LATENCY)
		apmu_reads_put(alerts->budgets);
	/* Only one that has begun was counted. */
	if (alerts->serial)
		atomic_dec(&alerts->budgets->nr_thresholds);
	kvfree(alerts);
}

static __poll_t apmu_alerts_events(struct apmu_alerts *alerts)
{
	guard(raw_spinlock_irq)(&alerts->budgets->lock);

	return (alerts->read != alerts->written ? EPOLLIN | EPOLLRDNORM : 0) |
	       (alerts->ended ? EPOLLHUP : 0);
}

__poll_t apmu_alerts_poll(struct apmu_alerts *alerts, struct file *file, poll_table *table)
{
	poll_wait(file, &alerts->readers, table);
	return apmu_alerts_events(alerts);
}

static int apmu_alerts_take(struct apmu_alerts *alerts, struct apmu_alert *alert)
{
	guard(raw_spinlock_irq)(&alerts->budgets->lock);
	if (alerts->read == alerts->written)
		return alerts->ended ? 0 : -EAGAIN;

	*alert = alerts->ring[alerts->read++ % APMU_ALERTS_KEPT];
	return 1;
}

int apmu_alerts_read(struct apmu_alerts *alerts, struct apmu_alert *alert, bool wait)
{
	int ret;

	while ((ret = apmu_alerts_take(alerts, alert)) == -EAGAIN && wait)
		if (wait_event_interruptible(alerts->readers, apmu_alerts_events(alerts)))
			return -ERESTARTSYS;

	return ret;
}
