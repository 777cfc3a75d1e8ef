// SPDX-License-Identifier: GPL-2.0-only
/*
 * Learns a CPU's usual cache traffic, and reports bursts well beyond it. Prime-and-probe
 * shows as misses, and a denial of service as write-backs or a flood of reads.
 */
#include <apmu/policy.h>
#include <linux/apmu_perf.h>

enum { READS, MISSES, WRITE_BACKS, NR_EVENTS };

/* A level is about the sum of this many periods, the latest counting most. */
#define SPAN	16

struct detect {
	uint32_t learn, margin, floor, hold;
	uint32_t alarms, holding;
	uint32_t usual[NR_EVENTS], level[NR_EVENTS], last[NR_EVENTS];
};

struct alarm {
	uint32_t reads, misses, write_backs;
};

static void start(struct detect *d)
{
	for (uint32_t event = 0; event < NR_EVENTS; event++)
		apmu_delta(event, &d->last[event]);
}

static void raise_alarm(struct detect *d)
{
	*(struct alarm *)apmu_record() =
		(struct alarm){ d->level[READS], d->level[MISSES], d->level[WRITE_BACKS] };
	apmu_emit(sizeof(struct alarm));
	d->alarms++;
}

static void look(struct detect *d)
{
	bool unusual = false;

	for (uint32_t event = 0; event < NR_EVENTS; event++) {
		uint32_t level = d->level[event], usual = d->usual[event];

		level += apmu_delta(event, &d->last[event]) - level / SPAN;
		d->level[event] = level;
		if (d->learn && level > usual)
			d->usual[event] = level;
		else if (level > usual + usual / 100 * d->margin + d->floor)
			unusual = true;
	}
	d->learn -= d->learn > 0;

	/* A burst that goes on is one alarm. */
	if (unusual && !d->holding)
		raise_alarm(d);
	d->holding = unusual ? d->hold : d->holding - (d->holding > 0);
	apmu_throttle(d->holding ? apmu_throttle_cpus() : 0);
}

APMU_STATE(struct detect, .learn = 10000, .margin = 25, .floor = 500, .hold = 100);
APMU_PARAM(struct detect, learn, 0, UINT32_MAX);
APMU_PARAM(struct detect, margin, 0, 1000);
APMU_PARAM(struct detect, floor, 0, 1000000);
APMU_PARAM(struct detect, hold, 1, UINT32_MAX);
APMU_SHOW(struct detect, alarms);
APMU_SHOW_ARRAY(struct detect, usual);
APMU_RECORD_FIELD(struct alarm, reads);
APMU_RECORD_FIELD(struct alarm, misses);
APMU_RECORD_FIELD(struct alarm, write_backs);

APMU_EVENTS([READS] = { .config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, 0) },
	    [MISSES] = { .config = APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 0) },
	    [WRITE_BACKS] = { .config = APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_WRITE, 0) });
APMU_POLICY(.name = "detect", .flags = APMU_IMAGE_MAY_THROTTLE, .period = 25000,
	    .record_size = sizeof(struct alarm), APMU_ON(START, start), APMU_ON(PERIOD, look));
