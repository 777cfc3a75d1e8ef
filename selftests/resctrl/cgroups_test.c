// SPDX-License-Identifier: GPL-2.0-only
/* The file "cgroups", which gives a group the tasks of a cgroup. */
#include <pthread.h>
#include <sys/syscall.h>

#include <linux/sched.h>

#include "files.h"

#define CGROUPS	"/sys/fs/cgroup/"
#define SETUP	SYSFS "info/setup"
#define BATCH	CGROUPS "batch.slice"

FIXTURE(cgroups) {
};

FIXTURE_SETUP(cgroups)
{
	ASSERT_EQ(put(SETUP, "g/\nh/\napply\n"), 0);
}

FIXTURE_TEARDOWN_PARENT(cgroups)
{
	reset_setup();
}

/* Makes the cgroup if need be. */
static int move_to(const char *cgroup, pid_t pid)
{
	char path[128];

	mkdir(cgroup, 0755);
	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	return put_number(path, pid);
}

static pid_t start_sleeper_in(const char *cgroup)
{
	pid_t pid = start_sleeper();

	if (move_to(cgroup, pid))
		err(1, "%s", cgroup);
	return pid;
}

TEST_F(cgroups, hold_the_tasks_in_and_below_them_and_no_others)
{
	pid_t inside = start_sleeper_in(BATCH), below = start_sleeper_in(BATCH "/job");
	pid_t longer = start_sleeper_in(BATCH "2"), other = start_sleeper_in(CGROUPS "other");
	pid_t namesake = start_sleeper_in(CGROUPS "other/batch.slice");

	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", inside));
	EXPECT_TRUE(lists(SYSFS "g/tasks", below));
	EXPECT_TRUE(lists(SYSFS "tasks", longer));
	EXPECT_TRUE(lists(SYSFS "tasks", other));
	EXPECT_TRUE(lists(SYSFS "tasks", namesake));

	/* The nearest cgroup decides, also for the default group. */
	ASSERT_EQ(put(SYSFS "h/cgroups", BATCH "/job"), 0);
	EXPECT_TRUE(lists(SYSFS "h/tasks", below));
	ASSERT_EQ(put(SYSFS "delete_group", "h"), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", below));
	ASSERT_EQ(put(SETUP, "default/cgroups " BATCH "/job\napply\n"), 0);
	EXPECT_TRUE(lists(SYSFS "tasks", below));

	ASSERT_EQ(put(SYSFS "g/cgroups", "\n"), 0);
	EXPECT_STREQ(get(SYSFS "g/tasks"), "");
}

TEST_F(cgroups, may_be_made_later_and_made_again)
{
	pid_t task = start_sleeper();

	ASSERT_EQ(put(SYSFS "g/cgroups", CGROUPS "later"), 0);
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(move_to(CGROUPS "later", task), 0);
		EXPECT_TRUE(lists(SYSFS "g/tasks", task));
		ASSERT_EQ(move_to(CGROUPS, task), 0);
		EXPECT_STREQ(get(SYSFS "g/tasks"), "");
		ASSERT_EQ(rmdir(CGROUPS "later"), 0);
	}
}

static void *sleep_for_ever(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	for (;;)
		pause();
	return NULL;
}

/* As systemd starts a service. */
static pid_t clone_into(const char *cgroup)
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = open(cgroup, O_DIRECTORY),
	};
	pid_t pid = syscall(SYS_clone3, &args, sizeof(args));

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sleep_for_ever(&pid);
	}
	return pid;
}

TEST_F(cgroups, threads_and_children_follow_their_own_cgroup)
{
	pthread_t thread;
	pid_t tid = 0;

	mkdir(BATCH, 0755);
	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", clone_into(BATCH)));

	ASSERT_EQ(pthread_create(&thread, NULL, sleep_for_ever, &tid), 0);
	while (!__atomic_load_n(&tid, __ATOMIC_ACQUIRE))
		usleep(1000);
	ASSERT_EQ(move_to(BATCH, 0), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", tid));
	EXPECT_TRUE(lists(SYSFS "g/tasks", start_sleeper()));
	EXPECT_TRUE(lists(SYSFS "tasks", clone_into(CGROUPS)));
}

TEST_F(cgroups, a_tasks_own_group_wins_until_it_leaves_that)
{
	pid_t child;

	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH), 0);
	ASSERT_EQ(put(SYSFS "h/tasks", "0"), 0);
	ASSERT_EQ(move_to(BATCH, 0), 0);
	child = start_sleeper();
	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH "\n" CGROUPS "other"), 0);
	EXPECT_STREQ(get(SYSFS "g/tasks"), "");

	ASSERT_EQ(put(SYSFS "tasks", "0"), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", getpid()));
	EXPECT_TRUE(lists(SYSFS "h/tasks", child));
	ASSERT_EQ(put(SYSFS "delete_group", "h"), 0);
	EXPECT_TRUE(lists(SYSFS "g/tasks", child));
}

TEST_F(cgroups, a_group_that_takes_the_place_of_another_gets_none_of_its_tasks)
{
	pid_t old = start_sleeper_in(BATCH), new = start_sleeper_in(CGROUPS "other");

	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH), 0);
	ASSERT_EQ(put(SETUP, "new/cgroups other\nreplace\n"), 0);
	EXPECT_TRUE(lists(SYSFS "tasks", old));
	EXPECT_TRUE(lists(SYSFS "new/tasks", new));
}

TEST_F(cgroups, are_taken_as_people_type_them_and_are_saved)
{
	static const char shown[] = CGROUPS "x y\n" BATCH "\n" CGROUPS "a\\x2db.slice/caf\xc3\xa0";
	char *saved;

	ASSERT_EQ(put(SYSFS "h/cgroups", "x y\nkept"), 0);
	ASSERT_EQ(put(SYSFS "g/cgroups",
		      " " BATCH "/\r\n\r\n/a\\x2db.slice//caf\xc3\xa0\n./x y\t\nbatch.slice"), 0);
	saved = strdup(get(SETUP));
	ASSERT_EQ(put(SETUP, "g/cgroups stale\nh/\nreplace\n"), 0);
	EXPECT_STREQ(get(SYSFS "h/cgroups"), "");

	ASSERT_EQ(apmu_budget_write(0, NULL, "info/setup", saved), 0);
	EXPECT_STREQ(get(SYSFS "g/cgroups"), shown);
	EXPECT_STREQ(get(SYSFS "h/cgroups"), CGROUPS "kept");
}

TEST_F(cgroups, a_refusal_names_its_cause_and_changes_nothing)
{
	char text[4096] = "";

	ASSERT_EQ(put(SYSFS "g/cgroups", BATCH), 0);
	EXPECT_REFUSED(put(SYSFS "g/cgroups", "a\n" CGROUPS), EINVAL, "root cgroup");
	EXPECT_REFUSED(put(SYSFS "g/cgroups", "a/../b"), EINVAL, "'..'");
	EXPECT_REFUSED(put(SYSFS "g/cgroups", "a\033b"), EINVAL, "0x1b");
	for (int i = 0; i < 33; i++)
		sprintf(text + strlen(text), "%d\n", i);
	EXPECT_REFUSED(put(SYSFS "g/cgroups", text), ENOSPC, "at most 32");
	sprintf(text, "%0255d", 0);
	EXPECT_REFUSED(put(SYSFS "g/cgroups", text), ENAMETOOLONG, "at most 255");
	for (int i = 0; i < 16; i++)
		sprintf(text + 250 * i, "%0249d\n", i);
	EXPECT_REFUSED(put(SYSFS "g/cgroups", text), E2BIG, "paths have at most");
	EXPECT_STREQ(get(SYSFS "g/cgroups"), BATCH);
}

TEST_HARNESS_MAIN
