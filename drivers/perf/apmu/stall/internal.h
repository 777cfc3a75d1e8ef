/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. Times are in APMU cycles unless they say otherwise. */
#ifndef APMU_STALL_INTERNAL_H
#define APMU_STALL_INTERNAL_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include "counter/counter.h"
#include "fw/doorbell.h"
#include "stall.h"
#include "task/task.h"

/* A held task's state. It adds nothing to the load, and tells the task from other sleepers. */
#define APMU_TASK_HELD		(TASK_INTERRUPTIBLE | TASK_NOLOAD)

/* Whatever policies ask for, a task that has spun for this long runs for a while. */
#define APMU_LONGEST_SPIN_US	50000

#define APMU_MOST_CONTENDERS	16

/* A sleep, with whatever else the kernel does meanwhile, costs as much as this many ticks. */
#define APMU_TICKS_PER_SLEEP	5

/**
 * struct apmu_lumps - the largest recent lump of traffic
 * @ns: in this epoch, and in the one before
 * @epoch: when this one began
 */
struct apmu_lumps {
	s64 ns[2];
	ktime_t epoch;
};

/**
 * struct apmu_spacing - how far apart an account's releases must be
 * @paid: when the second bucket is full again, or 0 if there is no need of one
 * @busy: when a task last came or left
 * @updated: when @paid was last worked out, or 0
 * @spent: the account's traffic until then
 * @round_ns: what it has spent since a task last came or left
 * @rounds: the most of that
 * @forks: likewise, of the rounds that ended with a fork
 */
struct apmu_spacing {
	ktime_t paid;
	ktime_t busy;
	ktime_t updated;
	u32 spent;
	s64 round_ns;
	struct apmu_lumps rounds;
	struct apmu_lumps forks;
};

/**
 * struct apmu_account - what the tasks of one group are held against
 * @stall: the layer
 * @limit: or NULL; read with interrupts off
 * @refill: as in the last limit
 * @tick: likewise
 * @burst: likewise
 * @speed: likewise
 * @yields: likewise
 * @waiters: how many tasks are spinning or sleeping
 * @sleep_turns: how many more waits are to sleep, as spinning did not lower the debt
 * @turn_given: when a task was last released to make a long call, in jiffies
 * @lowest_debt: that its waiting long calls have lately reached
 * @lowered: when they did, in jiffies
 * @lock: guards what follows
 * @sleepers: those with credit, and then the others in the order in which they came
 * @timer: releases them
 * @batch: how many it releases at once
 * @waking_ns: the debt that its own interrupt may cause, which it overlooks
 * @spacing: of releases
 * @stalls: how many waits have ended
 * @stalled_ns: their total length
 */
struct apmu_account {
	struct apmu_stall *stall;
	const struct apmu_account_limit __rcu *limit;
	u32 refill;
	u32 tick;
	u32 burst;
	u32 speed;
	bool yields;
	atomic_t waiters;
	unsigned int sleep_turns;
	unsigned long turn_given;
	s32 lowest_debt;
	unsigned long lowered;
	raw_spinlock_t lock;
	struct list_head sleepers;
	struct hrtimer timer;
	unsigned int batch;
	s64 waking_ns;
	struct apmu_spacing spacing;
	u64 stalls;
	u64 stalled_ns;
};

/**
 * struct apmu_stall_cpu - one CPU's part. Only that CPU uses it, with interrupts off.
 * @stall: the whole
 * @account: of the running task; set from any CPU
 * @has_doorbell: @doorbell may be used
 * @muted: the doorbell will not ring again during this hold
 * @rings: how often the running task has been rung since it last waited
 * @first_rung: the first of those, in jiffies
 * @stalled_in_kernel: the running task has waited in this system call
 * @long_call: the account of the last system call that waited here, or NULL; read from any CPU
 * @long_call_waited: when it did, in jiffies; likewise
 * @spinning: the running task is waiting on its way to user space
 * @steps: the doorbell's last interval
 * @graced_at: when the running task last ended a wait
 * @grace: for how long after that it is left alone
 * @fingerprint: of the registers of the kernel code that last waited
 * @doorbell: its counter
 * @users: how many policies may ring it, under &apmu_stall.lock
 * @user_policies: how many of those are not the regulator, likewise
 */
struct apmu_stall_cpu {
	struct apmu_stall *stall;
	struct apmu_account *account;
	bool has_doorbell;
	bool muted;
	u8 rings;
	unsigned long first_rung;
	bool stalled_in_kernel;
	struct apmu_account *long_call;
	unsigned long long_call_waited;
	bool spinning;
	u16 steps;
	u32 graced_at;
	u32 grace;
	unsigned long fingerprint;
	struct apmu_claim doorbell;
	unsigned int users;
	unsigned int user_policies;
};

/**
 * struct apmu_marks - the task works that make tasks wait
 * @lock: guards @free and each mark's task
 * @free: a list through the works' own links
 * @in_use: the marks that are queued, and the tasks that are running one
 * @pool: all of them
 */
struct apmu_marks {
	raw_spinlock_t lock;
	struct callback_head *free;
	atomic_t in_use;
	struct apmu_mark *pool;
};

/**
 * struct apmu_contender - a task without a limit that is waiting for a sleeping lock
 * @id: stands for the task and the lock, or is 0
 * @since: in jiffies
 */
struct apmu_contender {
	unsigned long id;
	unsigned long since;
};

/**
 * struct apmu_stall - this layer's state
 * @apmu: the device
 * @idle_is_quiet: see apmu_idle_is_quiet()
 * @critical: a critical task is runnable
 * @critical_since: in jiffies
 * @yielding_sleepers: how many tasks sleep in the queues of accounts that yield
 * @wake_yielding: releases them
 * @cpus: each CPU's part
 * @accounts: by id
 * @marks: for tasks that are to wait
 * @contenders: those that are known
 * @wake_boosted: wakes held tasks that have inherited a priority
 * @lock: guards the doorbells' users, and what follows
 * @users: of all doorbells together
 * @user_policies: likewise
 * @switches: for policies; with budgets their layer reports the switches
 * @boost: hears of inherited priorities
 * @contention_begin: hears of tasks that wait for a lock
 * @contention_end: and of the end of that
 */
struct apmu_stall {
	struct apmu *apmu;
	bool idle_is_quiet;
	bool critical;
	unsigned long critical_since;
	atomic_t yielding_sleepers;
	struct irq_work wake_yielding;
	struct apmu_stall_cpu __percpu *cpus;
	struct apmu_account accounts[APMU_NR_ACCOUNTS];
	struct apmu_marks marks;
	struct apmu_contender contenders[APMU_MOST_CONTENDERS];
	struct irq_work wake_boosted;
	struct mutex lock;	/* see above */
	unsigned int users;
	unsigned int user_policies;
	struct apmu_switch_watch switches;
	struct apmu_probe boost;
	struct apmu_probe contention_begin;
	struct apmu_probe contention_end;
};

/**
 * struct apmu_wait - one wait of the running task
 * @stall: the layer
 * @account: the task's
 * @ip: where the task was stopped
 * @must_end: says whether a spin must end early, and sets @end if so
 * @watched: in the kernel, a lock that the task may hold for writing
 * @copies: in the kernel, its system call spends most of its time in copies
 * @needs_turn: it follows a long call, and those take turns
 * @begun: it has really waited
 * @slept: it was released from the queue
 * @hid_signal: it has put off a signal, which must be flagged again
 * @ns: for how long it has waited
 * @end: why it ended
 */
struct apmu_wait {
	struct apmu_stall *stall;
	struct apmu_account *account;
	unsigned long ip;
	bool (*must_end)(struct apmu_wait *wait);
	struct rw_semaphore *watched;
	bool copies;
	bool needs_turn;
	bool begun;
	bool slept;
	bool hid_signal;
	u64 ns;
	enum apmu_stall_end end;
};

static inline s32 apmu_us_to_cycles(const struct apmu *apmu, u32 us)
{
	return div_u64((u64)us * apmu->clock_hz, USEC_PER_SEC);
}

/* It yields, and there is nobody to yield to. */
static inline bool apmu_account_runs_free(const struct apmu_account *account)
{
	return READ_ONCE(account->yields) && !READ_ONCE(account->stall->critical);
}

/* It yields, and the critical task is likely to be done soon. */
static inline bool apmu_account_yields_briefly(const struct apmu_account *account)
{
	return READ_ONCE(account->yields) &&
	       jiffies - READ_ONCE(account->stall->critical_since) < APMU_YIELD_SPIN_TICKS;
}

static inline bool apmu_account_is_limited(const struct apmu_account *account)
{
	return rcu_access_pointer(account->limit) && !apmu_account_runs_free(account);
}

/*
 * @task holds a priority-inheriting lock that a more urgent real-time task
 * wants. Nice levels are inherited too, but anyone can arrange that.
 */
static inline bool apmu_is_boosted(const struct task_struct *task)
{
	return READ_ONCE(task->prio) < min(task->normal_prio, MAX_RT_PRIO);
}

/* doorbell.c: these need interrupts off, and do nothing on a CPU without a doorbell. */
void apmu_ring_again_in(struct apmu_stall_cpu *cpu, unsigned int steps);
void apmu_grant_grace(struct apmu_stall_cpu *cpu, unsigned int steps);
void apmu_doorbell_mute(struct apmu_stall_cpu *cpu);
bool apmu_in_grace(struct apmu_stall_cpu *cpu);

/* mark.c */
int apmu_marks_init(struct apmu_stall *stall);
/* @task is running on this CPU, or about to, and interrupts are off. Marks can run out. */
bool apmu_mark(struct apmu_stall *stall, struct task_struct *task);
void apmu_unmark_current(struct apmu_stall *stall);
void apmu_marks_drain(struct apmu_stall *stall);

/* on_return.c */
void apmu_wait_on_return(struct apmu_stall *stall);
bool apmu_signal_ends_wait(struct apmu_wait *wait);

/* in_kernel.c */
bool apmu_wait_in_kernel(struct apmu_stall_cpu *cpu, struct pt_regs *regs);
int apmu_contention_watch(struct apmu_stall *stall);
void apmu_contention_unwatch(struct apmu_stall *stall);

/* long_calls.c: these need interrupts off. */
/* If not, the calls that are waiting get nowhere, and had better end and pay asleep. */
bool apmu_long_call_may_wait(struct apmu_stall_cpu *cpu, struct apmu_account *account, s32 debt);
void apmu_long_call_has_paid(struct apmu_account *account);
/* Returns whether the task must wait for a turn before its next. */
bool apmu_long_call_end(struct apmu_stall_cpu *cpu, struct apmu_account *account);
void apmu_long_call_give_turn(struct apmu_account *account);
bool apmu_long_call_turn_is_taken(struct apmu_account *account);

/* spin.c */
void apmu_wait_begin(struct apmu_wait *wait);
void apmu_wait_end(struct apmu_wait *wait);
/* Both return false if &apmu_wait.must_end cut them short. */
bool apmu_spin_for(struct apmu_wait *wait, u32 cycles);
bool apmu_spin_while_held(struct apmu_wait *wait);

/* spacing.c */
/* Returns the second bucket's debt in nanoseconds. This needs the account's lock. */
s64 apmu_spacing_update(struct apmu_account *account, ktime_t now, s32 debt);
/* The running task is about to sleep. This needs the lock, and an update under the same hold. */
void apmu_spacing_end_round(struct apmu_account *account);
/* In nanoseconds, the most that one task has lately spent between two sleeps. */
s64 apmu_spacing_lump(struct apmu_account *account);

/* queue.c */
void apmu_account_init(struct apmu_stall *stall, struct apmu_account *account);
/* Far below zero for an account without a limit. */
s32 apmu_account_debt(struct apmu_account *account);
/* Waits until the debt is down to @credit. Returns false if the task left before its turn. */
bool apmu_sleep_in_queue(struct apmu_wait *wait, s32 debt, s32 credit);
void apmu_wake_yielding(struct irq_work *work);
int apmu_boosts_watch(struct apmu_stall *stall);
void apmu_boosts_unwatch(struct apmu_stall *stall);

#endif /* APMU_STALL_INTERNAL_H */
