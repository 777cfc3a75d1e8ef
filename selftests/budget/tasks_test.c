// SPDX-License-Identifier: GPL-2.0-only
/* Budgets and way masks follow tasks, and spare the tasks beside them. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "support/budget.h"

#define WINDOW_MS	400
#define NOBODY		65534
#define SETUID_COPY	"/tmp/setuid-hog"
#define MANY_GROUPS	16
#define THREADS_IN_EACH	63

FIXTURE(tasks) {
	struct meter meter;
};

FIXTURE_SETUP(tasks)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(tasks)
{
	remove_budgets();
	unlink(SETUID_COPY);
}

/* 2% and a burst, in percent. */
static double margin(const char *group, double ns)
{
	char path[32];

	snprintf(path, sizeof(path), "%s/burst_us", group);
	return timing_is_checked() ? 2 + 100 * 1000 * get_number(path) / ns : 50;
}

/* Whether @lines in @ns are @group's budget of @mb. */
static bool is_budget(const char *group, double mb, double lines, double ns)
{
	return is_near(group, lines, resource_rate(&mb_resource, mb) * ns, margin(group, ns));
}

/* Tasks that share a CPU sleep. Where only a tick can wake them, they leave some budget unused. */
static bool is_shared_budget(const char *group, double mb, double lines, double ns)
{
	double budget = resource_rate(&mb_resource, mb) * ns;
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	if (resolution.tv_nsec < (long)MS)
		return is_budget(group, mb, lines, ns);

	return is_below(group, lines, budget * (1 + margin(group, ns) / 100)) &&
	       is_below("four fifths", 0.8 * budget, lines);
}

static bool cpus_use_budget(struct meter *meter, const char *group, double mb)
{
	struct reading reading;

	meter_open(meter, mb_resource.ids, mb_resource.nr_ids, 1, 3);
	sleep_ms(WINDOW_MS);
	reading = meter_read(meter);
	meter_close(meter);
	return is_budget(group, mb, resource_used(&mb_resource, reading), reading.ns);
}

static void *wander(void *program)
{
	struct workload load;

	workload_init(&load, WORKLOAD_MMR, 0);
	for (int turn = 0;; turn++) {
		workload_pin(1 + turn % 3);
		workload_step(&load, 1024);
		program_advance(program);
	}
	return NULL;
}

static void run_wandering_threads(struct program *program)
{
	pthread_t thread;

	pthread_create(&thread, NULL, wander, program);
	wander(program);
}

TEST_F(tasks, budget_follows_threads_across_cpus)
{
	add_group("g", "", NULL);
	fix_short_burst("g");
	program_start(run_wandering_threads, 1, "g");
	put("g/schemata", "MB:0=15");
	sleep_ms(200);
	EXPECT_TRUE(cpus_use_budget(&self->meter, "g", 15));
}

/* The program's child becomes this file as another user's, which main() makes a hog. */
static void run_setuid_child(struct program *program)
{
	int ready[2];
	char byte;

	if (pipe(ready))
		return;
	if (!fork()) {
		dup2(ready[1], STDOUT_FILENO);
		execl(SETUID_COPY, "hog", NULL);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) == 1) {
		program_advance(program);
		pause();
	}
}

static int be_setuid_hog(void)
{
	struct workload load;
	pid_t parent = getppid();

	if (geteuid() != NOBODY || workload_init(&load, WORKLOAD_MMR, 0) ||
	    write(STDOUT_FILENO, "", 1) < 0)
		return 1;
	while (getppid() == parent)
		workload_step(&load, 1024);
	return 0;
}

TEST_F(tasks, budget_follows_fork_and_the_exec_of_a_setuid_program)
{
	ASSERT_EQ(system("install -o nobody -m 4755 tasks_test " SETUID_COPY), 0);
	add_group("g", "", NULL);
	fix_short_burst("g");
	program_start(run_setuid_child, 2, "g");
	put("g/schemata", "MB:0=15");
	sleep_ms(50);
	EXPECT_TRUE(cpus_use_budget(&self->meter, "g", 15));
}

static double group_lines(const char *group)
{
	char path[80];

	snprintf(path, sizeof(path), "%s/mon_data/mon_L3_00/mbm_total_bytes", group);
	return get_number(path) / WORKLOAD_LINE_BYTES;
}

TEST_F(tasks, two_groups_on_one_cpu_each_get_their_own_budget)
{
	static const char *const groups[] = { "a", "b" };
	static const double budgets[] = { 4, 8 };
	double scale = pe_info().clock_hz / 50e6, charged[2] = {}, ns[2] = {};
	struct reading reading;

	for (int i = 0; i < 2; i++) {
		char schemata[32];
		pid_t pid = program_start(run_dram_hog, 1, NULL)->pid;

		snprintf(schemata, sizeof(schemata), "MB:0=%g", budgets[i] * scale);
		add_group(groups[i], "", schemata);
		fix_short_burst(groups[i]);
		join_group(groups[i], pid);
	}
	sleep_ms(50);

	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 1);
	for (int sign = -1; sign <= 1; sign += 2) {
		reading = meter_read(&self->meter);
		for (int i = 0; i < 2; i++) {
			charged[i] += sign * group_lines(groups[i]);
			ns[i] += sign * (double)workload_now_ns();
		}
		sleep_ms(sign < 0 ? WINDOW_MS : 0);
	}

	EXPECT_TRUE(is_shared_budget("a", (budgets[0] + budgets[1]) * scale,
				     resource_used(&mb_resource, reading), reading.ns));
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(is_shared_budget(groups[i], budgets[i] * scale, charged[i], ns[i]));
}

TEST_F(tasks, task_beside_a_limited_one_is_never_held_and_gains_its_time)
{
	struct program *hog = program_start(run_dram_hog, 1, NULL);
	struct program *bystander = program_start(run_hog, 1, NULL);
	double held = get_number("throttle_count"), before, beside_budget;

	before = program_rate(bystander, 200);
	add_group("g", "", "MB:0=4");
	join_group("g", hog->pid);
	sleep_ms(20);
	beside_budget = program_rate(bystander, 200);

	EXPECT_GT(get_number("g/throttle_count"), 0);
	EXPECT_EQ(get_number("throttle_count"), held);
	EXPECT_BELOW(before, beside_budget);
}

TEST_F(tasks, way_mask_follows_a_task_and_leaves_its_cpu_to_others)
{
	static const int reads[] = { APMU_EVENT_MEM_READ };
	double misses[2];

	if (!chip_has_way_masks())
		SKIP(return, "this chip has no way masks");

	/* Each hog's 128 KiB are two ways, and are not in the LLC when it starts. */
	add_group("g", "", "L3:0=1");
	meter_open(&self->meter, reads, 1, 1, 3);
	for (int i = 0; i < 2; i++) {
		struct program *hog = program_start(run_hog, 1, i ? NULL : "g");

		kill(hog->pid, SIGSTOP);
		program_kill(program_start(run_dram_hog, 3, NULL));
		program_move(hog, 2);
		kill(hog->pid, SIGCONT);
		sleep_ms(40);
		meter_read(&self->meter);
		sleep_ms(20);
		misses[i] = meter_read(&self->meter).counts[0];
		program_kill(hog);
	}

	EXPECT_BELOW(10 * misses[1], misses[0]);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void run_hog_among_sleepers(struct program *program)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 1; i < THREADS_IN_EACH; i++)
		if (pthread_create(&thread, &small, sleep_for_ever, NULL))
			return;
	/* So that setting up the next one is quick. */
	program_advance(program);
	raise(SIGSTOP);
	run_dram_hog(program);
}

TEST_F_TIMEOUT(tasks, sixteen_groups_hold_a_thousand_tasks, 300)
{
	double lines[MANY_GROUPS], ns[MANY_GROUPS], total = 0, budgets = 0;
	double scale = pe_info().clock_hz / 250e6;
	struct program *programs[MANY_GROUPS];
	struct reading reading;
	char name[32];

	for (int i = 0; i < MANY_GROUPS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		add_group(name, "", NULL);
		programs[i] = program_start(run_hog_among_sleepers, 1 + i % 3, name);
	}
	for (int i = 0; i < MANY_GROUPS; i++) {
		kill(programs[i]->pid, SIGCONT);
		while (program_progress(programs[i]) < 2)
			sleep_ms(4);
		snprintf(name, sizeof(name), "%d/schemata", i);
		put(name, "MB:0=%g", (4 + i / 4.0) * scale);
		/* Three CPUs cannot wake sixteen tasks at every default burst. */
		snprintf(name, sizeof(name), "%d/burst_us", i);
		put(name, "%.0f", 20000 / scale);
		budgets += (4 + i / 4.0) * scale;
	}
	sleep_ms(50);

	meter_open(&self->meter, mb_resource.ids, mb_resource.nr_ids, 1, 3);
	for (int i = 0; i < MANY_GROUPS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		lines[i] = group_lines(name);
		ns[i] = workload_now_ns();
	}
	sleep_ms(2 * WINDOW_MS);
	for (int i = 0; i < MANY_GROUPS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		lines[i] = group_lines(name) - lines[i];
		ns[i] = workload_now_ns() - ns[i];
	}
	reading = meter_read(&self->meter);

	for (int i = 0; i < MANY_GROUPS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		EXPECT_TRUE(is_shared_budget(name, (4 + i / 4.0) * scale, lines[i], ns[i]));
		snprintf(name, sizeof(name), "%d/tasks", i);
		total++;
		for (const char *text = get(name); *text; text++)
			total += *text == '\n';
	}
	EXPECT_EQ(total, MANY_GROUPS * THREADS_IN_EACH);
	EXPECT_TRUE(is_shared_budget("0", budgets, resource_used(&mb_resource, reading),
				     reading.ns));
}

int main(int argc, char **argv)
{
	return strcmp(argv[0], "hog") ? test_harness_run(argc, argv) : be_setuid_hog();
}
