/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. Others use policy.h. */
#ifndef APMU_POLICY_INTERNAL_H
#define APMU_POLICY_INTERNAL_H

#include <linux/xarray.h>

#include <apmu/sandbox.h>

#include "counter/counter.h"
#include "pe/pe.h"
#include "policy.h"
#include "records.h"
#include "thread_events.h"
#include "verify/verify.h"

#define APMU_OWNER_PREFIX	"policy "

/* One slot is kept for the regulator, so that users' policies cannot keep a budget out. */
#define APMU_USER_SLOTS		(APMU_RT_SLOTS - 1)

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
 * @trouble: work that ends the policies that were evicted, or whose PE died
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
 * struct apmu_layout - a policy's memory in the DSPM, which stays after it has ended
 * @registers: where they are saved at an eviction, and the start of it all; 0 for none yet
 * @stack: the bottom of its stack, and the start of its sandbox if it has one
 * @context: its &struct apmu_context
 * @ring: its &struct apmu_rt_ring
 * @state: its state
 * @state_end: the end of that, and of its sandbox
 * @end: the end of the sandbox's guard
 */
struct apmu_layout {
	u64 registers, stack, context, ring, state, state_end, end;
};

/**
 * struct apmu_fault - where a policy was evicted
 * @pc: as an offset in its file; 0 if outside its code, or not known
 * @caller: likewise, the call that ra would return to
 * @line: in its source, or 0
 * @registers: x0 to x31
 */
struct apmu_fault {
	u32 pc;
	u32 caller;
	u32 line;
	u32 registers[APMU_NR_REGISTERS];
};

/**
 * struct apmu_policy - a loaded policy
 * @policies: its APMU's
 * @image: points into a copy of its file
 * @owner: its name as a holder of counters
 * @id: its number, once it is in &apmu_policies.ids
 * @pid: as in &struct apmu_policy_request
 * @uid: likewise
 * @evicted: likewise
 * @data: likewise
 * @references: how many descriptors and callers hold it, plus 1 if @detached
 * @detached: whether it stays without a process
 * @state: 0 until it runs, then an &enum apmu_policy_state
 * @reason: why it ended
 * @fault: where, if it was evicted
 * @result: the runtime's figures at the last pause
 * @time: the cycle of that pause
 * @time_ns: CLOCK_MONOTONIC at @time
 * @period: in cycles, or 0
 * @throttle_cpus: the CPUs that it may throttle
 * @has_doorbells: whether it holds a reference to their doorbells
 * @specs: its events, as they were asked for
 * @events: the same, decoded
 * @nr_events: how many
 * @thread: makes the events follow a thread from CPU to CPU, or NULL
 * @wake_events: bit n is set if event n runs the activity hook
 * @private_events: bit n is set if event n has counters of its own
 * @counters: those that it holds, as a mask
 * @wake: those of them that run the activity hook
 * @writable: those of them that it may write
 * @node: in &apmu_policies.running
 * @slot: its index in &apmu_policies.slots
 * @suspensions: how many callers are keeping its hooks from running
 * @code_offset: where its code is in the ISPM
 * @layout: where its data is in the DSPM
 * @ring: its records
 * @next_record: what its readers wait for
 */
struct apmu_policy {
	struct apmu_policies *policies;
	struct apmu_image image;
	char owner[sizeof(APMU_OWNER_PREFIX) + APMU_NAME_SIZE];
	u32 id;
	struct pid *pid;
	kuid_t uid;
	void (*evicted)(void *data, const char *reason);
	void *data;
	unsigned int references;
	bool detached;

	enum apmu_policy_state state;
	char reason[APMU_TEXT_SIZE];
	struct apmu_fault fault;
	struct apmu_rt_result result;
	u64 time;
	u64 time_ns;

	u32 period;
	u32 throttle_cpus;
	bool has_doorbells;
	struct apmu_event_spec *specs;
	struct apmu_event *events;
	unsigned int nr_events;
	struct apmu_thread_events *thread;
	u32 wake_events;
	u32 private_events;
	u32 counters;
	u32 wake;
	u32 writable;

	struct list_head node;
	unsigned int slot;
	unsigned int suspensions;
	u32 code_offset;
	struct apmu_layout layout;
	struct apmu_ring ring;
	struct apmu_pe_waiter next_record;
};

static inline const char *apmu_policy_name(const struct apmu_policy *policy)
{
	return policy->image.header->name;
}

static inline bool apmu_policy_is_verified(const struct apmu_policy *policy)
{
	return policy->image.header->sandbox;
}

/* Only the watchdog can stop a user's policy that was not verified. */
static inline bool apmu_policy_is_untrusted(const struct apmu_policy *policy)
{
	return policy->pid && !apmu_policy_is_verified(policy);
}

static inline bool apmu_policy_is_running(const struct apmu_policy *policy)
{
	lockdep_assert_held(&policy->policies->lock);
	return policy->state == APMU_POLICY_RUNNING;
}

/* arguments.c: the part of a load that does not depend on what else is loaded. */
int apmu_policy_take_arguments(struct apmu_policy *policy,
			       const struct apmu_policy_request *request, char *why);

/* reader.c */
int apmu_policy_init_ring(struct apmu_policy *policy, u32 records);

/* Everything below needs &apmu_policies.lock, but for apmu_memory_init(). */

/* claims.c: its counters and doorbells. */
int apmu_policy_claim(struct apmu_policy *policy, char *why);
void apmu_policy_unclaim(struct apmu_policy *policy);

/* memory.c: room in the scratchpads. */
int apmu_memory_init(struct apmu_policies *policies);
u32 apmu_ispm_free(struct apmu_policies *policies);
u32 apmu_dspm_free(struct apmu_policies *policies);
unsigned int apmu_user_slots_taken(struct apmu_policies *policies);
int apmu_memory_check(struct apmu_policy *policy, char *why);
int apmu_memory_get(struct apmu_policy *policy, char *why);
void apmu_memory_put(struct apmu_policy *policy);

/* delay.c: how long the policies can keep the regulator waiting. */
int apmu_delay_check(struct apmu_policy *policy, bool alone, char *why);

/* install.c: copying a policy that is not scheduled into the scratchpads. */
void apmu_install_code(struct apmu_policy *policy);
void apmu_install_data(struct apmu_policy *policy);

/* schedule.c: a running policy, as the runtime sees it. */
void apmu_schedule_add(struct apmu_policy *policy);
void apmu_schedule_remove(struct apmu_policy *policy);
bool apmu_schedule_sync(struct apmu_policy *policy);
void apmu_schedule_suspend(struct apmu_policy *policy, bool suspend);
void apmu_schedule_throttle_cpus(struct apmu_policy *policy);
void apmu_schedule_update(struct apmu_policy *policy, const struct apmu_param *params,
			  const u8 *fields, unsigned int nr_params, u32 period);

/* eviction.c: why a policy has ended. */
void apmu_policy_locate_fault(struct apmu_policy *policy);
enum apmu_policy_state apmu_policy_explain_end(struct apmu_policy *policy);
int apmu_policies_refuse_as_dead(struct apmu_policies *policies, char *why);

/* lifetime.c */
bool apmu_policy_refresh(struct apmu_policy *policy);
int apmu_policy_await_hook(struct apmu_policy *policy, enum apmu_hook hook, char *why);

/* The offset in the DSPM of a policy's slot, and of a member of that. */
static inline u32 apmu_slot_offset(const struct apmu_policy *policy)
{
	return APMU_CONTROL(slots) + policy->slot * sizeof(struct apmu_rt_slot);
}

#define APMU_SLOT(policy, member) (apmu_slot_offset(policy) + offsetof(struct apmu_rt_slot, member))
#define APMU_CONTEXT(policy, member) \
	((policy)->layout.context + offsetof(struct apmu_context, member))

/* What to add to an offset in the policy's file to get its PC. */
static inline u32 apmu_policy_pc_bias(const struct apmu_policy *policy)
{
	return policy->policies->pe.origin + policy->code_offset -
	       policy->image.header->code.offset;
}

#endif /* APMU_POLICY_INTERNAL_H */
