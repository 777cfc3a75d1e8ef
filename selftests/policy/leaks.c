// SPDX-License-Identifier: GPL-2.0-only
/* Nothing is left behind, however policies end. This needs slub_debug=U,kmalloc-*. */
#include <glob.h>

#include "policy_test.h"

#define LOADERS		8

/* The kernel's live objects with the driver in the stack trace of their allocation. */
static long driver_objects(void)
{
	long total = 0, objects = 0;
	char line[256];
	glob_t files;

	/* KASAN holds freed objects back until their cache is shrunk. */
	if (system("echo 1 | tee /sys/kernel/slab/kmalloc-*/shrink >/dev/null"))
		return -1;
	if (glob("/sys/kernel/debug/slab/kmalloc-*/alloc_traces", 0, NULL, &files))
		return -1;

	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "r");

		while (fgets(line, sizeof(line), file)) {
			if (strstr(line, " age="))
				objects = atol(line);
			if (strstr(line, "[apmu]")) {
				total += objects;
				objects = 0;
			}
		}
		fclose(file);
	}
	globfree(&files);
	return total;
}

/* One policy's life, which goes differently from round to round. */
static bool live_once(struct apmu_image_header *image, unsigned int round)
{
	struct witness_entry entry;
	/* A record must last until the kernel has copied it. */
	int fd = LOAD(image, .period = kernel_is_slow() ? 100000 : 2500,
		      .ring_records = 1 + round % 100,
		      PARAMS({ "burst", 1 }), EVENTS({ .config = MEM_READS(round % 4) }));

	return fd >= 0 && (round % 2 || read(fd, &entry, sizeof(entry)) == sizeof(entry)) &&
	       (round % 3 || !UPDATE(fd, PARAMS({ "value", 1 }))) &&
	       (round % 5 || !unload_policy(last_id)) && !close(fd);
}

static void two_hundred_rounds(struct __test_metadata *_metadata, struct apmu_image_header *image)
{
	for (int round = 0; round < 200; round++) {
		ASSERT_TRUE(live_once(image, round))
			TH_LOG("round %d: %s", round, last_error);
	}
}

/* The delays are spread over more than one life. */
static void killed_owners(struct __test_metadata *_metadata, struct apmu_image_header *image)
{
	for (int victim = 0; victim < 30; victim++) {
		pid_t pid = fork();
		int status;

		ASSERT_GE(pid, 0);
		if (!pid) {
			while (live_once(image, victim))
				;
			_exit(1);
		}

		usleep(victim * 300);
		kill(pid, SIGKILL);
		ASSERT_EQ(waitpid(pid, &status, 0), pid);
		ASSERT_TRUE(WIFSIGNALED(status));
		ASSERT_EQ(device_info().free_counters, 32);
	}
}

static void simultaneous_loaders(struct __test_metadata *_metadata)
{
	struct apmu_image_header *image = image_read("bursts.apmu");
	int gate[2], status;

	ASSERT_EQ(pipe(gate), 0);
	for (int loader = 0; loader < LOADERS; loader++) {
		if (fork())
			continue;

		close(gate[1]);
		if (read(gate[0], &status, 1))
			_exit(1);
		for (int round = 0; round < 10; round++) {
			int fd = LOAD(image, .period = 5000, PARAMS({ "threshold", loader }));

			if (fd < 0 || policy_value(fd, image, "threshold", 0) != (uint64_t)loader)
				_exit(1);
			close(fd);
		}
		_exit(0);
	}

	close(gate[1]);
	for (int loader = 0; loader < LOADERS; loader++) {
		ASSERT_GT(wait(&status), 0);
		EXPECT_EQ(status, 0);
	}
}

FIXTURE(policies) {};
FIXTURE_SETUP(policies) {}
FIXTURE_TEARDOWN(policies) {}

/* One test, as counting the objects takes longer than all the rest. */
TEST_F_TIMEOUT(policies, rounds_kills_and_races_leave_nothing_behind, 300)
{
	struct apmu_image_header *image = image_read("witness.apmu");
	uint32_t ispm_free = device_info().ispm_free;
	long before, loaded;
	int fd;

	/* The count must be able to see a policy. */
	fd = MUST_LOAD(image);
	loaded = driver_objects();
	close(fd);
	before = driver_objects();
	ASSERT_GT(loaded, before);

	two_hundred_rounds(_metadata, image);
	EXPECT_TRUE(everything_is_free());
	killed_owners(_metadata, image);
	EXPECT_TRUE(everything_is_free());
	simultaneous_loaders(_metadata);
	EXPECT_TRUE(everything_is_free());

	TH_LOG("the driver has %ld objects, and %ld with a policy", before, loaded);
	EXPECT_EQ(driver_objects(), before);
	EXPECT_EQ(device_info().ispm_free, ispm_free);
	close_apmu_device();
	EXPECT_EQ(read_number("/sys/module/apmu/refcnt"), 0);
}

TEST_HARNESS_MAIN
