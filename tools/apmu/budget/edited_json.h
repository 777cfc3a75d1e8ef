/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing JSON that people have edited. */
#ifndef APMU_EDITED_JSON_H
#define APMU_EDITED_JSON_H

#include "common/output.h"

/*
 * Allows comments and trailing commas, which it blanks in @text, and refuses a key that an object
 * has twice. Returns NULL with the value in @root, or what is wrong and on which line.
 */
const char *parse_edited_json(char *text, struct json_object **root);

#endif
