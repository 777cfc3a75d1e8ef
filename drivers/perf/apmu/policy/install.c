// SPDX-License-Identifier: GPL-2.0-only
/* Copying a policy into the scratchpads, while the runtime calls none of its hooks. */
#include "internal.h"

void apmu_install_code(struct apmu_policy *policy)
{
	const struct apmu_image_header *header = policy->image.header;
	struct apmu_pe *pe = &policy->policies->pe;
	u32 entries[APMU_NR_HOOKS], hooks[APMU_NR_HOOKS];

	lockdep_assert_held(&policy->policies->lock);
	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++) {
		entries[hook] = apmu_policy_pc_bias(policy) + header->hooks[hook];
		hooks[hook] = apmu_policy_is_verified(policy) ? pe->sandbox_entry : entries[hook];
	}

	apmu_pe_write_code(pe, policy->code_offset, policy->image.code, header->code.size);
	apmu_pe_pause(pe);
	apmu_pe_set_words(pe, APMU_SLOT(policy, entries), entries, sizeof(entries));
	apmu_pe_set_words(pe, APMU_SLOT(policy, hooks), hooks, sizeof(hooks));
	apmu_pe_resume(pe);
}

static void apmu_install_context(struct apmu_policy *policy, u32 first_record)
{
	struct apmu_context context = {
		.record = first_record + sizeof(struct apmu_rt_record),
		.nr_events = policy->nr_events,
		.record_size = policy->ring.record_size,
	};

	memset32(context.counter, APMU_NO_COUNTER, ARRAY_SIZE(context.counter));
	for (unsigned int i = 0; i < policy->nr_events; i++) {
		const struct apmu_event *event = &policy->events[i];

		if (event->is_max)
			context.maxima |= BIT(i);
		for (unsigned int j = 0; j < event->nr; j++)
			context.counter[context.nr_counters++] = event->claims[j].index;
		memset(&context.first[i + 1], context.nr_counters, APMU_MAX_EVENTS - i);
	}

	apmu_pe_write(&policy->policies->pe, policy->layout.context, &context, sizeof(context));
}

/* The slot holds all that the runtime relies on, out of a sandboxed policy's reach. */
static void apmu_install_slot(struct apmu_policy *policy, u32 first_record)
{
	const struct apmu_layout *layout = &policy->layout;
	struct apmu_pe *pe = &policy->policies->pe;
	struct apmu_rt_slot slot = {
		.wake = policy->wake,
		.context = apmu_pe_address(pe, layout->context),
		.state = apmu_pe_address(pe, layout->state),
		.stack = apmu_pe_address(pe, apmu_policy_is_verified(policy) ?
					 layout->stack + APMU_SANDBOX_STACK : APMU_RT_DSPM_SIZE),
		.registers = apmu_pe_address(pe, layout->registers),
		.sandbox.start = apmu_pe_address(pe, layout->stack),
		.sandbox.end = apmu_pe_address(pe, layout->state_end),
		.record = first_record,
		.ring = apmu_pe_address(pe, layout->ring),
		.ring_end = apmu_pe_address(pe, layout->ring + apmu_ring_size(&policy->ring)),
		.stride = apmu_ring_stride(policy->ring.record_size),
	};

	for (unsigned int counter = 0; counter < APMU_NR_COUNTERS; counter++)
		if (!(policy->writable & BIT(counter)))
			slot.sandbox.forbidden_counters |= BIT(31 - counter);
	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		slot.limits[hook] = -apmu_image_limit(&policy->image, hook);

	apmu_pe_write(pe, apmu_slot_offset(policy), &slot, sizeof(slot));
}

/* This writes the whole slot, so it comes before apmu_install_code(). */
void apmu_install_data(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;
	const struct apmu_rt_ring empty = {};
	u32 first_record = apmu_pe_address(pe, policy->layout.ring + sizeof(empty));

	lockdep_assert_held(&policy->policies->lock);
	apmu_install_slot(policy, first_record);
	apmu_install_context(policy, first_record);
	apmu_pe_write(pe, policy->layout.ring, &empty, sizeof(empty));
	apmu_pe_write(pe, policy->layout.state, policy->image.state,
		      policy->image.header->state.size);
}
