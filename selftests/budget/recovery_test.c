// SPDX-License-Identifier: GPL-2.0-only
/* Changes and faults in mid-throttle, and life at the least budget. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/klog.h>
#include <sys/syscall.h>
#include <syslog.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

#define FIRMWARE_PATH	"/sys/module/firmware_class/parameters/path"
#define SHELL_IS_READY	"/tmp/shell-is-ready"
#define RCU_TIMEOUT	"/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout"
#define TOTAL_BYTES	"mon_data/mon_L3_00/mbm_total_bytes"

#define KLOG_READ_ALL	3
#define KLOG_CLEAR	5

/* Hogs on CPUs 1 and 2, which share a tight budget. */
FIXTURE(throttled) {
	struct program *hogs[2];
	double bytes[2];
};

FIXTURE_SETUP(throttled)
{
	supervise_from(0);
	hogs_spawn(self->hogs, 2, run_dram_hog, 1);
	add_group("g", "1-2", TIGHT_BUDGET);
	count_throttle_interrupts();
	ASSERT_TRUE(is_throttled(self->hogs[1]));
}

FIXTURE_TEARDOWN_PARENT(throttled)
{
	cpu_set_online(2, true);
	put(FIRMWARE_PATH, "\n");
	remove_budgets();
	put("info/period_cycles", "2000");
}

static bool bytes_have_not_gone_down(double *last)
{
	double now[2] = { get_number(TOTAL_BYTES), get_number("g/" TOTAL_BYTES) };
	bool kept = now[0] >= last[0] && now[1] >= last[1];

	memcpy(last, now, sizeof(now));
	return kept;
}

TEST_F(throttled, budgets_change_cpus_move_and_groups_go)
{
	static const struct {
		const char *file, *text;
		bool held[2];
	} steps[] = {
		{ "g/schemata", "MB:0=1000", { false, false } },
		{ "g/schemata", TIGHT_BUDGET, { true, true } },
		{ "g/cpus_list", "2", { false, true } },
		{ "g/cpus", "2", { true, false } },
		{ "g/cpus_list", "3", { false, false } },
		{ "g/cpus_list", "1-2", { true, true } },
		{ "g/schemata", "MB:0=max", { false, false } },
		{ "g/schemata", TIGHT_BUDGET, { true, true } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		put(steps[i].file, "%s", steps[i].text);
		sleep_ms(10);
		for (int hog = 0; hog < 2; hog++) {
			const struct program *which = self->hogs[hog];

			EXPECT_TRUE(steps[i].held[hog] ? is_throttled(which) : runs_freely(which))
				TH_LOG("step %zu, hog %d", i, hog);
		}
		EXPECT_TRUE(bytes_have_not_gone_down(self->bytes));
	}

	put("delete_group", "g");
	EXPECT_TRUE(runs_freely(self->hogs[0]));
	EXPECT_STREQ(get(TOTAL_BYTES), "Unavailable");
	add_group("g", "", NULL);
	EXPECT_STREQ(get("g/" TOTAL_BYTES), "0");
	put("g/cpus_list", "3");
	EXPECT_GE(get_number(TOTAL_BYTES), self->bytes[0]);
}

TEST_F(throttled, cpu_goes_offline_and_comes_back_to_its_budget)
{
	cpu_set_t cpu2;

	/* Hogs that come to share a CPU would get a longer burst than is_throttled() looks for. */
	fix_short_burst("g");
	EXPECT_TRUE(bytes_have_not_gone_down(self->bytes));
	ASSERT_EQ(cpu_set_online(2, false), 0);
	EXPECT_STREQ(get("g/cpus_list"), "1-2");
	EXPECT_TRUE(is_throttled(self->hogs[0]));
	EXPECT_TRUE(bytes_have_not_gone_down(self->bytes));

	ASSERT_EQ(cpu_set_online(2, true), 0);
	CPU_ZERO(&cpu2);
	CPU_SET(2, &cpu2);
	ASSERT_EQ(sched_setaffinity(self->hogs[1]->pid, sizeof(cpu2), &cpu2), 0);
	EXPECT_TRUE(is_throttled(self->hogs[1]));
	EXPECT_TRUE(bytes_have_not_gone_down(self->bytes));
	EXPECT_EQ(throttle_interrupts(0) + throttle_interrupts(3), 0);

	put("g/schemata", "MB:0=max");
	EXPECT_TRUE(runs_freely(self->hogs[1]));
}

TEST_F(throttled, module_unloads)
{
	if (chip_has_way_masks())
		put("g/schemata", "L3:0=1");
	/* This would never let the hogs go by itself. */
	ASSERT_EQ(system("apmu load ./hold.apmu cpus=6 --throttle 1-2 --detach >/dev/null"), 0);
	EXPECT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	EXPECT_TRUE(runs_freely(self->hogs[0]));
	EXPECT_TRUE(runs_freely(self->hogs[1]));

	ASSERT_EQ(system("modprobe apmu"), 0);
	EXPECT_STREQ(get("cpus_list"), up_to_last_cpu("0"));
	add_group("g", "1", TIGHT_BUDGET);
	EXPECT_TRUE(is_throttled(self->hogs[0]));
}

static int install_regulator(const char *file, const char *firmware_path)
{
	char command[128];

	snprintf(command, sizeof(command),
		 "for rev in '' -c; do install -D %s %s/apmu/regulator$rev.apmu; done", file,
		 firmware_path);
	return system(command);
}

TEST_F(throttled, dead_regulator_releases_every_cpu_and_says_so)
{
	ASSERT_EQ(install_regulator("mortal.apmu", "/tmp/mortal"), 0);

	/* It traps at the even period, and runs away at the odd one. */
	for (int period = 3000; period <= 3001; period++) {
		uint64_t death;
		int watch;

		put("g/schemata", "MB:0=max");
		put(FIRMWARE_PATH, "/tmp/mortal");
		put("g/schemata", TIGHT_BUDGET);
		put(FIRMWARE_PATH, "\n");
		ASSERT_TRUE(is_throttled(self->hogs[0]));

		watch = watch_enforcement();
		death = workload_now_ns();
		put("info/period_cycles", "%d", period);
		sleep_until(death + 10 * MS);
		EXPECT_TRUE(runs_freely(self->hogs[0]));
		EXPECT_TRUE(runs_freely(self->hogs[1]));
		/* The overrun may be seen before its cause. */
		do {
			ASSERT_TRUE(enforcement_changed(watch, 1000));
			watch = watch_enforcement();
		} while (strstr(get("info/enforcement"), "exceeds"));
		if (timed_or_skip(_metadata))
			EXPECT_LE(workload_now_ns() - death, 100 * MS);
		TH_LOG("after %llu ms, %s", (workload_now_ns() - death) / MS,
		       get("info/enforcement"));
		EXPECT_EQ(strncmp(get("info/enforcement"), "not enforced: ", 14), 0);
		EXPECT_TRUE(bytes_have_not_gone_down(self->bytes));

		put("g/schemata", TIGHT_BUDGET);
		EXPECT_STREQ(get("info/enforcement"), "enforced");
		EXPECT_TRUE(is_throttled(self->hogs[0]));
	}
}

TEST_F(throttled, regulator_of_another_release_is_refused)
{
	ASSERT_EQ(install_regulator("hold.apmu", "/tmp/other"), 0);
	put("g/schemata", "MB:0=max");
	put(FIRMWARE_PATH, "/tmp/other");

	EXPECT_EQ(try_put("g/schemata", TIGHT_BUDGET), ELIBBAD);
	EXPECT_NE(strstr(get("info/last_cmd_status"), "from another release"), NULL);
	EXPECT_STREQ(get("info/enforcement"), "idle");
	EXPECT_TRUE(runs_freely(self->hogs[0]));
}

FIXTURE(starved) {
	struct program *hogs[NR_TEST_CPUS];
	char burst[16];
};

FIXTURE_SETUP(starved)
{
	snprintf(self->burst, sizeof(self->burst), "%s", get("burst_us"));
	hogs_spawn(self->hogs, NR_TEST_CPUS, run_dram_writer, 0);
}

FIXTURE_TEARDOWN_PARENT(starved)
{
	remove_budgets();
	put("burst_us", "%s", self->burst);
	put(RCU_TIMEOUT, "21");
}

/* The kernel's log from its first warning, or anything graver, on. */
static const char *kernel_complaints(void)
{
	static char log[4096];
	int length = klogctl(KLOG_READ_ALL, log, sizeof(log) - 1);
	const char *line = log;

	if (length < 0)
		err(1, "the kernel's log");
	log[length] = '\0';
	while (*line && atoi(line + 1) > LOG_WARNING)
		line = strchr(line, '\n') + 1;
	return line;
}

/* The worst case: all CPUs share one least budget, and have the least burst. */
TEST_F_TIMEOUT(starved, log_stays_clean_and_a_shell_lifts_the_budget, 300)
{
	double act = at_least_floor(".", "ACT", 0), mb = at_least_floor(".", "MB", 0);
	FILE *shell = popen("sh", "w");
	uint64_t asked, before[NR_TEST_CPUS];
	int watch;

	/* The shell is the subject. Each system call of this process would take a turn too. */
	add_group("test", "", NULL);
	join_group("test", getpid());
	/* This brings its code in. It must be over before there is a budget for it to lift. */
	fputs("echo 'ACT:0=max\nMB:0=max' > " RESCTRL "schemata; : > " SHELL_IS_READY "\n", shell);
	fflush(shell);
	while (unlink(SHELL_IS_READY))
		sleep_ms(20);

	/* The shortest that RCU accepts. */
	put(RCU_TIMEOUT, "3");
	put("burst_us", "%.0f", get_number("info/min_burst_us"));
	sleep_ms(20);
	klogctl(KLOG_CLEAR, NULL, 0);
	if (chip_fits_act_on_all_cpus())
		put("schemata", "ACT:0=%g\nMB:0=%g", act, mb);
	else
		put("schemata", "MB:0=%g", mb);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		before[cpu] = hogs_accesses(&self->hogs[cpu], 1);
	sleep_ms(3100);
	/* The hogs take turns, one in 200 ms, and a batch of accesses can take several. */
	for (int cpu = 0, turns = 0; cpu < NR_TEST_CPUS; cpu++) {
		while (hogs_accesses(&self->hogs[cpu], 1) == before[cpu] && turns++ < 50)
			sleep_ms(200);
		EXPECT_GT(hogs_accesses(&self->hogs[cpu], 1), before[cpu]);
	}

	watch = watch_enforcement();
	asked = workload_now_ns();
	fputs("echo 'ACT:0=max\nMB:0=max' > " RESCTRL "schemata\n", shell);
	fflush(shell);
	/* The shell's own system calls can be too much for this budget, which is a change too. */
	do {
		ASSERT_TRUE(enforcement_changed(watch, 200000));
		watch = watch_enforcement();
	} while (strcmp(get("info/enforcement"), "idle"));
	TH_LOG("lifted in %llu ms", (workload_now_ns() - asked) / MS);

	EXPECT_EQ(pclose(shell), 0);
	EXPECT_STREQ(kernel_complaints(), "");
	EXPECT_GT(get_number("throttle_time_us"), NR_TEST_CPUS * (timing_is_checked() ? 2e6 : 0));
}

TEST_HARNESS_MAIN
