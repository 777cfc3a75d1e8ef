// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who must not wait for a hold or a hush.
 *
 * To a group, an outsider is any task of another group, any real-time task and any kernel
 * thread. A hold gives way when one is runnable on its CPU, or is in an uninterruptible sleep
 * that began during the held call. That covers every kind of kernel lock, without knowing any.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/stat.h>

#include <trace/events/sched.h>

#include "internal.h"

/* A call can have taken its lock this long before it ran out of budget. */
#define APMU_BEFORE_FIRST_RING	(HZ / 10)

#define APMU_NO_ACCOUNT		APMU_NR_ACCOUNTS

/* What sched_set_fifo_low() gives the hold thread. */
#define APMU_THREAD_PRIO	(MAX_RT_PRIO - 2)

static u8 apmu_side_of(struct apmu_stall *stall, const struct task_struct *task, unsigned int cpu)
{
	if (task->flags & PF_KTHREAD || apmu_is_real_time(task))
		return APMU_NO_ACCOUNT;

	return apmu_account_of(stall, task, cpu);
}

static struct task_struct *apmu_find_runnable(pid_t pid, unsigned int cpu)
{
	struct task_struct *task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);

	return task && task_cpu(task) == cpu && task_is_running(task) ? task : NULL;
}

void apmu_note_seen(struct apmu_stall *stall, const struct task_struct *task, unsigned int cpu)
{
	u8 side = apmu_side_of(stall, task, cpu);
	bool is_limited = side != APMU_NO_ACCOUNT &&
			  rcu_access_pointer(stall->accounts[side].limit);
	pid_t *seen = per_cpu_ptr(stall->cpus, cpu)->seen + is_limited * APMU_NR_SEEN;

	guard(rcu)();
	for (unsigned int i = 0; i < APMU_NR_SEEN; i++) {
		pid_t *slot = &seen[(task->pid + i) % APMU_NR_SEEN];
		pid_t pid = READ_ONCE(*slot);

		if (pid == task->pid)
			return;
		/* A task that is pushed out while it is runnable would not be noted again. */
		if ((!pid || !apmu_find_runnable(pid, cpu)) && cmpxchg(slot, pid, task->pid) == pid)
			return;
	}
	WRITE_ONCE(seen[task->pid % APMU_NR_SEEN], task->pid);
}

static int apmu_find_blocked(struct apmu_blocked *blocked, const struct task_struct *task)
{
	for (int i = READ_ONCE(blocked->nr) - 1; i >= 0; i--)
		if (READ_ONCE(blocked->tasks[i].task) == task)
			return i;

	return -1;
}

/* The list is in order of age. A group makes room with its own oldest, so it cannot push out. */
static int apmu_choose_blocked(const struct apmu_blocked *blocked, u8 side)
{
	for (int i = 0; i < APMU_MOST_BLOCKED; i++)
		if (blocked->tasks[i].account == side)
			return i;

	return 0;
}

static void apmu_drop_blocked(struct apmu_blocked *blocked, int i)
{
	lockdep_assert_held(&blocked->lock);
	for (; i + 1 < blocked->nr; i++)
		blocked->tasks[i] = blocked->tasks[i + 1];
	WRITE_ONCE(blocked->nr, blocked->nr - 1);
}

void apmu_stall_blocked(struct apmu *apmu, struct task_struct *task)
{
	struct apmu_stall *stall = apmu->stall;
	struct apmu_blocked *blocked = &stall->blocked;
	u8 side;

	/* Without a doorbell, nobody would hear of its wake-up. */
	if (!READ_ONCE(stall->probes[0].tracepoint))
		return;

	guard(raw_spinlock)(&blocked->lock);
	if (apmu_find_blocked(blocked, task) >= 0)
		return;

	side = apmu_side_of(stall, task, smp_processor_id());
	if (blocked->nr == APMU_MOST_BLOCKED)
		apmu_drop_blocked(blocked, apmu_choose_blocked(blocked, side));
	blocked->tasks[blocked->nr] = (struct apmu_blocked_task){ task, jiffies, side };
	WRITE_ONCE(blocked->nr, blocked->nr + 1);
}

bool apmu_outsider_is_blocked(struct apmu_account *account, unsigned long since)
{
	const struct apmu_blocked *blocked = &account->stall->blocked;

	for (unsigned int i = 0; i < READ_ONCE(blocked->nr); i++)
		if (READ_ONCE(blocked->tasks[i].account) != account->id &&
		    time_after(READ_ONCE(blocked->tasks[i].since), since - APMU_BEFORE_FIRST_RING))
			return true;

	return false;
}

/* A module cannot look into a run queue, and a walk over all tasks would take milliseconds. */
bool apmu_outsider_is_runnable(struct apmu_stall_cpu *cpu, struct apmu_account *account)
{
	unsigned int nr = smp_processor_id();

	if (single_task_running())
		return false;

	guard(rcu)();
	for (pid_t *seen = cpu->seen; seen < cpu->seen + ARRAY_SIZE(cpu->seen); seen++) {
		pid_t pid = READ_ONCE(*seen);
		struct task_struct *task;

		if (!pid || pid == current->pid)
			continue;

		task = apmu_find_runnable(pid, nr);
		if (!task)
			cmpxchg(seen, pid, 0);
		else if (apmu_side_of(account->stall, task, nr) != account->id &&
			 !(task->policy == SCHED_DEADLINE && task->dl.dl_throttled))
			return true;
	}

	return false;
}

static void apmu_on_arrival(void *data, struct task_struct *task, int nr)
{
	struct apmu_stall *stall = data;
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);
	struct apmu_account *held;

	if (!READ_ONCE(cpu->has_doorbell) || task == cpu->thread)
		return;

	apmu_note_seen(stall, task, nr);
	/* Pairs with apmu_reserve_for_hold(). */
	smp_mb();
	held = READ_ONCE(cpu->held);
	if (held && task->flags & PF_KTHREAD && apmu_is_real_time(task))
		WRITE_ONCE(cpu->visited, true);
	else if (held && apmu_side_of(stall, task, nr) != held->id)
		WRITE_ONCE(cpu->wanted, true);

	if (apmu_is_real_time(task))
		WRITE_ONCE(cpu->has_real_time, true);
	/* The scheduler puts a task ahead of a hush only if it is more urgent than the thread. */
	if (READ_ONCE(task->prio) >= APMU_THREAD_PRIO && READ_ONCE(stall->quiet.cpus) &&
	    !(task->flags & PF_KTHREAD) &&
	    apmu_is_spared(&stall->accounts[apmu_account_of(stall, task, nr)], task))
		WRITE_ONCE(cpu->opened, READ_ONCE(stall->quiet.from));
}

static void apmu_on_wakeup(void *data, struct task_struct *task)
{
	struct apmu_blocked *blocked = &((struct apmu_stall *)data)->blocked;

	if (apmu_find_blocked(blocked, task) >= 0) {
		int i;

		guard(raw_spinlock_irqsave)(&blocked->lock);
		i = apmu_find_blocked(blocked, task);
		if (i >= 0)
			apmu_drop_blocked(blocked, i);
	}
	apmu_on_arrival(data, task, task_cpu(task));
}

/* Runs under the scheduler's locks, before @task has its new priority. */
static void apmu_on_boost(void *data, struct task_struct *task, struct task_struct *donor)
{
	struct apmu_stall *stall = data;
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, task_cpu(task));

	if (!donor || !apmu_is_real_time(donor)) {
		/* It was seldom rung while it could not be held. */
		if (task == current && task == cpu->caller && cpu->muted)
			apmu_ring_again_in(cpu, APMU_LEAST_GRACE);
		return;
	}

	WRITE_ONCE(cpu->wanted, true);
	WRITE_ONCE(cpu->has_real_time, true);
	/* A task that is waiting may be about to sleep, having seen its old priority. */
	if (READ_ONCE(task->__state) == APMU_TASK_HELD || READ_ONCE(cpu->waiter) == task)
		irq_work_queue(&stall->wake_boosted);
}

int apmu_outsiders_watch(struct apmu_stall *stall)
{
	struct apmu_probe *probes = stall->probes;
	int err;

	if (probes[0].tracepoint)
		return 0;

	WRITE_ONCE(stall->blocked.nr, 0);
	err = apmu_probe_attach(&probes[0], sched_wakeup, apmu_on_wakeup, stall) ?:
	      apmu_probe_attach(&probes[1], sched_wakeup_new, apmu_on_wakeup, stall) ?:
	      apmu_probe_attach(&probes[2], sched_migrate_task, apmu_on_arrival, stall) ?:
	      apmu_probe_attach(&probes[3], sched_pi_setprio, apmu_on_boost, stall);
	if (err)
		apmu_outsiders_unwatch(stall);

	return err;
}

void apmu_outsiders_unwatch(struct apmu_stall *stall)
{
	apmu_probes_stop(stall->probes, ARRAY_SIZE(stall->probes));
}
