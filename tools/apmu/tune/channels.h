/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways in which other CPUs and masters can delay a job on this chip. */
#ifndef APMU_CHANNELS_H
#define APMU_CHANNELS_H

#include "common/output.h"

/**
 * struct channel - an interference channel
 * @name: NULL ends the list
 * @kind: the workload that stresses it, or %NO_STRESSOR
 * @cause: how it delays a job
 * @stressor: what that workload does; without one, why there is none
 * @mitigation: what a shield does about it
 */
struct channel {
	const char *name;
	int kind;
	const char *cause, *stressor, *mitigation;
};

extern const struct channel channels[];

/* The mask of the workloads that stress them. */
uint32_t channel_stressors(void);

/* @result is from search_shield(), and @which is "unprotected" or "protected". May return NULL. */
json_object *channel_trial(json_object *result, const struct channel *channel, const char *which);
bool channel_is_tested(json_object *result, const struct channel *channel);
/* The first that is, from @channel on, or NULL. */
const struct channel *next_tested_channel(json_object *result, const struct channel *channel);

#define for_each_tested_channel(channel, result) \
	for ((channel) = channels; ((channel) = next_tested_channel(result, channel)); (channel)++)

#endif
