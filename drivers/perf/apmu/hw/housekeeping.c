// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver's one periodic timer, and the CPU that it runs on.
 *
 * A timer's cache misses slow every other CPU. So all periodic work shares this
 * one, which stays off isolated CPUs and stops when there is nothing to do.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/sched/isolation.h>
#include <linux/smp.h>
#include <linux/spinlock.h>

#include "compat.h"
#include "hw.h"

/* Enough to meet a tick at 250 Hz. */
#define APMU_QUIET_SLACK_NS	(4 * NSEC_PER_MSEC)

/**
 * struct apmu_housekeeping - the timer
 * @apmu: the device
 * @timer: pinned to &apmu.cpu
 * @kick: has that CPU set @timer anew
 * @lock: guards what follows, and the chores' times and nodes
 * @chores: those that are scheduled
 * @running: the one that is running, or NULL
 * @woke: when @timer last fired
 * @expires: the latest that @timer fires; 0 while it is certain to be set anew
 * @kicked: @kick is on its way, and must not be sent again
 */
struct apmu_housekeeping {
	struct apmu *apmu;
	struct hrtimer timer;
	call_single_data_t kick;
	raw_spinlock_t lock;
	struct list_head chores;
	struct apmu_chore *running;
	ktime_t woke;
	ktime_t expires;
	bool kicked;
};

static struct apmu_chore *apmu_first_chore(struct apmu_housekeeping *housekeeping)
{
	struct apmu_chore *chore, *first = NULL;

	lockdep_assert_held(&housekeeping->lock);
	list_for_each_entry(chore, &housekeeping->chores, node)
		if (!first || chore->due < first->due)
			first = chore;

	return first;
}

static struct apmu_chore *apmu_ready_chore(struct apmu_housekeeping *housekeeping, ktime_t now)
{
	struct apmu_chore *chore;

	list_for_each_entry(chore, &housekeeping->chores, node)
		if (chore->due <= now)
			return chore;

	return NULL;
}

static void apmu_housekeeping_set_timer(struct apmu_housekeeping *housekeeping)
{
	struct apmu_chore *chore, *first = apmu_first_chore(housekeeping);
	ktime_t expires = KTIME_MAX;

	list_for_each_entry(chore, &housekeeping->chores, node)
		expires = min(expires, chore->latest);
	housekeeping->expires = expires;
	if (first)
		hrtimer_start_range_ns(&housekeeping->timer, first->due, expires - first->due,
				       HRTIMER_MODE_ABS_PINNED_HARD);
}

static enum hrtimer_restart apmu_housekeeping_expired(struct hrtimer *timer)
{
	struct apmu_housekeeping *housekeeping = container_of(timer, typeof(*housekeeping), timer);
	ktime_t now = ktime_get();
	struct apmu_chore *chore;

	raw_spin_lock(&housekeeping->lock);
	housekeeping->woke = now;
	housekeeping->expires = 0;
	while ((chore = apmu_ready_chore(housekeeping, now))) {
		list_del_init(&chore->node);
		housekeeping->running = chore;
		raw_spin_unlock(&housekeeping->lock);
		chore->run(chore);
		raw_spin_lock(&housekeeping->lock);
	}
	housekeeping->running = NULL;
	apmu_housekeeping_set_timer(housekeeping);
	raw_spin_unlock(&housekeeping->lock);

	return HRTIMER_NORESTART;
}

static void apmu_housekeeping_move_here(void *data)
{
	struct apmu_housekeeping *housekeeping = data;

	raw_spin_lock(&housekeeping->lock);
	apmu_housekeeping_set_timer(housekeeping);
	raw_spin_unlock(&housekeeping->lock);
}

static void apmu_housekeeping_kicked(void *data)
{
	struct apmu_housekeeping *housekeeping = data;

	raw_spin_lock(&housekeeping->lock);
	housekeeping->kicked = false;
	apmu_housekeeping_set_timer(housekeeping);
	raw_spin_unlock(&housekeeping->lock);
}

void apmu_chore_init(struct apmu *apmu, struct apmu_chore *chore,
		     void (*run)(struct apmu_chore *chore))
{
	chore->run = run;
	chore->housekeeping = apmu->housekeeping;
	INIT_LIST_HEAD(&chore->node);
}

void apmu_chore_schedule(struct apmu_chore *chore, u64 delay_ns)
{
	struct apmu_housekeeping *housekeeping = chore->housekeeping;
	unsigned long flags;
	u64 slack = delay_ns / 4;
	ktime_t due, latest;
	bool kick = false;

	raw_spin_lock_irqsave(&housekeeping->lock, flags);
	/* Reading the clock traps to the firmware, which misses the cache. */
	due = ktime_add_ns(housekeeping->running == chore ? housekeeping->woke : ktime_get(),
			   delay_ns);
	if (delay_ns == APMU_QUIET_CHORE_NS) {
		due = div_u64(due, APMU_QUIET_CHORE_NS) * APMU_QUIET_CHORE_NS;
		slack = APMU_QUIET_SLACK_NS;
	}
	latest = ktime_add_ns(due, slack);
	if (list_empty(&chore->node) || latest < chore->latest) {
		list_move_tail(&chore->node, &housekeeping->chores);
		chore->due = due;
		chore->latest = latest;
		kick = latest < housekeeping->expires && !housekeeping->kicked;
		housekeeping->kicked |= kick;
	}
	raw_spin_unlock(&housekeeping->lock);

	/* With interrupts off here, the housekeeping CPU cannot finish going offline. */
	if (kick)
		smp_call_function_single_async(READ_ONCE(housekeeping->apmu->cpu),
					       &housekeeping->kick);
	local_irq_restore(flags);
}

void apmu_chore_cancel(struct apmu_chore *chore)
{
	struct apmu_housekeeping *housekeeping = chore->housekeeping;
	unsigned long flags;
	bool running;

	do {
		raw_spin_lock_irqsave(&housekeeping->lock, flags);
		list_del_init(&chore->node);
		running = housekeeping->running == chore;
		raw_spin_unlock_irqrestore(&housekeeping->lock, flags);
		cpu_relax();
	} while (running);
}

bool apmu_cpu_is_isolated(unsigned int cpu)
{
	/* A cpuset can replace the mask. */
	guard(rcu)();
	return !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
}

/* The first online CPU but @leaving and, if there is a choice, one that is not isolated. */
static unsigned int apmu_housekeeping_pick(unsigned int leaving)
{
	unsigned int cpu;

	guard(rcu)();
	for_each_online_cpu(cpu)
		if (cpu != leaving && housekeeping_cpu(cpu, HK_TYPE_TIMER) &&
		    !apmu_cpu_is_isolated(cpu))
			return cpu;

	return cpumask_any_but(cpu_online_mask, leaving);
}

bool apmu_housekeeping_leave(struct apmu *apmu, unsigned int cpu)
{
	if (cpu != apmu->cpu)
		return false;

	WRITE_ONCE(apmu->cpu, apmu_housekeeping_pick(cpu));
	smp_call_function_single(apmu->cpu, apmu_housekeeping_move_here, apmu->housekeeping, true);
	return true;
}

static void apmu_housekeeping_exit(void *data)
{
	struct apmu_housekeeping *housekeeping = data;

	/* Once every CPU has answered, no kick is still on its way. */
	kick_all_cpus_sync();
	hrtimer_cancel(&housekeeping->timer);
}

int apmu_housekeeping_init(struct apmu *apmu)
{
	struct apmu_housekeeping *housekeeping;

	housekeeping = devm_kzalloc(apmu->dev, sizeof(*housekeeping), GFP_KERNEL);
	if (!housekeeping)
		return -ENOMEM;

	housekeeping->apmu = apmu;
	housekeeping->expires = KTIME_MAX;
	raw_spin_lock_init(&housekeeping->lock);
	INIT_LIST_HEAD(&housekeeping->chores);
	INIT_CSD(&housekeeping->kick, apmu_housekeeping_kicked, housekeeping);
	hrtimer_setup(&housekeeping->timer, apmu_housekeeping_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
	apmu->housekeeping = housekeeping;
	apmu->cpu = apmu_housekeeping_pick(nr_cpu_ids);

	return devm_add_action_or_reset(apmu->dev, apmu_housekeeping_exit, housekeeping);
}
