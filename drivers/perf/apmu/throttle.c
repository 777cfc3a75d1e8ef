// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stalling CPUs at the request of policies.
 *
 * The PE cannot stop a core (E18), so it rings that CPU's doorbell counter and
 * the interrupt handler waits. The PE owns the counter's low bytes and the
 * handler its top byte, so neither can undo what the other wrote:
 *
 * - To hold a CPU the PE writes HOLD and raises the line; to release it, 0.
 * - While it holds the CPU and the line is low, it adds 1 to the top byte every
 *   2000 cycles, until the carry into the overflow bit raises the line again.
 * - The handler lowers the line by writing the top byte, and by the value says
 *   how soon it wants the next ring. A byte that stands still means a dead PE.
 */
#include <linux/device.h>
#include <linux/hardirq.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/u64_stats_sync.h>

#include <asm/csr.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "irq.h"
#include "throttle.h"

#define CREATE_TRACE_POINTS
#include "throttle_trace.h"

#define DOORBELL_HOLD		BIT(0)
#define DOORBELL_RING_BYTE	(APMU_COUNT_OVERFLOW >> 24)

/*
 * Steps to the next ring. The line must stay low until the CPU is back in the
 * interrupted code, or the doorbell would outrank the timer and IPIs for ever.
 */
#define STEPS_TO_RING		8

/*
 * Whatever policies ask for, a CPU that has been held this long runs for the
 * most steps that the doorbell can count. So RCU, the scheduler and whoever
 * wants to lift the limit always get on.
 */
#define LONGEST_HOLD_NS		(50 * NSEC_PER_MSEC)
#define STEPS_OF_RESPITE	DOORBELL_RING_BYTE

#define SILENCE_NS		(2 * NSEC_PER_MSEC)
/* A poll crosses the interconnect that the other CPUs are to have for themselves. */
#define TURNS_BETWEEN_POLLS	200

/**
 * struct apmu_doorbell - one CPU's means of being stalled
 * @claim: its counter
 * @held_ns: the time that it has stalled since its last release or respite
 * @sync: for the two below
 * @stalls: how often a task was stalled
 * @stalled_ns: and for how long
 */
struct apmu_doorbell {
	struct apmu_claim claim;
	u64 held_ns;
	struct u64_stats_sync sync;
	u64_stats_t stalls;
	u64_stats_t stalled_ns;
};

struct apmu_throttle {
	struct mutex lock;	/* protects users */
	unsigned int users;
	struct apmu_doorbell __percpu *doorbells;
};

static void ring_again_in(struct apmu_doorbell *doorbell, unsigned int steps)
{
	apmu_doorbell_write_top(&doorbell->claim, DOORBELL_RING_BYTE - steps);
	/* The line must be low before the PLIC hears that the handler is done. */
	apmu_counter_read(&doorbell->claim);
}

/*
 * Whoever holds a spinlock may be keeping the protected CPU waiting. The RCU
 * test covers PREEMPT_RT's spinlocks, which leave preemption on. The idle task
 * always has preemption off, once.
 */
static bool may_stall(struct pt_regs *regs)
{
	int unlocked = HARDIRQ_OFFSET + (is_idle_task(current) ? PREEMPT_DISABLE_OFFSET : 0);

	if (user_mode(regs))
		return true;

	return IS_ENABLED(CONFIG_PREEMPT_COUNT) && preempt_count() == unlocked &&
	       !rcu_preempt_depth();
}

static bool other_interrupt_pending(void)
{
	return csr_read(CSR_IP) & csr_read(CSR_IE);
}

/* Runs from the L1 caches. *@ns is the time that it has taken. */
static enum apmu_stall_end wait_for_release(struct apmu_doorbell *doorbell, u64 *ns)
{
	u64 start = local_clock(), heard = 0;
	u32 last = 0, value;

	for (*ns = 0; doorbell->held_ns + *ns < LONGEST_HOLD_NS; *ns = local_clock() - start) {
		value = apmu_counter_read(&doorbell->claim);
		if (!(value & DOORBELL_HOLD))
			return APMU_STALL_RELEASED;
		if (other_interrupt_pending())
			return APMU_STALL_INTERRUPTED;

		/* The same steps as on leaving, when a step of the PE's can undo the write. */
		if (value & APMU_COUNT_OVERFLOW)
			ring_again_in(doorbell, STEPS_TO_RING);
		if (value != last)
			heard = *ns;
		else if (*ns - heard > SILENCE_NS)
			return APMU_STALL_ABANDONED;
		last = value;

		for (int i = 0; i < TURNS_BETWEEN_POLLS; i++)
			barrier();
	}

	return APMU_STALL_RESPITE;
}

static void stall(struct apmu_doorbell *doorbell, unsigned long ip)
{
	enum apmu_stall_end end;
	u64 ns;

	trace_apmu_throttle_begin(ip);
	end = wait_for_release(doorbell, &ns);
	trace_apmu_throttle_end(ns, end);

	/* An idle CPU is held so that nothing starts on it, but it loses no time. */
	if (!is_idle_task(current)) {
		u64_stats_update_begin(&doorbell->sync);
		u64_stats_inc(&doorbell->stalls);
		u64_stats_add(&doorbell->stalled_ns, ns);
		u64_stats_update_end(&doorbell->sync);
	}

	doorbell->held_ns = end == APMU_STALL_INTERRUPTED ? doorbell->held_ns + ns : 0;
	if (end == APMU_STALL_RESPITE)
		ring_again_in(doorbell, STEPS_OF_RESPITE);
	else if (end != APMU_STALL_RELEASED)
		ring_again_in(doorbell, STEPS_TO_RING);
}

static irqreturn_t apmu_throttle_irq(int irq, void *data)
{
	struct apmu_doorbell *doorbell = data;
	struct pt_regs *regs = get_irq_regs();

	/* The PLIC keeps a request whose line has dropped. */
	if (!(apmu_counter_read(&doorbell->claim) & APMU_COUNT_OVERFLOW))
		return IRQ_HANDLED;

	if (may_stall(regs)) {
		stall(doorbell, instruction_pointer(regs));
	} else {
		trace_apmu_throttle_defer(instruction_pointer(regs));
		ring_again_in(doorbell, STEPS_TO_RING);
	}

	return IRQ_HANDLED;
}

static void put_doorbells(struct apmu_throttle *throttle)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct apmu_claim *claim = &per_cpu_ptr(throttle->doorbells, cpu)->claim;

		if (!claim->apmu)
			continue;
		apmu_doorbell_write(claim, 0);
		apmu_irq_free(claim);
		apmu_counter_put(claim);
	}
}

static int get_doorbell(struct apmu *apmu, unsigned int cpu)
{
	struct apmu_doorbell *doorbell = per_cpu_ptr(apmu->throttle->doorbells, cpu);
	int err;

	err = apmu_counter_get(apmu, &doorbell->claim, NULL, APMU_CLAIM_IRQ, "throttle");
	if (err)
		return err;

	err = apmu_irq_request(&doorbell->claim, cpu, apmu_throttle_irq, doorbell);
	if (err)
		apmu_counter_put(&doorbell->claim);

	return err;
}

int apmu_throttle_get(struct apmu *apmu)
{
	struct apmu_throttle *throttle = apmu->throttle;
	unsigned int cpu;

	guard(mutex)(&throttle->lock);
	if (throttle->users++)
		return 0;

	for_each_possible_cpu(cpu) {
		int err = get_doorbell(apmu, cpu);

		if (err) {
			put_doorbells(throttle);
			throttle->users = 0;
			return err;
		}
	}

	return 0;
}

void apmu_throttle_put(struct apmu *apmu)
{
	struct apmu_throttle *throttle = apmu->throttle;

	guard(mutex)(&throttle->lock);
	if (!--throttle->users)
		put_doorbells(throttle);
}

unsigned int apmu_throttle_doorbell(struct apmu *apmu, unsigned int cpu)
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
		stats.ns = u64_stats_read(&doorbell->stalled_ns);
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
