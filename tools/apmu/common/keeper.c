// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/keeper.h"
#include "verb.h"

#define SHELL		"/bin/sh"
#define VARIABLE	"APMU_KEEPER"

/* @owner is the process that started it, and its input ends when @alive is closed. */
static struct {
	pid_t pid, owner;
	int alive;
} keeper;

static void spawn_shell(char * const *argv, int input)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;

	/* A session of its own is out of reach of the terminal's signals. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	errno = posix_spawn(&keeper.pid, SHELL, &files, &attributes, argv, environ);
	if (errno)
		err(EXIT_FAILURE, "cannot run " SHELL);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
}

void keeper_start(const char *script, const char * const *arguments)
{
	char *program, *text;
	const char **argv;
	size_t nr = 0;
	int ends[2];

	/* If what a keeper runs had a keeper too, a crash would repeat for ever. */
	if (getenv(VARIABLE))
		return;

	while (arguments[nr])
		nr++;
	argv = calloc(nr + 5, sizeof(*argv));
	program = realpath("/proc/self/exe", NULL);
	if (!argv || !program || setenv(VARIABLE, program, true) || pipe2(ends, O_CLOEXEC) ||
	    asprintf(&text, "trap '' HUP INT TERM; read -r _; %s", script) < 0)
		err(EXIT_FAILURE, "cannot prepare for being killed");

	argv[0] = "sh";
	argv[1] = "-c";
	argv[2] = text;
	argv[3] = "keeper";
	for (size_t i = 0; i < nr; i++)
		argv[4 + i] = arguments[i];
	spawn_shell((char * const *)argv, ends[0]);
	keeper.owner = getpid();
	keeper.alive = ends[1];

	unsetenv(VARIABLE);
	close(ends[0]);
	free(text);
	free(program);
	free(argv);
}

void keeper_finish(void)
{
	if (keeper.owner != getpid())
		return;
	close(keeper.alive);
	waitpid(keeper.pid, NULL, 0);
	keeper.owner = 0;
}

void keeper_dismiss(void)
{
	if (keeper.owner == getpid())
		kill(keeper.pid, SIGKILL);
	keeper_finish();
}
