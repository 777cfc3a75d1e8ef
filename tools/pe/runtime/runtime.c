// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PE's resident runtime: it calls the policies' hooks and answers the host.
 *
 * All that it knows is in the control block, so it can be restarted at any time,
 * and a hook may leave any register changed. It has no stack, and keeps nothing
 * in ra. It never stores to a register of the APMU, which can hang revision a (E13).
 */
#include "fw/doorbell.h"
#include "pe.h"

#define NOT_SOON	(1U << 30)

_Static_assert(offsetof(struct apmu_rt_control, running) == APMU_RT_CONTROL_RUNNING &&
	       offsetof(struct apmu_rt_slot, registers) == APMU_RT_SLOT_REGISTERS &&
	       offsetof(struct apmu_rt_slot, sandbox) == APMU_RT_SLOT_SANDBOX &&
	       offsetof(struct apmu_rt_slot, entries) == APMU_RT_SLOT_ENTRIES &&
	       offsetof(struct apmu_rt_slot, limits) == APMU_RT_SLOT_LIMITS,
	       "entry.S has the wrong offsets");

/* The runtime's only lasting variables. It loads them afresh after each hook. */
register struct apmu_rt_control *control __asm__("s0");
register struct apmu_rt_slot *slot __asm__("s1");

#define for_each_slot()	for (slot = (void *)control->first; slot; slot = (void *)slot->next)

/* sandbox_entry in entry.S says which registers it expects. */
static inline void jump_to_hook(uint32_t name, uint32_t pc, uint32_t pending)
{
	register uint32_t a1 __asm__("a1") = pending;
	register uint32_t a4 __asm__("a4") = name;
	register uint32_t a5 __asm__("a5") = pc;

	__asm__ __volatile__("lw a0, %[state](s1)\n"
			     "lw sp, %[stack](s1)\n"
			     "lw tp, %[context](s1)\n"
			     "sw a4, %[running](s0)\n"
			     "csrr a3, mcycle\n"
			     "sw a3, %[heartbeat](s0)\n"
			     "sw a3, %[time](tp)\n"
			     "jalr a5"
			     : "+r"(control), "+r"(slot), "+r"(a1), "+r"(a4), "+r"(a5)
			     : [state] "i"(offsetof(struct apmu_rt_slot, state)),
			       [stack] "i"(offsetof(struct apmu_rt_slot, stack)),
			       [context] "i"(offsetof(struct apmu_rt_slot, context)),
			       [running] "i"(offsetof(struct apmu_rt_control, running)),
			       [heartbeat] "i"(offsetof(struct apmu_rt_control, heartbeat)),
			       [time] "i"(offsetof(struct apmu_context, time))
			     : "a0", "a2", "a3", "a6", "a7", "t0", "t1", "t2", "t3", "t4", "t5",
			       "t6", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10",
			       "s11", "memory");
}

/*
 * A hook that returns too late is evicted like one that never returns. So whether
 * it survives does not depend on when the watchdog looks.
 */
static inline void evict_if_overdue(uint32_t cycles)
{
	if (rarely(cycles > control->hook_limit))
		__builtin_trap();
}

/* Returns the cycles that the hook took. */
static inline uint32_t call_hook(uint32_t name, uint32_t pc, uint32_t pending)
{
	uint32_t now, throttle;

	jump_to_hook(name, pc, pending);
	now = apmu_cycles();
	control = find_control();
	slot = (void *)APMU_RT_HOOK_SLOT(control->running);

	__asm__ __volatile__("lw %0, %1(tp)" : "=r"(throttle)
			     : "i"(offsetof(struct apmu_context, throttle)));
	if (rarely(throttle != slot->throttle)) {
		slot->throttle = throttle;
		control->throttle_due = now;
	}
	return now - control->heartbeat;
}

static inline void run_hook(enum apmu_hook hook, uint32_t pending)
{
	uint32_t cycles = call_hook(APMU_RT_HOOK((uint32_t)slot, hook), slot->hooks[hook], pending);
	struct apmu_rt_result *result = &slot->result;

	if (rarely(cycles > result->worst)) {
		evict_if_overdue(cycles);
		result->worst = cycles;
	}
	control->running = 0;
	add_to_total(&result->runs, 1);
	add_to_total(&result->cycles, cycles);
}

static inline void run_if_due(void)
{
	uint32_t due = slot->due, late = apmu_cycles() - due, period;

	if ((int32_t)late < 0)
		return;

	period = slot->period;
	if (rarely(late >= period)) {
		if (!period)
			return;
		slot->result.late++;
		due += late;
	}
	slot->due = due + period;
	run_hook(APMU_HOOK_PERIOD, 0);
}

static inline void ring_doorbells(void)
{
	const uint32_t *doorbell = control->doorbells;
	uint32_t held = 0, cpus;

	for_each_slot()
		held |= slot->throttle & slot->throttle_cpus;
	cpus = held | control->held;
	control->held = held;
	control->throttle_due = apmu_cycles() + (held ? APMU_DOORBELL_STEP_CYCLES : NOT_SOON);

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
static inline bool any_pending(void)
{
	const uint32_t *watch = control->watch;
	uint32_t address = *watch;
	int32_t counts = 0;

	do {
		counts |= *(volatile int32_t *)address;
		address = *++watch;
	} while (rarely(address));

	return counts < 0;
}

/* Runs hooks until the host writes the command counter. */
static inline void run_policies(void)
{
	for (;;) {
		for_each_slot()
			run_if_due();
		if (rarely((int32_t)(apmu_cycles() - control->throttle_due) >= 0))
			ring_doorbells();
		if (!rarely(any_pending()) && control->polling)
			continue;

		do {
			control->pending = wait_for_pending(control->wake);
			for_each_slot()
				if (!rarely(!(slot->wake & control->pending)))
					run_hook(APMU_HOOK_ACTIVITY, control->pending);
			if (rarely(control->pending >> control->command & 1))
				return;
		} while (!control->polling);
	}
}

static inline void answer_host(void)
{
	uint32_t command = apmu_counter_read(control->command), now = apmu_cycles();
	uint32_t mask = 1U << control->command, call;

	control->heartbeat = now;
	control->throttle_due = now;
	if (command & APMU_RT_RUN)
		return;

	control->time = full_time(now);
	barrier();
	control->ack = command;
	wait_for_overflow(mask);

	call = control->call;
	control->call = 0;
	if (call) {
		slot = (void *)APMU_RT_HOOK_SLOT(call);
		evict_if_overdue(call_hook(call, ((struct apmu_rt_slot *)call)->hooks[0], 0));
		control->running = 0;
	}
}

/* A start in the middle of a hook means that it trapped, or that the host gave up on it. */
static inline void evict_running(void)
{
	slot = (void *)APMU_RT_HOOK_SLOT(control->running);
	if (slot) {
		slot->result.fault = control->running;
		slot->result.mcause = csr_read("mcause");
		slot->result.mepc = csr_read("mepc");
		slot->wake = 0;
		slot->period = 0;
		slot->throttle = 0;
		control->evictions++;
		barrier();
		control->running = 0;
	}
	__asm__ __volatile__("csrw mcause, zero" : : : "memory");
}

/*
 * Calls cost the PE dearly, so this is one function. After an eviction it answers
 * the host before it calls any hook, on which the watchdog relies.
 */
__attribute__((__flatten__, __noreturn__))
void runtime_main(uint32_t origin, uint32_t sandbox_entry)
{
	control = find_control();
	__asm__ __volatile__("csrw mcountinhibit, zero");
	control->origin = origin;
	control->sandbox_entry = sandbox_entry;
	evict_running();

	for (;;) {
		answer_host();
		run_policies();
	}
}
