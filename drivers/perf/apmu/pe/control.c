// SPDX-License-Identifier: GPL-2.0-only
/* Commands to the PE: pausing, stalling and restarting it, and writing while it is paused. */
#include <linux/delay.h>
#include <linux/sched.h>

#include "compat.h"
#include "internal.h"

/* A hundred times what all policies together may take. */
#define PAUSE_ATTEMPTS		10000
/* A stall is never acknowledged, and takes effect after at most a divide (E9). */
#define STALL_CYCLES		100

/* The pending bit is always set, as a write without it could erase a wake-up (E15). */
void apmu_pe_send(struct apmu_pe *pe, u32 command)
{
	lockdep_assert_held(&pe->lock);
	pe->command = command;
	apmu_doorbell_write(&pe->commands, APMU_COUNT_PENDING | command);
}

/*
 * Wait briefly for the word at @offset to equal @value, or to differ from it. The
 * APMU's own timer measures the wait, which is right at any clock and needs no trap.
 */
bool apmu_pe_await(struct apmu_pe *pe, u32 offset, u32 value, bool equal)
{
	u32 start = apmu_timer_now(pe->apmu);
	bool is_last;

	do {
		is_last = apmu_timer_now(pe->apmu) - start > APMU_PE_ANSWER_CYCLES;
		if ((apmu_pe_get(pe, offset) == value) == equal)
			return true;
	} while (!is_last);

	return false;
}

static void apmu_pe_ask_to_pause(struct apmu_pe *pe)
{
	apmu_pe_send(pe, (pe->command + 1) & APMU_RT_SEQUENCE);
}

static bool apmu_pe_await_pause(struct apmu_pe *pe)
{
	if (!apmu_pe_await(pe, APMU_CONTROL(ack), pe->command, true))
		return false;

	/* The wait is the PE's next instruction. One more access lets it finish fetching. */
	apmu_counter_read(&pe->commands);
	/* Nothing else would open them during the pause, and this CPU's may be closed. */
	apmu_token_buckets_open(pe->apmu);
	return true;
}

/* If this fails, the request stands until the caller sends APMU_RT_RUN. */
bool apmu_pe_try_pause(struct apmu_pe *pe)
{
	apmu_pe_ask_to_pause(pe);
	return apmu_pe_await_pause(pe);
}

/* A waiting PE does not see the stall (E9), so its wait is ended too. */
void apmu_pe_stall(struct apmu_pe *pe)
{
	writel(APMU_STATUS_STALL, pe->apmu->regs + APMU_STATUS);
	apmu_pe_send(pe, pe->command | APMU_RT_RUN);
	apmu_counter_read(&pe->commands);
	ndelay(apmu_cycles_to_ns(pe->apmu, STALL_CYCLES));
}

/* Start the runtime from its beginning, with a pause waiting. Returns whether it answered. */
bool apmu_pe_boot_paused(struct apmu_pe *pe)
{
	struct apmu *apmu = pe->apmu;

	apmu_pe_stall(pe);
	apmu_pe_ask_to_pause(pe);
	writel(apmu->ispm_res->start, apmu->regs + APMU_BOOT);
	writel(0, apmu->regs + APMU_STATUS);
	return apmu_pe_await_pause(pe);
}

void apmu_pe_declare_dead(struct apmu_pe *pe)
{
	apmu_pe_stall(pe);
	/* Here, since with its bucket closed a CPU may never get as far as a work item. */
	apmu_token_buckets_open(pe->apmu);
	if (pe->state == APMU_PE_RUNNING)
		queue_work(system_dfl_wq, pe->trouble);
	WRITE_ONCE(pe->state, APMU_PE_DEAD);
}

/* Call this when a pause has gone unanswered, while it is still being asked for. */
void apmu_pe_note_silence(struct apmu_pe *pe)
{
	u32 before = apmu_timer_now(pe->apmu);
	u32 heartbeat = apmu_pe_get(pe, APMU_CONTROL(heartbeat));

	if (!pe->is_silent || heartbeat != pe->heartbeat) {
		pe->is_silent = true;
		pe->heartbeat = heartbeat;
		pe->silent_since = apmu_timer_now(pe->apmu);
	} else if (before - pe->silent_since >= APMU_PE_SILENCE_CYCLES) {
		pe->is_silent = false;
		if (!apmu_pe_boot_paused(pe))
			apmu_pe_declare_dead(pe);
	}
}

void apmu_pe_pause(struct apmu_pe *pe)
	__acquires(&pe->lock)
{
	unsigned int attempts = 0;

	might_sleep();
	raw_spin_lock_irq(&pe->lock);
	while (pe->state == APMU_PE_RUNNING && !apmu_pe_try_pause(pe)) {
		if (++attempts == PAUSE_ATTEMPTS)
			apmu_pe_declare_dead(pe);
		else
			apmu_pe_note_silence(pe);

		/* The PE must not be kept waiting while this task is preempted. */
		apmu_pe_resume(pe);
		cond_resched();
		raw_spin_lock_irq(&pe->lock);
	}
}

void apmu_pe_resume(struct apmu_pe *pe)
	__releases(&pe->lock)
{
	if (pe->state == APMU_PE_RUNNING)
		apmu_pe_send(pe, pe->command | APMU_RT_RUN);
	raw_spin_unlock_irq(&pe->lock);
}

static void apmu_pe_write_chunks(struct apmu_pe *pe, void __iomem *to, const void *data,
				 size_t size)
{
	for (size_t done = 0; done < size; done += APMU_PE_CHUNK) {
		apmu_pe_pause(pe);
		__iowrite32_copy(to + done, data + done,
				 min_t(size_t, size - done, APMU_PE_CHUNK) / sizeof(u32));
		apmu_pe_resume(pe);
	}
}

void apmu_pe_write(struct apmu_pe *pe, u32 offset, const void *data, size_t size)
{
	apmu_pe_write_chunks(pe, pe->dspm + offset, data, size);
}

void apmu_pe_write_code(struct apmu_pe *pe, u32 offset, const void *code, size_t size)
{
	apmu_pe_write_chunks(pe, pe->ispm + offset, code, size);
}
