/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef APMU_REFUSE_H
#define APMU_REFUSE_H

#include <linux/apmu.h>
#include <linux/kernel.h>

/* Put a sentence in @why, which has APMU_TEXT_SIZE bytes, and evaluate to @error. */
#define apmu_refuse(why, error, ...)	(scnprintf(why, APMU_TEXT_SIZE, __VA_ARGS__), (error))

#endif /* APMU_REFUSE_H */
