/*
 * he-soc: one clock for the harts and the devices
 *
 * Each hart counts its own cycles. Before it touches anything shared, it waits
 * until no hart and no alarm is earlier, so that shared things see their
 * accesses in time order. Otherwise it may run a little ahead of the rest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_HE_SOC_LOCKSTEP_H
#define HW_HE_SOC_LOCKSTEP_H

#include "qemu/coroutine-core.h"
#include "he-soc.h"

#define LOCKSTEP_NEVER UINT64_MAX

/* How many cycles a hart may run ahead, and so how late an interrupt may be */
#define LOCKSTEP_LEAD 128

/**
 * LockstepHart: a hart's place in time
 * @clock: the cycle at which its current block of instructions ends
 * @limit: it must call lockstep_wait() before a block that starts here
 * @waited: the cycles in which it was stalled or asleep
 * @due: where it waits, or LOCKSTEP_NEVER while it sleeps
 * @in_block: whether it is inside cpu_exec()
 */
typedef struct LockstepHart {
    uint64_t clock;
    uint64_t limit;
    uint64_t waited;
    uint64_t due;
    bool in_block;
    CPUState *cpu;
    Coroutine *coroutine;
} LockstepHart;

/* An alarm rings once, with the BQL held, before any hart acts at @cycle. */
typedef struct LockstepAlarm {
    uint64_t cycle;
    void (*ring)(void *opaque);
    void *opaque;
} LockstepAlarm;

/**
 * lockstep_init: take over TCG's scheduling, before any CPU is realized
 * @hz: the cycles in a second
 * @paced: let idle time pass no faster than the host's, for interactive use
 */
void lockstep_init(uint32_t hz, bool paced);
uint32_t lockstep_hz(void);
void lockstep_add_hart(LockstepHart *hart, CPUState *cpu);

void lockstep_add_alarm(LockstepAlarm *alarm, void (*ring)(void *opaque),
                        void *opaque);
void lockstep_set_alarm(LockstepAlarm *alarm, uint64_t cycle);

/* The cycle of the access or alarm in progress. It never goes back. */
uint64_t lockstep_now(void);

/* Let everything that comes before @cycle happen. Call without the BQL. */
void lockstep_wait(LockstepHart *hart, uint64_t cycle);

static inline void lockstep_stall(LockstepHart *hart, uint64_t cycles)
{
    hart->clock += cycles;
    hart->waited += cycles;
}

#endif
