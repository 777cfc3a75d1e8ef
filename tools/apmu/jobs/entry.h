/* SPDX-License-Identifier: GPL-2.0-only */
/* The entry for one late job, as text or as a line of JSON. */
#ifndef APMU_ENTRY_H
#define APMU_ENTRY_H

#include "jobs/cause.h"

void print_entry(const struct apmu_job *job, const char *group, const struct cause *cause);
void print_entry_as_json(const struct apmu_job *job, const char *group, const struct cause *cause);

#endif
