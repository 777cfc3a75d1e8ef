// SPDX-License-Identifier: GPL-2.0-only
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "common/atomic_file.h"
#include "common/escape.h"
#include "common/output.h"

#define MAX_COLUMNS	32

FILE *out;

void redirect_output(const char *path)
{
	if (strcmp(path, "-"))
		out = begin_replacement(path);
}

void flush_output(void)
{
	if (fflush(out) || ferror(out))
		err(EXIT_FAILURE, "cannot write the output");
}

void finish_output(int status)
{
	flush_output();
	/* A verb passes on the status of its command, so a failure may have whole results. */
	if (status == EXIT_SUCCESS || ftell(out) > 0)
		finish_replacement();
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

/* Writes backwards from @end, and returns the start. printf() is slow with fractions. */
static char *format_fixed(char *end, long long scaled, int decimals)
{
	unsigned long long digits = llabs(scaled);

	*--end = '\0';
	for (int place = -decimals; digits || place <= 0; place++) {
		if (decimals && !place)
			*--end = '.';
		*--end = '0' + digits % 10;
		digits /= 10;
	}
	if (scaled < 0)
		*--end = '-';
	return end;
}

void put_decimal(json_object *object, const char *key, double number, int decimals)
{
	char room[64], *text = room;
	double scaled = number;

	for (int i = 0; i < decimals; i++)
		scaled *= 10;
	if (fabs(scaled) < 1LL << DBL_MANT_DIG)
		text = format_fixed(room + sizeof(room), llrint(scaled), decimals);
	else if (isfinite(number))
		snprintf(room, sizeof(room), "%.*f", decimals, number);
	put(object, key, isfinite(number) ? json_object_new_double_s(number, text) : NULL);
}

const char *list_of(uint64_t mask)
{
	static char text[64 * 3];
	char *end = text;

	*text = '\0';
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
	return text;
}

void put_list(json_object *object, const char *key, uint64_t mask)
{
	put_text(object, key, list_of(mask));
}

json_object *object_at(json_object *parent, const char *key)
{
	return json_object_object_get(parent, key) ?: put(parent, key, json_object_new_object());
}

json_object *copy_of(json_object *value)
{
	json_object *copy = NULL;

	if (json_object_deep_copy(value, &copy, NULL))
		err(EXIT_FAILURE, NULL);
	return copy;
}

size_t length_of(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

json_object *item_at(json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}

double number_of(json_object *object, const char *key)
{
	return json_object_get_double(json_object_object_get(object, key));
}

/* json-c passes no context to a comparison. */
static const char *sort_key;

static int compare_rows(const void *a, const void *b)
{
	double first = number_of(*(json_object **)a, sort_key);
	double second = number_of(*(json_object **)b, sort_key);

	return (first < second) - (first > second);
}

void sort_descending(json_object *rows, const char *key)
{
	sort_key = key;
	json_object_array_sort(rows, compare_rows);
}

const char *text_of(json_object *object, const char *key)
{
	json_object *member = json_object_object_get(object, key);
	const char *text;

	if (*key == '/')
		json_pointer_get(object, key, &member);
	/* json_object_new_double_s() has left the text there, and json-c would copy it. */
	text = json_object_is_type(member, json_type_double) ? json_object_get_userdata(member) :
							       NULL;
	text = text ?: json_object_get_string(member);
	return text && *text ? text : "-";
}

void print_text(const char *text)
{
	write_escaped(out, text, strlen(text));
}

void print_line(const char *format, ...)
{
	va_list arguments;
	char *line;
	int size;

	va_start(arguments, format);
	size = vasprintf(&line, format, arguments);
	va_end(arguments);
	if (size < 0)
		err(EXIT_FAILURE, "cannot write the output");
	print_text(line);
	putc('\n', out);
	free(line);
}

void print_json(json_object *value)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	write_escaped_json(out, json_object_to_json_string_ext(value, flags));
	putc('\n', out);
}

/* Row 0 is the headings. */
static const char *cell(json_object *rows, size_t row, const struct column *column)
{
	return row ? text_of(json_object_array_get_idx(rows, row - 1), column->key) :
		     column->heading;
}

static int width_of(const char *text)
{
	return write_escaped(NULL, text, strlen(text));
}

static void print_spaces(int nr)
{
	while (nr-- > 0)
		putc_unlocked(' ', out);
}

static void print_cell(const char *text, const struct column *column, int width)
{
	int padding = width - width_of(text);
	bool last = !column[1].key;

	if (!column->left)
		print_spaces(padding);
	print_text(text);
	if (last)
		putc('\n', out);
	else
		print_spaces(2 + (column->left ? padding : 0));
}

void print_table(json_object *rows, const struct column *columns)
{
	size_t nr_rows = json_object_array_length(rows);
	int widths[MAX_COLUMNS] = {};

	for (size_t row = 0; row <= nr_rows; row++) {
		for (int i = 0; columns[i].key; i++) {
			int width = width_of(cell(rows, row, &columns[i]));

			if (width > widths[i])
				widths[i] = width;
		}
	}
	for (size_t row = 0; row <= nr_rows; row++)
		for (int i = 0; columns[i].key; i++)
			print_cell(cell(rows, row, &columns[i]), &columns[i], widths[i]);
}

void print_csv_field(const char *text)
{
	const char *quote = strpbrk(text, ",\"") ? "\"" : "";

	fputs(quote, out);
	/* A spreadsheet would run a field that starts so as a formula. */
	if (strspn(text + strspn(text, " "), "=+-@"))
		putc('\'', out);
	while (*text) {
		size_t size = strcspn(text, "\"");

		write_escaped(out, text, size);
		text += size;
		if (*text) {
			fputs("\"\"", out);
			text++;
		}
	}
	fputs(quote, out);
}
