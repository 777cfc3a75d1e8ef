// SPDX-License-Identifier: GPL-2.0-only
/* Each CPU's doorbell: claiming it, and answering when it rings. */
#include <linux/device.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/tick.h>

#include <asm/irq_regs.h>

#include "internal.h"
#include "refuse.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/*
 * Steps between the rings of a task that stays in the kernel. They double, since
 * each ring's own cache misses add to the debt.
 */
#define APMU_FIRST_DEFERRAL_STEPS	8
#define APMU_MOST_DEFERRAL_STEPS	64

/* Long enough for a switch to end, and for the regulator to notice it. */
#define APMU_STEPS_AFTER_SWITCH		4

static void apmu_doorbell_answer(struct apmu_stall_cpu *cpu, u16 answer)
{
	if (!cpu->has_doorbell)
		return;

	cpu->muted = answer == APMU_DOORBELL_QUIET;
	apmu_doorbell_write_upper(&cpu->doorbell, answer);
}

void apmu_doorbell_mute(struct apmu_stall_cpu *cpu)
{
	apmu_doorbell_answer(cpu, APMU_DOORBELL_QUIET);
}

void apmu_ring_again_in(struct apmu_stall_cpu *cpu, unsigned int steps)
{
	cpu->steps = steps;
	apmu_doorbell_answer(cpu, APMU_DOORBELL_AGAIN_IN(steps));
}

void apmu_grant_grace(struct apmu_stall_cpu *cpu, unsigned int steps)
{
	cpu->graced_at = apmu_timer_now(cpu->stall->apmu);
	cpu->grace = steps * APMU_DOORBELL_STEP_CYCLES;
	apmu_ring_again_in(cpu, steps);
}

/* The steps of grace that are left, or 0 if too few to be worth another interrupt. */
static unsigned int apmu_grace_left(struct apmu_stall_cpu *cpu)
{
	u32 used;

	if (!cpu->grace)
		return 0;

	used = apmu_timer_now(cpu->stall->apmu) - cpu->graced_at;
	if (used < cpu->grace / 2)
		return DIV_ROUND_UP(cpu->grace - used, APMU_DOORBELL_STEP_CYCLES);

	cpu->grace = 0;
	return 0;
}

bool apmu_in_grace(struct apmu_stall_cpu *cpu)
{
	return apmu_grace_left(cpu);
}

/* There are no @regs when a task, such as the one that migrates others, runs a pending IPI. */
static void apmu_doorbell_rung(struct apmu_stall_cpu *cpu, struct pt_regs *regs)
{
	unsigned int steps;
	bool marked;

	/* The PE may not see a short break in the critical work, and would then not ring anew. */
	if (apmu_account_runs_free(READ_ONCE(cpu->account)) && !READ_ONCE(cpu->user_policies)) {
		apmu_ring_again_in(cpu, APMU_FIRST_DEFERRAL_STEPS);
		return;
	}
	if (apmu_is_never_held(current) || cpu->spinning ||
	    !(apmu_account_is_limited(READ_ONCE(cpu->account)) || READ_ONCE(cpu->user_policies))) {
		apmu_doorbell_mute(cpu);
		return;
	}

	steps = regs ? apmu_grace_left(cpu) : APMU_STEPS_AFTER_SWITCH;
	if (steps) {
		cpu->grace = 0;
		apmu_ring_again_in(cpu, steps);
		return;
	}

	marked = apmu_mark(cpu->stall, current);
	if (!cpu->rings)
		cpu->first_rung = jiffies;
	if (cpu->rings < U8_MAX)
		cpu->rings++;

	/* Somebody may be keeping all the marks, and then user code waits here. */
	if (user_mode(regs) && marked) {
		apmu_ring_again_in(cpu, APMU_MOST_DEFERRAL_STEPS);
	} else if (cpu->rings == 1 || !apmu_wait_in_kernel(cpu, regs)) {
		trace_apmu_throttle_defer(instruction_pointer(regs));
		steps = cpu->rings == 1 ? 0 : 2 * cpu->steps;
		apmu_ring_again_in(cpu, clamp_t(unsigned int, steps, APMU_FIRST_DEFERRAL_STEPS,
						APMU_MOST_DEFERRAL_STEPS));
	}
}

/*
 * The PLIC keeps a request whose line has dropped. The way into the interrupt alone can
 * pay a small debt, and a task that did not wait for a refill now would be rung again at once.
 */
static void apmu_doorbell_withdrawn(struct apmu_stall_cpu *cpu, struct pt_regs *regs)
{
	struct apmu_account *account = READ_ONCE(cpu->account);

	if (regs && user_mode(regs) && !cpu->rings && apmu_account_is_limited(account) &&
	    READ_ONCE(account->refill) > APMU_WAIT_CYCLES && !apmu_in_grace(cpu) &&
	    apmu_mark(cpu->stall, current))
		cpu->rings = 1;
}

static void apmu_doorbell_irq(void *data)
{
	struct apmu_stall_cpu *cpu = data;

	if (!(apmu_counter_read(&cpu->doorbell) & APMU_COUNT_OVERFLOW)) {
		apmu_doorbell_withdrawn(cpu, get_irq_regs());
		return;
	}

	apmu_doorbell_rung(cpu, get_irq_regs());
	/* The line must be low before the PLIC hears that the handler is done. */
	apmu_counter_read(&cpu->doorbell);
}

void apmu_stall_set_account(struct apmu *apmu, unsigned int cpu, unsigned int id)
{
	WRITE_ONCE(per_cpu_ptr(apmu->stall->cpus, cpu)->account, &apmu->stall->accounts[id]);
}

void apmu_stall_switch(struct apmu *apmu, struct task_struct *next)
{
	struct apmu_stall_cpu *cpu = this_cpu_ptr(apmu->stall->cpus);
	struct apmu_account *account = READ_ONCE(cpu->account);

	if (next != current) {
		cpu->rings = 0;
		cpu->stalled_in_kernel = false;
		cpu->spinning = false;
		cpu->grace = 0;
	}
	if (apmu_is_never_held(next))
		return;

	/* A task that runs only briefly could be gone again before the doorbell rang. */
	if (apmu_account_is_limited(account) && !list_empty_careful(&account->sleepers))
		apmu_mark(apmu->stall, next);
	if (cpu->muted)
		apmu_ring_again_in(cpu, APMU_STEPS_AFTER_SWITCH);
}

static void apmu_stall_switching(struct apmu_switch_watch *watch, struct task_struct *prev,
				 struct task_struct *next)
{
	apmu_stall_switch(container_of(watch, struct apmu_stall, switches)->apmu, next);
}

static int apmu_doorbell_claim(struct apmu_stall *stall, unsigned int nr, char *why)
{
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);
	int err;

	err = apmu_counter_get(stall->apmu, &cpu->doorbell, NULL, APMU_CLAIM_IRQ, "throttle");
	if (err)
		return err;

	err = apmu_irq_request(stall->apmu, cpu->doorbell.index, nr, "throttle", apmu_doorbell_irq,
			       cpu, why);
	if (err) {
		apmu_counter_put(&cpu->doorbell);
		return err;
	}

	/* A CPU that sees the flag sees the claim. */
	smp_store_release(&cpu->has_doorbell, true);
	return 0;
}

static void apmu_doorbell_forget(void *data)
{
	struct apmu_stall_cpu *cpu = data;

	cpu->has_doorbell = false;
	cpu->muted = false;
}

static void apmu_doorbell_release(struct apmu_stall *stall, unsigned int nr)
{
	struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

	/* With the line low first, since the CPU answers no ring after this. */
	apmu_doorbell_write(&cpu->doorbell, 0);
	WRITE_ONCE(cpu->has_doorbell, false);
	smp_call_function_single(nr, apmu_doorbell_forget, cpu, true);
	apmu_irq_free(stall->apmu, cpu->doorbell.index);
	apmu_counter_put(&cpu->doorbell);
}

/* Listen to the kernel only while there are doorbells. */
static int apmu_stall_follow_users(struct apmu_stall *stall)
{
	int err;

	lockdep_assert_held(&stall->lock);
	if (!stall->user_policies)
		apmu_switch_watch_stop(&stall->switches);
	if (!stall->users) {
		apmu_contention_unwatch(stall);
		apmu_boosts_unwatch(stall);
		return 0;
	}

	err = apmu_contention_watch(stall);
	if (!err)
		err = apmu_boosts_watch(stall);
	if (!err && stall->user_policies)
		err = apmu_switch_watch_start(&stall->switches);

	return err;
}

static void apmu_doorbells_drop(struct apmu_stall *stall, unsigned long cpus, bool for_budgets)
{
	unsigned int nr;

	for_each_set_bit(nr, &cpus, BITS_PER_LONG) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

		WRITE_ONCE(cpu->user_policies, cpu->user_policies - !for_budgets);
		stall->user_policies -= !for_budgets;
		stall->users--;
		if (!--cpu->users)
			apmu_doorbell_release(stall, nr);
	}
	apmu_stall_follow_users(stall);
}

int apmu_doorbells_get(struct apmu *apmu, unsigned long cpus, bool for_budgets, char *why)
{
	struct apmu_stall *stall = apmu->stall;
	unsigned int nr;
	int err;

	guard(mutex)(&stall->lock);
	for_each_set_bit(nr, &cpus, BITS_PER_LONG) {
		struct apmu_stall_cpu *cpu = per_cpu_ptr(stall->cpus, nr);

		err = cpu->users ? 0 : apmu_doorbell_claim(stall, nr, why);
		if (err) {
			apmu_doorbells_drop(stall, cpus & (BIT(nr) - 1), for_budgets);
			return err;
		}
		cpu->users++;
		stall->users++;
		WRITE_ONCE(cpu->user_policies, cpu->user_policies + !for_budgets);
		stall->user_policies += !for_budgets;
	}

	err = apmu_stall_follow_users(stall);
	if (err) {
		apmu_doorbells_drop(stall, cpus, for_budgets);
		return apmu_refuse(why, err,
				   "The scheduler's tracepoints cannot be used: error %d.", err);
	}

	return 0;
}

void apmu_doorbells_put(struct apmu *apmu, unsigned long cpus, bool for_budgets)
{
	guard(mutex)(&apmu->stall->lock);
	apmu_doorbells_drop(apmu->stall, cpus, for_budgets);
}

unsigned int apmu_doorbell_counter(struct apmu *apmu, unsigned int cpu)
{
	return per_cpu_ptr(apmu->stall->cpus, cpu)->doorbell.index;
}

bool apmu_idle_is_quiet(struct apmu *apmu)
{
	return apmu->stall->idle_is_quiet;
}

static void apmu_stall_exit(void *data)
{
	struct apmu_stall *stall = data;

	apmu_marks_drain(stall);
	irq_work_sync(&stall->wake_yielding);
	for (int i = 0; i < APMU_NR_ACCOUNTS; i++)
		hrtimer_cancel(&stall->accounts[i].timer);
}

int apmu_stall_init(struct apmu *apmu)
{
	struct apmu_stall *stall = devm_kzalloc(apmu->dev, sizeof(*stall), GFP_KERNEL);
	unsigned int cpu;
	int err;

	if (!stall)
		return -ENOMEM;

	stall->cpus = devm_alloc_percpu(apmu->dev, struct apmu_stall_cpu);
	if (!stall->cpus)
		return -ENOMEM;

	stall->apmu = apmu;
	stall->idle_is_quiet = get_cpu_idle_time_us(READ_ONCE(apmu->cpu), NULL) != -1ULL;
	for (int i = 0; i < APMU_NR_ACCOUNTS; i++)
		apmu_account_init(stall, &stall->accounts[i]);
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(stall->cpus, cpu)->stall = stall;
		per_cpu_ptr(stall->cpus, cpu)->account = &stall->accounts[0];
	}
	stall->switches.switching = apmu_stall_switching;
	stall->wake_yielding = IRQ_WORK_INIT_HARD(apmu_wake_yielding);
	mutex_init(&stall->lock);
	apmu->stall = stall;

	err = apmu_marks_init(stall);
	if (err)
		return err;

	return devm_add_action_or_reset(apmu->dev, apmu_stall_exit, stall);
}
