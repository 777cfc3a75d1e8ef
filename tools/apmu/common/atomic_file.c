// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/openat2.h>

#include "common/atomic_file.h"
#include "verb.h"

#define DRAFT_NAME	"apmu-unfinished-XXXXXX"
#define MAX_LINKS	40

/**
 * struct draft - the new contents of a file
 * @stream: to @path; NULL while there is no draft
 * @path: where they are written
 * @target: the file that they will replace
 * @writer: the process that made it, as a child that exits must leave it alone
 */
static struct draft {
	FILE *stream;
	char *path, *target;
	pid_t writer;
} draft;

/* Returns the path of the entry @name in the directory that holds @path. */
static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	int directory = slash && *name != '/' ? slash + 1 - path : 0;
	char *result;

	if (asprintf(&result, "%.*s%s", directory, path, name) < 0)
		err(EXIT_FAILURE, "cannot write %s", path);
	return result;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *target = strdup(path), link[PATH_MAX];
	ssize_t size;

	for (int i = 0; target && i < MAX_LINKS; i++) {
		char *previous = target;

		size = readlink(target, link, sizeof(link) - 1);
		if (size < 0)
			return target;
		link[size] = 0;
		target = beside(previous, link);
		free(previous);
	}
	errx(EXIT_FAILURE, "cannot write %s: %s", path, strerror(target ? ELOOP : ENOMEM));
}

static bool names_a_descriptor(const char *path)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_NO_MAGICLINKS };
	int fd = syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	if (fd < 0)
		return errno == ELOOP;
	close(fd);
	return false;
}

static bool have_draft(void)
{
	return draft.stream && draft.writer == getpid();
}

/* What was measured before a failure may be worth having, but what could not be written is not. */
static void abandon_draft(void)
{
	if (!have_draft())
		return;
	if (fflush(draft.stream) || ferror(draft.stream) || !ftell(draft.stream))
		unlink(draft.path);
	else
		warnx("%s is unchanged; the output so far is in %s", draft.target, draft.path);
	draft.stream = NULL;
}

static void remove_empty_draft_and_die(int number)
{
	if (have_draft() && !lseek(fileno(draft.stream), 0, SEEK_END))
		unlink(draft.path);
	signal(number, SIG_DFL);
	raise(number);
}

static void clean_up_at_any_exit(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };

	atexit(abandon_draft);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (signal(fatal[i], remove_empty_draft_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

/* Only root can give a file away, and some filesystems have no modes, so neither is an error. */
static void take_permissions(int fd, const struct stat *old)
{
	mode_t mask = umask(0);

	umask(mask);
	if (!old)
		fchmod(fd, DEFFILEMODE & ~mask);
	else if (!fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, -1, old->st_gid))
		fchmod(fd, old->st_mode & ACCESSPERMS);
	else
		fchmod(fd, old->st_mode & ACCESSPERMS & ~0070);
}

FILE *begin_replacement(const char *path)
{
	struct stat old;
	bool exists = !stat(path, &old);
	FILE *stream;
	int fd;

	if (!exists && (errno != ENOENT || !*path))
		err(EXIT_FAILURE, "cannot write '%s'", path);
	if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
		stream = fopen(path, "ae");
		if (!stream)
			err(EXIT_FAILURE, "cannot write %s", path);
		return stream;
	}
	if (exists && eaccess(path, W_OK))
		err(EXIT_FAILURE, "cannot write %s", path);

	clean_up_at_any_exit();
	draft.writer = getpid();
	draft.target = follow_links(path);
	draft.path = beside(draft.target, DRAFT_NAME);
	fd = mkostemp(draft.path, O_CLOEXEC);
	draft.stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!draft.stream)
		err(EXIT_FAILURE, "cannot write %s: cannot make a file in its directory", path);
	take_permissions(fd, exists ? &old : NULL);
	return draft.stream;
}

void finish_replacement(void)
{
	if (!have_draft())
		return;
	if (fflush(draft.stream) || ferror(draft.stream) || fsync(fileno(draft.stream)))
		err(EXIT_FAILURE, "cannot write %s", draft.target);
	if (rename(draft.path, draft.target))
		err(EXIT_FAILURE, "cannot replace %s", draft.target);
	draft.stream = NULL;
}
