/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the policy layer share. Others use policy.h. */
#ifndef APMU_POLICY_INTERNAL_H
#define APMU_POLICY_INTERNAL_H

#include <linux/xarray.h>

#include "counter/counter.h"
#include "thread_events.h"
#include "policy/verify/verify.h"
#include "pe/pe.h"
#include "policy.h"
#include "records.h"

#define APMU_OWNER_PREFIX	"policy "

/**
 * struct apmu_policies - the policies of one APMU
 * @pe: runs them, and is parked while none is running
 * @lock: also guards whatever changes in a policy except its ring
 * @ids: the policies that users can see, running or ended
 * @next_id: for @ids
 * @running: those that are running, in the order of their code in the ISPM
 * @slots: the same, by their slot in the runtime
 * @dspm_map: the blocks of the DSPM that are taken
 * @death: once the PE is dead, a sentence that says so
 * @trouble: ends the policies that were evicted, or whose PE died
 */
struct apmu_policies {
	struct apmu_pe pe;
	struct mutex lock;	/* guards what follows */
	struct xarray ids;
	u32 next_id;
	struct list_head running;
	struct apmu_policy *slots[APMU_RT_SLOTS];
	unsigned long *dspm_map;
	char death[APMU_TEXT_SIZE];
	struct work_struct trouble;
};

/**
 * struct apmu_policy - a loaded policy
 * @policies: its APMU's
 * @image: points into a copy of its file
 * @owner: its name as a holder of counters
 * @id: its number, once it is in &apmu_policies.ids
 * @pid: as in &struct apmu_policy_request
 * @evicted: likewise
 * @data: likewise
 * @references: how many descriptors and callers hold it, plus 1 if @detached
 * @detached: whether it stays without a process
 * @state: 0 until it runs, then an &enum apmu_policy_state
 * @reason: why it ended
 * @fault_pc: as in &struct apmu_policy_status
 * @result: the runtime's figures at the last pause
 * @time: the cycle of that pause
 * @time_ns: CLOCK_MONOTONIC at @time
 * @period: in cycles, or 0
 * @throttle_cpus: the CPUs that it may throttle
 * @has_doorbells: whether it holds a reference to their doorbells
 * @events: its events
 * @nr_events: how many
 * @follower: moves them with a thread, or NULL
 * @wake_events: bit n is set if event n runs the activity hook
 * @private_events: bit n is set if event n has counters of its own
 * @counters: those that it holds, as a mask
 * @wake: those of them that run the activity hook
 * @node: in &apmu_policies.running
 * @slot: its index in &apmu_policies.slots
 * @suspended: whether its hooks are being kept from running
 * @code_offset: where its code is in the ISPM
 * @state_offset: where its state is in the DSPM, or 0. Its ring follows, and
 *                both stay for readers after it has ended.
 * @ring: its records
 */
struct apmu_policy {
	struct apmu_policies *policies;
	struct apmu_image image;
	char owner[sizeof(APMU_OWNER_PREFIX) + APMU_NAME_SIZE];
	u32 id;
	struct pid *pid;
	void (*evicted)(void *data, const char *reason);
	void *data;
	unsigned int references;
	bool detached;

	enum apmu_policy_state state;
	char reason[APMU_TEXT_SIZE];
	u32 fault_pc;
	struct apmu_rt_result result;
	u64 time;
	u64 time_ns;

	u32 period;
	u32 throttle_cpus;
	bool has_doorbells;
	struct apmu_event *events;
	unsigned int nr_events;
	struct apmu_follower *follower;
	u32 wake_events;
	u32 private_events;
	u32 counters;
	u32 wake;

	struct list_head node;
	unsigned int slot;
	bool suspended;
	u32 code_offset;
	u32 state_offset;
	struct apmu_ring ring;
};

static inline const char *apmu_policy_name(const struct apmu_policy *policy)
{
	return policy->image.header->name;
}

/* request.c: from a request to a policy that is ready to run. */
struct apmu_policy *apmu_policy_create(struct apmu_policies *policies,
				       const struct apmu_policy_request *request, char *why);
void apmu_policy_destroy(struct apmu_policy *policy);
int apmu_policy_claim(struct apmu_policy *policy, char *why);
void apmu_policy_unclaim(struct apmu_policy *policy);

/* space.c: room in the scratchpads. All but the first need &apmu_policies.lock. */
int apmu_space_init(struct apmu_policies *policies);
u32 apmu_ispm_free(struct apmu_policies *policies);
u32 apmu_dspm_free(struct apmu_policies *policies);
int apmu_space_check(struct apmu_policy *policy, char *why);
int apmu_space_get(struct apmu_policy *policy, char *why);
void apmu_space_put(struct apmu_policy *policy);

/* slot.c: a running policy, as the runtime sees it. All need &apmu_policies.lock. */
void apmu_slot_add(struct apmu_policy *policy);
void apmu_slot_remove(struct apmu_policy *policy);
bool apmu_slot_pause(struct apmu_policy *policy) __acquires(&policy->policies->pe.lock);
bool apmu_slot_sync(struct apmu_policy *policy);
void apmu_slot_suspend(struct apmu_policy *policy, bool suspended);
void apmu_slot_set_throttle_cpus(struct apmu_policy *policy);
void apmu_slot_move_code(struct apmu_policy *policy, u32 offset);
void apmu_slot_update(struct apmu_policy *policy, const struct apmu_param *params,
		      const u8 *fields, unsigned int nr_params, u32 period);
struct apmu_policy *apmu_slot_running(struct apmu_policies *policies, unsigned int *hook);

#endif /* APMU_POLICY_INTERNAL_H */
