// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "output.h"
#include "verb.h"

#define MAX_COLUMNS	32

FILE *out;

void redirect_output(const char *path)
{
	if (!strcmp(path, "-"))
		return;
	out = fopen(path, "we");
	if (!out)
		err(EXIT_FAILURE, "cannot write %s", path);
}

void flush_output(void)
{
	if (fflush(out) || ferror(out))
		err(EXIT_FAILURE, "cannot write the output");
}

json_object *put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

json_object *append(json_object *array, json_object *value)
{
	json_object_array_add(array, value);
	return value;
}

void put_text(json_object *object, const char *key, const char *text)
{
	put(object, key, json_object_new_string(text));
}

void put_number(json_object *object, const char *key, uint64_t number)
{
	put(object, key, json_object_new_uint64(number));
}

void put_decimal(json_object *object, const char *key, double number, int decimals)
{
	char text[64];

	snprintf(text, sizeof(text), "%.*f", decimals, number);
	put(object, key, isfinite(number) ? json_object_new_double_s(number, text) : NULL);
}

void put_list(json_object *object, const char *key, uint64_t mask)
{
	char text[64 * 3] = "", *end = text;

	for (int first = 0, last; first < 64; first = last + 1) {
		last = first;
		if (!(mask >> first & 1))
			continue;
		while (last < 63 && mask >> (last + 1) & 1)
			last++;
		end += sprintf(end, "%s%d", end == text ? "" : ",", first);
		if (last > first)
			end += sprintf(end, "-%d", last);
	}
	put_text(object, key, text);
}

size_t length_of(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

const char *text_of(json_object *object, const char *key)
{
	json_object *member = json_object_object_get(object, key);
	const char *text;

	if (*key == '/')
		json_pointer_get(object, key, &member);
	text = json_object_get_string(member);
	return text && *text ? text : "-";
}

void print_json(json_object *value)
{
	fprintf(out, "%s\n", json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* Row 0 is the headings. */
static const char *cell(json_object *rows, size_t row, const struct column *column)
{
	return row ? text_of(json_object_array_get_idx(rows, row - 1), column->key) :
		     column->heading;
}

void print_table(json_object *rows, const struct column *columns)
{
	size_t nr_rows = json_object_array_length(rows);
	int widths[MAX_COLUMNS] = {};

	for (size_t row = 0; row <= nr_rows; row++) {
		for (int i = 0; columns[i].key; i++) {
			int width = strlen(cell(rows, row, &columns[i]));

			if (width > widths[i])
				widths[i] = width;
		}
	}
	for (size_t row = 0; row <= nr_rows; row++) {
		for (int i = 0; columns[i].key; i++) {
			bool last = !columns[i + 1].key;
			int width = !columns[i].left ? widths[i] : last ? 0 : -widths[i];

			fprintf(out, "%*s%s", width, cell(rows, row, &columns[i]),
				last ? "\n" : "  ");
		}
	}
}

void print_csv_field(const char *text)
{
	if (!strpbrk(text, ",\"\r\n")) {
		fputs(text, out);
		return;
	}
	putc('"', out);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', out);
		putc(*text, out);
	}
	putc('"', out);
}
