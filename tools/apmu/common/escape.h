/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names come from other users and from files, so they may hold anything. These functions
 * keep a terminal from taking such text for commands.
 */
#ifndef APMU_ESCAPE_H
#define APMU_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/*
 * Writes @text with \xNN for each byte of a control character or of what is not UTF-8.
 * Returns how many characters that makes. With a NULL @stream it only counts them.
 */
size_t write_escaped(FILE *stream, const char *text, size_t size);
/* The same for serialised JSON, in JSON's own escapes. */
void write_escaped_json(FILE *stream, const char *json);
/* Escapes all that goes to stderr from now on, except the newline that ends a write. */
void escape_messages(void);

#endif
