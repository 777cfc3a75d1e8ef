/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a page of HTML in which users' text stays text. */
#ifndef APMU_HTML_H
#define APMU_HTML_H

#include "verb.h"

/* Writes the head, with the style, to @stream. All further output goes there. */
void html_begin(FILE *stream, const char *title);
/* @format is markup. It may have %s, which is escaped, %% and the conversions for a double. */
__printf(1, 2) void html(const char *format, ...);
void html_end(void);

#endif
