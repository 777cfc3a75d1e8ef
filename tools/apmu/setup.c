// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <signal.h>
#include <string.h>

#include "setup.h"
#include "verb.h"

#define CALIBRATION	"info/ACT"

const char * const calibration_keys[] = {
	[LLC_READ] = "weight_llc_read",
	[LLC_WRITE] = "weight_llc_write",
	[MEM_READ] = "weight_mem_read",
	[MEM_WRITE] = "weight_mem_write",
	[SUSTAINABLE_RATE] = "sustainable_rate",
	NULL
};

/* A number keeps the driver's spelling. Anything else, such as "max", is a string. */
static json_object *new_value(const char *text)
{
	if (!isdigit((unsigned char)*text))
		return json_object_new_string(text);
	if (strchr(text, '.'))
		return json_object_new_double_s(strtod(text, NULL), text);
	return json_object_new_uint64(strtoull(text, NULL, 10));
}

static json_object *read_limits(const char *group, const char *file)
{
	const char *text = resctrl_read(group, file);
	json_object *limits = json_object_new_object();
	char name[16], value[32];
	int used;

	for (; sscanf(text, " %15[^:]:0=%31s%n", name, value, &used) == 2; text += used)
		put(limits, name,
		    strcmp(name, "L3") ? new_value(value) : json_object_new_string(value));
	return limits;
}

static void add_usage(json_object *group, const char *name)
{
	json_object *bytes = new_value(resctrl_read(name, "mon_data/mon_L3_00/mbm_total_bytes"));

	if (json_object_is_type(bytes, json_type_string)) {
		json_object_put(bytes);
		bytes = NULL;
	}
	put(group, "mbm_total_bytes", bytes);
	put(group, "throttle_count", new_value(resctrl_read(name, "throttle_count")));
	put(group, "throttle_time_us", new_value(resctrl_read(name, "throttle_time_us")));
}

static json_object *read_groups(bool with_usage)
{
	json_object *names = resctrl_groups(), *groups = json_object_new_array();

	for (size_t i = 0; i < length_of(names); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(names, i));
		json_object *group = json_object_new_object();

		put_text(group, "name", name);
		/* The default group's CPUs are no setting, but whatever the others leave. */
		if (with_usage || strcmp(name, DEFAULT_GROUP))
			put_text(group, "cpus", resctrl_read(name, "cpus_list"));
		put_text(group, "mode", resctrl_read(name, "budget_mode"));
		put(group, "burst_us", new_value(resctrl_read(name, "burst_us")));
		put(group, "limits", read_limits(name, "schemata"));
		if (with_usage)
			add_usage(group, name);

		if (resctrl_has_group(name))
			append(groups, group);
		else
			json_object_put(group);
	}
	json_object_put(names);
	return groups;
}

json_object *read_groups_with_usage(void)
{
	return read_groups(true);
}

json_object *read_calibration(void)
{
	json_object *calibration = json_object_new_object();

	for (const char * const *key = calibration_keys; *key; key++)
		put(calibration, *key, new_value(resctrl_read(CALIBRATION, *key)));
	return calibration;
}

json_object *read_setup(void)
{
	json_object *setup = json_object_new_object();

	put(setup, "period_cycles", new_value(resctrl_read("info", "period_cycles")));
	put(setup, "global_limit", read_limits("info", "global_limit"));
	put(setup, "calibration", read_calibration());
	put(setup, "groups", read_groups(false));
	return setup;
}

json_object *find_group(json_object *groups, const char *name)
{
	for (size_t i = 0; i < length_of(groups); i++) {
		json_object *group = json_object_array_get_idx(groups, i);

		if (!strcmp(text_of(group, "name"), name))
			return group;
	}
	return NULL;
}

void lift_other_limits(json_object *limits, bool of_group)
{
	json_object *all = of_group ? read_limits(DEFAULT_GROUP, "schemata") :
				      read_limits("info", "global_limit");
	json_object_iter resource, given;

	json_object_object_foreachC(all, resource) {
		bool named = false;

		json_object_object_foreachC(limits, given)
			named |= !strcasecmp(given.key, resource.key);
		if (!named)
			put_text(limits, resource.key, "max");
	}
	json_object_put(all);
}

/**
 * struct pass - one series of writes
 * @undoing: go on after a refusal, to put back as much as can be
 * @refusal: the first one, or empty
 */
struct pass {
	bool undoing;
	char refusal[3 * APMU_TEXT_SIZE];
};

/* @what tells the user which part was refused. A NULL @text writes nothing. */
static void write_text(struct pass *pass, const char *what, const char *group, const char *file,
		       const char *text)
{
	if (!text || (pass->refusal[0] && !pass->undoing) || resctrl_write(group, file, text))
		return;
	if (!pass->refusal[0])
		snprintf(pass->refusal, sizeof(pass->refusal), "%.40s: %s", what, resctrl_error());
}

static const char *member(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void write_limits(struct pass *pass, const char *what, const char *group, const char *file,
			 json_object *limits)
{
	json_object_iter limit;
	FILE *lines;
	size_t size;
	char *text;

	if (!limits || !json_object_object_length(limits))
		return;
	lines = open_memstream(&text, &size);
	if (!lines)
		err(EXIT_FAILURE, NULL);
	json_object_object_foreachC(limits, limit)
		fprintf(lines, "%s%s=%s\n", limit.key, strchr(limit.key, ':') ? "" : ":0",
			json_object_get_string(limit.val));
	fclose(lines);
	write_text(pass, what, group, file, text);
	free(text);
}

static void write_calibration(struct pass *pass, json_object *calibration)
{
	/* The zeroes go last, as the weights may at no moment all be 0. */
	for (int zeroes = 0; zeroes < 2; zeroes++) {
		for (const char * const *key = calibration_keys; *key; key++) {
			const char *text = member(calibration, *key);

			if (text && (strtod(text, NULL) == 0) == zeroes)
				write_text(pass, *key, CALIBRATION, *key, text);
		}
	}
}

/* The CPUs come last, so that they never run under half of the settings. */
static void write_group(struct pass *pass, json_object *group)
{
	const char *name = member(group, "name");

	if (!resctrl_has_group(name))
		write_text(pass, name, DEFAULT_GROUP, "new_group", name);
	write_text(pass, name, name, "budget_mode", member(group, "mode"));
	write_text(pass, name, name, "burst_us", member(group, "burst_us"));
	write_limits(pass, name, name, "schemata", json_object_object_get(group, "limits"));
	write_text(pass, name, name, "cpus_list", member(group, "cpus"));
}

/* Deletes the groups that @wanted lacks, until no more than @keep of them are left. */
static void prune_groups(struct pass *pass, json_object *wanted, size_t keep)
{
	json_object *names = resctrl_groups();

	for (size_t i = 1; i < length_of(names); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(names, i));

		if (find_group(wanted, name))
			continue;
		if (keep)
			keep--;
		else
			write_text(pass, name, DEFAULT_GROUP, "delete_group", name);
	}
	json_object_put(names);
}

static void write_setup(struct pass *pass, json_object *change, bool prune)
{
	json_object *groups = json_object_object_get(change, "groups");
	json_object *top = find_group(groups, DEFAULT_GROUP);
	size_t room = strtoul(resctrl_read("info", "max_groups"), NULL, 10);
	size_t needed = length_of(groups) - !!top;

	if (needed > room) {
		snprintf(pass->refusal, sizeof(pass->refusal), "There can be at most %zu groups.",
			 room);
		return;
	}
	write_text(pass, "period_cycles", "info", "period_cycles", member(change, "period_cycles"));
	write_calibration(pass, json_object_object_get(change, "calibration"));
	write_limits(pass, "global_limit", "info", "global_limit",
		     json_object_object_get(change, "global_limit"));

	/* Old groups go as late as they can: a refusal then spares them and their counts. */
	if (prune)
		prune_groups(pass, groups, room - needed);
	for (size_t i = 0; i < length_of(groups); i++)
		if (json_object_array_get_idx(groups, i) != top)
			write_group(pass, json_object_array_get_idx(groups, i));
	if (top)
		write_group(pass, top);
	if (prune)
		prune_groups(pass, groups, 0);
}

void apply_setup(json_object *change, bool prune)
{
	struct pass forward = {}, back = { .undoing = true };
	json_object *before;
	sigset_t all, mask;

	resctrl_lock();
	before = read_setup();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);
	write_setup(&forward, change, prune);
	if (forward.refusal[0]) {
		if (!json_object_equal(before, read_setup()))
			write_setup(&back, before, true);
		if (!json_object_equal(before, read_setup()))
			warnx("the earlier set-up could not be put back: %s", back.refusal);
		errx(EXIT_FAILURE, "%s", forward.refusal);
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
}
