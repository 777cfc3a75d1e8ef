/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holding tasks back, for a budget or a policy.
 *
 * The PE rings a CPU's doorbell. The interrupt handler only marks the running
 * task, which waits on its way back to user space, where it has no kernel lock.
 * It spins through a short wait, and otherwise sleeps in its account's queue.
 *
 * Whatever the PE asks for, these stay true:
 *
 * - A task that has no limited account, on a CPU that no policy holds, never waits.
 * - A waiting task can be killed, stopped, frozen and traced, and sees no EINTR.
 * - A task that has waited then runs for some thousands of cycles.
 * - A task waits inside the kernel only in a long call, where it has no spinlock,
 *   and goes on as soon as an outsider wants a sleeping lock.
 */
#ifndef APMU_STALL_H
#define APMU_STALL_H

#include <linux/sched.h>
#include <linux/string.h>

struct apmu;

enum apmu_stall_end {
	APMU_STALL_RELEASED,	/* the debt is paid, and no policy holds the CPU */
	APMU_STALL_INTERRUPTED,	/* by a signal that ends or stops the task, or an interrupt */
	APMU_STALL_BOOSTED,	/* another task waits for a lock that this one may hold */
	APMU_STALL_RESPITE,	/* the task has been held for so long that it must run */
	APMU_STALL_ABANDONED,	/* the PE has gone silent */
};

/* A budget holds over any window of this length. */
#define APMU_WINDOW_NS		(200 * NSEC_PER_MSEC)

/* About what the way into a wait and out of it takes. */
#define APMU_WAIT_CYCLES	25000

/* An account is what the tasks of one group are held against. CPUs start with the first. */
#define APMU_NR_ACCOUNTS	17

/**
 * struct apmu_account_limit - an account's limit
 * @debt: returns the cycles until the account is back within its burst, or minus
 *        the burst that it has left. It is called with interrupts off.
 * @spent: likewise returns all its traffic so far, in the cycles that earn it
 * @burst: in cycles
 * @refill: how much of the burst to wait for, so that waits are few
 * @tick: the debt that one tick of one CPU adds
 * @room: the cycles that its rate already leaves unused in each window, for a lump
 * @speed: how many times faster than its budget one CPU can spend
 * @yields: it applies only while a critical task is runnable
 * @reclaims: @spent includes what it was given beyond its rate
 */
struct apmu_account_limit {
	s32 (*debt)(const struct apmu_account_limit *limit);
	u32 (*spent)(const struct apmu_account_limit *limit);
	u32 burst;
	u32 refill;
	u32 tick;
	u32 room;
	u32 speed;
	bool yields;
	bool reclaims;
};

/*
 * The idle task is never held. Nor are the threads in which PREEMPT_RT does what other
 * kernels do in interrupts, and each ring would only add to their traffic.
 */
static inline bool apmu_is_never_held(struct task_struct *task)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && task->flags & PF_KTHREAD &&
	    (task->normal_prio < MAX_RT_PRIO || str_has_prefix(task->comm, "ksoftirqd/")))
		return true;

	return is_idle_task(task);
}

int apmu_stall_init(struct apmu *apmu);
/* Whether an idle CPU stops its tick, so that a sleeping task causes no traffic. */
bool apmu_idle_is_quiet(struct apmu *apmu);

/**
 * apmu_doorbells_get() - give CPUs a doorbell each, so that the PE can hold their tasks
 * @apmu: the device
 * @cpus: bit n for CPU n
 * @for_budgets: the caller is the regulator, and no user's policy
 * @why: gets a sentence with any error but -ENOSPC
 *
 * Context: sleeps, and takes the CPU hotplug lock. Calls nest.
 * Return: 0, -ENOSPC if too few counters are free, or another error.
 */
int apmu_doorbells_get(struct apmu *apmu, unsigned long cpus, bool for_budgets, char *why);
/* The PE must have stopped ringing them. */
void apmu_doorbells_put(struct apmu *apmu, unsigned long cpus, bool for_budgets);
/* The counter that is @cpu's doorbell, between get and put. */
unsigned int apmu_doorbell_counter(struct apmu *apmu, unsigned int cpu);

/* With NULL all sleepers go. The old limit is in use until an RCU grace period ends. */
void apmu_account_set_limit(struct apmu *apmu, unsigned int id,
			    const struct apmu_account_limit *limit);
/* How many waits have ended, and their total length, since they were last forgotten. */
void apmu_account_stalls(struct apmu *apmu, unsigned int id, u64 *count, u64 *ns);
void apmu_account_forget_stalls(struct apmu *apmu, unsigned int id);

/* A task that yields spins through this many ticks of critical work, and then sleeps. */
#define APMU_YIELD_SPIN_TICKS	4
/* Whether a critical task is runnable. The caller serialises this, in any context. */
void apmu_stall_set_critical(struct apmu *apmu, bool critical);

/* Say which account the task on @cpu has. Any CPU may call this. */
void apmu_stall_set_account(struct apmu *apmu, unsigned int cpu, unsigned int id);
/* Call this at every task switch while any account has a limit, once the account is set. */
void apmu_stall_switch(struct apmu *apmu, struct task_struct *next);
/* If @task sleeps in a queue, have it look whether that is still its account's. */
void apmu_stall_rouse(struct task_struct *task);

#endif /* APMU_STALL_H */
