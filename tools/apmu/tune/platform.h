/* SPDX-License-Identifier: GPL-2.0-only */
/* What a report's measurements were made on. */
#ifndef APMU_PLATFORM_H
#define APMU_PLATFORM_H

#include "common/output.h"

/* The board, chip, kernel and versions, as text under their headings. */
struct json_object *describe_platform(void);
/* The devicetree's name for the board, until the next call. It is empty if there is none. */
const char *board_name(void);

#endif
