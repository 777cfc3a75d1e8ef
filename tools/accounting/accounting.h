/* SPDX-License-Identifier: GPL-2.0-only */
/* Times are in APMU cycles, and traffic is in tokens. */
#ifndef ACCOUNTING_H
#define ACCOUNTING_H

#include "../soundness/soundness.h"

/* At 250 MHz. */
#define MS	250000LL
#define SECOND	(1000 * MS)

static inline s64 between(s64 least, s64 most)
{
	return least + random() % (most - least + 1);
}

/* Names the case that follows, for the message of a failure. */
__attribute__((__format__(printf, 1, 2))) void describe(const char *format, ...);
void expect_at_most(const char *what, s64 value, s64 most);

void test_waits(void);
void test_hushes(void);
void load_regulator(const char *qemu, const char *path);
void test_regulator(void);

#endif
