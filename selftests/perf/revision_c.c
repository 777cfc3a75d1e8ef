// SPDX-License-Identifier: GPL-2.0-only
/* What only revision c can count: other masters, and user and kernel apart. */
#include <sys/wait.h>

#include "dma.h"
#include "measure.h"
#include "timed.h"

#define PAGES		64
/* Pages fall unevenly on the LLC's sets, so it takes this much to fill them all. */
#define SCRUB_BYTES	(16 << 20)

static struct perf_evsel *master_open(int id, int master)
{
	return uncore_open(APMU_PERF_CONFIG_MASTER(id, master));
}

/* Each word is a read and a write. A write that misses reads its line too. */
TEST(a_masters_count_is_exact_and_no_cpu_is_charged)
{
	struct perf_evsel *cpus[NR_TEST_CPUS + 1], *reads, *writes, *lines, *ethernet;
	struct workload scrubber;
	uint64_t of_cpus = 0, total = 0;
	struct dma dma;

	ASSERT_EQ(workload_pin(1), 0);
	dma_open(&dma, PAGES);
	ASSERT_EQ(workload_init(&scrubber, WORKLOAD_MMR, SCRUB_BYTES), 0);
	workload_step(&scrubber, SCRUB_BYTES / WORKLOAD_LINE_BYTES);
	reads = master_open(APMU_EVENT_LLC_READ, DMA_MASTER);
	writes = master_open(APMU_EVENT_LLC_WRITE, DMA_MASTER);
	lines = master_open(APMU_EVENT_MEM_READ, DMA_MASTER);
	ethernet = master_open(APMU_EVENT_MEM_READ, DMA_MASTER + 1);
	open_sources(cpus, NR_TEST_CPUS, APMU_EVENT_MEM_READ);

	for (int sign = -1; sign <= 1; sign += 2) {
		for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
			of_cpus += sign * event_count(cpus[cpu]);
		total = event_count(cpus[NR_TEST_CPUS]) - (sign < 0 ? 0 : total);
		if (sign < 0)
			dma_copy(&dma, 0);
	}

	EXPECT_EQ(event_count(reads), PAGES * DMA_PAGE_WORDS);
	EXPECT_EQ(event_count(writes), PAGES * DMA_PAGE_WORDS);
	EXPECT_EQ(event_count(lines), 2 * PAGES * DMA_PAGE_WORDS / 8);
	EXPECT_EQ(event_count(ethernet), 0);
	EXPECT_BELOW(of_cpus, event_count(lines) / 4);
	EXPECT_NEAR(of_cpus + event_count(lines), total, TOLERANCE(1));
}

TEST(what_a_master_cannot_have_is_refused)
{
	EXPECT_EQ(master_open(APMU_EVENT_MEM_READ, 3), NULL);
	EXPECT_TRUE(refusal_says("apmu", "no such master"));
	EXPECT_EQ(master_open(APMU_EVENT_LLC_READ, DMA_MASTER + 1), NULL);
	EXPECT_TRUE(refusal_says("apmu", "DRAM traffic"));
	EXPECT_EQ(master_open(LOAD, DMA_MASTER), NULL);
	EXPECT_EQ(uncore_open(APMU_PERF_CONFIG_MASTER(APMU_EVENT_MEM_READ, 1) | FIELD(SOURCE, 1)),
		  NULL);
}

TEST(the_tools_show_a_busy_master)
{
	struct dma dma;
	pid_t pid;

	dma_open(&dma, 512);
	pid = fork();
	if (!pid)
		for (workload_pin(3);;)
			dma_copy(&dma, 0);

	/* The master stands still while its feeder waits for a CPU. */
	workload_pin(0);
	EXPECT_EQ(system("sh revision_c.sh master"), 0);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static struct perf_event_attr in_mode(int id, bool user)
{
	struct perf_event_attr attr = event_attr("apmu_cpu", APMU_PERF_CONFIG(id));

	attr.exclude_kernel = user;
	attr.exclude_user = !user;
	attr.exclude_hv = true;
	return attr;
}

static double count_loads(struct perf_evsel *event, struct workload *load, bool with_calls)
{
	uint64_t before = event_count(event);

	for (int i = 0; i < 100; i++) {
		workload_step(load, 4096);
		if (with_calls)
			syscall(SYS_getppid);
	}
	return event_count(event) - before;
}

TEST(user_loads_are_the_same_with_system_calls_around_them)
{
	struct perf_evsel *user = event_open(in_mode(LOAD, true), 0, -1);
	struct perf_evsel *kernel = event_open(in_mode(LOAD, false), 0, -1);
	struct workload load = prepare(WORKLOAD_LLCR, 1);

	ASSERT_NE(user, NULL);
	ASSERT_NE(kernel, NULL);
	EXPECT_NEAR(count_loads(user, &load, false), 409600, 1);
	EXPECT_NEAR(count_loads(user, &load, true), 409600, 1);
	/* Each call restores 31 registers. */
	EXPECT_BELOW(100 * 31, count_loads(kernel, &load, true));
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(count_loads(kernel, &load, true), 409600 / 4);
}

TEST(bus_events_still_have_no_mode)
{
	EXPECT_EQ(event_open(in_mode(APMU_EVENT_MEM_READ, true), 0, -1), NULL);
	EXPECT_TRUE(refusal_says("apmu_cpu", "only core events"));
}

TEST(an_ordinary_user_counts_and_samples)
{
	ASSERT_EQ(write_text("2", "/proc/sys/kernel/perf_event_paranoid"), 0);
	EXPECT_EQ(system("su nobody -c 'sh revision_c.sh user'"), 0);
}

TEST_HARNESS_MAIN
