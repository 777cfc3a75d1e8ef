// SPDX-License-Identifier: GPL-2.0-only
/* What the regulator costs, its modes and resources, and whom it lives beside. */
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

static const int dram[] = { APMU_EVENT_MEM_READ, APMU_EVENT_MEM_WRITE };

FIXTURE(regulator) {
	struct program *hogs[NR_TEST_CPUS];
	struct meter meter;
};

FIXTURE_SETUP(regulator)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(regulator)
{
	remove_budgets();
	put("info/global_limit", "ACT:0=50\nMB:0=max");
	put("info/period_cycles", "2000");
}

/* DRAM reads and writes over the next @ms, in MiB/s. */
static struct reading bandwidth(struct meter *meter, unsigned int ms)
{
	struct reading reading;

	meter_read(meter);
	sleep_ms(ms);
	reading = meter_read(meter);
	for (int i = 0; i < 2; i++)
		reading.counts[i] *= 64 / MIB * 1e9 / reading.ns;
	return reading;
}

#define EXPECT_ABOUT(actual, expected, percent) \
	EXPECT_NEAR(actual, expected, timing_is_checked() ? (percent) : 50)

TEST_F(regulator, runs_from_the_first_budget_to_the_last)
{
	int watch = watch_enforcement();

	add_group("a", "1", chip_has_way_masks() ? "L3:0=ff" : NULL);
	EXPECT_STREQ(get("info/enforcement"), "idle");
	EXPECT_EQ(pe_info().pe_state, APMU_PE_PARKED);
	EXPECT_FALSE(enforcement_changed(watch, 0));

	put("a/schemata", "MB:0=40");
	EXPECT_TRUE(enforcement_changed(watch, 0));
	add_group("b", "2", "ACT:0=25");
	put("a/schemata", "MB:0=max");
	EXPECT_STREQ(get("info/enforcement"), "enforced");
	EXPECT_EQ(regulator_status().period, 2000);
	put("info/period_cycles", "5000");
	EXPECT_EQ(regulator_status().period, 5000);

	put("delete_group", "b");
	EXPECT_STREQ(get("info/enforcement"), "idle");
	EXPECT_EQ(pe_info().pe_state, APMU_PE_PARKED);
	put("delete_group", "a");
	EXPECT_EQ(pe_info().free_counters, 32);
}

static __u64 mean_cycles(struct apmu_policy_status from, struct apmu_policy_status to)
{
	return (to.cycles - from.cycles) / (to.runs - from.runs);
}

TEST_F(regulator, pass_over_four_groups_takes_at_most_260_cycles)
{
	struct apmu_policy_status before, idle, held;

	for (char cpu[] = "0"; *cpu < '0' + NR_TEST_CPUS; ++*cpu)
		add_group(cpu, cpu, "ACT:0=15");
	before = regulator_status();
	sleep_ms(20);
	idle = regulator_status();
	hogs_spawn(self->hogs, NR_TEST_CPUS, run_hog, 0);
	sleep_ms(20);
	held = regulator_status();

	TH_LOG("idle: mean %llu; under load: mean %llu, worst %u cycles", mean_cycles(before, idle),
	       mean_cycles(idle, held), held.worst_cycles);
	EXPECT_GT(get_number("3/throttle_count"), 0);
	EXPECT_LE(mean_cycles(idle, held), 260);
	EXPECT_LE(mean_cycles(before, idle), 260);
}

TEST_F(regulator, reclaim_gives_what_others_leave_of_the_global_limit)
{
	hogs_spawn(self->hogs, 2, run_dram_hog, 1);
	hogs_pause(&self->hogs[1], 1);
	meter_open(&self->meter, dram, 1, 1, 1);
	put("info/global_limit", "ACT:0=max\nMB:0=100");
	add_group("g", "1", "MB:0=30");
	put("g/budget_mode", "reclaim");
	sleep_ms(20);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[0], 100, 10);

	add_group("other", "2", "MB:0=40");
	hogs_resume(&self->hogs[1], 1);
	sleep_ms(20);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[0], 60, 10);

	/* With the global limit used up, its own budget still stands. */
	put("delete_group", "other");
	sleep_ms(20);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[0], 30, 5);
}

/* A wait that was planned for the group's own burst would leave it little but its own budget. */
TEST_F(regulator, reclaim_is_the_same_with_a_long_burst)
{
	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	meter_open(&self->meter, dram, 1, 1, 1);
	put("info/global_limit", "ACT:0=max\nMB:0=100");
	add_group("g", "1", "MB:0=30");
	put("g/budget_mode", "reclaim");
	put("g/burst_us", "20000");
	sleep_ms(50);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[0], 100, 10);

	/* Tasks that share a CPU sleep, for which the driver chooses a long burst itself. */
	hogs_spawn(&self->hogs[1], 1, run_dram_hog, 1);
	put("g/burst_us", "auto");
	sleep_ms(50);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[0], 100, 20);
}

/* The hog that is left never has credit to spare, which the end of a long burst takes. */
TEST_F(regulator, a_long_burst_lasts_while_a_cpu_is_shared)
{
	int short_looks = 0;

	hogs_spawn(&self->hogs[0], 1, run_dram_hog, 1);
	hogs_spawn(&self->hogs[1], 1, run_dram_hog, 1);
	add_group("g", "1", "MB:0=30");
	sleep_ms(200);
	EXPECT_GE(get_number("g/burst_us"), 16000);

	hogs_pause(&self->hogs[1], 1);
	sleep_ms(400);
	for (int look = 0; look < 20; look++) {
		short_looks += get_number("g/burst_us") == 2000;
		sleep_ms(20);
	}
	/* On PREEMPT_RT, ksoftirqd shares the CPU now and then, which begins one long burst. */
	EXPECT_GE(short_looks, kernel_is_preempt_rt() ? 10 : 20);
	EXPECT_EQ(get_number("g/overrun_count"), 0);
}

TEST_F(regulator, tightest_resource_binds_and_monitors_agree_with_perf)
{
	struct reading reading;
	double reads, writes;

	hogs_spawn(self->hogs, 1, run_dram_writer, 2);
	meter_open(&self->meter, dram, 2, 2, 1);
	add_group("g", "2", "ACT:0=90\nMB:0=200\nMBR:0=80\nMBW:0=30");
	sleep_ms(10);
	EXPECT_ABOUT(bandwidth(&self->meter, 100).counts[1], 30, 4);

	hogs_pause(self->hogs, 1);
	sleep_ms(10);
	reads = get_number("g/mon_data/mon_L3_00/mbm_read_bytes");
	writes = get_number("g/mon_data/mon_L3_00/mbm_write_bytes");
	meter_read(&self->meter);
	put("g/schemata", "MBW:0=max");
	hogs_resume(self->hogs, 1);
	sleep_ms(100);
	hogs_pause(self->hogs, 1);
	sleep_ms(10);
	reading = meter_read(&self->meter);

	EXPECT_ABOUT(reading.counts[0] * 64 / MIB, 80 * 0.1, 10);
	EXPECT_ABOUT(get_number("g/mon_data/mon_L3_00/mbm_read_bytes") - reads,
		     64 * reading.counts[0], 0.2);
	EXPECT_ABOUT(get_number("g/mon_data/mon_L3_00/mbm_write_bytes") - writes,
		     64 * reading.counts[1], 0.2);
	EXPECT_ABOUT(get_number("g/mon_data/mon_L3_00/mbm_total_bytes") - reads - writes,
		     64 * (reading.counts[0] + reading.counts[1]), 0.2);
}

TEST_F(regulator, least_budgets_hold_for_one_cpu_which_still_gets_on)
{
	double mb = get_number("info/MB/min_bandwidth"), act = get_number("info/ACT/min_bandwidth");
	struct reading r;

	hogs_spawn(self->hogs, 1, run_dram_writer, 1);
	meter_open(&self->meter, ACT->ids, ACT->nr_ids, 1, 1);
	add_group("g", "1", NULL);
	fix_short_burst("g");
	put("g/schemata", "MB:0=%g", mb);
	sleep_ms(50);
	meter_read(&self->meter);
	/* Each window is 100 times the burst and debt, 32 and 12 ms, that may straddle its ends. */
	EXPECT_GT(hogs_rate(self->hogs, 1, 3200), 0);
	r = meter_read(&self->meter);
	if (timed_or_skip(_metadata))
		EXPECT_NEAR((r.counts[1] + r.counts[2]) * 64 / MIB * 1e9 / r.ns, mb, 2.5);

	put("g/schemata", "MB:0=max\nACT:0=%g", act);
	sleep_ms(50);
	meter_read(&self->meter);
	EXPECT_GT(hogs_rate(self->hogs, 1, 1200), 0);
	r = meter_read(&self->meter);
	if (timed_or_skip(_metadata))
		EXPECT_NEAR(resource_used(ACT, r), resource_rate(ACT, act) * r.ns, 2.5);
}

/*
 * The hog also loses the way into and out of each wait, and a wait is added only at its end.
 * So the waits are long beside an interrupt, and short beside the run.
 */
TEST_F(regulator, throttle_time_is_what_the_hog_lost)
{
	double free, stalled, lost;

	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	free = hogs_rate(self->hogs, 1, 20);
	add_group("g", "1", "MB:0=60");
	put("g/burst_us", "4000");
	sleep_ms(20);
	stalled = get_number("g/throttle_time_us");
	lost = 400000 * (1 - hogs_rate(self->hogs, 1, 400) / free);
	stalled = get_number("g/throttle_time_us") - stalled;

	EXPECT_ABOUT(stalled, lost, 10);
}

TEST_F(regulator, frequent_writes_give_no_extra_bursts)
{
	struct reading reading;

	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	meter_open(&self->meter, dram, 1, 1, 1);
	add_group("g", "1", "MB:0=40");
	sleep_ms(10);
	meter_read(&self->meter);
	for (int i = 0; i < 40; i++)
		put("g/schemata", "MB:0=40.0%d", i % 2);
	reading = meter_read(&self->meter);

	EXPECT_ABOUT(reading.counts[0] * 64 / MIB * 1e9 / reading.ns, 40, 10);
}

TEST_F(regulator, way_mask_is_what_the_group_may_fill)
{
	double misses[2];

	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	/* The hog's 128 KiB are two ways. Another flushes what it holds already. */
	hogs_spawn(self->hogs, 1, run_hog, 1);
	meter_open(&self->meter, dram, 1, 1, 1);
	add_group("g", "1", "L3:0=1");
	put("schemata", "L3:0=ffff");
	hogs_pause(self->hogs, 1);
	hogs_spawn(&self->hogs[1], 1, run_dram_hog, 2);
	hogs_pause(&self->hogs[1], 1);
	hogs_resume(self->hogs, 1);

	for (int i = 0; i < 2; i++) {
		sleep_ms(8);
		misses[i] = bandwidth(&self->meter, 8).counts[0];
		put("g/schemata", "L3:0=fffe");
	}
	TH_LOG("DRAM reads: %.1f MiB/s with one way, %.1f with the others", misses[0], misses[1]);
	EXPECT_TRUE(misses[0] > 50);
	EXPECT_TRUE(misses[1] < misses[0] / 10);
}

TEST_F(regulator, four_groups_fit_beside_hist_capture_and_perf)
{
	static const int bytes[] = { APMU_EVENT_LLC_READ + APMU_EVENT_BYTES };
	struct apmu_event_spec events[4] = {};
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = events, .nr_events = 4);
	struct apmu_policy *policies[2];
	struct apmu_policy_status status;

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		events[cpu].config =
			APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ + APMU_EVENT_BYTES, cpu);
	hogs_spawn(self->hogs, 1, run_dram_hog, 3);
	add_group("0", "0", NULL);
	policies[0] = start_policy("hist", NULL);
	options.period = 250000;
	policies[1] = start_policy("capture", &options);
	meter_open(&self->meter, bytes, 1, 0, NR_TEST_CPUS);

	put("0/schemata", "ACT:0=100");
	for (char cpu[] = "1"; *cpu < '0' + NR_TEST_CPUS; ++*cpu)
		add_group(cpu, cpu, TIGHT_BUDGET);
	EXPECT_TRUE(is_throttled(self->hogs[0]));
	EXPECT_TRUE(meter_read(&self->meter).counts[0] > 0);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(apmu_policy_get_status(policies[i], &status, sizeof(status)), 0);
		EXPECT_EQ(status.state, APMU_POLICY_RUNNING);
		EXPECT_GT(status.runs, 0);
	}
}

TEST_HARNESS_MAIN
