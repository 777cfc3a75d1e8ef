/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The PE's compiler has no Linux headers. This is as much as <linux/apmu.h> needs. */
#ifndef _LINUX_TYPES_H
#define _LINUX_TYPES_H

#include <stdint.h>

#define __u8		uint8_t
#define __u16		uint16_t
#define __u32		uint32_t
#define __s32		int32_t
#define __u64		uint64_t
#define __s64		int64_t
#define __aligned_u64	uint64_t

#endif
