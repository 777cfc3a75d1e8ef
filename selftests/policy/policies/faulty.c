// SPDX-License-Identifier: GPL-2.0-only
/* Goes wrong in the way, and in the hook, that its parameters say. */
#define APMU_UNVERIFIED
#include <apmu/policy.h>

#include "test_policies.h"

#define DRAM	0x80000000

struct faulty {
	uint32_t fault;
	uint32_t hook;
	uint32_t busy;
	uint32_t failed_at;
};

/* Ruin the ring's head, and emit more than fits in a record. */
static void scribble(void)
{
	uint32_t *record = apmu_record();

	apmu_emit(apmu_cycles());
	record[-5] ^= apmu_cycles();
	record[-6] ^= apmu_cycles();
}

static __attribute__((__noinline__)) void run(struct faulty *state, enum apmu_hook hook)
{
	if (hook != state->hook)
		return;

	while (apmu_cycles() - apmu_time() < state->busy)
		;

	state->failed_at = apmu_time();
	if (state->fault == FAULT_TRAP)
		apmu_abort();
	if (state->fault == FAULT_SCRIBBLE)
		scribble();
	if (state->fault == FAULT_HANG)
		__asm__ __volatile__("sw zero, 0(%0)" : : "r"(DRAM) : "memory");
	if (state->fault == FAULT_RUNAWAY)
		for (;;)
			__asm__ __volatile__("" : : : "memory");
}

#define HOOK(name) \
	static void on_##name(struct faulty *state) { run(state, APMU_HOOK_##name); }

HOOK(START)
HOOK(STOP)
HOOK(PERIOD)
HOOK(ACTIVITY)
HOOK(UPDATE)

APMU_STATE(struct faulty, .hook = APMU_HOOK_PERIOD);
APMU_PARAM(struct faulty, fault, FAULT_NONE, FAULT_SCRIBBLE);
APMU_PARAM(struct faulty, hook, 0, APMU_NR_HOOKS - 1);
APMU_PARAM(struct faulty, busy, 0, UINT32_MAX);
APMU_SHOW(struct faulty, failed_at);

APMU_POLICY(.name = "faulty", .period = 25000, .max_events = 1, .record_size = 4, .ring_records = 1,
	    APMU_ON(START, on_START), APMU_ON(STOP, on_STOP), APMU_ON(PERIOD, on_PERIOD),
	    APMU_ON(ACTIVITY, on_ACTIVITY), APMU_ON(UPDATE, on_UPDATE));
