/* SPDX-License-Identifier: GPL-2.0-only */
/* Results are built as JSON, then printed as that or as a table. */
#ifndef APMU_OUTPUT_H
#define APMU_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <json-c/json.h>

#include "verb.h"

/**
 * struct column - one column of a table
 * @key: the member of each row to show; "-" stands for one that is null or absent
 * @heading: with the unit
 * @left: it is text, and aligned to the left
 */
struct column {
	const char *key;
	const char *heading;
	bool left;
};

#define for_each_item_from(index, item, array) \
	for (struct json_object *(item); ((item) = item_at(array, index)); (index)++)

/* Declares @item, and runs the loop with each element of @array, which may be absent. */
#define for_each_item(item, array)						\
	for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)	\
		for_each_item_from(item##_index, item, array)

/* Where results go: standard output, unless redirect_output() was called. */
extern FILE *out;

/*
 * "-" is standard output. A file keeps its old contents until the verb returns, and for good
 * if the verb calls exit(), or returns a failure without having written anything.
 */
void redirect_output(const char *path);
/* Exits if anything could not be written. */
void flush_output(void);
/* main() calls this when the verb has returned @status. */
void finish_output(int status);

/* Both return @value, which its parent now owns. */
json_object *put(json_object *object, const char *key, json_object *value);
json_object *append(json_object *array, json_object *value);
void put_text(json_object *object, const char *key, const char *text);
void put_number(json_object *object, const char *key, uint64_t number);
/* What is not finite, such as the mean of nothing, becomes null. */
void put_decimal(json_object *object, const char *key, double number, int decimals);
/* A mask as a list such as "0,2-3". The first one's text is valid until the next call. */
const char *list_of(uint64_t mask);
void put_list(json_object *object, const char *key, uint64_t mask);
/* The member @key, which is added as an empty object if there is none. */
json_object *object_at(json_object *parent, const char *key);
json_object *copy_of(json_object *value);
/* An absent array is empty. */
size_t length_of(json_object *array);
/* NULL beyond the end. */
json_object *item_at(json_object *array, size_t index);
/* A member as a number, or 0. */
double number_of(json_object *object, const char *key);
/* Orders @rows by the number @key, the greatest first. */
void sort_descending(json_object *rows, const char *key);
/* A member as text, or "-". @key may be a JSON pointer, such as "/limits/MB". */
const char *text_of(json_object *object, const char *key);

/*
 * All that follow escape control characters. A name from a user, a file or the driver is
 * printed through one of them, never through fprintf().
 */
void print_text(const char *text);
/* Adds the newline. */
__printf(1, 2) void print_line(const char *format, ...);
/* One line, so that a stream of them is JSON Lines. */
void print_json(json_object *value);
/* @columns ends with an empty entry. */
void print_table(json_object *rows, const struct column *columns);
/* For text: quoted if CSV needs that, and marked if a spreadsheet would take it for a formula. */
void print_csv_field(const char *text);

#endif
