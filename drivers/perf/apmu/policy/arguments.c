// SPDX-License-Identifier: GPL-2.0-only
/* Checking a load's events, parameters, period, CPUs and ring against the policy's file. */
#include <linux/cpumask.h>
#include <linux/slab.h>

#include "internal.h"
#include "refuse.h"

static int apmu_decode_event(struct apmu_policy *policy, unsigned int i,
			     const struct apmu_event_spec *spec, char *why)
{
	const struct apmu_event_config config = { spec->config, spec->config1, spec->config2 };
	const char *refusal;

	if (spec->flags & ~(APMU_EVENT_WAKE | APMU_EVENT_PRIVATE) || spec->reserved)
		refusal = "it has an unknown flag, or a reserved field is set";
	else if (policy->thread)
		refusal = apmu_thread_events_decode(policy->thread, &config, &policy->events[i]);
	else
		refusal = apmu_event_decode(policy->policies->pe.apmu, &config, &policy->events[i]);
	if (refusal)
		return apmu_refuse(why, -EINVAL, "Event %u is refused: %s.", i, refusal);

	if (spec->flags & APMU_EVENT_WAKE)
		policy->wake_events |= BIT(i);
	if (spec->flags & APMU_EVENT_PRIVATE || policy->thread)
		policy->private_events |= BIT(i);

	/* The host writes that counter, and makes it pending only as threads change turns. */
	if (spec->flags & APMU_EVENT_WAKE && policy->thread && !policy->thread->turns.member &&
	    spec->config == APMU_PERF_CONFIG(APMU_EVENT_TASK_AWAY))
		return apmu_refuse(why, -EINVAL, "Event %u cannot wake a policy.", i);
	return 0;
}

static bool apmu_fits_event_units(const struct apmu_policy *policy)
{
	u32 codes[APMU_MAX_PORTS + 1] = {};

	for (unsigned int i = 0; i < policy->nr_events; i++) {
		const struct apmu_selector *selectors =
			policy->thread ? apmu_thread_events_selector(policy->thread, i) :
					 policy->events[i].selectors;

		for (unsigned int j = 0; j < policy->events[i].nr; j++) {
			unsigned int port = selectors[j].filter.port;

			codes[port] |= BIT(selectors[j].evu_code) & APMU_EVU_CODES;
			if (hweight32(codes[port]) > APMU_EVU_NR_SLOTS)
				return false;
		}
	}
	return true;
}

static int apmu_decode_events(struct apmu_policy *policy,
			      const struct apmu_policy_request *request, char *why)
{
	const struct apmu_image *image = &policy->image;
	const struct apmu_event_spec *specs = request->nr_events ? request->events : image->events;
	unsigned int nr = request->nr_events ?: image->nr_events, nr_counters = 0;

	if (nr < image->min_events || nr > image->max_events)
		return apmu_refuse(why, -EINVAL, "Policy %s takes %u to %u events, not %u.",
				   apmu_policy_name(policy), image->min_events, image->max_events,
				   nr);

	policy->specs = kmemdup(specs, nr * sizeof(*specs), GFP_KERNEL);
	policy->events = kcalloc(nr, sizeof(*policy->events), GFP_KERNEL);
	if (!policy->specs || !policy->events)
		return -ENOMEM;

	policy->nr_events = nr;
	policy->wake_events = image->header->wake_events & (BIT(nr) - 1);
	policy->private_events = image->header->private_events;
	for (unsigned int i = 0; i < nr; i++) {
		int err = apmu_decode_event(policy, i, &specs[i], why);

		if (err)
			return err;
		nr_counters += policy->events[i].nr;
	}

	if (nr_counters > APMU_CONTEXT_COUNTERS)
		return apmu_refuse(why, -E2BIG, "The events take %u counters, and the limit is %d.",
				   nr_counters, APMU_CONTEXT_COUNTERS);
	if (!apmu_fits_event_units(policy))
		return apmu_refuse(why, -E2BIG,
				   "The events take more than the %d slots of a core's event unit.",
				   APMU_EVU_NR_SLOTS);
	if (policy->wake_events && !image->header->hooks[APMU_HOOK_ACTIVITY])
		return apmu_refuse(why, -EINVAL,
				   "Policy %s has no activity hook for an event to wake.",
				   apmu_policy_name(policy));
	return 0;
}

static int apmu_take_params(struct apmu_policy *policy,
			    const struct apmu_policy_request *request, char *why)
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

static int apmu_take_throttle_cpus(struct apmu_policy *policy, u64 cpus, char *why)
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
	if (!throttles && cpus && !(policy->image.header->flags & APMU_IMAGE_MAY_THROTTLE))
		return apmu_refuse(why, -EINVAL, "Policy %s does not throttle CPUs.",
				   apmu_policy_name(policy));

	policy->throttle_cpus = cpus;
	return 0;
}

int apmu_policy_take_arguments(struct apmu_policy *policy,
			       const struct apmu_policy_request *request, char *why)
{
	const struct apmu_image_header *header = policy->image.header;
	int err;

	policy->period = request->period ?: header->period;
	err = apmu_image_check_period(&policy->image, policy->period, why);
	if (err)
		return err;

	err = apmu_decode_events(policy, request, why);
	if (err)
		return err;

	err = apmu_take_params(policy, request, why);
	if (err)
		return err;

	err = apmu_take_throttle_cpus(policy, request->throttle_cpus, why);
	if (err)
		return err;

	if (request->ring_records && !header->record_size)
		return apmu_refuse(why, -EINVAL, "Policy %s emits no records.", header->name);
	return apmu_policy_init_ring(policy, request->ring_records ?: header->ring_records);
}
