// SPDX-License-Identifier: GPL-2.0-only
/* read() and poll() on a policy's descriptor. */
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "policy_test.h"

FIXTURE(records) {
	struct apmu_image_header *image;
	/* Emits only when it is updated. */
	int fd;
};

FIXTURE_SETUP(records)
{
	self->image = image_read("witness.apmu");
	self->fd = MUST_LOAD(self->image, .period = NEVER, .ring_records = 10);
}

FIXTURE_TEARDOWN(records)
{
	close(self->fd);
}

#define EMIT(count)	ASSERT_EQ(UPDATE(self->fd, PARAMS({ "burst", count })), 0)

static ssize_t try_read(int fd, void *buffer, size_t size)
{
	ssize_t done = read(fd, buffer, size);

	return done < 0 ? -errno : done;
}

TEST_F(records, come_whole_or_not_at_all)
{
	void *forbidden = mmap(NULL, 100, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct witness_entry entries[4];

	EMIT(3);
	EXPECT_EQ(try_read(self->fd, entries, sizeof(entries[0]) - 1), -EINVAL);
	EXPECT_EQ(try_read(self->fd, forbidden, 100), -EFAULT);
	EXPECT_EQ(try_read(self->fd, entries, 0), 0);

	ASSERT_EQ(read(self->fd, entries, 3 * sizeof(entries[0]) - 1), 2 * sizeof(entries[0]));
	EXPECT_EQ(entries[1].sequence, 1);
	ASSERT_EQ(read(self->fd, entries, sizeof(entries)), sizeof(entries[0]));
	EXPECT_EQ(entries[0].sequence, 2);
	EXPECT_EQ(policy_status(self->fd).lost_records, 0);
}

TEST_F(records, the_oldest_are_overwritten_and_counted)
{
	struct witness_entry entries[20];

	EMIT(25);
	EXPECT_EQ(policy_status(self->fd).records, 25);
	EXPECT_EQ(policy_status(self->fd).lost_records, 15);

	ASSERT_EQ(read(self->fd, entries, sizeof(entries)), 10 * sizeof(entries[0]));
	for (uint32_t i = 0; i < 10; i++) {
		EXPECT_EQ(entries[i].sequence, 15 + i);
		EXPECT_EQ(entries[i].data.index, 15 + i);
	}
	EXPECT_EQ(policy_status(self->fd).lost_records, 15);
}

TEST_F(records, outlast_the_policy)
{
	struct witness_entry entries[4];

	EXPECT_EQ(policy_poll(self->fd, POLLIN, 0), 0);
	EMIT(2);
	EXPECT_EQ(policy_poll(self->fd, POLLIN, 0), POLLIN);
	ASSERT_EQ(ioctl(self->fd, APMU_POLICY_STOP), 0);

	/* Another policy gets its slot and its place in the ISPM. */
	MUST_LOAD(self->image, PARAMS({ "burst", 1 }, { "value", 9 }));
	EXPECT_EQ(policy_poll(self->fd, POLLIN, 0), POLLIN | POLLHUP);
	ASSERT_EQ(read(self->fd, entries, sizeof(entries)), 2 * sizeof(entries[0]));
	EXPECT_EQ(entries[1].data.value, 42);
	EXPECT_EQ(policy_poll(self->fd, POLLIN, 0), POLLHUP);
	EXPECT_EQ(read(self->fd, entries, sizeof(entries)), 0);
}

static void ignore(int signal __attribute__((__unused__)))
{
}

TEST_F(records, a_read_with_none_blocks_unless_told_not_to)
{
	struct itimerval soon = { .it_value.tv_usec = 2000, .it_interval.tv_usec = 20000 };
	struct sigaction action = { .sa_handler = ignore };
	struct witness_entry entry;

	ASSERT_EQ(sigaction(SIGALRM, &action, NULL), 0);
	ASSERT_EQ(setitimer(ITIMER_REAL, &soon, NULL), 0);
	EXPECT_EQ(try_read(self->fd, &entry, sizeof(entry)), -EINTR);

	ASSERT_EQ(fcntl(self->fd, F_SETFL, O_NONBLOCK), 0);
	EXPECT_EQ(try_read(self->fd, &entry, sizeof(entry)), -EAGAIN);
}

TEST_F(records, a_policy_that_laps_its_ring_delivers_its_newest)
{
	int fd = MUST_LOAD(self->image, .period = 1000, .ring_records = 1, PARAMS({ "burst", 40 }));
	struct witness_entry entry;

	ASSERT_EQ(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	ASSERT_EQ(policy_poll(fd, POLLIN, PATIENCE), POLLIN);
	for (int i = 0; i < 100; i++) {
		uint64_t emitted = policy_status(fd).records;

		ASSERT_EQ(try_read(fd, &entry, sizeof(entry)), sizeof(entry));
		EXPECT_GE(entry.sequence + 1, emitted);
		EXPECT_EQ(entry.data.index, entry.sequence);
		EXPECT_EQ(entry.data.check, ~entry.data.index);
	}
	close(fd);
}

TEST_F(records, edge_triggered_epoll_sees_every_batch)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);
	struct witness_entry entry;

	ASSERT_EQ(fcntl(self->fd, F_SETFL, O_NONBLOCK), 0);
	ASSERT_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, self->fd, &event), 0);
	for (int round = 0; round < 5; round++) {
		EMIT(1);
		ASSERT_EQ(epoll_wait(epoll, &event, 1, PATIENCE), 1);
		ASSERT_EQ(try_read(self->fd, &entry, sizeof(entry)), sizeof(entry));
		ASSERT_EQ(try_read(self->fd, &entry, sizeof(entry)), -EAGAIN);
	}
}

TEST_F(records, of_two_policies_share_one_timebase)
{
	int other = MUST_LOAD(self->image, .period = NEVER);
	struct witness_entry first, second;
	uint64_t before, between, after;

	before = policy_status(other).time;
	EMIT(1);
	between = policy_status(other).time;
	ASSERT_EQ(UPDATE(other, PARAMS({ "burst", 1 })), 0);
	after = policy_status(self->fd).time;

	ASSERT_EQ(read(self->fd, &first, sizeof(first)), sizeof(first));
	ASSERT_EQ(read(other, &second, sizeof(second)), sizeof(second));
	EXPECT_LT(before, first.time);
	EXPECT_LT(first.time, between);
	EXPECT_LT(between, second.time);
	EXPECT_LT(second.time, after);
}

TEST_F(records, a_slow_reader_gets_no_torn_one_and_every_loss_is_counted)
{
	/* At full speed the PE goes round the ring before a debug kernel has copied one record. */
	int fd = MUST_LOAD(self->image, .period = kernel_is_slow() ? 20000 : 1000,
			   .ring_records = 64, PARAMS({ "burst", 4 }));
	uint64_t delivered = 0, next = 0;
	struct apmu_policy_status status;
	struct witness_entry entries[16];
	ssize_t size;

	for (int round = 0; (size = read(fd, entries, sizeof(entries))) > 0; round++) {
		for (size_t i = 0; i < size / sizeof(entries[0]); i++, delivered++) {
			ASSERT_GE(entries[i].sequence, next);
			ASSERT_EQ(entries[i].data.index, entries[i].sequence);
			ASSERT_EQ(entries[i].data.check, ~entries[i].data.index);
			ASSERT_EQ(entries[i].data.time, (uint32_t)entries[i].time);
			next = entries[i].sequence + 1;
		}
		/* Longer than the ring lasts at either speed. */
		if (round == 15)
			usleep(2000);
		if (round == 30)
			ASSERT_EQ(ioctl(fd, APMU_POLICY_STOP), 0);
	}

	status = policy_status(fd);
	EXPECT_EQ(size, 0);
	EXPECT_EQ(next, status.records);
	EXPECT_GT(status.lost_records, 0);
	EXPECT_EQ(delivered + status.lost_records, status.records);
}

TEST_F(records, a_policy_that_ruins_its_ring_harms_only_itself)
{
	int fd = MUST_LOAD(image_read("faulty.apmu"), .period = NEVER,
			   PARAMS({ "hook", APMU_HOOK_UPDATE }, { "fault", FAULT_SCRIBBLE }));
	uint64_t buffer[64];
	struct apmu_record *record = (void *)buffer;

	ASSERT_EQ(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	ASSERT_EQ(UPDATE(fd), 0);
	ASSERT_GT(read(fd, buffer, sizeof(buffer)), 0);
	EXPECT_LE(record->size, 4);

	EMIT(1);
	EXPECT_EQ(read(self->fd, buffer, sizeof(buffer)), sizeof(struct witness_entry));
}

TEST_HARNESS_MAIN
