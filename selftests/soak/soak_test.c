// SPDX-License-Identifier: GPL-2.0-only
/*
 * All of the driver's users at once, while CPUs come and go, clients are killed
 * and the module is reloaded. SOAK_SEED and SOAK_ROUNDS choose another run.
 */
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <syslog.h>

#include <kselftest_harness.h>

#include "events.h"
#include "loader.h"
#include "support/clients.h"
#include "support/driver.h"
#include "system.h"

#define UPSETS_PER_ROUND	8
/* Counted in the clients' acts, so that a slow kernel does as much as a fast one. */
#define MAX_ACTS_PER_UPSET	24
#define PATIENCE_NS		(30 * 1000000000ULL)

struct tally {
	unsigned long acts, successes;
};

static pid_t pids[NR_CLIENTS];
static struct tally *tallies;
static unsigned int kills, hotplugs, reloads;
static uint32_t ispm_free;
static int kernel_log;

FIXTURE(soak) {
};

FIXTURE_SETUP(soak)
{
	tallies = mmap(NULL, NR_CLIENTS * sizeof(*tallies), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, tallies);
	/* So that a killed client's children can be waited for. */
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	ispm_free = device_info().ispm_free;
	close_apmu_device();
	kernel_log = log_open();
	ASSERT_EQ(0, workload_init(&client_load, WORKLOAD_MMR, 0));
}

FIXTURE_TEARDOWN(soak)
{
}

static void start_client(struct __test_metadata *_metadata, int index)
{
	unsigned int seed = random();

	pids[index] = fork();
	ASSERT_LE(0, pids[index]);
	if (pids[index]) {
		setpgid(pids[index], 0);
		return;
	}

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setpgid(0, 0);
	srandom(seed);
	for (;; tallies[index].acts++)
		tallies[index].successes += clients[index].act();
}

static void kill_client(struct __test_metadata *_metadata, int index)
{
	int status;

	kill(-pids[index], SIGKILL);
	while (waitpid(-pids[index], &status, 0) > 0) {
		ASSERT_TRUE(!status || status == SIGKILL || status == W_EXITCODE(EXIT_REFUSED, 0))
			TH_LOG("the client for %s ended with %#x", clients[index].name, status);
	}
	kills++;
}

static void kill_clients(struct __test_metadata *_metadata, bool pins_driver)
{
	for (int i = 0; i < NR_CLIENTS; i++)
		if (clients[i].pins_driver == pins_driver)
			kill_client(_metadata, i);
}

/* Those of the clients that wait for the driver, as the others would hide a deadlock. */
static unsigned long acts_so_far(void)
{
	unsigned long acts = 0;

	for (int i = 0; i < NR_CLIENTS; i++)
		if (clients[i].pins_driver)
			acts += tallies[i].acts;
	return acts;
}

static void let_clients_act(struct __test_metadata *_metadata)
{
	unsigned long goal = acts_so_far() + random_below(MAX_ACTS_PER_UPSET);
	uint64_t deadline = workload_now_ns() + PATIENCE_NS;

	while (acts_so_far() < goal) {
		ASSERT_LT(workload_now_ns(), deadline);
		usleep(kernel_is_slow() ? 20000 : 3000);
	}
}

/* The CPU that keeps house has the most to hand over. */
static void toggle_a_cpu(struct __test_metadata *_metadata)
{
	int cpu = random_below(2) ? uncore_cpu() : (int)random_below(get_nprocs_conf());
	bool online = read_number("/sys/devices/system/cpu/cpu%d/online", cpu);

	if (online && sysconf(_SC_NPROCESSORS_ONLN) <= 2) {
		for (cpu = 0; cpu < get_nprocs_conf(); cpu++)
			ASSERT_EQ(0, cpu_set_online(cpu, true));
	} else {
		ASSERT_EQ(0, cpu_set_online(cpu, !online));
	}
	hotplugs++;
}

static void upset(struct __test_metadata *_metadata)
{
	int victim = random_below(NR_CLIENTS);

	if (random_below(2)) {
		toggle_a_cpu(_metadata);
	} else {
		kill_client(_metadata, victim);
		start_client(_metadata, victim);
	}
}

/* Detached policies and budgets are still in force, and are still being written. */
static void reload_driver(struct __test_metadata *_metadata)
{
	ASSERT_EQ(0, driver_unload());
	ASSERT_TRUE(driver_is_gone());
	ASSERT_TRUE(driver_load());
	reloads++;
}

static void remove_what_outlives_clients(struct __test_metadata *_metadata)
{
	struct apmu_policy_status status = {};

	ASSERT_EQ(0, write_text("0", RESCTRL "hush"));
	for (int group = 0; group <= NR_GROUPS; group++) {
		if (read_number(RESCTRL "%s/burst_us", GROUP_NAME(group)) != -ENOENT)
			ASSERT_EQ(0, write_text(GROUP_NAME(group), RESCTRL "delete_group"));
	}
	while (!try_ioctl(apmu_device(), APMU_NEXT_POLICY, &status)) {
		ASSERT_EQ(APMU_POLICY_F_DETACHED, status.flags & ~APMU_POLICY_F_VERIFIED);
		ASSERT_EQ(0, unload_policy(status.id));
	}
}

static bool is_expected(const char *message)
{
	return strstr(message, "Policy restless trapped") ||
	       strstr(message, "Policy restless was evicted") ||
	       /* These CPUs are so slow that the clients' timers can expire back to back. */
	       strstr(message, "hrtimer: interrupt took") ||
	       strstr(message, "callbacks suppressed") || strstr(message, "no longer affine");
}

static void expect_clean_log(struct __test_metadata *_metadata)
{
	const char *message;
	int level;

	while ((message = log_next(kernel_log, &level))) {
		EXPECT_TRUE(level > LOG_WARNING || is_expected(message))
			TH_LOG("the kernel said: %s", message);
	}
}

static void run_round(struct __test_metadata *_metadata, bool reload)
{
	for (int i = 0; i < NR_CLIENTS; i++)
		start_client(_metadata, i);
	for (int i = 0; i < UPSETS_PER_ROUND; i++) {
		let_clients_act(_metadata);
		upset(_metadata);
	}

	kill_clients(_metadata, true);
	if (reload)
		reload_driver(_metadata);
	kill_clients(_metadata, false);

	remove_what_outlives_clients(_metadata);
	ASSERT_EQ(ispm_free, device_info().ispm_free);
	ASSERT_TRUE(driver_is_idle());
	ASSERT_TRUE(all_event_slots_are_free());
	expect_clean_log(_metadata);
}

/* Each access misses every cache. */
static void expect_true_counts(struct __test_metadata *_metadata, int cpu)
{
	struct perf_evsel *misses;

	ASSERT_EQ(0, cpu_set_online(cpu, true));
	ASSERT_EQ(0, workload_pin(cpu));
	misses = uncore_open(APMU_PERF_CONFIG_CPU(APMU_EVENT_MEM_READ, cpu));
	workload_step(&client_load, 200000);
	EXPECT_NEAR(event_count(misses), 200000, timing_is_checked() ? 2 : 10);
	event_close(misses);
}

static unsigned int setting(const char *name, unsigned int preset)
{
	const char *text = getenv(name);
	unsigned int value = preset;
	char rest;

	if (text && (sscanf(text, "%u %c", &value, &rest) != 1 || value > INT_MAX))
		ksft_exit_fail_msg("%s must be a whole number, not '%s'\n", name, text);
	ksft_print_msg("%s=%u\n", name, value);
	return value;
}

TEST_F_TIMEOUT(soak, leaves_everything_free_and_the_log_clean, INT_MAX)
{
	unsigned int rounds = setting("SOAK_ROUNDS", kernel_is_slow() ? 2 : 4);

	srandom(setting("SOAK_SEED", 1));
	for (unsigned int round = 0; round < rounds; round++)
		run_round(_metadata, round % 2);

	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++)
		expect_true_counts(_metadata, cpu);

	TH_LOG("%u kills, %u hotplugs, %u reloads", kills, hotplugs, reloads);
	for (int i = 0; i < NR_CLIENTS; i++) {
		TH_LOG("%s: %lu of %lu acts succeeded", clients[i].name, tallies[i].successes,
		       tallies[i].acts);
		EXPECT_LT(0, tallies[i].successes);
	}
}

TEST_HARNESS_MAIN
