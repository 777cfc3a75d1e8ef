// SPDX-License-Identifier: GPL-2.0-only
/*
 * A shielded job responds nearly as it does alone, however it is released and whatever runs beside
 * it. Unprotected, it takes up to three times as long. These limits guard against regressions;
 * the deadline benchmark has the exact figures.
 */
#include "shield.h"

FIXTURE(shielded) {
	struct periodic periodic;
};

FIXTURE_VARIANT(shielded) {
	enum workload_release release;
	enum workload_kind neighbour;
};

FIXTURE_VARIANT_ADD(shielded, sleep) { WORKLOAD_BY_SLEEP, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, timerfd) { WORKLOAD_BY_TIMERFD, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, signal) { WORKLOAD_BY_SIGNAL, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, deadline) { WORKLOAD_BY_DEADLINE, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, message) { WORKLOAD_BY_MESSAGE, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, chain) { WORKLOAD_BY_CHAIN, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, random) { WORKLOAD_BY_RANDOM, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, device) { WORKLOAD_BY_DEVICE, WORKLOAD_MMRW };
FIXTURE_VARIANT_ADD(shielded, spawn) { WORKLOAD_BY_SLEEP, WORKLOAD_SPAWN };
FIXTURE_VARIANT_ADD(shielded, threads) { WORKLOAD_BY_SLEEP, WORKLOAD_THREADS };
FIXTURE_VARIANT_ADD(shielded, files) { WORKLOAD_BY_SLEEP, WORKLOAD_FILES };
FIXTURE_VARIANT_ADD(shielded, timers) { WORKLOAD_BY_SLEEP, WORKLOAD_TIMERS };
FIXTURE_VARIANT_ADD(shielded, copy) { WORKLOAD_BY_SLEEP, WORKLOAD_COPY };
FIXTURE_VARIANT_ADD(shielded, fencei) { WORKLOAD_BY_SLEEP, WORKLOAD_FENCEI };

FIXTURE_SETUP(shielded)
{
	SKIP_ON_A_SLOW_KERNEL(return);
	periodic_init(&self->periodic, variant->release);
	neighbours_spawn(neighbours, variant->neighbour);
}

FIXTURE_TEARDOWN_PARENT(shielded)
{
	remove_shield();
}

/* On PREEMPT_RT a kernel thread runs the timers that are not a sleep's. */
static bool is_sent_by_a_task(enum workload_release release)
{
	if (release == WORKLOAD_BY_TIMERFD || release == WORKLOAD_BY_SIGNAL)
		return kernel_is_preempt_rt();
	return release >= WORKLOAD_BY_MESSAGE && release <= WORKLOAD_BY_RANDOM;
}

TEST_F(shielded, responds_as_alone_and_leaves_the_rest_to_others)
{
	bool has_sender = is_sent_by_a_task(variant->release);
	struct outcome alone, unprotected, shielded;
	bool has_short_lead;

	alone = periodic_run(&self->periodic, JOBS, NULL);
	unprotected = periodic_run(&self->periodic, JOBS / 5, neighbours);
	periodic_shield();
	shielded = periodic_run(&self->periodic, JOBS, neighbours);

	EXPECT_STREQ(read_status(), "enforced");
	if (has_sender) {
		/* The sender's switches and wake-ups go through the driver too. */
		EXPECT_BELOW(shielded.mean_ns / alone.mean_ns, 1.3);
	} else {
		EXPECT_AS_ALONE(shielded, alone);
	}
	/*
	 * The gaps are 60% of the time, less the lead. That is long where a sender must run first,
	 * or the neighbours are in the kernel. Their waits take some of the rest.
	 */
	has_short_lead = variant->release <= WORKLOAD_BY_DEADLINE && !has_sender &&
			 !workload_has_rounds(variant->neighbour);
	EXPECT_BELOW(has_short_lead ? 0.35 : 0.12, shielded.work / unprotected.work);
}

TEST_HARNESS_MAIN
