/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holding tasks back: for a budget, for a policy, or to hush them for a critical job.
 *
 * The PE rings a CPU's doorbell. The interrupt handler marks the running task, which waits on
 * its way back to user space, or wakes a kernel thread that preempts it. rules.h has the theory.
 *
 * Whatever the PE asks for, these stay true:
 *
 * - Nothing waits in an interrupt, and no task sleeps off a debt with a kernel lock held.
 * - A task waits only if its group is limited or hushed, or a policy holds its CPU.
 * - A hold thread gives way to any task from outside the group that wants its CPU, or that
 *   may be waiting for a lock of the held task's.
 * - A waiting task can be killed, stopped, frozen and traced, and sees no EINTR.
 * - A task that has waited for a budget or a policy then runs for some thousands of cycles.
 * - The timer interrupt is masked only inside one loop, which ends by the APMU's clock.
 */
#ifndef APMU_STALL_H
#define APMU_STALL_H

#include <linux/sched.h>

#include "rules.h"

struct apmu;
struct apmu_tags;

enum apmu_stall_end {
	APMU_STALL_RELEASED,	/* the debt is paid, or the hush or the policy's hold is over */
	APMU_STALL_INTERRUPTED,	/* by a signal that ends or stops the task, or by an outsider */
	APMU_STALL_BOOSTED,	/* another task waits for a lock that this one may hold */
	APMU_STALL_RESPITE,	/* the task has been held for so long that it must run */
	APMU_STALL_ABANDONED,	/* the PE has gone silent */
};

/* An account is what the tasks of one group are held against. CPUs start with the first. */
#define APMU_NR_ACCOUNTS	17
#define APMU_NR_TAGS		64

/**
 * struct apmu_account_limit - an account's limit. Its functions run with interrupts off.
 * @read_debt: completes @standing with the debt as the PE has it; false lifts the limit
 * @set_long: tells the PE which burst is in force
 * @terms: of the budget
 * @yields: it applies only while &struct apmu_quiet says so
 */
struct apmu_account_limit {
	bool (*read_debt)(const struct apmu_account_limit *limit, struct apmu_standing *standing);
	void (*set_long)(const struct apmu_account_limit *limit, bool is_long);
	struct apmu_terms terms;
	bool yields;
};

/**
 * struct apmu_members - who is in which account, and who is to hear of waits
 * @tags: each task's
 * @account_of_tag: 0 leaves the account to the task's CPU
 * @account_of_cpu: see above
 * @hushed: a bit for each account that is hushed
 * @has_spared_tags: a task of an account that is not hushed, nor critical, can be on any CPU
 * @spinning: this CPU's task begins or ceases to spin for its budget
 * @quiet_is_over: &apmu_quiet.until has passed, so a new one is due
 *
 * @tags and the functions are used with interrupts off, so an RCU grace period outlasts each use.
 */
struct apmu_members {
	const struct apmu_tags *tags;
	u8 account_of_tag[APMU_NR_TAGS];
	u8 account_of_cpu[BITS_PER_TYPE(u32)];
	u32 hushed;
	bool has_spared_tags;
	void (*spinning)(struct apmu *apmu, bool spinning);
	void (*quiet_is_over)(struct apmu *apmu);
};

/**
 * struct apmu_quiet - the time around a critical job, present or foreseen
 * @from: by the APMU's timer
 * @until: likewise
 * @cpus: where hushed tasks fall silent
 * @staying: those of them that are to be silent before @from too
 * @reserved: those of them that the job needs. There tasks sleep, and timers run.
 * @sender: the task that is to release the job, which is not hushed; only compared
 * @is_look: nobody is to be quiet yet, but a CPU is rung at @until, to have that reconsidered
 * @yields: the budgets in yield mode apply
 * @yields_now: they do so whatever the time
 */
struct apmu_quiet {
	u32 from;
	u32 until;
	u32 cpus;
	u32 staying;
	u32 reserved;
	const struct task_struct *sender;
	bool is_look;
	bool yields;
	bool yields_now;
};

int apmu_stall_init(struct apmu *apmu);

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

/* Once nothing is limited or hushed: take back the pointers in &struct apmu_members. Sleeps. */
void apmu_stall_forget_members(struct apmu *apmu);

/* The caller edits these in place, and serialises that. Readers may see half of a change. */
struct apmu_members *apmu_stall_members(struct apmu *apmu);

/* With NULL all sleepers go. The old limit is in use until an RCU grace period ends. */
void apmu_account_set_limit(struct apmu *apmu, unsigned int id,
			    const struct apmu_account_limit *limit);
/* Say how far ahead the group is by an exact count. Call it often; it also shortens the burst. */
void apmu_account_set_owed(struct apmu *apmu, unsigned int id, u64 cycles);
/* The burst in force, or 0 without a limit. */
u32 apmu_account_burst(struct apmu *apmu, unsigned int id);
/* Whether any of its tasks sleeps off a debt. */
bool apmu_account_has_sleepers(struct apmu *apmu, unsigned int id);
/* How many waits have ended, and their total length, since they were last forgotten. */
void apmu_account_stalls(struct apmu *apmu, unsigned int id, u64 *count, u64 *ns);
void apmu_account_forget_stalls(struct apmu *apmu, unsigned int id);

/* The caller serialises these four, with interrupts off. */
void apmu_stall_set_quiet(struct apmu *apmu, const struct apmu_quiet *quiet);
void apmu_stall_extend_quiet(struct apmu *apmu, u32 until);
/* Real-time tasks with a &task_struct.prio of at most @prio are not hushed. */
void apmu_stall_set_urgent(struct apmu *apmu, int prio);
/* How long the slowest CPU took to fall silent, since the last call. */
u32 apmu_stall_take_silence_time(struct apmu *apmu);
/* The CPUs that are spinning for a hush. */
u32 apmu_stall_silent_cpus(struct apmu *apmu);
/* The running task has started a timer on @cpu, which @expires on CLOCK_MONOTONIC. */
void apmu_stall_note_timer(struct apmu *apmu, ktime_t expires, unsigned int cpu);

/* Say which account the traffic of @cpu goes to. Any CPU may call this. */
void apmu_stall_set_account(struct apmu *apmu, unsigned int cpu, unsigned int id);
/* Call this at a switch to a limited or hushed account, once that is set. */
void apmu_stall_switch(struct apmu *apmu, struct task_struct *next);
/* Call this at each switch away from a task that apmu_is_blocked(). */
void apmu_stall_blocked(struct apmu *apmu, struct task_struct *task);
/* If @task sleeps in a queue, have it look whether that is still its account's. */
void apmu_stall_rouse(struct task_struct *task);

/* Whether the task may be waiting for a lock. */
static inline bool apmu_is_blocked(const struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	return state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD);
}

#endif /* APMU_STALL_H */
