// SPDX-License-Identifier: GPL-2.0-only
/* An unlimited thread on CPU 0 shares a kernel lock with its siblings, on CPUs 1-3. */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "support/ring.h"
#include "timed.h"

#define DIRECTORY	"/tmp/shared"
#define ROUNDS		100
#define LONGEST_CALL_US	10000
#define SMALL_BYTES	4096
#define LARGE_BYTES	(256 << 10)

static char block[LARGE_BYTES];
static int shared_file;
static struct ring ring;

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

/* The reader needs each page of the file, and a writer locks the one that it copies to. */
static void read_written_file(int cpu)
{
	static char copy[LARGE_BYTES];

	if (cpu)
		write_file(cpu);
	else if (pread(shared_file, copy, sizeof(copy), 0) < 0)
		err(1, "pread");
}

/* The ring's polling thread, on CPU 1, works with a mutex held that registering needs. */
static void register_with_ring(int cpu)
{
	if (!cpu)
		ring_pin_workers(&ring, 1);
	else if (cpu == 2)
		ring_clear(&ring, block, LARGE_BYTES, 0);
	else
		pause();
}

FIXTURE(locks) {
};

FIXTURE_VARIANT(locks) {
	void (*call)(int cpu);
	int policy;
	/* The mean response may be @factor times that without a budget. */
	double act, factor;
	int rounds;
};

FIXTURE_VARIANT_ADD(locks, mmap_lock) { map_pages, SCHED_FIFO, 15, 1, ROUNDS };
FIXTURE_VARIANT_ADD(locks, directory) { make_file, SCHED_FIFO, 15, 1, ROUNDS };
FIXTURE_VARIANT_ADD(locks, file) { write_file, SCHED_FIFO, 15, 1, ROUNDS };
FIXTURE_VARIANT_ADD(locks, reader) { read_written_file, SCHED_OTHER, 5, 2, ROUNDS };
FIXTURE_VARIANT_ADD(locks, real_time_reader) { read_written_file, SCHED_FIFO, 5, 2, ROUNDS };
/* Its worst case, two calls of the polling thread, is so rare that one series could lack it. */
FIXTURE_VARIANT_ADD(locks, sqpoll) { register_with_ring, SCHED_OTHER, 5, 2, 3 * ROUNDS };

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
	shared_file = memfd_create("shared", 0);
	call = variant->call;
	if (call == register_with_ring)
		ring_open(&ring, true, 1);
	if (variant->policy == SCHED_OTHER)
		ASSERT_EQ(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}), 0);
	for (long cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(pthread_create(&thread, NULL, call_for_ever, (void *)cpu), 0);
	add_group("g", "1-3", NULL);
}

FIXTURE_TEARDOWN_PARENT(locks)
{
	remove_budgets();
}

/* In milliseconds. */
struct responses {
	double mean, worst;
};

static struct responses time_calls(int rounds)
{
	struct responses responses = {};

	for (int round = 0; round < rounds; round++) {
		uint64_t start;
		double ms;

		/* After a fixed pause it would always meet a sibling's call at the same point. */
		usleep(3000 + round * 3709 % LONGEST_CALL_US);
		start = workload_now_ns();
		call(0);
		ms = (double)(workload_now_ns() - start) / MS;
		responses.mean += ms / rounds;
		responses.worst = fmax(responses.worst, ms);
	}
	return responses;
}

TEST_F_TIMEOUT(locks, budget_does_not_keep_an_outsider_waiting, 300)
{
	/* Near the floor, the kernel's work for a fellow writer would leave them no turn. */
	double floors = variant->factor > 1 ? 1 : 2;
	/* With PREEMPT_RT it waits for one call anyway, which the interrupts lengthen. */
	double factor = fmax(variant->factor, kernel_is_preempt_rt() ? 1.5 : 1);
	struct responses free = time_calls(variant->rounds), limited;

	put("g/schemata", "ACT:0=%g", fmax(variant->act, floors * at_least_floor("g", "ACT", 0)));
	limited = time_calls(variant->rounds);

	/* On the debug kernel, some of these calls cause no traffic. */
	if (!kernel_is_slow())
		EXPECT_STRNE(get("g/throttle_count"), "0");
	TH_LOG("%.2f ms without a budget, %.2f with; the means are %.2f and %.2f", free.worst,
	       limited.worst, free.mean, limited.mean);
	if (!timed_or_skip(_metadata))
		return;

	EXPECT_BELOW(limited.mean, factor * free.mean);
	EXPECT_BELOW(limited.worst, 2 * free.worst);
}

TEST_HARNESS_MAIN
