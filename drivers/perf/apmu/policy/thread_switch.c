// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving a policy's counters with one thread. No packet says which task caused it
 * (S6), so each event has a counter of its own, which selects the thread's CPU
 * while the thread runs and nothing otherwise.
 */
#include "thread_events.h"

void apmu_thread_update_counters(struct apmu_thread_events *thread, u32 away_flag)
{
	int cpu = thread->cpu;

	lockdep_assert_held(&thread->lock);
	if (!thread->counting)
		return;

	/* First, so that the policy hears of a new thread before it sees that one's hits. */
	for (unsigned int i = 0; i < thread->nr_events && cpu != APMU_NO_CPU; i++)
		if (thread->away_events & BIT(i))
			apmu_doorbell_write(thread->claims[i],
					    (thread->away & APMU_COUNT_VALUE) | away_flag);

	/* The thread may be running, so the first event, a call's entry, counts least long. */
	for (unsigned int step = 0; step < thread->nr_events; step++) {
		unsigned int i = cpu == APMU_NO_CPU ? step : thread->nr_events - 1 - step;
		struct apmu_claim *claim = thread->claims[i];

		if (thread->away_events & BIT(i))
			continue;
		if (cpu == APMU_NO_CPU)
			apmu_counter_pause(claim);
		else if (cpu == thread->selected_cpu)
			apmu_counter_resume(claim);
		else
			WARN_ON_ONCE(apmu_counter_select(claim, &thread->on[cpu].selectors[i]));
	}
	if (cpu != APMU_NO_CPU)
		thread->selected_cpu = cpu;
}

void apmu_thread_move_counters(struct apmu_thread_events *thread, int cpu)
{
	if (cpu != APMU_NO_CPU)
		thread->away += apmu_timer_now(thread->apmu) - thread->left;
	thread->cpu = cpu;
	apmu_thread_update_counters(thread, 0);
	if (cpu == APMU_NO_CPU)
		thread->left = apmu_timer_now(thread->apmu);
}

void apmu_thread_pass_counters(struct apmu_thread_events *thread, int cpu)
{
	apmu_thread_move_counters(thread, APMU_NO_CPU);
	thread->cpu = cpu;
	apmu_thread_update_counters(thread, APMU_COUNT_PENDING);
}
