// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing the files below resctrl/. */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "support/budget.h"

#define STATUS		"info/last_cmd_status"
#define NO_LIMITS	fit_to_chip("ACT:0=max\nMB:0=max\nMBR:0=max\nMBW:0=max\nL3:0=ffff")

FIXTURE(files) {
};

FIXTURE_SETUP(files)
{
}

FIXTURE_TEARDOWN_PARENT(files)
{
	remove_budgets();
}

TEST_F(files, start_with_their_documented_values)
{
	const char * const values[][2] = {
		{ "cpus", mask_of_cpus(ALL_CPUS) },
		{ "cpus_list", up_to_last_cpu("0") },
		{ "schemata", NO_LIMITS },
		{ "budget_mode", "strict" },
		{ "hush", "0" },
		{ "lost_time_us", "Unavailable" },
		{ "mon_data/mon_L3_00/mbm_total_bytes", "Unavailable" },
		{ "info/enforcement", "idle" },
		{ "info/global_limit", "ACT:0=50\nMB:0=max\nMBR:0=max\nMBW:0=max" },
		{ "info/period_cycles", "2000" },
		{ "info/ACT/unit", "percent" },
		/* 2.5 x 250 ticks of 1000 reads are 7.3% of 8.6 million tokens. */
		{ "info/ACT/min_bandwidth", kernel_is_preempt_rt() ? "8" : "5" },
		{ "info/ACT/weight_llc_read", "1" },
		{ "info/ACT/weight_llc_write", "0" },
		{ "info/ACT/weight_mem_read", "0.6121" },
		{ "info/ACT/weight_mem_write", "0.4397" },
		{ "info/ACT/sustainable_rate", "34.4" },
		{ "info/MBW/unit", "MiB/s" },
		{ "info/MB/bandwidth_gran", "0.01" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		EXPECT_STREQ(get(values[i][0]), values[i][1]);
}

TEST_F(files, ways_are_offered_where_each_core_has_a_mask)
{
	if (!chip_has_way_masks()) {
		EXPECT_NE(access(RESCTRL "info/L3", F_OK), 0);
		EXPECT_EQ(try_put("schemata", "L3:0=f"), EINVAL);
		EXPECT_NE(strstr(get(STATUS), "Unknown resource 'L3'"), NULL);
		return;
	}

	EXPECT_STREQ(get("info/L3/cbm_mask"), "ffff");
	EXPECT_STREQ(get("info/L3/way_bytes"), "65536");
	EXPECT_EQ(try_put("schemata", "MB:0=50\nL3:0=0"), EINVAL);
	EXPECT_NE(strstr(get(STATUS), "way mask is empty"), NULL);
	EXPECT_STREQ(get("schemata"), NO_LIMITS);
}

TEST_F(files, writes_read_back_as_applied)
{
	const char * const writes[][3] = {
		{ "g/schemata", " mb : 0 = 12.504 \r\n\r\nAct:0=25%\r\nl3:0=0x0F0",
		  "ACT:0=25\nMB:0=12.5\nMBR:0=max\nMBW:0=max\nL3:0=f0" },
		{ "g/schemata", "MB:0=Max\nMBW:0=30;\n",
		  "ACT:0=25\nMB:0=max\nMBR:0=max\nMBW:0=30\nL3:0=f0" },
		{ "g/schemata", "ACT=30 MB=100MiB/s\n",
		  "ACT:0=30\nMB:0=100\nMBR:0=max\nMBW:0=30\nL3:0=f0" },
		{ "g/cpus_list", " 1, 2 - 3\r\n", "1-3" },
		{ "g/cpus_list", "1\n3\n", "1,3" },
		{ "g/cpus", "0x0C\r\n", mask_of_cpus(0xc) },
		{ "g/cpus", "\n", mask_of_cpus(0) },
		{ "g/budget_mode", " Reclaim\r\n", "reclaim" },
		{ "g/burst_us", " 500\r\n", "500" },
		{ "g/hush", " 1\r\n", "1" },
		{ "g/lead_us", "750\n", "750" },
		{ "g/lead_us", "0", "0" },
		{ "g/slack_us", " 1000\r\n", "1000" },
		{ "g/deadline_us", "3000\n", "3000" },
		{ "info/llc_hit_cycles", "40.504", "40.5" },
		{ "g/job_limit_us", " 5000", "5000" },
		{ "info/ACT/weight_mem_read", "0.612068966", "0.6121" },
	};

	put("new_group", " g\r\n");
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		EXPECT_EQ(try_put(writes[i][0], fit_to_chip(writes[i][1])), 0);
		EXPECT_STREQ(get(STATUS), "ok");
		EXPECT_STREQ(get(writes[i][0]), fit_to_chip(writes[i][2]));
	}
	EXPECT_STREQ(get("schemata"), NO_LIMITS);
}

TEST_F(files, refusal_names_its_cause_and_changes_nothing)
{
	/* Where ticks set a floor, that is met first. */
	bool has_floor = kernel_is_preempt_rt() || !kernel_stops_idle_ticks();
	char range[64];
	const struct {
		const char *file, *text;
		int error;
		const char *cause;
	} writes[] = {
		{ "g/schemata", "MB:0=50\nL2:0=f", EINVAL, "Unknown resource 'L2'" },
		{ "g/schemata", "MBR:0=50\nMB:1=50", EINVAL, "Unknown domain '1'" },
		{ "g/schemata", "MB:0=50\nMB:0=60", EINVAL, "MB is given twice" },
		{ "g/schemata", "MB:0=50\nACT:0=101", EINVAL, range },
		{ "g/schemata", "MB:0=50%", EINVAL, "use ACT" },
		{ "g/schemata", "MB:0=50\xc2\xa0", EINVAL, "Byte 8, 0xc2, is not ASCII" },
		{ "g/cpus_list", "2-8", EINVAL, up_to_last_cpu("no such CPU: the CPUs are 0") },
		{ "g/cpus_list", "two", EINVAL, "not a list of CPUs" },
		{ "g/cpus", mask_of_cpus(1 << get_nprocs_conf()), EINVAL, "no such CPU" },
		{ "cpus_list", "0", EINVAL, "cannot be dropped" },
		{ "g/budget_mode", "soft\nmode", EINVAL, "Unknown mode 'soft mode'" },
		{ "g/burst_us", "0", EINVAL, "out of range" },
		{ "g/hush", "2", EINVAL, "write 0 or 1" },
		{ "g/lead_us", "20001", EINVAL, "from 0 to 20000" },
		{ "g/slack_us", "100001", EINVAL, "from 0 to 100000" },
		{ "g/job_stats", "1", EINVAL, "Write 0" },
		{ "g/job_limit_us", "99", EINVAL, "from 100 to 100000" },
		{ "info/period_cycles", "999", EINVAL, "from 1000 to 50000" },
		{ "info/global_limit", "L3:0=f", EINVAL, "Unknown resource 'L3'" },
		{ "info/ACT/sustainable_rate", "1", has_floor ? ERANGE : EINVAL,
		  has_floor ? "cannot hold" : "too small to enforce" },
		{ "new_group", "\n", EINVAL, "name is missing" },
		{ "new_group", "g", EEXIST, "exists already" },
		{ "new_group", "a/b", EINVAL, "'/'" },
		{ "new_group", "..", EINVAL, "cannot be called '..'" },
		{ "new_group", "tasks", EEXIST, "name of a file" },
		{ "new_group", "info", EEXIST, "name of a file" },
		{ "delete_group", "info", ENOENT, "no group 'info'" },
		{ "delete_group", "default", EINVAL, "cannot be deleted" },
	};
	char flood[8192] = "MB:0=50";

	snprintf(range, sizeof(range), "101 is out of range: ACT is from %s to 100",
		 get("info/ACT/min_bandwidth"));
	add_group("g", "1", "ACT:0=8");
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		EXPECT_EQ(try_put(writes[i].file, writes[i].text), writes[i].error);
		EXPECT_NE(strstr(get(STATUS), writes[i].cause), NULL)
			TH_LOG("write %zu: %s", i, get(STATUS));
	}
	memset(flood + 7, '\n', sizeof(flood) - 8);
	EXPECT_EQ(try_put("g/schemata", flood), E2BIG);

	EXPECT_STREQ(get("g/schemata"),
		     fit_to_chip("ACT:0=8\nMB:0=max\nMBR:0=max\nMBW:0=max\nL3:0=ffff"));
	EXPECT_STREQ(get("g/cpus_list"), "1");
	EXPECT_STREQ(get("cpus_list"), up_to_last_cpu("0,2"));
	EXPECT_STREQ(get("info/ACT/sustainable_rate"), "34.4");
}

TEST_F(files, too_few_counters_are_refused_with_their_owners)
{
	/* Each takes a counter for every CPU. */
	int nr = 28 / get_nprocs_conf(), taken = nr * get_nprocs_conf();
	struct apmu_event_spec events[7];
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = events, .nr_events = nr);
	struct apmu_policy *holder;
	char owner[32];

	for (int i = 0; i < nr; i++)
		events[i] = (struct apmu_event_spec){
			.config = APMU_PERF_CONFIG_TOTAL(APMU_EVENT_CORE + 2),
			.flags = APMU_EVENT_PRIVATE,
		};
	holder = start_policy("capture", &options);
	EXPECT_EQ(try_put("schemata", fit_to_chip("MB:0=50\nL3:0=f")), ENOSPC);
	snprintf(owner, sizeof(owner), "policy capture (%d)", taken);
	EXPECT_NE(strstr(get(STATUS), owner), NULL)
		TH_LOG("%s", get(STATUS));
	EXPECT_STREQ(get("schemata"), NO_LIMITS);
	EXPECT_EQ(pe_info().free_counters, 32 - taken - 1);

	apmu_policy_close(holder);
	put("schemata", "MB:0=50");
}

TEST_F(files, an_empty_group_takes_no_counter)
{
	put("new_group", "g");
	EXPECT_EQ(pe_info().free_counters, 32);
}

TEST_F(files, groups_end_at_their_stated_number)
{
	for (int i = get_number("info/max_groups"); i; i--)
		put("new_group", "g%d", i);
	EXPECT_EQ(try_put("new_group", "extra"), ENOSPC);
	EXPECT_NE(strstr(get(STATUS), "at most 16 groups"), NULL);
}

TEST_F(files, open_file_does_not_reach_a_later_group)
{
	int fd;

	put("new_group", "old");
	fd = open(RESCTRL "old/schemata", O_WRONLY);
	put("delete_group", "old");
	put("new_group", "new");

	EXPECT_EQ(write(fd, "MB:0=50", 7), -1);
	EXPECT_EQ(errno, ENODEV);
	EXPECT_STREQ(get("new/schemata"), NO_LIMITS);
}

TEST_HARNESS_MAIN
