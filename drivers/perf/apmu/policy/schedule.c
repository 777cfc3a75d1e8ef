// SPDX-License-Identifier: GPL-2.0-only
/*
 * Telling the runtime which hooks to call, and when.
 *
 * The runtime evicts a policy by itself, at any time outside a pause. So each
 * change first looks, within its pause, whether the policy is still there.
 */
#include <linux/ktime.h>

#include "internal.h"
#include "stall/stall.h"

/* Pause the PE, and fetch the policy's figures. Returns whether it is still alive. */
static bool apmu_schedule_pause(struct apmu_policy *policy)
	__acquires(&policy->policies->pe.lock)
{
	struct apmu_pe *pe = &policy->policies->pe;
	bool was_evicted = policy->result.fault;

	lockdep_assert_held(&policy->policies->lock);
	apmu_pe_pause(pe);
	policy->time_ns = ktime_get_ns();
	apmu_pe_get_words(pe, APMU_CONTROL(time), &policy->time, sizeof(policy->time));
	apmu_pe_get_words(pe, APMU_SLOT(policy, result), &policy->result, sizeof(policy->result));
	if (policy->result.fault && !was_evicted)
		apmu_policy_locate_fault(policy);

	return !policy->result.fault && apmu_pe_state(pe) == APMU_PE_RUNNING;
}

/* The same, and resume. By then the runtime has called any hook that was asked for before. */
bool apmu_schedule_sync(struct apmu_policy *policy)
{
	bool alive = apmu_schedule_pause(policy);

	apmu_pe_resume(&policy->policies->pe);
	return alive;
}

/* Tell the runtime, in a pause, which slots to run and what to wait for. */
static void apmu_schedule_write(struct apmu_policies *policies)
{
	u32 link = APMU_CONTROL(first), watch = APMU_CONTROL(watch);
	struct apmu_pe *pe = &policies->pe;
	unsigned long wake = BIT(pe->commands.index);
	struct apmu_policy *policy;
	bool polling = false;
	unsigned int counter;

	list_for_each_entry(policy, &policies->running, node) {
		apmu_pe_set(pe, link, apmu_pe_address(pe, apmu_slot_offset(policy)));
		link = APMU_SLOT(policy, next);
		if (!policy->suspensions)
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
static void apmu_schedule_call(struct apmu_policy *policy, enum apmu_hook hook)
{
	struct apmu_pe *pe = &policy->policies->pe;

	if (policy->image.header->hooks[hook])
		apmu_pe_set(pe, APMU_CONTROL(call),
			    APMU_RT_HOOK(apmu_pe_address(pe, apmu_slot_offset(policy)), hook));
}

static void apmu_schedule_write_triggers(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;

	apmu_pe_set(pe, APMU_SLOT(policy, wake), policy->suspensions ? 0 : policy->wake);
	apmu_pe_set(pe, APMU_SLOT(policy, period), policy->suspensions ? 0 : policy->period);
}

static void apmu_schedule_start_period(struct apmu_policy *policy)
{
	struct apmu_pe *pe = &policy->policies->pe;

	apmu_schedule_write_triggers(policy);
	apmu_pe_set(pe, APMU_CONTEXT(policy, period), policy->period);
	apmu_pe_set(pe, APMU_SLOT(policy, due), policy->time + policy->period);
}

static void apmu_schedule_write_doorbells(struct apmu_policy *policy)
{
	unsigned long cpus = policy->throttle_cpus;
	struct apmu_pe *pe = &policy->policies->pe;
	unsigned int cpu;

	for_each_set_bit(cpu, &cpus, APMU_RT_CPUS)
		apmu_pe_set(pe, APMU_CONTROL(doorbells) + cpu * sizeof(u32),
			    apmu_doorbell_counter(pe->apmu, cpu));
	apmu_pe_set(pe, APMU_SLOT(policy, throttle_cpus), cpus);
	apmu_pe_set(pe, APMU_CONTEXT(policy, throttle_cpus), cpus);
}

/*
 * Wait until the runtime holds no CPU that no policy may throttle. It rings the doorbells
 * between any two pauses, unless an eviction comes between them.
 */
static void apmu_schedule_await_release(struct apmu_policies *policies)
{
	struct apmu_pe *pe = &policies->pe;
	struct apmu_policy *policy;
	u32 allowed = 0, held;

	list_for_each_entry(policy, &policies->running, node)
		allowed |= policy->throttle_cpus;

	for (unsigned int evictions = 0; evictions <= APMU_RT_SLOTS; evictions++) {
		apmu_pe_pause(pe);
		held = apmu_pe_get(pe, APMU_CONTROL(held));
		apmu_pe_resume(pe);
		if (!(held & ~allowed))
			break;
	}
}

/* Have a policy that has been installed started. */
void apmu_schedule_add(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	policies->slots[policy->slot] = policy;
	list_add_tail(&policy->node, &policies->running);
	apmu_pe_count_untrusted(&policies->pe, apmu_policy_is_untrusted(policy));

	apmu_schedule_pause(policy);
	apmu_schedule_write_doorbells(policy);
	apmu_schedule_start_period(policy);
	apmu_schedule_write(policies);
	apmu_schedule_call(policy, APMU_HOOK_START);
	apmu_pe_resume(&policies->pe);
}

/*
 * On return, its stop hook has run unless it was evicted, and it throttles no CPU.
 * It keeps its place in &apmu_policies.slots, for the report of a hang.
 */
void apmu_schedule_remove(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	list_del(&policy->node);
	if (apmu_schedule_pause(policy))
		apmu_schedule_call(policy, APMU_HOOK_STOP);
	apmu_schedule_write(policies);
	apmu_pe_resume(&policies->pe);

	apmu_schedule_sync(policy);
	if (policy->throttle_cpus)
		apmu_schedule_await_release(policies);
	apmu_pe_count_untrusted(&policies->pe, -apmu_policy_is_untrusted(policy));
}

/* Calls nest. A suspended policy goes on throttling, and its counters go on counting. */
void apmu_schedule_suspend(struct apmu_policy *policy, bool suspend)
{
	policy->suspensions += suspend ? 1 : -1;
	if (!apmu_policy_is_running(policy))
		return;

	if (apmu_schedule_pause(policy)) {
		apmu_schedule_write_triggers(policy);
		apmu_schedule_write(policy->policies);
	}
	apmu_pe_resume(&policy->policies->pe);
}

/* On return, the runtime has released the CPUs that the policy may no longer throttle. */
void apmu_schedule_throttle_cpus(struct apmu_policy *policy)
{
	apmu_schedule_pause(policy);
	apmu_schedule_write_doorbells(policy);
	apmu_schedule_write(policy->policies);
	apmu_pe_resume(&policy->policies->pe);

	apmu_schedule_await_release(policy->policies);
}

/* Set @params, which are the image's @fields, and have the update hook called. */
void apmu_schedule_update(struct apmu_policy *policy, const struct apmu_param *params,
			  const u8 *fields, unsigned int nr_params, u32 period)
{
	struct apmu_pe *pe = &policy->policies->pe;

	if (apmu_schedule_pause(policy)) {
		for (unsigned int i = 0; i < nr_params; i++) {
			const struct apmu_image_field *field = &policy->image.fields[fields[i]];

			apmu_pe_set_words(pe, policy->layout.state + field->offset,
					  &params[i].value, field->size);
		}
		if (period && period != policy->period) {
			WRITE_ONCE(policy->period, period);
			apmu_schedule_start_period(policy);
		}
		apmu_schedule_call(policy, APMU_HOOK_UPDATE);
	}
	apmu_pe_resume(pe);
}
