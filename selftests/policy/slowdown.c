// SPDX-License-Identifier: GPL-2.0-only
/* Policies cost the other CPUs nothing. A tick costs them more, so this needs nohz_full=1-3. */
#include "policy_test.h"
#include "timed.h"

/* 200 ms. */
#define TURNS	25000000

FIXTURE(policies) {
	struct worker workers[NR_TEST_CPUS];
};

FIXTURE_SETUP(policies)
{
	ASSERT_EQ(uncore_cpu(), 0);
	ASSERT_EQ(workload_pin(0), 0);
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		ASSERT_EQ(worker_spawn(&self->workers[cpu], WORKLOAD_COMPUTE, cpu), 0);
}

FIXTURE_TEARDOWN(policies)
{
	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
		worker_kill(&self->workers[cpu]);
}

/* The better of two: at most once a second, waking a CPU also has it stir the entropy pool. */
static void compute(struct __test_metadata *_metadata, struct worker *workers,
		    struct workload_span *best)
{
	struct workload_span done;

	for (int round = 0; round < 2; round++) {
		for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++)
			ASSERT_EQ(worker_start(&workers[cpu], WORKLOAD_ACCESSES(TURNS)), 0);
		for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++) {
			ASSERT_EQ(worker_wait(&workers[cpu], &done), 0);
			if (!round || done.ns < best[cpu].ns)
				best[cpu] = done;
		}
	}
}

TEST_F(policies, neither_slow_nor_interrupt_other_cpus)
{
	struct apmu_image_header *witness = image_read("witness.apmu");
	struct workload_span alone[NR_TEST_CPUS], beside[NR_TEST_CPUS];
	int periodic, woken;

	compute(_metadata, self->workers, alone);
	periodic = MUST_LOAD(witness, .period = 2500, PARAMS({ "burst", 1 }),
			     EVENTS({ .config = MEM_READS(1) }, { .config = MEM_READS(2) }));
	woken = MUST_LOAD(witness, WAKE_ON(APMU_PERF_CONFIG_TOTAL(APMU_EVENT_LLC_READ)));
	compute(_metadata, self->workers, beside);

	EXPECT_GT(policy_status(periodic).runs, 2 * 2 * TURNS / 2500 * 9 / 10);
	EXPECT_GT(policy_value(woken, witness, "calls", APMU_HOOK_ACTIVITY), 0);
	/* The APMU's sources are 156 to 187. */
	EXPECT_NE(system("grep -qE 'PLIC +1(5[6-9]|[67][0-9]|8[0-7]) ' /proc/interrupts"), 0);
	for (int cpu = 1; cpu < NR_TEST_CPUS && timed_or_skip(_metadata); cpu++)
		EXPECT_BELOW(100.0 * beside[cpu].ns / alone[cpu].ns - 100, 0.1);
}

TEST_HARNESS_MAIN
