// SPDX-License-Identifier: GPL-2.0-only
/* Policies that follow a thread, through the bare ioctls. */
#include <fcntl.h>
#include <sys/wait.h>

#include <apmu/profile.h>

#include "events.h"
#include "kselftest_harness.h"
#include "loader.h"

#define NAMED(id)	{ .config = APMU_PERF_CONFIG(id) }
#define EXCEPTION	(APMU_EVENT_CORE + 7)

static __attribute__((__noipa__)) void enter(void)
{
}

static __attribute__((__noipa__)) void leave(void)
{
}

FIXTURE(follow) {
	struct apmu_image_header *image;
	struct apmu_task task;
	struct apmu_event_spec events[APMU_PROFILE_OWN_EVENTS];
};

FIXTURE_SETUP(follow)
{
	const struct apmu_event_spec events[] = {
		NAMED(APMU_EVENT_MILESTONES(0, 0)), NAMED(APMU_EVENT_MILESTONES(1, 1)),
		NAMED(EXCEPTION), NAMED(APMU_EVENT_TASK_AWAY),
	};

	memcpy(self->events, events, sizeof(events));
	self->image = image_read("/usr/lib/firmware/apmu/profile.apmu");
	self->task = (struct apmu_task){
		.tid = gettid(),
		.nr_milestones = 2,
		.milestones = { ADDRESS(enter), ADDRESS(leave) },
	};
}

FIXTURE_TEARDOWN(follow)
{
	EXPECT_TRUE(everything_is_free());
}

static int load_for(FIXTURE_DATA(follow) * self, uintptr_t task)
{
	return LOAD(self->image, .task = task, .events = ADDRESS(self->events),
		    .nr_events = ARRAY_SIZE(self->events));
}

#define LOAD_TASK()	load_for(self, ADDRESS(&self->task))

static uint64_t entries(int fd)
{
	struct apmu_profile state = {};
	struct apmu_snapshot snapshot = { .data = ADDRESS(&state), .size = sizeof(state) };

	try_ioctl(fd, APMU_POLICY_SNAPSHOT, &snapshot);
	return state.entries;
}

TEST_F(follow, the_running_thread_but_not_its_child)
{
	int fd = LOAD_TASK();

	ASSERT_GE(fd, 0);
	EXPECT_TRUE(device_info().features & APMU_FEATURE_TASK);
	if (!fork()) {
		enter();
		_exit(0);
	}
	wait(NULL);
	for (int i = 0; i < 3; i++) {
		enter();
		leave();
	}
	EXPECT_EQ(entries(fd), 3);
	close(fd);
}

/* Asleep in the new program, the thread would otherwise go on taking exceptions. */
TEST_F(follow, until_it_calls_execve)
{
	int fd, go[2];
	char byte;

	ASSERT_EQ(pipe(go), 0);
	self->task.tid = fork();
	if (!self->task.tid) {
		if (read(go[0], &byte, 1) == 1)
			execlp("sleep", "sleep", "0.3", NULL);
		_exit(1);
	}
	fd = LOAD_TASK();
	ASSERT_GE(fd, 0);
	ASSERT_EQ(write(go[1], "", 1), 1);
	usleep(250000);

	uint64_t runs = policy_status(fd).runs;

	wait(NULL);
	EXPECT_GT(runs, 0);
	EXPECT_EQ(policy_status(fd).runs, runs);
	close(fd);
}

TEST_F(follow, one_policy_at_a_time_has_milestones)
{
	int fd = LOAD_TASK();

	ASSERT_GE(fd, 0);
	EXPECT_REFUSAL(LOAD_TASK(), EBUSY, "milestones");
	enter();
	EXPECT_EQ(entries(fd), 1);
	close(fd);
}

TEST_F(follow, bad_tasks_are_refused)
{
	EXPECT_REFUSAL(load_for(self, 8), EFAULT, "bad address");
	self->task.tid = -1;
	EXPECT_REFUSAL(LOAD_TASK(), ESRCH, "no thread -1");
	self->task.milestones[1] |= 1;
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "Milestone 1");
	self->task.nr_milestones = APMU_MAX_MILESTONES + 1;
	EXPECT_REFUSAL(LOAD_TASK(), E2BIG, "4 milestones");
	self->task.reserved[4] = 1;
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "reserved");
	self->task.reserved[4] = 0;
	self->task.flags = APMU_TASK_THREADS << 1;
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "flag");
}

TEST_F(follow, bad_events_are_refused)
{
	EXPECT_REFUSAL(load_for(self, 0), EINVAL, "Event 0");
	self->events[2].config = APMU_PERF_CONFIG_CPU(EXCEPTION, 1);
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "takes no source");
	self->events[1].config = APMU_PERF_CONFIG(APMU_EVENT_MILESTONES(1, 2));
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "no such milestones");
	self->events[1].config = APMU_PERF_CONFIG(APMU_EVENT_MILESTONES(1, 0));
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "no such milestones");
}

TEST_F(follow, time_away_cannot_wake)
{
	self->events[3].flags = APMU_EVENT_WAKE;
	EXPECT_REFUSAL(LOAD_TASK(), EINVAL, "Event 3 cannot wake");
}

TEST_HARNESS_MAIN
