// SPDX-License-Identifier: GPL-2.0-only
/* On revision c, the cores' token buckets can enforce a group's budgets. */
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "dma.h"
#include "events.h"
#include "kselftest_harness.h"
#include "policies/backlog.h"
#include "support/budget.h"
#include "timed.h"

#define WINDOW_MS	100
#define BURST_US	20
/* A tick hardly uses DRAM, and a CPU needs a burst as long to catch up after it. */
#define TICK_BURST_US	500
/* In arXiv 2608.04247. */
#define PAPERS_OVERSHOOT_TOKENS	55

FIXTURE(buckets) {
	struct program *hogs[3];
	struct meter meter;
};

FIXTURE_SETUP(buckets)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(buckets)
{
	remove_budgets();
	put("info/global_limit", "ACT:0=50\nMB:0=max");
	put("info/period_cycles", "2000");
}

static void add_bucket_group(const char *name, const char *cpus, const char *schemata)
{
	put("info/setup",
	    "%s/cpus_list %s\n%s/budget_enforcer Bucket\n%s/burst_us %d\n%s/schemata %s\napply",
	    name, cpus, name, name, BURST_US, name, schemata);
}

/* In the unit of @resource's budgets. */
static double next_use(struct meter *meter, const struct resource *resource)
{
	struct reading reading;

	sleep_ms(8);
	meter_read(meter);
	sleep_ms(WINDOW_MS);
	reading = meter_read(meter);
	return resource_used(resource, reading) / resource_rate(resource, 1) / reading.ns;
}

static bool all_are_open(void)
{
	volatile uint32_t *regs = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
				       open("/dev/mem", O_RDONLY), 0x10607000);
	bool are_open = regs != MAP_FAILED;

	for (int core = 0; are_open && core < get_nprocs_conf(); core++)
		are_open = !regs[(0x20 * core + 0x14) / sizeof(*regs)];
	return are_open;
}

TEST_F(buckets, cap_is_within_1_percent_at_a_20_us_burst)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = self->meter.specs);
	double rate = resource_rate(&act_resource, 25), cost = pe_info().clock_hz / 1e9 / rate;
	const struct apmu_param params[] = {
		{ "cost0", lround(BACKLOG_SCALE * cost) }, { "nr_ids", 1 },
		{ "backlog", 0 }, { "worst", 0 },
	};
	struct apmu_policy *observer;
	struct backlog backlog;

	hogs_spawn(self->hogs, 1, run_hog, 1);
	meter_open(&self->meter, act_resource.ids, act_resource.nr_ids, 1, 1);
	add_bucket_group("g", "1", "ACT:0=25");
	if (timed_or_skip(_metadata))
		EXPECT_NEAR(next_use(&self->meter, &act_resource), 25, 1);
	/* It has no doorbell, and so no interrupt. */
	EXPECT_EQ(regulator_status().throttle_cpus, 0);
	EXPECT_STREQ(get("info/enforcement"), "enforced");

	/* The observer can delay a pass, and in two default periods a hog gains 56 tokens. */
	hogs_pause(self->hogs, 1);
	put("info/period_cycles", "1000");
	options.nr_events = 1;
	observer = start_policy("backlog.apmu", &options);
	ASSERT_EQ(apmu_policy_update(observer, params, ARRAY_SIZE(params), 0), 0);
	hogs_resume(self->hogs, 1);
	sleep_ms(40);
	ASSERT_EQ(apmu_policy_snapshot(observer, 0, &backlog, sizeof(backlog)), 0);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(backlog.worst / cost / BACKLOG_SCALE - rate * 1000 * BURST_US,
			     PAPERS_OVERSHOOT_TOKENS);
}

TEST_F(buckets, a_group_shares_its_dram_budget)
{
	hogs_spawn(self->hogs, 3, run_dram_writer, 1);
	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 3);
	add_bucket_group("g", "1-3", "MB:0=30");
	put("g/burst_us", "%d", TICK_BURST_US);
	EXPECT_NEAR(next_use(&self->meter, &mb_resource), 30, 1);
}

TEST_F(buckets, budget_follows_a_task_and_spares_its_neighbour)
{
	struct program *hog = program_start(run_dram_hog, 1, NULL);
	struct program *neighbour = program_start(run_hog, 1, NULL);
	double before = program_rate(neighbour, 200);

	add_bucket_group("g", "", "MB:0=20");
	put("g/burst_us", "%d", TICK_BURST_US);
	join_group("g", hog->pid);
	EXPECT_BELOW(0.9 * before, program_rate(neighbour, 200));

	program_move(hog, 2);
	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 2, 1);
	EXPECT_NEAR(next_use(&self->meter, &mb_resource), 20, 1);
}

TEST_F(buckets, group_yields_only_to_a_runnable_task)
{
	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 1);
	add_bucket_group("g", "1", "MB:0=20");
	put("g/burst_us", "%d", TICK_BURST_US);
	put("g/budget_mode", "yield");
	add_group("loop", "", NULL);
	put("loop/critical", "1");
	EXPECT_BELOW(100, next_use(&self->meter, &mb_resource));

	program_start(run_hog, 3, "loop");
	EXPECT_NEAR(next_use(&self->meter, &mb_resource), 20, 1);
}

static void run_dma(struct program *program)
{
	struct dma dma;

	dma_open(&dma, 512);
	for (;; program_advance(program))
		dma_copy(&dma, 0);
}

TEST_F(buckets, group_reclaims_what_a_master_leaves)
{
	struct perf_evsel *reads = uncore_open(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_READ));
	struct perf_evsel *writes = uncore_open(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_MEM_WRITE));
	double lines, ns;

	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 1);
	put("info/global_limit", "ACT:0=max\nMB:0=110");
	add_bucket_group("g", "1", "MB:0=10");
	put("g/budget_mode", "reclaim");
	EXPECT_NEAR(next_use(&self->meter, &mb_resource), 110, 3);

	program_start(run_dma, 3, NULL);
	sleep_ms(20);
	lines = event_count(reads) + event_count(writes);
	ns = workload_now_ns();
	/* The master moves three lines in 8 * 81 cycles, or 70 MiB/s, when nothing holds it up. */
	EXPECT_BELOW(next_use(&self->meter, &mb_resource), 110 - 70 / 2);
	lines = event_count(reads) + event_count(writes) - lines;
	EXPECT_NEAR(lines / resource_rate(&mb_resource, 1) / (workload_now_ns() - ns), 110, 3);
}

TEST_F(buckets, every_cpu_can_be_held_and_go_offline)
{
	hogs_spawn(self->hogs, 3, run_dram_hog, 1);
	add_bucket_group("g", up_to_last_cpu("0"), "MB:0=20");
	ASSERT_EQ(cpu_set_online(2, false), 0);
	ASSERT_EQ(cpu_set_online(2, true), 0);
	put("delete_group", "g");
	EXPECT_TRUE(all_are_open());
}

TEST_F(buckets, unloading_the_module_opens_them)
{
	hogs_spawn(self->hogs, 3, run_dram_hog, 1);
	add_bucket_group("g", "1-3", "MB:0=5");
	sleep_ms(8);
	ASSERT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	EXPECT_TRUE(all_are_open());
	/* Beside them a tick misses the LLC, which would raise the floor. */
	hogs_pause(self->hogs, 3);
	ASSERT_EQ(system("modprobe apmu"), 0);
}

/* This comes last, since a dead PE stays dead. Even the watchdog's CPU is being held. */
TEST_F(buckets, a_hung_pe_leaves_them_open)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.throttle_cpus = 2);
	struct apmu_param fatal = { .name = "address", .value = 0x80000000 };
	struct apmu_policy *policy = start_policy("hold.apmu", &options);
	int watch;

	hogs_spawn(self->hogs, 3, run_dram_hog, 1);
	add_bucket_group("g", up_to_last_cpu("0"), "MB:0=20");
	watch = watch_enforcement();
	apmu_policy_update(policy, &fatal, 1, 0);
	EXPECT_TRUE(enforcement_changed(watch, 1000));
	EXPECT_EQ(strncmp(get("info/enforcement"), "not enforced: ", 14), 0);
	EXPECT_TRUE(all_are_open());
	EXPECT_TRUE(runs_freely(self->hogs[0]));
}

TEST_HARNESS_MAIN
