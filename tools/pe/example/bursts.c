// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* A minimal policy: report each period in which an event counts more than a threshold. */
#include <apmu/policy.h>
#include <linux/apmu_perf.h>

/* Everything that the policy remembers. Each hook is given a pointer to it. */
struct bursts {
	uint32_t threshold;
	uint32_t last;
	uint64_t total;
};

/* What a reader gets, after a timestamp and a sequence number. */
struct burst {
	uint32_t count;
};

/* Counters run free, so note where this one stands. */
static void start(struct bursts *state)
{
	apmu_delta(0, &state->last);
}

static void period(struct bursts *state)
{
	uint32_t count = apmu_delta(0, &state->last);

	state->total += count;
	if (count > state->threshold) {
		struct burst *burst = apmu_record();

		burst->count = count;
		apmu_emit(sizeof(*burst));
	}
}

/* The initial state, and the names by which the host knows its members. */
APMU_STATE(struct bursts, .threshold = 100);
APMU_PARAM(struct bursts, threshold, 0, 1000000);
APMU_SHOW(struct bursts, total);
APMU_RECORD_FIELD(struct burst, count);

/* Event 0, unless the loader names another. */
APMU_EVENTS({ .config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ) });

APMU_POLICY(.name = "bursts",
	    .period = 250000,
	    .record_size = sizeof(struct burst),
	    APMU_ON(START, start),
	    APMU_ON(PERIOD, period));
