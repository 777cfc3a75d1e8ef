// SPDX-License-Identifier: GPL-2.0-only
/* What cannot be held is refused, or else reported. */
#include <math.h>

#include "events.h"
#include "kselftest_harness.h"
#include "support/budget.h"

#define WINDOW_NS	(200 * MS)
#define NOTICE_MS	100

FIXTURE(truth) {
	struct meter meter;
};

FIXTURE_SETUP(truth)
{
	supervise_from(0);
	meter_open(&self->meter, act_resource.ids, act_resource.nr_ids, 1, 1);
	add_group("g", "1", NULL);
}

FIXTURE_TEARDOWN_PARENT(truth)
{
	remove_budgets();
}

TEST_F(truth, floor_covers_an_idle_cpu_and_less_is_refused)
{
	double floor = get_number("info/ACT/min_bandwidth");
	struct reading idle;
	char text[32];

	snprintf(text, sizeof(text), "ACT:0=%.2f", floor - 0.01);
	EXPECT_NE(try_put("g/schemata", text), 0);
	snprintf(text, sizeof(text), "%g", floor);
	EXPECT_NE(strstr(get("info/last_cmd_status"), text), NULL);
	EXPECT_STREQ(get("info/enforcement"), "idle");

	put("g/schemata", "ACT:0=%g", floor);
	meter_read(&self->meter);
	sleep_until(workload_now_ns() + WINDOW_NS);
	idle = meter_read(&self->meter);
	TH_LOG("the floor is %g", floor);
	if (timing_is_checked())
		EXPECT_BELOW(resource_used(&act_resource, idle),
			     resource_rate(&act_resource, floor) * idle.ns);
}

/* No budget can stop the interrupts that an outsider sends to the group's CPU. */
TEST_F(truth, overrun_is_named_within_100_ms_and_until_it_ends)
{
	struct perf_evsel *clock =
		event_open(event_attr("software", PERF_COUNT_SW_CPU_CLOCK), -1, 1);
	double budget = get_number("info/ACT/min_bandwidth"), used = 0, allowed;
	uint64_t start, exceeded = 0;
	int watch;

	put("g/schemata", "ACT:0=%g", budget);
	allowed = resource_rate(&act_resource, budget) *
		  (1.02 * WINDOW_NS + 1000 * get_number("g/burst_us"));
	watch = watch_enforcement();
	meter_read(&self->meter);
	for (start = workload_now_ns(); !enforcement_changed(watch, 0);) {
		for (int i = 0; i < 8; i++)
			event_count(clock);
		used += resource_used(&act_resource, meter_read(&self->meter));
		if (!exceeded && used > allowed)
			exceeded = workload_now_ns();
		if (!timing_is_checked() && workload_now_ns() - start > 2 * WINDOW_NS)
			return;
		ASSERT_LT(workload_now_ns() - start, 5 * WINDOW_NS);
	}

	EXPECT_STREQ(get("info/enforcement"), "not enforced: group 'g' exceeds its ACT budget");
	if (timing_is_checked()) {
		ASSERT_NE(exceeded, 0);
		EXPECT_BELOW((double)(workload_now_ns() - exceeded) / MS, NOTICE_MS);
	}

	watch = watch_enforcement();
	EXPECT_TRUE(enforcement_changed(watch, WINDOW_NS / MS + NOTICE_MS));
	EXPECT_STREQ(get("info/enforcement"), "enforced");
}

TEST_HARNESS_MAIN
