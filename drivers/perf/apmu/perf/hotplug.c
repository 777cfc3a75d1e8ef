// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving the apmu PMU's events away from a CPU that goes offline.
 *
 * perf_pmu_migrate_context() enables every event that it moves. Disabling those
 * again afterwards would undo a user's enable that had waited for the move. So
 * their states are put right from the PMU's callbacks, inside perf's locks.
 */
#include "internal.h"

static bool apmu_is_installed_on(const struct perf_event *perf, int cpu)
{
	return READ_ONCE(perf->attach_state) & PERF_ATTACH_CONTEXT && READ_ONCE(perf->cpu) == cpu;
}

/* Runs on the old CPU, when the move begins and after each change that users make there. */
void apmu_move_note_states(struct apmu_system_pmu *system)
{
	struct apmu_system_event *event;
	unsigned int bucket;

	lockdep_assert_held(&system->lock);
	hash_for_each(system->open, bucket, event, open) {
		struct perf_event *perf = event->perf;

		if (!apmu_is_installed_on(perf, system->moving_from))
			continue;

		event->was_off = perf->state == PERF_EVENT_STATE_OFF;
		if (apmu_is_installed_on(perf->group_leader, system->moving_from))
			event->leader_was_off = perf->group_leader->state == PERF_EVENT_STATE_OFF;
	}
}

static void apmu_move_restore(struct perf_event *perf, bool *was_off)
{
	if (!*was_off || !apmu_is_installed_on(perf, smp_processor_id()))
		return;

	if (perf->state == PERF_EVENT_STATE_INACTIVE)
		WRITE_ONCE(perf->state, PERF_EVENT_STATE_OFF);
	*was_off = false;
}

/* Runs on the new CPU, after perf has installed a group and before it schedules that. */
void apmu_move_restore_states(struct apmu_system_pmu *system)
{
	struct apmu_system_event *event;
	unsigned int bucket;

	lockdep_assert_held(&system->lock);
	hash_for_each(system->open, bucket, event, open) {
		apmu_move_restore(event->perf, &event->was_off);
		if (event->leader_was_off)
			apmu_move_restore(event->perf->group_leader, &event->leader_was_off);
	}
}

void apmu_move_begin(struct apmu_system_pmu *system, unsigned int from, unsigned int to)
{
	struct apmu_system_event *event;
	unsigned int bucket;

	raw_spin_lock_irq(&system->lock);
	WRITE_ONCE(system->moving_from, from);
	hash_for_each(system->open, bucket, event, open) {
		event->was_off = false;
		event->leader_was_off = false;
		if (event->opened_on == from)
			event->opened_on = to;
	}
	apmu_move_note_states(system);
	raw_spin_unlock_irq(&system->lock);
}
