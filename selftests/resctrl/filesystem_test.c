// SPDX-License-Identifier: GPL-2.0-only
/* The resctrl filesystem, and that it shows the same groups as sysfs. */
#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include <linux/magic.h>

#include "files.h"

FIXTURE(mounted) {
};

FIXTURE_SETUP(mounted)
{
	ASSERT_EQ(mount_resctrl(NULL), 0);
}

FIXTURE_TEARDOWN_PARENT(mounted)
{
	umount(MOUNT);
	reset_setup();
}

static int remount(const char *options)
{
	return error_of(umount(MOUNT)) ?: mount_resctrl(options);
}

/* The names in a directory, in order, each followed by a space. */
static const char *listing(const char *path)
{
	static char text[1024];
	struct dirent **entries;
	int nr = scandir(path, &entries, NULL, alphasort);

	*text = '\0';
	for (int i = 2; i < nr; i++)
		sprintf(text + strlen(text), "%s ", entries[i]->d_name);
	return text;
}

TEST_F(mounted, looks_as_its_clients_expect)
{
	const char * const values[][2] = {
		{ MOUNT "schemata", fit_to_chip("L3:0=ffff\nMB:0=100") },
		{ MOUNT "size", fit_to_chip("L3:0=1048576\nMB:0=100") },
		{ MOUNT "mode", "shareable" },
		{ MOUNT "cpus", mask_of_cpus(ALL_CPUS) },
		{ MOUNT "info/L3/cbm_mask", "ffff" },
		{ MOUNT "info/L3/min_cbm_bits", "1" },
		{ MOUNT "info/L3/num_closids", "17" },
		{ MOUNT "info/L3/shareable_bits", "0" },
		{ MOUNT "info/L3/bit_usage", "0=SSSSSSSSSSSSSSSS" },
		{ MOUNT "info/MB/bandwidth_gran", "1" },
		{ MOUNT "info/MB/delay_linear", "1" },
		{ MOUNT "info/MB/max_bandwidth", "100" },
		{ MOUNT "info/MB/num_closids", "17" },
		{ MOUNT "info/L3_MON/num_rmids", "64" },
		{ MOUNT "info/L3_MON/mon_features", "mbm_total_bytes\nmbm_local_bytes" },
	};
	struct statfs status;

	ASSERT_EQ(statfs(MOUNT, &status), 0);
	EXPECT_EQ(status.f_type, RDTGROUP_SUPER_MAGIC);
	EXPECT_NE(strstr(get("/proc/mounts"), " /sys/fs/resctrl resctrl rw,relatime 0"), NULL);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (chip_has_way_masks() || !strstr(values[i][0], "/L3/"))
			EXPECT_STREQ(get(values[i][0]), values[i][1]);
	EXPECT_STREQ(listing(MOUNT),
		     "cpus cpus_list info mode mon_data mon_groups schemata size tasks ");
	EXPECT_FALSE(exists(MOUNT "burst_us"));
}

TEST_F(mounted, min_bandwidth_is_the_least_whole_number_that_is_taken)
{
	char text[32];

	ASSERT_EQ(make_group(MOUNT "g"), 0);
	for (int mbps = 0; mbps < 2; mbps++) {
		long long least = read_number(MOUNT "info/MB/min_bandwidth");

		EXPECT_EQ(strchr(get(MOUNT "info/MB/min_bandwidth"), '.'), NULL);
		snprintf(text, sizeof(text), "MB:0=%lld", least);
		EXPECT_EQ(put(MOUNT "g/schemata", text), 0);
		snprintf(text, sizeof(text), "MB:0=%lld", least - 1);
		EXPECT_NE(put(MOUNT "g/schemata", text), 0);
		ASSERT_EQ(remount("mba_MBps"), 0);
	}
}

/* The more CPUs a group has, the higher its floor can be. */
TEST_F(mounted, the_top_group_takes_min_bandwidth_too)
{
	for (int mbps = 0; mbps < 2; mbps++) {
		long long least = read_number(MOUNT "info/MB/min_bandwidth");
		const char *line = strstr(get(SYSFS "min_schemata"), mbps ? "MB:" : "ACT:");
		double floor = atof(strchr(line, '=') + 1);
		char text[32];

		snprintf(text, sizeof(text), "MB:0=%lld", least);
		EXPECT_EQ(put(MOUNT "schemata", text), 0);
		EXPECT_EQ(atoll(strrchr(get(MOUNT "schemata"), '=') + 1),
			  llround(fmax(least, ceil(floor))));
		EXPECT_EQ(put(MOUNT "schemata", "MB:0=max"), 0);
		ASSERT_EQ(remount("mba_MBps"), 0);
	}
}

TEST_F(mounted, both_views_show_the_same_groups)
{
	EXPECT_EQ(make_group(MOUNT "a"), 0);
	EXPECT_FALSE(exists(MOUNT "b"));
	EXPECT_EQ(put(SYSFS "new_group", "b"), 0);
	EXPECT_EQ(put(SYSFS "a/cpus_list", "1"), 0);
	EXPECT_EQ(put(MOUNT "b/cpus", "c"), 0);
	EXPECT_STREQ(get(MOUNT "a/cpus"), mask_of_cpus(2));
	EXPECT_STREQ(get(SYSFS "b/cpus_list"), "2-3");
	EXPECT_EQ(make_group(MOUNT "b"), EEXIST);

	EXPECT_EQ(put(SYSFS "delete_group", "a"), 0);
	EXPECT_EQ(rmdir(MOUNT "b"), 0);
	EXPECT_FALSE(exists(MOUNT "a"));
	EXPECT_FALSE(exists(SYSFS "b"));
	EXPECT_STREQ(get(MOUNT "cpus_list"), up_to_last_cpu("0"));
}

TEST_F(mounted, mb_is_a_whole_percentage_and_the_only_bandwidth)
{
	ASSERT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_EQ(put(MOUNT "g/schemata", fit_to_chip("L3:0=f0\nMB:0=50\n")), 0);
	EXPECT_STREQ(get(SYSFS "g/schemata"),
		     fit_to_chip("ACT:0=50\nMB:0=max\nMBR:0=max\nMBW:0=max\nL3:0=f0"));
	EXPECT_STREQ(get(MOUNT "g/size"), fit_to_chip("L3:0=262144\nMB:0=50"));

	EXPECT_EQ(put(SYSFS "g/schemata", "ACT:0=42.5\nMB:0=80\nMBW:0=40.5"), 0);
	EXPECT_STREQ(get(MOUNT "g/schemata"), fit_to_chip("L3:0=f0\nMB:0=43"));
	EXPECT_REFUSED(put(MOUNT "g/schemata", "MB=100MiB/s"), EINVAL, "for MiB/s use MBT");
	/* This also lifts the 80 MiB/s, as it must after a mount with mba_MBps. */
	EXPECT_EQ(put(MOUNT "g/schemata", "MB:0=100\nMBW:0=max"), 0);
	EXPECT_STREQ(get(SYSFS "g/schemata"), fit_to_chip(NO_BUDGETS "\nL3:0=f0"));
}

TEST_F(mounted, with_mba_MBps_mb_is_in_mib_per_second)
{
	ASSERT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_EQ(put(MOUNT "g/schemata", "MB:0=50"), 0);
	EXPECT_EQ(error_of(mount("resctrl", "/mnt", "resctrl", 0, "mba_MBps")), EBUSY);
	EXPECT_EQ(error_of(mount(NULL, MOUNT, NULL, MS_REMOUNT, "mba_MBps")), EBUSY);
	EXPECT_EQ(remount("cdp"), EINVAL);

	/* The group outlasts the mount. */
	ASSERT_EQ(mount_resctrl("mba_MBps"), 0);
	EXPECT_NE(strstr(get("/proc/mounts"), " resctrl rw,relatime,mba_MBps "), NULL);
	EXPECT_STREQ(get(MOUNT "g/schemata"), fit_to_chip("L3:0=ffff\nMB:0=4294967295"));
	EXPECT_EQ(put(MOUNT "g/schemata", "MB:0=100"), 0);
	EXPECT_STREQ(get(SYSFS "g/schemata"),
		     fit_to_chip("ACT:0=max\nMB:0=100\nMBR:0=max\nMBW:0=max\nL3:0=ffff"));
	EXPECT_EQ(put(MOUNT "g/schemata", "MB:0=500000"), 0);
	EXPECT_STREQ(get(MOUNT "g/schemata"), fit_to_chip("L3:0=ffff\nMB:0=500000"));
	EXPECT_STREQ(get(SYSFS "g/schemata"), fit_to_chip(NO_BUDGETS "\nL3:0=ffff"));
}

TEST_F(mounted, a_name_is_whatever_a_directory_allows)
{
	char longest[NAME_MAX + 2] = "";
	const char * const names[] = {
		"6f1c2a9e-0b7d-4c58-9a31-5e2f8d7c4b10", "Default", "-x", ".x", " a b ", "100%s",
		"caf\xc3\xa0", "\033[2J", longest,
	};
	int mount = open(MOUNT, O_DIRECTORY), sysfs = open(SYSFS, O_DIRECTORY);

	memset(longest, 'n', NAME_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(mkdirat(mount, names[i], 0755), 0);
		EXPECT_EQ(faccessat(sysfs, names[i], F_OK, 0), 0);
		EXPECT_EQ(apmu_budget_delete(0, names[i]), 0);
		EXPECT_NE(faccessat(mount, names[i], F_OK, 0), 0);
	}

	longest[NAME_MAX] = 'n';
	EXPECT_EQ(error_of(mkdirat(mount, longest, 0755)), ENAMETOOLONG);
	EXPECT_REFUSED(make_group(MOUNT "a\nb"), EINVAL, "newline");
	EXPECT_REFUSED(make_group(MOUNT "default"), EINVAL, "reserved");
	EXPECT_REFUSED(make_group(MOUNT "new_group"), EEXIST, "name of a file");
	EXPECT_REFUSED(put(SYSFS "delete_group", "\033[2J"), ENOENT, "'?[2J'");
}

TEST_F(mounted, only_groups_can_be_made_and_removed)
{
	ASSERT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_EQ(make_group(MOUNT "g/h"), EPERM);
	EXPECT_EQ(make_group(MOUNT "info/h"), EPERM);
	EXPECT_EQ(error_of(rmdir(MOUNT "info")), EPERM);
	EXPECT_EQ(error_of(rmdir(MOUNT "g/mon_groups")), EPERM);
	EXPECT_EQ(error_of(unlink(MOUNT "g/tasks")), EPERM);
	EXPECT_EQ(put(MOUNT "g/file", "1"), EACCES);
	EXPECT_EQ(put(MOUNT "g/size", "1"), EACCES);
}

TEST_F(mounted, monitoring_groups_hold_some_of_their_parents_cpus)
{
	ASSERT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_EQ(put(MOUNT "g/cpus_list", "2-3"), 0);
	EXPECT_EQ(make_group(MOUNT "g/mon_groups/m"), 0);
	EXPECT_EQ(put(SYSFS "new_group", "g/mon_groups/n"), 0);
	EXPECT_EQ(put(SYSFS "new_group", "mon_groups/m"), 0);
	EXPECT_STREQ(listing(MOUNT "g/mon_groups"), "m n ");
	EXPECT_STREQ(listing(SYSFS "g/mon_groups/m"), "cpus cpus_list mon_data origin tasks ");

	EXPECT_EQ(put(MOUNT "g/mon_groups/m/cpus_list", "2"), 0);
	EXPECT_EQ(put(MOUNT "g/mon_groups/n/cpus_list", "1"), EINVAL);
	EXPECT_STREQ(get(MOUNT "g/cpus_list"), "2-3");

	EXPECT_EQ(rmdir(MOUNT "g"), 0);
	EXPECT_FALSE(exists(SYSFS "g"));
	EXPECT_STREQ(listing(MOUNT "mon_groups"), "m ");
	EXPECT_EQ(put(SYSFS "delete_group", "mon_groups/m"), 0);
	EXPECT_STREQ(listing(MOUNT "mon_groups"), "");
}

TEST_F(mounted, an_exclusive_group_shares_no_way)
{
	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	ASSERT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_EQ(put(MOUNT "g/schemata", "L3:0=f"), 0);
	EXPECT_REFUSED(put(MOUNT "g/mode", "exclusive"), EINVAL, "share the ways f with 'g'");
	EXPECT_EQ(put(MOUNT "schemata", "L3:0=ff00"), 0);
	EXPECT_EQ(put(MOUNT "g/mode", "exclusive"), 0);
	EXPECT_STREQ(get(MOUNT "info/L3/bit_usage"), "0=SSSSSSSS0000EEEE");

	EXPECT_REFUSED(put(MOUNT "schemata", "L3:0=ff01"), EINVAL, "exclusive");
	EXPECT_EQ(make_group(MOUNT "h"), 0);
	EXPECT_STREQ(get(MOUNT "h/schemata"), "L3:0=fff0\nMB:0=100");
	EXPECT_REFUSED(put(MOUNT "h/mode", "pseudo-locksetup"), EINVAL, "shareable or exclusive");
}

TEST_F(mounted, under_a_shield_a_new_group_is_hushed_and_keeps_out_of_its_ways)
{
	static const char * const groups[] = { "made", "written", "named" };

	ASSERT_EQ(put(SYSFS "info/setup", "loop/critical 1\ndefault/hush 1\napply\n"), 0);
	if (chip_has_way_masks())
		ASSERT_EQ(put(SYSFS "info/setup",
			      "loop/schemata L3:0=ff\ndefault/schemata L3:0=ff00\napply\n"), 0);
	ASSERT_EQ(make_group(MOUNT "made"), 0);
	ASSERT_EQ(put(SYSFS "new_group", "written"), 0);
	ASSERT_EQ(put(SYSFS "info/setup", "named/\napply\n"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		EXPECT_STREQ(apmu_budget_read(0, groups[i], "hush"), "1");
		EXPECT_STREQ(apmu_budget_read(0, groups[i], "schemata"),
			     fit_to_chip(NO_BUDGETS "\nL3:0=ff00"));
	}
	if (!chip_has_way_masks())
		return;

	EXPECT_EQ(put(MOUNT "made/schemata", "L3:0=f000"), 0);
	EXPECT_EQ(put(MOUNT "made/schemata", "L3:0=ffff\nMB:0=50"), 0);
	EXPECT_STREQ(get(MOUNT "made/schemata"), "L3:0=ff00\nMB:0=50");
	EXPECT_EQ(put(MOUNT "schemata", "L3:0=ffff"), 0);
	EXPECT_STREQ(get(MOUNT "schemata"), "L3:0=ff00\nMB:0=100");
	EXPECT_REFUSED(put(MOUNT "made/schemata", "L3:0=ff0"), EINVAL, "ways f0 are shielded");

	EXPECT_EQ(put(SYSFS "made/hush", "0"), 0);
	EXPECT_EQ(put(MOUNT "made/schemata", "L3:0=ff0"), 0);
	EXPECT_EQ(put(SYSFS "info/setup", "default/schemata L3:0=ffff\ndefault/hush 0\napply"), 0);
	EXPECT_STREQ(get(MOUNT "schemata"), "L3:0=ffff\nMB:0=100");
}

TEST_F(mounted, a_set_up_leaves_a_clients_group_unless_it_names_it)
{
	ASSERT_EQ(make_group(MOUNT "container"), 0);
	ASSERT_EQ(put(MOUNT "container/schemata", "MB:0=50"), 0);
	ASSERT_EQ(put(MOUNT "container/tasks", "0"), 0);
	ASSERT_EQ(put(SYSFS "new_group", "own"), 0);
	EXPECT_STREQ(get(SYSFS "container/origin"), "filesystem");
	EXPECT_STREQ(get(SYSFS "own/origin"), "sysfs");

	EXPECT_EQ(put(SYSFS "info/setup", "replace\n"), 0);
	EXPECT_FALSE(exists(SYSFS "own"));
	EXPECT_STREQ(get(MOUNT "container/schemata"), fit_to_chip("L3:0=ffff\nMB:0=50"));
	EXPECT_TRUE(lists(MOUNT "container/tasks", getpid()));

	EXPECT_EQ(put(SYSFS "info/setup", "container/schemata ACT:0=60\nreplace\n"), 0);
	EXPECT_STREQ(get(MOUNT "container/schemata"), fit_to_chip("L3:0=ffff\nMB:0=60"));
	EXPECT_STREQ(get(SYSFS "container/origin"), "filesystem");
}

TEST_F(mounted, an_open_file_takes_many_writes_and_reaches_no_later_group)
{
	char text[8];
	int fd;

	ASSERT_EQ(make_group(MOUNT "g"), 0);
	fd = open(MOUNT "g/schemata", O_RDWR);
	EXPECT_EQ(write(fd, "MBW:0=90\n", 9), 9);
	EXPECT_EQ(write(fd, "MB:0=50\n", 8), 8);
	EXPECT_STREQ(get(SYSFS "g/schemata"),
		     fit_to_chip("ACT:0=50\nMB:0=max\nMBR:0=max\nMBW:0=90\nL3:0=ffff"));

	EXPECT_EQ(put(SYSFS "delete_group", "g"), 0);
	EXPECT_EQ(put(SYSFS "new_group", "g"), 0);
	EXPECT_EQ(error_of(write(fd, "MB:0=50\n", 8)), ENODEV);
	EXPECT_EQ(error_of(read(fd, text, sizeof(text))), ENODEV);
	EXPECT_STREQ(get(MOUNT "g/schemata"), fit_to_chip("L3:0=ffff\nMB:0=100"));
}

TEST_F(mounted, removing_groups_while_listing_them_skips_none)
{
	/* Room for one entry at a time. */
	uint64_t buffer[4];
	struct dirent64 *entry = (void *)buffer;
	int removed = 0, fd = open(MOUNT "mon_groups", O_DIRECTORY);

	for (char name[] = "a"; *name < 'f'; ++*name)
		ASSERT_EQ(mkdirat(fd, name, 0755), 0);
	while (syscall(SYS_getdents64, fd, buffer, sizeof(buffer)) > 0)
		removed += !unlinkat(fd, entry->d_name, AT_REMOVEDIR);
	EXPECT_EQ(removed, 5);
}

TEST_F(mounted, poll_tells_of_a_change_of_enforcement)
{
	static const char * const paths[] = { MOUNT "info/enforcement", SYSFS "info/enforcement" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct pollfd watch = { open(paths[i], O_RDONLY), POLLPRI, 0 };
		char text[32] = "";

		EXPECT_GT(read(watch.fd, text, sizeof(text)), 0);
		EXPECT_EQ(poll(&watch, 1, 0), 0);
		EXPECT_EQ(put(SYSFS "schemata", i ? "MB:0=max" : "MB:0=900"), 0);
		EXPECT_EQ(poll(&watch, 1, 1000), 1);
		EXPECT_TRUE(watch.revents & POLLPRI);

		memset(text, 0, sizeof(text));
		EXPECT_GT(pread(watch.fd, text, sizeof(text) - 1, 0), 0);
		EXPECT_STREQ(text, i ? "idle\n" : "enforced\n");
		EXPECT_EQ(poll(&watch, 1, 0), 0);
	}
}

TEST_F(mounted, the_module_cannot_go_meanwhile)
{
	int fd = open(MOUNT "tasks", O_RDONLY);

	EXPECT_EQ(error_of(syscall(SYS_delete_module, "apmu", O_NONBLOCK)), EWOULDBLOCK);
	EXPECT_EQ(umount2(MOUNT, MNT_DETACH), 0);
	EXPECT_EQ(error_of(syscall(SYS_delete_module, "apmu", O_NONBLOCK)), EWOULDBLOCK);
	close(fd);

	EXPECT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	EXPECT_FALSE(exists(MOUNT));
	ASSERT_EQ(system("modprobe apmu"), 0);
	EXPECT_EQ(mount_resctrl(NULL), 0);
}

TEST_HARNESS_MAIN
