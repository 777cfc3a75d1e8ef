// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting without traffic: loops that run from the L1 caches.
 *
 * They keep time by the APMU's timer, since reading the CPU's own clock traps to
 * the firmware. They read it seldom, as each read crosses the interconnect.
 */
#include "internal.h"
#include "trace.h"

/* A turn of the empty loop takes fewer cycles than this. */
#define APMU_TURN_CYCLES	8
#define APMU_TURNS_PER_CHECK	200
/* A check of &apmu_wait.must_end with its turns takes fewer cycles than this. */
#define APMU_CHECK_CYCLES	(APMU_TURNS_PER_CHECK * APMU_TURN_CYCLES)

/* A doorbell that has stood still for this long belongs to a dead PE. */
#define APMU_SILENCE_CYCLES	500000

void apmu_wait_begin(struct apmu_wait *wait)
{
	if (!wait->begun)
		trace_apmu_throttle_begin(wait->ip);
	wait->begun = true;
}

void apmu_wait_end(struct apmu_wait *wait)
{
	struct apmu_account *account = wait->account;

	if (!wait->begun)
		return;

	trace_apmu_throttle_end(wait->ns, wait->end, account - wait->stall->accounts);
	guard(raw_spinlock_irqsave)(&account->lock);
	account->stalls++;
	account->stalled_ns += wait->ns;
}

/* Pass some time, but less than @cycles if that is more than one check takes. */
static bool apmu_spin_blind(struct apmu_wait *wait, u32 cycles)
{
	for (u32 checks = max(cycles / APMU_CHECK_CYCLES, 1U); checks; checks--) {
		if (wait->must_end(wait))
			return false;
		for (int turn = 0; turn < APMU_TURNS_PER_CHECK; turn++)
			barrier();
	}

	return true;
}

bool apmu_spin_for(struct apmu_wait *wait, u32 cycles)
{
	struct apmu *apmu = wait->stall->apmu;
	u32 start = apmu_timer_now(apmu), passed = 0;
	bool whole = true;

	apmu_wait_begin(wait);
	while (whole && passed < cycles) {
		whole = apmu_spin_blind(wait, cycles - passed);
		passed = apmu_timer_now(apmu) - start;
	}
	wait->ns += apmu_cycles_to_ns(apmu, passed);

	return whole;
}

/* The doorbell of the CPU that this runs on, or 0 if no user's policy can be holding it. */
static u32 apmu_read_policy_hold(struct apmu_stall *stall)
{
	struct apmu_stall_cpu *cpu;
	u32 value;

	guard(irqsave)();
	cpu = this_cpu_ptr(stall->cpus);
	if (!READ_ONCE(cpu->user_policies) || !cpu->has_doorbell)
		return 0;

	/* The steps go on as a sign of life, but never get as far as a ring. */
	value = apmu_counter_read(&cpu->doorbell);
	if (value & APMU_DOORBELL_HOLD && (value & APMU_DOORBELL_RING || !cpu->muted ||
					   !(value & APMU_DOORBELL_STEPS))) {
		apmu_ring_again_in(cpu, APMU_DOORBELL_MOST_STEPS);
		cpu->muted = true;
	}

	return value;
}

bool apmu_spin_while_held(struct apmu_wait *wait)
{
	u32 start, heard, now, last = 0, value = apmu_read_policy_hold(wait->stall);
	struct apmu *apmu = wait->stall->apmu;
	bool whole = true;

	if (!(value & APMU_DOORBELL_HOLD))
		return true;

	apmu_wait_begin(wait);
	start = apmu_timer_now(apmu);
	for (now = start, heard = start; whole && value & APMU_DOORBELL_HOLD;
	     now = apmu_timer_now(apmu)) {
		if (value != last)
			heard = now;
		if (now - heard > APMU_SILENCE_CYCLES) {
			wait->end = APMU_STALL_ABANDONED;
			break;
		}
		if (wait->ns + apmu_cycles_to_ns(apmu, now - start) >
		    APMU_LONGEST_SPIN_US * NSEC_PER_USEC) {
			wait->end = APMU_STALL_RESPITE;
			break;
		}

		whole = apmu_spin_blind(wait, APMU_DOORBELL_STEP_CYCLES);
		last = value;
		value = apmu_read_policy_hold(wait->stall);
	}
	wait->ns += apmu_cycles_to_ns(apmu, now - start);

	return whole;
}
