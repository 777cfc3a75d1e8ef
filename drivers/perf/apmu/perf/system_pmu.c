// SPDX-License-Identifier: GPL-2.0-only
/*
 * The apmu PMU: system-wide events that name their source.
 *
 * perf takes all events off a PMU and puts them back whenever it adds one,
 * rotates them or moves them to another CPU, and the traffic does not pause
 * meanwhile. So an event that is taken off is only parked, with its counters
 * running, and gives them up when perf turns out not to want it back.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "perf.h"

/**
 * struct apmu_uncore - the apmu PMU
 * @pmu: the common part
 * @lock: protects @parked and @moving, and changes to @open
 * @parked: the events that perf has taken off, oldest first
 * @moving: perf is moving the events to another CPU
 * @open: all events. One may be added during a walk under @close_lock alone.
 * @close_lock: keeps the events in @open from being freed
 */
struct apmu_uncore {
	struct apmu_pmu pmu;
	raw_spinlock_t lock;
	struct list_head parked;
	bool moving;
	struct list_head open;
	struct mutex close_lock;	/* taken outside perf's context locks */
};

/**
 * struct uncore_event - one perf event of the apmu PMU
 * @perf: that event
 * @counters: what it counts
 * @parked: in &apmu_uncore.parked, or empty
 * @open: in &apmu_uncore.open
 * @opener: the process that opened it
 * @opened_on: the CPU that it asked for
 * @stay_off: it was disabled when the move to another CPU began
 */
struct uncore_event {
	struct perf_event *perf;
	struct apmu_event counters;
	struct list_head parked;
	struct list_head open;
	pid_t opener;
	int opened_on;
	bool stay_off;
};

static struct apmu_uncore *to_uncore(struct pmu *pmu)
{
	return container_of(pmu, struct apmu_uncore, pmu.pmu);
}

static void release(struct uncore_event *event)
{
	list_del_init(&event->parked);
	apmu_event_put(&event->counters);
}

static bool release_oldest_parked(struct apmu_uncore *uncore)
{
	if (list_empty(&uncore->parked))
		return false;

	release(list_first_entry(&uncore->parked, struct uncore_event, parked));
	return true;
}

static void uncore_read(struct perf_event *perf)
{
	struct uncore_event *event = perf->pmu_private;

	if (!(perf->hw.state & PERF_HES_STOPPED))
		apmu_pmu_advance(perf, apmu_event_total(&event->counters), event->counters.is_max);
}

static void uncore_start(struct perf_event *perf, int flags)
{
	struct uncore_event *event = perf->pmu_private;

	/* One that stays off was added without its counters. */
	if (!event->counters.claims[0].apmu)
		return;

	local64_set(&perf->hw.prev_count, apmu_event_total(&event->counters));
	perf->hw.state = 0;
}

static void uncore_stop(struct perf_event *perf, int flags)
{
	uncore_read(perf);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static bool unpark_or_claim(struct apmu_uncore *uncore, struct uncore_event *event)
{
	if (!list_empty(&event->parked)) {
		list_del_init(&event->parked);
		return true;
	}

	while (apmu_event_get(uncore->pmu.apmu, &event->counters, APMU_CLAIM_MULTIPLEXED,
			      APMU_PMU_OWNER))
		if (!release_oldest_parked(uncore))
			return false;

	local64_set(&event->perf->hw.prev_count, 0);
	return true;
}

/* A group is off while its leader is. */
static bool stays_off(struct perf_event *perf)
{
	struct uncore_event *event = perf->pmu_private;
	struct uncore_event *leader = perf->group_leader->pmu_private;

	return event->stay_off || (perf->group_leader->pmu == perf->pmu && leader->stay_off);
}

static int uncore_add(struct perf_event *perf, int flags)
{
	struct apmu_uncore *uncore = to_uncore(perf->pmu);
	struct uncore_event *event = perf->pmu_private;
	bool counting;

	if (stays_off(perf))
		return 0;

	raw_spin_lock(&uncore->lock);
	counting = unpark_or_claim(uncore, event);
	raw_spin_unlock(&uncore->lock);

	if (counting && flags & PERF_EF_START)
		perf->hw.state = 0;

	return counting ? 0 : -EAGAIN;
}

static void uncore_del(struct perf_event *perf, int flags)
{
	struct apmu_uncore *uncore = to_uncore(perf->pmu);
	struct uncore_event *event = perf->pmu_private;

	uncore_stop(perf, flags);

	raw_spin_lock(&uncore->lock);
	if (event->counters.claims[0].apmu)
		list_add_tail(&event->parked, &uncore->parked);
	raw_spin_unlock(&uncore->lock);
}

/* The counters have no common switch. */
static void uncore_disable(struct pmu *pmu)
{
}

/* perf has finished rearranging the events. */
static void uncore_enable(struct pmu *pmu)
{
	struct apmu_uncore *uncore = to_uncore(pmu);
	unsigned long flags;

	raw_spin_lock_irqsave(&uncore->lock, flags);
	while (!uncore->moving && release_oldest_parked(uncore))
		;
	raw_spin_unlock_irqrestore(&uncore->lock, flags);
}

static int uncore_plan(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu)
{
	struct uncore_event *event = perf->pmu_private;
	int err = 0;

	for (int i = 0; !err && i < event->counters.nr; i++)
		err = apmu_plan_add(plan, &event->counters.selectors[i], 0);

	return err;
}

static void uncore_destroy(struct perf_event *perf)
{
	struct apmu_uncore *uncore = to_uncore(perf->pmu);
	struct uncore_event *event = perf->pmu_private;

	guard(mutex)(&uncore->close_lock);
	raw_spin_lock_irq(&uncore->lock);
	release(event);
	list_del(&event->open);
	raw_spin_unlock_irq(&uncore->lock);
	kfree(event);
}

/*
 * A tool that opens an event on several CPUs adds up the results, and would
 * show a multiple of the count. So each process gets an event on one CPU only.
 */
static bool open_once(struct apmu_uncore *uncore, struct uncore_event *event)
{
	const struct perf_event_attr *attr = &event->perf->attr;
	struct uncore_event *other;
	unsigned long flags;
	bool first = true;

	raw_spin_lock_irqsave(&uncore->lock, flags);
	list_for_each_entry(other, &uncore->open, open)
		if (other->opener == event->opener && other->opened_on != event->opened_on &&
		    other->perf->attr.config == attr->config &&
		    other->perf->attr.config1 == attr->config1)
			first = false;
	if (first)
		list_add_rcu(&event->open, &uncore->open);
	raw_spin_unlock_irqrestore(&uncore->lock, flags);

	return first;
}

static int set_up_event(struct apmu_uncore *uncore, struct uncore_event *event)
{
	struct perf_event *perf = event->perf;
	struct apmu_event_config config = apmu_pmu_config(perf);
	const char *why = apmu_event_decode(uncore->pmu.apmu, &config, &event->counters);
	int err;

	if (why)
		return apmu_pmu_refuse(perf, -EINVAL, "%s", why);

	perf->cpu = READ_ONCE(uncore->pmu.apmu->cpu);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (event->counters.is_max)
		apmu_pmu_pin_maximum(perf);

	err = apmu_pmu_check_group(perf);
	if (err)
		return err;
	if (!open_once(uncore, event))
		return apmu_pmu_refuse(perf, -EINVAL,
				       "an event is system-wide: open it on one CPU, and choose CPUs with source");

	return 0;
}

static int uncore_event_init(struct perf_event *perf)
{
	struct uncore_event *event;
	int err;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	if (is_sampling_event(perf))
		return apmu_pmu_refuse(perf, -EOPNOTSUPP, "apmu cannot sample: use apmu_cpu");
	if (perf->attach_state & PERF_ATTACH_TASK || perf->cpu < 0)
		return apmu_pmu_refuse(perf, -EINVAL, "apmu cannot follow a task: use apmu_cpu");
	err = apmu_pmu_check_filters(perf);
	if (err)
		return err;

	event = kzalloc(sizeof(*event), GFP_KERNEL);
	if (!event)
		return -ENOMEM;

	event->perf = perf;
	event->opener = current->tgid;
	event->opened_on = perf->cpu;
	INIT_LIST_HEAD(&event->parked);
	perf->pmu_private = event;

	err = set_up_event(to_uncore(perf->pmu), event);
	if (err)
		kfree(event);
	else
		perf->destroy = uncore_destroy;

	return err;
}

static void begin_move(struct apmu_uncore *uncore, unsigned int from)
{
	struct uncore_event *event;
	unsigned long flags;

	raw_spin_lock_irqsave(&uncore->lock, flags);
	uncore->moving = true;
	list_for_each_entry(event, &uncore->open, open) {
		event->stay_off = event->perf->attach_state & PERF_ATTACH_CONTEXT &&
				  READ_ONCE(event->perf->state) == PERF_EVENT_STATE_OFF;
		if (event->opened_on == from)
			event->opened_on = uncore->pmu.apmu->cpu;
	}
	raw_spin_unlock_irqrestore(&uncore->lock, flags);
}

static void end_move(struct apmu_uncore *uncore)
{
	struct uncore_event *event;

	/* perf_pmu_migrate_context() enables every event that it moves. */
	list_for_each_entry_rcu(event, &uncore->open, open, lockdep_is_held(&uncore->close_lock)) {
		if (event->stay_off)
			perf_event_disable(event->perf);
		event->stay_off = false;
	}

	WRITE_ONCE(uncore->moving, false);
	uncore_enable(&uncore->pmu.pmu);
}

void apmu_uncore_follow_housekeeping(struct apmu *apmu, unsigned int from)
{
	struct apmu_uncore *uncore = apmu->uncore;

	if (!uncore)
		return;

	guard(mutex)(&uncore->close_lock);
	begin_move(uncore, from);
	perf_pmu_migrate_context(&uncore->pmu.pmu, from, apmu->cpu);
	end_move(uncore);
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(to_uncore(dev_get_drvdata(dev))->pmu.apmu->cpu));
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *uncore_attrs[] = {
	&dev_attr_cpumask.attr,
	NULL
};

static const struct attribute_group uncore_group = {
	.attrs = uncore_attrs,
};

static void show_to_hotplug(struct apmu *apmu, struct apmu_uncore *uncore)
{
	cpus_read_lock();
	apmu->uncore = uncore;
	cpus_read_unlock();
}

static void hide_from_hotplug(void *apmu)
{
	show_to_hotplug(apmu, NULL);
}

int apmu_uncore_init(struct apmu *apmu)
{
	struct apmu_uncore *uncore = devm_kzalloc(apmu->dev, sizeof(*uncore), GFP_KERNEL);
	int err;

	if (!uncore)
		return -ENOMEM;

	raw_spin_lock_init(&uncore->lock);
	mutex_init(&uncore->close_lock);
	INIT_LIST_HEAD(&uncore->parked);
	INIT_LIST_HEAD(&uncore->open);
	uncore->pmu.apmu = apmu;
	uncore->pmu.plan_event = uncore_plan;
	uncore->pmu.pmu = (struct pmu){
		.task_ctx_nr	= perf_invalid_context,
		.capabilities	= PERF_PMU_CAP_NO_INTERRUPT,
		.pmu_enable	= uncore_enable,
		.pmu_disable	= uncore_disable,
		.event_init	= uncore_event_init,
		.add		= uncore_add,
		.del		= uncore_del,
		.start		= uncore_start,
		.stop		= uncore_stop,
		.read		= uncore_read,
	};

	err = apmu_pmu_register(&uncore->pmu, "apmu", &uncore_group);
	if (err)
		return err;

	show_to_hotplug(apmu, uncore);
	return devm_add_action_or_reset(apmu->dev, hide_from_hotplug, apmu);
}
