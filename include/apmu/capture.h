/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * The records of the shipped policy "capture", which takes 1 to 16 events.
 *
 * Its parameters, all 0 by default:
 *   every      capture once in this many periods; 0 for never
 *   threshold  capture when the trigger event reaches each multiple of this; 0 for never
 *   trigger    the position of that event. It is checked every period, or whenever it
 *              counts if it has APMU_EVENT_WAKE.
 *   reset      1: every capture starts the values again from 0
 *   freeze     1: freeze after a capture for the trigger
 *   limit      freeze after this many captures; 0 for never
 *   request    set to 1 to capture now
 *   snapshot   1: read all counters in one cycle, which needs APMU_FEATURE_SNAPSHOT
 *   rearm      set to 1 to start again from 0, unfrozen
 *
 * While the state's member "frozen" is 1, nothing is counted or captured.
 */
#ifndef _APMU_CAPTURE_H
#define _APMU_CAPTURE_H

#include <stdint.h>

#include <linux/apmu.h>

#define APMU_CAPTURE_MIN_PERIOD	2500
/* No named event can count 2^31 in this many cycles. */
#define APMU_CAPTURE_MAX_PERIOD	(1 << 24)

/* Why a capture was made. One period can give two causes. */
#define APMU_CAPTURE_PERIOD	(1U << 0)
#define APMU_CAPTURE_TRIGGER	(1U << 1)
#define APMU_CAPTURE_REQUEST	(1U << 2)
#define APMU_CAPTURE_STOP	(1U << 3)

/**
 * struct apmu_capture - one record
 * @cause: APMU_CAPTURE_*
 * @skew: at most this many cycles lay between the first and the last counter's read
 * @values: one for each event; the record ends after them
 */
struct apmu_capture {
	uint32_t cause;
	uint32_t skew;
	uint64_t values[APMU_MAX_EVENTS];
};

#endif /* _APMU_CAPTURE_H */
