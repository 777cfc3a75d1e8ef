// SPDX-License-Identifier: GPL-2.0-only
/*
 * Room for policies in the scratchpads. The ISPM is so small that a gap left by
 * one policy could keep the next out, so code is moved down when that helps.
 */
#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/sizes.h>

#include "internal.h"
#include "refuse.h"

#define DSPM_BLOCK	128
/* Users' policies start here. The room between the runtime's data and this is the regulator's. */
#define DSPM_USERS	(APMU_RT_DSPM_SIZE + SZ_8K)

/* The last word is left empty, since revision a fetches one word ahead (E8). */
static u32 apmu_ispm_end(struct apmu_policies *policies)
{
	return resource_size(policies->pe.apmu->ispm_res) - sizeof(u32);
}

static u32 apmu_dspm_blocks(struct apmu_policies *policies)
{
	return resource_size(policies->pe.apmu->dspm_res) / DSPM_BLOCK;
}

static u32 apmu_dspm_start(const struct apmu_policy *policy)
{
	return policy->pid ? DSPM_USERS : APMU_RT_DSPM_SIZE;
}

static u32 apmu_code_size(const struct apmu_policy *policy)
{
	return policy->image.header->code.size;
}

/* <apmu/sandbox.h> draws this. The state comes last, so that running past it is caught soon. */
static struct apmu_layout apmu_lay_out(const struct apmu_policy *policy, u32 offset)
{
	bool sandboxed = apmu_policy_is_verified(policy);
	struct apmu_layout at = { .registers = offset };

	at.stack = at.registers + (APMU_NR_REGISTERS + APMU_SANDBOX_SLOTS) * sizeof(u32);
	at.context = at.stack + (sandboxed ? APMU_SANDBOX_STACK : 0);
	at.ring = at.context + sizeof(struct apmu_context);
	at.state = at.ring + apmu_ring_size(&policy->ring);
	at.state_end = at.state + policy->image.header->state.size;
	at.end = at.state_end + (sandboxed ? APMU_SANDBOX_GUARD : 0);
	return at;
}

static u64 apmu_data_size(const struct apmu_policy *policy)
{
	return ALIGN(apmu_lay_out(policy, 0).end, DSPM_BLOCK);
}

int apmu_memory_init(struct apmu_policies *policies)
{
	policies->dspm_map = devm_bitmap_zalloc(policies->pe.apmu->dev, apmu_dspm_blocks(policies),
						GFP_KERNEL);
	if (!policies->dspm_map)
		return -ENOMEM;

	bitmap_set(policies->dspm_map, 0, APMU_RT_DSPM_SIZE / DSPM_BLOCK);
	return 0;
}

u32 apmu_ispm_free(struct apmu_policies *policies)
{
	u32 free = apmu_ispm_end(policies) - policies->pe.runtime_size;
	struct apmu_policy *policy;

	lockdep_assert_held(&policies->lock);
	list_for_each_entry(policy, &policies->running, node)
		free -= apmu_code_size(policy);
	return free;
}

u32 apmu_dspm_free(struct apmu_policies *policies)
{
	u32 block = DSPM_USERS / DSPM_BLOCK, free = 0;

	for_each_clear_bit_from(block, policies->dspm_map, apmu_dspm_blocks(policies))
		free += DSPM_BLOCK;
	return free;
}

unsigned int apmu_user_slots_taken(struct apmu_policies *policies)
{
	struct apmu_policy *policy;
	unsigned int taken = 0;

	lockdep_assert_held(&policies->lock);
	list_for_each_entry(policy, &policies->running, node)
		taken += !!policy->pid;
	return taken;
}

/* Whether the policy would fit if it were the only one. */
int apmu_memory_check(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	u32 ispm = apmu_ispm_end(policies) - policies->pe.runtime_size;
	u32 dspm = apmu_dspm_blocks(policies) * DSPM_BLOCK - apmu_dspm_start(policy);

	if (apmu_code_size(policy) > ispm)
		return apmu_refuse(why, -EFBIG,
				   "Policy %s has %u bytes of code, and the ISPM has room for %u.",
				   apmu_policy_name(policy), apmu_code_size(policy), ispm);
	if (apmu_data_size(policy) > dspm)
		return apmu_refuse(why, -EFBIG,
				   "Policy %s needs %llu bytes for its state and records, and the DSPM has room for %u.",
				   apmu_policy_name(policy), apmu_data_size(policy), dspm);
	return 0;
}

/* Returns the offset of @size bytes above all other code. There must be that many free. */
static u32 apmu_make_code_room(struct apmu_policies *policies, u32 size)
{
	u32 top = policies->pe.runtime_size;
	struct apmu_policy *policy;

	list_for_each_entry(policy, &policies->running, node)
		top = policy->code_offset + apmu_code_size(policy);
	if (top + size <= apmu_ispm_end(policies))
		return top;

	top = policies->pe.runtime_size;
	list_for_each_entry(policy, &policies->running, node) {
		if (policy->code_offset != top) {
			apmu_schedule_suspend(policy, true);
			policy->code_offset = top;
			apmu_install_code(policy);
			apmu_schedule_suspend(policy, false);
		}
		top += apmu_code_size(policy);
	}
	return top;
}

/* Find a slot and room for a policy. The slot and the ISPM are its own only while it runs. */
int apmu_memory_get(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	u32 blocks = apmu_data_size(policy) / DSPM_BLOCK;
	unsigned long first;

	lockdep_assert_held(&policies->lock);
	while (policy->slot < APMU_RT_SLOTS && policies->slots[policy->slot])
		policy->slot++;
	if (policy->slot == APMU_RT_SLOTS ||
	    (policy->pid && apmu_user_slots_taken(policies) == APMU_USER_SLOTS))
		return apmu_refuse(why, -ENOSPC,
				   "There are %d policies running, which is the limit.",
				   APMU_USER_SLOTS);

	if (apmu_code_size(policy) > apmu_ispm_free(policies))
		return apmu_refuse(why, -ENOSPC,
				   "Policy %s has %u bytes of code, and other policies leave %u of the ISPM.",
				   apmu_policy_name(policy), apmu_code_size(policy),
				   apmu_ispm_free(policies));

	first = bitmap_find_next_zero_area(policies->dspm_map, apmu_dspm_blocks(policies),
					   apmu_dspm_start(policy) / DSPM_BLOCK, blocks, 0);
	if (first + blocks > apmu_dspm_blocks(policies))
		return apmu_refuse(why, -ENOSPC,
				   "Policy %s needs %llu bytes for its state and records, and other policies leave no such gap in the DSPM.",
				   apmu_policy_name(policy), apmu_data_size(policy));

	bitmap_set(policies->dspm_map, first, blocks);
	policy->layout = apmu_lay_out(policy, first * DSPM_BLOCK);
	policy->ring.offset = policy->layout.ring;
	policy->code_offset = apmu_make_code_room(policies, apmu_code_size(policy));
	return 0;
}

void apmu_memory_put(struct apmu_policy *policy)
{
	lockdep_assert_held(&policy->policies->lock);
	if (policy->layout.registers)
		bitmap_clear(policy->policies->dspm_map, policy->layout.registers / DSPM_BLOCK,
			     apmu_data_size(policy) / DSPM_BLOCK);
}
