/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef APMU_THREAD_NAME_H
#define APMU_THREAD_NAME_H

#include <stdint.h>

/* NULL if the thread has gone. The text is valid until the next call. */
const char *thread_name(uint32_t tid);

#endif
