/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of "apmu budget save". Every released version of it stays readable. */
#ifndef APMU_SAVED_FILE_H
#define APMU_SAVED_FILE_H

#include "common/output.h"

/* The set-up in force, with its "protect" policies and the record of its "shields". */
struct json_object *read_setup_to_save(void);
void save_setup(struct json_object *setup, FILE *stream);
/* Returns a checked set-up, with every limit lifted that the file leaves out. "-" is stdin. */
json_object *load_setup(const char *path);

#endif
