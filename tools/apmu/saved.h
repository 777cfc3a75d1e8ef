/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of "apmu budget save". Every released version of it stays readable. */
#ifndef APMU_SAVED_H
#define APMU_SAVED_H

#include "output.h"

/* "-" is standard output or input. */
void save_setup(struct json_object *setup, const char *path);
/* Returns a checked set-up, in which every limit that the file leaves out is lifted. */
json_object *load_setup(const char *path);

#endif
