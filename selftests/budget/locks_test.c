// SPDX-License-Identifier: GPL-2.0-only
/* A real-time thread on CPU 0 shares a kernel lock with its siblings, on CPUs 1-3. */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "support/budget.h"

#define DIRECTORY	"/tmp/shared"
#define ROUNDS		100
#define SMALL_BYTES	4096
#define LARGE_BYTES	(256 << 10)

static char block[LARGE_BYTES];
static int shared_file;

static void map_pages(int cpu)
{
	size_t bytes = cpu ? LARGE_BYTES : SMALL_BYTES;
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (pages == MAP_FAILED || munmap(pages, bytes))
		err(1, "mmap");
}

static void make_file(int cpu)
{
	char path[] = DIRECTORY "/0";

	path[sizeof(path) - 2] += cpu;
	if (close(creat(path, 0600)) || unlink(path))
		err(1, "%s", path);
}

static void write_file(int cpu)
{
	if (pwrite(shared_file, block, cpu ? LARGE_BYTES : SMALL_BYTES, 0) < 0)
		err(1, "pwrite");
}

FIXTURE(locks) {
};

FIXTURE_VARIANT(locks) {
	void (*call)(int cpu);
};

FIXTURE_VARIANT_ADD(locks, mmap_lock) { map_pages };
FIXTURE_VARIANT_ADD(locks, directory) { make_file };
FIXTURE_VARIANT_ADD(locks, file) { write_file };

static void (*call)(int cpu);

static void *call_for_ever(void *cpu)
{
	workload_pin((long)cpu);
	for (;;)
		call((long)cpu);
	return NULL;
}

FIXTURE_SETUP(locks)
{
	pthread_t thread;

	supervise_from(0);
	mkdir(DIRECTORY, 0755);
	shared_file = fileno(tmpfile());
	call = variant->call;
	for (long cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(pthread_create(&thread, NULL, call_for_ever, (void *)cpu), 0);
	add_group("g", "1-3", NULL);
}

FIXTURE_TEARDOWN_PARENT(locks)
{
	remove_budgets();
}

static double worst_response_ms(void)
{
	uint64_t worst = 0;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start;

		sleep_ms(3);
		start = workload_now_ns();
		call(0);
		worst = MAX(worst, workload_now_ns() - start);
	}
	return (double)worst / MS;
}

TEST_F_TIMEOUT(locks, budget_does_not_lengthen_the_worst_response, 300)
{
	double free = worst_response_ms(), limited;

	/* Near the floor, the kernel's work for the critical task would leave them no turn. */
	put("g/schemata", "ACT:0=%g", fmax(15, 2 * at_least_floor("g", "ACT", 0)));
	limited = worst_response_ms();

	EXPECT_STRNE(get("g/throttle_count"), "0");
	TH_LOG("%.2f ms without a budget, %.2f with", free, limited);
	if (timing_is_checked())
		EXPECT_TRUE(limited <= free);
}

TEST_HARNESS_MAIN
