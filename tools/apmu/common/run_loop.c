// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/run_loop.h"
#include "verb.h"

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Returns only if it fails. */
static void become_command(const struct run *run, char **command, int input, int output,
			   pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
		return;
	if ((input != STDIN_FILENO && dup2(input, STDIN_FILENO) < 0) ||
	    (output != STDOUT_FILENO && dup2(output, STDOUT_FILENO) < 0))
		return;
	if (run->prepare && !run->prepare(run->context))
		return;
	sigprocmask(SIG_SETMASK, &run->mask, NULL);
	execvp(command[0], command);
}

/* posix_spawn() cannot ask for a signal at the parent's death. */
pid_t run_spawn(const struct run *run, char **command, int input, int output)
{
	pid_t parent = getpid(), child;
	volatile int error = 0;

	child = vfork();
	if (!child) {
		become_command(run, command, input, output, parent);
		error = errno;
		_exit(EXIT_CANNOT_RUN);
	}
	if (child < 0 || error) {
		errno = error ?: errno;
		err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s",
		    command[0]);
	}
	return child;
}

void run_start(struct run *run)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR1 };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		sigaddset(&set, wanted[i]);
	/* A lost terminal ends the run with its results, unless nohup has said to carry on. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &run->mask);
	run->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->signals < 0)
		err(EXIT_FAILURE, "signalfd");

	run->started = now_ns();
	if (run->command && run->command[0])
		run->child = run_spawn(run, run->command, STDIN_FILENO, STDOUT_FILENO);
}

static bool command_has_ended(struct run *run)
{
	int status;

	if (!run->child || waitpid(run->child, &status, WNOHANG) <= 0)
		return false;
	run->child = 0;
	run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	run->status = run->signal ? EXIT_SIGNALLED + run->signal : WEXITSTATUS(status);
	return true;
}

enum run_event run_wait(struct run *run, int fd, uint64_t until)
{
	struct pollfd fds[] = {
		{ .fd = run->signals, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};
	uint64_t end = run->limit_ns ? run->started + run->limit_ns : RUN_FOREVER;
	uint64_t wake = until < end ? until : end;

	for (;;) {
		uint64_t now = now_ns(), left = wake > now ? wake - now : 0;
		struct timespec timeout = { left / NS_PER_SECOND, left % NS_PER_SECOND };
		struct signalfd_siginfo info;

		if (ppoll(fds, ARRAY_SIZE(fds), wake == RUN_FOREVER ? NULL : &timeout, NULL) < 0)
			err(EXIT_FAILURE, "ppoll");
		if (fds[0].revents && read(run->signals, &info, sizeof(info)) > 0) {
			if (info.ssi_signo == SIGUSR1)
				return RUN_SIGUSR1;
			if (info.ssi_signo != SIGCHLD || command_has_ended(run))
				return RUN_OVER;
		}

		now = now_ns();
		if (now >= end)
			return RUN_OVER;
		if (fds[1].revents)
			return RUN_READABLE;
		if (now >= until)
			return RUN_TIMEOUT;
	}
}

bool run_sleep(struct run *run, uint64_t ns)
{
	uint64_t until = now_ns() + ns;
	enum run_event event;

	while ((event = run_wait(run, -1, until)) == RUN_SIGUSR1)
		;
	return event == RUN_TIMEOUT;
}

int run_finish(struct run *run)
{
	if (run->child && !command_has_ended(run)) {
		kill(run->child, SIGTERM);
		/* Another SIGINT is the way out if the command ignores that. */
		sigprocmask(SIG_SETMASK, &run->mask, NULL);
		waitpid(run->child, NULL, 0);
	}
	return run->status;
}
