/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking JSON that people have edited. */
#ifndef APMU_EDITED_JSON_H
#define APMU_EDITED_JSON_H

/*
 * Turns comments, and commas before a closing bracket, into spaces. Returns NULL if @text
 * is then JSON in which no object has two equal keys, or else the fault and its line.
 */
const char *check_json(char *text);

#endif
