// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "budget/edited_json.h"

/* Returns the end of the comment that starts at @text, or NULL if none does. */
static char *skip_comment(char *text)
{
	char *end;

	if (!strncmp(text, "//", 2))
		return strchrnul(text, '\n');
	end = strncmp(text, "/*", 2) ? NULL : strstr(text + 2, "*/");
	return end ? end + 2 : NULL;
}

static char *skip_string(char *text)
{
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return text + !!*text;
}

/* Lines keep their numbers. */
static void blank_extensions(char *text)
{
	char *comma = NULL, *end;

	while (*text) {
		end = skip_comment(text);
		for (; end && text < end; text++)
			*text = *text == '\n' ? '\n' : ' ';
		if (end)
			continue;

		if (comma && strchr("]}", *text))
			*comma = ' ';
		if (!isspace((unsigned char)*text))
			comma = *text == ',' ? text : NULL;
		text = *text == '"' ? skip_string(text) : text + 1;
	}
}

static const char *fault_at(const char *text, const char *place, const char *what,
			    const char *detail)
{
	static char fault[APMU_TEXT_SIZE];
	int line = 1;

	for (; text < place && *text; text++)
		line += *text == '\n';
	snprintf(fault, sizeof(fault), "line %d: %s %.60s", line, what, detail);
	return fault;
}

/* @start is a string in quotes. @keys has those of its object so far, or is NULL for a value. */
static const char *check_string(const char *text, const char *start, json_object *keys)
{
	json_object *string = json_tokener_parse(start);
	const char *key = json_object_get_string(string), *fault = NULL;

	if (!key || strlen(key) != (size_t)json_object_get_string_len(string))
		fault = fault_at(text, start, "not valid JSON:", "a string has a NUL");
	else if (keys && json_object_object_get_ex(keys, key, NULL))
		fault = fault_at(text, start, "duplicate key", json_object_to_json_string(string));
	else if (keys)
		put(keys, key, NULL);
	json_object_put(string);
	return fault;
}

/* json-c has parsed @text. It keeps the last of two equal keys, and takes single quotes. */
static const char *check_strings(char *text)
{
	json_object *open_objects[JSON_TOKENER_DEFAULT_DEPTH + 1] = {};
	const char *fault = NULL;
	int depth = 0;

	for (char *at = text, *next; *at && !fault; at = next) {
		next = *at == '"' ? skip_string(at) : at + 1;
		if (*at == '{')
			open_objects[++depth] = json_object_new_object();
		else if (*at == '}')
			json_object_put(open_objects[depth--]);
		else if (*at == '\'')
			fault = fault_at(text, at, "not valid JSON:", "use double quotes");
		else if (*at == '"')
			fault = check_string(text, at, next[strspn(next, " \t\r\n")] == ':' ?
						       open_objects[depth] : NULL);
	}
	while (depth)
		json_object_put(open_objects[depth--]);
	return fault;
}

const char *parse_edited_json(char *text, struct json_object **root)
{
	struct json_tokener *tokener = json_tokener_new();
	enum json_tokener_error error;
	const char *end;

	if (!tokener)
		err(EXIT_FAILURE, NULL);
	blank_extensions(text);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8 |
					JSON_TOKENER_ALLOW_TRAILING_CHARS);
	*root = json_tokener_parse_ex(tokener, text, strlen(text) + 1);
	error = json_tokener_get_error(tokener);
	end = text + json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);

	if (error != json_tokener_success)
		return fault_at(text, end, "not valid JSON:", json_tokener_error_desc(error));
	if (*end)
		return fault_at(text, end, "not valid JSON:", "end of file expected");
	return check_strings(text);
}
