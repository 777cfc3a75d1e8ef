/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The state and records of the shipped policy "profile", which measures each call
 * of a function. Load it for a thread, with the events of &enum apmu_profile_event
 * and then those to be measured. A hit is the thread's passing of a milestone.
 */
#ifndef _APMU_PROFILE_H
#define _APMU_PROFILE_H

#include <stdint.h>

#define APMU_PROFILE_MAX_EVENTS	8
/* A call that takes this long, switched out or not, could wrap a counter. */
#define APMU_PROFILE_MAX_CYCLES	(1U << 30)
/* For &apmu_profile.looks. The most stays within a hook's limit at 50 MHz. */
#define APMU_PROFILE_FAIR_LOOKS	16
#define APMU_PROFILE_MAX_LOOKS	48
/* A record is emitted once its calls take this many bytes, and when the policy stops. */
#define APMU_PROFILE_RECORD_FILL	960

/**
 * enum apmu_profile_event - the events that the policy needs for itself
 * @APMU_PROFILE_ENTRIES: the milestone at which a call begins
 * @APMU_PROFILE_EXITS: those at which it ends
 * @APMU_PROFILE_TRAPS: the core event "exception"
 * @APMU_PROFILE_AWAY: %APMU_EVENT_TASK_AWAY
 * @APMU_PROFILE_OWN_EVENTS: how many these are
 */
enum apmu_profile_event {
	APMU_PROFILE_ENTRIES,
	APMU_PROFILE_EXITS,
	APMU_PROFILE_TRAPS,
	APMU_PROFILE_AWAY,
	APMU_PROFILE_OWN_EVENTS
};

/**
 * struct apmu_profile_call - one call, with the calls nested in it
 * @traps: the interrupts, faults and system calls that it took
 * @away: cycles for which the thread was switched out
 * @values: its cycles without @away, then each measured event. The next two words are
 *          the low and high half of its start, as in &apmu_record.time.
 */
struct apmu_profile_call {
	uint32_t traps;
	uint32_t away;
	uint32_t values[1 + APMU_PROFILE_MAX_EVENTS + 2];
};

struct apmu_profile_figure {
	uint64_t total;
	uint32_t min;
	uint32_t max;
};

struct apmu_profile_group {
	uint64_t calls;
	struct apmu_profile_figure figures[1 + APMU_PROFILE_MAX_EVENTS];
};

/* The order of some hits had to be guessed, which is safe only if they always alternate. */
#define APMU_PROFILE_GUESSED	(1U << 0)
/* A region's end was passed outside the region. */
#define APMU_PROFILE_STRAY	(1U << 1)

/**
 * struct apmu_profile - the start of the state; the rest is the policy's own
 * @region: parameter: the milestones need not pair up, and nothing nests
 * @call_size: parameter: how many bytes of each call go into records; a multiple of 4
 * @depth: calls that have begun and not ended
 * @doubts: %APMU_PROFILE_GUESSED and %APMU_PROFILE_STRAY
 * @too_long: calls of %APMU_PROFILE_MAX_CYCLES or more
 * @looks: parameter: after this many hits in a row, give up a call so that others can run
 * @entries: all calls, whether they were measured or not
 * @nested: those known to have begun within another
 * @groups: the measured calls that took no trap, and those that did
 */
struct apmu_profile {
	uint32_t region;
	uint32_t call_size;
	int32_t depth;
	uint32_t doubts;
	uint32_t too_long;
	uint32_t looks;
	uint64_t entries;
	uint64_t nested;
	struct apmu_profile_group groups[2];
};

#endif /* _APMU_PROFILE_H */
