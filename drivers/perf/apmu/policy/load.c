// SPDX-License-Identifier: GPL-2.0-only
/* From a request to a policy that is ready to run: checking it, and claiming its counters. */
#include <linux/cpumask.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "internal.h"
#include "refuse.h"
#include "stall/stall.h"

static int decode_event(struct apmu_policy *policy, unsigned int i,
			const struct apmu_event_spec *spec, char *why)
{
	const struct apmu_event_config config = { spec->config, spec->config1, spec->config2 };
	const char *refusal;

	if (spec->flags & ~(APMU_EVENT_WAKE | APMU_EVENT_PRIVATE) || spec->reserved)
		refusal = "it has an unknown flag, or a reserved field is set";
	else if (policy->follower)
		refusal = apmu_follower_decode(policy->follower, &config, &policy->events[i]);
	else
		refusal = apmu_event_decode(policy->policies->pe.apmu, &config, &policy->events[i]);
	if (refusal)
		return apmu_refuse(why, -EINVAL, "Event %u is refused: %s.", i, refusal);

	if (spec->flags & APMU_EVENT_WAKE)
		policy->wake_events |= BIT(i);
	if (spec->flags & APMU_EVENT_PRIVATE || policy->follower)
		policy->private_events |= BIT(i);

	/* The host writes that counter, so nothing makes it pending. */
	if (policy->wake_events & BIT(i) && spec->config == APMU_PERF_CONFIG(APMU_EVENT_TASK_AWAY))
		return apmu_refuse(why, -EINVAL, "Event %u cannot wake a policy.", i);
	return 0;
}

static bool fits_event_units(const struct apmu_policy *policy)
{
	u32 codes[APMU_MAX_PORTS + 1] = {};

	for (unsigned int i = 0; i < policy->nr_events; i++) {
		const struct apmu_selector *selectors = policy->follower ?
			apmu_follower_selector(policy->follower, i) : policy->events[i].selectors;

		for (unsigned int j = 0; j < policy->events[i].nr; j++) {
			unsigned int port = selectors[j].filter.port;

			codes[port] |= BIT(selectors[j].evu_code) & APMU_EVU_CODES;
			if (hweight32(codes[port]) > APMU_EVU_NR_SLOTS)
				return false;
		}
	}
	return true;
}

static int follow_task(struct apmu_policy *policy, const struct apmu_task *task, char *why)
{
	struct apmu_follower *follower;

	if (!task)
		return 0;

	follower = apmu_follower_create(policy->policies->pe.apmu, task, why);
	if (IS_ERR(follower))
		return PTR_ERR(follower);

	policy->follower = follower;
	return 0;
}

static int decode_events(struct apmu_policy *policy, const struct apmu_policy_request *request,
			 char *why)
{
	const struct apmu_image *image = &policy->image;
	const struct apmu_event_spec *specs = request->nr_events ? request->events : image->events;
	unsigned int nr = request->nr_events ?: image->nr_events, nr_counters = 0;

	if (nr < image->min_events || nr > image->max_events)
		return apmu_refuse(why, -EINVAL, "Policy %s takes %u to %u events, not %u.",
				   apmu_policy_name(policy), image->min_events, image->max_events,
				   nr);

	policy->events = kcalloc(nr, sizeof(*policy->events), GFP_KERNEL);
	if (!policy->events)
		return -ENOMEM;

	policy->nr_events = nr;
	policy->wake_events = image->header->wake_events & (BIT(nr) - 1);
	policy->private_events = image->header->private_events;
	for (unsigned int i = 0; i < nr; i++) {
		int err = decode_event(policy, i, &specs[i], why);

		if (err)
			return err;
		nr_counters += policy->events[i].nr;
	}

	if (nr_counters > APMU_CONTEXT_COUNTERS)
		return apmu_refuse(why, -E2BIG, "The events take %u counters, and the limit is %d.",
				   nr_counters, APMU_CONTEXT_COUNTERS);
	if (!fits_event_units(policy))
		return apmu_refuse(why, -E2BIG,
				   "The events take more than the %d slots of a core's event unit.",
				   APMU_EVU_NR_SLOTS);
	if (policy->wake_events && !image->header->hooks[APMU_HOOK_ACTIVITY])
		return apmu_refuse(why, -EINVAL,
				   "Policy %s has no activity hook for an event to wake.",
				   apmu_policy_name(policy));
	return 0;
}

static int set_params(struct apmu_policy *policy, const struct apmu_policy_request *request,
		      char *why)
{
	const struct apmu_image *image = &policy->image;
	/* The image is this policy's own copy. */
	void *state = (void *)image->state;
	u8 fields[APMU_MAX_FIELDS];
	int err;

	err = apmu_image_find_params(image, request->params, request->nr_params, fields, why);
	for (unsigned int i = 0; !err && i < request->nr_params; i++) {
		const struct apmu_image_field *field = &image->fields[fields[i]];

		memcpy(state + field->offset, &request->params[i].value, field->size);
	}
	return err;
}

static int set_throttle_cpus(struct apmu_policy *policy, u64 cpus, char *why)
{
	bool throttles = policy->image.header->flags & APMU_IMAGE_THROTTLES;
	u64 absent = cpus & ~(u64)(u32)cpumask_bits(cpu_possible_mask)[0];

	if (absent)
		return apmu_refuse(why, -EINVAL, "There is no CPU %u to throttle.",
				   (unsigned int)__ffs64(absent));
	if (throttles && !cpus)
		return apmu_refuse(why, -EINVAL,
				   "Policy %s throttles CPUs, so say which ones it may.",
				   apmu_policy_name(policy));
	if (!throttles && cpus)
		return apmu_refuse(why, -EINVAL, "Policy %s does not throttle CPUs.",
				   apmu_policy_name(policy));

	policy->throttle_cpus = cpus;
	return 0;
}

static int set_ring(struct apmu_policy *policy, u32 records, char *why)
{
	const struct apmu_image_header *header = policy->image.header;

	if (records && !header->record_size)
		return apmu_refuse(why, -EINVAL, "Policy %s emits no records.", header->name);

	return apmu_ring_init(&policy->ring, &policy->policies->pe, header->record_size,
			      records ?: header->ring_records);
}

static int fill_in(struct apmu_policy *policy, const struct apmu_policy_request *request, char *why)
{
	void *file = kmemdup(request->image, request->image_size, GFP_KERNEL);
	int err;

	if (!file)
		return -ENOMEM;

	err = apmu_image_parse(&policy->image, file, request->image_size, why);
	if (err)
		return err;

	snprintf(policy->owner, sizeof(policy->owner), APMU_OWNER_PREFIX "%s",
		 apmu_policy_name(policy));
	policy->period = request->period ?: policy->image.header->period;

	return apmu_image_check_period(&policy->image, policy->period, why) ?:
	       follow_task(policy, request->task, why) ?:
	       decode_events(policy, request, why) ?:
	       set_params(policy, request, why) ?:
	       set_throttle_cpus(policy, request->throttle_cpus, why) ?:
	       set_ring(policy, request->ring_records, why);
}

/* Check all that does not depend on what else is loaded. The policy holds only memory. */
struct apmu_policy *apmu_policy_create(struct apmu_policies *policies,
				       const struct apmu_policy_request *request, char *why)
{
	int err = apmu_image_check_size(request->image_size, why);
	struct apmu_policy *policy;

	if (err)
		return ERR_PTR(err);

	policy = kzalloc(sizeof(*policy), GFP_KERNEL);
	if (!policy)
		return ERR_PTR(-ENOMEM);

	policy->policies = policies;
	policy->pid = get_pid(request->pid);
	policy->references = 1;

	err = fill_in(policy, request, why);
	if (err) {
		apmu_policy_destroy(policy);
		return ERR_PTR(err);
	}
	return policy;
}

void apmu_policy_destroy(struct apmu_policy *policy)
{
	apmu_ring_destroy(&policy->ring);
	apmu_follower_destroy(policy->follower);
	put_pid(policy->pid);
	kfree(policy->events);
	kfree(policy->image.header);
	kfree(policy);
}

static int claim_event(struct apmu_policy *policy, unsigned int i)
{
	unsigned int flags = policy->private_events & BIT(i) ? APMU_CLAIM_PRIVATE : 0;
	struct apmu_event *event = &policy->events[i];
	int err;

	err = apmu_event_get(policy->policies->pe.apmu, event, flags, policy->owner);
	for (unsigned int j = 0; !err && j < event->nr; j++) {
		policy->counters |= BIT(event->claims[j].index);
		if (policy->wake_events & BIT(i))
			policy->wake |= BIT(event->claims[j].index);
	}
	return err;
}

/* Claim the policy's counters, and doorbells if it throttles: all or none. */
int apmu_policy_claim(struct apmu_policy *policy, char *why)
{
	struct apmu *apmu = policy->policies->pe.apmu;
	int err = 0;

	/* Doorbells go first, as not every counter can be one. */
	if (policy->throttle_cpus) {
		err = apmu_doorbells_get(apmu, policy->throttle_cpus, !policy->pid, why);
		if (err && err != -ENOSPC)
			return err;
		policy->has_doorbells = !err;
	}
	for (unsigned int i = 0; !err && i < policy->nr_events; i++)
		err = claim_event(policy, i);
	if (!err && policy->follower)
		err = apmu_follower_start(policy->follower, why);
	if (!err)
		return 0;

	apmu_policy_unclaim(policy);
	if (err == -EBUSY && !policy->follower)
		return apmu_refuse(why, err, "A core's event unit has no slot free for policy %s.",
				   apmu_policy_name(policy));
	if (err == -ENOSPC)
		apmu_explain_no_counters(apmu, policy->owner, why);
	return err;
}

void apmu_policy_unclaim(struct apmu_policy *policy)
{
	apmu_follower_stop(policy->follower);
	for (unsigned int i = 0; i < policy->nr_events; i++)
		apmu_event_put(&policy->events[i]);
	policy->counters = 0;
	policy->wake = 0;

	if (policy->has_doorbells)
		apmu_doorbells_put(policy->policies->pe.apmu, policy->throttle_cpus, !policy->pid);
	policy->has_doorbells = false;
}
