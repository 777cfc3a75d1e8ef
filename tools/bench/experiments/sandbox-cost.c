// SPDX-License-Identifier: GPL-2.0-only
/* What the sandbox adds to the shipped policies, beside a hog. */
#include "bench.h"

#define MEASURE_MS	20
#define HOG_CPU		0

#define READS(cpu)	{ .config = APMU_PERF_CONFIG_CPU(APMU_EVENT_LLC_READ, cpu) }

static const struct apmu_event_spec four_events[] = { READS(0), READS(1), READS(2), READS(3) };
static const struct apmu_param no_dwell = { "dwell", 0 }, every_period = { "every", 1 };

static const struct subject {
	const char *name;
	struct apmu_load_options options;
} subjects[] = {
	{ "hist", { .params = &no_dwell, .nr_params = 1 } },
	{ "capture", { .params = &every_period, .nr_params = 1, .period = 25000,
		       .events = four_events, .nr_events = ARRAY_SIZE(four_events) } },
	{ "protect", { .throttle_cpus = 1 << 2 } },
	{ "detect", {} },
};

static void measure(const char *file, const struct subject *subject)
{
	struct apmu_policy *policy = load_policy(file, subject->options);
	struct apmu_policy_status status;

	sleep_ms(MEASURE_MS);
	status = status_of(policy);
	printf(",%u,%.0f", status.code_size, 1.0 * status.cycles / status.runs);
	apmu_policy_close(policy);
}

void run_sandbox_cost(void)
{
	struct worker hog;
	char plain[64];

	pin(1);
	must(worker_spawn(&hog, WORKLOAD_MMR, HOG_CPU), "cannot start a hog");
	must(worker_start(&hog, WORKLOAD_ENDLESS), "cannot start a hog");
	puts("policy,plain_bytes,plain_cycles,bytes,cycles");
	for_each(subject, subjects) {
		snprintf(plain, sizeof(plain), "%s-plain.apmu", subject->name);
		fputs(subject->name, stdout);
		measure(own_file(plain), subject);
		measure(subject->name, subject);
		putchar('\n');
	}
	worker_kill(&hog);
}
