// SPDX-License-Identifier: GPL-2.0-only
/* Working out why a policy has ended, and saying so. */
#include <linux/device.h>

#include <asm/csr.h>

#include "internal.h"
#include "refuse.h"

#define REGISTER_RA	1
#define NO_FAULT	(-1)

static u32 apmu_offset_in_file(const struct apmu_policy *policy, u32 pc)
{
	const struct apmu_image_part *code = &policy->image.header->code;
	u32 offset = pc - apmu_policy_pc_bias(policy);

	return offset - code->offset < code->size ? offset : 0;
}

/* Called within the pause that first shows the eviction, as the code may be moved afterwards. */
void apmu_policy_locate_fault(struct apmu_policy *policy)
{
	struct apmu_fault *fault = &policy->fault;

	apmu_pe_get_words(&policy->policies->pe, policy->layout.registers, fault->registers,
			  sizeof(fault->registers));
	if (policy->result.mcause)
		fault->pc = apmu_offset_in_file(policy, policy->result.mepc);
	if (fault->pc)
		fault->caller = apmu_offset_in_file(policy, fault->registers[REGISTER_RA] - 2);
}

/* The APMU_FAULT_* that the policy's own code raised, or NO_FAULT. */
static int apmu_policy_own_fault(const struct apmu_policy *policy)
{
	const void *file = policy->image.header;
	u16 insn;

	if (policy->result.mcause != EXC_INST_ILLEGAL || !policy->fault.pc)
		return NO_FAULT;

	insn = *(const u16 *)(file + round_down(policy->fault.pc, 2));
	return APMU_IS_FAULT_INSN(insn) ? insn / APMU_FAULT_INSN(1) : NO_FAULT;
}

static const char *apmu_trap_name(int own_fault, u32 mcause)
{
	static const char * const names[] = {
		[APMU_FAULT_ABORT] = "it called apmu_abort()",
		[APMU_FAULT_ADDRESS] = "it used an address outside its own memory",
		[APMU_FAULT_TIME] = "it ran out of time",
		[APMU_FAULT_COUNTER] = "it wrote a counter that is not one of its private ones",
		[APMU_FAULT_EVENT] = "it read an event that it was not given",
		[APMU_FAULT_RECORD] = "it emitted more than its record_size",
		[APMU_FAULT_THROTTLE] = "it throttled a CPU that it was not given",
		[APMU_FAULT_INDEX] = "it used an index outside an array",
	};

	if (own_fault != NO_FAULT)
		return names[own_fault];

	switch (mcause) {
	case EXC_INST_ACCESS:
		return "a jump out of the ISPM";
	case EXC_INST_ILLEGAL:
		return "an illegal instruction";
	case EXC_LOAD_ACCESS:
		return "a bus error on a load";
	default:
		return "an unexpected exception";
	}
}

static enum apmu_policy_state apmu_policy_explain_eviction(struct apmu_policy *policy)
{
	unsigned int hook = APMU_RT_HOOK_NUMBER(policy->result.fault);
	const char *name = apmu_policy_name(policy);
	int own_fault = apmu_policy_own_fault(policy);
	const struct apmu_image *image = &policy->image;
	struct apmu_fault *fault = &policy->fault;
	u32 mcause = policy->result.mcause;
	char place[APMU_PLACE_SIZE];

	/* A helper such as memcpy() has no line, and calls nothing, so ra gives its caller. */
	fault->line = apmu_image_line(image, fault->pc) ?: apmu_image_line(image, fault->caller);
	apmu_image_place(image, fault->pc, fault->line, place);

	if (!mcause || mcause == EXC_BREAKPOINT)
		return apmu_refuse(policy->reason, APMU_POLICY_RUNAWAY,
				   "Policy %s was evicted because its %s hook ran for more than %u cycles.",
				   name, apmu_hook_name(hook), APMU_PE_HOOK_LIMIT);
	if (own_fault == APMU_FAULT_TIME && apmu_policy_is_verified(policy) && hook < APMU_NR_HOOKS)
		return apmu_refuse(policy->reason, APMU_POLICY_RUNAWAY,
				   "Policy %s was evicted at %s because its %s hook ran for more than %u cycles.",
				   name, place, apmu_hook_name(hook),
				   apmu_image_limit(image, hook));
	return apmu_refuse(policy->reason, APMU_POLICY_TRAPPED,
			   "Policy %s trapped at %s in its %s hook: %s.", name, place,
			   apmu_hook_name(hook), apmu_trap_name(own_fault, mcause));
}

static void apmu_policies_explain_death(struct apmu_policies *policies)
{
	struct apmu_pe *pe = &policies->pe;
	u32 running, slot;

	apmu_pe_read(pe, APMU_CONTROL(running), &running, sizeof(running));
	slot = (running - apmu_pe_address(pe, APMU_CONTROL(slots))) / sizeof(struct apmu_rt_slot);

	if (slot < APMU_RT_SLOTS && policies->slots[slot])
		scnprintf(policies->death, sizeof(policies->death),
			  "The PE hung in the %s hook of policy %s, and is dead until the chip is reset.",
			  apmu_hook_name(APMU_RT_HOOK_NUMBER(running)),
			  apmu_policy_name(policies->slots[slot]));
	else
		strscpy(policies->death,
			"The PE does not answer, and is dead until the chip is reset.",
			sizeof(policies->death));
	dev_err(pe->apmu->dev, "%s\n", policies->death);
}

/* The first call must come while the policy that hung the PE still has its slot. */
int apmu_policies_refuse_as_dead(struct apmu_policies *policies, char *why)
{
	lockdep_assert_held(&policies->lock);
	if (!policies->death[0])
		apmu_policies_explain_death(policies);
	return apmu_refuse(why, -ENODEV, "%s", policies->death);
}

/* Fill in &apmu_policy.reason, and return the state that goes with it. */
enum apmu_policy_state apmu_policy_explain_end(struct apmu_policy *policy)
{
	if (policy->result.fault)
		return apmu_policy_explain_eviction(policy);

	if (apmu_pe_state(&policy->policies->pe) == APMU_PE_DEAD) {
		apmu_policies_refuse_as_dead(policy->policies, policy->reason);
		return APMU_POLICY_PE_DEAD;
	}

	return apmu_refuse(policy->reason, APMU_POLICY_STOPPED, "Policy %s was stopped.",
			   apmu_policy_name(policy));
}
