/* SPDX-License-Identifier: GPL-2.0-only */
/* A policy's events that follow one thread from CPU to CPU. Every function here sleeps. */
#ifndef APMU_FOLLOW_H
#define APMU_FOLLOW_H

#include <linux/apmu.h>

#include "counter/counter.h"

struct apmu_follower;

int apmu_follow_init(struct apmu *apmu);

/* Takes the CPU hotplug lock. @why gets a sentence with an ERR_PTR() other than -ENOMEM. */
struct apmu_follower *apmu_follower_create(struct apmu *apmu, const struct apmu_task *task,
					   char *why);
/* Does nothing to NULL. */
void apmu_follower_destroy(struct apmu_follower *follower);

/* As apmu_event_decode(), for the next event. Claim it with APMU_CLAIM_PRIVATE. */
const char *apmu_follower_decode(struct apmu_follower *follower,
				 const struct apmu_event_config *config, struct apmu_event *event);

/* What a decoded event counts while the thread is on CPU 0. */
const struct apmu_selector *apmu_follower_selector(const struct apmu_follower *follower,
						   unsigned int event);

/* Count with the claimed events. Returns 0, or -EBUSY and a sentence. */
int apmu_follower_start(struct apmu_follower *follower, char *why);
/* Call it before the events are put. Does nothing to NULL, or to one that has not started. */
void apmu_follower_stop(struct apmu_follower *follower);

#endif /* APMU_FOLLOW_H */
