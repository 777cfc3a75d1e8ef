// SPDX-License-Identifier: GPL-2.0-only
/* Where tasks wait, and for whom. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "support/budget.h"
#include "timed.h"

/* Offsets in the entries of tracepoints. */
#define ENTRY_FLAGS		2
#define   IN_HARDIRQ		0x08
#define ENTRY_IP		8

FIXTURE(throttle) {
	struct program *hogs[3];
};

FIXTURE_SETUP(throttle)
{
	supervise_from(0);
}

FIXTURE_TEARDOWN_PARENT(throttle)
{
	remove_budgets();
}

/* A pipe's pages are allocated, queued and freed under spinlocks, and copied outside them. */
static void run_pipes(struct program *program)
{
	static char data[2048];
	int fds[2];

	if (pipe(fds))
		return;
	while (write(fds[1], data, sizeof(data)) > 0 && read(fds[0], data, sizeof(data)) > 0)
		program_advance(program);
}

static bool began_in_kernel(const uint8_t *entry)
{
	return trace_field(entry, ENTRY_IP) >> 63;
}

struct places {
	int in_user, in_kernel, in_interrupt;
};

static struct places find_waits(void (*run)(struct program *program), const char *schemata)
{
	struct program *program = program_start(run, 1, NULL);
	struct trace stalls;
	struct places places = {};
	const uint8_t *entry;
	uint64_t ns;

	add_group("g", "1", NULL);
	trace_start(&stalls, "apmu/apmu_throttle_begin", NULL, 1);
	put("g/schemata", "%s", schemata);
	sleep_ms(200);
	put("delete_group", "g");
	program_kill(program);

	while ((entry = trace_next(&stalls, &ns))) {
		bool in_kernel = began_in_kernel(entry);

		places.in_kernel += in_kernel;
		places.in_user += !in_kernel;
		places.in_interrupt += !!(entry[ENTRY_FLAGS] & IN_HARDIRQ);
	}
	return places;
}

TEST_F(throttle, short_calls_end_before_the_task_waits)
{
	struct places places = find_waits(run_pipes, "ACT:0=25");

	TH_LOG("%d waits on return, %d in the kernel", places.in_user, places.in_kernel);
	EXPECT_EQ(places.in_interrupt, 0);
	SKIP_ON_A_SLOW_KERNEL(return);
	EXPECT_GT(places.in_user, places.in_kernel);
}

/* Reading /dev/zero exceeds this even on the debug kernel. */
#define LONG_CALL_BUDGET	"MB:0=10"

TEST_F(throttle, long_call_waits_inside_but_never_in_an_interrupt)
{
	struct places places = find_waits(run_dd, LONG_CALL_BUDGET);

	EXPECT_GT(places.in_kernel, 0);
	EXPECT_EQ(places.in_interrupt, 0);
}

#define VISITS		40
#define VISIT_GAP_MS	5

/* A task that comes back to its wait is in the kernel, but has no work there to be held from. */
TEST_F(throttle, a_wait_that_is_preempted_is_not_held_on_top)
{
	int waits = 0, held_on_top = 0;
	struct trace begins, ends;
	uint64_t ns, end_ns = 0;
	const uint8_t *entry;
	char of_hog[32];

	hogs_spawn(self->hogs, 3, run_hog, 1);
	add_group("g", "1-3", NULL);
	add_group("visitor", "", NULL);
	join_group("visitor", getpid());
	snprintf(of_hog, sizeof(of_hog), "common_pid == %d", self->hogs[0]->pid);
	trace_start(&begins, "apmu/apmu_throttle_begin", NULL, 1);
	trace_start(&ends, "apmu/apmu_throttle_end", of_hog, 1);
	put("g/schemata", "ACT:0=%g", at_least_floor("g", "ACT", 25));
	sleep_ms(100);
	supervise_from(1);
	for (int visit = 0; visit < VISITS; visit++)
		sleep_ms(VISIT_GAP_MS);
	trace_stop(&begins);
	trace_stop(&ends);

	while ((entry = trace_next(&begins, &ns))) {
		if (began_in_kernel(entry)) {
			held_on_top += ns < end_ns;
			continue;
		}
		waits++;
		if (!trace_next(&ends, &end_ns))
			end_ns = UINT64_MAX;
	}
	EXPECT_GT(waits, 0);
	/* A hold that was due already can come just after a wait has begun. */
	EXPECT_LT(held_on_top, VISITS / 8);
}

static int count_entries(struct trace *trace)
{
	int count = 0;
	uint64_t ns;

	trace_stop(trace);
	while (trace_next(trace, &ns))
		count++;
	return count;
}

/* A grace period brings RCU's real-time thread to each CPU that is not idle. */
TEST_F(throttle, a_kernel_threads_visit_gives_a_held_task_no_turn)
{
	struct trace visits, turns;
	char to_dd[64];

	if (!kernel_is_preempt_rt())
		SKIP(return, "this kernel has no real-time thread for RCU");

	add_group("g", "", "MB:0=5");
	snprintf(to_dd, sizeof(to_dd), "prev_comm ~ \"rcuc*\" && next_pid == %d",
		 program_start(run_dd, 1, "g")->pid);
	put("g/burst_us", "50000");
	trace_start(&visits, "sched/sched_switch", "prev_comm ~ \"rcuc*\"", 1);
	trace_start(&turns, "sched/sched_switch", to_dd, 1);
	for (int visit = 0; visit < VISITS; visit++) {
		/* RCU frees its inode. */
		close(memfd_create("freed", 0));
		sleep_ms(4 * VISIT_GAP_MS);
	}

	EXPECT_BELOW(count_entries(&turns), count_entries(&visits) / 2);
}

#define RT_RUNTIME	"/proc/sys/kernel/sched_rt_runtime_us"
/* No multiple of a tick. The jobs span seconds, as the hold thread's policy changes in each. */
#define PERIOD_NS	(9 * MS)
#define JOBS		350

/* Admission control would refuse a task that is pinned. */
static bool take_deadline_policy(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags, nice_and_priority, runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_DEADLINE, 0, 0, PERIOD_NS / 2, PERIOD_NS, PERIOD_NS };
	double runtime = get_number(RT_RUNTIME);
	int failed;

	put(RT_RUNTIME, "-1");
	failed = syscall(SYS_sched_setattr, 0, &attr, 0);
	put(RT_RUNTIME, "%.0f", runtime);
	return !failed;
}

#define VISIT_EVERY_MS	50
#define PID_STRIDE	64

/* Only a thread whose id would share a hash table's slot with the test's own stays. */
static void *visit_if_alike(void *found)
{
	if ((gettid() - getpid()) % PID_STRIDE)
		return NULL;

	*(bool *)found = true;
	workload_pin(1);
	for (;;)
		sleep_ms(VISIT_EVERY_MS);
	return NULL;
}

/* Such a task does not wake: the scheduler ceases to throttle it, perhaps from another CPU. */
TEST_F(throttle, hold_gives_way_to_a_deadline_task_at_each_period)
{
	double earliest = INFINITY, latest = 0;
	static bool has_visitor;
	pthread_t thread;

	SKIP_ON_A_SLOW_KERNEL(return);
	while (!has_visitor) {
		ASSERT_EQ(pthread_create(&thread, NULL, visit_if_alike, &has_visitor), 0);
		pthread_detach(thread);
		sleep_ms(2);
	}
	add_group("g", "", "MB:0=10");
	/* Then each hold is longer than a period. */
	put("g/burst_us", "20000");
	program_start(run_dd, 1, "g");
	supervise_from(1);
	ASSERT_TRUE(take_deadline_policy());
	/* The first period may be over already. */
	sched_yield();
	for (int job = 0; job < JOBS; job++) {
		double first_period;

		sched_yield();
		first_period = workload_now_ns() - job * PERIOD_NS;
		earliest = fmin(earliest, first_period);
		latest = fmax(latest, first_period);
	}

	EXPECT_GT(get_number("g/throttle_count"), 0);
	/* Half a tick. */
	EXPECT_BELOW((latest - earliest) / MS, 2);
}

#define ACCESSES_UNDER_LOCK	8192

struct section {
	pthread_mutex_t lock;
	struct workload load;
	sem_t entered;
};

static void *hold_lock(void *data)
{
	struct section *section = data;

	workload_pin(1);
	setpriority(PRIO_PROCESS, gettid(), 1);
	pthread_mutex_lock(&section->lock);
	sem_post(&section->entered);
	workload_step(&section->load, ACCESSES_UNDER_LOCK);
	pthread_mutex_unlock(&section->lock);
	return NULL;
}

/* How long the caller waits for a lock that a thread at nice 1 holds on CPU 1. */
static double wait_ms(struct section *section, int protocol)
{
	pthread_mutexattr_t attributes;
	pthread_t holder;
	uint64_t ns;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, protocol);
	pthread_mutex_init(&section->lock, &attributes);
	pthread_create(&holder, NULL, hold_lock, section);
	sem_wait(&section->entered);

	ns = workload_now_ns();
	pthread_mutex_lock(&section->lock);
	ns = workload_now_ns() - ns;
	pthread_mutex_unlock(&section->lock);
	pthread_join(holder, NULL);
	return (double)ns / MS;
}

TEST_F(throttle, holder_of_a_lock_runs_while_it_inherits_a_real_time_priority)
{
	struct section section;
	double plain, inheriting, nice;

	ASSERT_EQ(workload_init(&section.load, WORKLOAD_MMR, 0), 0);
	sem_init(&section.entered, 0, 0);
	add_group("g", "1", TIGHT_BUDGET);
	plain = wait_ms(&section, PTHREAD_PRIO_NONE);
	inheriting = wait_ms(&section, PTHREAD_PRIO_INHERIT);
	ASSERT_EQ(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}), 0);
	nice = wait_ms(&section, PTHREAD_PRIO_INHERIT);

	/* The section takes 25 ms at that budget, and 3 ms without one. */
	TH_LOG("%.1f ms; inheriting a real-time priority %.1f, a nice level %.1f", plain,
	       inheriting, nice);
	if (timed_or_skip(_metadata)) {
		EXPECT_TRUE(plain > 15);
		EXPECT_TRUE(inheriting < 6);
		EXPECT_TRUE(nice > 15);
	}
}

#define SELDOM_RING_CYCLES	512000

/* No event on the task's own CPU tells of that. */
TEST_F(throttle, task_is_held_soon_after_another_cpu_takes_its_real_time_priority)
{
	struct program *program = program_start(run_long_call_then_hog, 1, NULL);
	uint64_t lowered, held;
	const uint8_t *entry;
	struct trace begins;

	add_group("g", "1", LONG_CALL_BUDGET);
	ASSERT_EQ(sched_setscheduler(program->pid, SCHED_FIFO, &(struct sched_param){ 2 }), 0);
	trace_start(&begins, "apmu/apmu_throttle_begin", NULL, 1);
	program_release(program);
	sleep_ms(20);
	ASSERT_EQ(sched_setscheduler(program->pid, SCHED_OTHER, &(struct sched_param){}), 0);
	lowered = workload_now_ns();
	sleep_ms(200);
	trace_stop(&begins);

	entry = trace_next(&begins, &held);
	ASSERT_NE(entry, NULL);
	EXPECT_TRUE(began_in_kernel(entry));
	if (timed_or_skip(_metadata))
		EXPECT_BELOW((double)held - lowered, 3e9 * SELDOM_RING_CYCLES / pe_info().clock_hz);
}

static struct apmu_policy *start_holding(uint32_t allowed, uint32_t cpus)
{
	struct apmu_load_options options = APMU_LOAD_OPTIONS(.throttle_cpus = allowed);
	struct apmu_policy *policy = start_policy("hold.apmu", &options);

	set_param(policy, "cpus", cpus);
	return policy;
}

TEST_F(throttle, requests_of_policies_are_ored_and_end_with_them)
{
	struct apmu_policy *first, *second;

	hogs_spawn(self->hogs, 3, run_hog, 1);
	first = start_holding(0x6, 0xf);
	count_throttle_interrupts();
	second = start_holding(0xe, 0x4);
	EXPECT_TRUE(is_throttled(self->hogs[0]));
	EXPECT_TRUE(is_throttled(self->hogs[1]));
	EXPECT_EQ(throttle_interrupts(0), 0);
	EXPECT_EQ(throttle_interrupts(3), 0);

	apmu_policy_close(first);
	EXPECT_TRUE(runs_freely(self->hogs[0]));
	EXPECT_TRUE(is_throttled(self->hogs[1]));

	apmu_policy_close(second);
	EXPECT_TRUE(runs_freely(self->hogs[1]));
	EXPECT_EQ(pe_info().free_counters, 32);
}

TEST_F(throttle, cpu_that_is_held_for_ever_still_gets_on)
{
	struct apmu_policy *policy;
	double free, held;

	hogs_spawn(self->hogs, 1, run_hog, 1);
	free = hogs_rate(self->hogs, 1, 8);
	policy = start_holding(0x2, 0x2);
	held = hogs_rate(self->hogs, 1, 200);
	apmu_policy_close(policy);

	/* 128000 cycles in every 50 ms are 1%. */
	TH_LOG("%.2f%% of its speed", 100 * held / free);
	EXPECT_TRUE(held > (timing_is_checked() ? 0.005 * free : 0));
	EXPECT_TRUE(held < 0.03 * free);
}

#define RESPITE_CYCLES	128000
#define RESPITES	10

/* Holds @run for as long as RESPITES take. Counts the turns that last one before it is @stopped. */
static int count_whole_respites(void (*run)(struct program *program), const char *stopped)
{
	uint64_t respite_ns = RESPITE_CYCLES * 1e9 / pe_info().clock_hz, ended, next = 0;
	struct program *program = program_start(run, 1, NULL);
	struct apmu_policy *policy = start_holding(0x2, 0x2);
	struct trace stops, ends;
	int whole = 0;

	trace_start(&stops, stopped, NULL, 1);
	trace_start(&ends, "apmu/apmu_throttle_end", NULL, 1);
	sleep_ms(RESPITES * 50);
	trace_stop(&stops);
	trace_stop(&ends);
	apmu_policy_close(policy);
	program_kill(program);

	while (trace_next(&ends, &ended)) {
		while (next < ended && trace_next(&stops, &next))
			;
		whole += next >= ended + respite_ns;
	}
	return whole;
}

/* A kernel thread that wakes can cut one short. */
TEST_F(throttle, respite_is_whole_in_user_space_and_in_a_long_call)
{
	EXPECT_BELOW(RESPITES / 2, count_whole_respites(run_hog, "apmu/apmu_throttle_begin"));
	EXPECT_BELOW(RESPITES / 2, count_whole_respites(run_dd, "apmu/apmu_throttle_defer"));
}

/* Each call is long enough to be held, and ends within the respite. */
static void run_short_dd(struct program *program)
{
	static char block[16384];
	int zero = open("/dev/zero", O_RDONLY);

	while (read(zero, block, sizeof(block)) > 0)
		program_advance(program);
}

TEST_F(throttle, respite_outlasts_the_call_on_a_cpu_that_also_has_a_budget)
{
	add_group("g", "1", "ACT:0=90");
	/* Half of them begin in user space, and would be whole anyway. */
	EXPECT_BELOW(0.7 * RESPITES,
		     count_whole_respites(run_short_dd, "apmu/apmu_throttle_begin"));
}

/* At half of a reader's rate, the way into an interrupt takes long enough to pay its debt. */
TEST_F(throttle, each_interrupt_is_followed_by_a_wait)
{
	double interrupts, waits;

	hogs_spawn(self->hogs, 1, run_dram_hog, 1);
	add_group("g", "1", "MBR:0=80");
	put("g/burst_us", "1000");
	sleep_ms(20);

	waits = get_number("g/throttle_count");
	count_throttle_interrupts();
	sleep_ms(100);
	interrupts = throttle_interrupts(1);
	waits = get_number("g/throttle_count") - waits;
	if (timed_or_skip(_metadata))
		EXPECT_BELOW(interrupts, 1.25 * waits);
}

TEST_HARNESS_MAIN
