/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processing element (PE) is the APMU's own small processor. It has two
 * memories, the scratchpads: the ISPM for code and the DSPM for data. Its firmware,
 * the runtime, calls the policies' functions, which are called hooks.
 * This layer starts the runtime, pauses it between two hooks, and parks (stops) it
 * when no policy is left. It copies to and from the scratchpads. Its watchdog ends a
 * hook that runs too long, and notices a PE that has hung. The PE sends this layer
 * no interrupt, so it polls.
 *
 * Callers serialise the functions that sleep. Offsets count from a scratchpad's start.
 */
#ifndef APMU_PE_H
#define APMU_PE_H

#include <linux/apmu.h>
#include <linux/irq_work.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "counter/counter.h"
#include "fw/runtime.h"

#define APMU_PE_FIRMWARE	"apmu/runtime.bin"

/* A policy is evicted if a hook takes more cycles than this: 1 ms at 250 MHz. */
#define APMU_PE_HOOK_LIMIT	250000

/* The most bytes that are copied in one pause, or with interrupts off. */
#define APMU_PE_CHUNK		192

#define APMU_CONTROL(member)	offsetof(struct apmu_rt_control, member)

/**
 * struct apmu_pe - the processing element
 * @apmu: the device
 * @ispm: the instruction scratchpad
 * @dspm: the data scratchpad
 * @runtime: its code, once apmu_pe_fetch_runtime() has succeeded
 * @runtime_size: in bytes, and so the offset at which policies start; 0 until then
 * @origin: the PC of the ISPM's first word
 * @sandbox_entry: the PC of the runtime's way into a sandboxed hook
 * @reservations: how many users need @commands
 * @commands: the counter through which the driver sends commands to the runtime
 * @nr_untrusted: how many running policies only the watchdog can stop
 * @lock: held for every access to a scratchpad and throughout a pause; guards
 *        the members from @state to @waiters
 * @state: parked, running or dead
 * @command: the value of @commands
 * @evictions: &apmu_rt_control.evictions when it was last read
 * @heartbeat: &apmu_rt_control.heartbeat when it was last read
 * @is_silent: the runtime has not answered since @heartbeat was seen
 * @silent_since: the APMU's timer at that time
 * @waiters: the &struct apmu_pe_waiter that are being polled
 * @watchdog: checks the PE while it runs
 * @mailbox: polls for @waiters
 * @wake_readers: wakes @readers, which a hard interrupt may not on PREEMPT_RT
 * @readers: who waits for any policy's records
 * @trouble: the caller's work, queued when a policy was evicted or the PE died
 */
struct apmu_pe {
	struct apmu *apmu;
	void __iomem *ispm;
	void __iomem *dspm;
	u32 *runtime;
	u32 runtime_size;
	u32 origin;
	u32 sandbox_entry;
	unsigned int reservations;
	struct apmu_claim commands;
	unsigned int nr_untrusted;

	raw_spinlock_t lock;
	enum apmu_pe_state state;
	u32 command;
	u32 evictions;
	u32 heartbeat;
	bool is_silent;
	u32 silent_since;
	struct list_head waiters;

	struct apmu_chore watchdog;
	struct apmu_chore mailbox;
	struct irq_work wake_readers;
	wait_queue_head_t readers;
	struct work_struct *trouble;
};

/**
 * struct apmu_pe_waiter - a word of the DSPM whose change wakes &apmu_pe.readers
 * @offset: where it is
 * @patience: the most cycles between two reads of it
 * @seen: its value when the wait began
 * @interval: the cycles until the next read
 * @node: in &apmu_pe.waiters; starts as an empty list
 */
struct apmu_pe_waiter {
	u32 offset;
	u32 patience;
	u32 seen;
	u32 interval;
	struct list_head node;
};

struct firmware;

int apmu_request_firmware(struct apmu *apmu, const struct firmware **file, const char *name,
			  char *why);
void apmu_explain_no_counters(struct apmu *apmu, const char *wanted_by, char *why);

/* This also finds out whether the PE is dead, if the firmware is there to try it. */
int apmu_pe_init(struct apmu_pe *pe, struct apmu *apmu, struct work_struct *trouble);
int apmu_pe_fetch_runtime(struct apmu_pe *pe, char *why);
/* Hold the runtime's counter. Calls nest. */
int apmu_pe_reserve(struct apmu_pe *pe, char *why);
void apmu_pe_unreserve(struct apmu_pe *pe);

/* Start the runtime with no policies. If it does not answer, the PE is dead: -ENODEV. */
int apmu_pe_start(struct apmu_pe *pe, char *why);
/* Undo a successful start. A dead PE stays dead. */
void apmu_pe_park(struct apmu_pe *pe);
/* Stop the PE for good and open the token buckets. From then on it counts as dead. */
void apmu_pe_shut_down(struct apmu_pe *pe);
/* While users' unverified policies run, the watchdog looks more often. */
void apmu_pe_count_untrusted(struct apmu_pe *pe, int change);

/*
 * Between these two, no hook is running and interrupts are off. Pausing waits
 * for the running hook to return or be evicted, or for the PE to be found dead.
 */
void apmu_pe_pause(struct apmu_pe *pe) __acquires(&pe->lock);
void apmu_pe_resume(struct apmu_pe *pe) __releases(&pe->lock);

/* DSPM accesses for within a pause. A dead PE is stopped or hung, so it counts as paused. */
u32 apmu_pe_get(struct apmu_pe *pe, u32 offset);
void apmu_pe_set(struct apmu_pe *pe, u32 offset, u32 value);
void apmu_pe_get_words(struct apmu_pe *pe, u32 offset, void *data, size_t size);
void apmu_pe_set_words(struct apmu_pe *pe, u32 offset, const void *data, size_t size);

/* Copies of whole words, for outside a pause. Hooks run during a read, and between chunks. */
void apmu_pe_read(struct apmu_pe *pe, u32 offset, void *data, size_t size);
void apmu_pe_write(struct apmu_pe *pe, u32 offset, const void *data, size_t size);
void apmu_pe_write_code(struct apmu_pe *pe, u32 offset, const void *code, size_t size);

/* Wake &apmu_pe.readers, once, when a word changes. Polling ends when nobody sleeps there. */
void apmu_pe_wait_start(struct apmu_pe *pe, struct apmu_pe_waiter *waiter, u32 offset,
			u32 patience);
void apmu_pe_wait_cancel(struct apmu_pe *pe, struct apmu_pe_waiter *waiter);

static inline enum apmu_pe_state apmu_pe_state(struct apmu_pe *pe)
{
	return READ_ONCE(pe->state);
}

/* Where the PE sees @offset of the DSPM. */
static inline u32 apmu_pe_address(struct apmu_pe *pe, u32 offset)
{
	return pe->apmu->dspm_res->start + offset;
}

#endif /* APMU_PE_H */
