// SPDX-License-Identifier: GPL-2.0-only
/* Reading and changing a policy's state. */
#include "compat.h"
#include "internal.h"
#include "refuse.h"

static_assert(APMU_POLICY_ATOMIC_SIZE == APMU_PE_CHUNK);

int apmu_policy_update(struct apmu_policy *policy, const struct apmu_param *params,
		       unsigned int nr_params, u32 period, char *why)
{
	u8 fields[APMU_MAX_FIELDS];
	int err;

	err = apmu_image_find_params(&policy->image, params, nr_params, fields, why);
	if (!err && period)
		err = apmu_image_check_period(&policy->image, period, why);
	if (err)
		return err;

	guard(mutex)(&policy->policies->lock);
	if (!apmu_policy_is_running(policy))
		return apmu_refuse(why, -ESRCH, "%s", policy->reason);

	apmu_schedule_update(policy, params, fields, nr_params, period);
	return apmu_policy_await_hook(policy, APMU_HOOK_UPDATE, why);
}

bool apmu_policy_state_has(const struct apmu_policy *policy, size_t offset, size_t size)
{
	size_t room = policy->image.header->state.size;

	return IS_ALIGNED(offset | size, sizeof(u32)) && offset <= room && size <= room - offset;
}

int apmu_policy_read(struct apmu_policy *policy, size_t offset, void *data, size_t size)
{
	struct apmu_pe *pe = &policy->policies->pe;

	if (!apmu_policy_state_has(policy, offset, size))
		return -EINVAL;
	offset += policy->layout.state;

	guard(mutex)(&policy->policies->lock);
	if (apmu_policy_is_running(policy) && size <= APMU_POLICY_ATOMIC_SIZE) {
		apmu_pe_pause(pe);
		apmu_pe_get_words(pe, offset, data, size);
		apmu_pe_resume(pe);
	} else {
		apmu_schedule_suspend(policy, true);
		apmu_pe_read(pe, offset, data, size);
		apmu_schedule_suspend(policy, false);
	}
	return 0;
}

int apmu_policy_write(struct apmu_policy *policy, size_t offset, const void *data, size_t size)
{
	if (!apmu_policy_state_has(policy, offset, size))
		return -EINVAL;

	guard(mutex)(&policy->policies->lock);
	if (!apmu_policy_is_running(policy))
		return -ESRCH;

	apmu_pe_write(&policy->policies->pe, policy->layout.state + offset, data, size);
	return 0;
}

u32 apmu_policy_peek(struct apmu_policy *policy, size_t offset)
{
	u32 word;

	apmu_pe_read(&policy->policies->pe, policy->layout.state + offset, &word, sizeof(word));
	return word;
}
