// SPDX-License-Identifier: GPL-2.0-only
/* What users can find out about the PE and its policies. */
#include <linux/pid.h>

#include "compat.h"
#include "internal.h"

u32 apmu_policy_id(const struct apmu_policy *policy)
{
	return policy->id;
}

kuid_t apmu_policy_uid(const struct apmu_policy *policy)
{
	return policy->uid;
}

const void *apmu_policy_image(const struct apmu_policy *policy)
{
	return policy->image.header;
}

const struct apmu_event_spec *apmu_policy_events(const struct apmu_policy *policy)
{
	return policy->specs;
}

static void apmu_policy_fill_status(struct apmu_policy *policy, struct apmu_policy_status *status)
{
	const struct apmu_image_header *header = policy->image.header;
	const struct apmu_rt_result *result = &policy->result;
	bool running = apmu_policy_refresh(policy);

	*status = (struct apmu_policy_status){
		.id = policy->id,
		.state = policy->state,
		.flags = (policy->detached ? APMU_POLICY_F_DETACHED : 0) |
			 (policy->pid ? 0 : APMU_POLICY_F_KERNEL) |
			 (apmu_policy_is_verified(policy) ? APMU_POLICY_F_VERIFIED : 0),
		.pid = pid_vnr(policy->pid),
		.runs = result->runs,
		.cycles = result->cycles,
		.throttle_cpus = policy->throttle_cpus,
		.time = running ? policy->time : 0,
		.time_ns = running ? policy->time_ns : 0,
		.worst_cycles = result->worst,
		.late_periods = result->late,
		.period = policy->period,
		.counters = policy->counters,
		.code_size = header->code.size,
		.state_size = header->state.size,
		.record_size = header->record_size,
		.ring_records = policy->ring.capacity,
		.fault_hook = APMU_RT_HOOK_NUMBER(result->fault),
		.fault_cause = policy->state == APMU_POLICY_TRAPPED ? result->mcause : 0,
		.fault_pc = policy->fault.pc,
		.fault_line = policy->fault.line,
	};
	strscpy(status->name, header->name, sizeof(status->name));
	strscpy(status->reason, policy->reason, sizeof(status->reason));
	if (policy->thread)
		apmu_turns_report(policy->thread, status);
	apmu_ring_count(&policy->ring, &status->records, &status->lost_records);
}

void apmu_policy_get_status(struct apmu_policy *policy, struct apmu_policy_status *status)
{
	guard(mutex)(&policy->policies->lock);
	apmu_policy_fill_status(policy, status);
}

void apmu_policy_inspect(struct apmu_policy *policy, struct apmu_inspect *inspect)
{
	guard(mutex)(&policy->policies->lock);
	apmu_policy_refresh(policy);
	inspect->image_size = policy->image.header->size;
	inspect->nr_events = policy->nr_events;
	inspect->state_address = apmu_pe_address(&policy->policies->pe, policy->layout.state);
	memcpy(inspect->registers, policy->fault.registers, sizeof(inspect->registers));
}

int apmu_policies_next(struct apmu *apmu, struct apmu_policy_status *status)
{
	unsigned long id = status->id;
	struct apmu_policy *policy;

	guard(mutex)(&apmu->policies->lock);
	policy = xa_find_after(&apmu->policies->ids, &id, ULONG_MAX, XA_PRESENT);
	if (!policy)
		return -ENOENT;

	apmu_policy_fill_status(policy, status);
	return 0;
}

enum apmu_pe_state apmu_policies_pe_state(struct apmu *apmu)
{
	return apmu_pe_state(&apmu->policies->pe);
}

void apmu_policies_get_info(struct apmu *apmu, struct apmu_info *info)
{
	struct apmu_policies *policies = apmu->policies;
	char why[APMU_TEXT_SIZE];

	*info = (struct apmu_info){
		.features = APMU_FEATURE_POLICIES | APMU_FEATURE_THROTTLE | APMU_FEATURE_TASK |
			    APMU_FEATURE_SANDBOX |
			    (apmu->variant->is_revision_c ? APMU_FEATURE_SNAPSHOT : 0),
		.clock_hz = apmu->clock_hz,
		.abi = APMU_IMAGE_ABI,
		.nr_counters = APMU_NR_COUNTERS,
		.ispm_size = resource_size(apmu->ispm_res),
		.dspm_size = resource_size(apmu->dspm_res),
		.min_period = APMU_MIN_PERIOD,
		.hook_limit = APMU_PE_HOOK_LIMIT,
	};

	guard(mutex)(&policies->lock);
	info->pe_state = apmu_pe_state(&policies->pe);
	info->free_counters = apmu_counters_free(apmu);
	info->dspm_free = apmu_dspm_free(policies);
	if (!apmu_pe_fetch_runtime(&policies->pe, why))
		info->ispm_free = apmu_ispm_free(policies);
	for (unsigned int slot = 0; slot < APMU_RT_SLOTS; slot++)
		info->nr_policies += !!policies->slots[slot];
	info->max_policies = info->nr_policies + APMU_USER_SLOTS - apmu_user_slots_taken(policies);
}
