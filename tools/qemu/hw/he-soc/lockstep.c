/*
 * he-soc: one clock for the harts and the devices
 *
 * The harts are coroutines of one thread, so that one can wait in the middle
 * of an instruction, and so that the host has no say in their order.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/coroutine_int.h"
#include "qemu/guest-random.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "accel/tcg/tcg-accel-ops.h"
#include "exec/cpu-all.h"
#include "hw/core/cpu.h"
#include "system/accel-ops.h"
#include "system/tcg.h"
#include "tcg/startup.h"
#include "lockstep.h"

#define MAX_ALARMS 4
#define PACING_STEP_MS 4

static struct {
    LockstepHart *harts[HE_SOC_MAX_HARTS];
    unsigned num_harts;
    LockstepAlarm *alarms[MAX_ALARMS];
    unsigned num_alarms;

    LockstepHart *running;
    uint64_t now;
    /* The running hart is the earliest of all until then. */
    uint64_t horizon;

    /* Other threads set these two. */
    bool interrupted;
    bool host_waits;

    uint32_t hz;
    uint32_t cycles_per_ms;
    bool paced;
    uint64_t unpaced_cycles;
    AccelOpsClass ops;
} lockstep;

static void set_horizon(uint64_t cycle)
{
    /* A lone hart, too, must look up now and then in case the host waits. */
    cycle = MIN(cycle, lockstep.now + lockstep.cycles_per_ms);
    lockstep.horizon = cycle;
    lockstep.running->limit = cycle + LOCKSTEP_LEAD;
}

static void wake_harts(void)
{
    qatomic_set_mb(&lockstep.interrupted, false);
    for (unsigned i = 0; i < lockstep.num_harts; i++) {
        LockstepHart *hart = lockstep.harts[i];

        if (hart->due == LOCKSTEP_NEVER &&
            (!hart->cpu->halted || cpu_has_work(hart->cpu))) {
            hart->due = MAX(hart->clock, lockstep.now);
            lockstep_stall(hart, hart->due - hart->clock);
        }
    }
}

static bool any_hart_stopped(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu_is_stopped(cpu)) {
            return true;
        }
    }
    return false;
}

/* To stop, reset or flush translations, no hart may be inside a block. */
static void serve_host(void)
{
    CPUState *cpu;

    BQL_LOCK_GUARD();
    for (;;) {
        qatomic_set(&lockstep.host_waits, false);
        CPU_FOREACH(cpu) {
            current_cpu = cpu;
            qemu_wait_io_event_common(cpu);
        }
        if (lockstep.host_waits) {
            continue;
        }
        if (!any_hart_stopped()) {
            break;
        }
        qemu_cond_wait_bql(first_cpu->halt_cond);
    }
    qatomic_set(&lockstep.interrupted, true);
}

static LockstepHart *hart_in_block(void)
{
    for (unsigned i = 0; i < lockstep.num_harts; i++) {
        if (lockstep.harts[i]->in_block) {
            return lockstep.harts[i];
        }
    }
    return NULL;
}

/* With every hart asleep: returns whether time may now jump to @cycle. */
static bool idle_until(uint64_t cycle)
{
    const uint64_t step = PACING_STEP_MS * lockstep.cycles_per_ms;
    uint64_t gap = cycle - MIN(cycle, lockstep.now);

    if (cycle != LOCKSTEP_NEVER) {
        if (!lockstep.paced) {
            return true;
        }
        if (lockstep.unpaced_cycles + gap < step) {
            lockstep.unpaced_cycles += gap;
            return true;
        }
    }

    BQL_LOCK_GUARD();
    if (lockstep.interrupted || lockstep.host_waits) {
        return false;
    }
    if (lockstep.paced) {
        /* No timer wakes the main loop to see that the guest takes input. */
        qemu_notify_event();
        qemu_cond_timedwait_bql(first_cpu->halt_cond, PACING_STEP_MS);
        lockstep.now += step - lockstep.unpaced_cycles;
        lockstep.unpaced_cycles = 0;
    } else {
        qemu_cond_wait_bql(first_cpu->halt_cond);
    }
    return false;
}

static LockstepAlarm *first_alarm(void)
{
    LockstepAlarm *first = lockstep.alarms[0];

    for (unsigned i = 1; i < lockstep.num_alarms; i++) {
        if (lockstep.alarms[i]->cycle < first->cycle) {
            first = lockstep.alarms[i];
        }
    }
    return first;
}

static LockstepHart *first_hart(uint64_t *second_due)
{
    LockstepHart *first = lockstep.harts[0];

    *second_due = LOCKSTEP_NEVER;
    for (unsigned i = 1; i < he_soc_harts; i++) {
        LockstepHart *hart = lockstep.harts[i];

        *second_due = MIN(*second_due, MAX(hart->due, first->due));
        first = hart->due < first->due ? hart : first;
    }
    return first;
}

static void ring(LockstepAlarm *alarm)
{
    BQL_LOCK_GUARD();
    lockstep.now = MAX(lockstep.now, alarm->cycle);
    alarm->cycle = LOCKSTEP_NEVER;
    alarm->ring(alarm->opaque);
}

/* Rings the alarms that come first, and makes the earliest hart the runner. */
static void choose_runner(void)
{
    for (;;) {
        LockstepAlarm *alarm;
        LockstepHart *hart;
        uint64_t second_due;

        if (unlikely(qatomic_read(&lockstep.host_waits))) {
            hart = hart_in_block();
            if (hart) {
                cpu_exit(hart->cpu);
                lockstep.running = hart;
                return;
            }
            serve_host();
        }
        if (qatomic_read(&lockstep.interrupted)) {
            wake_harts();
        }

        alarm = first_alarm();
        hart = first_hart(&second_due);
        if (hart->due < alarm->cycle) {
            lockstep.running = hart;
            lockstep.now = MAX(lockstep.now, hart->due);
            set_horizon(MIN(second_due, alarm->cycle));
            return;
        }
        if (hart->due != LOCKSTEP_NEVER || idle_until(alarm->cycle)) {
            ring(alarm);
        }
    }
}

static void yield_until(LockstepHart *hart, uint64_t due)
{
    hart->due = due;
    choose_runner();
    if (lockstep.running != hart) {
        qemu_coroutine_switch(hart->coroutine, lockstep.running->coroutine,
                              COROUTINE_ENTER);
    }
    current_cpu = hart->cpu;
}

void lockstep_wait(LockstepHart *hart, uint64_t cycle)
{
    if (cycle < lockstep.horizon) {
        lockstep.now = MAX(lockstep.now, cycle);
    } else {
        yield_until(hart, cycle);
    }
}

static void coroutine_fn run_hart(void *opaque)
{
    LockstepHart *hart = opaque;

    for (;;) {
        int reason;

        hart->in_block = true;
        reason = tcg_cpu_exec(hart->cpu);
        hart->in_block = false;

        if (reason == EXCP_HLT || reason == EXCP_HALTED) {
            qatomic_set(&lockstep.interrupted, true);
            yield_until(hart, LOCKSTEP_NEVER);
            continue;
        }
        if (reason == EXCP_DEBUG) {
            BQL_LOCK_GUARD();
            cpu_handle_guest_debug(hart->cpu);
        }
        qatomic_set(&lockstep.host_waits, true);
        yield_until(hart, hart->clock);
    }
}

static void *run_harts(void *opaque)
{
    CPUState *cpu = opaque;

    rcu_register_thread();
    tcg_register_thread();

    bql_lock();
    qemu_thread_get_self(cpu->thread);
    cpu->thread_id = qemu_get_thread_id();
    qemu_guest_random_seed_thread_part2(cpu->random_seed);
    cpu_thread_signal_created(cpu);
    bql_unlock();

    serve_host();
    choose_runner();
    qemu_coroutine_switch(qemu_coroutine_self(), lockstep.running->coroutine,
                          COROUTINE_ENTER);
    g_assert_not_reached();
}

static void create_vcpu_thread(CPUState *cpu)
{
    CPUState *owner = lockstep.harts[0]->cpu;

    tcg_cpu_init_cflags(cpu, false);
    if (cpu == owner) {
        qemu_thread_create(cpu->thread, "he-soc harts", run_harts, cpu,
                           QEMU_THREAD_JOINABLE);
        return;
    }
    *cpu->thread = *owner->thread;
    cpu->thread_id = owner->thread_id;
    cpu_thread_signal_created(cpu);
}

static void kick_vcpu_thread(CPUState *cpu)
{
    qatomic_set(&lockstep.host_waits, true);
    qemu_cond_broadcast(first_cpu->halt_cond);
}

static void handle_interrupt(CPUState *cpu, int mask)
{
    cpu->interrupt_request |= mask;
    qatomic_set(&cpu->neg.icount_decr.u16.high, -1);
    if (!cpu->halted) {
        return;
    }

    qatomic_set(&lockstep.interrupted, true);
    if (!qemu_cpu_is_self(cpu)) {
        qemu_cond_broadcast(first_cpu->halt_cond);
    } else if (lockstep.running) {
        set_horizon(lockstep.now);
    }
}

void lockstep_init(uint32_t hz, bool paced)
{
    lockstep.hz = hz;
    lockstep.cycles_per_ms = hz / 1000;
    lockstep.paced = paced;
    if (tcg_enabled()) {
        lockstep.ops = *cpus_get_accel();
        lockstep.ops.create_vcpu_thread = create_vcpu_thread;
        lockstep.ops.kick_vcpu_thread = kick_vcpu_thread;
        lockstep.ops.handle_interrupt = handle_interrupt;
        cpus_register_accel(&lockstep.ops);
    }
}

void lockstep_add_hart(LockstepHart *hart, CPUState *cpu)
{
    assert(lockstep.num_harts < HE_SOC_MAX_HARTS);
    hart->cpu = cpu;
    hart->due = LOCKSTEP_NEVER;
    hart->coroutine = qemu_coroutine_create(run_hart, hart);
    lockstep.harts[lockstep.num_harts++] = hart;
}

void lockstep_add_alarm(LockstepAlarm *alarm, void (*fn)(void *opaque),
                        void *opaque)
{
    assert(lockstep.num_alarms < MAX_ALARMS);
    *alarm = (LockstepAlarm) { LOCKSTEP_NEVER, fn, opaque };
    lockstep.alarms[lockstep.num_alarms++] = alarm;
}

void lockstep_set_alarm(LockstepAlarm *alarm, uint64_t cycle)
{
    alarm->cycle = cycle;
    if (cycle < lockstep.horizon) {
        set_horizon(cycle);
    }
}

uint32_t lockstep_hz(void)
{
    return lockstep.hz;
}

uint64_t lockstep_now(void)
{
    if (!tcg_enabled()) {
        return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), lockstep.hz,
                        NANOSECONDS_PER_SECOND);
    }
    return lockstep.now;
}
