// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting without traffic: loops that run from the L1 caches.
 *
 * They keep time by the APMU's timer, since reading the CPU's own clock traps to
 * the firmware. They read it seldom, as each read crosses the interconnect.
 */
#include <asm/csr.h>

#include "internal.h"

/* A pause, with the checks between two of them, takes fewer cycles than this. */
#define APMU_PAUSE_CYCLES	1600
#define APMU_TURNS_PER_PAUSE	200

/* How often a spin looks at the debt again. */
#define APMU_REVIEW_CYCLES	250000

/* A doorbell that has stood still for this long belongs to a dead PE. */
#define APMU_SILENCE_CYCLES	500000

/* While a policy holds a CPU, its doorbell stays between this many steps from a ring, and half. */
#define APMU_LIFE_STEPS		(2 * APMU_MOST_GRACE / APMU_DOORBELL_STEP_CYCLES)

/* Whatever policies ask for, a task that has spun for this long runs for a while. */
#define APMU_LONGEST_POLICY_NS	(50 * NSEC_PER_MSEC)

static void apmu_pause(void)
{
	for (int turn = 0; turn < APMU_TURNS_PER_PAUSE; turn++)
		barrier();
}

/* Returns false if &apmu_wait.must_end cut it short. */
static bool apmu_spin_until(struct apmu_wait *wait, u32 end)
{
	s32 left;

	while ((left = end - apmu_timer_now(wait->stall->apmu)) > 0) {
		for (left = min(left, APMU_LEAST_GRACE); left > 0; left -= APMU_PAUSE_CYCLES) {
			if (wait->must_end(wait))
				return false;
			apmu_pause();
		}
	}

	return true;
}

enum apmu_verdict apmu_spin_for_budget(struct apmu_wait *wait, struct apmu_standing *standing,
				       u32 unreviewed)
{
	struct apmu_account *account = wait->account;
	unsigned int refills = READ_ONCE(account->refills);
	struct apmu *apmu = wait->stall->apmu;
	s32 first_debt = standing->debt;
	enum apmu_verdict verdict;
	u32 now, end;

	apmu_wait_begin(wait);
	now = wait->began_at;
	end = now + apmu_spin_time(standing);
	for (;;) {
		if (!apmu_spin_until(wait, now + min_t(u32, end - now, APMU_REVIEW_CYCLES)))
			return APMU_SPIN;
		/* Otherwise the first task to go on could take every refill. */
		if ((!wait->has_turn && READ_ONCE(account->refills) != refills) ||
		    !apmu_account_read(account, standing))
			return APMU_RUN;

		now = apmu_timer_now(apmu);
		verdict = apmu_review_spin(standing, first_debt, now - wait->began_at);
		if (verdict == APMU_SLEEP && now - wait->began_at >= unreviewed)
			return APMU_SLEEP;
		if (verdict != APMU_RUN) {
			end = now + apmu_spin_time(standing);
		} else if (wait->has_turn && !wait->has_turn(wait) &&
			   now - wait->began_at < unreviewed) {
			end = now + APMU_REVIEW_CYCLES;
		} else if ((s32)(end - now) <= 0) {
			WRITE_ONCE(account->refills, refills + 1);
			return APMU_RUN;
		}
	}
}

/* The doorbell of the CPU that this runs on, or 0 if no user's policy can be holding it. */
static u32 apmu_read_policy_hold(struct apmu_stall *stall)
{
	struct apmu_stall_cpu *cpu;
	u32 value, steps_left;

	guard(irqsave)();
	cpu = this_cpu_ptr(stall->cpus);
	if (!READ_ONCE(cpu->user_policies) || !cpu->has_doorbell)
		return 0;

	/*
	 * The steps go on as a sign of life, and are wound back before they ring. They stay few,
	 * because they run out in place of the answer that ends the wait if that is overwritten.
	 */
	value = apmu_counter_read(&cpu->doorbell);
	steps_left = apmu_doorbell_steps_left(value);
	if (value & APMU_DOORBELL_HOLD &&
	    (!cpu->muted || steps_left > APMU_LIFE_STEPS || steps_left < APMU_LIFE_STEPS / 2))
		apmu_doorbell_mute_for(cpu, APMU_LIFE_STEPS * APMU_DOORBELL_STEP_CYCLES);

	return value;
}

bool apmu_spin_for_policy(struct apmu_wait *wait, u32 held)
{
	u32 heard, last = 0, value = apmu_read_policy_hold(wait->stall);
	struct apmu *apmu = wait->stall->apmu;
	u32 longest;

	if (!(value & APMU_DOORBELL_HOLD))
		return false;

	longest = apmu_ns_to_cycles(apmu, APMU_LONGEST_POLICY_NS);
	apmu_wait_begin(wait);
	for (heard = wait->began_at; value & APMU_DOORBELL_HOLD && !wait->must_end(wait);
	     last = value, value = apmu_read_policy_hold(wait->stall)) {
		u32 now = apmu_timer_now(apmu);

		if (value != last)
			heard = now;
		if (now - heard > APMU_SILENCE_CYCLES)
			wait->end = APMU_STALL_ABANDONED;
		else if (held + (now - wait->began_at) > longest)
			wait->end = APMU_STALL_RESPITE;
		if (wait->end != APMU_STALL_RELEASED)
			break;
		apmu_pause();
	}

	return true;
}

void apmu_note_silence(struct apmu_stall *stall, const struct apmu_quiet *quiet)
{
	s32 time = apmu_timer_now(stall->apmu) - quiet->from;

	if (this_cpu_xchg(stall->cpus->silenced, quiet->from) != quiet->from &&
	    time > READ_ONCE(stall->silence_time))
		WRITE_ONCE(stall->silence_time, time);
}

/* Ordinary tasks that are hushed too, and ordinary kernel threads, wait for the CPU. */
static bool apmu_hush_must_give_way(struct apmu_stall_cpu *cpu, const struct apmu_quiet *quiet)
{
	return apmu_cpu_is_needed(cpu, quiet) ||
	       (need_resched() && (READ_ONCE(cpu->has_real_time) || apmu_is_real_time(current)));
}

/*
 * Ticks would be most of what a job loses, so the timer interrupt is masked. Preemption is off,
 * so no other task can run that way. Linux 6.1 unmasks the timer whenever it programs it.
 */
bool apmu_spin_for_hush(struct apmu_wait *wait, const struct apmu_quiet *quiet)
{
	struct apmu_quiet latest = *quiet;
	struct apmu_stall_cpu *cpu;
	unsigned long timer;

	guard(preempt)();
	cpu = this_cpu_ptr(wait->stall->cpus);
	if (apmu_cpu_is_reserved(cpu, quiet))
		return false;

	timer = csr_read_clear(CSR_IE, IE_TIE) & IE_TIE;
	apmu_wait_begin(wait);
	apmu_note_silence(wait->stall, quiet);
	WRITE_ONCE(cpu->is_silent, true);
	while (!apmu_hush_must_give_way(cpu, &latest)) {
		if (!apmu_must_hush(wait->account, &latest)) {
			WRITE_ONCE(cpu->has_real_time, false);
			break;
		}
		timer |= csr_read_clear(CSR_IE, IE_TIE) & IE_TIE;
		apmu_pause();
	}
	WRITE_ONCE(cpu->is_silent, false);
	csr_set(CSR_IE, timer);

	return true;
}
