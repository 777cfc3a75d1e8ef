// SPDX-License-Identifier: GPL-2.0-only
/*
 * The apmu PMU: system-wide events that name their source.
 *
 * perf takes all events off a PMU and puts them back whenever it adds one,
 * rotates them or moves them to another CPU, and the traffic does not pause
 * meanwhile. So an event that is taken off is only parked, with its counters
 * running, and gives them up when perf turns out not to want it back.
 */
#include <linux/slab.h>

#include "internal.h"

static void apmu_system_release(struct apmu_system_event *event)
{
	list_del_init(&event->parked);
	apmu_event_put(&event->counters);
}

static bool apmu_system_release_oldest(struct apmu_system_pmu *system)
{
	lockdep_assert_held(&system->lock);
	if (list_empty(&system->parked))
		return false;

	apmu_system_release(list_first_entry(&system->parked, struct apmu_system_event, parked));
	return true;
}

static void apmu_system_release_parked(struct apmu_system_pmu *system)
{
	while (apmu_system_release_oldest(system))
		;
}

static u64 apmu_system_total(struct apmu_system_event *event)
{
	struct apmu_event *counters = &event->counters;

	if (apmu_is_lost_time(event->perf->attr.config))
		return apmu_lost_time_total(&event->read_costs, counters->claims, counters->nr);

	return apmu_event_total(counters);
}

static void apmu_system_read(struct perf_event *perf)
{
	struct apmu_system_event *event = perf->pmu_private;

	if (event && !(perf->hw.state & PERF_HES_STOPPED))
		apmu_pmu_advance(perf, apmu_system_total(event), event->counters.is_max);
}

static void apmu_system_start(struct perf_event *perf, int flags)
{
	struct apmu_system_event *event = perf->pmu_private;

	local64_set(&perf->hw.prev_count, apmu_system_total(event));
	perf->hw.state = 0;
}

static void apmu_system_stop(struct perf_event *perf, int flags)
{
	apmu_system_read(perf);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static bool apmu_system_claim(struct apmu_system_pmu *system, struct apmu_system_event *event)
{
	lockdep_assert_held(&system->lock);
	if (!list_empty(&event->parked)) {
		list_del_init(&event->parked);
		if (!apmu_event_is_revoked(&event->counters))
			return true;
		apmu_event_put(&event->counters);
	}

	while (apmu_event_get(system->pmu.apmu, &event->counters,
			      apmu_pmu_claim_flags(event->perf), APMU_PMU_OWNER))
		if (!apmu_system_release_oldest(system))
			return false;

	local64_set(&event->perf->hw.prev_count, 0);
	return true;
}

static int apmu_system_add(struct perf_event *perf, int flags)
{
	struct apmu_system_pmu *system = to_apmu_system_pmu(perf->pmu);
	bool claimed;

	if (apmu_pmu_is_nudge(perf))
		return 0;

	raw_spin_lock(&system->lock);
	claimed = apmu_system_claim(system, perf->pmu_private);
	raw_spin_unlock(&system->lock);
	if (!claimed)
		return -EAGAIN;

	if (flags & PERF_EF_START)
		perf->hw.state = 0;

	return 0;
}

static void apmu_system_del(struct perf_event *perf, int flags)
{
	struct apmu_system_pmu *system = to_apmu_system_pmu(perf->pmu);
	struct apmu_system_event *event = perf->pmu_private;

	if (apmu_pmu_is_nudge(perf))
		return;

	apmu_system_stop(perf, flags);
	raw_spin_lock(&system->lock);
	list_add_tail(&event->parked, &system->parked);
	raw_spin_unlock(&system->lock);
}

/* perf is about to rearrange the events. The counters have no common switch to turn off. */
static void apmu_system_disable(struct pmu *pmu)
{
	struct apmu_system_pmu *system = to_apmu_system_pmu(pmu);
	unsigned long flags;

	if (READ_ONCE(system->moving_from) < 0)
		return;

	raw_spin_lock_irqsave(&system->lock, flags);
	if (system->moving_from >= 0 && system->moving_from != smp_processor_id())
		apmu_move_restore_states(system);
	raw_spin_unlock_irqrestore(&system->lock, flags);
}

/* perf has finished rearranging the events. */
static void apmu_system_enable(struct pmu *pmu)
{
	struct apmu_system_pmu *system = to_apmu_system_pmu(pmu);
	unsigned long flags;

	raw_spin_lock_irqsave(&system->lock, flags);
	if (system->moving_from < 0)
		apmu_system_release_parked(system);
	else if (system->moving_from == smp_processor_id())
		apmu_move_note_states(system);
	raw_spin_unlock_irqrestore(&system->lock, flags);
}

static void apmu_move_end(struct apmu_system_pmu *system)
{
	raw_spin_lock_irq(&system->lock);
	WRITE_ONCE(system->moving_from, -1);
	apmu_system_release_parked(system);
	raw_spin_unlock_irq(&system->lock);
}

void apmu_perf_follow_housekeeping(struct apmu *apmu, unsigned int from)
{
	struct apmu_system_pmu *system;

	if (!apmu->perf)
		return;

	system = &apmu->perf->system;
	apmu_move_begin(system, from, apmu->cpu);
	perf_pmu_migrate_context(&system->pmu.pmu, from, apmu->cpu);
	apmu_move_end(system);
}

static int apmu_system_plan(struct apmu_plan *plan, struct perf_event *perf, unsigned int cpu)
{
	struct apmu_system_event *event = perf->pmu_private;
	int err = 0;

	for (int i = 0; !err && i < event->counters.nr; i++)
		err = apmu_plan_add(plan, &event->counters.selectors[i]);

	return err;
}

static unsigned int apmu_system_nr_maxima(const struct apmu_system_event *event)
{
	return event->counters.is_max && event->perf->attr.pinned ? event->counters.nr : 0;
}

static void apmu_system_destroy(struct perf_event *perf)
{
	struct apmu_system_pmu *system = to_apmu_system_pmu(perf->pmu);
	struct apmu_system_event *event = perf->pmu_private;

	raw_spin_lock_irq(&system->lock);
	apmu_system_release(event);
	hash_del(&event->open);
	system->nr_maxima -= apmu_system_nr_maxima(event);
	atomic_dec(&system->pmu.nr_open);
	raw_spin_unlock_irq(&system->lock);
	kfree(event);
}

static u64 apmu_system_key(const struct apmu_system_event *event)
{
	return event->perf->attr.config ^ event->perf->attr.config1 << 32 ^ event->opener;
}

/* A tool that opens an event on several CPUs adds them up, and shows a multiple of the count. */
static bool apmu_system_is_open_elsewhere(struct apmu_system_pmu *system,
					  const struct apmu_system_event *event)
{
	const struct perf_event_attr *attr = &event->perf->attr;
	struct apmu_system_event *other;

	lockdep_assert_held(&system->lock);
	hash_for_each_possible(system->open, other, open, apmu_system_key(event))
		if (other->opener == event->opener && other->perf->attr.config == attr->config &&
		    other->perf->attr.config1 == attr->config1)
			return other->opened_on != event->opened_on;

	return false;
}

/* Maxima never give up their counters. Leave enough for the widest other event, a total. */
static bool apmu_system_has_room_to_pin(struct apmu_system_pmu *system, unsigned int nr)
{
	struct apmu *apmu = system->pmu.apmu;
	unsigned int widest_total = apmu->variant->nr_cores + apmu->nr_masters;

	return !nr || !system->nr_maxima ||
	       system->nr_maxima + nr + widest_total <= apmu_counters_available(apmu);
}

static int apmu_system_admit(struct apmu_system_pmu *system, struct apmu_system_event *event)
{
	unsigned int nr_maxima = apmu_system_nr_maxima(event);
	const char *why = NULL;
	int err = 0;

	raw_spin_lock_irq(&system->lock);
	if (atomic_read(&system->pmu.nr_open) == APMU_PERF_MAX_EVENTS) {
		why = "at most " __stringify(APMU_PERF_MAX_EVENTS) " events can be open";
		err = -EMFILE;
	} else if (apmu_system_is_open_elsewhere(system, event)) {
		why = "an event is system-wide: open it on one CPU, and choose CPUs with source";
		err = -EINVAL;
	} else if (!apmu_system_has_room_to_pin(system, nr_maxima)) {
		why = "maxima keep their counters, and one more would leave too few for others";
		err = -EINVAL;
	} else {
		hash_add(system->open, &event->open, apmu_system_key(event));
		system->nr_maxima += nr_maxima;
		atomic_inc(&system->pmu.nr_open);
	}
	raw_spin_unlock_irq(&system->lock);

	return err ? apmu_pmu_refuse(event->perf, err, "%s", why) : 0;
}

static int apmu_system_set_up(struct apmu_system_pmu *system, struct apmu_system_event *event)
{
	struct perf_event *perf = event->perf;
	struct apmu_event_config config = apmu_pmu_config(perf);
	struct apmu *apmu = system->pmu.apmu;
	const char *why = apmu_is_lost_time(config.config) ?
			  apmu_lost_time_decode(apmu, &config, &event->counters) :
			  apmu_event_decode(apmu, &config, &event->counters);
	int err;

	if (why)
		return apmu_pmu_refuse(perf, -EINVAL, "%s", why);

	/* A calibration may be changing them. Either of each will do. */
	event->read_costs = data_race(apmu->read_costs);
	perf->cpu = READ_ONCE(apmu->cpu);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (event->counters.is_max)
		apmu_pmu_pin_maximum(perf);

	err = apmu_pmu_check_group(perf);
	if (err)
		return err;

	return apmu_system_admit(system, event);
}

/*
 * After EINVAL or EOPNOTSUPP perf carries on without the event, and perf 6.12 then
 * crashes if it prints for each thread. It does that only for tasks that are running
 * already, so those get an error at which it stops.
 */
static int apmu_system_refuse_task(struct perf_event *perf)
{
	return apmu_pmu_refuse(perf, perf->attr.enable_on_exec ? -EINVAL : -EBADR,
			       "apmu cannot follow a task: give perf -a, or use apmu_cpu");
}

static int apmu_system_event_init(struct perf_event *perf)
{
	struct apmu_system_event *event;
	int err;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	if (apmu_pmu_is_nudge(perf))
		return 0;
	if (is_sampling_event(perf))
		return apmu_pmu_refuse(perf, -EOPNOTSUPP, "apmu cannot sample: use apmu_cpu");
	if (perf->attach_state & PERF_ATTACH_TASK || perf->cpu < 0)
		return apmu_system_refuse_task(perf);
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

	err = apmu_system_set_up(to_apmu_system_pmu(perf->pmu), event);
	if (err)
		kfree(event);
	else
		perf->destroy = apmu_system_destroy;

	return err;
}

void apmu_system_pmu_init(struct apmu_system_pmu *system)
{
	raw_spin_lock_init(&system->lock);
	INIT_LIST_HEAD(&system->parked);
	system->moving_from = -1;
	system->pmu.plan_event = apmu_system_plan;
	system->pmu.pmu = (struct pmu){
		.task_ctx_nr	= perf_invalid_context,
		.capabilities	= PERF_PMU_CAP_NO_INTERRUPT,
		.pmu_enable	= apmu_system_enable,
		.pmu_disable	= apmu_system_disable,
		.event_init	= apmu_system_event_init,
		.add		= apmu_system_add,
		.del		= apmu_system_del,
		.start		= apmu_system_start,
		.stop		= apmu_system_stop,
		.read		= apmu_system_read,
	};
}
