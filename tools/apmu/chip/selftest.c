// SPDX-License-Identifier: GPL-2.0-only
/*
 * apmu selftest: check that this board and its devicetree charge traffic to
 * the CPU that makes it (S9), and that the LLC caches the memory in use (S2).
 */
#include <math.h>
#include <string.h>

#include <linux/apmu_perf.h>

#include "common/options.h"
#include "common/output.h"
#include "common/rates.h"
#include "workloads.h"

#define WINDOW_MS	50
/* In percent of the accesses. Ticks and other tasks blur the ideal 100 and 0. */
#define LEAST_OWN	80
#define MOST_OTHER	25

static const char usage[] =
"Usage: apmu selftest [OPTION]...\n"
"Make known traffic on each CPU in turn, and check that the counters charge it to\n"
"that CPU and to no other. Run it on an idle machine without budgets.\n"
"\n"
"  -j, --json  print JSON\n";

static const struct probe {
	const char *name;
	unsigned int id;
	enum workload_kind kind;
	/* Whether each access should cause the event, or none */
	bool causes;
	const char *advice;
} probes[] = {
	/* Not reads: the kernel's instruction fetches make many on any CPU. */
	{ "llc_write", APMU_EVENT_LLC_WRITE, WORKLOAD_MMRW, true,
	  "check the ports of the core SPUs in the devicetree" },
	{ "mem_read", APMU_EVENT_MEM_READ, WORKLOAD_MMRW, true,
	  "check the order of the memory SPU's cpus in the devicetree, then the SoC (S9)" },
	{ "mem_write", APMU_EVENT_MEM_WRITE, WORKLOAD_MMRW, true,
	  "check the order of the memory SPU's cpus in the devicetree" },
	{ "l1d_miss", APMU_EVENT_CORE + 2, WORKLOAD_MMRW, true,
	  "check the addresses and ports of the EVUs in the devicetree" },
	{ "mem_read", APMU_EVENT_MEM_READ, WORKLOAD_LLCR, false,
	  "check that the firmware has the LLC cache all of DRAM (S2)" },
};

static const struct column columns[] = {
	{ "event", "EVENT", true },
	{ "load", "LOAD", true },
	{ "cpu", "CPU", false },
	{ "expected_percent", "EXPECTED %", false },
	{ "own_percent", "ON THAT CPU %", false },
	{ "other_percent", "MOST ON ANOTHER %", false },
	{ "result", "RESULT", true },
	{}
};

/* Runs the load on one of the CPUs, and gives each one's events in percent of its accesses. */
static void measure(const struct probe *probe, int cpu, struct rates *rates, int nr,
		    double *percent)
{
	struct workload_span done;
	struct workload load;
	uint64_t began[nr];
	int err = workload_pin(cpu) ?: workload_init(&load, probe->kind, 0);

	if (err)
		errx(EXIT_FAILURE, "cannot run a load on CPU %d: %s", cpu, strerror(-err));
	for (int i = 0; i < nr; i++) {
		rates_update(&rates[i]);
		began[i] = rates[i].last.enabled_ns;
	}
	done = workload_run(&load, WORKLOAD_MS(WINDOW_MS), NULL);
	for (int i = 0; i < nr; i++) {
		rates_update(&rates[i]);
		percent[i] = 100 * rates[i].per_second[0] *
			     (rates[i].last.enabled_ns - began[i]) /
			     NS_PER_SECOND / done.accesses;
		if (isnan(percent[i]))
			errx(EXIT_FAILURE,
			     "no counters were free; 'apmu info' shows who holds them");
	}
	workload_free(&load);
}

static bool run_probe(const struct probe *probe, struct perf_cpu_map *cpus, json_object *rows)
{
	int nr = perf_cpu_map__nr(cpus);
	struct rates rates[nr];
	bool all_passed = true;
	double percent[nr];

	for (int i = 0; i < nr; i++) {
		uint64_t config = APMU_PERF_CONFIG_CPU(probe->id, perf_cpu_map__cpu(cpus, i).cpu);

		rates_open(&rates[i], &config, 1);
	}
	for (int i = 0; i < nr; i++) {
		json_object *row = append(rows, json_object_new_object());
		int cpu = perf_cpu_map__cpu(cpus, i).cpu;
		double other = 0;
		bool passed;

		measure(probe, cpu, rates, nr, percent);
		for (int j = 0; j < nr; j++)
			other = j == i ? other : fmax(other, percent[j]);
		passed = other <= MOST_OTHER &&
			 (probe->causes ? percent[i] >= LEAST_OWN : percent[i] <= MOST_OTHER);
		all_passed &= passed;

		put_text(row, "event", probe->name);
		put_text(row, "load", workload_name(probe->kind));
		put_number(row, "cpu", cpu);
		put_number(row, "expected_percent", probe->causes ? 100 : 0);
		put_decimal(row, "own_percent", percent[i], 1);
		put_decimal(row, "other_percent", other, 1);
		put_text(row, "result", passed ? "ok" : "wrong");
	}
	for (int i = 0; i < nr; i++)
		rates_close(&rates[i]);

	if (!all_passed)
		warnx("%s is wrong under %s: %s", probe->name, workload_name(probe->kind),
		      probe->advice);
	return all_passed;
}

static int selftest_main(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv), passed = true;
	struct perf_cpu_map *cpus = perf_cpu_map__new(NULL);
	json_object *report = json_object_new_object();
	json_object *rows = put(report, "checks", json_object_new_array());

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		passed &= run_probe(&probes[i], cpus, rows);

	put(report, "passed", json_object_new_boolean(passed));
	if (json)
		print_json(report);
	else
		print_table(rows, columns);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct verb selftest_verb = {
	.name = "selftest",
	.summary = "check that traffic is charged to the right CPU",
	.usage = usage,
	.main = selftest_main,
};
