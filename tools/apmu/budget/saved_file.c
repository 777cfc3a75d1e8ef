// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "budget/edited_json.h"
#include "budget/saved_file.h"
#include "budget/saved_protect.h"
#include "budget/settings.h"
#include "budget/shield_record.h"
#include "common/escape.h"
#include "common/options.h"

#define FORMAT		"apmu-budgets"
#define VERSION		3
#define MAX_BYTES	65536
#define UTF8_BOM	"\xef\xbb\xbf"

enum shape { TEXT, NUMBER, CPUS, NAME, OBJECT, LIST };

struct key {
	const char *name;
	enum shape shape;
};

static const struct key setup_keys[] = {
	{ "format", TEXT }, { "version", NUMBER }, { "period_cycles", NUMBER },
	{ "global_limit", OBJECT }, { "calibration", OBJECT }, { "groups", LIST },
	{ "protect", LIST }, { "shields", OBJECT }, {}
};

static const struct key group_keys[] = {
	{ "name", NAME }, { "cpus", CPUS }, { "mode", TEXT }, { "cache_mode", TEXT },
	{ "enforcer", TEXT }, { "critical", NUMBER },
	{ "burst_us", NUMBER }, { "hush", NUMBER }, { "lead_us", NUMBER },
	{ "job_limit_us", NUMBER }, { "slack_us", NUMBER }, { "deadline_us", NUMBER },
	{ "cgroups", LIST }, { "limits", OBJECT }, {}
};

static const struct key record_keys[] = { { "groups", LIST }, { "changes", LIST }, {} };
static const struct key shielded_keys[] = { { "name", NAME }, { "created", NUMBER }, {} };

static const struct key change_keys[] = {
	{ "shield", NAME }, { "name", NAME }, { "setting", TEXT }, { "before", NAME },
	{ "after", NAME }, {}
};

static const struct key protect_keys[] = {
	{ "throttle", CPUS }, { "period_cycles", NUMBER }, { "params", OBJECT },
	{ "events", LIST }, {}
};

/* The file that is being read. */
static const char *source;

/* A name may have bytes that JSON cannot hold or a terminal should not get. */
static json_object *spell_out(const char *name)
{
	json_object *bytes;

	if (write_escaped(NULL, name, strlen(name)) <= strlen(name))
		return json_object_new_string(name);
	bytes = json_object_new_array();
	while (*name)
		append(bytes, json_object_new_int((unsigned char)*name++));
	return bytes;
}

static void spell_out_names(json_object *list, const struct key *keys)
{
	for_each_item(item, list)
		for (const struct key *key = keys; key->name; key++)
			if (key->shape == NAME && setting_of(item, key->name))
				put(item, key->name, spell_out(setting_of(item, key->name)));
}

static void spell_out_cgroups(json_object *group)
{
	json_object *paths = list_cgroups(group), *spelled = json_object_new_array();

	for_each_item(path, paths)
		append(spelled, spell_out(json_object_get_string(path)));
	if (length_of(paths))
		put(group, "cgroups", spelled);
}

json_object *read_setup_to_save(void)
{
	json_object *setup = read_setup(), *record = record_load(setup);

	put(setup, "protect", read_protect());
	json_object_object_del(record, "threads");
	if (length_of(groups_of(record)))
		put(setup, "shields", record);
	return setup;
}

void save_setup(json_object *setup, FILE *stream)
{
	json_object *file = json_object_new_object();
	json_object *record = json_object_object_get(setup, "shields");
	json_object_iter item;

	put_text(file, "format", FORMAT);
	put_number(file, "version", VERSION);
	json_object_object_foreachC(setup, item)
		put(file, item.key, json_object_get(item.val));
	for_each_item(group, groups_of(setup))
		spell_out_cgroups(group);
	spell_out_names(groups_of(setup), group_keys);
	spell_out_names(groups_of(record), shielded_keys);
	spell_out_names(changes_of(record), change_keys);

	write_escaped_json(stream, json_object_to_json_string_ext(file, JSON_C_TO_STRING_PRETTY |
								  JSON_C_TO_STRING_SPACED |
								  JSON_C_TO_STRING_NOSLASHESCAPE));
	putc('\n', stream);
}

static __noreturn __printf(1, 2) void refuse(const char *format, ...)
{
	char why[2 * APMU_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(why, sizeof(why), format, arguments);
	va_end(arguments);
	errx(EXIT_FAILURE, "%s: %s", source, why);
}

static json_object *parse(FILE *file)
{
	static char buffer[MAX_BYTES + 1];
	size_t size = fread(buffer, 1, sizeof(buffer), file);
	char *text = buffer;
	const char *fault;
	json_object *root;

	if (ferror(file))
		refuse("%m");
	if (size > MAX_BYTES)
		refuse("a saved set-up has at most %d bytes", MAX_BYTES);
	if (strlen(text) != size)
		refuse("this is not UTF-8 text");
	if (!strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
		text += strlen(UTF8_BOM);

	fault = parse_edited_json(text, &root);
	if (fault)
		refuse("%s", fault);
	return root;
}

static bool has_shape(json_object *value, enum shape shape)
{
	switch (json_object_get_type(value)) {
	case json_type_object:
		return shape == OBJECT;
	case json_type_array:
		return shape == LIST || shape == NAME;
	/* The driver judges a number, so it may as well be in quotes. */
	case json_type_string:
		return shape != OBJECT && shape != LIST;
	case json_type_int:
		return shape == NUMBER || shape == CPUS;
	case json_type_double:
		return shape == NUMBER;
	default:
		return false;
	}
}

static void check_shape(const char *key, json_object *value, enum shape shape)
{
	static const char * const names[] = {
		[TEXT] = "a string", [NUMBER] = "a number", [CPUS] = "a string such as \"0,2-3\"",
		[NAME] = "a string", [OBJECT] = "an object", [LIST] = "a list",
	};
	const char *text = json_object_get_string(value);

	if (!has_shape(value, shape))
		refuse("\"%.40s\" must be %s, not %.40s", key, names[shape],
		       json_object_to_json_string(value));
	if (json_object_is_type(value, json_type_string) && strpbrk(text, "\r\n"))
		refuse("\"%.40s\" must be one line of text", key);
	/* The driver takes no exponent. Setting the value drops the file's spelling. */
	if (json_object_is_type(value, json_type_double) && strpbrk(text, "eE"))
		json_object_set_double(value, json_object_get_double(value));
}

static void check_keys(json_object *object, const struct key *keys)
{
	json_object_iter item;

	json_object_object_foreachC(object, item) {
		const struct key *key = keys;

		while (key->name && strcmp(key->name, item.key))
			key++;
		if (!key->name)
			refuse("\"%.40s\" is not a setting here; see apmu-budget(8)", item.key);
		check_shape(item.key, item.val, key->shape);
	}
}

static void check_calibration(json_object *calibration)
{
	struct key keys[NR_CALIBRATION_KEYS + 1] = {};

	for (int i = 0; calibration_keys[i]; i++)
		keys[i] = (struct key){ calibration_keys[i], NUMBER };
	check_keys(calibration, keys);
}

/* Spells the limits in member @key of @object as the driver does, and lifts the rest of @all. */
static void complete_limits(json_object *object, const char *key, json_object *all)
{
	json_object *given = json_object_object_get(object, key) ?: json_object_new_object();
	json_object *limits = json_object_new_object();
	json_object_iter limit;

	json_object_object_foreachC(given, limit) {
		const char *resource = resource_name(limit.key);

		/* Taking the number 16 for the hexadecimal mask 16 would be a guess. */
		check_shape(limit.key, limit.val, strcmp(resource, "L3") ? NUMBER : TEXT);
		if (json_object_object_get(limits, resource))
			refuse("\"%.40s\" is given twice in one \"%s\"", resource, key);
		put(limits, resource, json_object_get(limit.val));
	}
	lift_other_limits(limits, all);
	put(object, key, limits);
}

/* Undoes spell_out(). The text is valid until the next call. */
static const char *join_name(const char *key, json_object *value)
{
	static char name[MAX_BYTES];

	if (!json_object_is_type(value, json_type_array))
		return json_object_get_string(value);
	for (size_t i = 0; i < length_of(value); i++) {
		int byte = json_object_get_int(item_at(value, i));

		if (!json_object_is_type(item_at(value, i), json_type_int) || byte < 1 ||
		    byte > UCHAR_MAX)
			refuse("a \"%s\" that is a list has numbers from 1 to %d", key, UCHAR_MAX);
		name[i] = byte;
	}
	name[length_of(value)] = '\0';
	return name;
}

static void join_names(json_object *object, const struct key *keys)
{
	for (const struct key *key = keys; key->name; key++) {
		json_object *value = json_object_object_get(object, key->name);

		if (value && key->shape == NAME)
			put_text(object, key->name, join_name(key->name, value));
	}
}

static void join_cgroups(json_object *group)
{
	json_object *paths = json_object_get(json_object_object_get(group, "cgroups"));

	json_object_object_del(group, "cgroups");
	for (size_t i = 0; i < length_of(paths); i++) {
		check_shape("cgroups[]", item_at(paths, i), NAME);
		add_line(group, "cgroups", join_name("cgroups[]", item_at(paths, i)));
	}
	json_object_put(paths);
}

/* Returns the group's CPUs. */
static uint64_t complete_group(json_object *groups, json_object *group, json_object *all_limits)
{
	const char *name, *list;
	uint64_t cpus = 0;

	check_shape("groups[]", group, OBJECT);
	check_keys(group, group_keys);
	join_names(group, group_keys);
	join_cgroups(group);
	name = json_object_get_string(json_object_object_get(group, "name"));
	if (!name || !*name)
		refuse("a group has no \"name\"");
	if (find_group(groups, name) != group)
		refuse("there are two groups called %.40s", name);

	list = json_object_get_string(json_object_object_get(group, "cpus"));
	if (!list && strcmp(name, DEFAULT_GROUP))
		refuse("group %.40s has no \"cpus\"; write \"\" for none", name);
	if (list && list[strspn(list, " \t")] && !scan_cpus(list, &cpus))
		refuse("%.40s: \"%.40s\" is not a list of CPUs such as 0,2-3", name, list);
	if (list)
		put_list(group, "cpus", cpus);

	if (!json_object_object_get(group, "cache_mode"))
		put_text(group, "cache_mode", "shareable");
	if (!json_object_object_get(group, "enforcer"))
		put_text(group, "enforcer", "interrupt");
	if (!json_object_object_get(group, "critical"))
		put_number(group, "critical", 0);
	complete_limits(group, "limits", all_limits);
	return cpus;
}

static void complete_groups(json_object *groups, json_object *all_limits)
{
	uint64_t taken = 0;

	if (!groups)
		refuse("there is no list of \"groups\"");
	if (!find_group(groups, DEFAULT_GROUP))
		put_text(append(groups, json_object_new_object()), "name", DEFAULT_GROUP);
	for (size_t i = 0; i < length_of(groups); i++) {
		uint64_t cpus = complete_group(groups, json_object_array_get_idx(groups, i),
					       all_limits);

		if (cpus & taken)
			refuse("CPU %d is in two groups", __builtin_ctzll(cpus & taken));
		taken |= cpus;
	}
}

static void check_protect(json_object *copy)
{
	json_object *params, *events;
	json_object_iter param;

	check_shape("protect[]", copy, OBJECT);
	check_keys(copy, protect_keys);
	if (!json_object_object_get(copy, "throttle"))
		refuse("a \"protect\" has no CPUs to \"throttle\"");
	if (json_object_object_get_ex(copy, "params", &params))
		json_object_object_foreachC(params, param)
			check_shape(param.key, param.val, NUMBER);
	events = json_object_object_get(copy, "events");
	for (size_t i = 0; i < length_of(events); i++)
		check_shape("events[]", json_object_array_get_idx(events, i), TEXT);
}

static void check_record_list(json_object *record, const char *key, const struct key *keys)
{
	json_object *list = json_object_object_get(record, key);

	if (!list)
		refuse("\"shields\" has no list of \"%s\"", key);
	for (size_t i = 0; i < length_of(list); i++) {
		check_shape(key, item_at(list, i), OBJECT);
		check_keys(item_at(list, i), keys);
		join_names(item_at(list, i), keys);
		if (!setting_of(item_at(list, i), "name"))
			refuse("one of the \"%s\" in \"shields\" has no \"name\"", key);
	}
}

static void check_record(json_object *record)
{
	check_keys(record, record_keys);
	check_record_list(record, "groups", shielded_keys);
	check_record_list(record, "changes", change_keys);
	for_each_item(change, changes_of(record))
		if (!setting_of(change, "setting") || !setting_of(change, "before"))
			refuse("a change in \"shields\" lacks its \"setting\" or \"before\"");
}

/* Earlier versions have a number for every group, and the driver takes its default for "auto". */
static void mark_chosen_bursts(json_object *setup)
{
	for_each_item(group, groups_of(setup))
		if (number_of(setup, "version") >= 3 &&
		    !strcasestr(setting_of(group, "burst_us") ?: "auto", "auto"))
			put_number(group, "burst_is_set", 1);
}

static void check_version(json_object *setup)
{
	double version = json_object_get_double(json_object_object_get(setup, "version"));

	if (strcmp(text_of(setup, "format"), FORMAT))
		refuse("this is not a file from 'apmu budget save'");
	if (version < 1 || version > VERSION || version != (int)version)
		refuse("its version is %.20s, and this apmu reads versions 1 to %d",
		       text_of(setup, "version"), VERSION);
}

json_object *load_setup(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	json_object *setup, *part, *now, *top;

	source = file == stdin ? "standard input" : path;
	if (!file)
		refuse("%m");
	setup = parse(file);
	fclose(file);

	check_version(setup);
	check_keys(setup, setup_keys);
	if (json_object_object_get_ex(setup, "calibration", &part))
		check_calibration(part);
	if (json_object_object_get_ex(setup, "shields", &part))
		check_record(part);
	part = json_object_object_get(setup, "protect");
	for (size_t i = 0; i < length_of(part); i++)
		check_protect(json_object_array_get_idx(part, i));

	/* The set-up in force tells which resources this machine has. */
	now = read_setup();
	top = find_group(json_object_object_get(now, "groups"), DEFAULT_GROUP);
	if (json_object_object_get(setup, "global_limit"))
		complete_limits(setup, "global_limit", json_object_object_get(now, "global_limit"));
	complete_groups(json_object_object_get(setup, "groups"),
			json_object_object_get(top, "limits"));
	mark_chosen_bursts(setup);
	json_object_put(now);
	return setup;
}
