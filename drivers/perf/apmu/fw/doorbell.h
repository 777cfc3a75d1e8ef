/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The doorbell protocol, which the driver and the PE's runtime share.
 * The PE cannot stop a core (E18), so it asks the CPU to throttle its own task. It
 * does that through a doorbell: a counter that counts nothing, and whose overflow
 * bit, RING, interrupts that CPU.
 *
 * - To throttle the CPU, the PE sets HOLD and RING. To release it, the PE writes 0.
 * - The CPU ends the interrupt by writing the upper half. It never writes the lower
 *   half, which has HOLD, so it cannot undo a release.
 * - If the CPU writes APMU_DOORBELL_QUIET, there is no further interrupt until the
 *   PE next sets HOLD.
 * - If it writes APMU_DOORBELL_AGAIN_IN(n), the doorbell works as a timer. The PE
 *   adds one step every APMU_DOORBELL_STEP_CYCLES, and the nth step carries into RING.
 *   If the steps stand still while HOLD is set, the PE is dead.
 * - A step is a read and a write, so it can overwrite an answer. The old steps then
 *   run out instead, and so the CPU never asks for many.
 */
#ifndef APMU_DOORBELL_H
#define APMU_DOORBELL_H

#include <linux/types.h>

#define APMU_DOORBELL_HOLD		0x00000001
#define APMU_DOORBELL_STEP		0x00010000
#define APMU_DOORBELL_STEPS		0x3fff0000
#define APMU_DOORBELL_RING		0x40000000

#define APMU_DOORBELL_STEP_CYCLES	2000

/* Values for the upper half. */
#define APMU_DOORBELL_QUIET		0
#define APMU_DOORBELL_AGAIN_IN(steps)	(APMU_DOORBELL_RING / APMU_DOORBELL_STEP - (steps))

/* For the CPU: after how many more steps a doorbell that has @value rings. */
static inline __u32 apmu_doorbell_steps_left(__u32 value)
{
	return (APMU_DOORBELL_RING - (value & APMU_DOORBELL_STEPS)) / APMU_DOORBELL_STEP;
}

/* For the PE: the next value of a throttled CPU's doorbell, which now has @value. */
static inline __u32 apmu_doorbell_step(__u32 value)
{
	if (!(value & APMU_DOORBELL_HOLD))
		return APMU_DOORBELL_RING | APMU_DOORBELL_HOLD;

	return value & APMU_DOORBELL_STEPS ? value + APMU_DOORBELL_STEP : value;
}

#endif /* APMU_DOORBELL_H */
