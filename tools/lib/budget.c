// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/* Budgets: the files below /sys/class/apmu/apmuN/resctrl. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define DIRECTORY	"/sys/class/apmu/apmu%u/resctrl"
/* A process that starts threads faster than they are moved is given up after this many passes. */
#define MAX_MOVE_PASSES	100
/* So many fit in the page that sysfs takes at a time. */
#define TIDS_PER_WRITE	500

static int open_directory(unsigned int index)
{
	char path[sizeof(DIRECTORY) + 16];
	int fd;

	snprintf(path, sizeof(path), DIRECTORY, index);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return libapmu_fail(errno == ENOENT ? ENXIO : errno, "cannot open %s%s", path,
				    libapmu_absence());
	return fd;
}

static int open_file(unsigned int index, const char *group, const char *file, int flags)
{
	char path[PATH_MAX];
	int directory, fd, error;

	if (group && (!*group || strchr(group, '/') || !strcmp(group, ".") || !strcmp(group, "..")))
		return libapmu_fail(ENOENT, "there is no group '%s'", group);
	if (!group || !strcmp(group, APMU_DEFAULT_GROUP_NAME))
		snprintf(path, sizeof(path), "%s", file);
	else
		snprintf(path, sizeof(path), "%s/%s", group, file);

	directory = open_directory(index);
	if (directory < 0)
		return directory;
	fd = openat(directory, path, flags | O_CLOEXEC);
	error = errno;
	close(directory);
	if (fd < 0)
		return libapmu_fail(error, "cannot open %s: %m%s", path,
				    error == EACCES ? " (only root may change budgets)" : "");
	return fd;
}

int apmu_budget_open(unsigned int index, const char *group, const char *file)
{
	return open_file(index, group, file, O_RDONLY);
}

char *apmu_budget_read(unsigned int index, const char *group, const char *file)
{
	int error, fd = open_file(index, group, file, O_RDONLY);
	char *text = NULL;
	ssize_t length;
	size_t size;
	FILE *stream;

	if (fd < 0)
		return NULL;
	stream = fdopen(fd, "r");
	if (!stream) {
		close(fd);
		libapmu_fail(ENOMEM, "cannot read %s: %m", file);
		return NULL;
	}
	length = getdelim(&text, &size, '\0', stream);
	error = feof(stream) && text ? 0 : errno;
	fclose(stream);
	if (error) {
		free(text);
		libapmu_fail(error, "cannot read %s: %m", file);
		return NULL;
	}

	if (length > 0 && text[length - 1] == '\n')
		length--;
	text[length > 0 ? length : 0] = '\0';
	return text;
}

/* Takes the driver's sentence, unless another program's write has replaced it with "ok". */
static int fail_with_status(unsigned int index, int error, const char *file)
{
	char *status = apmu_budget_read(index, NULL, "info/last_cmd_status");

	if (status && strcmp(status, "ok"))
		libapmu_fail(error, "%s", status);
	else
		libapmu_fail(error, "cannot write %s: %m", file);
	free(status);
	return -error;
}

/* sysfs takes a page at a time. */
static int write_all(int fd, const char *text)
{
	for (size_t left = strlen(text); left;) {
		ssize_t written = write(fd, text, left);

		if (written < 0)
			return errno;
		text += written;
		left -= written;
	}
	return 0;
}

int apmu_budget_write(unsigned int index, const char *group, const char *file, const char *text)
{
	int error, fd = open_file(index, group, file, O_WRONLY);

	if (fd < 0)
		return fd;
	/* A write of no bytes would not reach the driver. */
	error = write_all(fd, *text ? text : "\n");
	close(fd);
	return error ? fail_with_status(index, error, file) : 0;
}

static int is_subdirectory(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static int is_control_group(const struct dirent *entry)
{
	static const char * const others[] = { "info", "mon_data", "mon_groups" };

	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		if (!strcmp(entry->d_name, others[i]))
			return 0;
	return is_subdirectory(entry);
}

/* Closes @directory, or passes on the failure to open it. */
static char **list_groups(int directory, int (*is_group)(const struct dirent *entry))
{
	struct dirent **entries = NULL;
	char **names = NULL;
	int nr;

	if (directory < 0)
		return NULL;
	nr = scandirat(directory, ".", &entries, is_group, alphasort);
	if (nr >= 0)
		names = calloc(nr + 1, sizeof(*names) + NAME_MAX + 1);
	if (!names)
		libapmu_fail(errno, "cannot list the groups: %m");
	for (int i = 0; i < nr; i++) {
		if (names) {
			names[i] = (char *)(names + nr + 1) + i * (NAME_MAX + 1);
			snprintf(names[i], NAME_MAX + 1, "%s", entries[i]->d_name);
		}
		free(entries[i]);
	}
	free(entries);
	close(directory);
	return names;
}

char **apmu_budget_groups(unsigned int index)
{
	return list_groups(open_directory(index), is_control_group);
}

char **apmu_budget_monitors(unsigned int index, const char *group)
{
	return list_groups(open_file(index, group, "mon_groups", O_RDONLY | O_DIRECTORY),
			   is_subdirectory);
}

int apmu_budget_delete(unsigned int index, const char *group)
{
	return apmu_budget_write(index, NULL, "delete_group", group);
}

/* A change is the text for info/setup, as it is being written. */
struct apmu_budget_change {
	FILE *stream;
	char *text;
	size_t size;
};

struct apmu_budget_change *apmu_budget_begin(void)
{
	struct apmu_budget_change *change = calloc(1, sizeof(*change));

	if (change)
		change->stream = open_memstream(&change->text, &change->size);
	if (change && change->stream)
		return change;

	free(change);
	libapmu_fail(ENOMEM, "cannot begin a change: %m");
	return NULL;
}

static void add_name(FILE *stream, const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		fprintf(stream, *c <= ' ' || *c > '~' || strchr("\\/", *c) ? "\\%03o" : "%c", *c);
}

void apmu_budget_stage(struct apmu_budget_change *change, const char *group, const char *file,
		       const char *text)
{
	if (!change)
		return;

	/* Each line of @text becomes a line of its own, so none can name another file. */
	do {
		int length = file ? strcspn(text, "\r\n") : 0;

		if (group) {
			add_name(change->stream, group);
			putc('/', change->stream);
		}
		if (file) {
			fprintf(change->stream, "%s %.*s", file, length, text);
			text += length + strspn(text + length, " \t\r\n");
		}
		putc('\n', change->stream);
	} while (file && *text);
}

void apmu_budget_abandon(struct apmu_budget_change *change)
{
	if (!change)
		return;
	fclose(change->stream);
	free(change->text);
	free(change);
}

int apmu_budget_commit(unsigned int index, struct apmu_budget_change *change, unsigned int flags)
{
	int result;

	if (change)
		fputs(flags & APMU_BUDGET_REPLACE ? "replace\n" : "apply\n", change->stream);

	if (flags & ~APMU_BUDGET_REPLACE)
		result =
			libapmu_fail(EINVAL, "cannot change the budgets: unknown flags %#x", flags);
	else if (!change || fflush(change->stream) || ferror(change->stream))
		result = libapmu_fail(ENOMEM, "cannot change the budgets: %m");
	else
		result = apmu_budget_write(index, NULL, "info/setup", change->text);
	apmu_budget_abandon(change);
	return result;
}

static int compare_tids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int is_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* The threads of a process that have been moved, in ascending order between two passes. */
struct moved_threads {
	pid_t *tids;
	size_t nr;
};

/* The driver moves all threads of one write, or none. Returns the number of the error, or 0. */
static int write_tids(int tasks, const pid_t *tids, size_t nr)
{
	char text[TIDS_PER_WRITE * sizeof("4194304,")], *end = text;
	int error;

	for (size_t i = 0; i < nr; i++)
		end += sprintf(end, "%d%c", tids[i], i + 1 < nr ? ',' : '\n');
	error = write_all(tasks, text);
	if (error != ESRCH)
		return error;

	/* A thread that has ended meanwhile needs no budget, but the others do. */
	if (nr == 1)
		return 0;
	return write_tids(tasks, tids, nr / 2) ?: write_tids(tasks, tids + nr / 2, nr - nr / 2);
}

/* Returns how many threads of @pid were not yet in @moved. */
static int move_new_threads(unsigned int index, int tasks, pid_t pid, struct moved_threads *moved)
{
	size_t known = moved->nr;
	struct dirent **entries;
	int nr, error = 0;
	char path[32];
	pid_t *tids;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	nr = scandir(path, &entries, is_thread, NULL);
	if (nr < 0 && errno == ENOENT)
		return known ? 0 : libapmu_fail(ESRCH, "there is no process %d", pid);
	if (nr < 0)
		return libapmu_fail(errno, "cannot list %s: %m", path);

	tids = reallocarray(moved->tids, known + nr + 1, sizeof(*tids));
	if (tids)
		moved->tids = tids;
	else
		error = libapmu_fail(ENOMEM, "cannot list %s: %m", path);

	for (int i = 0; i < nr; i++) {
		pid_t tid = atoi(entries[i]->d_name);

		if (!error && !bsearch(&tid, tids, known, sizeof(tid), compare_tids))
			tids[moved->nr++] = tid;
		free(entries[i]);
	}
	free(entries);
	if (error)
		return error;

	for (size_t done = known; done < moved->nr; done += TIDS_PER_WRITE) {
		error = write_tids(tasks, tids + done, MIN(moved->nr - done, TIDS_PER_WRITE));
		if (error)
			return fail_with_status(index, error, "tasks");
	}
	qsort(tids, moved->nr, sizeof(*tids), compare_tids);
	return moved->nr - known;
}

int apmu_budget_move(unsigned int index, const char *group, pid_t pid)
{
	int result = 1, tasks = open_file(index, group, "tasks", O_WRONLY);
	struct moved_threads moved = {};

	if (tasks < 0)
		return tasks;

	/* A thread that is started by one that has not been moved yet shows in the next pass. */
	pid = pid ?: getpid();
	for (int pass = 0; result > 0 && pass < MAX_MOVE_PASSES; pass++)
		result = move_new_threads(index, tasks, pid, &moved);
	free(moved.tids);
	close(tasks);
	if (result > 0)
		return libapmu_fail(EAGAIN,
				    "process %d starts threads faster than they can be moved", pid);
	return result;
}

int apmu_budget_watch(unsigned int index)
{
	int error, fd = open_file(index, NULL, "info/enforcement", O_RDONLY);
	char first;

	/* poll() compares with the state at the last read. */
	if (fd < 0 || read(fd, &first, 1) == 1)
		return fd;

	error = errno;
	close(fd);
	return libapmu_fail(error, "cannot read info/enforcement: %m");
}
