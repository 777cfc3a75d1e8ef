// SPDX-License-Identifier: GPL-2.0-only
/* A loaded policy's life: it runs, ends by being stopped or evicted, and is freed. */
#include <linux/device.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "compat.h"
#include "internal.h"
#include "refuse.h"

/* Take a policy off the PE, whether it is alive or not, and give back its counters. */
static void apmu_policy_end(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	if (!apmu_policy_is_running(policy))
		return;

	apmu_schedule_remove(policy);
	/* Pairs with apmu_policy_has_ended(), so that its last records are seen. */
	smp_store_release(&policy->state, apmu_policy_explain_end(policy));
	policies->slots[policy->slot] = NULL;
	if (policy->state != APMU_POLICY_STOPPED && policy->evicted)
		policy->evicted(policy->data, policy->reason);

	apmu_pe_wait_cancel(&policies->pe, &policy->next_record);
	if (list_empty(&policies->running))
		apmu_pe_park(&policies->pe);
	apmu_policy_unclaim(policy);

	wake_up_interruptible_all(&policies->pe.readers);
	if (policy->result.fault)
		dev_warn_ratelimited(policies->pe.apmu->dev, "%s\n", policy->reason);
}

bool apmu_policy_has_ended(struct apmu_policy *policy)
{
	/* Pairs with apmu_policy_end(). */
	return smp_load_acquire(&policy->state) != APMU_POLICY_RUNNING;
}

/* Bring a policy's state and figures up to date. Returns whether it is running. */
bool apmu_policy_refresh(struct apmu_policy *policy)
{
	if (apmu_policy_is_running(policy) && !apmu_schedule_sync(policy))
		apmu_policy_end(policy);
	return apmu_policy_is_running(policy);
}

/* Wait for a hook that was asked for, and refuse with the reason if the policy has ended. */
int apmu_policy_await_hook(struct apmu_policy *policy, enum apmu_hook hook, char *why)
{
	int err = -ESRCH;

	if (apmu_policy_refresh(policy))
		return 0;

	if (policy->state == APMU_POLICY_PE_DEAD)
		err = -ENODEV;
	else if (APMU_RT_HOOK_NUMBER(policy->result.fault) == hook)
		err = -ECANCELED;
	return apmu_refuse(why, err, "%s", policy->reason);
}

static void apmu_policies_end_evicted(struct work_struct *work)
{
	struct apmu_policies *policies = container_of(work, struct apmu_policies, trouble);
	struct apmu_policy *policy, *next;

	guard(mutex)(&policies->lock);
	list_for_each_entry_safe(policy, next, &policies->running, node)
		apmu_policy_refresh(policy);
}

void apmu_policy_stop(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	apmu_policy_end(policy);
}

static bool apmu_policy_is_listed(struct apmu_policy *policy)
{
	lockdep_assert_held(&policy->policies->lock);
	return xa_load(&policy->policies->ids, policy->id) == policy;
}

static void apmu_policy_end_and_unlist(struct apmu_policy *policy)
{
	apmu_policy_end(policy);
	if (apmu_policy_is_listed(policy))
		xa_erase(&policy->policies->ids, policy->id);
}

struct apmu_policy *apmu_policy_get(struct apmu *apmu, u32 id)
{
	struct apmu_policy *policy;

	guard(mutex)(&apmu->policies->lock);
	policy = xa_load(&apmu->policies->ids, id);
	if (!policy)
		return ERR_PTR(-ENOENT);
	if (!policy->pid)
		return ERR_PTR(-EBUSY);

	policy->references++;
	return policy;
}

/* Returns whether that was the last reference. */
static bool apmu_policy_drop(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	if (--policy->references)
		return false;

	policy->evicted = NULL;
	apmu_policy_end_and_unlist(policy);
	apmu_pe_wait_cancel(&policy->policies->pe, &policy->next_record);
	apmu_memory_put(policy);
	return true;
}

void apmu_policy_put(struct apmu_policy *policy)
{
	if (!apmu_policy_drop(policy))
		return;

	apmu_thread_events_destroy(policy->thread);
	apmu_ring_destroy(&policy->ring);
	put_pid(policy->pid);
	kfree(policy->events);
	kfree(policy->specs);
	kvfree(policy->image.header);
	kfree(policy);
}

void apmu_policy_detach(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	/* It may have been unloaded already. */
	if (!apmu_policy_is_listed(policy))
		return;

	policy->detached = true;
	policy->references++;
}

void apmu_policy_unload(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	apmu_policy_end_and_unlist(policy);
	policy->references -= policy->detached;
	policy->detached = false;
}

void apmu_policies_shut_down(struct apmu *apmu)
{
	struct apmu_policies *policies = apmu->policies;

	scoped_guard(mutex, &policies->lock) {
		strscpy(policies->death, "The system is shutting down.", sizeof(policies->death));
		apmu_pe_shut_down(&policies->pe);
	}
	flush_work(&policies->trouble);
}

/* Descriptors pin the module, so each policy that is left is detached, and has no other user. */
static void apmu_policies_exit(void *data)
{
	struct apmu_policies *policies = data;
	struct apmu_policy *policy;
	unsigned long id;

	xa_for_each(&policies->ids, id, policy)
		apmu_policy_put(policy);

	cancel_work_sync(&policies->trouble);
	xa_destroy(&policies->ids);
}

int apmu_policies_init(struct apmu *apmu)
{
	struct apmu_policies *policies = devm_kzalloc(apmu->dev, sizeof(*policies), GFP_KERNEL);
	int err;

	if (!policies)
		return -ENOMEM;

	mutex_init(&policies->lock);
	xa_init_flags(&policies->ids, XA_FLAGS_ALLOC1);
	INIT_LIST_HEAD(&policies->running);
	INIT_WORK(&policies->trouble, apmu_policies_end_evicted);
	apmu->policies = policies;

	err = apmu_pe_init(&policies->pe, apmu, &policies->trouble);
	if (err)
		return err;

	err = apmu_memory_init(policies);
	if (err)
		return err;

	return devm_add_action_or_reset(apmu->dev, apmu_policies_exit, policies);
}
