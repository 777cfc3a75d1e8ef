// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling keeps the contract of perf_event_open(2). The same tests run on
 * page-faults, one of the kernel's own events, which shows that they ask for the
 * right thing.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <linux/bpf.h>

#include "measure.h"
#include "timed.h"

#define PAGE_BYTES	4096
/* The si_code of a sample's SIGTRAP, which glibc does not define. */
#define SIGTRAP_OF_PERF	6

#define FAULT_PERIOD	20
/* Half of it outlasts the way of an interrupt through a kernel built for debugging. */
#define FP_PERIOD	300000

/* Only the signal handler writes these. */
static int signals_in, signals_hup, traps;

static void count_signal(int signal, siginfo_t *info, __attribute__((unused)) void *context)
{
	if (signal == SIGTRAP)
		__atomic_add_fetch(&traps, info->si_code == SIGTRAP_OF_PERF, __ATOMIC_RELAXED);
	else if (info->si_code == POLL_IN)
		__atomic_add_fetch(&signals_in, 1, __ATOMIC_RELAXED);
	else if (info->si_code == POLL_HUP)
		__atomic_add_fetch(&signals_hup, 1, __ATOMIC_RELAXED);
}

static void cause_faults(uint64_t nr)
{
	static char *page;

	if (!page)
		page = mmap(NULL, PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (nr--) {
		__atomic_store_n(page, 1, __ATOMIC_RELAXED);
		madvise(page, PAGE_BYTES, MADV_DONTNEED);
	}
}

static void cause_fp_ops(uint64_t nr)
{
	asm volatile("1: fadd.d ft0, ft0, ft0; addi %0, %0, -1; bnez %0, 1b"
		     : "+r" (nr) : : "ft0", "memory");
}

FIXTURE(overflow) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(overflow) {
	const char *pmu;
	uint64_t config, period;
	void (*cause)(uint64_t nr);
};

FIXTURE_VARIANT_ADD(overflow, page_faults) {
	"software", PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD, cause_faults
};

FIXTURE_VARIANT_ADD(overflow, fp_op) {
	"apmu_cpu", APMU_PERF_CONFIG(FP_OP), FP_PERIOD, cause_fp_ops
};

static struct perf_event_attr sampling_attr(const char *pmu, uint64_t config, uint64_t period)
{
	struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };
	struct perf_event_attr attr = event_attr(pmu, config);

	sigaction(SIGRTMIN, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	/* From here on, the only page faults are those that a test causes. */
	if (workload_pin(1) || mlockall(MCL_CURRENT))
		abort();

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.read_format = 0;
	attr.disabled = 1;
	return attr;
}

FIXTURE_SETUP(overflow)
{
	self->attr = sampling_attr(variant->pmu, variant->config, variant->period);
}

FIXTURE_TEARDOWN(overflow)
{
}

static int open_signalling(struct perf_event_attr attr, int leader)
{
	int fd = open_fd(attr, 0, -1, leader);

	if (fd < 0 || fcntl(fd, F_SETSIG, SIGRTMIN) || fcntl(fd, F_SETOWN, getpid()) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		err(EXIT_FAILURE, "cannot open a sampling event");
	return fd;
}

static struct perf_event_mmap_page *map_ring(int fd, size_t pages)
{
	void *ring = mmap(NULL, (1 + pages) * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			  0);

	if (ring == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map a ring");
	return ring;
}

#define RUN(fd, periods) ({					\
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);			\
	variant->cause((periods) * variant->period);		\
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);			\
})

/* What the record at @offset says was lost, or -1 if it is of another type. */
static int64_t lost_at(const struct perf_event_mmap_page *ring, uint64_t offset)
{
	const char *data = (const char *)ring + PAGE_BYTES;
	const struct perf_event_header *header = (const void *)(data + offset % PAGE_BYTES);

	/* The header is followed by an id, and then by the number. */
	if (header->type != PERF_RECORD_LOST)
		return -1;
	return *(const int64_t *)(data + (offset + 16) % PAGE_BYTES);
}

TEST_F(overflow, signals_without_a_ring)
{
	int fd = open_signalling(self->attr, -1);

	RUN(fd, 10.5);
	EXPECT_EQ(10, signals_in);
}

/* Loads a BPF program that does nothing but return @verdict. */
static int load_bpf(int verdict)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = verdict },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr;

	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (uintptr_t)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

TEST_F(overflow, a_bpf_program_decides_which_samples_are_kept)
{
	for (int keep = 0; keep <= 1; keep++) {
		int fd = open_signalling(self->attr, -1);
		struct perf_event_mmap_page *ring = map_ring(fd, 1);

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_bpf(keep)));
		RUN(fd, 10.5);
		EXPECT_EQ(keep * 10 * 16, ring->data_head);
	}
}

TEST_F(overflow, signals_without_wakeup_events)
{
	int fd = open_signalling(self->attr, -1);
	struct perf_event_mmap_page *ring = map_ring(fd, 1);

	RUN(fd, 10.5);
	EXPECT_EQ(10, signals_in);
	/* A sample is a header and an address. */
	EXPECT_EQ(10 * 16, ring->data_head);
}

TEST_F(overflow, a_full_ring_still_signals_and_then_says_what_it_lost)
{
	struct perf_event_mmap_page *ring;
	int fd;

	self->attr.wakeup_events = 1;
	fd = open_signalling(self->attr, -1);
	ring = map_ring(fd, 1);
	RUN(fd, 300.25);
	EXPECT_EQ(300, signals_in);
	ASSERT_EQ(255 * 16, ring->data_head);

	ring->data_tail = ring->data_head;
	RUN(fd, 1);
	EXPECT_EQ(300 - 255, lost_at(ring, ring->data_tail));
}

TEST_F(overflow, a_paused_ring_loses_its_samples)
{
	int fd = open_signalling(self->attr, -1);
	struct perf_event_mmap_page *ring = map_ring(fd, 1);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	RUN(fd, 5.25);
	EXPECT_EQ(0, ring->data_head);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	RUN(fd, 1);
	EXPECT_EQ(5, lost_at(ring, 0));
	EXPECT_EQ(6, signals_in);
}

TEST_F(overflow, refresh_stops_the_event_after_so_many)
{
	int fd = open_signalling(self->attr, -1);
	uint64_t count;

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_REFRESH, 3));
	variant->cause(10.5 * variant->period);
	EXPECT_EQ(2, signals_in);
	EXPECT_EQ(1, signals_hup);
	ASSERT_EQ(sizeof(count), read(fd, &count, sizeof(count)));
	EXPECT_NEAR(count, 3 * variant->period, 2);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_REFRESH, 1));
	variant->cause(10.5 * variant->period);
	EXPECT_EQ(2, signals_in);
	EXPECT_EQ(2, signals_hup);
}

TEST_F(overflow, a_group_samples_one_event_at_two_periods)
{
	int leader = open_signalling(self->attr, -1);

	self->attr.sample_period *= 2;
	self->attr.disabled = 0;
	open_signalling(self->attr, leader);
	RUN(leader, 10.5);
	EXPECT_EQ(10 + 5, signals_in);
}

TEST_F(overflow, sigtrap_comes_once_a_period)
{
	int fd;

	self->attr.sigtrap = 1;
	self->attr.remove_on_exec = 1;
	fd = open_fd(self->attr, 0, -1, -1);
	ASSERT_LE(0, fd);
	RUN(fd, 10.5);
	EXPECT_EQ(10, traps);
}

TEST_F(overflow, a_period_goes_on_across_switches_and_cpus)
{
	int fd = open_signalling(self->attr, -1);

	for (int i = 0; i < 42; i++) {
		RUN(fd, 0.25);
		workload_pin(i % NR_TEST_CPUS);
	}
	EXPECT_EQ(10, signals_in);
}

/* Not beside page-faults: a software event overflows at once after this ioctl. */
TEST(setting_the_period_begins_a_new_one)
{
	uint64_t period = FP_PERIOD;
	int fd = open_signalling(sampling_attr("apmu_cpu", APMU_PERF_CONFIG(FP_OP), period), -1);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	for (int i = 0; i < 100; i++) {
		cause_fp_ops(period / 10);
		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
	}
	EXPECT_EQ(0, signals_in);

	cause_fp_ops(period * 3 / 2);
	EXPECT_EQ(1, signals_in);
}

TEST(periods_that_come_too_fast_are_reported_as_lost)
{
	struct perf_event_attr attr = sampling_attr("apmu_cpu", APMU_PERF_CONFIG(FP_OP),
						    APMU_PERF_MIN_PERIOD);
	struct { uint64_t count, lost; } values;
	struct perf_event_mmap_page *ring;
	int fd;

	attr.read_format = PERF_FORMAT_LOST;
	fd = open_fd(attr, 0, -1, -1);
	/* There is room for a sample of each period, so none is lost to a full ring. */
	ring = map_ring(fd, 2);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	cause_fp_ops(500 * APMU_PERF_MIN_PERIOD);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));

	ASSERT_EQ(sizeof(values), read(fd, &values, sizeof(values)));
	EXPECT_EQ(500 * APMU_PERF_MIN_PERIOD, values.count);
	/* The last period is not complete, and 32 of them take over 20000 cycles. */
	EXPECT_NEAR(ring->data_head / 16 + values.lost, 500, 100.0 * 32 / 500);
	SKIP_ON_A_SLOW_KERNEL(return);
	EXPECT_LT(0, values.lost);
}

TEST_HARNESS_MAIN
