// SPDX-License-Identifier: GPL-2.0-only
/* APMU_WATCH_JOBS and its descriptor. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <libapmu.h>

#include <kselftest_harness.h>

#include "system.h"

#define NOBODY	65534

FIXTURE(records) {
	struct apmu_device *device;
	int fd;
};

FIXTURE_SETUP(records)
{
	struct apmu_budget_change *change = apmu_budget_begin();

	self->device = apmu_device_open(0);
	ASSERT_NE(NULL, self->device);
	self->fd = apmu_device_watch_jobs(self->device, 0);
	ASSERT_LE(0, self->fd);
	apmu_budget_stage(change, "loop", NULL, NULL);
	apmu_budget_stage(change, "loop", "critical", "1");
	apmu_budget_stage(change, "loop", "deadline_us", "1");
	ASSERT_EQ(0, apmu_budget_commit(0, change, 0));
}

FIXTURE_TEARDOWN(records)
{
	apmu_budget_delete(0, "loop");
}

/* The first sleep ends what was under way when we joined, which is no job. */
static bool be_late(int jobs)
{
	if (apmu_budget_move(0, "loop", 0))
		return false;
	for (int i = 0; i <= jobs; i++)
		usleep(kernel_is_slow() ? 20000 : 2000);
	return !apmu_budget_move(0, NULL, 0);
}

static int error_of(long result)
{
	return result < 0 ? errno : 0;
}

TEST_F(records, a_bad_request_is_refused)
{
	struct apmu_jobs_watch flags = { .flags = 2 }, reserved = { .reserved = 1 };
	int device = apmu_device_fd(self->device), result;

	EXPECT_EQ(EINVAL, error_of(ioctl(device, APMU_WATCH_JOBS, &flags)));
	EXPECT_EQ(EINVAL, error_of(ioctl(device, APMU_WATCH_JOBS, &reserved)));
	EXPECT_EQ(EFAULT, error_of(ioctl(device, APMU_WATCH_JOBS, NULL)));

	ASSERT_EQ(0, seteuid(NOBODY));
	result = apmu_device_watch_jobs(self->device, 0);
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(-EPERM, result);
}

TEST_F(records, a_read_takes_one_whole_record)
{
	struct pollfd records = { .fd = self->fd, .events = POLLIN };
	struct apmu_job jobs[2];

	EXPECT_EQ(0, poll(&records, 1, 0));
	EXPECT_EQ(EAGAIN, error_of(read(self->fd, jobs, sizeof(jobs))));
	ASSERT_TRUE(be_late(2));
	EXPECT_EQ(1, poll(&records, 1, 0));
	EXPECT_EQ(EINVAL, error_of(read(self->fd, jobs, sizeof(*jobs) - 1)));
	ASSERT_EQ(sizeof(*jobs), read(self->fd, jobs, sizeof(jobs)));
	EXPECT_EQ(1, jobs->number);
	EXPECT_EQ(getpid(), jobs->task.pid);
	EXPECT_TRUE(jobs->flags & APMU_JOB_LATE);
}

TEST_F(records, the_newest_are_kept_for_a_slow_or_later_reader)
{
	struct apmu_job slow, later, first;
	int fd, nr = 0;

	ASSERT_TRUE(be_late(1));
	ASSERT_EQ(1, apmu_jobs_read(self->fd, &first, sizeof(first)));
	ASSERT_TRUE(be_late(APMU_JOBS_KEPT + 6));
	fd = apmu_device_watch_jobs(self->device, 0);
	EXPECT_EQ(0, apmu_jobs_read(fd, &later, sizeof(later)));

	fd = apmu_device_watch_jobs(self->device, APMU_JOBS_FROM_OLDEST);
	for (; apmu_jobs_read(self->fd, &slow, sizeof(slow)) == 1; nr++) {
		ASSERT_EQ(1, apmu_jobs_read(fd, &later, sizeof(later)));
		EXPECT_EQ(slow.sequence, later.sequence);
		EXPECT_LT(first.sequence + 6, slow.sequence);
	}
	EXPECT_EQ(APMU_JOBS_KEPT, nr);
}

TEST_HARNESS_MAIN
