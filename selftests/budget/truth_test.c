// SPDX-License-Identifier: GPL-2.0-only
/* What cannot be held is refused, or else reported. */
#include <err.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "events.h"
#include "kselftest_harness.h"
#include "support/trial.h"
#include "timed.h"

/* The times are for 250 MHz, and as many cycles at any other clock. */
#define SLOWER		(250000000 / (int)pe_info().clock_hz)
#define WINDOW_MS	(200 * SLOWER)
#define NOTICE_MS	(100 * SLOWER)
/* A debt is reported at the latest when it has passed the burst by this much. */
#define ALLOWANCE_MS	(20 * SLOWER)
#define PATIENCE_MS	(5000 * SLOWER)
#define NR_PHASES	16
#define OVERRUN		"not enforced: group 'g' exceeds its ACT budget"

FIXTURE(truth) {
	struct meter meter;
	struct perf_evsel *clock;
	double floor, rate, burst_ms;
	/* What CPU 1 has used beyond the least budget, in milliseconds of it. */
	double excess_ms;
};

FIXTURE_SETUP(truth)
{
	supervise_from(0);
	meter_open(&self->meter, ACT->ids, ACT->nr_ids, 1, 1);
	self->clock = event_open(event_attr("software", PERF_COUNT_SW_CPU_CLOCK), -1, 1);
	add_group("g", "1", NULL);
	self->burst_ms = fix_short_burst("g") / MS;
	self->floor = get_number("info/ACT/min_bandwidth");
	self->rate = resource_rate(ACT, self->floor);
}

FIXTURE_TEARDOWN_PARENT(truth)
{
	remove_budgets();
}

/* No budget can stop the interrupts that an outsider sends to the group's CPU. */
static void send_interrupts(FIXTURE_DATA(truth) * self)
{
	struct reading reading;

	/* These run more code there than the L1I holds, which a read of the event does not. */
	for (int i = 0; i < 2; i++) {
		perf_evsel__disable(self->clock);
		perf_evsel__enable(self->clock);
	}
	reading = meter_read(&self->meter);
	self->excess_ms += (resource_used(ACT, reading) / self->rate - reading.ns) / MS;
}

/* Spends the saved burst, and @ms of the budget more. @meanwhile may be NULL. */
static void run_into_debt(FIXTURE_DATA(truth) * self, double ms, void (*meanwhile)(void))
{
	uint64_t start = workload_now_ns();

	meter_read(&self->meter);
	for (self->excess_ms = 0; self->excess_ms < self->burst_ms + ms;) {
		if (workload_now_ns() - start > PATIENCE_MS * MS)
			errx(1, "interrupts do not outrun the least budget");
		send_interrupts(self);
		if (meanwhile)
			meanwhile();
	}
}

/* News comes from a worker, so the first can be of a change that has been read already. */
static bool becomes_enforced(void)
{
	uint64_t end = workload_now_ns() + (uint64_t)PATIENCE_MS * MS;
	bool is_enforced, has_news;

	do {
		int watch = watch_enforcement();

		is_enforced = !strcmp(get("info/enforcement"), "enforced");
		has_news = !is_enforced && enforcement_changed(watch, PATIENCE_MS);
		close(watch);
	} while (has_news && workload_now_ns() < end);

	return is_enforced;
}

/* Of ACT's events, in their order. */
static struct reading shown_traffic(void)
{
	const char *text = get("g/system_traffic");
	struct reading reading = {};
	double llc_writes;

	if (sscanf(text, "llc_reads %lf\nllc_writes %lf\nmem_reads %lf\nmem_writes %lf",
		   &reading.counts[0], &llc_writes, &reading.counts[1], &reading.counts[2]) != 4)
		errx(1, "system_traffic holds '%s'", text);
	return reading;
}

TEST_F(truth, floor_covers_an_idle_cpu_and_less_is_refused)
{
	struct reading idle;
	char text[32];

	snprintf(text, sizeof(text), "ACT:0=%.2f", self->floor - 0.01);
	EXPECT_NE(try_put("g/schemata", text), 0);
	snprintf(text, sizeof(text), "%g", self->floor);
	EXPECT_NE(strstr(get("info/last_cmd_status"), text), NULL);
	EXPECT_STREQ(get("info/enforcement"), "idle");

	put("g/schemata", "ACT:0=%g", self->floor);
	meter_read(&self->meter);
	sleep_ms(WINDOW_MS);
	idle = meter_read(&self->meter);
	TH_LOG("the floor is %g", self->floor);
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(resource_used(ACT, idle), self->rate * idle.ns);
}

TEST_F(truth, overrun_is_named_within_100_ms_and_until_it_ends)
{
	int watch;

	if (!timed_or_skip(_metadata))
		return;

	put("g/schemata", "ACT:0=%g", self->floor);
	watch = watch_enforcement();
	run_into_debt(self, self->burst_ms + ALLOWANCE_MS, NULL);
	ASSERT_TRUE(enforcement_changed(watch, NOTICE_MS));

	EXPECT_STREQ(get("info/enforcement"), OVERRUN ", mostly by system traffic");
	EXPECT_TRUE(becomes_enforced());
	EXPECT_EQ(get_number("g/overrun_count"), 1);
}

/* With pauses that are long enough for the interrupts to outrun the budget. */
static void write_other_budget(void)
{
	static uint64_t last;
	static int writes;

	if (workload_now_ns() - last < NOTICE_MS / 4 * MS)
		return;
	put("other/schemata", "MB:0=%d", 40 + writes++ % 2);
	last = workload_now_ns();
}

TEST_F(truth, writes_to_another_budget_hide_no_overrun)
{
	if (!timed_or_skip(_metadata))
		return;

	add_group("other", "2", "MB:0=40");
	put("g/schemata", "ACT:0=%g", self->floor);
	run_into_debt(self, self->burst_ms + ALLOWANCE_MS, write_other_budget);
	for (uint64_t end = workload_now_ns() + NOTICE_MS * MS; workload_now_ns() < end;) {
		send_interrupts(self);
		write_other_budget();
	}
	put("other/schemata", "MB:0=50");

	TH_LOG("%.0f ms in debt: %s", self->excess_ms, get("info/enforcement"));
	EXPECT_EQ(strncmp(get("info/enforcement"), OVERRUN, strlen(OVERRUN)), 0);
	EXPECT_GE(get_number("g/overrun_count"), 1);
}

TEST_F_TIMEOUT(truth, each_short_overrun_is_counted, 300)
{
	if (!timed_or_skip(_metadata))
		return;

	put("g/schemata", "ACT:0=%g", self->floor);
	for (int phase = 0; phase < NR_PHASES; phase++) {
		double count;

		/* Each starts at another point of any period up to the time of notice. */
		sleep_until((workload_now_ns() / (NOTICE_MS * MS) + 1) * NOTICE_MS * MS +
			    phase * NOTICE_MS * MS / NR_PHASES);
		/* At the floor a chore is an overrun too, and this one would only prolong it. */
		ASSERT_TRUE(becomes_enforced());
		count = -get_number("g/overrun_count");
		run_into_debt(self, 0.17 * WINDOW_MS, NULL);
		sleep_ms(NOTICE_MS);
		count += get_number("g/overrun_count");
		EXPECT_EQ((int)count, 1)
			TH_LOG("in phase %d", phase);
	}
	EXPECT_TRUE(becomes_enforced());
}

TEST_F(truth, system_traffic_is_an_idle_cpus_and_not_a_hogs)
{
	double shown, caused;

	put("g/schemata", "ACT:0=100");
	shown = resource_used(ACT, shown_traffic());
	meter_read(&self->meter);
	for (int i = 0; i < 1000; i++)
		event_count(self->clock);
	sleep_ms(NOTICE_MS);
	caused = resource_used(ACT, meter_read(&self->meter));
	EXPECT_NEAR(resource_used(ACT, shown_traffic()) - shown, caused, 10);

	program_start(run_hog, 1, NULL);
	sleep_ms(NOTICE_MS);
	shown = resource_used(ACT, shown_traffic());
	meter_read(&self->meter);
	sleep_ms(NOTICE_MS);
	caused = resource_used(ACT, meter_read(&self->meter));
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(resource_used(ACT, shown_traffic()) - shown, caused / 10);
}

FIXTURE(machine) {
};

FIXTURE_SETUP(machine)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(machine)
{
	remove_budgets();
}

/* Much of what starting a program costs is done later, by the kernel's threads and idle CPUs. */
TEST_F_TIMEOUT(machine, starting_programs_is_charged_or_shown, 120)
{
	struct trial trial = { run_spawns, ACT, 25, .by_task = true, .ms = 1000 };
	struct outcome outcome;
	double shown;

	if (!chip_fits_act_on_all_cpus())
		SKIP(return, "this chip has too few counters");

	outcome = trial_run(&trial);
	shown = 100 * resource_used(ACT, shown_traffic()) / outcome.rate / outcome.ns;
	TH_LOG("its CPUs cause %+.1f%%; system traffic is %.1f%% of the budget", outcome.mean,
	       shown);
	if (timed_or_skip(_metadata)) {
		EXPECT_BELOW(outcome.mean, 5 + shown);
		EXPECT_BELOW(-5, outcome.mean);
	}
}

/* At 50 MHz, Linux 6.1 takes half a minute to load the module again, even alone. */
TEST_F_TIMEOUT(machine, floor_is_the_same_when_loaded_beside_hogs, 600)
{
	double act = get_number("info/ACT/min_bandwidth"), mb = get_number("info/MB/min_bandwidth");
	struct program *hogs[3];

	ASSERT_EQ(syscall(SYS_delete_module, "apmu", O_NONBLOCK), 0);
	hogs_spawn(hogs, 3, run_dram_writer, 1);
	ASSERT_EQ(system("modprobe apmu"), 0);
	hogs_pause(hogs, 3);
	EXPECT_NEAR(get_number("info/ACT/min_bandwidth"), act, 0);
	EXPECT_NEAR(get_number("info/MB/min_bandwidth"), mb, 0);
}

TEST_HARNESS_MAIN
