// SPDX-License-Identifier: GPL-2.0-only
/* The file "tasks", in both views. */
#include <pthread.h>

#include "files.h"

#define NOBODY		65534
/* Their ids take more than a page. */
#define MANY_THREADS	1100

FIXTURE(tasks) {
};

FIXTURE_VARIANT(tasks) {
	const char *view;
};

FIXTURE_VARIANT_ADD(tasks, mounted) {
	.view = MOUNT,
};

FIXTURE_VARIANT_ADD(tasks, sysfs) {
	.view = SYSFS,
};

static const char *view;

/* A path in the variant's view, until the next call. */
static const char *in_view(const char *path)
{
	static char whole[128];

	snprintf(whole, sizeof(whole), "%s%s", view, path);
	return whole;
}

FIXTURE_SETUP(tasks)
{
	view = variant->view;
	ASSERT_EQ(mount_resctrl(NULL), 0);
	ASSERT_EQ(make_group(MOUNT "g"), 0);
}

FIXTURE_TEARDOWN_PARENT(tasks)
{
	umount(MOUNT);
	reset_setup();
}

TEST_F(tasks, move_between_groups_and_return_when_theirs_is_removed)
{
	pid_t other = start_sleeper(), child;

	EXPECT_STREQ(get(in_view("g/tasks")), "");
	EXPECT_EQ(put(in_view("g/tasks"), "0\n"), 0);
	child = start_sleeper();
	EXPECT_TRUE(lists(in_view("g/tasks"), getpid()));
	EXPECT_TRUE(lists(in_view("g/tasks"), child));
	EXPECT_FALSE(lists(in_view("tasks"), child));
	EXPECT_TRUE(lists(in_view("tasks"), other));

	EXPECT_EQ(put_number(in_view("tasks"), getpid()), 0);
	EXPECT_FALSE(lists(in_view("g/tasks"), getpid()));
	EXPECT_EQ(rmdir(MOUNT "g"), 0);
	EXPECT_EQ(make_group(MOUNT "g"), 0);
	EXPECT_TRUE(lists(in_view("tasks"), child));
	EXPECT_STREQ(get(in_view("g/tasks")), "");
}

TEST_F(tasks, a_list_moves_whole_or_not_at_all)
{
	pid_t first = start_sleeper(), second = start_sleeper();
	char text[64];

	snprintf(text, sizeof(text), "%d,2147483647", first);
	EXPECT_REFUSED(put(in_view("g/tasks"), text), ESRCH, "no task 2147483647");
	EXPECT_REFUSED(put(in_view("g/tasks"), "0,init"), EINVAL, "'init' is not");
	EXPECT_REFUSED(put(in_view("g/tasks"), "-1"), EINVAL, "'-1' is not");
	EXPECT_REFUSED(put(in_view("g/tasks"), "\n"), EINVAL, "No task");
	EXPECT_STREQ(get(in_view("g/tasks")), "");

	snprintf(text, sizeof(text), " %d, %d\r\n", first, second);
	EXPECT_EQ(put(in_view("g/tasks"), text), 0);
	snprintf(text, sizeof(text), "%d\n%d", first, second);
	EXPECT_STREQ(get(in_view("g/tasks")), text);
}

TEST_F(tasks, a_monitoring_group_takes_only_its_parents)
{
	pid_t task = start_sleeper();

	ASSERT_EQ(make_group(MOUNT "g/mon_groups/m"), 0);
	EXPECT_REFUSED(put_number(in_view("g/mon_groups/m/tasks"), task), EINVAL, "not in 'g'");
	EXPECT_EQ(put_number(in_view("g/tasks"), task), 0);
	EXPECT_FALSE(lists(in_view("g/mon_groups/m/tasks"), task));
	EXPECT_EQ(put_number(in_view("g/mon_groups/m/tasks"), task), 0);
	EXPECT_TRUE(lists(in_view("g/mon_groups/m/tasks"), task));
	EXPECT_TRUE(lists(in_view("g/tasks"), task));

	EXPECT_EQ(rmdir(MOUNT "g/mon_groups/m"), 0);
	EXPECT_TRUE(lists(in_view("g/tasks"), task));
}

TEST_F(tasks, a_user_who_is_given_the_file_moves_only_her_own)
{
	pid_t roots = start_sleeper();

	ASSERT_EQ(chown(in_view("g/tasks"), NOBODY, NOBODY), 0);
	/* The owner must outlive the inode. */
	ASSERT_EQ(umount(MOUNT), 0);
	ASSERT_EQ(mount_resctrl(NULL), 0);
	ASSERT_EQ(seteuid(NOBODY), 0);
	EXPECT_REFUSED(put_number(in_view("g/tasks"), roots), EPERM, "another user");
	ASSERT_EQ(seteuid(0), 0);
	ASSERT_EQ(setresuid(NOBODY, NOBODY, 0), 0);

	EXPECT_EQ(put(in_view("g/tasks"), "0"), 0);
	EXPECT_EQ(put(in_view("tasks"), "0"), EACCES);
	EXPECT_EQ(put(in_view("g/schemata"), "MB:0=max"), EACCES);
	EXPECT_EQ(make_group(MOUNT "h"), EACCES);
	EXPECT_TRUE(lists(in_view("g/tasks"), getpid()));
	EXPECT_FALSE(lists(in_view("g/tasks"), roots));
	ASSERT_EQ(setresuid(0, 0, 0), 0);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static int count_lines(FILE *file)
{
	int lines = 0, c;

	while ((c = getc(file)) != EOF)
		lines += c == '\n';
	return lines;
}

TEST_F_TIMEOUT(tasks, every_thread_moves_and_a_long_list_is_whole, 300)
{
	pthread_attr_t small;
	pthread_t thread;
	FILE *early;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 0; i < MANY_THREADS; i++)
		ASSERT_EQ(pthread_create(&thread, &small, sleep_for_ever, NULL), 0);
	EXPECT_EQ(apmu_budget_move(0, "g", 0), 0);

	/* A reader who has begun is not disturbed by a change. */
	early = fopen(in_view("g/tasks"), "r");
	ungetc(getc(early), early);
	EXPECT_EQ(put(in_view("tasks"), "0"), 0);
	EXPECT_EQ(count_lines(early), MANY_THREADS + 1);
	EXPECT_EQ(count_lines(fopen(in_view("g/tasks"), "r")), MANY_THREADS);
	EXPECT_GT(ftell(early), getpagesize());
}

/* As sysfs and stdio would cut it: in each place of an id, and before the last newline. */
TEST_F(tasks, a_long_list_moves_the_same_tasks_wherever_it_is_cut)
{
	pid_t first = start_sleeper(), last = start_sleeper();
	int page = getpagesize();
	char *text, both[32];

	snprintf(both, sizeof(both), "%d\n%d", first, last);
	for (int size = page; size < page + 8; size++) {
		int fd = open(in_view("g/tasks"), O_WRONLY);

		ASSERT_EQ(asprintf(&text, "%-16d%*d\n", first, size - 17, last), size);
		EXPECT_EQ(write(fd, text, page), page);
		EXPECT_EQ(write(fd, text + page, size - page), size - page);
		close(fd);
		EXPECT_STREQ(get(in_view("g/tasks")), both);
		EXPECT_EQ(put(in_view("tasks"), both), 0);
	}
}

TEST_F(tasks, a_list_of_many_pages_is_taken)
{
	pid_t first = start_sleeper(), last = start_sleeper();
	FILE *file = fopen(in_view("g/tasks"), "w");
	static char buffer[1 << 15];

	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	for (int i = 0; i < 3000; i++)
		fprintf(file, "%06d,", first);
	fprintf(file, "%d\n", last);
	EXPECT_EQ(fclose(file), 0);
	snprintf(buffer, sizeof(buffer), "%d\n%d", first, last);
	EXPECT_STREQ(get(in_view("g/tasks")), buffer);
}

TEST_HARNESS_MAIN
