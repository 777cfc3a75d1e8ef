// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "options.h"
#include "resctrl.h"

#define RESCTRL		"/sys/class/apmu/apmu0/resctrl"
/* sysfs cuts a write off at a page. */
#define MAX_TEXT	4096

static char error[2 * APMU_TEXT_SIZE];

static int directory(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(RESCTRL, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		errx(EXIT_FAILURE, "cannot open %s: %m (is the apmu module loaded?)", RESCTRL);
	return fd;
}

static int open_file(const char *group, const char *file, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", strcmp(group, DEFAULT_GROUP) ? group : ".", file);
	return openat(directory(), path, flags | O_CLOEXEC);
}

void resctrl_lock(void)
{
	if (flock(directory(), LOCK_EX))
		err(EXIT_FAILURE, "cannot lock %s", RESCTRL);
}

const char *resctrl_read(const char *group, const char *file)
{
	static char text[MAX_TEXT];
	int fd = open_file(group, file, O_RDONLY);
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (size < 0 && errno != ENOENT && errno != ENODEV)
		err(EXIT_FAILURE, "cannot read %s of %s", file, group);
	if (fd >= 0)
		close(fd);
	text[size < 0 ? 0 : size] = 0;
	return trim(text);
}

bool resctrl_write(const char *group, const char *file, const char *text)
{
	bool written;
	int fd;

	if (strlen(text) >= MAX_TEXT - 1) {
		snprintf(error, sizeof(error), "the value for %s is too long", file);
		return false;
	}
	fd = open_file(group, file, O_WRONLY);
	if (fd < 0) {
		snprintf(error, sizeof(error), "cannot write %s: %m%s", file,
			 errno == EACCES ? " (only root may change budgets)" : "");
		return false;
	}
	/* The newline carries an empty text to the driver, too. */
	written = dprintf(fd, "%s\n", text) >= 0;
	close(fd);
	if (!written)
		snprintf(error, sizeof(error), "%s", resctrl_read("info", "last_cmd_status"));
	return written;
}

const char *resctrl_error(void)
{
	return error;
}

bool resctrl_has_group(const char *name)
{
	int fd = !*name || *name == '.' || strchr(name, '/') ? -1 :
		 open_file(name, "schemata", O_PATH);

	return fd >= 0 && !close(fd);
}

json_object *resctrl_groups(void)
{
	json_object *names = json_object_new_array();
	struct dirent **entries;
	int nr = scandirat(directory(), ".", &entries, NULL, alphasort);

	if (nr < 0)
		err(EXIT_FAILURE, "cannot list %s", RESCTRL);
	append(names, json_object_new_string(DEFAULT_GROUP));
	for (int i = 0; i < nr; i++) {
		if (entries[i]->d_type == DT_DIR && resctrl_has_group(entries[i]->d_name))
			append(names, json_object_new_string(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}
