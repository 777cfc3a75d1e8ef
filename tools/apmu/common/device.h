/* SPDX-License-Identifier: GPL-2.0-only */
/* libapmu as the verbs use it: one device, and failures that exit. */
#ifndef APMU_DEVICE_H
#define APMU_DEVICE_H

#include "common/output.h"
#include "common/run_loop.h"
#include "verb.h"

/* Returns false once it wants no more records. */
typedef bool record_handler(const struct apmu_record *record, void *context);

/* Pass on what a libapmu function returned, unless it failed. */
int check(int result);
void *check_pointer(void *result);

struct apmu_device *device(void);
/* As it was when first asked for. */
const struct apmu_info *device_info(void);

struct apmu_policy *load_shipped(const char *name, const struct apmu_load_options *options);
/* Returns the id of a user's policy. */
uint32_t find_policy(char *id_or_name);
struct apmu_policy_status policy_status(struct apmu_policy *policy);
json_object *status_to_json(const struct apmu_policy_status *status);
/* CLOCK_MONOTONIC at a record's @cycle. @origin is a status of the policy while it ran. */
uint64_t monotonic_ns(const struct apmu_policy_status *origin, uint64_t cycle);
/* Does nothing to one that has ended already. */
void stop_policy(struct apmu_policy *policy);
/* Exits with the reason if the policy was evicted. */
void check_not_evicted(struct apmu_policy *policy);

/* Handles records as they come. Returns RUN_OVER, also if the policy ends, or RUN_SIGUSR1. */
enum run_event follow_records(struct run *run, struct apmu_policy *policy,
			      record_handler *handle, void *context);
/* Handles those that a stopped policy has left. */
void drain_records(struct apmu_policy *policy, record_handler *handle, void *context);

#endif
