// SPDX-License-Identifier: GPL-2.0-only
/* The driver's regulator and ../memguard, each holding one reader of DRAM to a budget. */
#include <fcntl.h>
#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"
#include "policies/excess.h"
#include "system.h"

#define HOG_CPU		1
#define HOG_STEP	16
#define SETTLE_MS	8
/* A whole number of ticks. */
#define MEASURE_MS	100
#define MIN_BURSTS	500
#define EXCESS_MS	40

#define DRAM_READS	APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, HOG_CPU)

static const unsigned int bursts_us[] = { 20, 50, 100, 200, 500, 1000 };

/* Budgets as a share of what the hog reaches without one. */
static const struct load {
	const char *name;
	double share;
} loads[] = {
	{ "under", 2 },
	{ "over", 0.5 },
};

/**
 * struct regulator - a way to allow HOG_CPU @lines DRAM reads in each @burst_us
 * @name: for the results
 * @start: begins to enforce that
 * @stop: ends it
 * @waited_ns: the time that the CPU has spent waiting for more budget
 * @stalls: and how often it waited
 */
struct regulator {
	const char *name;
	void (*start)(unsigned int burst_us, unsigned int lines);
	void (*stop)(void);
	double (*waited_ns)(void);
	double (*stalls)(void);
};

struct progress {
	double lines, accesses, ns;
};

struct waits {
	double stalls, waited_ns, ns;
};

/* In lines of their own, so that the hog's stay in its L1 cache. */
static struct {
	alignas(WORKLOAD_LINE_BYTES) atomic_ulong accesses;
	alignas(WORKLOAD_LINE_BYTES) atomic_bool paused;
} *hog;

static struct perf_evsel *dram_reads;

static void apmu_start(unsigned int burst_us, unsigned int lines)
{
	create_group("hog", "1");
	resctrl_write("hog", "burst_us", "%u", burst_us);
	resctrl_write("hog", "schemata", "MBR:0=%.3f",
		      1e6 * lines / burst_us * WORKLOAD_LINE_BYTES / (1 << 20));
}

static void apmu_stop(void)
{
	delete_group("hog");
}

static double apmu_waited_ns(void)
{
	return resctrl_read("hog", "throttle_time_us") * NS_PER_US;
}

static double apmu_stalls(void)
{
	return resctrl_read("hog", "throttle_count");
}

static void memguard_start(unsigned int burst_us, unsigned int lines)
{
	int module = open(own_file("memguard.ko"), O_RDONLY);
	char parameters[100];

	snprintf(parameters, sizeof(parameters), "pmu_type=%u cpus=%u period_us=%u budget=%u",
		 event_attr("apmu_cpu", 0).type, 1 << HOG_CPU, burst_us, lines);
	if (module < 0 || syscall(SYS_finit_module, module, parameters, 0))
		err(EXIT_FAILURE, "memguard.ko");
	close(module);
}

static void memguard_stop(void)
{
	if (syscall(SYS_delete_module, "memguard", 0))
		err(EXIT_FAILURE, "cannot unload memguard");
}

static double memguard_waited_ns(void)
{
	return read_number("/sys/module/memguard/parameters/waited_ns");
}

static double memguard_stalls(void)
{
	return read_number("/sys/module/memguard/parameters/stalls");
}

static const struct regulator regulators[] = {
	{ "apmu", apmu_start, apmu_stop, apmu_waited_ns, apmu_stalls },
	{ "memguard", memguard_start, memguard_stop, memguard_waited_ns, memguard_stalls },
};

static void run_hog(void)
{
	struct workload load;

	prepare_load(&load, WORKLOAD_MMR, 2 * WORKLOAD_MEM_BYTES);
	for (unsigned long accesses = HOG_STEP;; accesses += HOG_STEP) {
		while (atomic_load_explicit(&hog->paused, memory_order_relaxed))
			;
		workload_step(&load, HOG_STEP);
		atomic_store_explicit(&hog->accesses, accesses, memory_order_relaxed);
	}
}

static struct progress progress_since(struct progress start)
{
	return (struct progress){
		.lines = event_count(dram_reads) - start.lines,
		.accesses = hog->accesses - start.accesses,
		.ns = workload_now_ns() - start.ns,
	};
}

static struct progress watch_hog(unsigned int ms)
{
	struct progress start = progress_since((struct progress){});

	sleep_ms(ms);
	return progress_since(start);
}

static struct waits waits_since(const struct regulator *regulator, struct waits start)
{
	return (struct waits){
		.stalls = regulator->stalls() - start.stalls,
		.waited_ns = regulator->waited_ns() - start.waited_ns,
		.ns = workload_now_ns() - start.ns,
	};
}

/* The most lines by which any window, from idle to full load, exceeds the budget's rate. */
static double largest_excess(double lines_per_ns)
{
	struct apmu_event_spec event = { .config = DRAM_READS };
	struct apmu_param cost = {
		"cost", round(EXCESS_SCALE / lines_per_ns * device_info().clock_hz / NS_PER_SECOND)
	};
	struct apmu_policy *policy;
	struct excess excess;

	hog->paused = true;
	policy = load_policy(own_file("excess.apmu"), (struct apmu_load_options){
		.events = &event, .nr_events = 1, .params = &cost, .nr_params = 1,
	});
	sleep_ms(SETTLE_MS);
	hog->paused = false;
	sleep_ms(EXCESS_MS);
	must(apmu_policy_snapshot(policy, 0, &excess, sizeof(excess)), "excess");
	apmu_policy_close(policy);
	return 1.0 * excess.largest / excess.cost;
}

static void report(const struct regulator *regulator, const struct load *load,
		   unsigned int burst_us, struct progress unlimited)
{
	unsigned int lines = load->share * unlimited.lines / unlimited.ns * burst_us * NS_PER_US;
	double lines_per_ns = 1.0 * lines / burst_us / NS_PER_US;
	double working, excess;
	struct progress progress;
	struct waits waits;

	regulator->start(burst_us, lines);
	sleep_ms(SETTLE_MS);
	waits = waits_since(regulator, (struct waits){});
	/* A wait counts only once it has ended, so take in many of them. */
	progress = watch_hog(MAX(MEASURE_MS, load->share < 1 ? MIN_BURSTS * burst_us / 1000 : 0));
	waits = waits_since(regulator, waits);
	excess = largest_excess(lines_per_ns);
	regulator->stop();

	working = progress.accesses / progress.ns / (unlimited.accesses / unlimited.ns);
	printf("%s,%s,%u,%u,%.2f,%.0f,%.1f,%.0f\n", regulator->name, load->name, burst_us, lines,
	       100 * (1 - working - waits.waited_ns / waits.ns),
	       waits.stalls * NS_PER_SECOND / waits.ns,
	       100 * progress.lines / progress.ns / lines_per_ns, fmax(excess - lines, 0));
}

void run_overhead(void)
{
	struct progress unlimited;
	pid_t pid;

	pin(0);
	hog = shared_memory(sizeof(*hog));
	pid = fork_on(HOG_CPU);
	if (!pid)
		run_hog();
	dram_reads = count_uncore(DRAM_READS);
	while (!hog->accesses)
		sleep_ms(SETTLE_MS);
	unlimited = watch_hog(MEASURE_MS);

	printf("regulator,load,burst_us,burst_lines,");
	puts("overhead_percent,stalls_per_second,traffic_percent,overshoot_lines");
	for_each(regulator, regulators)
		for_each(load, loads)
			for_each(us, bursts_us)
				report(regulator, load, *us, unlimited);
	end_child(pid);
}
