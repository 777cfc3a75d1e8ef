// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "budget/files.h"
#include "common/device.h"

/* sysfs gives a page at a time, and less only at the end. */
#define PIECE		4096
/* Groups come and go, and so would leave their files open without end. */
#define MOST_KEPT	256

/* The descriptors by "GROUP/FILE", or NULL if none are kept. */
static json_object *kept;

/* Returns NULL, with errno, if the file cannot be read. */
static const char *read_whole(int fd)
{
	static char *text;
	static size_t room;
	size_t size = 0;
	ssize_t piece;

	do {
		if (room < size + PIECE + 1) {
			room = 2 * size + PIECE + 1;
			text = realloc(text, room);
		}
		piece = text ? pread(fd, text + size, PIECE, size) : -1;
		if (piece < 0)
			return NULL;
		size += piece;
	} while (piece == PIECE);

	text[size - (size && text[size - 1] == '\n')] = '\0';
	return text;
}

static void close_kept(void)
{
	json_object_iter file;

	json_object_object_foreachC(kept, file)
		close(json_object_get_int(file.val));
	json_object_put(kept);
	resctrl_keep_open();
}

static const char *read_kept(const char *key)
{
	json_object *fd = json_object_object_get(kept, key);
	const char *text = fd ? read_whole(json_object_get_int(fd)) : NULL;

	/* The group has gone, but there may be a new one of its name. */
	if (fd && !text) {
		close(json_object_get_int(fd));
		json_object_object_del(kept, key);
	}
	return text;
}

const char *resctrl_read(const char *group, const char *file)
{
	char key[PATH_MAX];
	const char *text;
	int fd;

	snprintf(key, sizeof(key), "%s/%s", group ?: APMU_DEFAULT_GROUP_NAME, file);
	text = read_kept(key);
	if (text)
		return text;

	fd = apmu_budget_open(0, group, file);
	if (fd == -ENOENT || fd == -ENODEV)
		return "";
	text = read_whole(check(fd));
	if (!text && errno != ENODEV)
		err(EXIT_FAILURE, "cannot read %s", key);

	if (kept && json_object_object_length(kept) == MOST_KEPT)
		close_kept();
	if (kept)
		put_number(kept, key, fd);
	else
		close(fd);
	return text ?: "";
}

void resctrl_keep_open(void)
{
	kept = json_object_new_object();
}
