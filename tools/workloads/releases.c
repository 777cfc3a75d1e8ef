// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "releases.h"

#define NS_PER_SECOND		1000000000
#define RELEASE_SIGNAL		SIGRTMIN
/* SCHED_DEADLINE admits up to 95% of a CPU. */
#define RUNTIME_PERCENT		90
/* Random gaps differ from the period by up to this much, either way. */
#define RANDOM_PERCENT		40
#define SENDER_STACK_BYTES	(128 << 10)

#define DEVICETREE		"/sys/firmware/devicetree/base/"
/* The lab's accelerator, whose registers are 32-bit words. */
#define ACCEL_CONTROL		0
#define   ACCEL_START_AND_INTERRUPT	3
#define ACCEL_STATUS		1
#define   ACCEL_DONE		2
#define ACCEL_WORDS		6
#define ACCEL_CYCLES_PER_WORD	76

static struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ ns / NS_PER_SECOND, ns % NS_PER_SECOND };
}

static struct itimerspec every_release(const struct releaser *releaser)
{
	return (struct itimerspec){
		.it_value = to_timespec(releaser->next),
		.it_interval = to_timespec(releaser->loop->period_ns),
	};
}

static void sleep_until(uint64_t ns)
{
	struct timespec until = to_timespec(ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

static int read_fully(int fd, void *data, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, data, size));

	return workload_errno(got) ?: (size_t)got == size ? 0 : -EPIPE;
}

static int block_in_sleep(struct releaser *releaser)
{
	sleep_until(releaser->next);
	return 0;
}

static int start_timerfd(struct releaser *releaser)
{
	struct itimerspec times = every_release(releaser);

	releaser->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	return workload_errno(releaser->fd) ?:
	       workload_errno(timerfd_settime(releaser->fd, TFD_TIMER_ABSTIME, &times, NULL));
}

static int block_on_timerfd(struct releaser *releaser)
{
	uint64_t expirations;

	return read_fully(releaser->fd, &expirations, sizeof(expirations));
}

static int start_signal(struct releaser *releaser)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = RELEASE_SIGNAL };
	struct itimerspec times = every_release(releaser);

	workload_block_signal(RELEASE_SIGNAL);
	if (timer_create(CLOCK_MONOTONIC, &event, &releaser->timer))
		return -errno;
	return workload_errno(timer_settime(releaser->timer, TIMER_ABSTIME, &times, NULL));
}

static int block_for_signal(struct releaser *releaser __attribute__((unused)))
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, RELEASE_SIGNAL);
	return workload_errno(TEMP_FAILURE_RETRY(sigwaitinfo(&signals, NULL)));
}

static void stop_signal(struct releaser *releaser)
{
	timer_delete(releaser->timer);
}

/* The kernel admits no pinned task, but leaves one on its CPU while no other wants that. */
static int start_deadline(struct releaser *releaser)
{
	uint64_t period_ns = releaser->loop->period_ns;
	/* struct sched_attr, which only the newest C libraries declare. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime, deadline, period;
	} attr = {
		.size = sizeof(attr),
		.policy = SCHED_DEADLINE,
		.runtime = period_ns * RUNTIME_PERCENT / 100,
		.deadline = period_ns,
		.period = period_ns,
	};
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sleep_until(releaser->next);
	releaser->next += period_ns;
	return workload_errno(sched_setaffinity(0, sizeof(all), &all)) ?:
	       workload_errno(syscall(SYS_sched_setattr, 0, &attr, 0));
}

static int block_by_yielding(struct releaser *releaser __attribute__((unused)))
{
	return workload_errno(sched_yield());
}

static uint64_t next_gap(const struct workload_loop *loop, unsigned int *seed)
{
	double spread = loop->release == WORKLOAD_BY_RANDOM ? RANDOM_PERCENT / 100.0 : 0;

	return loop->period_ns * (1 + spread * (2.0 * rand_r(seed) / RAND_MAX - 1));
}

/* A message is the time of its release. A chain is released when its first thread is due. */
static void *send_releases(void *argument)
{
	struct releaser *releaser = argument;
	const struct workload_loop *loop = releaser->loop;
	unsigned int seed = 1;

	for (uint64_t due = releaser->next; !releaser->sender.stop; due += next_gap(loop, &seed)) {
		uint64_t now;

		sleep_until(due);
		now = workload_now_ns();
		if (write(releaser->sender.fd, loop->release == WORKLOAD_BY_CHAIN ? &due : &now,
			  sizeof(now)) < 0)
			break;
		releaser->sender.messages++;
		releaser->sender.total_late_ns += now - due;
	}
	close(releaser->sender.fd);
	return NULL;
}

static void place_sender(pthread_attr_t *attr, const struct workload_loop *loop)
{
	struct sched_param param = { loop->sender_priority };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(loop->sender_cpu, &cpus);
	pthread_attr_setaffinity_np(attr, sizeof(cpus), &cpus);
	pthread_attr_setinheritsched(attr, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(attr, param.sched_priority ? SCHED_FIFO : SCHED_OTHER);
	pthread_attr_setschedparam(attr, &param);
}

static int start_sender(struct releaser *releaser)
{
	pthread_attr_t attr;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	releaser->fd = ends[0];
	releaser->sender.fd = ends[1];

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SENDER_STACK_BYTES);
	if (releaser->loop->release != WORKLOAD_BY_CHAIN)
		place_sender(&attr, releaser->loop);
	err = -pthread_create(&releaser->sender.thread, &attr, send_releases, releaser);
	pthread_attr_destroy(&attr);
	if (err)
		close(ends[1]);
	return err;
}

static void stop_sender(struct releaser *releaser)
{
	uint64_t message;

	releaser->sender.stop = true;
	/* It may be waiting for room in the pipe. */
	while (!read_fully(releaser->fd, &message, sizeof(message)))
		;
	pthread_join(releaser->sender.thread, NULL);
}

static int read_property(const char *path, void *value, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = workload_errno(read(fd, value, size));
	close(fd);
	return err;
}

/* Only the model's accelerator is a harmless timer. A real one would overwrite memory. */
static int start_device(struct releaser *releaser)
{
	char model[64] = "";
	uint32_t timebase_hz;
	void *regs;

	if (read_property(DEVICETREE "model", model, sizeof(model) - 1) ||
	    strcmp(model, "The lab's he-soc on QEMU") ||
	    read_property(DEVICETREE "cpus/timebase-frequency", &timebase_hz, sizeof(timebase_hz)))
		return -ENODEV;
	/* The timebase is half of the clock. */
	releaser->device.ns_per_word =
		(uint64_t)ACCEL_CYCLES_PER_WORD * NS_PER_SECOND / 2 / be32toh(timebase_hz);

	releaser->fd = open("/dev/uio0", O_RDWR | O_CLOEXEC);
	if (releaser->fd < 0)
		return -errno;
	regs = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, releaser->fd, 0);
	if (regs == MAP_FAILED)
		return -errno;
	releaser->device.regs = regs;
	return 0;
}

/* Gives it a task that ends at the next release. UIO disables the interrupt after each. */
static int block_on_device(struct releaser *releaser)
{
	volatile uint32_t *regs = releaser->device.regs;
	int32_t word = 1;
	uint64_t now;

	regs[ACCEL_STATUS] = ACCEL_DONE;
	if (write(releaser->fd, &word, sizeof(word)) < 0)
		return -errno;
	now = workload_now_ns();
	if (now >= releaser->next)
		return 0;
	regs[ACCEL_WORDS] = (releaser->next - now) / releaser->device.ns_per_word + 1;
	regs[ACCEL_CONTROL] = ACCEL_START_AND_INTERRUPT;
	return read_fully(releaser->fd, &word, sizeof(word));
}

static void stop_device(struct releaser *releaser)
{
	releaser->device.regs[ACCEL_CONTROL] = 0;
	munmap((void *)releaser->device.regs, getpagesize());
}

/* Those without a way to block read their releases from a sender. */
static const struct {
	const char *name;
	int (*start)(struct releaser *releaser);
	int (*block)(struct releaser *releaser);
	void (*stop)(struct releaser *releaser);
} releases[WORKLOAD_NR_RELEASES] = {
	[WORKLOAD_BY_SLEEP]    = { "sleep",    NULL,           block_in_sleep,    NULL },
	[WORKLOAD_BY_TIMERFD]  = { "timerfd",  start_timerfd,  block_on_timerfd,  NULL },
	[WORKLOAD_BY_SIGNAL]   = { "signal",   start_signal,   block_for_signal,  stop_signal },
	[WORKLOAD_BY_DEADLINE] = { "deadline", start_deadline, block_by_yielding, NULL },
	[WORKLOAD_BY_MESSAGE]  = { "message",  start_sender,   NULL,              stop_sender },
	[WORKLOAD_BY_CHAIN]    = { "chain",    start_sender,   NULL,              stop_sender },
	[WORKLOAD_BY_RANDOM]   = { "random",   start_sender,   NULL,              stop_sender },
	[WORKLOAD_BY_DEVICE]   = { "device",   start_device,   block_on_device,   stop_device },
};

const char *workload_release_name(enum workload_release release)
{
	return releases[release].name;
}

int workload_find_release(const char *name)
{
	for (int release = 0; release < WORKLOAD_NR_RELEASES; release++)
		if (!strcasecmp(name, releases[release].name))
			return release;
	return -EINVAL;
}

/*
 * Releases are multiples of the period, and so are ticks of theirs. So all runs meet the same
 * ticks, and without high-resolution timers a period of whole ticks never waits for one.
 */
int releaser_start(struct releaser *releaser, const struct workload_loop *loop)
{
	int err;

	*releaser = (struct releaser){
		.loop = loop,
		.next = (workload_now_ns() / loop->period_ns + 2) * loop->period_ns,
		.fd = -1,
	};
	err = releases[loop->release].start ? releases[loop->release].start(releaser) : 0;
	if (err && releaser->fd >= 0)
		close(releaser->fd);
	return err;
}

static int wait_for_message(struct releaser *releaser, uint64_t idle_since, uint64_t *release)
{
	for (;; releaser->skipped++) {
		int err = read_fully(releaser->fd, release, sizeof(*release));

		if (err || *release >= idle_since)
			return err;
	}
}

int releaser_wait(struct releaser *releaser, uint64_t idle_since, uint64_t *release)
{
	const struct workload_loop *loop = releaser->loop;
	int err;

	if (!releases[loop->release].block)
		return wait_for_message(releaser, idle_since, release);

	for (; releaser->next < idle_since; releaser->next += loop->period_ns)
		releaser->skipped++;
	/* A timer may still have to report a release that was skipped. */
	do
		err = releases[loop->release].block(releaser);
	while (!err && workload_now_ns() < releaser->next);
	*release = releaser->next;
	releaser->next += loop->period_ns;
	return err;
}

void releaser_stop(struct releaser *releaser)
{
	if (releases[releaser->loop->release].stop)
		releases[releaser->loop->release].stop(releaser);
	if (releaser->fd >= 0)
		close(releaser->fd);
}
