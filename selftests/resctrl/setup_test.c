// SPDX-License-Identifier: GPL-2.0-only
/* The file info/setup, which makes many changes in one step. */
#include <limits.h>

#include "files.h"

#define SETUP	SYSFS "info/setup"

FIXTURE(setup) {
};

FIXTURE_SETUP(setup)
{
}

FIXTURE_TEARDOWN_PARENT(setup)
{
	reset_setup();
}

TEST_F(setup, takes_lines_as_people_type_them)
{
	EXPECT_EQ(put(SETUP, "  a/cpus_list  1 - 2\r\n\r\na/schemata\tmb:0=90\n"
			     "with\\040space/\ninfo/period_cycles 4000\n Apply \r\n"), 0);
	EXPECT_STREQ(get(SYSFS "a/cpus_list"), "1-2");
	EXPECT_STREQ(get(SYSFS "a/schemata"),
		     fit_to_chip("ACT:0=max\nMB:0=90\nMBR:0=max\nMBW:0=max\nL3:0=ffff"));
	EXPECT_STREQ(get(SYSFS "info/period_cycles"), "4000");
	EXPECT_NE(strstr(get(SETUP), "\nwith\\040space/cpus_list\040\n"), NULL);
}

TEST_F(setup, only_the_end_state_must_be_valid)
{
	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	ASSERT_EQ(put(SETUP, "default/schemata L3:0=ff00\n"
			     "g/schemata L3:0=ff\ng/mode exclusive\napply\n"), 0);

	/* After either line the two groups overlap, and after the next two no weight is left. */
	EXPECT_EQ(put(SETUP, "default/schemata L3:0=ff\ng/schemata L3:0=ff00\n"
			     "info/ACT/weight_mem_read 0\ninfo/ACT/weight_mem_write 0\n"
			     "info/ACT/weight_llc_read 0\ninfo/ACT/weight_llc_write 1\napply\n"),
		  0);
	EXPECT_STREQ(get(SYSFS "info/L3/bit_usage"), "0=EEEEEEEESSSSSSSS");
}

TEST_F(setup, a_refusal_names_the_file_and_changes_nothing)
{
	const struct {
		const char *line;
		int error;
		const char *cause;
	} cases[] = {
		{ "new/cpus_list 9", EINVAL, "new/cpus_list: There is no such CPU" },
		{ "new/burst 9", EINVAL, "new/burst: There is no such setting" },
		{ "new/tasks 1", EINVAL, "no such setting" },
		{ "info/setup apply", EINVAL, "no such setting" },
		{ "info/", EEXIST, "name of a file" },
		{ "a\\057b/", EINVAL, "cannot have '/'" },
		{ "a\\000b/", EINVAL, "NUL" },
		{ "schemata MB:0=90", EINVAL, "not of the form GROUP/FILE" },
		{ "new/mode exclusive", EINVAL,
		  chip_has_way_masks() ? "which is exclusive" : "has no way masks" },
		{ "new/schemata ACT:0=0.5", ERANGE, "ACT" },
	};
	char text[128], *before;

	ASSERT_EQ(put(SETUP, "old/cpus_list 3\napply"), 0);
	before = strdup(get(SETUP));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *verb = "replace";

		if (cases[i].error == ERANGE)
			verb = "apply";
		snprintf(text, sizeof(text), "new/cpus_list 2-3\n%s\n%s\n", cases[i].line, verb);
		EXPECT_REFUSED(put(SETUP, text), cases[i].error, cases[i].cause);
		EXPECT_STREQ(get(SETUP), before);
		EXPECT_FALSE(exists(SYSFS "new"));
	}
}

TEST_F(setup, nothing_happens_before_the_last_line)
{
	int abandoned = open(SETUP, O_WRONLY), fd = open(SETUP, O_WRONLY);

	EXPECT_GT(dprintf(abandoned, "a/cpus_list 1\n"), 0);
	EXPECT_GT(dprintf(fd, "b/cpus_list 2\n"), 0);
	close(abandoned);
	EXPECT_GT(dprintf(fd, "c/cpus_list 3\n"), 0);
	EXPECT_STREQ(get(SYSFS "cpus_list"), up_to_last_cpu("0"));
	EXPECT_NE(strstr(get(SYSFS "info/last_cmd_status"), "waits for its last line"), NULL);

	EXPECT_GT(dprintf(fd, "apply\n"), 0);
	EXPECT_STREQ(get(SYSFS "cpus"), mask_of_cpus(ALL_CPUS & ~0xc));
	/* What follows could be the tail of a text whose start was refused. */
	EXPECT_REFUSED(error_of(write(fd, "replace\n", 8)), ESPIPE, "from its start");
	EXPECT_TRUE(exists(SYSFS "b"));
}

TEST_F(setup, replacing_keeps_the_tasks_of_groups_that_stay)
{
	pid_t stays = start_sleeper(), goes = start_sleeper();

	ASSERT_EQ(put(SETUP, "kept/\nold/\napply\n"), 0);
	ASSERT_EQ(put_number(SYSFS "kept/tasks", stays), 0);
	ASSERT_EQ(put_number(SYSFS "old/tasks", goes), 0);
	EXPECT_EQ(put(SETUP, "new/\nkept/\nreplace\n"), 0);

	EXPECT_FALSE(exists(SYSFS "old"));
	EXPECT_TRUE(lists(SYSFS "kept/tasks", stays));
	EXPECT_TRUE(lists(SYSFS "tasks", goes));
	EXPECT_STREQ(get(SYSFS "new/tasks"), "");
}

TEST_F(setup, replacing_raises_a_budget_to_its_floor)
{
	char *floors;

	EXPECT_EQ(put(SETUP, "g/schemata ACT:0=0.01\ng/schemata MB:0=0.01\ng/schemata MBR:0=0.01\n"
			     "g/schemata MBW:0=0.01\ng/cpus_list 1-3\nreplace\n"), 0);
	ASSERT_GT(asprintf(&floors, fit_to_chip("%s\nL3:0=ffff"), get(SYSFS "g/min_schemata")), 0);
	EXPECT_STREQ(get(SYSFS "g/schemata"), floors);
}

TEST_F(setup, a_chosen_burst_stays_chosen_even_if_it_is_the_default)
{
	char *usual = strdup(get(SYSFS "info/default_burst_us")), *saved;

	ASSERT_EQ(put(SETUP, "chosen/\nlater/burst_us 1500\napply\n"), 0);
	EXPECT_EQ(put(SYSFS "chosen/burst_us", usual), 0);
	EXPECT_EQ(put(SYSFS "later/burst_us", " Auto\r\n"), 0);
	saved = strdup(get(SETUP));
	ASSERT_EQ(put(SETUP, "replace\n"), 0);

	ASSERT_EQ(apmu_budget_write(0, NULL, "info/setup", saved), 0);
	EXPECT_STREQ(get(SYSFS "chosen/burst_is_set"), "1");
	EXPECT_STREQ(get(SYSFS "later/burst_is_set"), "0");
	EXPECT_STREQ(get(SYSFS "later/burst_us"), usual);
}

/* Never change setup-v1.txt: users have such files. It is from four cores at 250 MHz. */
TEST_F(setup, the_first_version_of_the_text_is_taken_whole)
{
	char *old = NULL, *now, *line;
	size_t size;

	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	ASSERT_GT(getdelim(&old, &size, '\0', fopen("setup-v1.txt", "r")), 0);
	ASSERT_EQ(put(SETUP, "loop/lead_us 500\ndefault/hush 1\napply\n"), 0);
	ASSERT_EQ(apmu_budget_write(0, NULL, "info/setup", old), 0);

	now = strdup(get(SETUP));
	while ((line = strsep(&old, "\n"))) {
		EXPECT_NE(strstr(now, line), NULL)
			TH_LOG("%s", line);
	}
	EXPECT_EQ(strstr(now, "/hush 1"), NULL);
	EXPECT_STREQ(get(SYSFS "loop/lead_us"), "0");
	EXPECT_STREQ(get(SYSFS "night jobs/burst_is_set"), "1");
	EXPECT_EQ(read_number(SYSFS "loop/burst_is_set"),
		  read_number(SYSFS "info/default_burst_us") != 2000);
}

TEST_F(setup, a_saved_group_whose_name_is_now_a_files_is_renamed)
{
	EXPECT_EQ(put(SETUP, "hush/cpus_list 2\napply\n"), EEXIST);
	ASSERT_EQ(put(SETUP, "hush/cpus_list 2\nslack_us/cpus_list 3\nreplace\n"), 0);
	EXPECT_STREQ(get(SYSFS "hush_/cpus_list"), "2");
	EXPECT_STREQ(get(SYSFS "slack_us/cpus_list"), "3");
}

TEST_F(setup, cgroups_are_taken_only_by_a_kernel_that_has_them)
{
	EXPECT_EQ(put(SETUP, "g/cgroups /batch.slice\napply\n"),
		  exists("/proc/self/cgroup") ? 0 : EOPNOTSUPP);
	EXPECT_EQ(put(SETUP, "g/cgroups\napply\n"), 0);
	EXPECT_STREQ(get(SYSFS "g/cgroups"), "");
}

static int replace_with_full_set(char letter)
{
	struct apmu_budget_change *change = apmu_budget_begin();
	char name[NAME_MAX + 1] = "";

	memset(name, letter, NAME_MAX);
	for (int i = read_number(SYSFS "info/max_groups"); i; i--) {
		name[0] = 'a' + i;
		apmu_budget_stage(change, name, "schemata", fit_to_chip("L3:0=f0\nMB:0=max"));
	}
	return apmu_budget_commit(0, change, APMU_BUDGET_REPLACE);
}

TEST_F(setup, one_of_many_pages_replaces_another_and_reads_back)
{
	char *first;

	ASSERT_EQ(replace_with_full_set(' '), 0);
	first = strdup(get(SETUP));
	EXPECT_GT(strlen(first), 16u * NAME_MAX);
	EXPECT_EQ(replace_with_full_set('x'), 0);
	EXPECT_EQ(strstr(get(SETUP), "\\040"), NULL);

	EXPECT_EQ(apmu_budget_write(0, NULL, "info/setup", first), 0);
	EXPECT_EQ(strcmp(get(SETUP), first), 0);
}

TEST_F(setup, one_that_is_too_long_is_refused)
{
	static char flood[(512 << 10) + 2];

	memset(flood, '\n', sizeof(flood) - 1);
	EXPECT_REFUSED(apmu_budget_write(0, NULL, "info/setup", flood), -E2BIG, "at most 524288");
}

TEST_HARNESS_MAIN
