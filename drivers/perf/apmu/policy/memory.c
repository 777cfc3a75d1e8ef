// SPDX-License-Identifier: GPL-2.0-only
/*
 * Room for policies in the scratchpads. The ISPM is so small that a gap left by
 * one policy could keep the next out, so code is moved down when that helps.
 */
#include <linux/bitmap.h>
#include <linux/device.h>

#include "internal.h"
#include "refuse.h"

#define DSPM_BLOCK	128

/* The last word is left empty, since the PE fetches one ahead (E8). */
static u32 ispm_end(struct apmu_policies *policies)
{
	return resource_size(policies->pe.apmu->ispm_res) - sizeof(u32);
}

static u32 dspm_blocks(struct apmu_policies *policies)
{
	return resource_size(policies->pe.apmu->dspm_res) / DSPM_BLOCK;
}

static u32 code_size(const struct apmu_policy *policy)
{
	return policy->image.header->code.size;
}

static u32 state_room(const struct apmu_policy *policy)
{
	return ALIGN(policy->image.header->state.size, 8);
}

static u64 data_size(const struct apmu_policy *policy)
{
	return ALIGN(state_room(policy) + apmu_ring_size(&policy->ring), DSPM_BLOCK);
}

int apmu_space_init(struct apmu_policies *policies)
{
	policies->dspm_map = devm_bitmap_zalloc(policies->pe.apmu->dev, dspm_blocks(policies),
						GFP_KERNEL);
	if (!policies->dspm_map)
		return -ENOMEM;

	bitmap_set(policies->dspm_map, 0, APMU_RT_DSPM_SIZE / DSPM_BLOCK);
	return 0;
}

u32 apmu_ispm_free(struct apmu_policies *policies)
{
	u32 free = ispm_end(policies) - policies->pe.runtime_size;
	struct apmu_policy *policy;

	list_for_each_entry(policy, &policies->running, node)
		free -= code_size(policy);
	return free;
}

u32 apmu_dspm_free(struct apmu_policies *policies)
{
	u32 blocks = dspm_blocks(policies);

	return (blocks - bitmap_weight(policies->dspm_map, blocks)) * DSPM_BLOCK;
}

/* Whether the policy would fit if it were the only one. */
int apmu_space_check(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	u32 ispm = ispm_end(policies) - policies->pe.runtime_size;
	u32 dspm = dspm_blocks(policies) * DSPM_BLOCK - APMU_RT_DSPM_SIZE;

	if (code_size(policy) > ispm)
		return apmu_refuse(why, -EFBIG,
				   "Policy %s has %u bytes of code, and the ISPM has room for %u.",
				   apmu_policy_name(policy), code_size(policy), ispm);
	if (data_size(policy) > dspm)
		return apmu_refuse(why, -EFBIG,
				   "Policy %s needs %llu bytes for its state and records, and the DSPM has room for %u.",
				   apmu_policy_name(policy), data_size(policy), dspm);
	return 0;
}

/* Returns the offset of @size bytes above all other code. There must be that many free. */
static u32 make_code_room(struct apmu_policies *policies, u32 size)
{
	u32 top = policies->pe.runtime_size;
	struct apmu_policy *policy;

	list_for_each_entry(policy, &policies->running, node)
		top = policy->code_offset + code_size(policy);
	if (top + size <= ispm_end(policies))
		return top;

	top = policies->pe.runtime_size;
	list_for_each_entry(policy, &policies->running, node) {
		if (policy->code_offset != top)
			apmu_slot_move_code(policy, top);
		top += code_size(policy);
	}
	return top;
}

/* Find a slot and room for a policy. The slot and the ISPM are its own only while it runs. */
int apmu_space_get(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	u32 blocks = data_size(policy) / DSPM_BLOCK;
	unsigned long first;

	while (policies->slots[policy->slot])
		if (++policy->slot == APMU_RT_SLOTS)
			return apmu_refuse(why, -ENOSPC,
					   "There are %d policies running, which is the limit.",
					   APMU_RT_SLOTS);

	if (code_size(policy) > apmu_ispm_free(policies))
		return apmu_refuse(why, -ENOSPC,
				   "Policy %s has %u bytes of code, and other policies leave %u of the ISPM.",
				   apmu_policy_name(policy), code_size(policy),
				   apmu_ispm_free(policies));

	first = bitmap_find_next_zero_area(policies->dspm_map, dspm_blocks(policies), 0, blocks, 0);
	if (first + blocks > dspm_blocks(policies))
		return apmu_refuse(why, -ENOSPC,
				   "Policy %s needs %llu bytes for its state and records, and other policies leave no such gap in the DSPM.",
				   apmu_policy_name(policy), data_size(policy));

	bitmap_set(policies->dspm_map, first, blocks);
	policy->state_offset = first * DSPM_BLOCK;
	policy->ring.offset = policy->state_offset + state_room(policy);
	policy->code_offset = make_code_room(policies, code_size(policy));
	return 0;
}

void apmu_space_put(struct apmu_policy *policy)
{
	if (policy->state_offset)
		bitmap_clear(policy->policies->dspm_map, policy->state_offset / DSPM_BLOCK,
			     data_size(policy) / DSPM_BLOCK);
}
