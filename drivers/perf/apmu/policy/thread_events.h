/* SPDX-License-Identifier: GPL-2.0-only */
/* A policy's events that follow one thread from CPU to CPU. Every function here sleeps. */
#ifndef APMU_THREAD_EVENTS_H
#define APMU_THREAD_EVENTS_H

#include <linux/apmu.h>

#include "counter/counter.h"
#include "task/task.h"

/**
 * struct apmu_thread_cpu - a thread's events on one CPU
 * @selectors: what each event counts there
 * @slots: the EVU's slots that are reserved, as a mask
 * @has_milestones: whether the EVU's milestones are held
 */
struct apmu_thread_cpu {
	struct apmu_selector selectors[APMU_MAX_EVENTS];
	unsigned long slots;
	bool has_milestones;
};

/**
 * struct apmu_thread_events - the events that follow one thread
 * @apmu: the device
 * @watch: tells of the thread's switches
 * @milestones: their addresses
 * @nr_milestones: how many are in use
 * @claims: each event's counter
 * @nr_events: how many there are
 * @away_events: bit n is set if event n is APMU_EVENT_TASK_AWAY
 * @lock: guards the members from @counting to @away
 * @counting: whether the counters are there to be used
 * @cpu: where the thread runs, or -1
 * @selected_cpu: the CPU whose selectors the counters have, or -1
 * @left: the timer when the thread was last switched out
 * @away: the cycles for which it has been switched out
 * @on: by CPU
 */
struct apmu_thread_events {
	struct apmu *apmu;
	struct apmu_thread_watch watch;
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

/* thread_switch.c, for thread_events.c. */
int apmu_thread_follow(struct apmu_thread_events *thread, pid_t tid, char *why);
void apmu_thread_set_counting(struct apmu_thread_events *thread, bool counting);

#endif /* APMU_THREAD_EVENTS_H */
