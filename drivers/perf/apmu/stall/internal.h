/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. Times are in APMU cycles unless they say otherwise. */
#ifndef APMU_STALL_INTERNAL_H
#define APMU_STALL_INTERNAL_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/sched/rt.h>
#include <linux/seqlock.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "counter/counter.h"
#include "fw/doorbell.h"
#include "stall.h"
#include "task/task.h"

/* A held task's state. It adds nothing to the load, and tells the task from other sleepers. */
#define APMU_TASK_HELD		(TASK_INTERRUPTIBLE | TASK_NOLOAD)

/* A task that yields spins through this many ticks of a job, as a sleep would disturb that. */
#define APMU_YIELD_SPIN_TICKS	4

#define APMU_MOST_BLOCKED	16
#define APMU_NR_SEEN		32

/**
 * struct apmu_queue - tasks that sleep until they are released
 * @lock: guards @sleepers
 * @sleepers: the boosted ones, and then the others in the order in which they came
 */
struct apmu_queue {
	raw_spinlock_t lock;
	struct list_head sleepers;
};

/**
 * struct apmu_account - what the tasks of one group are held against
 * @stall: the layer
 * @limit: or NULL; read with interrupts off
 * @id: its index
 * @yields: as in @limit
 * @is_long: the long burst is in force; set under the queue's lock
 * @repaid_at: when the group is no longer ahead, by the exact count
 * @refills: counts the spins that saw their debt paid, so that the others end too
 * @spin_failed: when a spin was last futile, in jiffies
 * @spin_ban: for how many jiffies after that its tasks do not try again
 * @held_at: when a hold thread last had one of its tasks behind it, in jiffies
 * @queue: its sleepers. The lock guards what follows too.
 * @queue_state: for the rules
 * @timer: releases the sleepers
 * @stalls: how many waits have ended
 * @stalled_ns: their total length
 */
struct apmu_account {
	struct apmu_stall *stall;
	const struct apmu_account_limit __rcu *limit;
	u8 id;
	bool yields;
	bool is_long;
	u32 repaid_at;
	unsigned int refills;
	unsigned long spin_failed;
	unsigned int spin_ban;
	unsigned long held_at;
	struct apmu_queue queue;
	struct apmu_queue_state queue_state;
	struct hrtimer timer;
	u64 stalls;
	u64 stalled_ns;
};

/* In jiffies. All timers of some kind expire within this span. */
struct apmu_timer_span {
	unsigned long first;
	unsigned long last;
};

/**
 * struct apmu_stall_cpu - one CPU's part. Unless said, only that CPU uses it, with interrupts off.
 * @stall: the whole
 * @account: of the running task; set from any CPU
 * @has_doorbell: @doorbell may be used
 * @muted: the doorbell will not ring again during this hold, or not soon enough for another task
 * @owes_respite: policies have held a task in the kernel for too long; the next to run gets a grace
 * @rings: how often @caller has been rung since it last waited
 * @grace: how long the last grace was
 * @grace_end: see @graced
 * @graced: the running task, if it is left alone until @grace_end; only compared
 * @left_with: a digest of the user registers that the last grace began with
 * @waiter: the last task to wait here, while its wait lasts. Even after a switch it is not rung.
 * @other_turns: counts the switches to a user task that is not @waiter; read from any CPU
 * @caller: the task that was last rung, until it returns to user space; only compared
 * @caller_delays_rcu: it last left the CPU inside an RCU read-side section
 * @first_rung: when its first ring was, in jiffies
 * @ip: where its last was
 * @held: the account for whose debt the hold thread is due, or NULL; read from any CPU
 * @repays: @held, while the thread spins for that budget; likewise
 * @repays_since: when that began; likewise
 * @policy_held: for how long policies have held the task, in holds that were cut short
 * @thread_is_due: the hold thread is woken or at work
 * @owes_resched: the hold has cleared a request to reschedule, and must renew it at its end
 * @wanted: the hold must give way; set from any CPU
 * @visited: it must do so for a real-time kernel thread, and may then go on; likewise
 * @has_real_time: a real-time task has wanted this CPU since its last hush; likewise
 * @opened: the &apmu_quiet.from of a hush in which a spared task needs this CPU; likewise
 * @is_silent: it spins for a hush; read from any CPU
 * @silenced: that of the last hush in which this CPU fell silent
 * @spared_timers: those that spared tasks have started here: the near ones, and the far ones
 * @seen: tasks that have lately wanted this CPU, hashed by pid; set from any CPU. Those that
 *        are limited have the upper half, so that they cannot push the others out.
 * @thread: the hold thread, once it has started
 * @doorbell: its counter
 * @users: how many policies may ring it, under &apmu_stall.lock
 * @user_policies: how many of those are not the regulator, likewise
 */
struct apmu_stall_cpu {
	struct apmu_stall *stall;
	struct apmu_account *account;
	bool has_doorbell;
	bool muted;
	bool owes_respite;
	bool caller_delays_rcu;
	u8 rings;
	u32 grace;
	u32 grace_end;
	const struct task_struct *graced;
	unsigned long left_with;
	const struct task_struct *waiter;
	unsigned int other_turns;
	const struct task_struct *caller;
	unsigned long first_rung;
	unsigned long ip;
	struct apmu_account *held;
	struct apmu_account *repays;
	u32 repays_since;
	u32 policy_held;
	bool thread_is_due;
	bool owes_resched;
	bool wanted;
	bool visited;
	bool has_real_time;
	u32 opened;
	bool is_silent;
	u32 silenced;
	struct apmu_timer_span spared_timers[2];
	pid_t seen[2 * APMU_NR_SEEN];
	struct task_struct *thread;
	struct apmu_claim doorbell;
	unsigned int users;
	unsigned int user_policies;
};

/**
 * struct apmu_marks - the task works that make tasks wait
 * @wait: what a marked task runs
 * @lock: guards @free and each mark's task
 * @free: a list through the works' own links
 * @in_use: the marks that are queued, and the tasks that are running one
 * @pool: all of them
 * @ran_low: queues @reclaim, which a task switch cannot do
 * @reclaim: takes back the marks of tasks that sleep
 */
struct apmu_marks {
	void (*wait)(struct apmu_stall *stall);
	raw_spinlock_t lock;
	struct callback_head *free;
	atomic_t in_use;
	struct apmu_mark *pool;
	struct irq_work ran_low;
	struct work_struct reclaim;
};

/**
 * struct apmu_blocked - the tasks that last went into an uninterruptible sleep, and still are
 * @lock: guards changes
 * @nr: how many there are
 * @tasks: each with its account, or %APMU_NR_ACCOUNTS, and the time in jiffies
 */
struct apmu_blocked {
	raw_spinlock_t lock;
	unsigned int nr;
	struct apmu_blocked_task {
		const struct task_struct *task;
		unsigned long since;
		u8 account;
	} tasks[APMU_MOST_BLOCKED];
};

/**
 * struct apmu_stall - this layer's state
 * @apmu: the device
 * @cpus: each CPU's part
 * @quiet_seq: for reading @quiet
 * @quiet: the present or next one
 * @urgent_prio: see apmu_stall_set_urgent()
 * @silence_time: see apmu_stall_take_silence_time()
 * @quiet_sleepers: how many tasks sleep until @quiet ends, if not sooner
 * @end_quiet: releases them
 * @hushed: those that sleep for a hush
 * @members: of the accounts
 * @accounts: by id
 * @marks: for tasks that are to wait
 * @blocked: tasks that may be waiting for a held task's lock
 * @wake_boosted: wakes sleepers that have inherited a priority
 * @lock: guards the doorbells' users, and what follows
 * @users: of all doorbells together
 * @user_policies: likewise
 * @switches: for policies; with budgets their layer reports the switches
 * @probes: hear of tasks that want a CPU
 */
struct apmu_stall {
	struct apmu *apmu;
	struct apmu_stall_cpu __percpu *cpus;
	seqcount_t quiet_seq;
	struct apmu_quiet quiet;
	int urgent_prio;
	s32 silence_time;
	atomic_t quiet_sleepers;
	struct irq_work end_quiet;
	struct apmu_queue hushed;
	struct apmu_members members;
	struct apmu_account accounts[APMU_NR_ACCOUNTS];
	struct apmu_marks marks;
	struct apmu_blocked blocked;
	struct irq_work wake_boosted;
	struct mutex lock;	/* see above */
	unsigned int users;
	unsigned int user_policies;
	struct apmu_switch_watch switches;
	struct apmu_probe probes[4];
};

/**
 * struct apmu_wait - one wait of the running task, or of the task behind a hold thread
 * @stall: the layer
 * @account: the task's
 * @claimed: the CPU whose waiter it has last become
 * @ip: where the task was stopped
 * @must_end: says whether a spin or a sleep must end early, and may set @end
 * @has_turn: if set, a spin whose debt is paid goes on until this says so
 * @began_at: when it began
 * @begun: it has really waited
 * @slept: it was released from the queue
 * @is_boosted: it sleeps ahead of the others
 * @hid_signal: it has put off a signal, which must be flagged again
 * @ns: for how long it had waited at @began_at
 * @end: why it ended
 */
struct apmu_wait {
	struct apmu_stall *stall;
	struct apmu_account *account;
	struct apmu_stall_cpu *claimed;
	unsigned long ip;
	bool (*must_end)(struct apmu_wait *wait);
	bool (*has_turn)(struct apmu_wait *wait);
	u32 began_at;
	bool begun;
	bool slept;
	bool is_boosted;
	bool hid_signal;
	u64 ns;
	enum apmu_stall_end end;
};

/*
 * @task holds a priority-inheriting lock that a more urgent real-time task
 * wants. Nice levels are inherited too, but anyone can arrange that.
 */
static inline bool apmu_is_boosted(const struct task_struct *task)
{
	return READ_ONCE(task->prio) < min(task->normal_prio, MAX_RT_PRIO);
}

/* How deep into debt such a task may go: 30 ms. */
static inline s32 apmu_boost_credit(const struct apmu_stall *stall)
{
	return apmu_ns_to_cycles(stall->apmu, 30 * NSEC_PER_MSEC);
}

/* SCHED_DEADLINE too. */
static inline bool apmu_is_real_time(const struct task_struct *task)
{
	return READ_ONCE(task->prio) < MAX_RT_PRIO;
}

/* The account that @task has on @cpu. Interrupts must be off. */
static inline u8 apmu_account_of(struct apmu_stall *stall, const struct task_struct *task,
				 unsigned int cpu)
{
	const struct apmu_tags *tags = READ_ONCE(stall->members.tags);

	return READ_ONCE(stall->members.account_of_tag[tags ? apmu_tag_of(tags, task) : 0]) ?:
	       READ_ONCE(stall->members.account_of_cpu[cpu]);
}

static inline bool apmu_account_is_hushed(const struct apmu_account *account)
{
	return READ_ONCE(account->stall->members.hushed) & BIT(account->id);
}

/* The CPU's answers to its doorbell. Interrupts must be off. */
static inline void apmu_doorbell_answer(struct apmu_stall_cpu *cpu, u16 answer)
{
	cpu->muted = answer == APMU_DOORBELL_QUIET;
	if (cpu->has_doorbell)
		apmu_doorbell_write_upper(&cpu->doorbell, answer);
}

static inline void apmu_doorbell_mute(struct apmu_stall_cpu *cpu)
{
	apmu_doorbell_answer(cpu, APMU_DOORBELL_QUIET);
}

static inline void apmu_ring_again_in(struct apmu_stall_cpu *cpu, u32 cycles)
{
	apmu_doorbell_answer(cpu, APMU_DOORBELL_AGAIN_IN(DIV_ROUND_UP(cycles,
								      APMU_DOORBELL_STEP_CYCLES)));
}

/* As apmu_doorbell_mute(), but the doorbell rings after @cycles if it gets no other answer. */
static inline void apmu_doorbell_mute_for(struct apmu_stall_cpu *cpu, u32 cycles)
{
	apmu_ring_again_in(cpu, cycles);
	cpu->muted = true;
}

/* The grace that is left, or 0 if too little to be worth another interrupt. */
static inline u32 apmu_grace_left(struct apmu_stall_cpu *cpu)
{
	u32 left = cpu->graced ? cpu->grace_end - apmu_timer_now(cpu->stall->apmu) : 0;

	if (left > APMU_LEAST_GRACE / 2 && left <= APMU_MOST_GRACE)
		return left;

	cpu->graced = NULL;
	return 0;
}

/* Each file below calls only those above it. */

/* mark.c */
int apmu_marks_init(struct apmu_stall *stall, void (*wait)(struct apmu_stall *stall));
/* @task is running on this CPU, or about to, and interrupts are off. Marks can run out. */
bool apmu_mark(struct apmu_stall *stall, struct task_struct *task);
void apmu_unmark_current(struct apmu_stall *stall);
void apmu_marks_drain(struct apmu_stall *stall);

/* quiet.c */
/* Fills in @quiet, and returns whether it is now. */
bool apmu_quiet_now(struct apmu_stall *stall, struct apmu_quiet *quiet);
/* Has the quiet reconsidered if a look is due, and returns whether one was. */
bool apmu_take_look(struct apmu_stall *stall);
bool apmu_must_yield(struct apmu_stall *stall);
/* Whether @task, in @account, is left to run during a hush. */
bool apmu_is_spared(const struct apmu_account *account, const struct task_struct *task);
/* Whether the running task, or the CPU if that is the kernel's, must now be silent. */
bool apmu_must_hush(struct apmu_account *account, struct apmu_quiet *quiet);
/* Whether a task that is not hushed is expected on this CPU, or has a timer here. */
bool apmu_cpu_is_needed(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet);
/* Whether this CPU must go on taking its timers and running other tasks meanwhile. */
bool apmu_cpu_is_reserved(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet);

/* account.c */
void apmu_account_init(struct apmu_stall *stall, struct apmu_account *account);
/* Returns whether the account has a limit that applies now, and then fills in @standing. */
bool apmu_account_read(struct apmu_account *account, struct apmu_standing *standing);
void apmu_account_set_long(struct apmu_account *account, bool is_long);
/* Whether a hold for the budget began before @since, and goes on. */
bool apmu_has_older_hold(const struct apmu_account *account, u32 since);
void apmu_wait_begin(struct apmu_wait *wait);
void apmu_wait_end(struct apmu_wait *wait);

/* queue.c */
void apmu_queues_init(struct apmu_stall *stall);
void apmu_queues_exit(struct apmu_stall *stall);
/* Returns false if the task left before its turn. */
bool apmu_sleep_for_budget(struct apmu_wait *wait, const struct apmu_standing *standing,
			   bool is_alone);
/* A hold for the budget has ended, so the sleepers behind it may have their turn. */
void apmu_resume_queue(struct apmu_account *account);
void apmu_sleep_for_hush(struct apmu_wait *wait, const struct apmu_quiet *quiet);

/* spin.c */
/* Returns the verdict that ended it. That is %APMU_SPIN if &apmu_wait.must_end did. */
enum apmu_verdict apmu_spin_for_budget(struct apmu_wait *wait, struct apmu_standing *standing,
				       u32 unreviewed);
/* Returns whether a user's policy was holding the CPU. @held counts towards the respite. */
bool apmu_spin_for_policy(struct apmu_wait *wait, u32 held);
/* Spins until the hush ends, or another task wants the CPU. Returns false if that is reserved. */
bool apmu_spin_for_hush(struct apmu_wait *wait, const struct apmu_quiet *quiet);
void apmu_note_silence(struct apmu_stall *stall, const struct apmu_quiet *quiet);

/* on_return.c */
void apmu_wait_on_return(struct apmu_stall *stall);
/* Makes the running task this CPU's waiter. It may have moved, or another may have taken over. */
void apmu_claim_cpu(struct apmu_wait *wait);

/* outsiders.c */
void apmu_note_seen(struct apmu_stall *stall, const struct task_struct *task, unsigned int cpu);
int apmu_outsiders_watch(struct apmu_stall *stall);
void apmu_outsiders_unwatch(struct apmu_stall *stall);
/* Whether one has been blocked since about @since, in jiffies. */
bool apmu_outsider_is_blocked(struct apmu_account *account, unsigned long since);
/* Whether one is runnable on this CPU. */
bool apmu_outsider_is_runnable(struct apmu_stall_cpu *cpu, struct apmu_account *account);

/* hold.c */
int apmu_threads_start(struct apmu_stall *stall);
/* From the doorbell's interrupt. The first returns false if the task must not be held now. */
bool apmu_start_hold(struct apmu_stall_cpu *cpu, struct apmu_account *account, bool has_moved);
void apmu_wake_thread(struct apmu_stall_cpu *cpu);

/* ring.c */
void apmu_doorbell_irq(void *data);

#endif /* APMU_STALL_INTERNAL_H */
