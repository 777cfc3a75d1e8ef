// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the schemata parser and printer. */
#include <kunit/test.h>
#include <linux/apmu.h>

#include "resctrl/schemata.c"

static const struct apmu_schemata_syntax sysfs = {
	.limits.budgets = {
		[APMU_RESOURCE_ACT] = { 100, 500, 10000 },
		[APMU_RESOURCE_MB] = { 100, 50, 100000 },
		[APMU_RESOURCE_MBR] = { 100, 50, 100000 },
		[APMU_RESOURCE_MBW] = { 100, 50, 100000 },
	},
	.limits.all_ways = 0xffff,
	.view = APMU_VIEW_SYSFS,
};

static const struct apmu_schemata before = { { 0, 0, 700, 0, 0xff } };

static int parse_as(const struct apmu_schemata_syntax *syntax, const char *text,
		    struct apmu_schemata *schemata, char *why)
{
	char copy[96];

	*schemata = before;
	strscpy(copy, text, sizeof(copy));
	return apmu_schemata_parse(copy, syntax, schemata, why);
}

static int parse(const char *text, struct apmu_schemata *schemata, char *why)
{
	return parse_as(&sysfs, text, schemata, why);
}

static void reads_text_as_people_type_it(struct kunit *test)
{
	static const char * const spellings[] = {
		"ACT:0=25\nMB:0=12.5\nL3:0=f0\n",
		"ACT:0=25\r\nMB:0=12.5\r\nL3:0=f0",
		"\n  l3 : 0 = 0xF0 ;\n\n\tmb:00=012.500\ract:0=25 %\n\n",
		"Act:0=25.;\nMB:0=12.495\nL3:0=00f0\nmbw:0=MAX",
		"ACT=25\nMB=12.5MiB/s\nL3 = f0\n",
		"act=25% MB:0=12.5 mib/s, l3=f0",
		"ACT:0=25;MB:0=12.5;L3:0=f0",
	};
	static const struct apmu_schemata after = { { 2500, 1250, 700, 0, 0xf0 } };
	struct apmu_schemata schemata;
	char why[APMU_TEXT_SIZE];

	for (int i = 0; i < ARRAY_SIZE(spellings); i++) {
		KUNIT_EXPECT_EQ_MSG(test, parse(spellings[i], &schemata, why), 2, "%d", i);
		KUNIT_EXPECT_EQ_MSG(test, memcmp(&schemata, &after, sizeof(after)), 0, "%d", i);
	}
}

static void max_removes_a_limit(struct kunit *test)
{
	struct apmu_schemata schemata;
	char why[APMU_TEXT_SIZE];

	KUNIT_EXPECT_TRUE(test, apmu_schemata_has_budget(&before));
	KUNIT_EXPECT_EQ(test, parse("MBR:0=max\nL3:0=max", &schemata, why), 0);
	KUNIT_EXPECT_FALSE(test, apmu_schemata_has_budget(&schemata));
	KUNIT_EXPECT_EQ(test, schemata.values[APMU_RESOURCE_L3], 0xffff);
}

static void refuses_with_the_cause_and_changes_nothing(struct kunit *test)
{
	static const struct {
		const char *text, *cause;
	} cases[] = {
		{ "", "No resource is given" },
		{ "40", "not of the form" },
		{ "SMBA:0=4", "Unknown resource 'SMBA'" },
		{ "MB:40", "The domain is missing" },
		{ "MB:1=40", "Unknown domain '1'" },
		{ "MB:0=40;1=40", "Unknown domain '1'" },
		{ "MB:=40", "Unknown domain ''" },
		{ "MB:0=40;0=50", "Domain 0 of MB is given twice" },
		{ "MB:0=40\nmb:0=40", "MB is given twice" },
		{ "MB:", "value of MB is missing" },
		{ "MB:0= ", "value of MB is missing" },
		{ "MB:0=40%", "for a percentage use ACT" },
		{ "MB=", "value of MB is missing" },
		{ "ACT=40MiB/s", "for MiB/s use MB" },
		{ "MB=40MB/s", "not a value for MB" },
		{ "MB=40 MB=50", "MB is given twice" },
		{ "MB=40 50", "not a value for MB" },
		{ "ACT:0=%", "not a value for ACT" },
		{ "MB:0=.", "not a value for MB" },
		{ "MB:0=1,5", "not a value for MB" },
		{ "MB:0=1e3", "not a value for MB" },
		{ "MB:0=40M", "not a value for MB" },
		{ "MB:0=0", "MB is from 0.5 to 1000" },
		{ "MB:0=-40", "out of range" },
		{ "MB:0=0.494", "out of range" },
		{ "MB:0=42949673.96", "out of range" },
		{ "MB:0=18446744073709551656", "out of range" },
		{ "ACT:0=100.005", "ACT is from 5 to 100" },
		{ "ACT:0=25\nL3:0=0", "way mask is empty" },
		{ "L3:0=1ffff", "the LLC has ffff" },
		{ "L3:0=10000ffff", "the LLC has ffff" },
		{ "L3:0=fg", "not a hexadecimal way mask" },
	};
	struct apmu_schemata schemata;
	char why[APMU_TEXT_SIZE] = "";

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		KUNIT_EXPECT_EQ_MSG(test, parse(cases[i].text, &schemata, why), -EINVAL, "%d", i);
		KUNIT_EXPECT_TRUE_MSG(test, strstr(why, cases[i].cause), "%d: %s", i, why);
		KUNIT_EXPECT_EQ_MSG(test, memcmp(&schemata, &before, sizeof(before)), 0, "%d", i);
	}
}

static void prints_no_more_decimals_than_needed(struct kunit *test)
{
	static const struct apmu_schemata schemata = { { 10000, 1250, 7, 0, 0xf0 } };
	char text[APMU_SCHEMATA_SIZE];

	apmu_schemata_print(&schemata, &sysfs, text);
	KUNIT_EXPECT_STREQ(test, &text[0],
			   "ACT:0=100\nMB:0=12.5\nMBR:0=0.07\nMBW:0=max\nL3:0=f0\n");
}

static void l3_is_absent_without_way_masks(struct kunit *test)
{
	char text[APMU_SCHEMATA_SIZE] = "L3:0=1", why[APMU_TEXT_SIZE];
	struct apmu_schemata_syntax no_ways = sysfs;
	struct apmu_schemata schemata = {};

	no_ways.limits.all_ways = 0;
	KUNIT_EXPECT_EQ(test, apmu_schemata_parse(text, &no_ways, &schemata, why), -EINVAL);
	apmu_schemata_print(&schemata, &no_ways, text);
	KUNIT_EXPECT_STREQ(test, &text[0], "ACT:0=max\nMB:0=max\nMBR:0=max\nMBW:0=max\n");
}

static void mb_means_what_the_view_says(struct kunit *test)
{
	static const struct {
		enum apmu_view view;
		const char *typed;
		u32 act, mb;
		const char *shown;
	} cases[] = {
		{ APMU_VIEW_SYSFS, "MB:0=4294967295", 0, 0,
		  "ACT:0=max\nMB:0=max\nMBR:0=7\nMBW:0=max\nL3:0=ff\n" },
		{ APMU_VIEW_PERCENT, "MB:0=25", 2500, 0, "L3:0=ff\nMB:0=25\n" },
		{ APMU_VIEW_PERCENT, "MB:0=12.01", 1201, 0, "L3:0=ff\nMB:0=13\n" },
		{ APMU_VIEW_PERCENT, "MB:0=100", 0, 0, "L3:0=ff\nMB:0=100\n" },
		{ APMU_VIEW_PERCENT, "MB:0=100%\nMBT:0=100", 10000, 10000, "L3:0=ff\nMB:0=100\n" },
		{ APMU_VIEW_MBPS, "ACT:0=25\nMB:0=100", 2500, 10000, "L3:0=ff\nMB:0=100\n" },
		{ APMU_VIEW_MBPS, "MB:0=0.5", 0, 50, "L3:0=ff\nMB:0=1\n" },
		{ APMU_VIEW_MBPS, "MB:0=1001", 0, 0, "L3:0=ff\nMB:0=1001\n" },
		{ APMU_VIEW_MBPS, "MB:0=9999999999", 0, 0, "L3:0=ff\nMB:0=4294967295\n" },
	};
	char text[APMU_SCHEMATA_SIZE], why[APMU_TEXT_SIZE];
	struct apmu_schemata_syntax syntax = sysfs;
	struct apmu_schemata schemata;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		syntax.view = cases[i].view;
		KUNIT_EXPECT_GE_MSG(test, parse_as(&syntax, cases[i].typed, &schemata, why), 0,
				    "%d", i);
		KUNIT_EXPECT_EQ_MSG(test, schemata.values[APMU_RESOURCE_ACT], cases[i].act, "%d",
				    i);
		KUNIT_EXPECT_EQ_MSG(test, schemata.values[APMU_RESOURCE_MB], cases[i].mb, "%d", i);
		apmu_schemata_print(&schemata, &syntax, text);
		KUNIT_EXPECT_STREQ(test, &text[0], cases[i].shown);
	}
}

static struct kunit_case schemata_cases[] = {
	KUNIT_CASE(reads_text_as_people_type_it),
	KUNIT_CASE(max_removes_a_limit),
	KUNIT_CASE(refuses_with_the_cause_and_changes_nothing),
	KUNIT_CASE(prints_no_more_decimals_than_needed),
	KUNIT_CASE(l3_is_absent_without_way_masks),
	KUNIT_CASE(mb_means_what_the_view_says),
	{}
};

static struct kunit_suite schemata_suite = {
	.name = "apmu_schemata",
	.test_cases = schemata_cases,
};

kunit_test_suite(schemata_suite);
