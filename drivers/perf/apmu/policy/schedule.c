// SPDX-License-Identifier: GPL-2.0-only
/*
 * A running policy as the runtime sees it: a slot in the control block.
 *
 * The runtime evicts a policy by itself, at any time outside a pause. So each
 * change first looks, within its pause, whether the policy is still there.
 */
#include <linux/cpumask.h>
#include <linux/ktime.h>

#include "internal.h"
#include "stall/stall.h"

#define SLOT(policy, member)	(slot_offset(policy) + offsetof(struct apmu_rt_slot, member))

static u32 slot_offset(const struct apmu_policy *policy)
{
	return APMU_CONTROL(slots) + policy->slot * sizeof(struct apmu_rt_slot);
}

/* Done as soon as a trap is seen, since the code may be moved afterwards. */
static u32 offset_in_file(const struct apmu_policy *policy, u32 pc)
{
	const struct apmu_image_part *code = &policy->image.header->code;
	u32 offset = pc - policy->policies->pe.origin - policy->code_offset;

	return offset < code->size ? code->offset + offset : 0;
}

/* Pause the PE, and fetch the policy's figures. Returns whether it is still alive. */
bool apmu_slot_pause(struct apmu_policy *policy)
	__acquires(&policy->policies->pe.lock)
{
	struct apmu_pe *pe = &policy->policies->pe;
	bool was_evicted = policy->result.fault;

	apmu_pe_pause(pe);
	policy->time_ns = ktime_get_ns();
	apmu_pe_get_words(pe, APMU_CONTROL(time), &policy->time, sizeof(policy->time));
	apmu_pe_get_words(pe, SLOT(policy, result), &policy->result, sizeof(policy->result));
	if (!was_evicted && policy->result.mcause)
		policy->fault_pc = offset_in_file(policy, policy->result.mepc);

	return !policy->result.fault && apmu_pe_state(pe) == APMU_PE_RUNNING;
}

/* The same, and resume. By then the runtime has acted on all that was changed before. */
bool apmu_slot_sync(struct apmu_policy *policy)
{
	bool alive = apmu_slot_pause(policy);

	apmu_pe_resume(&policy->policies->pe);
	return alive;
}

/* Tell the runtime, in a pause, which slots to run and what to wait for. */
static void write_schedule(struct apmu_policies *policies)
{
	u32 link = APMU_CONTROL(first), watch = APMU_CONTROL(watch);
	struct apmu_pe *pe = &policies->pe;
	unsigned long wake = BIT(pe->doorbell.index);
	struct apmu_policy *policy;
	bool polling = false;
	unsigned int counter;

	list_for_each_entry(policy, &policies->running, node) {
		apmu_pe_set(pe, link, apmu_pe_address(pe, slot_offset(policy)));
		link = SLOT(policy, next);
		if (!policy->suspended)
			wake |= policy->wake;
		polling |= policy->period || policy->throttle_cpus;
	}
	apmu_pe_set(pe, link, 0);
	apmu_pe_set(pe, APMU_CONTROL(wake), wake);
	apmu_pe_set(pe, APMU_CONTROL(polling), polling);

	for_each_set_bit(counter, &wake, APMU_NR_COUNTERS) {
		apmu_pe_set(pe, watch, pe->apmu->regs_res->start + APMU_COUNTER(counter));
		watch += sizeof(u32);
	}
	apmu_pe_set(pe, watch, 0);
}

/* Have a hook called as soon as this pause ends. */
static void call_hook(struct apmu_policy *policy, enum apmu_hook hook)
{
	struct apmu_pe *pe = &policy->policies->pe;

	if (policy->image.header->hooks[hook])
		apmu_pe_set(pe, APMU_CONTROL(call),
			    apmu_pe_address(pe, slot_offset(policy)) + hook);
}

static void start_period(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;

	apmu_pe_set(pe, SLOT(policy, context.period), policy->period);
	apmu_pe_set(pe, SLOT(policy, due), policy->time + policy->period);
}

static void write_code(struct apmu_policy *policy)
{
	const struct apmu_image_header *header = policy->image.header;
	struct apmu_pe *pe = &policy->policies->pe;
	u32 file_pc = pe->origin + policy->code_offset - header->code.offset;
	u32 hooks[APMU_NR_HOOKS];

	for (unsigned int hook = 0; hook < APMU_NR_HOOKS; hook++)
		hooks[hook] = header->hooks[hook] ? file_pc + header->hooks[hook] : 0;

	apmu_pe_write_code(pe, policy->code_offset, policy->image.code, header->code.size);
	apmu_pe_write(pe, SLOT(policy, hooks), hooks, sizeof(hooks));
}

static void describe_events(const struct apmu_policy *policy, struct apmu_context *context)
{
	context->nr_events = policy->nr_events;
	memset32(context->counter, APMU_NO_COUNTER, ARRAY_SIZE(context->counter));

	for (unsigned int i = 0; i < policy->nr_events; i++) {
		const struct apmu_event *event = &policy->events[i];

		if (event->is_max)
			context->maxima |= BIT(i);
		for (unsigned int j = 0; j < event->nr; j++)
			context->counter[context->nr_counters++] = event->claims[j].index;
		memset(&context->first[i + 1], context->nr_counters, APMU_MAX_EVENTS - i);
	}
}

static void write_data(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;
	u32 ring = apmu_pe_address(pe, policy->ring.offset);
	const struct apmu_rt_ring empty = {};
	struct apmu_rt_slot slot = {
		.state = apmu_pe_address(pe, policy->state_offset),
		.wake = policy->wake,
		.ring = ring,
		.ring_end = ring + apmu_ring_size(&policy->ring),
		.stride = apmu_ring_stride(&policy->ring),
		.reader = BIT(policy->slot),
		.context.record = ring + sizeof(empty) + sizeof(struct apmu_rt_record),
		.context.throttle_cpus = policy->throttle_cpus,
	};

	describe_events(policy, &slot.context);
	apmu_pe_write(pe, slot_offset(policy), &slot, sizeof(slot));
	apmu_pe_write(pe, policy->ring.offset, &empty, sizeof(empty));
	apmu_pe_write(pe, policy->state_offset, policy->image.state,
		      policy->image.header->state.size);
}

static void write_doorbells(struct apmu_policy *policy)
{
	unsigned long cpus = policy->throttle_cpus;
	struct apmu_pe *pe = &policy->policies->pe;
	unsigned int cpu;

	for_each_set_bit(cpu, &cpus, APMU_RT_CPUS)
		apmu_pe_set(pe, APMU_CONTROL(throttle_doorbell) + cpu * sizeof(u32),
			    apmu_doorbell_counter(pe->apmu, cpu));
}

/* Copy a policy to the room that it was given, and have it started. */
void apmu_slot_add(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	write_data(policy);
	write_code(policy);
	policies->slots[policy->slot] = policy;
	list_add_tail(&policy->node, &policies->running);

	apmu_slot_pause(policy);
	write_doorbells(policy);
	start_period(policy);
	write_schedule(policies);
	call_hook(policy, APMU_HOOK_START);
	apmu_pe_resume(&policies->pe);
}

/* On return, its stop hook has run unless it was evicted, and it throttles no CPU. */
void apmu_slot_remove(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	list_del(&policy->node);
	if (apmu_slot_pause(policy))
		call_hook(policy, APMU_HOOK_STOP);
	write_schedule(policies);
	apmu_pe_resume(&policies->pe);

	apmu_slot_sync(policy);
}

/* A suspended policy goes on throttling, and its counters go on counting. */
void apmu_slot_suspend(struct apmu_policy *policy, bool suspended)
{
	struct apmu_pe *pe = &policy->policies->pe;

	policy->suspended = suspended;
	if (apmu_slot_pause(policy)) {
		apmu_pe_set(pe, SLOT(policy, wake), suspended ? 0 : policy->wake);
		apmu_pe_set(pe, SLOT(policy, context.period), suspended ? 0 : policy->period);
		write_schedule(policy->policies);
	}
	apmu_pe_resume(pe);
}

/* On return, the runtime has released the CPUs that the policy may no longer throttle. */
void apmu_slot_set_throttle_cpus(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;

	apmu_slot_pause(policy);
	write_doorbells(policy);
	apmu_pe_set(pe, SLOT(policy, context.throttle_cpus), policy->throttle_cpus);
	apmu_pe_resume(pe);

	apmu_slot_sync(policy);
}

void apmu_slot_move_code(struct apmu_policy *policy, u32 offset)
{
	apmu_slot_suspend(policy, true);
	policy->code_offset = offset;
	write_code(policy);
	apmu_slot_suspend(policy, false);
}

/* Set @params, which are the image's @fields, and have the update hook called. */
void apmu_slot_update(struct apmu_policy *policy, const struct apmu_param *params,
		      const u8 *fields, unsigned int nr_params, u32 period)
{
	struct apmu_pe *pe = &policy->policies->pe;

	if (apmu_slot_pause(policy)) {
		for (unsigned int i = 0; i < nr_params; i++) {
			const struct apmu_image_field *field = &policy->image.fields[fields[i]];

			apmu_pe_set_words(pe, policy->state_offset + field->offset,
					  &params[i].value, field->size);
		}
		if (period && period != policy->period) {
			policy->period = period;
			start_period(policy);
		}
		call_hook(policy, APMU_HOOK_UPDATE);
	}
	apmu_pe_resume(pe);
}

/* The policy in whose @hook a dead PE stopped, or NULL. */
struct apmu_policy *apmu_slot_running(struct apmu_policies *policies, unsigned int *hook)
{
	struct apmu_pe *pe = &policies->pe;
	u32 running, slot;

	apmu_pe_read(pe, APMU_CONTROL(running), &running, sizeof(running));
	*hook = running & APMU_RT_HOOK_MASK;
	slot = (running - apmu_pe_address(pe, APMU_CONTROL(slots))) / sizeof(struct apmu_rt_slot);

	return slot < APMU_RT_SLOTS ? policies->slots[slot] : NULL;
}
