/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The doorbell protocol, which the driver and the PE's runtime share.
 *
 * The PE cannot stop a core (E18). It asks a CPU to hold its task back through a
 * doorbell: a counter that counts nothing, and whose overflow bit interrupts
 * that CPU. The CPU writes only the upper half, so it cannot undo a release.
 *
 * - To hold the CPU, the PE sets HOLD and rings. To release it, it writes 0.
 * - The CPU lowers the line by writing the upper half. With 0 there, the doorbell
 *   stays quiet until the next hold. With APMU_DOORBELL_AGAIN_IN(n), the PE adds
 *   a step every APMU_DOORBELL_STEP_CYCLES, and the nth carries into RING.
 * - So while HOLD is set, steps that stand still mean a dead PE.
 */
#ifndef APMU_DOORBELL_H
#define APMU_DOORBELL_H

#include <linux/types.h>

#define APMU_DOORBELL_HOLD		0x00000001
#define APMU_DOORBELL_STEP		0x00010000
#define APMU_DOORBELL_STEPS		0x3fff0000
#define APMU_DOORBELL_RING		0x40000000

#define APMU_DOORBELL_STEP_CYCLES	2000
#define APMU_DOORBELL_MOST_STEPS	(APMU_DOORBELL_STEPS / APMU_DOORBELL_STEP)

/* Values for the upper half. */
#define APMU_DOORBELL_QUIET		0
#define APMU_DOORBELL_AGAIN_IN(steps)	(APMU_DOORBELL_RING / APMU_DOORBELL_STEP - (steps))

/* The PE's side: what follows @value in the doorbell of a CPU that it holds. */
static inline __u32 apmu_doorbell_step(__u32 value)
{
	if (!(value & APMU_DOORBELL_HOLD))
		return APMU_DOORBELL_RING | APMU_DOORBELL_HOLD;

	return value & APMU_DOORBELL_STEPS ? value + APMU_DOORBELL_STEP : value;
}

#endif /* APMU_DOORBELL_H */
