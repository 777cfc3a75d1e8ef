/* SPDX-License-Identifier: GPL-2.0-only */
/* The summary of each group's jobs. */
#ifndef APMU_SUMMARY_H
#define APMU_SUMMARY_H

#include "common/output.h"

/* @groups are of a set-up. Their counts are read now. */
void print_summary(struct json_object *groups, bool json);

#endif
