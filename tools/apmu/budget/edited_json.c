// SPDX-License-Identifier: GPL-2.0-only
/*
 * json-c keeps the last of two equal keys in silence, and Jansson can refuse them. Both
 * define json_object_get() and more, so Jansson is used in this file alone, and only to check.
 */
#include <ctype.h>
#include <string.h>

#include <jansson.h>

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

const char *check_json(char *text)
{
	static char fault[2 * JSON_ERROR_TEXT_LENGTH];
	json_error_t error;
	json_t *root;

	blank_extensions(text);
	root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
	if (root) {
		json_decref(root);
		return NULL;
	}
	snprintf(fault, sizeof(fault), "line %d: %s%s", error.line,
		 json_error_code(&error) == json_error_duplicate_key ? "" : "not valid JSON: ",
		 error.text);
	return fault;
}
