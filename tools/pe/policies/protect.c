// SPDX-License-Identifier: GPL-2.0-only
/* Holds other CPUs back while one CPU's mean read latency is over a target. */
#include <apmu/policy.h>
#include <linux/apmu_perf.h>

enum { RESPONSES, LATENCY };

/**
 * struct protect - the policy's state
 * @target: the mean latency to keep to, in cycles
 * @slack: how many cycles beyond @target the reads may lose before anyone is held
 * @idle: the CPU counts as idle after this many cycles without a read
 * @excess: the cycles lost beyond @target and not yet won back
 * @holds: how often the other CPUs were held back
 * @last_read: when a read was last seen
 * @last: each event's previous count
 */
struct protect {
	uint32_t target;
	uint32_t slack;
	uint32_t idle;
	int32_t excess;
	uint32_t holds;
	uint32_t last_read;
	uint32_t last[2];
};

static void start(struct protect *p)
{
	p->last[RESPONSES] = apmu_read(RESPONSES);
	p->last[LATENCY] = apmu_read(LATENCY);
}

static void check(struct protect *p)
{
	uint32_t reads = apmu_delta(RESPONSES, &p->last[RESPONSES]);
	int32_t excess = p->excess + apmu_delta(LATENCY, &p->last[LATENCY]) - reads * p->target;
	int32_t slack = p->slack;

	if (reads)
		p->last_read = apmu_time();
	if (excess < 0 || apmu_time() - p->last_read > p->idle)
		excess = 0;
	/* A target that cannot be met must not be paid for long afterwards. */
	if (excess > 2 * slack)
		excess = 2 * slack;
	p->excess = excess;

	/* Each stall costs traffic of its own, so make them few and long. */
	if (excess <= slack / 4) {
		apmu_throttle(0);
	} else if (excess > slack && !apmu_context()->throttle) {
		apmu_throttle(apmu_throttle_cpus());
		p->holds++;
	}
}

APMU_STATE(struct protect, .target = 100, .slack = 100000, .idle = 25000);
APMU_PARAM(struct protect, target, 1, 65535);
APMU_PARAM(struct protect, slack, 1000, 100000000);
APMU_PARAM(struct protect, idle, 1000, 100000000);
APMU_SHOW(struct protect, holds);
APMU_EVENTS([RESPONSES] = {
		.config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + APMU_EVENT_RESPONSES, 0) },
	    [LATENCY] = {
		.config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY, 0) });
APMU_POLICY(.name = "protect", .flags = APMU_IMAGE_THROTTLES, .period = 2000,
	    APMU_ON(START, start), APMU_ON(PERIOD, check));
