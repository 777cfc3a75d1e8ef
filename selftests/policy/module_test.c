// SPDX-License-Identifier: GPL-2.0-only
/* Policies while the driver, its firmware and its CPU come and go. */
#include "policy_test.h"

#define RUNTIME		"/lib/firmware/apmu/runtime.bin"

FIXTURE(module) {
	struct apmu_image_header *witness;
};

FIXTURE_SETUP(module)
{
	self->witness = image_read("witness.apmu");
}

FIXTURE_TEARDOWN(module)
{
	rename(RUNTIME ".saved", RUNTIME);
	cpu_set_online(0, true);
}

static int reload_driver(void)
{
	close_apmu_device();
	return system("rmmod apmu && modprobe apmu");
}

TEST_F(module, is_pinned_by_a_descriptor_and_takes_detached_policies_with_it)
{
	int fd = MUST_LOAD(self->witness, .flags = APMU_LOAD_DETACH);

	close_apmu_device();
	EXPECT_NE(system("rmmod apmu 2>/dev/null"), 0);
	close(fd);
	ASSERT_EQ(reload_driver(), 0);

	close(MUST_LOAD(self->witness));
	EXPECT_TRUE(everything_is_free());
}

/* Linux 6.1 leaves the thread a perf context that points to the PMU of its first event. */
TEST_F(module, is_outlived_by_a_thread_that_slept_while_it_was_followed)
{
	struct apmu_task task = {};
	struct worker sleeper;

	/* Keeps perf's hooks in the scheduler. */
	ASSERT_NE(event_open((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE }, 0, -1), NULL);
	ASSERT_EQ(worker_spawn(&sleeper, WORKLOAD_COMPUTE, 2), 0);
	task.tid = sleeper.pid;
	usleep(20000);
	close(MUST_LOAD(self->witness, .task = ADDRESS(&task)));
	ASSERT_EQ(reload_driver(), 0);

	ASSERT_EQ(worker_start(&sleeper, WORKLOAD_ACCESSES(1)), 0);
	EXPECT_EQ(worker_wait(&sleeper, NULL), 0);
	worker_kill(&sleeper);
}

TEST_F(module, says_when_its_firmware_is_missing_or_damaged)
{
	FILE *file;

	ASSERT_EQ(rename(RUNTIME, RUNTIME ".saved"), 0);
	ASSERT_EQ(reload_driver(), 0);
	EXPECT_REFUSAL(LOAD(self->witness), ENOENT, "apmu/runtime.bin cannot be read");

	file = fopen(RUNTIME, "w");
	ASSERT_NE(file, NULL);
	fputs("not the runtime.", file);
	fclose(file);
	EXPECT_REFUSAL(LOAD(self->witness), ELIBBAD, "apmu/runtime.bin is damaged");

	ASSERT_EQ(rename(RUNTIME ".saved", RUNTIME), 0);
	MUST_LOAD(self->witness);
}

TEST_F(module, supervises_from_another_cpu_when_its_own_goes_offline)
{
	int fd = MUST_LOAD(self->witness, .period = 4 * CYCLES_PER_MS);
	int faulty = MUST_LOAD(image_read("faulty.apmu"));

	ASSERT_EQ(uncore_cpu(), 0);
	ASSERT_EQ(cpu_set_online(0, false), 0);

	ASSERT_EQ(UPDATE(fd, PARAMS({ "burst", 1 })), 0);
	EXPECT_EQ(policy_poll(fd, POLLIN, PATIENCE), POLLIN);
	ASSERT_EQ(UPDATE(faulty, PARAMS({ "fault", FAULT_RUNAWAY }), .period = NEVER / 256), 0);
	EXPECT_EQ(policy_poll(faulty, POLLIN, PATIENCE), POLLHUP);

	/* Later tests expect CPU 0 to keep house. */
	close(fd);
	close(faulty);
	ASSERT_EQ(cpu_set_online(0, true), 0);
	ASSERT_EQ(reload_driver(), 0);
}

TEST_HARNESS_MAIN
