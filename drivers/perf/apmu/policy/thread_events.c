// SPDX-License-Identifier: GPL-2.0-only
/*
 * A policy's events that follow one thread.
 *
 * No packet says which task caused it (S6). So each event has a counter of its
 * own, which selects the thread's CPU while the thread runs and nothing
 * otherwise. The milestones stay set on every CPU: other tasks' hits find no
 * counter. A module learns of one task's switches only as a PMU, hence this
 * one, which is closed to user space.
 */
#include <linux/device.h>
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "hw/hw.h"
#include "thread_events.h"
#include "refuse.h"

#define NO_CPU	(-1)

static_assert(APMU_MAX_MILESTONES == APMU_EVU_NR_MILESTONES);

/**
 * struct apmu_follow - what the followers of one APMU share
 * @pmu: tells them of switches
 * @releases: frees them
 */
struct apmu_follow {
	struct pmu pmu;
	struct workqueue_struct *releases;
};

/**
 * struct follower_cpu - a follower's part on one CPU
 * @selectors: what each event counts there
 * @slots: the EVU's slots that are reserved, as a mask
 * @has_milestones: whether the EVU's milestones are this follower's
 */
struct follower_cpu {
	struct apmu_selector selectors[APMU_MAX_EVENTS];
	unsigned long slots;
	bool has_milestones;
};

/**
 * struct apmu_follower - the events that follow one thread
 * @apmu: the device
 * @perf: scheduled with the thread
 * @release: frees this
 * @milestones: their addresses
 * @nr_milestones: how many are in use
 * @claims: each event's counter
 * @nr_events: how many there are
 * @away_events: bit n is set if event n is APMU_EVENT_TASK_AWAY
 * @lock: guards the rest
 * @started: whether the counters are there to be used
 * @cpu: where the thread runs, or NO_CPU
 * @selected_cpu: the CPU whose selectors the counters have
 * @left: the timer when the thread was last switched out
 * @away: the cycles for which it has been switched out
 * @on: by CPU
 */
struct apmu_follower {
	struct apmu *apmu;
	struct perf_event *perf;
	struct work_struct release;
	u64 milestones[APMU_MAX_MILESTONES];
	unsigned int nr_milestones;
	struct apmu_claim *claims[APMU_MAX_EVENTS];
	unsigned int nr_events;
	u32 away_events;

	raw_spinlock_t lock;
	bool started;
	int cpu;
	int selected_cpu;
	u32 left;
	u32 away;
	struct follower_cpu on[];
};

static void update_counters(struct apmu_follower *follower)
{
	int cpu = follower->cpu;

	lockdep_assert_held(&follower->lock);
	if (!follower->started)
		return;

	for (unsigned int i = 0; i < follower->nr_events; i++) {
		struct apmu_claim *claim = follower->claims[i];

		if (cpu == NO_CPU)
			apmu_counter_pause(claim);
		else if (follower->away_events & BIT(i))
			apmu_doorbell_write(claim, follower->away & APMU_COUNT_VALUE);
		else if (cpu == follower->selected_cpu)
			apmu_counter_resume(claim);
		else
			WARN_ON_ONCE(apmu_counter_select(claim, &follower->on[cpu].selectors[i]));
	}
	if (cpu != NO_CPU)
		follower->selected_cpu = cpu;
}

static int follow_add(struct perf_event *perf, int flags)
{
	struct apmu_follower *follower = perf->overflow_handler_context;

	raw_spin_lock(&follower->lock);
	follower->away += readl(follower->apmu->regs + APMU_TIMER_LO) - follower->left;
	follower->cpu = smp_processor_id();
	update_counters(follower);
	raw_spin_unlock(&follower->lock);
	return 0;
}

static void follow_del(struct perf_event *perf, int flags)
{
	struct apmu_follower *follower = perf->overflow_handler_context;

	raw_spin_lock(&follower->lock);
	follower->cpu = NO_CPU;
	update_counters(follower);
	follower->left = readl(follower->apmu->regs + APMU_TIMER_LO);
	raw_spin_unlock(&follower->lock);
}

static void follow_start_stop(struct perf_event *perf, int flags)
{
}

static void follow_read(struct perf_event *perf)
{
}

/* Never called: it marks an event as a follower's. */
static void follow_overflow(struct perf_event *perf, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
}

static int follow_event_init(struct perf_event *perf)
{
	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	if (perf->overflow_handler != follow_overflow)
		return -EOPNOTSUPP;

	perf->destroy = apmu_perf_disown_context;
	return 0;
}

static int set_milestones(struct apmu_follower *follower, const struct apmu_task *task, char *why)
{
	if (task->nr_milestones > APMU_MAX_MILESTONES)
		return apmu_refuse(why, -E2BIG, "A core has %d milestones, not %u.",
				   APMU_MAX_MILESTONES, task->nr_milestones);

	follower->nr_milestones = task->nr_milestones;
	for (unsigned int m = 0; m < APMU_MAX_MILESTONES; m++) {
		bool used = m < task->nr_milestones;

		if (used && task->milestones[m] % 2)
			return apmu_refuse(why, -EINVAL, "Milestone %u is at an odd address.", m);
		follower->milestones[m] = used ? task->milestones[m] : APMU_MILESTONE_OFF;
	}
	return 0;
}

static int watch_switches(struct apmu_follower *follower, pid_t tid, char *why)
{
	struct perf_event_attr attr = {
		.type = follower->apmu->follow->pmu.type,
		.size = sizeof(attr),
		.pinned = true,
		/* The milestones mean nothing in another program. */
		.remove_on_exec = true,
	};
	struct pid *pid = find_get_pid(tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	if (!task)
		return apmu_refuse(why, -ESRCH, "There is no thread %d to follow.", tid);

	follower->perf = perf_event_create_kernel_counter(&attr, -1, task, follow_overflow,
							  follower);
	put_task_struct(task);
	if (IS_ERR(follower->perf))
		return apmu_refuse(why, PTR_ERR(follower->perf), "Thread %d cannot be followed.",
				   tid);
	return 0;
}

static void release_follower(struct work_struct *work)
{
	struct apmu_follower *follower = container_of(work, struct apmu_follower, release);

	perf_event_release_kernel(follower->perf);
	kfree(follower);
}

struct apmu_follower *apmu_follower_create(struct apmu *apmu, const struct apmu_task *task,
					   char *why)
{
	struct apmu_follower *follower;
	int err;

	if (task->flags || memchr_inv(task->reserved, 0, sizeof(task->reserved)))
		return ERR_PTR(apmu_refuse(why, -EINVAL,
					   "The task sets an unknown flag or a reserved field."));

	follower = kzalloc(struct_size(follower, on, nr_cpu_ids), GFP_KERNEL);
	if (!follower)
		return ERR_PTR(-ENOMEM);

	follower->apmu = apmu;
	follower->cpu = NO_CPU;
	follower->selected_cpu = NO_CPU;
	raw_spin_lock_init(&follower->lock);
	INIT_WORK(&follower->release, release_follower);

	err = set_milestones(follower, task, why) ?: watch_switches(follower, task->tid, why);
	if (err) {
		kfree(follower);
		return ERR_PTR(err);
	}
	return follower;
}

/* Not done here, as the caller's lock nests inside the hotplug lock and perf's locks outside. */
void apmu_follower_destroy(struct apmu_follower *follower)
{
	if (follower)
		queue_work(follower->apmu->follow->releases, &follower->release);
}

static const char *decode_on(struct apmu_follower *follower, const struct apmu_event_config *config,
			     unsigned int cpu, struct apmu_selector *selector)
{
	const struct apmu_unit *evu = follower->apmu->cores[cpu].evu;
	u8 id = FIELD_GET(APMU_PERF_EVENT, config->config);
	unsigned int first = id / APMU_MAX_MILESTONES % APMU_MAX_MILESTONES;
	unsigned int last = id % APMU_MAX_MILESTONES;

	if (config->config != APMU_PERF_CONFIG(id) || config->config1 || config->config2 ||
	    (id != APMU_EVENT_TASK_AWAY && id != APMU_EVENT_MILESTONES(first, last)))
		return apmu_event_decode_on(follower->apmu, config, cpu, selector);

	if (id == APMU_EVENT_TASK_AWAY) {
		follower->away_events |= BIT(follower->nr_events);
		return NULL;
	}
	if (first > last || last >= follower->nr_milestones)
		return "there are no such milestones";
	if (!evu || !(evu->codes & BIT(APMU_EVU_CODE_MILESTONE)))
		return "not every CPU has milestones";

	*selector = apmu_milestone_selector(evu, first, last);
	return NULL;
}

const char *apmu_follower_decode(struct apmu_follower *follower,
				 const struct apmu_event_config *config, struct apmu_event *event)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct apmu_selector *selector = &follower->on[cpu].selectors[follower->nr_events];
		const char *refusal = decode_on(follower, config, cpu, selector);

		if (refusal)
			return refusal;
		event->is_max = apmu_info_is_max(selector->info);
	}

	event->nr = 1;
	event->selectors[0] = (struct apmu_selector){};
	follower->claims[follower->nr_events++] = &event->claims[0];
	return NULL;
}

const struct apmu_selector *apmu_follower_selector(const struct apmu_follower *follower,
						   unsigned int event)
{
	return &follower->on[0].selectors[event];
}

/* A switch cannot fail, so all that the thread could need on @cpu is held from the start. */
static int reserve_evu(struct apmu_follower *follower, unsigned int cpu, char *why)
{
	struct apmu_unit *evu = follower->apmu->cores[cpu].evu;
	struct follower_cpu *on = &follower->on[cpu];

	if (follower->nr_milestones && evu) {
		if (apmu_milestones_get(evu))
			return apmu_refuse(why, -EBUSY, "Another policy is using the milestones.");
		on->has_milestones = true;
		apmu_milestones_set(evu, follower->milestones);
	}

	for (unsigned int i = 0; i < follower->nr_events; i++) {
		int slot;

		if (!on->selectors[i].evu_code)
			continue;

		slot = apmu_slot_reserve(follower->apmu, evu, on->selectors[i].evu_code);
		if (slot < 0)
			return apmu_refuse(why, slot,
					   "CPU %u's event unit has too few of its %d slots free.",
					   cpu, APMU_EVU_NR_SLOTS);
		if (__test_and_set_bit(slot, &on->slots))
			apmu_slot_unreserve(follower->apmu, evu, slot);
	}
	return 0;
}

static void unreserve_evu(struct apmu_follower *follower, unsigned int cpu)
{
	struct apmu_unit *evu = follower->apmu->cores[cpu].evu;
	struct follower_cpu *on = &follower->on[cpu];
	unsigned int slot;

	for_each_set_bit(slot, &on->slots, APMU_EVU_NR_SLOTS)
		apmu_slot_unreserve(follower->apmu, evu, slot);
	if (on->has_milestones)
		apmu_milestones_put(evu);
	on->slots = 0;
	on->has_milestones = false;
}

static void set_started(struct apmu_follower *follower, bool started)
{
	raw_spin_lock_irq(&follower->lock);
	follower->started = started;
	follower->away = 0;
	follower->left = readl(follower->apmu->regs + APMU_TIMER_LO);
	update_counters(follower);
	raw_spin_unlock_irq(&follower->lock);
}

int apmu_follower_start(struct apmu_follower *follower, char *why)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int err = reserve_evu(follower, cpu, why);

		if (err) {
			apmu_follower_stop(follower);
			return err;
		}
	}

	set_started(follower, true);
	return 0;
}

void apmu_follower_stop(struct apmu_follower *follower)
{
	unsigned int cpu;

	if (!follower)
		return;

	set_started(follower, false);
	for_each_possible_cpu(cpu)
		unreserve_evu(follower, cpu);
}

static void follow_exit(void *data)
{
	struct apmu_follow *follow = data;

	destroy_workqueue(follow->releases);
	perf_pmu_unregister(&follow->pmu);
}

int apmu_follow_init(struct apmu *apmu)
{
	struct apmu_follow *follow = devm_kzalloc(apmu->dev, sizeof(*follow), GFP_KERNEL);
	int err;

	if (!follow)
		return -ENOMEM;

	/* No .module: a detached policy must not pin it, and removal releases every event. */
	follow->pmu = (struct pmu){
		.task_ctx_nr	= perf_sw_context,
		.capabilities	= PERF_PMU_CAP_NO_INTERRUPT,
		.event_init	= follow_event_init,
		.add		= follow_add,
		.del		= follow_del,
		.start		= follow_start_stop,
		.stop		= follow_start_stop,
		.read		= follow_read,
	};

	follow->releases = alloc_workqueue("apmu-follow", WQ_UNBOUND, 0);
	if (!follow->releases)
		return -ENOMEM;

	err = perf_pmu_register(&follow->pmu, "apmu_policy", -1);
	if (err) {
		destroy_workqueue(follow->releases);
		return err;
	}

	apmu->follow = follow;
	return devm_add_action_or_reset(apmu->dev, follow_exit, follow);
}
