/* SPDX-License-Identifier: GPL-2.0-only */
/* The evidence for a safety assessor, as one page of HTML that needs no other file. */
#ifndef APMU_TUNE_REPORT_H
#define APMU_TUNE_REPORT_H

#include "tune/trials.h"

/* @result is from search_shield(), whose set-up is still in force. */
void write_report(FILE *page, const struct trials *trials, struct json_object *result);

#endif
