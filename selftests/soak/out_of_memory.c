// SPDX-License-Identifier: GPL-2.0-only
/* Fails each of an operation's allocations in turn. This needs CONFIG_FAILSLAB. */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <search.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "events.h"
#include "loader.h"
#include "support/driver.h"
#include "system.h"

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define PLATFORM	"/sys/bus/platform/"
#define DEVICE		"10405000.pmu"
#define MAX_STRIDE	256

/**
 * struct operation - something that allocates
 * @run: does it, and returns a negative errno if it fails
 * @undo: takes back a success
 * @left_nothing: whether all is as it was before
 */
struct operation {
	int (*run)(void);
	bool (*undo)(int result);
	bool (*left_nothing)(void);
};

static int fail_nth, target;
static bool armed, injected;
static struct apmu_image_header *image;
static struct perf_event_attr attr;

/* Whether the failure in the log has a call stack that an earlier one had. */
static bool failed_here_before(int log)
{
	static void *stacks;
	char stack[8192] = "";
	const char *line;
	int level;

	while ((line = log_next(log, &level)))
		if (!strncmp(line, "[<", 2))
			strlcat(stack, line, sizeof(stack));

	if (tfind(stack, &stacks, (comparison_fn_t)strcmp))
		return true;
	if (*stack)
		tsearch(strdup(stack), &stacks, (comparison_fn_t)strcmp);
	return false;
}

static void start_failing(int nth)
{
	char text[16];

	if (write(fail_nth, text, sprintf(text, "%d", nth)) < 0)
		err(1, "fail-nth");
	armed = nth;
}

static void stop_failing(void)
{
	char left[16];

	if (!armed)
		return;
	if (pread(fail_nth, left, sizeof(left), 0) < 0)
		err(1, "fail-nth");
	injected = left[0] == '0';
	start_failing(0);
}

/* Returns whether @operation got as far as allocation @nth. */
static bool fail_one(struct __test_metadata *_metadata, const struct operation *operation, int nth,
		     int *result)
{
	start_failing(nth);
	*result = operation->run();
	stop_failing();

	/* The kernel can do without some allocations. */
	ASSERT_TRUE(*result >= 0 ? operation->undo(*result) : *result == -ENOMEM)
		TH_LOG("allocation %d: %d. %s", nth, *result, last_error);
	ASSERT_TRUE(operation->left_nothing())
		TH_LOG("allocation %d", nth);
	return injected;
}

/*
 * Probe makes thousands of allocations, nearly all in loops over sysfs files.
 * So this takes longer strides while it meets only stacks that have failed before.
 */
static void fail_each(struct __test_metadata *_metadata, const struct operation *operation)
{
	int log = log_open(), done = 0, stride = 1, tries = 0, refusals = 0, result;
	bool reached, known;

	do {
		reached = fail_one(_metadata, operation, done + stride, &result);
		known = failed_here_before(log);
		tries++;
		refusals += result < 0;
		if (known || stride == 1)
			done += stride;
		else
			reached = true;
		stride = known ? MIN(2 * stride, MAX_STRIDE) : 1;
	} while (reached);

	TH_LOG("%d allocations, %d tries, %d refusals", done - 1, tries, refusals);
	EXPECT_LE(0, result);
	EXPECT_LT(0, refusals);
}

FIXTURE(out_of_memory) {
};

FIXTURE_SETUP(out_of_memory)
{
	glob_t caches;

	/* kmemleak's own allocations would double the work. */
	ASSERT_EQ(0, glob("/sys/kernel/slab/*/failslab", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++)
		if (!strstr(caches.gl_pathv[i], "kmemleak"))
			ASSERT_EQ(0, write_text("1", "%s", caches.gl_pathv[i]));
	ASSERT_EQ(0, write_text("Y", FAILSLAB "cache-filter"));
	ASSERT_EQ(0, write_text("N", FAILSLAB "ignore-gfp-wait"));

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_LE(0, fail_nth);
}

FIXTURE_TEARDOWN(out_of_memory)
{
}

static bool close_result(int fd)
{
	return !close(fd);
}

static int write_target(const char *text)
{
	return pwrite(target, text, strlen(text), 0) < 0 ? -errno : 0;
}

static int load(void)
{
	struct apmu_task self = { .tid = getpid() };

	return LOAD(image, .throttle_cpus = 1, .task = ADDRESS(&self), PARAMS({ "fate", 0 }),
		    EVENTS({ .config = APMU_PERF_CONFIG(APMU_EVENT_MEM_READ) }));
}

/* The device is opened again here, where no allocation fails. */
static bool has_no_policy(void)
{
	return driver_is_idle() && apmu_device() >= 0;
}

TEST_F(out_of_memory, in_a_policys_load)
{
	image = image_read("restless.apmu");
	apmu_device();
	fail_each(_metadata, &(struct operation){ load, close_result, has_no_policy });
}

static int open_sampler(void)
{
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd < 0 ? -errno : fd;
}

TEST_F(out_of_memory, in_opening_a_sampler)
{
	attr = event_attr("apmu_cpu", APMU_PERF_CONFIG(APMU_EVENT_MEM_READ));
	attr.sample_period = 1000000;
	fail_each(_metadata, &(struct operation){ open_sampler, close_result, driver_is_idle });
}

static int set_budget(void)
{
	return write_target("MB:0=500");
}

static bool lift_budget(int result __attribute__((__unused__)))
{
	return !write_target("MB:0=max");
}

static bool has_no_budget(void)
{
	char text[256];

	return !read_text(text, sizeof(text), RESCTRL "schemata") && strstr(text, "MB:0=max") &&
	       driver_is_idle();
}

TEST_F(out_of_memory, in_the_first_budget)
{
	target = open(RESCTRL "schemata", O_WRONLY);
	fail_each(_metadata, &(struct operation){ set_budget, lift_budget, has_no_budget });
}

static int add_group(void)
{
	return write_target("group");
}

static bool delete_group(int result __attribute__((__unused__)))
{
	return !write_text("group", RESCTRL "delete_group");
}

static bool has_no_group(void)
{
	return access(RESCTRL "group", F_OK) && driver_is_idle();
}

TEST_F(out_of_memory, in_the_first_group)
{
	target = open(RESCTRL "new_group", O_WRONLY);
	fail_each(_metadata, &(struct operation){ add_group, delete_group, has_no_group });
}

/* The write does not pass on probe's error. */
static int probe(void)
{
	write_target(DEVICE);
	stop_failing();
	return access(PLATFORM "drivers/apmu/" DEVICE, F_OK) ? -ENOMEM : 0;
}

static bool can_count(void)
{
	struct perf_evsel *event = uncore_open(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ));
	bool counts = event && !usleep(1000) && event_count(event);

	event_close(event);
	return counts;
}

/* Probe goes on without policies or budgets if they fail. */
static bool unbind(int result __attribute__((__unused__)))
{
	bool is_whole = !access(RESCTRL "schemata", F_OK);

	return (is_whole ? driver_is_idle() : injected && can_count()) && !driver_unload() &&
	       driver_load();
}

TEST_F_TIMEOUT(out_of_memory, in_probe, 3600)
{
	ASSERT_EQ(0, write_text("0", PLATFORM "drivers_autoprobe"));
	ASSERT_TRUE(unbind(0));
	target = open(PLATFORM "drivers_probe", O_WRONLY);
	fail_each(_metadata, &(struct operation){ probe, unbind, driver_is_gone });
}

TEST_HARNESS_MAIN
