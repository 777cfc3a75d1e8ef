// SPDX-License-Identifier: GPL-2.0-only
/* What cannot be counted is refused, with a reason. KUnit has every rule of the encoding. */
#include "measure.h"

#define ON_CPU2		APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, 2)
#define ANY_CPU		APMU_PERF_CONFIG(APMU_EVENT_MEM_READ)
#define MAXIMUM		APMU_PERF_CONFIG(APMU_EVENT_LATENCY_MAX)
#define SAMPLES(field) \
	{ .config = ANY_CPU, .sample_period = 1000, .sample_type = PERF_SAMPLE_##field }

static const struct refusal {
	const char *pmu;
	bool per_task;
	int error;
	const char *reason;
	struct perf_event_attr attr;
} refusals[] = {
	{ "apmu", true, EBADR, "follow a task", { .config = ON_CPU2 } },
	{ "apmu", true, EINVAL, "follow a task", { .config = ON_CPU2, .enable_on_exec = 1 } },
	{ "apmu",
	  false,
	  EOPNOTSUPP,
	  "cannot sample",
	  { .config = ON_CPU2, .sample_period = 100000 } },
	{ "apmu", false, EINVAL, "user from kernel", { .config = ON_CPU2, .exclude_kernel = 1 } },
	{ "apmu", false, EINVAL, "reserved", { .config = ON_CPU2 | 1ULL << 63 } },
	{ "apmu", false, EINVAL, "user from kernel", { .config = ON_CPU2, .exclude_user = 1 } },
	{ "apmu", false, EINVAL, "reserved", { .config = ON_CPU2, .config1 = 1ULL << 32 } },
	{ "apmu", false, EINVAL, "no source", { .config = ON_CPU2 | APMU_PERF_ALL } },
	{ "apmu", false, EINVAL, "reserved", { .config = ON_CPU2, .config2 = 1 } },
	{ "apmu", false, EINVAL, "no port", { .config = ON_CPU2 | FIELD(PORT, 9) } },
	{ "apmu", false, EINVAL, "no unit", { .config = RAW(5, 0, 9) } },
	{ "apmu", false, EINVAL, "no such event", { .config = APMU_PERF_CONFIG(0x46) } },
	{ "apmu", false, EINVAL, "cannot produce", { .config = APMU_PERF_CONFIG(MISPREDICT) } },
	{ "apmu",
	  false,
	  EINVAL,
	  "E1",
	  { .config = ON_CPU2, .config1 = INFO(OP_KEEP_MIN, 15, 0, 0) } },
	{ "apmu_cpu",
	  true,
	  EINVAL,
	  "user from kernel",
	  { .config = ANY_CPU, .exclude_kernel = 1 } },
	{ "apmu_cpu", true, EINVAL, "no source", { .config = ON_CPU2 } },
	{ "apmu_cpu", true, EINVAL, "user from kernel", { .config = ANY_CPU, .exclude_user = 1 } },
	{ "apmu_cpu", true, EINVAL, "only named", { .config = RAW(1, 0, 9) } },
	{ "apmu_cpu", true, EINVAL, "cannot produce", { .config = APMU_PERF_CONFIG(MISPREDICT) } },
	{ "apmu_cpu", true, EINVAL, "at least 1000", { .config = ANY_CPU, .sample_period = 999 } },
	{ "apmu_cpu",
	  true,
	  EOPNOTSUPP,
	  "exact",
	  { .config = ANY_CPU, .sample_period = 1000, .precise_ip = 1 } },
	{ "apmu_cpu", true, EOPNOTSUPP, "no address", SAMPLES(ADDR) },
	{ "apmu_cpu", true, EOPNOTSUPP, "no address", SAMPLES(PHYS_ADDR) },
	{ "apmu_cpu", true, EOPNOTSUPP, "no address", SAMPLES(DATA_SRC) },
	{ "apmu_cpu", true, EOPNOTSUPP, "no address", SAMPLES(WEIGHT) },
	{ "apmu_cpu", true, EINVAL, "be sampled", { .config = MAXIMUM, .sample_period = 1000 } },
	{ "apmu_cpu", true, EINVAL, "no-inherit", { .config = MAXIMUM, .inherit = 1 } },
};

TEST(each_bad_event_is_refused_with_its_reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		const struct refusal *row = &refusals[i];
		struct perf_event_attr attr = row->attr;
		struct perf_evsel *event;

		attr.type = event_attr(row->pmu, 0).type;
		attr.size = sizeof(attr);
		event = row->per_task ? event_open(attr, 0, -1) : event_open(attr, -1, 0);
		EXPECT_TRUE(!event && errno == row->error && refusal_says(row->pmu, row->reason))
			TH_LOG("row %zu was not refused with \"%s\"", i, row->reason);
	}
}

/* Each core has two ports, counted from 1. The memory's and perhaps the socket's come last. */
TEST(a_cpu_or_port_beyond_the_chip_is_refused)
{
	int nr_cpus = get_nprocs_conf(), port = 2 * nr_cpus + 3;

	EXPECT_EQ(NULL, uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, nr_cpus)));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_TRUE(refusal_says("apmu", "no such CPU"));
	EXPECT_EQ(NULL, uncore_open(RAW(1, 0, port)));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_TRUE(refusal_says("apmu", "no such port"));
}

TEST(an_event_opens_on_any_cpu_but_not_on_two)
{
	struct perf_event_attr attr = event_attr("apmu", ON_CPU2);

	EXPECT_NE(NULL, event_open(attr, -1, 3));
	EXPECT_EQ(NULL, event_open(attr, -1, 2));
	EXPECT_TRUE(refusal_says("apmu", "open it on one CPU"));
}

TEST(a_total_opens_on_any_cpu_but_not_on_two)
{
	struct perf_event_attr attr = event_attr("apmu", ANY_CPU | APMU_PERF_ALL);
	struct perf_evsel *total = event_open(attr, -1, (uncore_cpu() + 1) % NR_TEST_CPUS);
	struct worker worker = spawn(WORKLOAD_MMR, (uncore_cpu() + 2) % NR_TEST_CPUS);
	double rise;

	ASSERT_NE(NULL, total);
	measure(&worker, 1, LINES, &total, &rise, 1);
	EXPECT_NEAR(rise, LINES, TOLERANCE(10));
	EXPECT_EQ(NULL, event_open(attr, -1, uncore_cpu()));
	EXPECT_TRUE(refusal_says("apmu", "open it on one CPU"));
}

/* Children inherit the whole group, and perf adds their values to the parent's. */
TEST(a_maximum_cannot_join_a_leader_that_children_inherit)
{
	struct perf_event_attr attr = event_attr("apmu_cpu", ANY_CPU);
	struct perf_event_attr maximum = event_attr("apmu_cpu", MAXIMUM);

	EXPECT_LE(0, open_fd(maximum, 0, -1, open_fd(attr, 0, -1, -1)));
	attr.inherit = 1;
	EXPECT_EQ(-1, open_fd(maximum, 0, -1, open_fd(attr, 0, -1, -1)));
	EXPECT_TRUE(refusal_says("apmu_cpu", "add up the maxima"));
}

/* perf sets it unasked, and does not always try again without. */
TEST(exclude_guest_is_accepted)
{
	struct perf_event_attr system = event_attr("apmu", ON_CPU2);
	struct perf_event_attr task = event_attr("apmu_cpu", ANY_CPU);

	system.exclude_guest = 1;
	task.exclude_guest = 1;
	EXPECT_NE(NULL, event_open(system, -1, uncore_cpu()));
	EXPECT_NE(NULL, event_open(task, 0, -1));
}

TEST(a_group_cannot_span_both_pmus)
{
	struct perf_event_attr uncore = event_attr("apmu", ON_CPU2);
	struct perf_event_attr cpu = event_attr("apmu_cpu", ANY_CPU);

	EXPECT_EQ(NULL, group_open((struct perf_event_attr[]){ uncore, cpu }, 2));
	EXPECT_TRUE(refusal_says("apmu_cpu", "two hardware PMUs"));
	EXPECT_EQ(NULL, group_open((struct perf_event_attr[]){ cpu, uncore }, 2));
	EXPECT_TRUE(refusal_says("apmu", "two hardware PMUs"));
}

TEST_HARNESS_MAIN
