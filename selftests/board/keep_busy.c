// SPDX-License-Identifier: GPL-2.0-only
/*
 * keep_busy READY: takes interrupts from the console and the accelerator until SIGTERM, and fails
 * if either missed one. It writes to the FIFO READY once it has begun.
 *
 * The machine types a letter every 10 ms, and skips one whenever the last is still in the UART.
 * So the letters that arrive are counted by the kernel, however late this program runs.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/serial.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "workloads.h"

#define NS_PER_LETTER	10000000
/* One for each end of the run, which falls between two letters. */
#define LETTERS_ROUNDED	2

/* The accelerator's registers, as 32-bit words. */
#define CONTROL		0
#define   START_AND_INTERRUPT	3
#define STATUS		1
#define   DONE		2
#define WORDS		6
/* 1.5 million cycles, which is 30 ms at 50 MHz. */
#define JOB_WORDS	20000
#define JOB_TIMEOUT_MS	100

static volatile sig_atomic_t stopped;

static void stop(int signal)
{
	stopped = signal;
}

static int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static int open_console(void)
{
	int fd = open_or_exit("/dev/ttyS0", O_RDONLY | O_NOCTTY | O_NONBLOCK);
	struct termios settings;

	tcgetattr(fd, &settings);
	cfmakeraw(&settings);
	tcsetattr(fd, TCSANOW, &settings);
	return fd;
}

/* How many more letters have been typed than have arrived, from an arbitrary start. */
static long letters_behind(int console)
{
	struct serial_icounter_struct before, after;
	uint64_t now;

	do {
		if (ioctl(console, TIOCGICOUNT, &before))
			err(1, "cannot read the console's counts");
		now = workload_now_ns();
		ioctl(console, TIOCGICOUNT, &after);
	} while (before.rx != after.rx);

	return (long)(now / NS_PER_LETTER) - after.rx;
}

/* UIO disables the interrupt at each one, so this writes its enable word twice. */
static int job_interrupts(int uio, volatile uint32_t *regs)
{
	struct pollfd event = { .fd = uio, .events = POLLIN };
	int32_t word = 1;

	regs[STATUS] = DONE;
	if (write(uio, &word, sizeof(word)) < 0)
		err(1, "cannot enable the accelerator's interrupt");
	regs[WORDS] = JOB_WORDS;
	regs[CONTROL] = START_AND_INTERRUPT;

	return TEMP_FAILURE_RETRY(poll(&event, 1, JOB_TIMEOUT_MS)) == 1 &&
	       read(uio, &word, sizeof(word)) > 0;
}

int main(int argc, char **argv)
{
	int console = open_console(), uio = open_or_exit("/dev/uio0", O_RDWR);
	uint32_t *regs = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, uio, 0);
	long jobs = 0, lost_jobs = 0, lost_letters;

	if (argc != 2)
		errx(2, "usage: keep_busy READY");
	if (regs == MAP_FAILED)
		err(1, "cannot map the accelerator");

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		err(1, "sched_setscheduler");
	signal(SIGTERM, stop);
	lost_letters = -letters_behind(console);
	dprintf(open_or_exit(argv[1], O_WRONLY), "ready\n");
	for (; !stopped; jobs++)
		lost_jobs += !job_interrupts(uio, regs);
	/* A console that the last command silenced shows only now. */
	usleep(4 * LETTERS_ROUNDED * NS_PER_LETTER / 1000);
	lost_letters += letters_behind(console);
	regs[CONTROL] = 0;

	printf("lost %ld letters, and %ld of %ld jobs\n", lost_letters, lost_jobs, jobs);
	return lost_letters > LETTERS_ROUNDED || lost_jobs;
}
