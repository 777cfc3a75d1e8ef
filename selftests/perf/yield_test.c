// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a user has open, budgets and policies get their counters, and perf shares the rest. */
#include <libapmu.h>

#include "loader.h"
#include "measure.h"

#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define NOBODY		65534
#define CPU		1
#define NR_EVENTS	32

FIXTURE(yield) {
	char paranoid[8];
	int fds[NR_EVENTS];
};

FIXTURE_VARIANT(yield) {
	uint64_t sample_period;
	bool disabled, pinned;
};

FIXTURE_VARIANT_ADD(yield, counting) {};
FIXTURE_VARIANT_ADD(yield, pinned) { .pinned = true };
FIXTURE_VARIANT_ADD(yield, sampling) { .sample_period = 100000000 };
FIXTURE_VARIANT_ADD(yield, disabled_sampling) { .sample_period = 100000000, .disabled = true };

/* As an ordinary user, this process takes all counters that it can, and its core's four slots. */
FIXTURE_SETUP(yield)
{
	static const int core_ids[] = { LOAD, STORE, BRANCH_OR_JUMP, INTEGER_OP };

	ASSERT_EQ(0, workload_pin(CPU));
	ASSERT_EQ(0, read_text(self->paranoid, sizeof(self->paranoid), PARANOID));
	ASSERT_EQ(0, write_text("1", PARANOID));
	ASSERT_EQ(0, seteuid(NOBODY));
	for (size_t i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = nth_attr("apmu_cpu", i, 0);

		if (i < ARRAY_SIZE(core_ids))
			attr = event_attr("apmu_cpu", APMU_PERF_CONFIG(core_ids[i]));
		attr.sample_period = variant->sample_period;
		attr.disabled = variant->disabled;
		attr.pinned = variant->pinned;
		self->fds[i] = open_fd(attr, 0, -1, -1);
		ASSERT_LE(0, self->fds[i]);
	}
	ASSERT_EQ(0, seteuid(0));
	ASSERT_EQ(variant->sample_period ? 4 : 0, device_info().free_counters);
}

FIXTURE_TEARDOWN(yield)
{
	apmu_budget_delete(0, "yield");
	write_text(self->paranoid, PARANOID);
}

static int set_budget(void)
{
	if (!apmu_budget_write(0, NULL, "new_group", "yield") &&
	    !apmu_budget_write(0, "yield", "cpus_list", "2-3") &&
	    !apmu_budget_write(0, "yield", "schemata", "ACT:0=50"))
		return 0;

	printf("# %s\n", apmu_error());
	return -1;
}

TEST_F(yield, to_a_budget)
{
	EXPECT_EQ(0, set_budget());
}

TEST_F(yield, to_a_policy_that_needs_a_slot)
{
	struct apmu_event_spec event = { .config = APMU_PERF_CONFIG_CPU(L1D_MISS, CPU) };
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.events = &event, .nr_events = 1);
	struct apmu_image *image = apmu_image_open("capture");

	ASSERT_NE(NULL, image);
	EXPECT_NE(NULL, apmu_policy_load(apmu_device_open(0), image, &options))
		TH_LOG("%s", apmu_error());
}

FIXTURE(multiplex) {
	struct worker worker;
	struct perf_evsel *events[NR_EVENTS];
};

FIXTURE_VARIANT(multiplex) {
	const char *pmu;
};

FIXTURE_VARIANT_ADD(multiplex, system) { "apmu" };
FIXTURE_VARIANT_ADD(multiplex, task) { "apmu_cpu" };

/* The worker never leaves its CPU, so nothing but the driver has perf reschedule its events. */
FIXTURE_SETUP(multiplex)
{
	bool of_task = strcmp(variant->pmu, "apmu");

	self->worker = spawn(WORKLOAD_MMRW, CPU);
	for (int i = 0; i < NR_EVENTS; i++) {
		/* Only DRAM's events, since the tick causes many of the others. */
		int n = 4 * (i / 2) + 2 + i % 2;

		self->events[i] = of_task ?
			event_open(nth_attr(variant->pmu, n, 0), self->worker.pid, -1) :
			event_open(nth_attr(variant->pmu, n, CPU), -1, uncore_cpu());
		ASSERT_NE(NULL, self->events[i]);
	}
	ASSERT_EQ(0, worker_start(&self->worker, WORKLOAD_ENDLESS));
}

FIXTURE_TEARDOWN(multiplex)
{
	apmu_budget_delete(0, "yield");
	worker_kill(&self->worker);
}

static int counters_held_by_others(void)
{
	struct apmu_device *device = apmu_device_open(0);
	struct apmu_counter_info counter;
	int held = 0;

	/* By the owners alone: perf's events can take a turn between the reads of two fields. */
	for (int i = 0; !apmu_device_counter(device, i, &counter, sizeof(counter)); i++)
		held += *counter.owners && strcmp(counter.owners, "perf");
	apmu_device_close(device);
	return held;
}

/* Watches the events for @ms. Returns how many were on a counter at a time. */
static double watch(struct __test_metadata *_metadata, struct perf_evsel **events, int ms)
{
	struct perf_counts_values before[NR_EVENTS];
	double running = 0, lowest = INFINITY, highest = 0;

	usleep(SETTLE_US);
	for (int i = 0; i < NR_EVENTS; i++)
		before[i] = event_read(events[i]);
	usleep(ms * 1000);
	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_counts_values after = event_read(events[i]);
		double ns = after.run - before[i].run;

		running += ns / (after.ena - before[i].ena);
		if (ns) {
			lowest = fmin(lowest, (after.val - before[i].val) / ns);
			highest = fmax(highest, (after.val - before[i].val) / ns);
		}
	}

	/* All count the same accesses, so one that perf wrongly took for running would be low. */
	EXPECT_NEAR(lowest, highest, TOLERANCE(10));
	return running;
}

TEST_F(multiplex, on_what_a_budget_leaves_and_stop_when_it_goes)
{
	int left;

	ASSERT_EQ(0, set_budget());
	left = NR_EVENTS - counters_held_by_others();
	ASSERT_LT(left, NR_EVENTS);
	EXPECT_NEAR(watch(_metadata, self->events, 200), left, TOLERANCE(3));

	ASSERT_EQ(0, apmu_budget_delete(0, "yield"));
	EXPECT_NEAR(watch(_metadata, self->events, 50), NR_EVENTS - counters_held_by_others(),
		    TOLERANCE(1));
}

TEST_HARNESS_MAIN
