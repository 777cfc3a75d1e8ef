// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>

#include "options.h"
#include "saved.h"
#include "setup.h"

#define FORMAT		"apmu-budgets"
#define VERSION		1
#define MAX_BYTES	65536
#define UTF8_BOM	"\xef\xbb\xbf"

enum shape { TEXT, NUMBER, OBJECT, LIST };

struct key {
	const char *name;
	enum shape shape;
};

static const struct key setup_keys[] = {
	{ "format", TEXT }, { "version", NUMBER }, { "period_cycles", NUMBER },
	{ "global_limit", OBJECT }, { "calibration", OBJECT }, { "groups", LIST }, {}
};

static const struct key group_keys[] = {
	{ "name", TEXT }, { "cpus", TEXT }, { "mode", TEXT }, { "burst_us", NUMBER },
	{ "limits", OBJECT }, {}
};

/* The file that is being read. */
static const char *source;

void save_setup(json_object *setup, const char *path)
{
	json_object *file = json_object_new_object();
	json_object_iter item;
	const char *text;

	put_text(file, "format", FORMAT);
	put_number(file, "version", VERSION);
	json_object_object_foreachC(setup, item)
		put(file, item.key, json_object_get(item.val));
	text = json_object_to_json_string_ext(file,
					      JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);

	redirect_output(path);
	fprintf(out, "%s\n", text);
}

static __noreturn __printf(1, 2) void refuse(const char *format, ...)
{
	char why[APMU_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(why, sizeof(why), format, arguments);
	va_end(arguments);
	errx(EXIT_FAILURE, "%s: %s", source, why);
}

static int line_at(const char *text, size_t offset)
{
	int line = 1;

	while (offset--)
		line += *text++ == '\n';
	return line;
}

static json_object *parse(FILE *file)
{
	static char buffer[MAX_BYTES + 1];
	size_t size = fread(buffer, 1, sizeof(buffer), file), end;
	json_tokener *tokener = json_tokener_new();
	const char *text = buffer;
	json_object *root;

	if (ferror(file))
		refuse("%m");
	if (size > MAX_BYTES)
		refuse("a saved set-up has at most %d bytes", MAX_BYTES);
	if (strlen(text) != size)
		refuse("this is not UTF-8 text");
	if (!strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
		text += strlen(UTF8_BOM);

	root = json_tokener_parse_ex(tokener, text, strlen(text) + 1);
	end = json_tokener_get_parse_end(tokener);
	if (json_tokener_get_error(tokener) != json_tokener_success)
		refuse("line %d: not valid JSON: %s", line_at(text, end),
		       json_tokener_error_desc(json_tokener_get_error(tokener)));
	if (text[end])
		refuse("line %d: there is more after the set-up's end", line_at(text, end));
	json_tokener_free(tokener);
	return root;
}

static void check_shape(const char *key, json_object *value, enum shape shape)
{
	static const char * const names[] = { "a string", "a number", "an object", "a list" };
	json_type type = json_object_get_type(value);
	/* The driver judges a number, so it may as well be in quotes. */
	bool fits = shape == OBJECT ? type == json_type_object :
		    shape == LIST ? type == json_type_array :
		    type == json_type_string ||
		    (shape == NUMBER && (type == json_type_int || type == json_type_double));
	const char *text;

	if (!fits)
		refuse("\"%.40s\" must be %s, not %.40s", key, names[shape],
		       json_object_to_json_string(value));
	text = json_object_get_string(value);
	if (type == json_type_string &&
	    (int)strcspn(text, "\r\n") != json_object_get_string_len(value))
		refuse("\"%.40s\" must be one line of text", key);
	/* The driver takes no exponent. Setting the value drops the file's spelling. */
	if (type == json_type_double && strpbrk(text, "eE"))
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
	struct key keys[SUSTAINABLE_RATE + 2] = {};

	for (int i = 0; calibration_keys[i]; i++)
		keys[i] = (struct key){ calibration_keys[i], NUMBER };
	check_keys(calibration, keys);
}

static void complete_limits(json_object *limits, bool of_group)
{
	json_object_iter limit;

	/* Taking the number 16 for the hexadecimal mask 16 would be a guess. */
	json_object_object_foreachC(limits, limit)
		check_shape(limit.key, limit.val, strncasecmp(limit.key, "L3", 2) ? NUMBER : TEXT);
	lift_other_limits(limits, of_group);
}

/* Returns the group's CPUs. */
static uint64_t complete_group(json_object *groups, json_object *group)
{
	const char *name;
	uint64_t cpus = 0;

	check_shape("groups[]", group, OBJECT);
	check_keys(group, group_keys);
	name = json_object_get_string(json_object_object_get(group, "name"));
	if (!name || !*name)
		refuse("a group has no \"name\"");
	if (strpbrk(name, " \t"))
		refuse("the group name \"%.40s\" has a space in it", name);
	if (find_group(groups, name) != group)
		refuse("there are two groups called %.40s", name);

	if (json_object_object_get(group, "cpus")) {
		const char *list = json_object_get_string(json_object_object_get(group, "cpus"));

		if (*list && !scan_cpus(list, &cpus))
			refuse("%.40s: \"%.40s\" is not a list of CPUs such as 0,2-3", name, list);
	} else if (strcmp(name, DEFAULT_GROUP)) {
		refuse("group %.40s has no \"cpus\"", name);
	}
	complete_limits(json_object_object_get(group, "limits") ?:
			put(group, "limits", json_object_new_object()), true);
	return cpus;
}

static void complete_groups(json_object *groups)
{
	uint64_t taken = 0;

	if (!groups)
		refuse("there is no list of \"groups\"");
	if (!find_group(groups, DEFAULT_GROUP))
		put_text(append(groups, json_object_new_object()), "name", DEFAULT_GROUP);
	for (size_t i = 0; i < length_of(groups); i++) {
		uint64_t cpus = complete_group(groups, json_object_array_get_idx(groups, i));

		if (cpus & taken)
			refuse("CPU %d is in two groups", __builtin_ctzll(cpus & taken));
		taken |= cpus;
	}
}

json_object *load_setup(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	json_object *setup, *part;

	source = file == stdin ? "standard input" : path;
	if (!file)
		refuse("%m");
	setup = parse(file);
	fclose(file);

	if (strcmp(text_of(setup, "format"), FORMAT))
		refuse("this is not a file from 'apmu budget save'");
	if (json_object_get_double(json_object_object_get(setup, "version")) != VERSION)
		refuse("its version is %.20s, and this apmu reads version %d",
		       text_of(setup, "version"), VERSION);
	check_keys(setup, setup_keys);
	if (json_object_object_get_ex(setup, "calibration", &part))
		check_calibration(part);
	if (json_object_object_get_ex(setup, "global_limit", &part))
		complete_limits(part, false);
	complete_groups(json_object_object_get(setup, "groups"));
	return setup;
}
