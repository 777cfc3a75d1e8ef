/* SPDX-License-Identifier: GPL-2.0-only */
/* Events: from perf's encoding to the counters that measure them. Nothing sleeps. */
#ifndef APMU_EVENT_H
#define APMU_EVENT_H

#include <linux/apmu_perf.h>

#include "counter.h"

/**
 * struct apmu_event_config - an event as <linux/apmu_perf.h> encodes it
 * @config: which packets to count, such as APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 2)
 * @config1: the info operation, if any
 * @config2: reserved
 */
struct apmu_event_config {
	u64 config;
	u64 config1;
	u64 config2;
};

/**
 * struct apmu_event - a decoded event. It is too large for the stack.
 * @nr: how many counters it takes; 1 for a named event of one CPU
 * @is_max: it is the greatest of its counters, not their sum
 * @selectors: what each of them counts
 * @claims: the counters, between apmu_event_get() and apmu_event_put()
 */
struct apmu_event {
	unsigned int nr;
	bool is_max;
	struct apmu_selector selectors[APMU_MAX_PORTS];
	struct apmu_claim claims[APMU_MAX_PORTS];
};

/**
 * apmu_event_decode() - check an event and work out its selectors
 * @apmu: the device
 * @config: the event
 * @event: filled in, except for its claims
 *
 * Return: NULL, or why the event is refused, as a phrase such as "there is no
 * such CPU".
 */
const char *apmu_event_decode(const struct apmu *apmu, const struct apmu_event_config *config,
			      struct apmu_event *event);

/* The same for an event of apmu_cpu, which has no source of its own, as it counts on @cpu. */
const char *apmu_event_decode_on(const struct apmu *apmu, const struct apmu_event_config *config,
				 unsigned int cpu, struct apmu_selector *selector);

/**
 * struct apmu_event_name - how a named event is published
 * @stem: the start of its name
 * @suffix: the rest
 * @unit: what it is measured in, or NULL for a plain count
 * @is_max: it is a maximum
 */
struct apmu_event_name {
	const char *stem;
	const char *suffix;
	const char *unit;
	bool is_max;
};

/* Returns false if no CPU of @apmu has an event @id. */
bool apmu_event_name(const struct apmu *apmu, u8 id, struct apmu_event_name *name);

/*
 * Counts the hits of milestones @first to @last of @evu. Hits of the others do not
 * even set the pending bit. All such counters of one core share one slot.
 */
struct apmu_selector apmu_milestone_selector(const struct apmu_unit *evu, unsigned int first,
					     unsigned int last);

/* Claim all of an event's counters or none. Arguments and errors are apmu_counter_get()'s. */
int apmu_event_get(struct apmu *apmu, struct apmu_event *event, unsigned int flags,
		   const char *owner);
void apmu_event_put(struct apmu_event *event);

/* The event's 64-bit value since apmu_event_get(). */
u64 apmu_event_total(struct apmu_event *event);

#endif /* APMU_EVENT_H */
