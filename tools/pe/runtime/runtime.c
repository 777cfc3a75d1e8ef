// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PE's resident runtime: it calls the policies' hooks and answers the host.
 *
 * All that it knows is in the control block, so it can be restarted at any
 * time. It never stores to a register of the APMU (E13).
 */
#include <apmu/policy.h>

#include "fw/doorbell.h"
#include "fw/runtime.h"

#define COUNT_OVERFLOW		0x40000000

#define csr_read(name) ({						\
	uint32_t value_;						\
	__asm__ __volatile__("csrr %0, " name : "=r"(value_));		\
	value_;								\
})

#define for_each_slot(control)						\
	for (struct apmu_rt_slot *slot = (void *)(control)->first; slot; slot = (void *)slot->next)

/* The host may read or, in a pause, write the DSPM: keep accesses on their side of this. */
static inline void barrier(void)
{
	__asm__ __volatile__("" : : : "memory");
}

static inline uint32_t wait_for_pending(uint32_t counters)
{
	uint32_t pending;

	__asm__ __volatile__(".insn r 0x07, 2, 0, %0, %1, x0"
			     : "=r"(pending) : "r"(counters) : "memory");
	return pending;
}

static inline void wait_for_overflow(uint32_t counters)
{
	__asm__ __volatile__(".insn r 0x07, 2, 1, x0, %0, x0" : : "r"(counters) : "memory");
}

/* Extend a reading of mcycle from the recent past to 64 bits. */
static uint64_t full_time(uint32_t then)
{
	uint32_t high, low;

	do {
		high = csr_read("mcycleh");
		low = apmu_cycles();
	} while (high != csr_read("mcycleh"));

	return (uint64_t)(high - (low < then)) << 32 | then;
}

__attribute__((__flatten__)) void service_emit(uint32_t size)
{
	struct apmu_rt_control *control = (void *)csr_read("mscratch");
	struct apmu_rt_slot *slot = (void *)apmu_context() - offsetof(struct apmu_rt_slot, context);
	struct apmu_rt_record *record = (struct apmu_rt_record *)slot->context.record - 1;
	struct apmu_rt_ring *ring = (void *)slot->ring;
	uint32_t next = (uint32_t)record + slot->stride;

	record->size = size;
	record->time = full_time(slot->context.time);
	if (next == slot->ring_end)
		next = (uint32_t)(ring + 1);
	slot->context.record = next + sizeof(*record);
	barrier();
	ring->head++;
	barrier();

	if (apmu_counter_read(control->doorbell) & slot->reader)
		apmu_counter_write(control->interrupt, COUNT_OVERFLOW);
}

/* Returns the cycles that the hook took. */
static inline uint32_t call_hook(struct apmu_rt_control *control, struct apmu_rt_slot *slot,
				 enum apmu_hook hook, uint32_t pending)
{
	void (*function)(uint32_t state, uint32_t pending) = (void *)slot->hooks[hook];
	uint32_t state = slot->state;
	uint32_t start, cycles;

	__asm__ __volatile__("addi tp, %0, %1"
			     : : "r"(slot), "i"(offsetof(struct apmu_rt_slot, context)));
	control->running = (uint32_t)slot + hook;
	barrier();
	start = apmu_cycles();
	control->heartbeat = start;
	slot->context.time = start;
	function(state, pending);
	cycles = apmu_cycles() - start;
	control->running = 0;
	return cycles;
}

static inline void run_hook(struct apmu_rt_control *control, struct apmu_rt_slot *slot,
			    enum apmu_hook hook, uint32_t pending)
{
	uint32_t cycles = call_hook(control, slot, hook, pending);

	slot->result.runs++;
	slot->result.cycles += cycles;
	if (__builtin_expect(cycles > slot->result.worst, 0))
		slot->result.worst = cycles;
}

static inline void run_if_due(struct apmu_rt_control *control, struct apmu_rt_slot *slot)
{
	uint32_t period = slot->context.period;
	uint32_t late = apmu_cycles() - slot->due;

	if ((int32_t)late < 0 || !period)
		return;

	if (late >= period) {
		slot->result.late++;
		slot->due += late;
	}
	slot->due += period;
	run_hook(control, slot, APMU_HOOK_PERIOD, 0);
}

static inline void throttle(struct apmu_rt_control *control, uint32_t held)
{
	const uint32_t *doorbell = control->throttle_doorbell;
	uint32_t cpus = held | control->held;
	uint32_t now = apmu_cycles();

	if (!cpus || (held == control->held && (int32_t)(now - control->throttle_due) < 0))
		return;

	control->throttle_due = now + APMU_DOORBELL_STEP_CYCLES;
	control->held = held;
	for (; cpus; cpus >>= 1, held >>= 1, doorbell++) {
		uint32_t value, next;

		if (!(cpus & 1))
			continue;

		value = apmu_counter_read(*doorbell);
		next = held & 1 ? apmu_doorbell_step(value) : 0;
		/* Writing back the same value could undo the CPU's answer. */
		if (next != value)
			apmu_counter_write(*doorbell, next);
	}
}

/* No counter instruction shows the pending bit without waiting for it, but a load does. */
static inline bool any_pending(const struct apmu_rt_control *control)
{
	const uint32_t *watch = control->watch;
	int32_t counts = 0;

	do
		counts |= *(int32_t *)*watch++;
	while (*watch);
	barrier();

	return counts < 0;
}

/* Returns whether it paused, in which case the host may have changed anything. */
static inline bool answer_host(struct apmu_rt_control *control, uint32_t doorbell_mask)
{
	uint32_t command = apmu_counter_read(control->doorbell);
	uint32_t now = apmu_cycles();
	struct apmu_rt_slot *slot;
	enum apmu_hook hook;

	control->heartbeat = now;
	if (__builtin_expect(command & APMU_RT_RUN, APMU_RT_RUN))
		return false;

	control->time = full_time(now);
	barrier();
	control->ack = command;
	wait_for_overflow(doorbell_mask);

	slot = (void *)(control->call & ~APMU_RT_HOOK_MASK);
	hook = control->call & APMU_RT_HOOK_MASK;
	control->call = 0;
	if (slot)
		call_hook(control, slot, hook, 0);
	return true;
}

/* A start in the middle of a hook means that it trapped, or that the host gave up on it. */
static inline void evict_running(struct apmu_rt_control *control)
{
	struct apmu_rt_slot *slot = (void *)(control->running & ~APMU_RT_HOOK_MASK);

	if (slot) {
		slot->result.fault = (control->running & APMU_RT_HOOK_MASK) + 1;
		slot->result.mcause = csr_read("mcause");
		slot->result.mepc = csr_read("mepc");
		slot->wake = 0;
		slot->context.period = 0;
		slot->context.throttle = 0;
		control->running = 0;
		control->evictions++;
		barrier();
		apmu_counter_write(control->interrupt, COUNT_OVERFLOW);
	}
	__asm__ __volatile__("csrw mcause, zero");
}

/* Calls cost the PE dearly, so this is one function. */
__attribute__((__flatten__)) void runtime_main(struct apmu_rt_control *control, uint32_t origin)
{
	uint32_t doorbell_mask = 1U << control->doorbell;

	__asm__ __volatile__("csrw mcountinhibit, zero");
	control->origin = origin;
	evict_running(control);

	for (;;) {
		uint32_t held = 0, pending;

		for_each_slot(control) {
			run_if_due(control, slot);
			held |= slot->context.throttle & slot->context.throttle_cpus;
		}
		throttle(control, held);
		if (control->polling && !any_pending(control))
			continue;

		do {
			pending = wait_for_pending(control->wake);
			for_each_slot(control)
				if (slot->wake & pending)
					run_hook(control, slot, APMU_HOOK_ACTIVITY, pending);
			if (pending & doorbell_mask && answer_host(control, doorbell_mask))
				break;
		} while (!control->polling);
	}
}
