// SPDX-License-Identifier: GPL-2.0-only
/* The PE hangs in mid-throttle. Only a reset brings it back, so this has its own boot. */
#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define DRAM_ADDRESS	0x80000000

TEST(dead_pe_releases_every_cpu_and_says_so)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.throttle_cpus = 0xe);
	struct apmu_param fatal = { .name = "address", .value = DRAM_ADDRESS };
	struct apmu_policy *policy;
	struct program *hogs[3];
	double bytes, stalls;
	uint64_t death;
	int watch, err;

	supervise_from(0);
	hogs_spawn(hogs, 3, run_dram_hog, 1);
	add_group("g", "1-3", TIGHT_BUDGET);
	policy = start_policy("hold.apmu", &options);
	set_param(policy, "cpus", 0xe);
	ASSERT_TRUE(is_throttled(hogs[0]));
	bytes = get_number("g/mon_data/mon_L3_00/mbm_total_bytes");
	watch = watch_enforcement();

	death = workload_now_ns();
	/* The PE can die before it has answered. */
	err = apmu_policy_update(policy, &fatal, 1, 0);
	EXPECT_TRUE(!err || err == -ENODEV);
	sleep_until(death + 10 * MS);
	stalls = get_number("g/throttle_count");
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(runs_freely(hogs[i]));
	EXPECT_TRUE(enforcement_changed(watch, 1000));
	if (timed_or_skip(_metadata))
		EXPECT_LE(workload_now_ns() - death, 100 * MS);
	TH_LOG("after %llu ms, %s", (workload_now_ns() - death) / MS, get("info/enforcement"));
	EXPECT_EQ(strncmp(get("info/enforcement"), "not enforced: ", 14), 0);
	if (timed_or_skip(_metadata))
		EXPECT_EQ(get_number("g/throttle_count"), stalls);
	EXPECT_GT(get_number("g/mon_data/mon_L3_00/mbm_total_bytes"), bytes);

	/* A budget that cannot be enforced is refused. All else still works. */
	EXPECT_NE(try_put("g/schemata", "MB:0=50"), 0);
	TH_LOG("%s", get("info/last_cmd_status"));
	EXPECT_NE(strstr(get("g/schemata"), TIGHT_BUDGET), NULL);
	put("g/cpus_list", "1");
	remove_budgets();
	EXPECT_STREQ(get("info/enforcement"), "idle");
}

TEST_HARNESS_MAIN
