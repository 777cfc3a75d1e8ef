/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver's rules use of the kernel's library, beyond what the SDK has. */
#ifndef ACCOUNTING_KERNEL_H
#define ACCOUNTING_KERNEL_H

#include "../pe/sdk/kernel.h"

#define S32_MAX				INT32_MAX
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define min_not_zero(a, b)		min((a) ?: (b), (b) ?: (a))
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high)	min_t(type, max_t(type, value, low), high)

#endif
