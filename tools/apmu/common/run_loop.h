/* SPDX-License-Identifier: GPL-2.0-only */
/* How long a verb measures: until a time limit, a command's end, SIGINT, SIGTERM or SIGHUP. */
#ifndef APMU_RUN_LOOP_H
#define APMU_RUN_LOOP_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RUN_FOREVER	UINT64_MAX

/* As a shell reports these. */
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXIT_SIGNALLED		128

/**
 * struct run - one measurement; the verb sets the first four members
 * @limit_ns: the time limit, or 0
 * @command: an argument vector, which may be NULL or empty
 * @prepare: if not NULL, runs in the child before its exec; returns false with errno
 * @context: for @prepare
 * @started: now_ns() at run_start()
 * @signals: a signalfd
 * @mask: the signal mask from before
 * @child: the command, until it has been waited for
 * @status: its exit status
 * @signal: the signal that killed it, or 0
 */
struct run {
	uint64_t limit_ns;
	char **command;
	bool (*prepare)(void *context);
	void *context;
	uint64_t started;
	int signals;
	sigset_t mask;
	pid_t child;
	int status;
	int signal;
};

enum run_event {
	RUN_OVER,
	RUN_READABLE,
	RUN_TIMEOUT,
	RUN_SIGUSR1,
};

/* CLOCK_MONOTONIC. */
uint64_t now_ns(void);

void run_start(struct run *run);
/*
 * Starts @command with the signals that we had before run_start(). It gets SIGTERM if we end
 * first, for whatever reason, such as a reader of our output that has gone.
 */
pid_t run_spawn(const struct run *run, char **command, int input, int output);
/* Returns false if the run is over before @ns have passed. */
bool run_sleep(struct run *run, uint64_t ns);
/* Waits for @fd, which may be -1, no later than the now_ns() value @until. */
enum run_event run_wait(struct run *run, int fd, uint64_t until);
/* Ends a command that is still running. Returns the status of one that ended by itself. */
int run_finish(struct run *run);

#endif
