/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A policy's events that follow one thread from CPU to CPU, as for "apmu profile".
 *
 * They can also follow a whole process, but the counters serve only one of its threads
 * at a time. That thread is the holder, and its time with the counters is a turn.
 *
 * The functions sleep, except for those that need &apmu_thread_events.lock.
 */
#ifndef APMU_THREAD_EVENTS_H
#define APMU_THREAD_EVENTS_H

#include <linux/apmu.h>
#include <linux/irq_work.h>

#include "counter/counter.h"
#include "task/task.h"

/**
 * struct apmu_thread_cpu - a thread's events on one CPU
 * @selectors: what each event counts there
 * @slots: the EVU's slots that are reserved, as a mask
 * @has_milestones: whether the EVU's milestones are held
 * @hits: counts milestone 0 there, if all threads are followed
 * @task: the process's thread that runs there, or NULL; never dereferenced
 * @last_hits: @hits when it was last read
 * @recent_hits: @task's hits since it was switched in, or since &apmu_turns.review last ran
 */
struct apmu_thread_cpu {
	struct apmu_selector selectors[APMU_MAX_EVENTS];
	unsigned long slots;
	bool has_milestones;
	struct apmu_claim hits;
	const struct task_struct *task;
	u32 last_hits;
	u32 recent_hits;
};

/**
 * struct apmu_turns - which thread of a process has the counters
 * @switches: listens to the switches of all its threads
 * @exec: ends the turns when the process calls exec
 * @review: passes the counters on from time to time, for threads that never switch
 * @start_reviews: schedules @review, which cannot be done during a task switch
 * @member: a thread of the process, or NULL if only one thread is followed
 * @entry_event: the event that counts milestone 0 alone, or -1
 * @exit_event: the one that counts the others, or -1
 * @holder: the thread that has the counters, or NULL; never dereferenced.
 *          &apmu_thread_events.lock guards it, and what follows.
 * @since: when its turn began, in jiffies
 * @entries: @entry_event's count then
 * @exits: @exit_event's count then
 * @reviewing: @review is scheduled, or about to be
 * @has_ended: the process has called exec
 * @hits: of milestone 0, by all threads
 * @nr: how many turns there have been after the first
 */
struct apmu_turns {
	struct apmu_switch_watch switches;
	struct apmu_probe exec;
	struct apmu_chore review;
	struct irq_work start_reviews;
	struct task_struct *member;
	int entry_event;
	int exit_event;
	const struct task_struct *holder;
	unsigned long since;
	u32 entries;
	u32 exits;
	bool reviewing;
	bool has_ended;
	u64 hits;
	u64 nr;
};

/**
 * struct apmu_thread_events - the events that follow one thread
 * @apmu: the device
 * @watch: tells of the thread's switches
 * @turns: is used instead of @watch if all threads of its process are followed
 * @milestones: their addresses
 * @nr_milestones: how many are in use
 * @claims: each event's counter
 * @nr_events: how many there are
 * @away_events: bit n is set if event n is APMU_EVENT_TASK_AWAY
 * @lock: guards the members from @counting to @away
 * @counting: the counters have been claimed and started
 * @cpu: where the thread runs, or -1
 * @selected_cpu: the CPU whose selectors the counters have, or -1
 * @left: the timer when the thread was last switched out
 * @away: the cycles for which it has been switched out
 * @on: by CPU
 */
struct apmu_thread_events {
	struct apmu *apmu;
	struct apmu_thread_watch watch;
	struct apmu_turns turns;
	u64 milestones[APMU_MAX_MILESTONES];
	unsigned int nr_milestones;
	struct apmu_claim *claims[APMU_MAX_EVENTS];
	unsigned int nr_events;
	u32 away_events;

	raw_spinlock_t lock;
	bool counting;
	int cpu;
	int selected_cpu;
	u32 left;
	u32 away;
	struct apmu_thread_cpu on[];
};

/* @why gets a sentence with an ERR_PTR() other than -ENOMEM. */
struct apmu_thread_events *apmu_thread_events_create(struct apmu *apmu,
						     const struct apmu_task *task, char *why);
/* Waits for an RCU grace period. Does nothing to NULL. */
void apmu_thread_events_destroy(struct apmu_thread_events *thread);

/* As apmu_event_decode(), for the next event. Claim it with APMU_CLAIM_PRIVATE. */
const char *apmu_thread_events_decode(struct apmu_thread_events *thread,
				      const struct apmu_event_config *config,
				      struct apmu_event *event);

/* What a decoded event counts while the thread is on CPU 0. */
const struct apmu_selector *apmu_thread_events_selector(const struct apmu_thread_events *thread,
							unsigned int event);

/* Count with the claimed events. Returns 0, or -EBUSY and a sentence. */
int apmu_thread_events_start(struct apmu_thread_events *thread, char *why);
/* Call it before the events are put. Does nothing to NULL, or if they were not started. */
void apmu_thread_events_stop(struct apmu_thread_events *thread);

/* Fills in what @status says of threads. */
void apmu_turns_report(struct apmu_thread_events *thread, struct apmu_policy_status *status);

/* thread_turns.c, for thread_events.c. */
int apmu_turns_start(struct apmu_thread_events *thread, struct task_struct *task);
void apmu_turns_stop(struct apmu_thread_events *thread);
/* Add up the hits so far, before the counters start or stop. This needs the lock. */
void apmu_turns_settle(struct apmu_thread_events *thread);
/* Once the counters have started, give them to a running thread. This needs the lock. */
void apmu_turns_begin(struct apmu_thread_events *thread);

/* thread_switch.c, for thread_events.c and thread_turns.c. These need the lock. */
#define APMU_NO_CPU	(-1)
/* Make the counters count where the thread is. @away_flag is ORed into the time away. */
void apmu_thread_update_counters(struct apmu_thread_events *thread, u32 away_flag);
/* The counters go to @cpu, which may be %APMU_NO_CPU. */
void apmu_thread_move_counters(struct apmu_thread_events *thread, int cpu);
/* The same, and tell the policy that another thread has them now. */
void apmu_thread_pass_counters(struct apmu_thread_events *thread, int cpu);

#endif /* APMU_THREAD_EVENTS_H */
