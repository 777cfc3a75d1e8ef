// SPDX-License-Identifier: GPL-2.0-only
/* The protect policy, with a victim on CPU 3 and hogs on CPUs 0-2. */
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define IDLE_SLICES	10
#define MOST_SLICES	400

static const int latency_events[] = {
	APMU_EVENT_LLC_READ + APMU_EVENT_RESPONSES,
	APMU_EVENT_LLC_READ + APMU_EVENT_LATENCY,
};

static double mean_latency(struct meter *meter, unsigned int ms)
{
	struct reading reading;

	sleep_ms(10);
	meter_read(meter);
	sleep_ms(ms);
	reading = meter_read(meter);
	return reading.counts[1] / reading.counts[0];
}

TEST(holds_its_target_and_stalls_nobody_while_its_cpu_is_idle)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.nr_events = 2, .throttle_cpus = 0x7);
	struct program *victim, *hogs[3];
	struct apmu_policy *policy;
	double alone, crowded;
	struct meter meter;
	int slice, idle_slices = 0;

	supervise_from(0);
	meter_open(&meter, latency_events, 2, 3, 1);
	hogs_spawn(&victim, 1, run_chase, 3);
	alone = mean_latency(&meter, 10);
	hogs_spawn(hogs, 3, run_dram_writer, 0);
	crowded = mean_latency(&meter, 10);
	/* Revision c overlaps reads, so its cores barely slow each other. */
	ASSERT_TRUE(crowded > (pe_info().features & APMU_FEATURE_SNAPSHOT ? 1.03 : 1.5) * alone)
		TH_LOG("alone %.1f, crowded %.1f", alone, crowded);

	options.events = meter.specs;
	policy = start_policy("protect", &options);
	count_throttle_interrupts();
	for (int quarter = 3; quarter; quarter--) {
		int target = alone + (crowded - alone) * quarter * quarter / 16;
		double mean;

		set_param(policy, "target", target);
		mean = mean_latency(&meter, 100);
		TH_LOG("alone %.1f, crowded %.1f, target %d: %.1f cycles",
		       alone, crowded, target, mean);
		if (timed_or_skip(_metadata))
			EXPECT_TRUE(mean > 0.9 * target && mean < 1.1 * target);
	}
	EXPECT_EQ(throttle_interrupts(3), 0);

	hogs_pause(&victim, 1);
	EXPECT_GT(throttle_interrupts(1), 0);
	/* The kernel's threads prefer an idle CPU, and can keep it busy for many slices. */
	for (slice = 0; slice < MOST_SLICES && idle_slices < IDLE_SLICES; slice++) {
		double stalls;

		meter_read(&meter);
		sleep_ms(1);
		stalls = get_number("throttle_count");
		sleep_ms(4);
		stalls = get_number("throttle_count") - stalls;
		if (!meter_read(&meter).counts[0]) {
			EXPECT_EQ(stalls, 0);
			idle_slices++;
		}
	}
	TH_LOG("idle in %d of %d slices", idle_slices, slice);
	if (timed_or_skip(_metadata))
		EXPECT_EQ(idle_slices, IDLE_SLICES);
}

TEST_HARNESS_MAIN
