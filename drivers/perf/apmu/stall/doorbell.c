// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stalling CPUs at the request of policies.
 *
 * The PE rings that CPU's doorbell, and the interrupt handler waits.
 */
#include <linux/device.h>
#include <linux/hardirq.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/timex.h>
#include <linux/u64_stats_sync.h>

#include <asm/csr.h>
#include <asm/delay.h>
#include <asm/irq_regs.h>

#include "counter/counter.h"
#include "compat.h"
#include "counter/counter.h"
#include "fw/doorbell.h"
#include "hw/hw.h"
#include "stall.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/*
 * Steps to the next ring. The line must stay low until the CPU is back in the
 * interrupted code, or the doorbell would outrank that code, the timer and IPIs
 * for ever. Where the way back is longer than this, the steps are doubled. They
 * also are for each deferral in a row: the misses of those rings would keep a
 * group in debt while it spins for a lock whose holder is stalled.
 */
#define STEPS_AFTER_STALL	16
#define STEPS_AFTER_DEFERRAL	8
#define MOST_STEPS		64

/*
 * Whatever policies ask for, a CPU that has stalled this long, and was never
 * released for long enough to get on, has a respite of the most steps. So RCU,
 * the scheduler and whoever wants to lift the limit always make progress.
 */
#define LONGEST_HOLD_MS		50
#define SILENCE_MS		2

/* A poll crosses the interconnect that the other CPUs are to have for themselves. */
#define TURNS_BETWEEN_POLLS	200

/**
 * struct apmu_doorbell - one CPU's means of being stalled
 * @claim: its counter
 * @users: how many policies may ring it
 * @steps: to the next ring
 * @released: the last stall ended by a release
 * @stalled_at: the fingerprint of the code that was last stalled
 * @deferred: when it was last spared, or 0 if it has stalled since
 * @in_a_row: deferrals that are closer together than this
 * @held: the time stalled since the last respite, or release that let it get on
 * @sync: for the two below
 * @stalls: how often a task was stalled
 * @stalled: and for how long
 *
 * Times are in ticks of the time CSR, which takes no cache line to read.
 */
struct apmu_doorbell {
	struct apmu_claim claim;
	unsigned int users;
	unsigned int steps;
	bool released;
	unsigned long stalled_at;
	cycles_t deferred;
	cycles_t in_a_row;
	cycles_t held;
	struct u64_stats_sync sync;
	u64_stats_t stalls;
	u64_stats_t stalled;
};

struct apmu_throttle {
	struct mutex lock;	/* guards each doorbell's users */
	struct apmu_doorbell __percpu *doorbells;
};

static void ring_again_in(struct apmu_doorbell *doorbell, unsigned int steps)
{
	apmu_doorbell_write_upper(&doorbell->claim, APMU_DOORBELL_AGAIN_IN(steps));
	/* The line must be low before the PLIC hears that the handler is done. */
	apmu_counter_read(&doorbell->claim);
}

/*
 * It holds a priority-inheriting lock that a more urgent real-time task is waiting
 * for. Nice levels are inherited too, but anyone can arrange that.
 */
static bool is_boosted(void)
{
	return READ_ONCE(current->prio) < min(current->normal_prio, MAX_RT_PRIO);
}

/*
 * Whoever holds a spinlock may be keeping the protected CPU waiting. The RCU
 * test covers PREEMPT_RT's spinlocks, which leave preemption on. The idle task
 * always has preemption off, once.
 */
static bool may_stall(struct pt_regs *regs)
{
	int unlocked = HARDIRQ_OFFSET + (is_idle_task(current) ? PREEMPT_DISABLE_OFFSET : 0);

	if (is_boosted())
		return false;
	if (user_mode(regs))
		return true;

	return IS_ENABLED(CONFIG_PREEMPT_COUNT) && preempt_count() == unlocked &&
	       !rcu_preempt_depth();
}

/* Linux 6.1 masks external interrupts while it handles one. */
static bool other_interrupt_pending(void)
{
	return csr_read(CSR_IP) & (csr_read(CSR_IE) | IE_EIE);
}

/* Whether the PC or any register has changed since *@last was set. */
static bool has_moved(struct pt_regs *regs, unsigned long *last)
{
	unsigned long before = *last, sum = 0;

	for (const unsigned long *reg = (void *)regs; reg != &regs->status; reg++)
		sum += *reg;
	*last = sum;

	return sum != before;
}

static void ring_again(struct apmu_doorbell *doorbell, unsigned int steps, bool too_soon)
{
	doorbell->steps = too_soon ? clamp_t(u32, 2 * doorbell->steps, steps, MOST_STEPS) : steps;
	ring_again_in(doorbell, doorbell->steps);
}

static u64 ticks_to_ns(u64 ticks)
{
	return mul_u64_u32_div(ticks, NSEC_PER_SEC, riscv_timebase);
}

/* Runs from the L1 caches. *@waited stays 0 if it ends at the first look. */
static enum apmu_stall_end wait_for_release(struct apmu_doorbell *doorbell, cycles_t *waited)
{
	cycles_t start = get_cycles(), ms = riscv_timebase / MSEC_PER_SEC, heard = 0;
	u32 last = 0, value;

	for (*waited = 0; doorbell->held + *waited < LONGEST_HOLD_MS * ms;
	     *waited = get_cycles() - start) {
		value = apmu_counter_read(&doorbell->claim);
		if (!(value & APMU_DOORBELL_HOLD))
			return APMU_STALL_RELEASED;
		if (other_interrupt_pending())
			return APMU_STALL_INTERRUPTED;
		if (is_boosted())
			return APMU_STALL_BOOSTED;

		/* No more steps than on leaving, when a step of the PE's can undo the write. */
		if (value & APMU_COUNT_OVERFLOW)
			ring_again_in(doorbell, STEPS_AFTER_STALL);
		if (value != last)
			heard = *waited;
		else if (*waited - heard > SILENCE_MS * ms)
			return APMU_STALL_ABANDONED;
		last = value;

		for (int i = 0; i < TURNS_BETWEEN_POLLS; i++)
			barrier();
	}

	return APMU_STALL_RESPITE;
}

static void stall(struct apmu_doorbell *doorbell, struct pt_regs *regs)
{
	bool moved = has_moved(regs, &doorbell->stalled_at);
	enum apmu_stall_end end;
	cycles_t waited;

	if (moved && doorbell->released)
		doorbell->held = 0;

	trace_apmu_throttle_begin(instruction_pointer(regs));
	end = wait_for_release(doorbell, &waited);
	if (trace_apmu_throttle_end_enabled())
		trace_apmu_throttle_end(ticks_to_ns(waited), end);

	/* An idle CPU is held so that nothing starts on it, but it loses no time. */
	if (!is_idle_task(current)) {
		u64_stats_update_begin(&doorbell->sync);
		u64_stats_inc(&doorbell->stalls);
		u64_stats_add(&doorbell->stalled, waited);
		u64_stats_update_end(&doorbell->sync);
	}

	doorbell->held += waited;
	doorbell->deferred = 0;
	doorbell->released = end == APMU_STALL_RELEASED;
	if (end == APMU_STALL_RESPITE) {
		doorbell->held = 0;
		ring_again_in(doorbell, MOST_STEPS);
	} else if (end != APMU_STALL_RELEASED) {
		ring_again(doorbell, STEPS_AFTER_STALL, !moved && !waited);
	}
}

static void defer(struct apmu_doorbell *doorbell, struct pt_regs *regs)
{
	cycles_t now = get_cycles();

	trace_apmu_throttle_defer(instruction_pointer(regs));
	ring_again(doorbell, STEPS_AFTER_DEFERRAL, now - doorbell->deferred < doorbell->in_a_row);
	doorbell->deferred = now;
}

static void apmu_throttle_irq(void *data)
{
	struct apmu_doorbell *doorbell = data;
	struct pt_regs *regs = get_irq_regs();

	/* The PLIC keeps a request whose line has dropped. */
	if (!(apmu_counter_read(&doorbell->claim) & APMU_COUNT_OVERFLOW))
		return;

	if (may_stall(regs))
		stall(doorbell, regs);
	else
		defer(doorbell, regs);
}

static int get_doorbell(struct apmu *apmu, unsigned int cpu, char *why)
{
	struct apmu_doorbell *doorbell = per_cpu_ptr(apmu->throttle->doorbells, cpu);
	int err;

	doorbell->in_a_row = div64_ul(2ULL * MOST_STEPS * APMU_DOORBELL_STEP_CYCLES *
				      riscv_timebase, apmu->clock_hz);
	err = apmu_counter_get(apmu, &doorbell->claim, NULL, APMU_CLAIM_IRQ, "throttle");
	if (err)
		return err;

	err = apmu_irq_request(apmu, doorbell->claim.index, cpu, "throttle", apmu_throttle_irq,
			       doorbell, why);
	if (err)
		apmu_counter_put(&doorbell->claim);

	return err;
}

static void put_doorbells(struct apmu *apmu, unsigned long cpus)
{
	unsigned int cpu;

	for_each_set_bit(cpu, &cpus, BITS_PER_LONG) {
		struct apmu_doorbell *doorbell = per_cpu_ptr(apmu->throttle->doorbells, cpu);

		if (--doorbell->users)
			continue;
		apmu_doorbell_write(&doorbell->claim, 0);
		apmu_irq_free(apmu, doorbell->claim.index);
		apmu_counter_put(&doorbell->claim);
	}
}

int apmu_doorbells_get(struct apmu *apmu, unsigned long cpus, bool for_budgets, char *why)
{
	struct apmu_throttle *throttle = apmu->throttle;
	unsigned int cpu;

	guard(mutex)(&throttle->lock);
	for_each_set_bit(cpu, &cpus, BITS_PER_LONG) {
		struct apmu_doorbell *doorbell = per_cpu_ptr(throttle->doorbells, cpu);
		int err = doorbell->users ? 0 : get_doorbell(apmu, cpu, why);

		if (err) {
			put_doorbells(apmu, cpus & (BIT(cpu) - 1));
			return err;
		}
		doorbell->users++;
	}

	return 0;
}

void apmu_doorbells_put(struct apmu *apmu, unsigned long cpus, bool for_budgets)
{
	guard(mutex)(&apmu->throttle->lock);
	put_doorbells(apmu, cpus);
}

unsigned int apmu_doorbell_counter(struct apmu *apmu, unsigned int cpu)
{
	return per_cpu_ptr(apmu->throttle->doorbells, cpu)->claim.index;
}

struct apmu_throttle_stats apmu_throttle_stats(struct apmu *apmu, unsigned int cpu)
{
	struct apmu_doorbell *doorbell = per_cpu_ptr(apmu->throttle->doorbells, cpu);
	struct apmu_throttle_stats stats;
	unsigned int sequence;

	do {
		sequence = u64_stats_fetch_begin(&doorbell->sync);
		stats.count = u64_stats_read(&doorbell->stalls);
		stats.ns = ticks_to_ns(u64_stats_read(&doorbell->stalled));
	} while (u64_stats_fetch_retry(&doorbell->sync, sequence));

	return stats;
}

int apmu_throttle_init(struct apmu *apmu)
{
	struct apmu_throttle *throttle = devm_kzalloc(apmu->dev, sizeof(*throttle), GFP_KERNEL);
	unsigned int cpu;

	if (!throttle)
		return -ENOMEM;

	throttle->doorbells = devm_alloc_percpu(apmu->dev, struct apmu_doorbell);
	if (!throttle->doorbells)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		u64_stats_init(&per_cpu_ptr(throttle->doorbells, cpu)->sync);
	mutex_init(&throttle->lock);
	apmu->throttle = throttle;

	return 0;
}
