/* SPDX-License-Identifier: GPL-2.0-only */
/* For checks of time, which a kernel built for debugging cannot pass. */
#ifndef SELFTESTS_TIMED_H
#define SELFTESTS_TIMED_H

#include "kselftest_harness.h"
#include "system.h"

/* Whether time is checked. If not, the test goes on, and ends as skipped unless it fails. */
static inline bool timed_or_skip(struct __test_metadata *_metadata)
{
	if (!timing_is_checked() && _metadata->exit_code == KSFT_PASS)
		SKIP(return false, "this kernel is too slow for checks of time");
	return timing_is_checked();
}

/* For a fixture whose tests check nothing but time. They run on PREEMPT_RT. */
#define SKIP_ON_A_SLOW_KERNEL(leave) do {						\
	if (kernel_is_slow())								\
		SKIP(leave, "this kernel is too slow for checks of time");		\
} while (0)

#endif
