/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A policy is a small program for the PE: a few hooks and one block of state. It
 * can hand records to its owner and throttle CPUs. This layer loads policies, runs
 * them, and reads their state and records. Users' policies come through
 * /dev/apmu0, and the budget layer loads one of its own, the regulator.
 *
 * The functions here sleep. Those that take @why put a sentence there when they
 * fail, so it must have room for APMU_TEXT_SIZE bytes.
 */
#ifndef APMU_POLICY_H
#define APMU_POLICY_H

#include <linux/apmu.h>
#include <linux/poll.h>
#include <linux/uidgid.h>

struct apmu;
struct apmu_policy;
struct iov_iter;

/* Together, verified policies delay the regulator by at most 1 ms at 250 MHz. In cycles: */
#define APMU_POLICY_MAX_DELAY	250000

/**
 * struct apmu_policy_request - what to load
 * @image: a policy file's contents, not needed after the load
 * @image_size: in bytes
 * @events: @nr_events events, or none for the image's own
 * @nr_events: see @events
 * @task: a thread for the events to follow, or NULL
 * @params: @nr_params parameters
 * @nr_params: see @params
 * @period: in cycles; 0 for the image's
 * @ring_records: 0 for the image's
 * @throttle_cpus: bit n lets it throttle CPU n
 * @flags: %APMU_LOAD_CHECK_ONLY or 0; others are ignored
 * @pid: the loading process, or NULL for a policy of the driver's own, which
 *       users can list but neither open nor unload
 * @uid: the loading user
 * @evicted: if set, called once, within 95 ms, if the policy is evicted or the PE
 *           dies. It runs in process context under the layer's lock, so it must not
 *           call into this layer or take a lock that is held around such calls.
 * @data: for @evicted
 */
struct apmu_policy_request {
	const void *image;
	size_t image_size;
	const struct apmu_event_spec *events;
	unsigned int nr_events;
	const struct apmu_task *task;
	const struct apmu_param *params;
	unsigned int nr_params;
	u32 period;
	u32 ring_records;
	u64 throttle_cpus;
	u32 flags;
	struct pid *pid;
	kuid_t uid;
	void (*evicted)(void *data, const char *reason);
	void *data;
};

int apmu_policies_init(struct apmu *apmu);
/* Stop the PE, end every policy and so release every CPU, and refuse later loads. */
void apmu_policies_shut_down(struct apmu *apmu);
enum apmu_pe_state apmu_policies_pe_state(struct apmu *apmu);
void apmu_policies_get_info(struct apmu *apmu, struct apmu_info *info);

/* The status of the policy with the next id above @status's, or -ENOENT. */
int apmu_policies_next(struct apmu *apmu, struct apmu_policy_status *status);

/* Claim the runtime's counter ahead of need, so that no later load lacks it. Calls nest. */
int apmu_policies_reserve(struct apmu *apmu, char *why);
void apmu_policies_unreserve(struct apmu *apmu);

/**
 * apmu_policy_load() - check a policy, load it and run its start hook
 * @apmu: the device
 * @request: what to load
 * @why: for a refusal
 *
 * Return: a reference to the policy, NULL after APMU_LOAD_CHECK_ONLY, or an ERR_PTR().
 */
struct apmu_policy *apmu_policy_load(struct apmu *apmu, const struct apmu_policy_request *request,
				     char *why);

/* The same, with the image from a firmware file such as "apmu/regulator.apmu". */
struct apmu_policy *apmu_policy_load_firmware(struct apmu *apmu, const char *name,
					      const struct apmu_policy_request *request, char *why);

/* A reference to a user's policy, -ENOENT, or -EBUSY for one of the driver's own. */
struct apmu_policy *apmu_policy_get(struct apmu *apmu, u32 id);
/* Stop the policy and take it off the list. The caller keeps its reference. */
void apmu_policy_unload(struct apmu_policy *policy);

/* Keep the policy, with no other reference, until apmu_policy_unload(). */
void apmu_policy_detach(struct apmu_policy *policy);

/* The last reference stops and frees the policy. @evicted is not called after that. */
void apmu_policy_put(struct apmu_policy *policy);

/* Run the stop hook and free the code and counters. The state and records remain. */
void apmu_policy_stop(struct apmu_policy *policy);

/* Set parameters and, unless it is 0, the period, all at once; then run the update hook. */
int apmu_policy_update(struct apmu_policy *policy, const struct apmu_param *params,
		       unsigned int nr_params, u32 period, char *why);

/*
 * Copy whole words from or to the state. A read is the state as it was between
 * two hooks. A write is atomic only up to APMU_POLICY_ATOMIC_SIZE bytes; hooks
 * run between the pieces of a longer one, and it gives -ESRCH once the policy
 * has ended. A longer read suspends this policy, but no other, while it lasts.
 */
#define APMU_POLICY_ATOMIC_SIZE	192
int apmu_policy_read(struct apmu_policy *policy, size_t offset, void *data, size_t size);
int apmu_policy_write(struct apmu_policy *policy, size_t offset, const void *data, size_t size);

/* Change which CPUs a running policy may throttle. On return it throttles no other. */
int apmu_policy_set_throttle_cpus(struct apmu_policy *policy, u32 cpus, char *why);

void apmu_policy_get_status(struct apmu_policy *policy, struct apmu_policy_status *status);
/* Fill in the sizes, the state's address and the registers. */
void apmu_policy_inspect(struct apmu_policy *policy, struct apmu_inspect *inspect);

/* As read() and poll() on a policy's descriptor. */
ssize_t apmu_policy_read_records(struct apmu_policy *policy, struct iov_iter *to, bool wait);
__poll_t apmu_policy_poll(struct apmu_policy *policy, struct file *file, poll_table *table);

/* These do not sleep. */
/* Whether a load of @image would verify it, if it accepted it at all. */
bool apmu_policy_image_is_sandboxed(const void *image, size_t size);
/* The file, with the parameters of the load, and the events. They last as long as the policy. */
const void *apmu_policy_image(const struct apmu_policy *policy);
const struct apmu_event_spec *apmu_policy_events(const struct apmu_policy *policy);
kuid_t apmu_policy_uid(const struct apmu_policy *policy);
/* Reads one word of the state as it is now, in any context but under a run queue's lock. */
u32 apmu_policy_peek(struct apmu_policy *policy, size_t offset);
u32 apmu_policy_id(const struct apmu_policy *policy);
bool apmu_policy_has_ended(struct apmu_policy *policy);
bool apmu_policy_state_has(const struct apmu_policy *policy, size_t offset, size_t size);

#endif /* APMU_POLICY_H */
