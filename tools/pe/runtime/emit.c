// SPDX-License-Identifier: GPL-2.0-only
/*
 * The service behind apmu_emit(). It runs on behalf of a policy, so it takes no
 * address from the policy's memory or registers, and uses no stack.
 */
#include "pe.h"

void service_emit(uint32_t size)
{
	struct apmu_rt_control *control = find_control();
	struct apmu_rt_slot *slot = (void *)APMU_RT_HOOK_SLOT(control->running);
	struct apmu_rt_record *record = (void *)slot->record;
	struct apmu_rt_ring *ring = (void *)slot->ring;
	uint32_t next = slot->record + slot->stride;

	record->size = size;
	record->time = full_time(control->heartbeat);
	if (rarely(next == slot->ring_end))
		next = (uint32_t)(ring + 1);
	slot->record = next;
	((struct apmu_context *)slot->context)->record = next + sizeof(*record);
	barrier();
	ring->head++;
}
