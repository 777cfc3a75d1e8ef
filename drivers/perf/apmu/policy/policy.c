// SPDX-License-Identifier: GPL-2.0-only
/* A policy's life: it is loaded, runs, ends by being stopped or evicted, and is freed. */
#include <linux/device.h>
#include <linux/firmware.h>
#include <linux/pid.h>

#include <asm/csr.h>

#include "compat.h"
#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

static u32 hook_limit(struct apmu *apmu)
{
	return apmu->clock_hz / (USEC_PER_SEC / APMU_PE_HOOK_LIMIT_US);
}

static bool is_running(const struct apmu_policy *policy)
{
	return policy->state == APMU_POLICY_RUNNING;
}

static bool is_dead(struct apmu_policies *policies)
{
	return apmu_pe_state(&policies->pe) == APMU_PE_DEAD;
}

/* The first call must come while the policy that hung the PE still has its slot. */
static const char *death(struct apmu_policies *policies)
{
	struct apmu_policy *culprit;
	unsigned int hook;

	if (policies->death[0])
		return policies->death;

	culprit = apmu_slot_running(policies, &hook);
	if (culprit)
		scnprintf(policies->death, sizeof(policies->death),
			  "The PE hung in the %s hook of policy %s, and is dead until the chip is reset.",
			  apmu_hook_name(hook), apmu_policy_name(culprit));
	else
		strscpy(policies->death,
			"The PE does not answer, and is dead until the chip is reset.",
			sizeof(policies->death));

	dev_err(policies->pe.apmu->dev, "%s\n", policies->death);
	return policies->death;
}

static const char *trap_name(u32 mcause)
{
	switch (mcause) {
	case EXC_INST_ACCESS:
		return "a jump out of the ISPM";
	case EXC_INST_ILLEGAL:
		return "an illegal instruction, or apmu_abort()";
	case EXC_LOAD_ACCESS:
		return "a bus error on a load";
	default:
		return "an unexpected exception";
	}
}

static enum apmu_policy_state explain_end(struct apmu_policy *policy)
{
	const char *hook = apmu_hook_name(policy->result.fault - 1);
	struct apmu_policies *policies = policy->policies;
	const char *name = apmu_policy_name(policy);
	char *why = policy->reason;

	if (policy->result.fault && policy->result.mcause)
		return apmu_refuse(why, APMU_POLICY_TRAPPED,
				   "Policy %s trapped at %#x in its %s hook: %s.", name,
				   policy->fault_pc, hook, trap_name(policy->result.mcause));
	if (policy->result.fault)
		return apmu_refuse(why, APMU_POLICY_RUNAWAY,
				   "Policy %s was evicted because its %s hook ran for more than %u cycles.",
				   name, hook, hook_limit(policies->pe.apmu));
	if (is_dead(policies))
		return apmu_refuse(why, APMU_POLICY_PE_DEAD, "%s", death(policies));
	return apmu_refuse(why, APMU_POLICY_STOPPED, "Policy %s was stopped.", name);
}

/* Take a policy off the PE, whether it is alive or not, and give back its counters. */
static void end(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	lockdep_assert_held(&policies->lock);
	if (!is_running(policy))
		return;

	apmu_slot_remove(policy);
	apmu_pe_add_suspects(&policies->pe, -!!policy->pid);
	/* Pairs with apmu_policy_has_ended(), so that its last records are seen. */
	smp_store_release(&policy->state, explain_end(policy));
	policies->slots[policy->slot] = NULL;
	if (list_empty(&policies->running))
		apmu_pe_park(&policies->pe);
	apmu_policy_unclaim(policy);

	wake_up_interruptible_all(&policies->pe.readers);
	if (policy->result.fault)
		dev_warn_ratelimited(policies->pe.apmu->dev, "%s\n", policy->reason);
	if (policy->state != APMU_POLICY_STOPPED && policy->evicted)
		policy->evicted(policy->data, policy->reason);
}

/* Bring a policy's state and figures up to date. Returns whether it is running. */
static bool refresh(struct apmu_policy *policy)
{
	if (is_running(policy) && !apmu_slot_sync(policy))
		end(policy);
	return is_running(policy);
}

static void end_evicted(struct work_struct *work)
{
	struct apmu_policies *policies = container_of(work, struct apmu_policies, trouble);
	struct apmu_policy *policy, *next;

	guard(mutex)(&policies->lock);
	list_for_each_entry_safe(policy, next, &policies->running, node)
		refresh(policy);
}

/* Wait for a hook that was asked for, and refuse with the reason if it did not return. */
static int await_hook(struct apmu_policy *policy, enum apmu_hook hook, char *why)
{
	if (refresh(policy))
		return 0;
	if (policy->state == APMU_POLICY_PE_DEAD)
		return apmu_refuse(why, -ENODEV, "%s", policy->reason);
	return apmu_refuse(why, policy->result.fault == hook + 1 ? -ECANCELED : -ESRCH, "%s",
			   policy->reason);
}

static void unlist(struct apmu_policy *policy)
{
	xa_cmpxchg(&policy->policies->ids, policy->id, policy, NULL, 0);
}

static void put_locked(struct apmu_policy *policy)
{
	if (--policy->references)
		return;

	policy->evicted = NULL;
	end(policy);
	unlist(policy);
	apmu_space_put(policy);
	apmu_policy_destroy(policy);
}

static int run(struct apmu_policy *policy, char *why)
{
	struct apmu_policies *policies = policy->policies;
	int err;

	if (is_dead(policies))
		return apmu_refuse(why, -ENODEV, "%s", death(policies));

	err = xa_alloc_cyclic(&policies->ids, &policy->id, policy, xa_limit_31b,
			      &policies->next_id, GFP_KERNEL);
	if (err < 0)
		return err;

	err = apmu_space_get(policy, why) ?: apmu_pe_reserve(&policies->pe, why);
	if (err)
		return err;

	err = apmu_policy_claim(policy, why);
	if (!err && list_empty(&policies->running))
		err = apmu_pe_start(&policies->pe, why);
	apmu_pe_unreserve(&policies->pe);
	if (err) {
		apmu_policy_unclaim(policy);
		return is_dead(policies) ? apmu_refuse(why, -ENODEV, "%s", death(policies)) : err;
	}

	policy->state = APMU_POLICY_RUNNING;
	apmu_pe_add_suspects(&policies->pe, !!policy->pid);
	apmu_slot_add(policy);
	err = await_hook(policy, APMU_HOOK_START, why);

	/* An eviction from a later hook is for the owner to find, however soon it came. */
	return err == -ESRCH && policy->pid ? 0 : err;
}

struct apmu_policy *apmu_policy_load(struct apmu *apmu, const struct apmu_policy_request *request,
				     char *why)
{
	struct apmu_policies *policies = apmu->policies;
	bool check_only = request->flags & APMU_LOAD_CHECK_ONLY;
	struct apmu_policy *policy;
	int err;

	/* For the failures that have nothing more to say. */
	strscpy(why, "The kernel is out of memory.", APMU_TEXT_SIZE);

	policy = apmu_policy_create(policies, request, why);
	if (IS_ERR(policy))
		return policy;

	guard(mutex)(&policies->lock);
	err = apmu_pe_fetch_runtime(&policies->pe, why) ?: apmu_space_check(policy, why);
	if (!err && !check_only)
		err = run(policy, why);
	if (!err)
		why[0] = '\0';
	if (err || check_only) {
		put_locked(policy);
		return err ? ERR_PTR(err) : NULL;
	}

	policy->evicted = request->evicted;
	policy->data = request->data;
	return policy;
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

void apmu_policy_put(struct apmu_policy *policy)
{
	struct apmu_policies *policies = policy->policies;

	guard(mutex)(&policies->lock);
	put_locked(policy);
}

void apmu_policy_stop(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	end(policy);
}

bool apmu_policy_has_ended(struct apmu_policy *policy)
{
	/* Pairs with end(). */
	return smp_load_acquire(&policy->state) != APMU_POLICY_RUNNING;
}

void apmu_policy_detach(struct apmu_policy *policy)
{
	guard(mutex)(&policy->policies->lock);
	/* It may have been unloaded already. */
	if (xa_load(&policy->policies->ids, policy->id) != policy)
		return;

	policy->detached = true;
	policy->references++;
}

static struct apmu_policy *find_users_policy(struct apmu_policies *policies, u32 id)
{
	struct apmu_policy *policy = xa_load(&policies->ids, id);

	if (!policy)
		return ERR_PTR(-ENOENT);
	return policy->pid ? policy : ERR_PTR(-EBUSY);
}

u32 apmu_policy_id(const struct apmu_policy *policy)
{
	return policy->id;
}

struct apmu_policy *apmu_policy_get(struct apmu *apmu, u32 id)
{
	struct apmu_policy *policy;

	guard(mutex)(&apmu->policies->lock);
	policy = find_users_policy(apmu->policies, id);
	if (!IS_ERR(policy))
		policy->references++;
	return policy;
}

static void unload(struct apmu_policy *policy)
{
	end(policy);
	unlist(policy);
	if (policy->detached) {
		policy->detached = false;
		put_locked(policy);
	}
}

int apmu_policy_unload(struct apmu *apmu, u32 id)
{
	struct apmu_policy *policy;

	guard(mutex)(&apmu->policies->lock);
	policy = find_users_policy(apmu->policies, id);
	if (IS_ERR(policy))
		return PTR_ERR(policy);

	unload(policy);
	return 0;
}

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
	if (!is_running(policy))
		return apmu_refuse(why, -ESRCH, "%s", policy->reason);

	apmu_slot_update(policy, params, fields, nr_params, period);
	return await_hook(policy, APMU_HOOK_UPDATE, why);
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
	offset += policy->state_offset;

	guard(mutex)(&policy->policies->lock);
	if (!is_running(policy)) {
		apmu_pe_read(pe, offset, data, size);
	} else if (size <= APMU_POLICY_ATOMIC_SIZE) {
		apmu_pe_pause(pe);
		apmu_pe_get_words(pe, offset, data, size);
		apmu_pe_resume(pe);
	} else {
		apmu_slot_suspend(policy, true);
		apmu_pe_read(pe, offset, data, size);
		apmu_slot_suspend(policy, false);
	}
	return 0;
}

int apmu_policy_write(struct apmu_policy *policy, size_t offset, const void *data, size_t size)
{
	static_assert(APMU_POLICY_ATOMIC_SIZE == APMU_PE_CHUNK);

	if (!apmu_policy_state_has(policy, offset, size))
		return -EINVAL;

	guard(mutex)(&policy->policies->lock);
	if (!is_running(policy))
		return -ESRCH;

	apmu_pe_write(&policy->policies->pe, policy->state_offset + offset, data, size);
	return 0;
}

u32 apmu_policy_peek(struct apmu_policy *policy, size_t offset)
{
	u32 word;

	apmu_pe_read(&policy->policies->pe, policy->state_offset + offset, &word, sizeof(word));
	return word;
}

int apmu_policy_set_throttle_cpus(struct apmu_policy *policy, u32 cpus, char *why)
{
	struct apmu *apmu = policy->policies->pe.apmu;
	u32 before;
	int err;

	guard(mutex)(&policy->policies->lock);
	if (!is_running(policy))
		return apmu_refuse(why, -ESRCH, "%s", policy->reason);

	err = apmu_doorbells_get(apmu, cpus, !policy->pid, why);
	if (err == -ENOSPC)
		apmu_explain_no_counters(apmu, policy->owner, why);
	if (err)
		return err;

	before = policy->throttle_cpus;
	policy->throttle_cpus = cpus;
	apmu_slot_set_throttle_cpus(policy);
	apmu_doorbells_put(apmu, before, !policy->pid);
	return 0;
}

static void get_status(struct apmu_policy *policy, struct apmu_policy_status *status)
{
	const struct apmu_image_header *header = policy->image.header;
	const struct apmu_rt_result *result = &policy->result;
	bool running = refresh(policy);

	*status = (struct apmu_policy_status){
		.id = policy->id,
		.state = policy->state,
		.flags = (policy->detached ? APMU_POLICY_F_DETACHED : 0) |
			 (policy->pid ? 0 : APMU_POLICY_F_KERNEL),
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
		.fault_hook = result->fault ? result->fault - 1 : 0,
		.fault_cause = result->mcause,
		.fault_pc = policy->fault_pc,
	};
	strscpy(status->name, header->name, sizeof(status->name));
	strscpy(status->reason, policy->reason, sizeof(status->reason));
	apmu_ring_count(&policy->ring, &status->records, &status->lost_records);
}

void apmu_policy_get_status(struct apmu_policy *policy, struct apmu_policy_status *status)
{
	guard(mutex)(&policy->policies->lock);
	get_status(policy, status);
}

int apmu_policies_next(struct apmu *apmu, struct apmu_policy_status *status)
{
	unsigned long id = status->id;
	struct apmu_policy *policy;

	guard(mutex)(&apmu->policies->lock);
	policy = xa_find_after(&apmu->policies->ids, &id, ULONG_MAX, XA_PRESENT);
	if (!policy)
		return -ENOENT;

	get_status(policy, status);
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
		.features = APMU_FEATURE_POLICIES | APMU_FEATURE_THROTTLE | APMU_FEATURE_TASK,
		.clock_hz = apmu->clock_hz,
		.abi = APMU_IMAGE_ABI,
		.nr_counters = APMU_NR_COUNTERS,
		.ispm_size = resource_size(apmu->ispm_res),
		.dspm_size = resource_size(apmu->dspm_res),
		.max_policies = APMU_RT_SLOTS,
		.min_period = APMU_MIN_PERIOD,
		.hook_limit = hook_limit(apmu),
	};

	guard(mutex)(&policies->lock);
	info->pe_state = apmu_pe_state(&policies->pe);
	info->free_counters = apmu_counters_free(apmu);
	info->dspm_free = apmu_dspm_free(policies);
	if (!apmu_pe_fetch_runtime(&policies->pe, why))
		info->ispm_free = apmu_ispm_free(policies);
	for (unsigned int slot = 0; slot < APMU_RT_SLOTS; slot++)
		info->nr_policies += !!policies->slots[slot];
}

int apmu_policies_reserve(struct apmu *apmu, char *why)
{
	guard(mutex)(&apmu->policies->lock);
	return apmu_pe_reserve(&apmu->policies->pe, why);
}

void apmu_policies_unreserve(struct apmu *apmu)
{
	guard(mutex)(&apmu->policies->lock);
	apmu_pe_unreserve(&apmu->policies->pe);
}

void apmu_policies_follow_housekeeping(struct apmu *apmu)
{
	apmu_pe_follow_housekeeping(&apmu->policies->pe);
}

/* Descriptors pin the module, so only detached policies can be left. */
static void unload_all(void *data)
{
	struct apmu_policies *policies = data;
	struct apmu_policy *policy;
	unsigned long id;

	mutex_lock(&policies->lock);
	xa_for_each(&policies->ids, id, policy)
		unload(policy);
	mutex_unlock(&policies->lock);

	cancel_work_sync(&policies->trouble);
	xa_destroy(&policies->ids);
}

int apmu_policies_init(struct apmu *apmu)
{
	struct apmu_policies *policies = devm_kzalloc(apmu->dev, sizeof(*policies), GFP_KERNEL);

	if (!policies)
		return -ENOMEM;

	mutex_init(&policies->lock);
	xa_init_flags(&policies->ids, XA_FLAGS_ALLOC1);
	INIT_LIST_HEAD(&policies->running);
	INIT_WORK(&policies->trouble, end_evicted);
	apmu->policies = policies;

	return apmu_pe_init(&policies->pe, apmu, &policies->trouble) ?:
	       apmu_space_init(policies) ?:
	       devm_add_action_or_reset(apmu->dev, unload_all, policies);
}
