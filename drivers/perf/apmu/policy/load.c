// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading a policy, step by step: check its file and arguments, admit it beside
 * the others, claim what it needs, copy it in, and run its start hook.
 */
#include <linux/firmware.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "compat.h"
#include "internal.h"
#include "refuse.h"

bool apmu_policy_image_is_sandboxed(const void *image, size_t size)
{
	const struct apmu_image_header *header = image;

	return size >= sizeof(*header) && header->sandbox;
}

static int apmu_policy_take_file(struct apmu_policy *policy,
				 const struct apmu_policy_request *request, char *why)
{
	int err = apmu_image_check_size(request->image_size, why);
	void *file;

	if (err)
		return err;

	file = kvmalloc(request->image_size, GFP_KERNEL);
	if (!file)
		return -ENOMEM;

	memcpy(file, request->image, request->image_size);
	err = apmu_image_parse(&policy->image, file, request->image_size, why);
	if (err)
		return err;

	snprintf(policy->owner, sizeof(policy->owner), APMU_OWNER_PREFIX "%s",
		 apmu_policy_name(policy));
	return 0;
}

static int apmu_policies_check_alive(struct apmu_policies *policies, char *why)
{
	if (apmu_pe_state(&policies->pe) != APMU_PE_DEAD)
		return 0;

	guard(mutex)(&policies->lock);
	return apmu_policies_refuse_as_dead(policies, why);
}

/* These steps take no lock, so a slow verification holds up nobody else. */
static int apmu_policy_prepare(struct apmu_policy *policy,
			       const struct apmu_policy_request *request, char *why)
{
	int err = apmu_policy_take_file(policy, request, why);

	if (err)
		return err;

	if (request->task) {
		struct apmu_thread_events *thread =
			apmu_thread_events_create(policy->policies->pe.apmu, request->task, why);

		if (IS_ERR(thread))
			return PTR_ERR(thread);
		policy->thread = thread;
	}

	return apmu_policy_take_arguments(policy, request, why);
}

/* Whether the policy would load if it were the only one. */
static int apmu_policy_check_alone(struct apmu_policy *policy, char *why)
{
	int err = apmu_pe_fetch_runtime(&policy->policies->pe, why);

	if (err)
		return err;

	return apmu_memory_check(policy, why) ?: apmu_delay_check(policy, true, why);
}

static int apmu_policy_admit(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	int err;

	if (apmu_pe_state(&policies->pe) == APMU_PE_DEAD)
		return apmu_policies_refuse_as_dead(policies, why);

	err = apmu_delay_check(policy, false, why);
	if (err)
		return err;

	err = xa_alloc_cyclic(&policies->ids, &policy->id, policy, xa_limit_31b,
			      &policies->next_id, GFP_KERNEL);
	if (err < 0)
		return err;

	return apmu_memory_get(policy, why);
}

/* The runtime's counter is claimed first, so that a refusal counts it among those taken. */
static int apmu_policy_claim_and_start_pe(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	int err = apmu_pe_reserve(&policies->pe, why);

	if (err)
		return err;

	err = apmu_policy_claim(policy, why);
	if (!err && list_empty(&policies->running)) {
		err = apmu_pe_start(&policies->pe, why);
		if (err)
			apmu_policy_unclaim(policy);
		if (err == -ENODEV)
			apmu_policies_refuse_as_dead(policies, why);
	}
	apmu_pe_unreserve(&policies->pe);
	return err;
}

static int apmu_policy_run(struct apmu_policy *policy, const struct apmu_policy_request *request,
			   char *why)
{
	int err;

	guard(mutex)(&policy->policies->lock);
	err = apmu_policy_check_alone(policy, why);
	if (err || request->flags & APMU_LOAD_CHECK_ONLY)
		return err;

	err = apmu_policy_admit(policy, why);
	if (!err)
		err = apmu_policy_claim_and_start_pe(policy, why);
	if (err)
		goto unlist;

	apmu_install_data(policy);
	apmu_install_code(policy);
	policy->state = APMU_POLICY_RUNNING;
	apmu_schedule_add(policy);

	/* An eviction from a later hook is for a user to find, however soon it came. */
	err = apmu_policy_await_hook(policy, APMU_HOOK_START, why);
	if (err && !(err == -ESRCH && policy->pid))
		goto unlist;

	policy->evicted = request->evicted;
	policy->data = request->data;
	return 0;

unlist:
	xa_erase(&policy->policies->ids, policy->id);
	return err;
}

struct apmu_policy *apmu_policy_load(struct apmu *apmu, const struct apmu_policy_request *request,
				     char *why)
{
	struct apmu_policy *policy = kzalloc(sizeof(*policy), GFP_KERNEL);
	int err = 0;

	/* A step that fails without a sentence of its own has run out of memory. */
	strscpy(why, "The kernel is out of memory.", APMU_TEXT_SIZE);
	if (!policy)
		return ERR_PTR(-ENOMEM);

	policy->policies = apmu->policies;
	policy->pid = get_pid(request->pid);
	policy->uid = request->uid;
	policy->references = 1;
	INIT_LIST_HEAD(&policy->next_record.node);

	if (!(request->flags & APMU_LOAD_CHECK_ONLY))
		err = apmu_policies_check_alive(apmu->policies, why);
	if (!err)
		err = apmu_policy_prepare(policy, request, why);
	if (!err)
		err = apmu_policy_run(policy, request, why);
	if (!err)
		why[0] = '\0';
	if (!err && !(request->flags & APMU_LOAD_CHECK_ONLY))
		return policy;

	apmu_policy_put(policy);
	return err ? ERR_PTR(err) : NULL;
}

struct apmu_policy *apmu_policy_load_firmware(struct apmu *apmu, const char *name,
					      const struct apmu_policy_request *request, char *why)
{
	struct apmu_policy_request with_image = *request;
	const struct firmware *file;
	struct apmu_policy *policy;
	int err;

	err = apmu_request_firmware(apmu, &file, name, why);
	if (err)
		return ERR_PTR(err);

	with_image.image = file->data;
	with_image.image_size = file->size;
	policy = apmu_policy_load(apmu, &with_image, why);
	release_firmware(file);
	return policy;
}
