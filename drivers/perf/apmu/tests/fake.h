/* SPDX-License-Identifier: GPL-2.0-only */
/* For the KUnit tests: an APMU whose registers are plain memory. */
#ifndef APMU_FAKE_H
#define APMU_FAKE_H

#include <kunit/test.h>

#include "apmu.h"

/* Codes 1 to 9 and the milestones. */
#define APMU_FAKE_EVU_CODES	(GENMASK(9, 1) | BIT(APMU_EVU_CODE_MILESTONE))

/*
 * A suite's init and exit. test->priv becomes a struct apmu with he-soc's nine
 * ports and the counter layer. CPU n is core 3 - n, so that no test can confuse
 * the two numbers and pass.
 */
int apmu_fake_init(struct kunit *test);
void apmu_fake_exit(struct kunit *test);

#endif /* APMU_FAKE_H */
