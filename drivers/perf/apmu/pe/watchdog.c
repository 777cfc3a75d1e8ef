// SPDX-License-Identifier: GPL-2.0-only
/*
 * The watchdog: it ends an unverified hook that does not return, and finds a PE
 * that has hung (E10). Sandboxed hooks end by themselves.
 *
 * It restarts the PE, and the runtime then evicts whichever hook was running.
 * That cannot be the wrong one. The PE is restarted only while a pause is being
 * asked for and one hook has run past the limit; and if that hook returns at the
 * last moment, the runtime evicts it and takes the pause before it calls another.
 *
 * Silence is measured on the APMU's timer, so a late tick only delays the verdict.
 */
#include "compat.h"
#include "internal.h"

/* While a user's unverified policy runs. */
#define WATCHDOG_ALERT_NS	(5 * NSEC_PER_MSEC)

void apmu_pe_note_evictions(struct apmu_pe *pe)
{
	u32 evictions = apmu_pe_get(pe, APMU_CONTROL(evictions));

	if (evictions != pe->evictions) {
		/* If the regulator was not the one, it closes them again at its next pass. */
		apmu_token_buckets_open(pe->apmu);
		queue_work(system_dfl_wq, pe->trouble);
	}
	pe->evictions = evictions;
}

/*
 * Any command makes the runtime advance its heartbeat, but also delays its hooks. So if
 * it has been busy since the last check, first wait for the heartbeat to advance by itself.
 */
static bool apmu_pe_answers(struct apmu_pe *pe)
{
	u32 heartbeat = apmu_pe_get(pe, APMU_CONTROL(heartbeat));
	bool beats = heartbeat != pe->heartbeat &&
		     apmu_pe_await(pe, APMU_CONTROL(heartbeat), heartbeat, false);

	if (!beats) {
		apmu_pe_send(pe, pe->command);
		beats = apmu_pe_await(pe, APMU_CONTROL(heartbeat), heartbeat, false);
	}
	if (beats)
		pe->heartbeat = apmu_pe_get(pe, APMU_CONTROL(heartbeat));

	return beats;
}

static u64 apmu_pe_watchdog_period(struct apmu_pe *pe)
{
	return READ_ONCE(pe->nr_untrusted) ? WATCHDOG_ALERT_NS : APMU_QUIET_CHORE_NS;
}

/* Returns the nanoseconds until the next check. */
static u64 apmu_pe_check(struct apmu_pe *pe)
{
	u32 silence;

	if (apmu_pe_answers(pe) || apmu_pe_try_pause(pe))
		pe->is_silent = false;
	else
		apmu_pe_note_silence(pe);
	if (pe->state == APMU_PE_RUNNING && !(pe->command & APMU_RT_RUN))
		apmu_pe_send(pe, pe->command | APMU_RT_RUN);
	apmu_pe_note_evictions(pe);

	if (!pe->is_silent)
		return apmu_pe_watchdog_period(pe);

	silence = min_t(u32, apmu_timer_now(pe->apmu) - pe->silent_since,
			APMU_PE_SILENCE_CYCLES - 1);
	return apmu_cycles_to_ns(pe->apmu, APMU_PE_SILENCE_CYCLES - silence);
}

static void apmu_pe_watchdog(struct apmu_chore *chore)
{
	struct apmu_pe *pe = container_of(chore, struct apmu_pe, watchdog);

	raw_spin_lock(&pe->lock);
	if (pe->state == APMU_PE_RUNNING)
		apmu_chore_schedule(chore, apmu_pe_check(pe));
	raw_spin_unlock(&pe->lock);
}

void apmu_pe_watchdog_start(struct apmu_pe *pe)
{
	apmu_chore_schedule(&pe->watchdog, apmu_pe_watchdog_period(pe));
}

void apmu_pe_count_untrusted(struct apmu_pe *pe, int change)
{
	WRITE_ONCE(pe->nr_untrusted, pe->nr_untrusted + change);
	if (change > 0)
		apmu_pe_watchdog_start(pe);
}

void apmu_pe_watchdog_init(struct apmu_pe *pe)
{
	apmu_chore_init(pe->apmu, &pe->watchdog, apmu_pe_watchdog);
}
