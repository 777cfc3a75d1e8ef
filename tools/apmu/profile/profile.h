/* SPDX-License-Identifier: GPL-2.0-only */
/* What "apmu profile" has measured, and how it is reported. */
#ifndef APMU_PROFILE_H
#define APMU_PROFILE_H

#include <apmu/profile.h>

#include "common/options.h"
#include "profile/milestones.h"

/**
 * struct profile - one run of a program
 * @subject: the function or region, as the user named it
 * @events: those that the user asked for
 * @milestones: where calls begin and end
 * @state: the policy's, at the end
 * @calls: a file of its records, with their headers, if calls are to be listed
 * @shared_cycles: how long the other policies could keep this one waiting
 * @status: the policy's, at the end
 * @origin: and at the start, for its clock
 * @spawned: the program started other programs
 */
struct profile {
	char *subject;
	struct event_list events;
	struct milestones milestones;
	struct apmu_profile state;
	FILE *calls;
	uint32_t shared_cycles;
	struct apmu_policy_status status, origin;
	bool spawned;
};

static inline size_t call_size(const struct profile *profile)
{
	return offsetof(struct apmu_profile_call, values[1 + profile->events.nr + 2]);
}

/* Returns false if there were calls, but no figures for them that can be trusted. */
bool report_profile(const struct profile *profile, bool json);

#endif
