// SPDX-License-Identifier: GPL-2.0-only
/* How the PE's cycles grow: the regulator's with groups, and the runtime's with policies. */
#include <string.h>

#include "bench.h"

#define MEASURE_MS	10
#define NEVER_CYCLES	(1 << 28)

static const char * const groups[NR_BENCH_CPUS] = { "0", "1", "2", "3" };

static struct apmu_policy_status regulator_status(void)
{
	struct apmu_policy_status status = {};

	while (must(apmu_device_next_policy(device(), status.id, &status, sizeof(status)), "list"))
		if (!strcmp(status.name, "regulator"))
			return status;
	errx(EXIT_FAILURE, "the regulator is not running");
}

/* Each group is one CPU with a hog on it, so its buckets fill and empty. */
static void measure_regulator(const char *series, const char *schemata)
{
	for (int nr = 1; nr <= NR_BENCH_CPUS; nr++) {
		const char *group = groups[NR_BENCH_CPUS - nr];
		struct apmu_policy_status before, after;

		create_group(group, group);
		resctrl_write(group, "schemata", "%s", schemata);
		before = regulator_status();
		sleep_ms(MEASURE_MS);
		after = regulator_status();
		printf("regulator,%s,%d,%.0f,%u\n", series, nr,
		       1.0 * (after.cycles - before.cycles) / (after.runs - before.runs),
		       after.worst_cycles);
	}
	for_each(group, groups)
		delete_group(*group);
}

static struct apmu_policy *load_busy(uint32_t period)
{
	return load_policy(own_file("busy.apmu"), (struct apmu_load_options){ .period = period });
}

/* What is left of a lap after its hooks is the runtime's. The first policy is always due. */
static void measure_runtime(const char *series, bool all_due)
{
	struct apmu_info info = device_info();
	struct apmu_policy *policies[info.max_policies];

	for (unsigned int nr = 1; nr <= info.max_policies; nr++) {
		struct apmu_policy_status status;
		uint32_t lap;

		policies[nr - 1] = load_busy(nr == 1 || all_due ? info.min_period : NEVER_CYCLES);
		must(apmu_policy_update(policies[0], NULL, 0, 0), "busy");
		sleep_ms(MEASURE_MS);
		must(apmu_policy_snapshot(policies[0], 0, &lap, sizeof(lap)), "busy");
		status = status_of(policies[0]);
		printf("runtime,%s,%u,%.0f,\n", series, nr,
		       lap - (all_due ? nr : 1.0) * status.cycles / status.runs);
	}
	for (unsigned int i = 0; i < info.max_policies; i++)
		apmu_policy_close(policies[i]);
}

void run_pe_cost(void)
{
	struct worker hogs[NR_BENCH_CPUS];

	puts("part,series,count,cycles,worst_cycles");
	measure_runtime("one due", false);
	measure_runtime("all due", true);

	for_each(hog, hogs)
		must(worker_spawn(hog, WORKLOAD_MMRW, hog - hogs), "cannot start a hog");
	for_each(hog, hogs)
		must(worker_start(hog, WORKLOAD_ENDLESS), "cannot start a hog");
	measure_regulator("ACT", "ACT:0=15");
	measure_regulator("ACT and MB", "ACT:0=15\nMB:0=60");
	for_each(hog, hogs)
		worker_kill(hog);
}
