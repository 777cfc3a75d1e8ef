/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processing element: its scratchpads, its runtime, and the watchdog over it.
 * Callers serialise the functions that sleep. Offsets count from a scratchpad's start.
 */
#ifndef APMU_PE_H
#define APMU_PE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "counter/counter.h"
#include "fw/runtime.h"

#define APMU_PE_FIRMWARE	"apmu/runtime.bin"

/* A hook that takes longer may be taken for a runaway. */
#define APMU_PE_HOOK_LIMIT_US	1000

/* The most that is copied in one pause, or with interrupts off. */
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
 * @reservations: how many users need @doorbell and @interrupt
 * @doorbell: the counter that the host rings
 * @interrupt: the counter that the runtime raises
 * @lock: held for every access to a scratchpad and throughout a pause; guards
 *        the members from @state to @strikes
 * @state: parked, running or dead
 * @command: the doorbell's value
 * @evictions: as last seen
 * @heartbeat: as last seen
 * @strikes: the watchdog's checks in a row that saw no new heartbeat
 * @suspects: how many running policies need the watchdog at its full rate
 * @watchdog: runs on the housekeeping CPU while the PE does
 * @wake_readers: wakes @readers, which a hard interrupt may not on PREEMPT_RT
 * @readers: who waits for any policy's records
 * @trouble: the caller's, queued when a policy was evicted or the PE died
 */
struct apmu_pe {
	struct apmu *apmu;
	void __iomem *ispm;
	void __iomem *dspm;
	u32 *runtime;
	u32 runtime_size;
	u32 origin;
	unsigned int reservations;
	struct apmu_claim doorbell;
	struct apmu_claim interrupt;

	raw_spinlock_t lock;
	enum apmu_pe_state state;
	u32 command;
	u32 evictions;
	u32 heartbeat;
	unsigned int strikes;

	unsigned int suspects;
	struct hrtimer watchdog;
	struct irq_work wake_readers;
	wait_queue_head_t readers;
	struct work_struct *trouble;
};

struct firmware;

int apmu_request_firmware(struct apmu *apmu, const struct firmware **file, const char *name,
			  char *why);
void apmu_explain_no_counters(struct apmu *apmu, const char *wanted_by, char *why);

int apmu_pe_init(struct apmu_pe *pe, struct apmu *apmu, struct work_struct *trouble);
int apmu_pe_fetch_runtime(struct apmu_pe *pe, char *why);
int apmu_pe_reserve(struct apmu_pe *pe, char *why);
void apmu_pe_unreserve(struct apmu_pe *pe);

/* Start the runtime with no policies. If it does not answer, the PE is dead. */
int apmu_pe_start(struct apmu_pe *pe, char *why);
/* Undo a successful start. A dead PE stays dead. */
void apmu_pe_park(struct apmu_pe *pe);
void apmu_pe_follow_housekeeping(struct apmu_pe *pe);
void apmu_pe_add_suspects(struct apmu_pe *pe, int change);

/*
 * Between these two, no hook is running and interrupts are off. Pausing waits
 * for the running hook to return or be evicted, or for the PE to be found dead.
 */
void apmu_pe_pause(struct apmu_pe *pe) __acquires(&pe->lock);
void apmu_pe_resume(struct apmu_pe *pe) __releases(&pe->lock);

/* DSPM accesses for within a pause. A dead PE is stalled or hung, so it counts as paused. */
u32 apmu_pe_get(struct apmu_pe *pe, u32 offset);
void apmu_pe_set(struct apmu_pe *pe, u32 offset, u32 value);
void apmu_pe_get_words(struct apmu_pe *pe, u32 offset, void *data, size_t size);
void apmu_pe_set_words(struct apmu_pe *pe, u32 offset, const void *data, size_t size);

/* Copies of whole words, for outside a pause. Hooks run during a read, and between chunks. */
void apmu_pe_read(struct apmu_pe *pe, u32 offset, void *data, size_t size);
void apmu_pe_write(struct apmu_pe *pe, u32 offset, const void *data, size_t size);
void apmu_pe_write_code(struct apmu_pe *pe, u32 offset, const void *code, size_t size);

/* Have &apmu_pe.readers woken, once, by the next record of the policy in @slot. */
void apmu_pe_want_record(struct apmu_pe *pe, unsigned int slot);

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
