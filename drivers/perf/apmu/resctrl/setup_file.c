// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file info/setup: many writes as one step. Each line is "GROUP/FILE TEXT" or
 * "info/FILE TEXT", and is handed to that file. The last is "apply" or "replace".
 */
#include <linux/bitmap.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "internal.h"

#define SPACES		" \t\r\n"
#define INFO		"info"
#define APPLY		"apply"
#define REPLACE		"replace"

/* Where the files that are being printed lie: "@owner/" or "@owner/@directory/". */
struct place {
	const char *owner;
	const char *directory;
};

static void print_name(struct seq_buf *out, const char *name)
{
	for (const u8 *c = name; *c; c++)
		seq_buf_printf(out, *c > ' ' && *c <= '~' && *c != '\\' ? "%c" : "\\%03o", *c);
}

static void print_setting(struct apmu_resctrl_access *access, struct seq_buf *out,
			  const struct apmu_resctrl_file *file, struct place place)
{
	char *rest = access->resctrl->scratch;
	struct seq_buf contents;

	seq_buf_init(&contents, rest, PAGE_SIZE - 1);
	access->arg = file->arg;
	file->show(access, &contents);
	rest[seq_buf_used(&contents)] = '\0';

	while (rest && *rest) {
		print_name(out, place.owner);
		if (place.directory)
			seq_buf_printf(out, "/%s", place.directory);
		seq_buf_printf(out, "/%s %s\n", file->name, strsep(&rest, "\n"));
	}
}

static void print_settings(struct apmu_resctrl_access *access, struct seq_buf *out,
			   const struct apmu_resctrl_file *list, struct place place)
{
	for (const struct apmu_resctrl_file *file = list; apmu_is_file(file); file++) {
		if (file->children)
			print_settings(access, out, file->children,
				       (struct place){ place.owner,
						       file->name ?: place.directory });
		if (!(file->flags & APMU_FILE_SAVED))
			continue;

		/* The default group's CPUs are no setting, but whatever the others leave. */
		if (access->id != APMU_DEFAULT_GROUP || strcmp(file->name, "cpus_list"))
			print_setting(access, out, file, place);
	}
}

void apmu_resctrl_setup_show(struct apmu_resctrl_access *access, struct seq_buf *out)
{
	const struct apmu_resctrl_table *table = access->resctrl->table;

	access->saving = true;
	print_settings(access, out, table->info.children, (struct place){ INFO });
	for (access->id = 0; access->id < APMU_NR_CONTROL_IDS; access->id++) {
		const struct apmu_group *group = &access->setup->groups[access->id];

		if (group->serial)
			print_settings(access, out, table->control.children,
				       (struct place){ group->name });
	}
	seq_buf_printf(out, REPLACE "\n");
}

/* Returns the first character of the last line that has any. */
static const char *last_line(const char *text, size_t size)
{
	const char *start = text + size;

	while (start > text && strchr(SPACES, start[-1]))
		start--;
	while (start > text && start[-1] != '\n' && start[-1] != '\r')
		start--;

	return start + strspn(start, SPACES);
}

static bool is_word(const char *line, const char *word)
{
	size_t length = strlen(word);

	return !strncasecmp(line, word, length) && !line[length + strspn(line + length, SPACES)];
}

bool apmu_resctrl_setup_is_whole(const char *text, size_t size)
{
	const char *line = last_line(text, size);

	return is_word(line, APPLY) || is_word(line, REPLACE);
}

/**
 * struct line - one line, cut up
 * @owner: a group's name, or "info"
 * @path: of a file below that; empty if the line only names a group
 * @text: for that file
 * @renamed: holds @owner if that has had to change
 */
struct line {
	char *owner;
	char *path;
	char *text;
	char renamed[32];
};

/* A saved group whose name has since become a file's gets "_" appended. */
static void rename_if_taken(struct apmu_resctrl_access *access, struct line *line)
{
	const struct apmu_resctrl_file *file;

	file = apmu_resctrl_find_file(access->resctrl->table->top.children, line->owner);
	if (access->restoring && file && file->flags & APMU_FILE_NEWER) {
		snprintf(line->renamed, sizeof(line->renamed), "%s_", file->name);
		line->owner = line->renamed;
	}
}

/* Returns 1 and the next line that is not empty, or 0 at the end. */
static int next_line(struct apmu_resctrl_access *access, char **rest, struct line *line)
{
	char *why = access->why;

	*rest += strspn(*rest, SPACES);
	if (!**rest)
		return 0;

	/* The text was cut off after a newline, so every line ends in one. */
	line->text = strsep(rest, "\r\n");
	line->path = strsep(&line->text, " \t");
	line->text = line->text ? apmu_resctrl_trim(line->text) : line->path + strlen(line->path);
	line->owner = strsep(&line->path, "/");
	if (!line->path || (!*line->path && *line->text))
		return apmu_refuse(why, -EINVAL,
				   "'%.32s' is not of the form GROUP/FILE, such as bulk/schemata.",
				   line->owner);
	if (string_unescape_inplace(line->owner, UNESCAPE_OCTAL) != strlen(line->owner))
		return apmu_refuse(why, -EINVAL, "A group's name cannot have a NUL byte.");

	rename_if_taken(access, line);
	return 1;
}

/* Older texts lack these settings, and describe a machine without them. */
static void reset_newer_settings(struct apmu_setup *setup, int id)
{
	setup->groups[id].hush = setup->fresh.hush;
	setup->groups[id].lead_us = setup->fresh.lead_us;
	setup->groups[id].job_limit_us = setup->fresh.job_limit_us;
	setup->groups[id].slack_us = setup->fresh.slack_us;
	setup->groups[id].deadline_us = setup->fresh.deadline_us;
	apmu_cgroup_tags_remove(&setup->cgroups, id);
}

/*
 * This comes first, so that the new groups can have the places of the old. A group that
 * came through the filesystem is its client's to delete: it may be a running container's.
 */
static int make_way_for(struct apmu_resctrl_access *access, const char *text)
{
	char *copy = kvmalloc(strlen(text) + 1, GFP_KERNEL), *rest = copy;
	DECLARE_BITMAP(named, APMU_NR_CONTROL_IDS) = { BIT(APMU_DEFAULT_GROUP) };
	struct apmu_setup *setup = access->staged;
	struct line line;
	int id, ret;

	if (!copy)
		return -ENOMEM;

	memcpy(copy, text, strlen(text) + 1);
	while ((ret = next_line(access, &rest, &line)) > 0) {
		id = apmu_group_find(setup, APMU_NO_PARENT, line.owner);
		if (id >= 0)
			__set_bit(id, named);
	}
	kvfree(copy);

	for (id = 0; id < APMU_NR_CONTROL_IDS; id++) {
		if (test_bit(id, named))
			reset_newer_settings(setup, id);
		else if (setup->groups[id].serial && !setup->groups[id].from_filesystem)
			apmu_group_delete(setup, id);
	}

	return ret;
}

static int edit_file(struct apmu_resctrl_access *access, const struct apmu_resctrl_file *list,
		     const struct line *line)
{
	const struct apmu_resctrl_file *file;

	file = apmu_resctrl_find_file(list, line->path);
	if (!file || !file->edit || file->flags & (APMU_FILE_GROUPS | APMU_FILE_DIRECT))
		return apmu_refuse(access->why, -EINVAL, "There is no such setting.");

	if (!(file->flags & APMU_FILE_NAMES)) {
		int err = apmu_resctrl_check_text(line->text, strlen(line->text), access->why);

		if (err)
			return err;
	}

	access->arg = file->arg;
	return file->edit(access, line->text);
}

static int edit_line(struct apmu_resctrl_access *access, const struct line *line)
{
	const struct apmu_resctrl_table *table = access->resctrl->table;

	if (!strcmp(line->owner, INFO) && *line->path)
		return edit_file(access, table->info.children, line);

	access->id = apmu_group_find(access->setup, APMU_NO_PARENT, line->owner);
	if (access->id < 0)
		access->id = apmu_resctrl_create_group(access, APMU_NO_PARENT, line->owner);
	if (access->id < 0)
		return access->id;

	return *line->path ? edit_file(access, table->control.children, line) : 0;
}

static void blame_line(const struct line *line, char *why)
{
	char cause[APMU_TEXT_SIZE];

	if (strscpy(cause, why, sizeof(cause)))
		scnprintf(why, APMU_STATUS_SIZE, "%.40s%s%.32s: %s", line->owner,
			  *line->path ? "/" : "", line->path, cause);
}

static void raise_budget(u32 *budget, u32 floor)
{
	if (*budget != APMU_NO_BUDGET)
		*budget = max(*budget, floor);
}

static void raise_to_floors(struct apmu_resctrl_access *access)
{
	struct apmu_setup *setup = access->staged;

	for (int resource = 0; resource < APMU_NR_BANDWIDTHS; resource++) {
		raise_budget(&setup->global_limit.values[resource],
			     access->caps->schemata.budgets[resource].min);
		for (int id = 0; id < APMU_NR_CONTROL_IDS; id++)
			raise_budget(&setup->groups[id].schemata.values[resource],
				     apmu_budgets_floor(access->apmu, setup, resource,
							&setup->groups[id]));
	}
}

int apmu_resctrl_setup_edit(struct apmu_resctrl_access *access, char *text)
{
	char *end = text + (last_line(text, strlen(text)) - text);
	struct line line;
	int ret;

	access->restoring = is_word(end, REPLACE);
	*end = '\0';
	if (access->restoring) {
		ret = make_way_for(access, text);
		if (ret)
			return ret;
	}

	while ((ret = next_line(access, &text, &line)) > 0) {
		ret = edit_line(access, &line);
		if (ret) {
			blame_line(&line, access->why);
			return ret;
		}
	}

	if (!ret && access->restoring)
		raise_to_floors(access);

	return ret;
}
